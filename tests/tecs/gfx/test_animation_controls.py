"""Layers, blends, events and turned joints, against poses that are worked out in plain NumPy."""

import cProfile
import math
import pstats

import numpy as np
import pytest
from pytest import approx

from tecs import AssetError, Disabled, Transform3D, World, gfx
from tecs.gfx import Bounds3D, ClipEnded, Crowd, MarkerReached, ModelNode, models
from tecs.gfx.animation._pose_batch import PoseBatch
from tecs.support import quaternion
from tests.tecs.gfx import gltf_files as g

FILE = g.character()  # hip > arm > hand > prop. "Walk" lasts 2 s and "Wave" 1 s.
GAIT = {"Idle": 0, "Walk": 2, "Run": 6}


def sliders():
    """Legs that slide along x: "Idle" from 0 to 1 in 4 s, "Walk" to 10 in 2, "Run" to 100 in 1."""
    file = g.File()
    file.node(name="legs", children=[1])
    file.node(name="head", translation=[0, 2, 0], mesh=file.mesh())
    for name, seconds, far in (("Idle", 4, 1), ("Walk", 2, 10), ("Run", 1, 100)):
        file.clip(name, (0, "translation", [0, seconds], [(0, 0, 0), (far, 0, 0)]))
    file.clip("Nod", (1, "translation", [0, 1], [(0, 3, 0), (0, 7, 0)]))
    return file


@pytest.fixture
def figure(tmp_path):
    return models.load(FILE.save(tmp_path))


@pytest.fixture
def slider(tmp_path):
    return models.load(sliders().save(tmp_path))


@pytest.fixture
def world():
    world = World()
    gfx.plugin(world)
    return world


def head(instance):
    return instance.joint_matrix("head")[:2, 3].tolist()


def instance_of(world, entity):
    return world.get(entity, ModelNode).instance


def listen(world):
    heard = []
    for kind in (MarkerReached, ClipEnded):
        world.observe(
            kind,
            lambda e: heard.extend(
                (i, getattr(e, "name", "end"), e.clip, e.layer) for i in e.entities
            ),
        )
    return heard


def masked(below, above, weights):
    keys = [(node, path) for node in weights for path in ("translation", "rotation", "scale")]
    pairs = {key: [g.value_of(FILE, pose, *key) for pose in (below, above)] for key in keys}
    return below | {key: g.mix(key[1], *pair, weights[key[0]]) for key, pair in pairs.items()}


@pytest.mark.parametrize(
    ("joints", "weights"),
    [
        ("arm", {1: 1, 2: 1}),
        (["arm", "hand"], {1: 1, 2: 1}),
        ({"hip": 0.25, "arm": 0}, {0: 0.25}),
        ({"hip": 1, "arm": 0.5}, {0: 1, 1: 0.5}),
    ],
)
def test_a_layer_moves_only_its_mask(figure, joints, weights):
    instance = figure.new_instance()
    instance.play("Walk")
    instance.update(0.5)
    instance.add_layer("top", joints, weight=0.8)
    instance.play("Wave", layer="top", speed=2)
    instance.update(0.3)
    shares = {node: 0.8 * weight for node, weight in weights.items()}
    pose = masked(g.pose_at(FILE, 0, 0.8), g.pose_at(FILE, 1, 0.6), shares)
    g.assert_close(instance.posed_triangles(), g.triangles(FILE, pose), 2e-4)
    instance.stop("top")
    g.assert_close(instance.posed_triangles(), g.triangles(FILE, g.pose_at(FILE, 0, 0.8)))


def test_layers_stack_in_order_and_a_whole_one_takes_the_morphs(figure):
    instance = figure.new_instance()
    instance.add_layer("all")
    instance.add_layer("arm", "arm", weight=0.5)
    instance.play("Walk", layer="arm")
    instance.play("Wave", layer="all")
    instance.update(0.7)
    pose = masked(g.pose_at(FILE, 1, 0.7), g.pose_at(FILE, 0, 0.7), {1: 0.5})
    g.assert_close(instance.posed_triangles(), g.triangles(FILE, pose), 2e-4)


