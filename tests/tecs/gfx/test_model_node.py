"""`ModelNode` and `JointAttachment` in a world without graphics."""

import gc
import random
import weakref

import numpy as np
import pytest

from tecs import Disabled, Name, Phase, Transform3D, World, gfx
from tecs.ecs import ChildOf, EntityKey, Interpolated, RelativeTransform3D
from tecs.ecs._builtin import DrawnTransform3D
from tecs.gfx import JointAttachment, Mesh, MeshMorph, MeshSkin, ModelNode, Tint, models
from tecs.gfx._components import PartOf
from tecs.gfx._pose import POOL
from tecs.gfx.animation._pose_batch import PoseBatch
from tests.tecs.gfx import gltf_files as g
from tests.tecs.gfx.gltf_files import assert_close

FILE = g.character()
PLACE = Transform3D((3, -2, 5), g.turn((1, 2, 3), 0.9), (0.5, 0.5, 0.5))


@pytest.fixture
def model(tmp_path):
    return models.load(FILE.save(tmp_path))


@pytest.fixture
def world():
    world = World()
    gfx.plugin(world)
    gfx.plugin(world)
    return world


def parts(world, owner):
    found = [int(e) for e in world.children(owner) if world.has(e, Mesh)]
    assert all(world.get(e, PartOf).owner == owner for e in found)
    return sorted(found, key=lambda e: len(world.get(e, Mesh).positions))


def shown(world, owner):
    kinds = Mesh, Transform3D, MeshSkin, MeshMorph
    return np.concatenate([g.drawn(*(world.get(e, k) for k in kinds)) for e in parts(world, owner)])


def at(clip, time, placement=None):
    return g.triangles(FILE, g.pose_at(FILE, clip, time), placement)


def test_a_crowd_is_one_call(world, model, monkeypatch):
    places = np.arange(150.0).reshape(50, 3) * 1e4
    crowd = world.batch_spawn(50, ModelNode(model, "Walk"), Transform3D(places))
    for i, entity in enumerate(crowd):
        world.get(entity, ModelNode).instance.speed = i / 25
    world.update(0.25)
    calls, run = [], PoseBatch.run
    monkeypatch.setattr(PoseBatch, "run", lambda *args: calls.append(1) or run(*args))
    world.update(0.25)
    assert len(calls) == 1
    world.refresh()
    for i in (0, 7, 49):
        assert_close(shown(world, crowd[i]), at(0, i / 50, Transform3D(places[i])))


def test_one_value_gives_independent_instances(world, model):
    node = ModelNode(model, "Walk", time=0.5)
    first, second = world.spawn(node), world.spawn(node)
    assert world.get(first, ModelNode).instance is node.instance
    node.instance.play("Wave")
    world.update(0.25)
    world.set(first, world.get(first, ModelNode))
    third = world.spawn(node)
    world.update(0.25)
    for entity, want in ((first, at(1, 0.5)), (second, at(0, 1)), (third, at(0, 0.75))):
        assert_close(shown(world, entity), want)
    assert world.get(first, ModelNode) is node
    with pytest.raises(ValueError, match="Walk, Wave"):
        ModelNode(model, clip="Fly")


def test_still_models_write_nothing(world, model):
    world.spawn(ModelNode(model), Tint)
    paused = world.spawn(ModelNode(model, "Walk", playing=False), Tint)
    world.spawn(ModelNode(model, "Wave", loop=False), Tint)
    world.update(2)

    def counts():
        query = world.new_query(Mesh)
        return POOL.revision, [(a.write_count(Transform3D), a.write_count(Tint)) for a in query]

    before = counts()
    world.get_mut(paused, Transform3D)
    world.update(0.1)
    world.refresh()
    assert counts() == before
    world.get(paused, ModelNode).instance.sample("Walk", 1.2)
    world.refresh()
    assert_close(shown(world, paused), at(0, 1.2))


def test_random_edits_keep_parts_in_step(world, model, tmp_path):
    rng, other = random.Random(2), g.character(("a", "b"), seed=5)
    files = {model: FILE, models.load(other.save(tmp_path)): other}
    owners = []

    def node():
        return ModelNode(rng.choice(list(files)), rng.randrange(2), speed=rng.random())

    edits = [
        lambda e: owners.append(world.spawn(node())),
        lambda e: owners.extend(world.batch_spawn(2, node(), Tint((1, 0, 0, 1))).tolist()),
        lambda e: world.despawn(e) or owners.remove(e),
        lambda e: world.set(e, node()),
        lambda e: world.set(e, Tint((rng.random(), 1, 1, 1))),
        lambda e: world.set(e, Transform3D((rng.random(), 2, 3), scale=(1, rng.choice([1, 2]), 1))),
        lambda e: world.set(e, rng.choice([Disabled, Name("x")])),
        lambda e: world.remove(e, rng.choice([Disabled, Name, Tint, ModelNode])),
    ]
    for _ in range(60):
        for _ in range(3):
            (rng.choice(edits) if owners else edits[0])(rng.choice(owners or [0]))
        world.update(0.05)
        showing = [e for e in owners if world.has(e, ModelNode)]
        assert world.new_query(Mesh, include_disabled=True).count() == 2 * len(showing)
        for owner in rng.sample(showing, min(len(showing), 5)):
            it = world.get(owner, ModelNode).instance
            pose = g.pose_at(files[it.model], it.animation, it.time)
            want = g.triangles(files[it.model], pose, world.get(owner, Transform3D))
            assert_close(shown(world, owner), want)
            for part in parts(world, owner):
                assert world.get(part, Tint) == world.get(owner, Tint)
                assert world.has(part, Disabled) == world.has(owner, Disabled)


