import dataclasses
import math

import numpy as np
import pytest

from tecs.support.quaternion import from_axis_angle
from voxolith.model import (
    Bone,
    Clip,
    Entity,
    EntityModel,
    Rig,
    Role,
    Track,
    bake_pose,
    bone_matrices,
    orient_anchor,
    voxel_count,
)

ROLES = [Role("upper", "#f00"), Role("lower", "#00f")]
X, Y, Z = np.eye(3)


def limb(thickness=4, length=8):
    """Two bones, end to end along x."""
    array = np.ones((2 * length, thickness, thickness), int)
    array[length:] = 2
    model = EntityModel.from_array(array, ROLES, (0.5, 0, 1.25), bones=array - 1)
    middle = thickness / 2
    bones = [Bone("upper", (0, middle, middle)), Bone("lower", (length, middle, middle), "upper")]
    return Entity("limb", "test", model, rig=Rig(bones))


def pose(**turns):
    tracks = [Track(b, "rotation", [0], [from_axis_angle(*turn)]) for b, turn in turns.items()]
    return Clip("pose", 0, tracks)


def spread(seed, allowed):
    """Flood from the seed through faces."""
    while True:
        grown = np.pad(seed, 1)
        grown = np.any([np.roll(grown, s, a) for a in range(3) for s in (-1, 0, 1)], axis=0)
        grown = grown[1:-1, 1:-1, 1:-1] & allowed
        if np.array_equal(grown, seed):
            return seed
        seed = grown


def is_one_piece(mask):
    seed = np.zeros_like(mask)
    seed[tuple(np.argwhere(mask)[0])] = True
    return np.array_equal(spread(seed, mask), mask)


def test_children_turn_about_their_pivots_and_follow_their_parents():
    clip = pose(upper=(Z, math.pi / 2), lower=(Y, math.pi / 2))
    clip = Clip("c", 2, [*clip.tracks, Track("lower", "translation", [0, 2], [(0, 0, 0), X * 2])])
    upper, lower = bone_matrices(limb(), clip, 1)
    assert np.allclose(upper @ (8, 2, 2, 1), (0, 10, 2, 1))
    assert np.allclose(lower @ (16, 2, 2, 1), (0, 11, -6, 1))


@pytest.mark.parametrize(
    ("loop", "interpolation", "angles"),
    [
        (False, "linear", [0, 0, 0.5, 2, 2, 2]),
        (True, "linear", [2, 0, 0.5, 2, 2, 0.5]),
        (True, "step", [2, 0, 0, 2, 2, 0]),
    ],
)
def test_sampling_turns_evenly_by_the_shorter_arc(loop, interpolation, angles):
    keys = [from_axis_angle(Z, 0) * 3, -from_axis_angle(Z, 2)]
    track = Track("upper", "rotation", [1, 3], keys, interpolation=interpolation)
    entity = dataclasses.replace(limb(), clips=[Clip("swing", 4, [track], loop=loop)])
    matrices = bone_matrices(entity, "swing", [-0.5, 0.5, 1.5, 3, 4, 5.5])
    assert matrices.shape == (6, 2, 4, 4)
    assert np.allclose(np.arctan2(matrices[:, 1, 1, 0], matrices[:, 1, 0, 0]), angles)


