import copy
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np
import pytest

import voxolith as vx
from tecs import AssetError
from voxolith.generators import Biome, Caves, Landscape, Noise, Ore, Scatter, Tree, rock
from voxolith.model import Role
from voxolith.world import Box, Palette

ROCK, WATER, GRASS, DIRT, CLAY, SAND, CLIFF, LOG, LEAF, POPPY, FERN, COAL, GEM = range(1, 14)
PLAIN = [Biome("plain", GRASS, soil=DIRT)]


def own(biomes=PLAIN, **options):
    """Return a landscape of the values above, with nothing that was not asked for."""
    palette = Palette()
    for value in range(1, GEM + 1):
        palette.add(Role(str(value), "#888"))
    options = {"ores": (), "caves": False, "rivers": False} | options
    return Landscape(palette, biomes=biomes, rock=ROCK, water=WATER, **options)


def axes(box):
    return np.ogrid[tuple(map(slice, box.lo, box.hi))]


def grown(mask):
    more = mask.copy()
    for axis in range(mask.ndim):
        source, target = np.moveaxis(mask, axis, 0), np.moveaxis(more, axis, 0)
        target[1:] |= source[:-1]
        target[:-1] |= source[1:]
    return more


def flooded(start, within):
    """Return the cells of `within` that are joined by faces to those of `start`."""
    left = np.ascontiguousarray(np.pad(within, 1))
    steps = np.outer((1, -1), np.array(left.strides)).ravel()
    front = np.flatnonzero(np.pad(start, 1) & left)
    cells = left.reshape(-1)
    while len(front):
        cells[front] = False
        front = (front[:, None] + steps).ravel()
        front = np.unique(front[cells[front]])
    return within & ~left[(slice(1, -1),) * within.ndim]


# Rivers are worked out in tiles, and four of those meet at (3200, -3200).
@pytest.mark.parametrize("corner", [(360, -600), (3160, -3230), (2**31 - 90, -(2**31))])
def test_any_boxes_in_any_order_on_any_thread_make_one_world(corner):
    rng = np.random.default_rng(3)
    first, second = (Landscape(Palette(), sea_level=5) for _ in range(2))
    x, z = corner
    y = first.height(x + 45, z + 37)
    whole = Box((x, y - 130, z), (x + 90, y + 50, z + 75))
    expected = first(whole)
    assert expected.dtype == np.uint16 and expected.flags.f_contiguous
    assert len(np.unique(expected)) > 6
    cuts = [
        pairwise(sorted([lo, hi, *rng.integers(lo, hi, 6)]))
        for lo, hi in zip(whole.lo, whole.hi, strict=True)
    ]
    boxes = [Box(*zip(*spans, strict=True)) for spans in product(*cuts)]
    rng.shuffle(boxes)
    with ThreadPoolExecutor(3) as pool:
        for box, part in zip(boxes, pool.map(second, boxes), strict=True):
            cells = map(slice, np.subtract(box.lo, whole.lo), np.subtract(box.hi, whole.lo))
            assert np.array_equal(part, expected[tuple(cells)])
    assert np.array_equal(copy.deepcopy(second)(whole), expected)


def test_points_agree_alone_and_in_arrays():
    land = Landscape(Palette(), seed=1)
    x, z = np.random.default_rng(0).uniform(-9000, 9000, (2, 150))
    assert land.height(x, z).tolist() == [land.height(*p) for p in zip(x, z, strict=True)]
    assert land.biome_at(x, z).tolist() == [land.biome_at(*p) for p in zip(x, z, strict=True)]
    assert land.height(x[:0], 0).shape == (0,)


def test_the_default_has_seas_mountains_and_every_biome_in_view():
    land = Landscape(Palette())
    x, z = np.ogrid[-4096:4096:64, -4096:4096:64]
    heights, names = land.height(x, z), land.biome_at(x, z)
    assert 0.15 < (heights < 0).mean() < 0.5 and 320 < heights.max() < 436
    assert set(names.ravel()) == {biome.name for biome in land.biomes}
    assert set(names[heights > 340]) == {"snow"} and set(names[heights < -7]) == {"ocean"}
    dry = [(own(land=share).height(x, z) >= 0).mean() for share in (0, 1)]
    assert dry[0] < 0.2 and dry[1] > 0.8


