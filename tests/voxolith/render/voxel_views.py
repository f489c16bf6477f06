"""A slow ray caster over unit cubes, and asymmetric models, for the voxel drawing tests."""

import itertools

import numpy as np

from voxolith.model import Bone, Clip, Entity, EntityModel, Rig, Role, RoleMaterial, Track

UNLIT = RoleMaterial(unlit=True)
COLORS = np.array([(0, 0, 0), (200, 40, 10), (20, 180, 70), (30, 60, 220)])
ROLES = [Role(str(i), color / 255, material=UNLIT) for i, color in enumerate(COLORS[1:])]


def entity_of(cells, roles=ROLES, anchor=(0, 0, 0), kind="thing"):
    return Entity("thing", kind, EntityModel.from_array(cells, roles, anchor))


def block(size=(1, 1, 1), value=1, **options):
    return entity_of(np.full(size, value), **options)


def lumpy(size, seed=0):
    rng = np.random.default_rng(seed)
    return rng.integers(1, 4, size) * (rng.random(size) < 0.55)


def trace(camera, cells, matrices=None):
    """Return the depth image of unit cubes, and which cube each pixel shows (-1 for none).

    `matrices` is one 4x4 for all of them, or one each.
    """
    rays = camera.rays()
    depth, which = np.full(rays.shape[:2], np.inf), np.full(rays.shape[:2], -1)
    matrices = np.broadcast_to(np.eye(4) if matrices is None else matrices, (len(cells), 4, 4))
    for index, (cell, inverse) in enumerate(zip(cells, np.linalg.inv(matrices), strict=True)):
        start = (inverse @ (*camera.eye, 1))[:3, None, None] - np.reshape(cell, (3, 1, 1))
        ways = np.tensordot(inverse[:3, :3], rays, (1, 2))
        with np.errstate(divide="ignore", invalid="ignore"):
            a, b = -start / ways, (1 - start) / ways
        enter, leave = np.minimum(a, b).max(0), np.maximum(a, b).min(0)
        nearer = (enter < leave) & (enter > 0) & (enter < depth)
        depth[nearer], which[nearer] = enter[nearer], index
    return depth, which


def interior(labels):
    """Where a pixel has the same label as its eight neighbours."""
    shifts = itertools.product((-1, 0, 1), repeat=2)
    return np.all([labels == np.roll(labels, shift, (0, 1)) for shift in shifts], axis=0)


def turn(axis, angle):
    return (*np.multiply(axis, np.sin(angle / 2) / np.linalg.norm(axis)), np.cos(angle / 2))


def crane():
    """A solid L on three bones. "Swing" turns and slides them; "Lift" runs once."""
    cells, bones = np.zeros((2, 6, 6, 2), int)
    cells[:2], cells[2:, 4:, :1] = 1, 2
    bones[:, 3:], bones[4:] = 1, 2
    rig = Rig(
        [Bone("foot", (1, 0, 1)), Bone("mast", (1, 3, 0.5), "foot"), Bone("jib", (4, 5, 0), "mast")]
    )
    rest = turn((0, 1, 0), 0)
    swing = [
        Track("foot", "translation", [0, 2], [(0, 0, 0), (1, 2, -1)]),
        Track("mast", "rotation", [0, 1, 2], [rest, turn((1, 2, 3), -1.9), rest]),
        Track("jib", "rotation", [0, 0.5], [rest, turn((0, 1, 1), 1)], interpolation="step"),
        Track("jib", "translation", [0.25, 1.5], [(0, 0, 0), (2, 0, 0)]),
    ]
    lift = [Track("foot", "translation", [0, 1], [(0, 8, 0), (0, 12, 0)])]
    clips = [Clip("Swing", 2, swing), Clip("Lift", 1, lift, loop=False)]
    model = EntityModel.from_array(cells, ROLES, (1.5, 0, 0.25), bones=bones)
    return Entity("crane", "machine", model, rig=rig, clips=clips)


def assert_depths(actual, traced):
    """Depths must be those of `trace`, but for a few pixels on the edges of cubes."""
    depth, which = traced
    wrong, covered = ~np.isclose(actual, depth, rtol=2e-3), (which >= 0).sum()
    assert covered > 100 and wrong.sum() <= 0.025 * covered, f"{wrong.sum()} of {covered} differ"
    assert not wrong[interior(which)].any()