@pytest.mark.parametrize("steps", [1, 3, 45])
def test_a_one_shot_fades_in_and_out_again_whatever_the_frames(slider, steps):
    instance = slider.new_instance()
    instance.play("Walk")
    instance.add_layer("top", "head")
    instance.play("Nod", layer="top", loop=False, fade=0.5)
    instance.update(0.25)
    assert head(instance) == approx([1.25, (2 + 4) / 2]) and instance.is_playing("Nod", layer="top")
    for _ in range(steps):
        instance.update(0.875 / steps)  # an eighth of a second past the end
    assert head(instance) == approx([5.625, 2 + 0.75 * 5]) and not instance.is_playing(layer="top")
    instance.update(0.5)
    assert head(instance) == approx([8.125, 2])
    instance.add_layer("top", "head", hold=True)
    instance.play("Nod", layer="top", loop=False)
    instance.update(9)
    instance.set_weight(0.2, layer="top")
    assert head(instance)[1] == approx(3)


def test_interrupting_a_layers_fade_never_jumps(slider):
    instance = slider.new_instance()
    instance.add_layer("top")
    instance.play("Walk", layer="top")
    instance.update(1)
    instance.play("Run", layer="top", fade=1)
    instance.update(0.5)
    assert head(instance)[0] == approx((7.5 + 50) / 2)
    instance.play("Idle", layer="top", fade=2)
    assert head(instance)[0] == approx(28.75)
    instance.update(1)
    assert head(instance)[0] == approx((28.75 + 0.25) / 2)


@pytest.mark.parametrize(
    ("value", "seconds", "far", "strongest"),
    [(-5, 4, 1, 0), (0.5, 3.5, 3.25, 0), (2, 2, 10, 1), (5, 1.25, 77.5, 2), (9, 1, 100, 2)],
)
def test_a_blend_mixes_its_neighbors_in_step(slider, value, seconds, far, strongest):
    instance = slider.new_instance()
    instance.set_blend(value)
    instance.play(GAIT)
    instance.update(1.3 * seconds)
    assert (instance.time, head(instance)[0]) == approx((0.3, 0.3 * far))
    assert instance.animation == strongest and instance.is_playing(GAIT)
    instance.set_blend(6)
    assert head(instance)[0] == approx(30)  # the cycle goes on from where it was


def test_blends_fade_like_clips_and_turn_joints_too(figure):
    instance = figure.new_instance()
    instance.play({"Walk": 0, "Wave": 1})
    instance.set_blend(0.25)
    instance.update(0.35)
    instance.play("Wave", fade=0.7)
    instance.set_blend(1)  # the blend that fades keeps its own value
    instance.update(0.35)
    blend = g.faded(FILE, g.pose_at(FILE, 0, 0.8), g.pose_at(FILE, 1, 0.4), 0.25)
    pose = g.faded(FILE, blend, g.pose_at(FILE, 1, 0.35), 0.5)
    g.assert_close(instance.posed_triangles(), g.triangles(FILE, pose), 2e-4)


@pytest.mark.parametrize("clip", ["Walk", GAIT])
@pytest.mark.parametrize("seed", range(4))
def test_markers_come_once_each_and_in_order_whatever_the_frames(world, slider, clip, seed):
    entity, heard = world.spawn(ModelNode(slider, clip)), listen(world)
    instance = instance_of(world, entity)
    instance.set_blend(2)
    for name, time in (("last", 2), ("first", 0), ("middle", 0.5), ("middle", 0.5)):
        instance.mark("Walk", time, name)
    instance.mark("Run", 0.5, "never")
    cuts = np.random.default_rng(seed).uniform(0, 8.25, 40 * seed)
    exact = [0, 0.5, 0.5, 2, 4, 4.5] if seed == 1 else []
    for dt in np.diff(np.sort([0, *(exact or cuts), 8.25])):
        world.update(dt)
        world.refresh()
    assert [name for _, name, _, _ in heard] == ["first", "middle", "last"] * 4 + ["first"]
    assert set(heard) == {(entity, name, "Walk", None) for name in ("first", "middle", "last")}
    instance.unmark("first")
    world.update(2)
    assert [name for _, name, _, _ in heard[13:]] == ["middle", "last"]