@pytest.mark.parametrize("sparse", [False, True])
def test_rest_pose_and_quarter_turn_are_exact(sparse):
    array = np.random.default_rng(0).integers(0, 3, (10, 3, 6))
    model = EntityModel.from_array(array, ROLES, (3, 0, 1), bones=array // 2)
    rig = Rig([Bone("root", (3, 0, 1)), Bone("tip", (5, 1, 2), "root")])
    entity = Entity("a", "b", model.to_sparse() if sparse else model, rig=rig)
    rest = bake_pose(entity, pose(), 0)
    assert np.array_equal(rest.model.to_array(), array) and rest.model.anchor == (3, 0, 1)
    assert rest.rig is None and rest.model.bones is None and rest.model.roles == model.roles
    assert (rest.model.sparse is not None) == sparse
    turned = bake_pose(entity, pose(root=(Y, -math.pi / 2)), 0).model
    assert np.array_equal(turned.to_array(), array.transpose(2, 1, 0)[::-1])
    assert turned.anchor == orient_anchor(model.size, model.anchor, 1)


def test_half_a_cell_of_movement_does_not_thicken():
    clip = Clip("c", 0, [Track("upper", "translation", [0], [(0.5, -0.5, 2.5)])])
    assert np.array_equal(bake_pose(limb(), clip, 0).model.to_array(), limb().model.to_array())


@pytest.mark.parametrize("thickness", [1, 2, 5])
@pytest.mark.parametrize("seed", range(12))
def test_any_pose_is_one_piece_with_no_holes(thickness, seed):
    rng = np.random.default_rng(seed)
    entity = limb(thickness)
    clip = pose(**{b: (rng.normal(size=3), rng.uniform(0, 2)) for b in ("upper", "lower")})
    model = bake_pose(entity, clip, 0).model
    array = np.pad(model.to_array(), 1)
    assert is_one_piece(array != 0) and is_one_piece(array == 0)
    cells = np.argwhere(np.ones_like(array))
    points = cells - 0.5 - model.anchor + entity.model.anchor
    inside, near = np.zeros((2, len(cells)), bool)
    half = np.array([4, thickness / 2, thickness / 2])
    for bone, matrix in enumerate(bone_matrices(entity, clip, 0)):
        rest = (points - matrix[:3, 3]) @ matrix[:3, :3]
        outside_by = (abs(rest - half - X * 8 * bone) - half).max(1)
        inside |= outside_by < -1e-3
        near |= outside_by < 1
    near |= (
        np.linalg.norm(points - (matrix @ (*entity.rig.pivots[1], 1))[:3], axis=1) < thickness + 1
    )
    filled = array.ravel() != 0
    assert filled[inside].all() and near[filled].all()
    assert voxel_count(model) < voxel_count(entity.model) * (2.2 if thickness < 3 else 1.3)


def test_a_bent_elbow_is_filled():
    def outer_corner(**options):
        return bake_pose(limb(6), pose(lower=(Z, math.pi / 2)), 0, **options).model.to_array()[9, 1]

    assert outer_corner().all() and not outer_corner(close_joints=False).any()


def test_a_raised_arm_grows_no_web():
    array = np.ones((6, 12, 2), int)
    array[4:] = 2
    rig = Rig([Bone("body", (2, 0, 1)), Bone("arm", (5, 11, 1), "body")])
    entity = Entity("a", "b", EntityModel.from_array(array, ROLES, bones=array - 1), rig=rig)
    baked = bake_pose(entity, pose(arm=(Z, math.pi / 2)), 0).model.to_array()
    assert baked.shape == (16, 12, 2) and baked[4:, 10:].all() and not baked[4:, :8].any()


def test_an_empty_model_bakes_to_an_empty_one():
    air = np.zeros((2, 2, 2), int)
    entity = Entity("a", "b", EntityModel.from_array(air, [], bones=air), rig=limb().rig)
    assert bake_pose(entity, pose(), 0).model.size == (0, 0, 0)


def changed(**fields):
    return dataclasses.replace(limb(), **fields)


def slide(times=(0,), by=(0, 0, 0)):
    return Track("lower", "translation", times, [by] * len(times))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Rig([]), "from 1 to 256"),
        (lambda: Rig([Bone("a", X, "b"), Bone("b", X)]), "come before"),
        (lambda: Rig([Bone("a", X)] * 2), "Two bones"),
        (lambda: slide([1, 1]), "increase"),
        (lambda: slide(by=(0, math.inf, 0)), "finite"),
        (lambda: Track("a", "rotation", [0], [(0, 0, 0)]), r"\(n, 4\)"),
        (lambda: Track("a", "rotation", [0], [(0, 0, 0, 0)]), "quaternion"),
        (lambda: Track("a", "scale", [0], [X]), "path"),
        (lambda: Clip("c", 1, [slide([2])]), "before the last key"),
        (lambda: Clip("c", 1, [slide(), slide()]), "two tracks"),
        (lambda: changed(rig=Rig([Bone("a", X)])), "bone 1"),
        (lambda: changed(rig=None, clips=[pose()]), "no rig"),
        (lambda: changed(model=EntityModel((0, 0, 0))), "with bones"),
        (lambda: changed(clips=[pose(tail=(X, 1))]), "no bone 'tail'"),
        (lambda: changed(clips=[pose(), pose()]), "Two clips"),
        (lambda: bake_pose(limb(), "run", 0), "no clip 'run'"),
        (lambda: bake_pose(changed(rig=None), pose(), 0), "no rig"),
        (lambda: bake_pose(limb(), pose(), math.nan), "finite"),
        (lambda: bake_pose(limb(), Clip("c", 0, [slide(by=(1e4,) * 3)]), 0), "at most"),
    ],
)
def test_bad_input_names_its_cause(make, words):
    with pytest.raises(ValueError, match=words):
        make()


def test_a_cell_that_only_a_voxels_corner_reaches_is_joined():
    rng = np.random.default_rng(105)
    clip = pose(**{b: (rng.normal(size=3), rng.uniform(0, 3.1)) for b in ("upper", "lower")})
    assert is_one_piece(bake_pose(limb(1), clip, 0).model.to_array() != 0)
