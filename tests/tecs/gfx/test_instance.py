"""Sampling, playback and binding of one instance, against the slow poser."""

import tracemalloc

import numpy as np
import pytest

from tecs import Disabled, Transform3D, World
from tecs.gfx import Mesh, MeshMorph, MeshSkin, models
from tecs.gfx.animation._rig import IDENTITY, Animation, Channel, Skeleton
from tests.tecs.gfx import gltf_files as g
from tests.tecs.gfx.gltf_files import assert_close

FILE = g.character()
PLACE = Transform3D((3, -2, 5), g.turn((1, 2, 3), 0.9), (-0.5, 0.5, 0.5))


@pytest.fixture
def instance(tmp_path):
    return models.load(FILE.save(tmp_path)).new_instance()


def at(clip, time, placement=None):
    return g.triangles(FILE, g.pose_at(FILE, clip, time), placement)


def spawn_bound(world, instance):
    entities = []
    for index, p in enumerate(instance.primitives):
        entities.append(world.spawn(p.transform, p.mesh, p.bounds, p.material, p.skin, p.morph))
        instance.bind(world, index, entities[-1])
    return entities


def shown(world, entities):
    kinds = Mesh, Transform3D, MeshSkin, MeshMorph
    return np.concatenate([g.drawn(*(world.get(e, kind) for kind in kinds)) for e in entities])


@pytest.mark.parametrize("seed", range(4))
def test_samples_match_and_stay_in_bounds(tmp_path, seed):
    file = g.character(seed=seed)
    instance = models.load(file.save(tmp_path)).new_instance()
    assert_close(instance.posed_triangles(), g.triangles(file))
    instance.transform = PLACE
    for clip in (0, 1):
        for time in (0, 0.25, 0.5, 1, 2, 9, *np.random.default_rng(seed).random(25) * 2):
            instance.sample(clip, time)
            want = g.triangles(file, g.pose_at(file, clip, time), PLACE)
            assert_close(instance.posed_triangles(), want)
            for p, corners in zip(instance.primitives, np.split(want, [1]), strict=True):
                assert_close(g.drawn(p.mesh, p.transform, p.skin, p.morph), corners)
                inverse = np.linalg.inv(p.transform.matrix())
                local = corners @ inverse[:3, :3].T + inverse[:3, 3]
                assert np.linalg.norm(local - p.bounds.center, axis=2).max() <= p.bounds.radius


def test_playback(instance):
    assert (instance.animation, instance.time, instance.playing) == (None, 0, False)
    instance.play("Walk", speed=2)
    instance.update(1.25)
    assert (instance.animation, instance.time) == (0, 0.5)
    assert_close(instance.posed_triangles(), at(0, 0.5))
    instance.playing = False
    instance.update(0.3)
    assert instance.time == 0.5
    instance.playing, instance.loop = True, False
    instance.update(5)
    assert (instance.time, instance.playing) == (2, False)
    instance.sample("Wave", 2.25, loop=True)
    assert (instance.animation, instance.time) == (1, 0.25)
    instance.sample(1, -3)
    assert_close(instance.posed_triangles(), at(1, 0))


def test_fades_blend_and_never_jump(instance):
    instance.play("Walk")
    instance.update(0.5)
    instance.play("Wave", fade=0.5)
    assert_close(instance.posed_triangles(), at(0, 0.5))
    instance.update(0.125)
    mixed = g.faded(FILE, g.pose_at(FILE, 0, 0.625), g.pose_at(FILE, 1, 0.125), 0.25)
    assert_close(instance.posed_triangles(), g.triangles(FILE, mixed))
    instance.model.new_instance().sample(0, 1.7)  # shares the scratch space
    instance.play("Walk", fade=4, loop=False)
    assert_close(instance.posed_triangles(), g.triangles(FILE, mixed))
    instance.update(2.5)
    instance.update(0.5)  # the clip has ended, and the fade goes on
    later = g.faded(FILE, mixed, g.pose_at(FILE, 0, 2), 0.75)
    assert_close(instance.posed_triangles(), g.triangles(FILE, later))
    instance.update(1)
    assert_close(instance.posed_triangles(), at(0, 2))


def test_bad_calls_change_nothing(instance):
    instance.play("Walk")
    instance.update(0.5)
    for call in (
        lambda: instance.play("Fly"),
        lambda: instance.play(2),
        lambda: instance.play(-1),
        lambda: instance.play(1, fade=-1),
        lambda: instance.play(1, speed=np.nan),
        lambda: instance.sample(1, np.nan),
        lambda: instance.update(-1),
        lambda: instance.unbind(2),
        lambda: setattr(instance, "transform", Transform3D((np.nan, 0, 0))),
    ):
        with pytest.raises(ValueError):
            call()
    instance.speed = -1
    with pytest.raises(ValueError, match="speed"):
        instance.update(0.1)
    with pytest.raises(AttributeError):
        instance.time = 1
    assert (instance.animation, instance.time) == (0, 0.5)