def test_the_origin_is_a_dry_clearing():
    for seed in range(12):
        land = Landscape(Palette(), seed=seed, land=seed / 11)
        y = land.height(0, 0)
        column = land(Box((0, y - 1, 0), (1, y + 20, 1))).ravel()
        assert y > 0 and column[0] and not column[1:].any()


def test_columns_are_what_their_biomes_declare():
    def ground(x, z):
        return 100 + 14 * Noise(scale=40)(x, z) + 9 * (x > 60)

    high = Biome("high", SAND, soil=[(CLAY, 2), (DIRT, 4)], cliff=CLIFF, altitude=(5, np.inf))
    low = Biome("low", GRASS, soil=DIRT, bed=CLAY, steep=2)
    land = own([high, low], height=ground, sea_level=100)
    box = Box((0, 60, 0), (90, 140, 70))
    x, y, z = axes(box)
    heights = np.floor(ground(x, z))
    depth, is_high = heights - 1 - y, heights >= 105
    assert np.array_equal(land.height(x, z), heights)
    assert np.array_equal(land.biome_at(x, z) == "high", is_high)
    slope = np.hypot(ground(x + 1, z) - ground(x - 1, z), ground(x, z + 1) - ground(x, z - 1)) / 2
    expected = np.select(
        [
            depth < 0,
            depth > np.where(is_high, 6, 3),
            slope > np.where(is_high, 1.2, 2),
            depth == 0,
            is_high & (depth <= 2),
        ],
        [
            np.where(y < 100, WATER, 0),
            ROCK,
            np.where(is_high, CLIFF, ROCK),
            np.where(is_high, SAND, np.where(heights < 100, CLAY, GRASS)),
            CLAY,
        ],
        DIRT,
    )
    assert len(np.unique(expected)) == 8 and np.array_equal(land(box), expected)


def test_hills_blend_across_borders():
    biomes = [Biome("rough", SAND, moisture=(0.5, 1), hills=60), Biome("flat", GRASS, hills=0)]
    land, flat = own(biomes, land=1), own(biomes[1:], land=1)
    x, z = np.ogrid[-3000:3000, -3000:3000:300]
    hills, rough = land.height(x, z) - flat.height(x, z), land.biome_at(x, z) == "rough"
    border, steps = rough[1:] != rough[:-1], np.abs(np.diff(hills, axis=0))
    assert border.sum() > 50 and np.abs(hills[1:][border]).max() > 10
    assert steps[border].max() <= 2 and hills[rough].std() > 4 * hills[~rough].std()