def test_an_end_comes_once_after_its_markers_and_may_start_the_next_clip(world, slider):
    entity, heard = world.spawn(ModelNode(slider, "Run", loop=False)), listen(world)
    instance = instance_of(world, entity)
    instance.mark("Run", 1, "landed")
    world.update(0.9)
    assert heard == []
    world.update(50)
    world.update(1)
    assert heard == [(entity, "landed", "Run", None), (entity, "end", "Run", None)]
    world.observe(ClipEnded, lambda event: Crowd(world, event.entities).play("Nod"))
    instance.play("Run", loop=False)
    world.update(1)
    (part,) = world.children(entity)
    assert world.get(part, Transform3D).position.tolist() == [0, 3, 0]  # in the same frame


def test_what_is_cut_short_paused_or_disabled_has_no_events(world, slider):
    crowd, heard = Crowd(world, world.batch_spawn(5, ModelNode(slider))), listen(world)
    crowd.add_layer("top")
    crowd.mark("Nod", 0.5, "hit")
    crowd.play("Nod", layer="top", loop=False)
    world.update(0.25)
    crowd[0].stop("top", fade=5)
    crowd[1].play("Idle", layer="top", fade=5)
    crowd[2].set_speed(0, layer="top")
    world.set(crowd.entities[3], Disabled)
    world.update(1)
    world.update(1)
    assert heard == [(crowd.entities[4], name, "Nod", "top") for name in ("hit", "end")]


def test_a_lone_instance_returns_its_events(slider):
    instance = slider.new_instance()
    instance.mark("Run", 0.5, "step")
    instance.play("Run", loop=False)
    assert instance.update(0.25) == []
    step, end = instance.update(1)
    assert (step.name, type(end), end.clip, len(end.entities)) == ("step", ClipEnded, "Run", 0)
    assert instance.update(1) == []


def test_a_turn_is_about_the_models_axes_and_moves_with_the_clip(figure):
    instance, place = figure.new_instance(), Transform3D((5, 6, 7), g.turn((1, 0, 2), 0.7))
    instance.transform = place
    instance.sample("Walk", 0.7)
    turn = g.turn((0, 1, 0), 0.9)
    instance.turn_joint("arm", turn)
    rest = g.node_matrices(FILE)[1, :3, :3]
    posed = g.node_matrices(FILE, g.pose_at(FILE, 0, 0.7), place)
    turned = posed[1].copy()
    turned[:3, :3] = turned[:3, :3] @ rest.T @ quaternion.to_matrix(turn) @ rest
    g.assert_close(instance.joint_matrix("hand"), turned @ np.linalg.inv(posed[1]) @ posed[2])
    instance.release_joint("arm")
    g.assert_close(instance.joint_matrix("hand"), posed[2])


@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 2, 2), (1, 3, 0.5)])
@pytest.mark.parametrize("forward", [(0, 0, 1), (-2, 0, 1), (0, 1, 0)])
def test_a_joint_faces_its_target_in_any_pose(figure, scale, forward):
    instance, target = figure.new_instance(), np.array([1e7 + 3, -4, 9])
    instance.transform = Transform3D((1e7, 6, 7), g.turn((1, 0, 2), 0.7), scale)
    instance.play("Walk")
    instance.look_at("hand", target, forward=forward)
    instance.turn_joint("hip", g.turn((1, 1, 0), 2))
    local = np.linalg.solve(g.node_matrices(FILE)[2, :3, :3], forward)
    for _ in range(4):
        instance.update(0.3)
        matrix = instance.joint_matrix("hand")
        gaze, way = matrix[:3, :3] @ local, target - matrix[:3, 3]
        g.assert_close(gaze / np.linalg.norm(gaze), way / np.linalg.norm(way))


