"""The pages of the light volume, and the choice of them, against plain NumPy and sets."""

import itertools

import numpy as np

import voxolith as vx
from tecs.panda.light_volume import volume_layout as layout
from voxolith.render.light._around import Around
from voxolith.render.light._bricks import packed_cells, packed_levels, pages_over

CORNERS = np.array(list(itertools.product((-40, -32, -8), (-8, 0), (24, 32))))


def bricks_of(masks):
    return {
        (4 * x + bit % 4, 4 * y + bit // 4 % 4, 4 * z + bit // 16)
        for (x, y, z), mask in masks.items()
        for bit in range(64)
        if mask >> bit & 1
    }


def test_a_brick_lies_on_its_own_page_and_on_seven_below():
    rng = np.random.default_rng(0)
    for _ in range(30):
        keys = map(tuple, rng.integers(-2, 1, (3, 3)).tolist())
        masks = {key: sum({1 << bit for bit in rng.integers(0, 64, 4).tolist()}) for key in keys}
        steps = list(itertools.product((0, 1), repeat=3))
        below = {(x - i, y - j, z - k) for x, y, z in bricks_of(masks) for i, j, k in steps}
        assert bricks_of(pages_over(masks.items())) == below


def test_the_chunks_around_follow_their_anchors():
    rng, around, anchors, held = np.random.default_rng(1), Around(), set(), set()
    for _ in range(150):
        key = (int(rng.integers(3)), int(rng.choice([0, 1, 7, 40])), int(rng.integers(3)))
        around.count([key], -1 if key in anchors else 1)
        anchors ^= {key}
        joined, left = around.take_changes()
        assert not held & set(joined) and held >= set(left)
        held = held - set(left) | set(joined)
        expected = set()
        for x, z in itertools.product(range(-1, 4), repeat=2):
            heights = [y for i, y, k in anchors if abs(i - x) <= 1 and abs(k - z) <= 1]
            for low, high in itertools.product(heights, repeat=2):
                if 0 <= high - low <= 16:
                    expected.update((x, y, z) for y in range(low - 1, high + 2))
        assert held == expected


def random_world(rng):
    voxels = vx.BrickWorld()
    voxels.write((-40, -8, 24), rng.integers(0, 9, (20, 17, 17)))
    return voxels


def test_a_page_of_light_holds_its_levels_and_the_ways_between_its_cells():
    rng = np.random.default_rng(2)
    voxels, closed = random_world(rng), np.array([0, 63, 8, 4, 9, 34, 16, 63], np.uint8)
    levels = rng.integers(0, 2**16, (len(CORNERS), 9, 9, 9)).astype(np.uint16)
    cells = [voxels.read(vx.Box(corner, corner + 9)).T for corner in CORNERS]
    sides = closed.take(cells, mode="clip")
    levels[1][sides[1] != 63] = 77
    entries, pages = packed_levels(voxels, closed, CORNERS, levels.reshape(len(CORNERS), -1))
    assert entries.tolist() == [0, ~77, *range(1, len(CORNERS) - 1)]
    for entry, light, side in zip(entries, levels, sides, strict=True):
        if entry < 0:
            continue
        rows, tails = np.split(pages[entry][: 12 * layout.ROWS], [8 * layout.ROWS])
        tails = tails.reshape(9, 9, 4)
        assert np.array_equal(np.dstack([rows.reshape(9, 9, 8), tails[..., 0]]), light)
        assert np.array_equal(tails[..., 1:2] >> np.arange(9) & 1, side == 63)
        ways = tails.view(np.uint32)[..., 1:] >> np.arange(27) & 1
        for axis, way in enumerate(np.split(ways, 3, axis=2)):
            way, along = (np.moveaxis(each, 2 - axis, 0) for each in (way, side))
            is_open = (along[:-1] & 1 << 2 * axis == 0) & (along[1:] & 2 << 2 * axis == 0)
            assert np.array_equal(way[:-1], is_open)


def test_a_page_of_obstacles_holds_each_cell_s_entry():
    voxels, table = random_world(np.random.default_rng(3)), np.array([0, 63, 64_000, 5], np.uint16)
    voxels.fill(vx.Box(CORNERS[0], CORNERS[0] + 8), 2)
    entries, pages = packed_cells(voxels, table, CORNERS)
    assert entries[0] == ~64_000 and entries[-1] == ~0 and len(pages) == 7
    for corner, entry in zip(CORNERS[entries >= 0], entries[entries >= 0], strict=True):
        expected = table.take(voxels.read(vx.Box(corner, corner + 8)).T, mode="clip")
        assert np.array_equal(pages[entry][: 8 * layout.ROWS].reshape(9, 9, 8)[:8, :8], expected)