def test_a_duplicate_clip_name_raises(tmp_path):
    file = g.character()
    file.clip("Walk", (0, "scale", [0], [(1, 1, 1)]))
    model = models.load(file.save(tmp_path))
    assert (model.animation_index("Wave"), model.animation_index("Fly")) == (1, None)
    with pytest.raises(ValueError, match="ambiguous"):
        model.animation_index("Walk")


def test_instances_own_only_their_pose(instance):
    others = [instance.model.new_instance() for _ in range(9)]
    for i, other in enumerate(others):
        other.sample(0, i / 5)
    assert_close(others[3].posed_triangles(), at(0, 0.6))
    assert_close(instance.posed_triangles(), g.triangles(FILE))
    mine, theirs = instance.primitives[1], others[0].primitives[1]
    assert mine.mesh is theirs.mesh and mine.skin is not theirs.skin


def test_bound_entities_follow_until_unbound(instance):
    world = World()
    with world.defer():
        entities = spawn_bound(world, instance)
        instance.update(0)
    instance.transform = Transform3D((1e6, 0, 0))
    world.set(entities[0], Disabled)
    instance.transform.position[1] = 4
    instance.sample(0, 0.7)
    assert_close(shown(world, entities), at(0, 0.7, Transform3D((1e6, 4, 0))))
    before = world.get(entities[0], Transform3D)
    instance.unbind(0)
    world.despawn(entities[1])
    stranger = world.spawn(Transform3D)
    instance.sample(0, 1.5)
    assert world.get(entities[0], Transform3D) == before
    assert world.get(stranger, Transform3D) == Transform3D()
    for where, entity in ((World(), 1), (world, entities[1]), (world, world.spawn())):
        with pytest.raises(ValueError):
            instance.bind(where, 0, entity)


def test_shear_is_drawn_exactly(tmp_path, instance):
    file = g.character()
    file.json["nodes"][0]["scale"] = [1, 3, 0.5]
    sheared = models.load(file.save(tmp_path)).new_instance()
    assert (len(sheared.primitives[0].skin), len(instance.primitives[0].skin)) == (1, 0)
    assert_close(sheared.posed_triangles(), g.triangles(file))
    world = World()
    entities = spawn_bound(world, instance)
    instance.transform = Transform3D(scale=(1, 3, 0.5))
    assert_close(shown(world, entities), g.triangles(FILE, None, instance.transform))


def test_sampling_allocates_no_array_data(instance):
    spawn_bound(World(), instance)
    instance.transform = PLACE
    instance.play(0)
    arrays = [tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)]
    tracemalloc.start()
    try:
        for count in (100, 10_000):
            before = tracemalloc.get_traced_memory()[0]
            for i in range(count):
                instance.sample(i % 2, i / 1000, loop=True)
                instance.update(0.01)
        assert tracemalloc.get_traced_memory()[0] - before < 1024
        assert not tracemalloc.take_snapshot().filter_traces(arrays).traces
    finally:
        tracemalloc.stop()


def test_a_model_needs_no_file():
    skeleton = Skeleton(["root", "tip"], [-1, 0], [IDENTITY, (0, 2, 0, *IDENTITY[3:])])
    keys = np.array([g.turn((0, 0, 1), 0), g.turn((0, 0, 1), np.pi / 2)])
    clip = Animation("Bow", 1.0, [Channel(0, "rotation", "LINEAR", np.array([0.0, 1.0]), keys)])
    instance = models.Model(skeleton, [clip]).new_instance()
    instance.sample("Bow", 1 / 3)
    assert_close(instance.joint_matrix("tip")[:3, 3], (-1, 3**0.5, 0))


def test_what_a_model_and_its_primitives_report(tmp_path):
    file = g.character()
    file.clip(None, (0, "scale", [0, 0.75], [(1, 1, 1), (2, 2, 2)]))
    file.json["meshes"][0]["primitives"][0]["material"] = file.add("materials", name="Brass")
    model = models.load(path := str(file.save(tmp_path)))
    clips = [(clip.name, clip.duration) for clip in model.animations]
    assert clips == [("Walk", 2), ("Wave", 1), ("animation_2", 0.75)]
    assert (model.path, model.animation_count, model.animation_index("animation_2")) == (path, 3, 2)
    prop, body = model.new_instance().primitives
    assert (prop.material_name, len(prop.morph), len(body.morph)) == ("Brass", 0, 2)
    shading = models.MATERIAL_METALLIC_ROUGHNESS, models.MATERIAL_UNLIT, models.MATERIAL_LAMBERT
    assert shading == (0, 1, 2)


@pytest.mark.parametrize("name", ["transform", "mesh", "bounds", "material", "skin", "morph"])
def test_a_primitives_components_are_the_callers_to_replace(instance, name):
    mine, theirs = instance.primitives[0], instance.model.new_instance().primitives[1]
    setattr(mine, name, value := getattr(theirs, name))
    assert getattr(mine, name) == value


def test_play_restarts_a_clip_and_may_hold_it(instance):
    instance.play("Walk", speed=2, loop=False)
    instance.update(0.25)
    instance.play("Walk", playing=False)
    instance.update(0.25)
    assert (instance.time, instance.speed, instance.loop, instance.playing) == (0, 1, True, False)
    assert_close(instance.posed_triangles(), at(0, 0))
