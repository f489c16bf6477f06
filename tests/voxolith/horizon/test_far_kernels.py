"""Far terrain's mesher and its shrinking of edits, against slow and obvious ones."""

import itertools

import numpy as np
import pytest

import voxolith as vx
from voxolith.horizon import layout as at
from voxolith.horizon._children import _mesh
from voxolith.horizon._kernels import tile_kernels
from voxolith.horizon._traits import traits_of

STONE, CLAY, GLASS, WATER, TUFT, LAMP = 1, 2, 3, 4, 5, 6
AXES = [(2, 1), (0, 2), (0, 1)]  # along a face's width and height


@pytest.fixture(scope="module")
def traits():
    voxels = vx.BrickWorld()
    blocks = voxels.blocks
    values = [
        blocks.add("stone"),
        blocks.add("clay"),
        blocks.add("glass", opacity=0.3),
        blocks.add("water", opacity=0.5, light_filter=1),
        blocks.add("tuft", shape="cross", solid=False),
        blocks.add("lamp", light=14),
    ]
    assert values == [STONE, CLAY, GLASS, WATER, TUFT, LAMP]
    return traits_of(voxels.palette)


def slow_faces(cubes, start, side):
    """Return {(run, cube): (value, extra, depth)}."""
    opaque, unit, faces = np.isin(cubes, (STONE, CLAY)), np.eye(3, dtype=int), {}
    for place, face in itertools.product(np.ndindex(side, side, side), range(6)):
        cube = np.add(place, start)
        front = cube + unit[face // 2] * (-1) ** face
        value, is_wall = cubes[*cube], cubes[*front] != 0
        if not value or (is_wall and place[face // 2] != (0 if face % 2 else side - 1)):
            continue
        extra = depth = 0
        if not opaque[*cube]:
            below = cubes[cube[0], : cube[1], cube[2]][::-1].tolist()
            beds = [i for i, other in enumerate(below) if other in (STONE, CLAY)]
            extra = below[beds[0]] if beds else 0
            depth = min((beds or [len(below)])[0] + 1, 15) if value == WATER else 0
        elif not is_wall:
            for corner in range(4):
                u = unit[AXES[face // 2][0]] * (1 if corner & 1 else -1)
                v = unit[AXES[face // 2][1]] * (1 if corner & 2 else -1)
                a, b, c = (int(opaque[*(front + step)]) for step in (u, v, u + v))
                extra |= (3 if a and b else a + b + c) << 2 * corner
        faces[face + 6 * is_wall, place] = value, extra, depth
    return faces


@pytest.mark.parametrize("seed", range(3))
def test_quads_cover_each_face_and_wall_once_with_its_look(traits, seed):
    rng, start, side = np.random.default_rng(seed), [2, 5, 1], 8
    lumps = rng.choice(5, (5, 7, 4), p=(0.3, 0.3, 0.2, 0.05, 0.15))
    cubes = lumps.repeat(3, 0).repeat(2 + seed % 2, 1).repeat(3, 2).astype(np.uint16)
    if seed == 2:  # layers with no faces are skipped
        cubes[:, :8], cubes[:, 11:] = STONE, 0
    content = np.zeros(1, at.CONTENT)
    quads, found = _mesh(cubes, start, side, traits, content).tolist(), {}
    for number, (place, look) in enumerate(quads):
        run = int(np.searchsorted(content["ends"][0], number, "right"))
        x, y, z, width, height = (place >> bit & 31 for bit in range(0, 25, 5))
        assert place >> at.FACE_BIT & 7 == run % 6
        for u, v in np.ndindex(width + 1, height + 1):
            cube = np.array([x, y, z])
            cube[list(AXES[run % 6 // 2])] += u, v
            assert (run, tuple(cube)) not in found
            found[run, tuple(cube)] = look & 0xFFFF, look >> 16, place >> at.DEPTH_BIT
    assert found == slow_faces(cubes, start, side)
    assert len(quads) < 0.8 * len(found)


def test_a_tile_without_a_rim_is_refused_before_the_kernel_reads_it(traits):
    with pytest.raises(IndexError, match="rim"):
        _mesh(np.ones((9, 10, 10), np.uint16), [1, 1, 1], 8, traits, np.zeros(1, at.CONTENT))


def shrunk(traits, now, before):
    out = np.empty(at.SHRUNK_STARTS[-1], np.int32)
    tile_kernels.shrink(now.T.copy(), before.T.copy(), traits.weights, out)
    parts = np.split(out, at.SHRUNK_STARTS[1:-1])
    return {2 << i: part.reshape((16 >> i,) * 3, order="F") for i, part in enumerate(parts)}


def field():
    cells = np.zeros((32, 32, 32), np.uint16)
    cells[:, :8] = STONE
    return cells


def test_a_tower_one_cell_wide_stays_at_every_stride_and_changes_nothing_else(traits):
    now = field()
    now[21, 8:, 6] = CLAY
    for stride, cubes in shrunk(traits, now, field()).items():
        expected = np.full(cubes.shape, at.UNCHANGED)
        expected[21 // stride, 8 // stride :, 6 // stride] = CLAY
        assert np.array_equal(cubes, expected), stride


@pytest.mark.parametrize(("value", "furthest"), [(TUFT, 0), (CLAY, 2), (LAMP, 8)])
def test_one_cell_does_not_grow_into_a_huge_cube(traits, value, furthest):
    now = field()
    now[5, 8, 9] = value
    for stride, cubes in shrunk(traits, now, field()).items():
        assert (cubes == value).any() == (stride <= furthest), stride


def test_a_cube_is_dug_away_with_half_of_what_it_held(traits):
    now = field()
    now[:16, :, 16:] = now[24, 7, 3] = 0
    levels = shrunk(traits, now, field())
    for stride in (2, 4, 8, 16):
        expected = np.zeros((32 // stride,) * 2, bool)
        expected[: 16 // stride, 16 // stride :] = True
        assert np.array_equal(levels[stride][:, 7 // stride] == 0, expected), stride
    assert levels[32].item() == at.UNCHANGED