def test_a_look_is_limited_and_weighted_and_never_rolls(slider):
    instance = slider.new_instance()
    instance.look_at("head", (-5, 2 + math.sqrt(50), -5), limit=1, weight=0.5)
    yaw, pitch, axes = -0.5, math.pi / 8, instance.joint_matrix("head")[:3, :3]
    ahead = math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)
    assert axes[:, 2] == approx(ahead) and axes[1, 0] == approx(0)
    instance.look_at("head", (0, 2, 0))  # at itself
    assert instance.joint_matrix("head")[:3, :3] == approx(np.eye(3))


def test_bounds_hold_a_joint_that_only_code_turns(world, tmp_path):
    file = g.character()
    del file.json["animations"]
    entity = world.spawn(ModelNode(models.load(file.save(tmp_path))))
    world.update(0)
    instance = instance_of(world, entity)
    (body,) = (e for e in world.children(entity) if world.has(e, gfx.MeshMorph))
    tight = world.get(body, Bounds3D)
    instance.turn_joint("hip", g.turn((0, 0, 1), math.pi))
    world.update(0)
    corners = instance.posed_triangles()[1:].reshape(-1, 3)
    for sphere in (world.get(body, Bounds3D), instance.primitives[1].bounds):
        assert np.linalg.norm(corners - sphere.center, axis=1).max() <= sphere.radius
    assert np.linalg.norm(corners - tight.center, axis=1).max() > tight.radius


def drive(it, values, target):
    it.play(GAIT, fade=0.5, speed=values / 3)
    it.set_blend(values)
    it.add_layer("top", {"head": 0.5}, weight=values / 6)
    it.play("Nod", layer="top", fade=0.25, loop=False)
    it.set_time(values / 12, layer="top")
    it.mark("Walk", 0.25, "step")
    it.mark("Run", 0, "step")
    it.look_at("head", target, limit=values / 5)
    it.turn_joint("legs", g.turn((0, 1, 0), 0.3))


def test_a_crowd_does_what_its_members_would_do_alone(world, slider, tmp_path):
    other = sliders()
    other.json["animations"].reverse()
    cast = [slider, models.load(other.save(tmp_path))]
    rng = np.random.default_rng(0)
    values, targets = rng.uniform(0, 6, 12), rng.normal(size=(12, 3)) * 9
    ids = [
        world.spawn(ModelNode(cast[i % 2], "Idle"), *[gfx.Tint] * (i % 3 > 0)) for i in range(12)
    ]
    alone = [ModelNode(cast[i % 2], "Idle").instance for i in range(12)]
    world.despawn(ids[5])
    crowd = Crowd(world, ids)
    for _ in range(2):  # the second time cuts the fades short
        drive(crowd, values, targets)
        world.update(0.2)
        for i, instance in enumerate(alone):
            drive(instance, values[i], targets[i])
            instance.update(0.2)
            if i != 5:
                g.assert_close(
                    instance_of(world, ids[i]).posed_triangles(), instance.posed_triangles()
                )
    assert crowd.is_playing(GAIT).tolist() == [i != 5 for i in range(12)]
    assert len(Crowd(world, world.new_query(ModelNode, gfx.Tint))) == 7


def test_a_plain_play_is_the_same_alone_and_in_a_crowd(world, slider):
    entity, alone = world.spawn(ModelNode(slider)), ModelNode(slider)
    rng = np.random.default_rng(0)
    for _ in range(60):
        clip, loop, playing = int(rng.integers(4)), rng.random() < 0.5, rng.random() < 0.8
        options = {"speed": 3 * rng.random(), "fade": rng.choice([0, 0.3, 1])}
        for it in (Crowd(world, entity), alone.instance):
            it.play(clip, loop=loop, playing=playing, **options)
        assert world.get(entity, ModelNode).playback() == alone.playback()
        world.update(dt := rng.random())
        alone.instance.update(dt)


