import zlib
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np
import pytest

from voxolith.generators import Caves, Scatter, Terrain
from voxolith.model import Entity, EntityModel, Role
from voxolith.world import Box, Palette, blit_model


def cells(box, within):
    return tuple(map(slice, np.subtract(box.lo, within.lo), np.subtract(box.hi, within.lo)))


@pytest.mark.parametrize("corner", [(-50, -40), (1_000_003, -1_000_020), (2**31 - 90, -(2**31))])
def test_any_boxes_in_any_order_on_any_thread_make_one_world(corner):
    rng = np.random.default_rng(3)
    x, z = corner
    whole = Box((x, -40, z), (x + 90, 80, z + 75))
    expected = Terrain(Palette(), seed=4, sea_level=5)(whole)
    assert expected.dtype == np.uint16 and expected.flags.f_contiguous
    assert len(np.unique(expected)) > 6
    cuts = [
        pairwise(sorted([lo, hi, *rng.integers(lo, hi, 6)]))
        for lo, hi in zip(whole.lo, whole.hi, strict=True)
    ]
    boxes = [Box(*zip(*spans, strict=True)) for spans in product(*cuts)]
    rng.shuffle(boxes)
    with ThreadPoolExecutor(2) as pool:
        parts = pool.map(Terrain(Palette(), seed=4, sea_level=5), boxes)
        for box, part in zip(boxes, parts, strict=True):
            assert np.array_equal(part, expected[cells(box, whole)])


@pytest.mark.parametrize("relief", [0, 56, 200])
def test_height_is_the_surface_and_the_sea_is_level(relief):
    palette = Palette()
    terrain = Terrain(palette, sea_level=-9, relief=relief, hill_width=16, caves=False, scatter=())
    voxels = terrain(Box((-60, -120, 10), (60, 200, 100)))
    x, y, z = np.ogrid[-60:60, -120:200, 10:100]
    heights = terrain.height(x, z)
    assert np.array_equal(palette.solid[voxels], y < heights)
    assert np.array_equal(voxels == terrain.values["water"], (y >= heights) & (y < -9))
    assert relief * 0.5 <= np.ptp(heights) <= relief * 1.5
    assert terrain.height(-0.5, 12.9) == heights[59, 0, 2]
    for level in range(-120, 200, 7):  # the short cuts for sky and bedrock
        layer = terrain(Box((-60, level, 10), (60, level + 1, 100)))
        assert np.array_equal(layer[:, 0], voxels[:, level + 120])


def test_caves_only_remove_ground_and_hold_no_sea():
    box = Box((0, -34, 0), (150, 40, 150))
    terrain = Terrain(Palette(), hill_width=10, scatter=())
    hollow, solid = terrain(box), Terrain(Palette(), hill_width=10, caves=False, scatter=())(box)
    caves = hollow != solid
    assert not hollow[caves].any() and 0.005 < caves.mean() < 0.1
    water = np.pad(hollow == terrain.values["water"], 1)
    assert water.any()
    for axis, step in product(range(3), (1, -1)):
        assert not (np.roll(water, step, axis)[1:-1, 1:-1, 1:-1] & caves).any()


def test_the_origin_is_a_dry_clearing():
    for seed in range(-3, 9):
        terrain = Terrain(Palette(), seed=seed)
        y = terrain.height(0, 0)
        column = terrain(Box((0, y - 1, 0), (1, y + 20, 1))).ravel()
        assert y > 1 and column[0] and not column[1:].any()


def test_scatter_matches_stamps_in_all_orientations():
    shape = np.random.default_rng(0).integers(0, 3, (4, 3, 6))
    shape[1, 0, 4] = 3  # marks the anchor
    roles = [Role(name, "#123456") for name in "abc"]
    thing = Entity("thing", "test", EntityModel.from_array(shape, roles, (1.5, 0, 4.5)))
    palette = Palette()
    layer = Scatter(thing, spacing=20, chance=1, altitude=(0, 0))
    terrain = Terrain(palette, relief=0, scatter=[layer])
    base = palette.allocate_for(thing).base
    voxels = terrain(Box((90, 0, 90), (315, 3, 315)))
    anchors = np.argwhere(voxels == base + 2)
    seen = []
    for x, _, z in anchors[((anchors > 5) & (anchors < 219))[:, ::2].all(axis=1)]:
        for orientation in range(8):
            stamp = np.zeros((9, 3, 9), np.uint16)
            blit_model(stamp, thing.model, (4, 0, 4), base, orientation)
            if np.array_equal(stamp, voxels[x - 4 : x + 5, :, z - 4 : z + 5]):
                seen.append(orientation)
                break
        else:
            pytest.fail(f"no orientation matches at {x}, {z}")
    assert len(seen) >= 100 and set(seen) == set(range(8))


def test_scatter_keeps_to_its_altitude_and_meets_the_ground():
    slab = Entity(
        "slab", "test", EntityModel.from_array(np.ones((3, 1, 3), int), [Role("a", "#111")])
    )
    palette = Palette()
    terrain = Terrain(palette, caves=False, scatter=[Scatter(slab, spacing=6, altitude=(5, 12))])
    voxels = terrain(Box((-100, 0, -100), (100, 40, 100)))
    x, y, z = np.nonzero(voxels == palette.allocate_for(slab).base)
    assert len(y) > 100 and y.max() == 12 and y.min() >= 3
    assert voxels[x, y - 1, z].all()


def test_a_seed_keeps_its_world():
    """Saved worlds hold only their edits, so a change here would show as seams in them."""
    box = Box((1_000_000, -40, -64), (1_000_096, 70, 32))
    sums = [
        zlib.crc32(Terrain(Palette(), seed=seed)(box).astype("<u2").tobytes()) for seed in (0, 1)
    ]
    assert sums == [4246369193, 3005425302]


def test_bad_arguments_leave_the_palette_alone():
    palette = Palette()
    for name, value in (("seed", 1.5), ("relief", -1), ("hill_width", 0), ("scatter", [3])):
        with pytest.raises((TypeError, ValueError), match=name):
            Terrain(palette, **{name: value})
    with pytest.raises(TypeError, match="Landscape"):
        Terrain(palette, caves=Caves(levels=1))
    assert len(palette) == 0
    with pytest.raises(ValueError, match="entities"):
        Scatter([])
    with pytest.raises(ValueError, match="finite"):
        Terrain(palette).height(float("nan"), 0)
    with pytest.raises(TypeError, match="Box"):
        Terrain(palette)((0, 0, 0))


def test_chunks_that_are_said_to_be_uniform_are():
    terrain = Terrain(Palette(), sea_level=9)
    keys = np.array(list(product((-3, 8), range(-4, 6), (0, 11))))
    said = terrain.uniform_chunks(keys)
    assert set(said) == {-1, 0, terrain.values["stone.0"]}
    for key, value in zip(keys[said >= 0], said[said >= 0], strict=True):
        assert (terrain(Box(key * 32, key * 32 + 32)) == value).all()