def test_trees_and_plants_stand_in_their_own_biomes():
    trees = Scatter(Tree(LOG, LEAF, height=(6, 9)), spacing=9, chance=1)
    wood = Biome("wood", GRASS, altitude=(2, 9), scatter=trees, plants={POPPY: 0.1, FERN: 0.3})
    land = own([wood, Biome("bare", SAND)], height=lambda x, z: x // 8 - 10, caves=True)
    box = Box((40, -8, 40), (200, 30, 340))
    cells, (x, y, z) = land(box), axes(box)
    heights, wooded = land.height(x, z), land.biome_at(x, z) == "wood"
    assert not (np.isin(cells, (LOG, POPPY, FERN)) & ~wooded).any()
    standing = np.isin(cells[:, 1:], (LOG, POPPY, FERN))
    assert np.isin(cells[:, :-1][standing], (GRASS, LOG)).all()
    assert not (np.isin(cells, (POPPY, FERN)) & (y != heights)).any()
    assert (cells == LOG).any(axis=1).sum() == pytest.approx(wooded.sum() / 81, rel=0.15)
    for plant, share in ((POPPY, 0.1), (FERN, 0.3)):
        assert (cells == plant).sum() / wooded.sum() == pytest.approx(share, rel=0.12)


@pytest.mark.parametrize("shape", ["round", "cone", "flat", "palm"])
@pytest.mark.parametrize("height", [4, 9, 30])
def test_a_tree_is_one_piece_of_its_height(shape, height):
    layer = Scatter(Tree(LOG, LEAF, shape=shape, height=height), spacing=60, chance=1)
    land = own([Biome("wood", GRASS, scatter=layer)], height=lambda x, z: 5)
    cells = land(Box((100, 5, 100), (200, 40, 200)))
    x, z = np.argwhere(cells[20:80, 0, 20:80] == LOG)[0] + 20
    tree = land(Box((x + 85, 5, z + 85), (x + 116, 40, z + 116)))
    foot = np.zeros(tree.shape, bool)
    foot[15, 0, 15] = True
    assert np.array_equal(flooded(foot, tree != 0), tree != 0)
    assert np.nonzero(tree)[1].max() == height - 1 and (tree == LEAF).sum() > height


def test_entities_are_scattered_too():
    land = own([Biome("stony", GRASS, scatter=Scatter(rock(width=3)))], height=lambda x, z: 5)
    assert (land(Box((50, 5, 50), (100, 9, 100))) > GEM).sum() > 20


def test_ores_keep_to_their_hosts_depths_sizes_and_rarity():
    ores = [
        Ore(COAL, depth=(10, 49), size=9, rarity=3000),
        Ore(GEM, host=DIRT, depth=(0, 99), size=1, rarity=20),
    ]
    options = {"height": lambda x, z: x // 9}
    box = Box((0, -70, 0), (160, 20, 160))
    cells, bare, (x, y, _) = own(ores=ores, **options)(box), own(**options)(box), axes(box)
    assert np.array_equal(
        np.select([cells == COAL, cells == GEM], [ROCK, DIRT], cells.astype(int)), bare
    )
    depths = np.broadcast_to(x // 9 - 1 - y, box.size)[cells == COAL]
    assert (depths.min(), depths.max()) == (10, 49)
    assert len(depths) == pytest.approx(160 * 160 * 40 * 9 / 3000, rel=0.1)
    assert (cells == GEM).sum() / (bare == DIRT).sum() == pytest.approx(1 / 20, rel=0.1)
    left, sizes = cells[:60, :, :60] == COAL, []
    while left.any():
        start = np.zeros(left.shape, bool)
        start[tuple(np.argwhere(left)[0])] = True
        vein = flooded(start, left)
        left = left & ~vein
        sizes.append(vein.sum())
    assert np.median(sizes) == 9


def test_an_ore_may_have_no_bottom():
    land = own(ores=[Ore(COAL, depth=(4, np.inf), rarity=500)])
    assert (land(Box((0, -(2**31), 0), (32, 32 - 2**31, 32))) == COAL).sum() > 300
    assert land.uniform_chunks(np.array([(0, -9000, 0), (0, 90, 0)])).tolist() == [-1, 0]


@pytest.mark.parametrize("entrances", [True, False])
def test_caves_only_remove_ground_and_touch_no_water(entrances):
    noise = Noise(scale=90)
    options = {"height": lambda x, z: 10 + 25 * noise(x, z) - 30 * (z % 64 < 9)}
    box = Box((100, -110, 0), (330, 40, 230))
    hollow = own(caves=Caves(depth=60, entrances=entrances), **options)(box)
    solid, (x, y, z) = own(**options)(box), axes(box)
    caves = (hollow == 0) & (solid != 0)
    assert np.array_equal(hollow == WATER, solid == WATER) and 0.01 < caves.mean() < 0.05
    assert not (grown(hollow == WATER) & caves).any()
    assert not np.isin(hollow[:, 1:][caves[:, :-1]], (GRASS, DIRT)).any()  # no soil hangs
    depths = np.broadcast_to(np.floor(options["height"](x, z)) - 1 - y, box.size)
    assert 50 < depths[caves].max() < 60
    reached = flooded(grown(solid == 0), caves)
    if entrances:
        assert reached.sum() > 0.5 * caves.sum() and depths[reached].max() > 50
    else:
        assert not reached.any()


@pytest.mark.parametrize(
    "options",
    [{"seed": 0}, {"height": lambda x, z: 60 * Noise(1, scale=3000)(x, z) + 15}],
)
def test_rivers_run_to_the_sea(options):
    x, z = np.ogrid[1800:4200:4, -1200:1200:4]  # over the edge of a tile
    before, after = own(**options).height(x, z), own(rivers=True, **options).height(x, z)
    assert (after <= before).all()
    rivers = (after < 0) & (before >= 0)
    outlets = before < 0
    outlets[[0, -1]] = outlets[:, [0, -1]] = True
    assert rivers.sum() > 1000 and flooded(outlets, after < 0)[rivers].all()
    assert flooded(before < 0, after < 0)[rivers].mean() > 0.3


def test_chunks_that_are_said_to_be_uniform_are():
    land = Landscape(Palette(), sea_level=9)
    keys = np.array(list(product((-3, 44), range(-12, 17), (9, 40))))
    said = land.uniform_chunks(keys)
    assert set(said) == {-1, 0, land.values["stone"]} and (said < 0).sum() <= 4 * 7
    for x, z in product((-3, 44), (9, 40)):
        column = land(Box((x * 32, -12 * 32, z * 32), (x * 32 + 32, 17 * 32, z * 32 + 32)))
        values = said[(keys[:, 0] == x) & (keys[:, 2] == z)].repeat(32)
        assert (column[:, values >= 0] == values[values >= 0, None]).all()


@pytest.mark.parametrize("stride", [3, 4, 16, 64])
def test_samples_follow_the_surface_whatever_the_box(stride):
    land = Landscape(Palette(), sea_level=-3)
    low = np.array((-60, -128 // stride, -40))

    def sample(lo, hi):
        return land.sample(Box((low + lo) * stride, (low + hi) * stride), stride)

    cubes = sample(0, (100, 576 // stride, 90))
    assert np.array_equal(sample((7, 1, 20), (40, 8, 31)), cubes[7:40, 1:8, 20:31])
    x, _, z = (
        low[i] * stride + stride // 2 + stride * np.arange(n) for i, n in enumerate(cubes.shape)
    )
    heights = land.height(x[:, None], z)
    wet = (cubes == land.values["water"]).any(axis=1)
    ground = np.isin(cubes, [v for id, v in land.values.items() if id != "water"]).sum(axis=1)
    assert np.array_equal(wet, heights < -3)
    assert np.abs((ground + low[1]) * stride - heights).max() <= stride * 1.5
    assert np.median(np.abs((ground + low[1]) * stride - heights)[~wet]) <= stride / 2


def test_woods_stay_woods_from_afar():
    wood = Biome(
        "wood", GRASS, altitude=(9, 99), scatter=Scatter(Tree(LOG, LEAF), spacing=7, chance=1)
    )
    land = own([wood, Biome("bare", SAND)], height=lambda x, z: np.where(x > 0, 10, 5))
    for stride in (1, 2, 4, 8, 16, 64):
        cubes = land.sample(
            Box((-40 * stride, -64, 64), (40 * stride, 64, 64 + 40 * stride)), stride
        )
        leafy = (cubes == LEAF).any(axis=1)
        assert leafy[45:].mean() > 0.35 and not leafy[:35].any(), stride


def play(extra_block=False, **options):
    app = vx.App(headless=True)
    if extra_block:
        app.blocks.add("new", color="#f0f")
    water = app.blocks.add("water", opacity=0.6, liquid=vx.Liquid(period=0.01))
    sand = app.blocks.add("sand", falls=True)
    land = Landscape(app.voxels.palette, blocks={"water": water, "sand": sand}, **options)
    app.stream(land, radius=20, focus=(400, 0, -560))
    return app, land


def test_a_streamed_river_is_at_rest_lit_and_saved(tmp_path):
    box, path = Box((384, -16, -576), (416, 16, -544)), tmp_path / "game.vxw"
    app, land = play()
    with app:
        voxels = app.voxels
        voxels.enable_light()
        app.streamer.settle()
        cells = voxels.read(box)
        assert np.array_equal(cells, land(box)) and app.blocks["water"] in cells
        assert voxels.light_at(400, 12, -560)[0] == 15 and voxels.light_at(400, -15, -560)[0] == 0
        voxels.fill(box, land.values["gold"])
        app.step(0.1)
        voxels.write(box.lo, cells)  # as an edit, it wakes the water and the sand
        app.step(0.1)
        voxels.set(400, 9, -560, land.values["gold"])
        for _ in range(3):
            app.step(0.1)
        cells[16, 25, 16] = land.values["gold"]
        assert np.array_equal(voxels.read(box), cells)
        names = [voxels.palette[v].id for v in cells[cells != 0].tolist()]
        app.save(path)
    with play(extra_block=True, ores=[Ore(Role("gold", "#fd0"))])[0] as app:
        app.load(path)
        app.streamer.settle()
        cells = app.voxels.read(box)
        assert [app.voxels.palette[v].id for v in cells[cells != 0].tolist()] == names
    with play(relief=300)[0] as app, pytest.raises(AssetError, match="saved with generator"):
        app.load(path)


WET = Biome("wet", 1, moisture=(0.5, 1))


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Biome("a", "#fff"), TypeError, "Biome 'a': surface is a block"),
        (lambda: Biome("a", []), ValueError, "from 1 to 8 materials"),
        (lambda: Biome("a", 1, bed=0), ValueError, "0 is air"),
        (lambda: Biome("a", 1, soil=(2, 3)), TypeError, r"list of \(material, thickness\)"),
        (lambda: Biome("a", 1, soil=[(2, 70)]), ValueError, "at most 63 cells"),
        (lambda: Biome("a", 1, temperature=(20, 30)), ValueError, "temperature is from 0 to 1"),
        (lambda: Biome("a", 1, moisture=0.5), TypeError, r"\(lowest, highest\)"),
        (lambda: Biome("a", 1, altitude=(9, 1)), ValueError, r"\(lowest, highest\)"),
        (lambda: Biome("a", 1, plants={2: 0.7, 3: 0.7}), ValueError, "add up to 1.4"),
        (lambda: Biome("a", 1, scatter=[Tree(1)]), TypeError, "is a Scatter"),
        (lambda: Tree(1, 2, shape="oak"), ValueError, "one of 'round'"),
        (lambda: Tree(1, 2, height=(9, 5)), ValueError, "least, most"),
        (lambda: Ore(1, rarity=0.01), TypeError, "rarity is an integer"),
        (lambda: Ore(1, size=9, rarity=3), ValueError, "cells that hold one vein"),
        (lambda: Ore(1, depth=(-64, 0)), ValueError, "depth is from 0"),
        (lambda: Caves(depth=20), ValueError, "at least 36"),
        (lambda: own(height=lambda x, z: x[1:]).height([1, 2], 0), ValueError, "in the shape of"),
        (lambda: own(height=lambda x, z: x * np.nan).height(1, 2), ValueError, r"\(1, 2\) is nan"),
        (lambda: own().biome_at(np.nan, 0), ValueError, "finite"),
    ],
)
def test_bad_declarations_say_why(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"biomes": [WET]}, "No biome takes .* a moisture of 0.25"),
        ({"biomes": [Biome("a", 1, altitude=(0, np.inf))]}, "an altitude of -1"),
        ({"biomes": [Biome("all", 1), WET]}, "'wet' would never appear"),
        ({"biomes": [WET, WET]}, "two biomes are named 'wet'"),
        ({"biomes": WET}, "biomes is a list"),
        ({"biomes": [Biome("a", 1, soil=7)]}, "Biome 'a': soil is 7, which is no value"),
        ({"biomes": [Biome("a", 1, scatter=Scatter(Tree(7)))]}, "trunk or leaves is 7"),
        ({"ores": [Ore(1, host=Role("granite", "#999"))]}, r"ores\[0\] would never appear"),
        ({"water": Palette().blocks.add("water")}, "another world"),
        ({"blocks": {"stones": 1}}, "Did you mean 'stone'"),
        ({"caves": 3}, "a Caves, True or False"),
        ({"height": 3}, "height is a function"),
        ({"land": 60}, "land is from 0 to 1"),
    ],
)
def test_a_bad_landscape_leaves_the_palette_alone(options, message):
    palette = Palette()
    palette.add("#fff")
    with pytest.raises((TypeError, ValueError), match=message):
        Landscape(palette, **options)
    assert len(palette) == 1