def test_a_crowd_takes_one_kernel_call_and_no_python_for_each(slider, monkeypatch):
    counts, runs, run = [], [], PoseBatch.run
    for size in (4, 4, 400):
        world = World()
        gfx.plugin(world)
        crowd = Crowd(world, world.batch_spawn(size, ModelNode(slider, "Idle")))
        world.observe(MarkerReached, lambda event: None)
        values = np.resize([1.0, 3, 5, 6], size)
        drive(crowd, values, (1, 2, 3))
        world.update(0.01)
        with cProfile.Profile() as profile:
            drive(crowd, values, (3, 2, 1))
            crowd.hide("head")
            world.update(0.4)
        counts.append(pstats.Stats(profile).total_calls)
    assert counts[2] < 1.05 * counts[1]
    monkeypatch.setattr(PoseBatch, "run", lambda *args: runs.append(1) or run(*args))
    crowd.set_blend(values + 1)
    world.update(0.1)
    assert len(runs) == 1


def test_a_model_that_uses_none_of_it_keeps_the_plain_kernel(world, slider):
    instance = instance_of(world, world.spawn(ModelNode(slider, "Walk")))
    instance.play("Run", fade=1)
    instance.mark("Run", 0, "step")
    instance.hide("head")
    assert not instance.is_playing(GAIT)
    world.update(0.1)
    world.load_snapshot(world.save_snapshot())
    assert slider._batch.mixer is None


def test_all_of_it_goes_on_the_same_after_a_snapshot(world, slider):
    ids = world.batch_spawn(3, ModelNode(slider, "Idle"))
    crowd = Crowd(world, ids)
    for _ in range(2):
        drive(crowd, np.array([1.5, 3, 6]), (4, 5, 6))
        world.update(0.125)
    crowd[0].stop("top", fade=1)
    crowd[1].play("Walk", layer="top", fade=1)
    crowd[2].play("Run")
    world.update(0.5)
    crowd[2].set_time(0.75)
    world.update(0.25)  # exactly onto the marker at 0
    other = World()
    gfx.plugin(other)
    other.load_snapshot(world.save_snapshot())
    heard = listen(world), listen(other)
    for _ in range(12):
        world.update(0.2)
        other.update(0.2)
        for entity in ids:
            ours, theirs = (instance_of(w, entity).posed_triangles() for w in (world, other))
            g.assert_close(ours, theirs, 1e-9)
    assert heard[0] == heard[1] and len(heard[0]) > 3


def test_copies_of_a_node_start_with_its_set_up_and_a_freed_place_starts_clean(world, slider):
    node = ModelNode(slider, GAIT)
    drive(node.instance, 4, (4, 5, 6))
    ids = [*world.batch_spawn(2, node), world.spawn(node)]
    world.update(0.3)
    first, *others = (instance_of(world, entity) for entity in ids)
    for other in others:
        assert (
            other is not first and (other.joint_matrix("head") == first.joint_matrix("head")).all()
        )
    world.despawn(ids[2])
    world.update(0)
    del other, others
    fresh = slider.new_instance()
    fresh.play("Run")
    assert fresh.update(0.5) == [] and head(fresh) == [50, 2]
    with pytest.raises(ValueError, match="no layer 'top'"):
        fresh.stop("top")