def test_a_despawned_model_is_freed(world, tmp_path):
    entity = world.spawn(ModelNode(models.load(FILE.save(tmp_path))))
    world.update(0.1)
    held = weakref.ref(world.get(entity, ModelNode).model)
    world.despawn(entity)
    assert world.new_query(Mesh).count() == 0
    world.update(0.1)
    gc.collect()
    assert held() is None


def test_a_negative_speed_raises_on_update(world, model):
    world.get(world.spawn(ModelNode(model, 0)), ModelNode).instance.speed = -1
    with pytest.raises(ValueError, match="negative speed"):
        world.update(0.1)


def test_parts_follow_the_drawn_transform(world, model):
    entity = world.spawn(ModelNode(model), Interpolated)

    def walk(dt):
        world.get_mut(entity, Transform3D).position[0] += 1

    world.add_system(walk, phase=Phase.FIXED_UPDATE)
    world.update(2.5 / 60)
    assert_close(world.get(entity, DrawnTransform3D).position, (1.5, 0, 0))
    assert_close(shown(world, entity), g.triangles(FILE, None, Transform3D((1.5, 0, 0))))


def test_lights_follow_their_nodes(world, tmp_path):
    file = g.character()
    lights = [{"type": "spot", "intensity": np.pi * 2, "range": 7}, {"type": "directional"}]
    lights[0]["color"] = [1, -0.01, 0]  # as rounding in a tool may leave it
    file.json["extensions"] = {"KHR_lights_punctual": {"lights": lights}}
    for light in range(2):
        file.json["nodes"][2 - light]["extensions"] = {"KHR_lights_punctual": {"light": light}}
    model = models.load(file.save(tmp_path))
    assert [light.kind for light in model.lights] == ["directional", "spot"]
    world.spawn(ModelNode(model, 0), PLACE)
    world.update(0.4)
    (lamp,) = world.new_query(gfx.SpotLight3D).entities()
    assert_close((world.get(lamp, gfx.SpotLight3D).intensity, model.lights[1].range), (2, 7))
    want = g.node_matrices(file, g.pose_at(file, 0, 0.4), PLACE)[2]
    assert_close(world.get(lamp, Transform3D).matrix(), want)


def test_chains_of_attachments_settle_in_one_frame(world, model):
    offset = RelativeTransform3D((0.5, 0, 1), g.turn((0, 1, 0), 1), (2, 2, 2))
    local = Transform3D(offset.position, offset.rotation, offset.scale).matrix()
    sword = world.spawn(JointAttachment("rider", "hand"), offset)
    gem = world.spawn(ChildOf(sword), offset)
    horse = world.spawn(ModelNode(model, 0), ChildOf(world.spawn(PLACE)), RelativeTransform3D)
    saddle = world.spawn(JointAttachment(horse, "arm"), ChildOf(horse))
    world.spawn(ModelNode(model, 1), EntityKey("rider"), ChildOf(saddle), offset)
    for time in (0.2, 0.4):
        world.update(0.2)
        seat = g.node_matrices(FILE, g.pose_at(FILE, 0, time), PLACE)[1] @ local
        hand = seat @ g.node_matrices(FILE, g.pose_at(FILE, 1, time))[2]
        assert_close(world.get(sword, Transform3D).matrix(), hand @ local)
        assert_close(world.get(gem, Transform3D).matrix(), hand @ local @ local)


def test_an_attachment_without_a_joint_stays_and_warns_once(world, model, caplog):
    hero = world.spawn(ModelNode(model, 0))
    world.set(hero, JointAttachment(hero, "hand"))
    lost = world.spawn(JointAttachment(hero, "tail"), PLACE)
    for _ in range(2):
        world.spawn(ModelNode(model))
        world.update(0.1)
    assert world.get(lost, Transform3D) == PLACE
    assert world.get(hero, Transform3D) == Transform3D()
    assert len(caplog.records) == 2


def test_snapshots_keep_playback_materials_and_attachments(world, model):
    tuned = models.load(model.path, material=lambda info: setattr(info, "roughness", 0.5))
    hero = world.spawn(ModelNode(tuned, "Wave", speed=0.5), PLACE)
    hat = world.spawn(JointAttachment(hero, "hand"))
    world.update(0.5)
    saved = world.save_snapshot()
    world.spawn(ModelNode(model))
    world.update(0.3)
    world.load_snapshot(saved)
    world.update(0.5)
    assert world.new_query(Mesh).count() == 2
    assert_close(shown(world, hero), at(1, 0.5, PLACE))
    assert world.get(parts(world, hero)[0], gfx.MeshMaterial).roughness == 0.5
    want = g.node_matrices(FILE, g.pose_at(FILE, 1, 0.5), PLACE)[2]
    assert_close(world.get(hat, Transform3D).matrix(), want)


def test_a_finished_clip_is_still_finished_after_a_snapshot(world, model):
    hero = world.spawn(ModelNode(model, "Walk", loop=False))
    world.update(3)
    world.load_snapshot(world.save_snapshot())
    world.update(0.5)
    assert not world.get(hero, ModelNode).instance.playing
    assert_close(shown(world, hero), at(0, 2))


def test_a_moved_game_finds_a_model_that_it_loaded_by_an_absolute_path(tmp_path, monkeypatch):
    (old := tmp_path / "old").mkdir()
    monkeypatch.chdir(old)
    world = World()
    entity = world.spawn(ModelNode(models.load(g.character().save(old, "a.glb")), "Wave"))
    data = world.save_snapshot()
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(old.rename(tmp_path / "new"))
    world.load_snapshot(data)
    assert world.get(entity, ModelNode).model is models.load(tmp_path / "new" / "a.glb")
