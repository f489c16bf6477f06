"""A voxel rig has the calls of a model's instance, before its first update too."""

import math

import numpy as np
import pytest
from pytest import approx

from tecs import World
from tecs.gfx import ClipEnded, Crowd, MarkerReached, ModelNode, models
from tests.corpus import ROOT
from tests.voxolith.render.voxel_views import crane
from voxolith import VoxelAnimation, VoxelInstance, animation, generators


@pytest.fixture
def world():
    world = World()
    animation.plugin(world)
    return world


def set_up(it):
    it.play({"Swing": 0, "Lift": 1})
    it.set_blend(np.float32(0.5))
    it.add_layer("top", {"foot": 0.5, "mast": 0})
    it.play("Lift", layer="top", speed=0.5)
    it.mark("Lift", 0.125, "creak")
    it.look_at("jib", np.array([50, 0, 0]))


@pytest.mark.parametrize("way", ["early", "saved early", "late", "saved", "crowd", "new rig"])
def test_layers_blends_markers_and_looks(world, way):
    playback, heard = VoxelAnimation(), []
    world.observe(MarkerReached, lambda event: heard.append((event.name, event.layer)))
    if "early" in way:
        set_up(playback)
        assert playback.is_playing("Lift", layer="top") and not playback.is_playing("Lift")
    ids = world.batch_spawn(2, VoxelInstance(crane()), playback)
    if way == "crowd":
        set_up(Crowd(world, ids))
    elif "early" not in way:
        world.update(0)
        for entity in ids:
            set_up(world.get(entity, VoxelAnimation))
    if way == "saved early":
        world.load_snapshot(world.save_snapshot())
    world.update(0.25)
    if way == "saved":
        world.load_snapshot(world.save_snapshot())
    if way == "new rig":
        world.batch_set(ids, VoxelInstance(crane()))
    world.update(0.5)
    # Half way round the blend's 1.5 s, Swing is 1 up and Lift 10. The layer's Lift is at 9.5.
    for entity in ids:
        playback = world.get(entity, VoxelAnimation)
        assert playback.bone_matrix("foot")[1, 3] == approx((5.5 + 9.5) / 2)
        jib = playback.bone_matrix("jib")
        way_to = (50, 0, 0) - jib[:3, 3]
        assert jib[:3, 2] == approx(way_to / np.linalg.norm(way_to), abs=1e-5)
        assert (playback.clip, playback.time) == ("Lift", approx(0.5))
    assert heard == [("creak", None), ("creak", "top")]


def test_a_clip_that_never_repeats_ends_on_a_crowd_too(world):
    entity, ended = world.spawn(VoxelInstance(crane()), VoxelAnimation("Swing")), []
    world.observe(ClipEnded, lambda event: ended.append((*event.entities, event.clip)))
    Crowd(world, [entity]).play("Lift", speed=2)
    world.update(3)
    playback = world.get(entity, VoxelAnimation)
    assert ended == [(entity, "Lift")]
    assert (playback.clip, playback.speed, playback.loop, playback.playing) == (
        "Lift",
        2,
        True,
        False,
    )


def test_one_crowd_holds_rigs_and_models(world):
    sheep = world.spawn(VoxelInstance(generators.animal()), VoxelAnimation())
    hero = world.spawn(ModelNode(models.load(ROOT / "assets/hero.glb")))
    crowd = Crowd(world, [hero, sheep])
    crowd.play("Walk", speed=[1, 2])
    crowd.turn_joint("Head", (0, math.sin(0.2), 0, math.cos(0.2)))
    world.update(0.125)
    assert world.get(hero, ModelNode).instance.time == 0.125
    assert world.get(sheep, VoxelAnimation).time == 0.25


def test_an_early_call_that_does_not_fit_raises_once_in_the_update(world):
    playback = VoxelAnimation("Swing")
    playback.add_layer("top", "tail")
    with pytest.raises(ValueError, match="from 0 to 1"):
        playback.set_weight(3, layer="top")
    world.spawn(VoxelInstance(crane()), playback)
    with pytest.raises(ValueError, match="no joint or node named 'tail'"):
        world.update(0.25)
    world.update(0.25)
    assert playback.time == 0.25


def test_calls_on_an_instance_with_no_rig_are_refused(world):
    entity = world.spawn(VoxelInstance(generators.rock(width=3)), VoxelAnimation())
    world.update(0)
    with pytest.raises(ValueError, match="no rig"):
        world.get(entity, VoxelAnimation).look_at("Head", (0, 0, 0))


def test_a_crowd_can_be_driven_inside_a_query(world):
    ids = world.batch_spawn(2, VoxelInstance(crane()), VoxelAnimation())
    world.update(0)
    for archetype in world.new_query(VoxelAnimation):
        Crowd(world, archetype.entities).play("Swing")
        with pytest.raises(ValueError, match="waits for the scope"):
            Crowd(world, world.spawn(VoxelInstance(crane()), VoxelAnimation())).play("Swing")
    assert Crowd(world, ids).is_playing("Swing").all()


def test_one_function_reads_a_voxel_rig_and_a_model(world):
    sheep = world.spawn(VoxelInstance(generators.animal()), VoxelAnimation("Walk"))
    hero = world.spawn(ModelNode(models.load(ROOT / "assets/hero.glb"), "Walk"))
    world.update(0.1)
    for it in (world.get(sheep, VoxelAnimation), world.get(hero, ModelNode).instance):
        it.look_at("Head", (1e6, 0, 1e6))
        assert it.clip == "Walk"
        assert it.joint_matrix("Head")[:3, 2] == approx((0.5**0.5, 0, 0.5**0.5), abs=1e-4)


def test_beside_a_gltf_model_it_warns_once(world, caplog):
    hero = world.spawn(ModelNode(models.load(ROOT / "assets/hero.glb")), VoxelAnimation("Walk"))
    world.update(0.1)
    world.update(0.1)
    (message,) = caplog.messages
    assert f"does nothing for the ModelNode of entity {hero}" in message