def test_a_snapshot_whose_joint_is_gone_is_refused(world, tmp_path):
    file = sliders()
    entity = world.spawn(ModelNode(models.load(file.save(tmp_path, "a.glb"))))
    instance_of(world, entity).add_layer("top", "head")
    data = world.save_snapshot()
    file.json["nodes"][1]["name"] = "a longer name"
    file.save(tmp_path, "a.glb")
    with pytest.raises(AssetError, match="no joint or node named 'head'"):
        world.load_snapshot(data)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda it: it.play("Walk", layer="top"), "no layer 'top'"),
        (lambda it: it.play({"Walk": 0, "Fly": 1}), "no clip 'Fly'"),
        (lambda it: it.play({"Walk": 1, "Run": 1}), "distinct"),
        (lambda it: it.play({}), "needs clips"),
        (lambda it: it.play("Run"), "no clip 'Run'"),  # which only one of the models lacks
        (lambda it: it.play("Walk", speed=-1), "zero or more"),
        (lambda it: it.add_layer("top", "tail"), "'tail'. It has: legs, head"),
        (lambda it: it.add_layer("top", []), "one above 0"),
        (lambda it: it.add_layer("top", weight=2), "from 0 to 1"),
        (lambda it: it.set_blend(math.nan), "finite"),
        (lambda it: it.set_blend([1, 2, 3]), "each of 2 entities"),
        (lambda it: it.mark("Walk", 2.5, "late"), "ends at 2 s"),
        (lambda it: it.unmark("step"), "named 'step'"),
        (lambda it: it.turn_joint("head", (0, 0, 0, 0)), "not zero"),
        (lambda it: it.look_at("head", (1, 2)), "3 numbers"),
        (lambda it: it.look_at("head", (1, 2, 3), forward=(0, 0, 0)), "not zero"),
    ],
)
def test_a_bad_call_names_its_cause_and_changes_nothing(world, slider, figure, call, cause):
    ids = [world.spawn(ModelNode(model, "Walk")) for model in (slider, figure)]
    world.update(0.1)
    before = world.save_snapshot()
    with pytest.raises(ValueError, match=cause):
        call(Crowd(world, ids))
    assert world.save_snapshot() == before


def test_a_crowd_is_made_of_models(world, slider):
    with pytest.raises(ValueError, match="no animated model"):
        Crowd(world, [world.spawn(Transform3D)]).play("Walk")
    with pytest.raises(TypeError, match="entity ids"):
        Crowd(world, [0.5])
    Crowd(world, []).play("Walk")


def test_an_instance_names_its_clip(slider):
    instance = slider.new_instance()
    assert instance.clip is None
    instance.play("Nod")
    assert instance.clip == "Nod"
    instance.play(GAIT)
    instance.set_blend(4.5)
    assert instance.clip == "Run" and instance.is_playing(GAIT) and not instance.is_playing("Run")


@pytest.mark.parametrize(
    ("slip", "error", "words"),
    [
        (lambda it: it.play("walk"), ValueError, "Did you mean 'Walk'. It has: Idle, Walk"),
        (lambda it: it.play("Swim"), ValueError, "'Swim'. It has: Idle, Walk"),
        (lambda it: it.add_layer("top", "Head"), ValueError, "Did you mean 'head'"),
        (lambda it: it.hide("heads"), ValueError, "Did you mean 'head'"),
        (lambda it: it.mark("Nod", "hit", 0.5), TypeError, "time must be a number, not 'hit'"),
        (lambda it: it.look_at("head", 3), TypeError, "For an entity"),
        (lambda it: it.look_at("head", (0, 0, 9), limit=45), ValueError, "radians"),
    ],
)
def test_a_slip_is_explained(slider, slip, error, words):
    with pytest.raises(error, match=words):
        slip(slider.new_instance())


def test_what_a_model_does_not_take_from_its_entity_is_warned_of_once(world, slider, caplog):
    red = models.new_material(name="red", base_color=(1, 0, 0))
    world.spawn(ModelNode(slider), red, gfx.shapes.box())  # the box has a use for it
    entity = world.spawn(ModelNode(slider))
    world.update(0)
    assert not caplog.records
    world.set(entity, red)
    world.update(0)
    world.spawn(ModelNode(slider), red, gfx.MeshInstances(2))
    world.update(0)
    first, second = caplog.messages
    assert f"entity {entity}: use its instance's set_material" in first
    assert second.startswith("MeshInstances does nothing")
