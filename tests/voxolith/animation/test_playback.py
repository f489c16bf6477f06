import dataclasses
import gc
import sys
import weakref

import numpy as np
import pytest

from tecs import Disabled, Name, RelativeTransform3D, Transform3D, World
from tecs.gfx import JointAttachment
from tests.voxolith.render.voxel_views import block, crane
from voxolith import animation, generators
from voxolith.animation import VoxelAnimation
from voxolith.components._instances import VoxelInstance
from voxolith.model import bone_matrices


@pytest.fixture
def world():
    world = World()
    animation.plugin(world)
    return world


def pivot(world, entity, bone="foot"):
    return world.get(entity, VoxelAnimation).bone_matrix(bone)[:3, 3]


@pytest.mark.parametrize(("make", "clip"), [(crane, "Swing"), (generators.animal, "Walk")])
def test_bones_are_where_bone_matrices_puts_them(world, make, clip):
    asset = make()
    entity = world.spawn(VoxelInstance(asset), VoxelAnimation(clip, speed=1.5, time=0.1))
    for step in range(1, 12):
        world.update(0.13)
        expected = bone_matrices(asset, clip, 0.1 + step * 0.13 * 1.5)
        for bone, matrix in zip(asset.rig.bones, expected, strict=True):
            actual = world.get(entity, VoxelAnimation).bone_matrix(bone.name)
            assert actual[:3, :3] == pytest.approx(matrix[:3, :3], abs=1e-4)
            place = (matrix @ (*bone.pivot, 1))[:3] - asset.model.anchor
            assert actual[:3, 3] == pytest.approx(place, abs=1e-3)


def test_a_fade_blends_and_a_clip_that_does_not_loop_stops(world):
    entity = world.spawn(VoxelInstance(crane()), VoxelAnimation())
    world.update(0.1)
    playback = world.get(entity, VoxelAnimation)
    assert (playback.clip, pivot(world, entity)[1]) == (None, 0)
    playback.play("Lift", fade=0.5)
    world.update(0.25)
    assert pivot(world, entity)[1] == pytest.approx(9 / 2)
    world.update(1)
    assert (pivot(world, entity)[1], playback.time, playback.playing) == (12, 1, False)
    playback.time = 0.5
    assert pivot(world, entity)[1] == pytest.approx(10)
    playback.speed, playback.playing = 0.5, True
    world.update(0.5)
    assert playback.time == pytest.approx(0.75)


def test_entities_that_share_a_value_play_apart(world):
    instance, shared = VoxelInstance(crane()), VoxelAnimation("Swing")
    ids = [world.spawn(instance, shared), world.spawn(instance, shared)]
    ids += world.batch_spawn(3, instance, shared).tolist()
    later = world.batch_spawn(2, instance)
    world.batch_set(later, shared)
    ids += later.tolist()
    for speed, entity in enumerate(ids):
        world.get(entity, VoxelAnimation).speed = speed
    world.update(0.1)
    world.despawn(ids[2])
    world.set(ids[3], Name("moved to another archetype"))
    world.set(ids[4], world.get(ids[4], VoxelAnimation))
    world.update(0.1)
    for speed, entity in enumerate(ids):
        if speed != 2:
            assert pivot(world, entity)[1] == pytest.approx(0.2 * speed)


def test_playback_survives_a_new_instance_a_pause_and_a_snapshot(world):
    asset = crane()
    entity = world.spawn(VoxelInstance(asset), VoxelAnimation("Swing", speed=2, loop=False))
    world.update(0.25)
    world.set(entity, VoxelInstance(dataclasses.replace(asset, id="other"), ghost=True))
    world.update(0.125)
    world.set(entity, Disabled)
    world.update(9)
    world.remove(entity, Disabled)
    data, other = world.save_snapshot(), World()
    animation.plugin(other)
    for each in (world, other):
        each.load_snapshot(data)
        each.update(0.125)
        playback = each.get(entity, VoxelAnimation)
        assert (playback.clip, playback.time, playback.speed) == ("Swing", 1, 2)
        assert not playback.loop and each.get(entity, VoxelInstance).ghost
        assert pivot(each, entity) == pytest.approx((0, 1, 0.25))


def test_an_attachment_follows_a_bone_in_the_same_frame(world):
    asset = crane()
    owner = world.spawn(VoxelInstance(asset), VoxelAnimation("Swing"), Transform3D((1e6, 0, 0)))
    hook = world.spawn(JointAttachment(owner, "jib"), RelativeTransform3D((2, 0, 0)))
    world.update(0.8)
    expected = (bone_matrices(asset, "Swing", 0.8)[2] @ (6, 5, 0, 1))[:3] - asset.model.anchor
    assert world.get(hook, Transform3D).position - (1e6, 0, 0) == pytest.approx(expected, abs=1e-3)


def test_bad_input_is_named_and_stops_nothing_else(world):
    for options in ({"speed": -1}, {"time": np.nan}):
        with pytest.raises(ValueError, match=next(iter(options))):
            VoxelAnimation("Swing", **options)
    with pytest.raises(TypeError, match="name"):
        VoxelAnimation(0)
    good = world.spawn(VoxelInstance(crane()), VoxelAnimation("Swing"))
    world.spawn(VoxelInstance(crane()), VoxelAnimation("Swim"))
    world.spawn(VoxelInstance(block()), VoxelAnimation("Fly"))
    with pytest.raises(ValueError, match=r"no clip 'Swim' \(it has Swing, Lift\).*no clip 'Fly'"):
        world.update(0)
    world.update(0.5)
    playback = world.get(good, VoxelAnimation)
    with pytest.raises(ValueError, match="no clip 'Swim'"):
        playback.play("Swim")
    assert (playback.clip, playback.time) == ("Swing", 0.5)


def test_the_asset_is_freed_with_its_last_instance(world):
    asset = crane()
    entity, alive = world.spawn(VoxelInstance(asset), VoxelAnimation("Swing")), weakref.ref(asset)
    world.update(0.1)
    world.update(0.1)
    world.despawn(entity)
    world.update(0.1)
    del asset
    gc.collect()
    assert alive() is None


def test_a_frame_makes_as_many_python_calls_for_a_crowd_as_for_one(world):
    instance, calls = VoxelInstance(crane()), []
    for count in (1, 500):
        world.batch_spawn(count, instance, VoxelAnimation("Swing"))
        for _ in range(3):
            world.update(0.001)
        calls.append([])
        sys.setprofile(lambda frame, event, arg: calls[-1].append(event))
        world.update(0.001)
        sys.setprofile(None)
    assert len(calls[0]) == len(calls[1])


def test_a_generated_sparse_animal_survives_a_snapshot(world):
    asset = generators.animal()
    asset = dataclasses.replace(asset, model=asset.model.to_sparse())
    entity = world.spawn(VoxelInstance(asset), VoxelAnimation("Walk"))
    world.update(0.2)
    before = pivot(world, entity, "Head")
    world.load_snapshot(world.save_snapshot())
    world.update(0)
    loaded = world.get(entity, VoxelInstance).entity
    assert np.array_equal(loaded.model.bone_array(), asset.model.bone_array())
    assert pivot(world, entity, "Head") == pytest.approx(before) and loaded.meta == asset.meta
