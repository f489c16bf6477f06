"""The rules of docs/voxel-light.md, on levels that can be counted by hand."""

import subprocess
import sys

import numpy as np
import pytest

import voxolith as vx
from tests.corpus import ROOT
from tools.bench._light_worlds import ROOM, VOLUME, closed_room, hills_and_caves
from voxolith import Box, BrickWorld, Role, RoleMaterial


@pytest.fixture
def voxels():
    """Rock, with a sealed tunnel from (0, 0, 0) along x and a shaft at x = 30."""
    voxels = BrickWorld()
    voxels.fill(Box((-20, -30, -20), (50, 10, 20)), voxels.palette.add("#888"))
    voxels.fill(Box((0, 0, 0), (20, 1, 1)), 0)
    voxels.fill(Box((30, -20, 0), (31, 10, 1)), 0)
    voxels.enable_light()
    voxels.read_light(Box((-20, -30, -20), (50, 10, 20)))
    return voxels


def tunnel(voxels, length, channel=1):
    return [voxels.light_at(x, 0, 0)[channel] for x in range(length)]


def shaft(voxels, depth):
    return [voxels.light_at(30, 9 - down, 0)[0] for down in range(depth)]


def test_the_sums_that_luanti_gives():
    voxels = hills_and_caves()
    voxels.enable_light()
    light = voxels.read_light(VOLUME)
    assert (light.shape, light.dtype) == ((80, 80, 80, 4), np.uint8)
    assert light.sum(axis=(0, 1, 2)).tolist() == [3_377_795, 363_947, 363_947, 363_947]
    voxels, torch = closed_room()
    voxels.enable_light()
    for value, lit in ((0, 0), (torch, 3303), (0, 0)):
        voxels.set(0, 0, 0, value)
        assert np.count_nonzero(voxels.read_light(ROOM).any(axis=3)) == lit


def test_an_empty_world_is_sky_and_a_roof_shades_all_the_way_down():
    voxels = BrickWorld()
    voxels.enable_light()
    deep = -(2**31)
    assert voxels.light_at(5, deep, 5) == (15, 0, 0, 0)
    voxels.fill(Box((0, 2**31 - 1, 0), (11, 2**31, 11)), 1)
    assert [voxels.light_at(x, deep, 5)[0] for x in range(-1, 6)] == [15, 14, 13, 12, 11, 10, 9]
    voxels.set(5, 2**31 - 1, 5, 0)
    assert voxels.light_at(5, deep, 5) == (15, 0, 0, 0)


def test_channels_spread_apart_and_glass_tints(voxels):
    voxels.set(0, 0, 0, voxels.blocks.add("lamp", light=(14, 12, 3)))
    levels = [voxels.light_at(x, 0, 0) for x in (0, 1, 4)]
    assert levels == [(0, 14, 12, 3), (0, 13, 11, 2), (0, 10, 8, 0)]
    voxels.set(2, 0, 0, voxels.blocks.add("red", opacity=0.5, light_filter=(0, 7, 15)))
    assert [voxels.light_at(x, 0, 0) for x in (2, 3)] == [(0, 12, 3, 0), (0, 11, 2, 0)]
    voxels.set(2, 0, 0, 1)
    assert tunnel(voxels, 4) == [14, 13, 0, 0]


def test_sky_falls_without_loss_until_something_filters_it(voxels):
    voxels.set(30, 8, 0, voxels.blocks.add("glass", opacity=0.3))
    voxels.set(30, 7, 0, voxels.blocks.add("leaves", cutout=True))
    assert shaft(voxels, 30) == [15] * 30
    water = voxels.blocks.add("water", liquid=vx.Liquid(), opacity=0.6, light_filter=(4, 3, 2))
    voxels.fill(Box((30, 5, 0), (31, 8, 1)), water)
    assert shaft(voxels, 7) == [15, 15, 13, 10, 7, 6, 5]


@pytest.mark.parametrize(
    ("shape", "state", "down", "along"),
    [
        ("slab", {"half": "bottom"}, [15, 15, 0], [9, 8, 7]),
        ("slab", {"half": "top"}, [15, 0, 0], [9, 8, 7]),
        ("stairs", {"facing": "+x"}, [15, 15, 0], [9, 8, 0]),
        ("stairs", {"facing": "-x", "half": "top"}, [15, 0, 0], [9, 0, 0]),
        ("stairs", {"facing": "+z"}, [15, 15, 0], [9, 8, 7]),
        ("door", {"facing": "+x"}, [15, 15, 15], [9, 8, 0]),
        ("door", {"facing": "+x", "open": True}, [15, 15, 15], [9, 8, 7]),
        ("fence", {}, [15, 15, 15], [9, 8, 7]),
        ("pane", {}, [15, 15, 15], [9, 8, 7]),
        ("cross", {}, [15, 15, 15], [9, 8, 7]),
        ([((0, 0, 0), (0.1, 1, 1))], {}, [15, 15, 15], [9, 0, 0]),
    ],
)
def test_a_shape_closes_the_sides_that_it_covers(voxels, shape, state, down, along):
    value = voxels.blocks.add("shape", shape=shape)(**state)
    voxels.set_many([(1, 0, 0), (30, 8, 0)], value)
    voxels.set(0, 0, 0, voxels.blocks.add("lamp", light=9))
    assert (shaft(voxels, 3), tunnel(voxels, 3)) == (down, along)


@pytest.mark.parametrize(
    ("color", "emission", "levels"),
    [("#f00", 1, (15, 0, 0)), ((1, 0.6, 0.2), 50, (15, 9, 3)), ("#fff", 0.2, (7, 7, 7)),
     ((0, 0.2, 0.1), 100, (0, 15, 8)), ("#000", 9, (0, 0, 0))],
)  # fmt: skip
def test_a_role_with_emission_shines_in_its_color(voxels, color, emission, levels):
    role = Role("lamp", color, material=RoleMaterial(emission=emission))
    model = vx.EntityModel.from_array(np.ones((1, 1, 1), np.uint8), roles=[role], anchor=(0, 0, 0))
    voxels.stamp(model, (0, 0, 0))
    assert voxels.light_at(0, 0, 0) == (0, *levels)
    voxels.set(10, -10, 0, voxels.blocks.add("shaped", shape=vx.Entity("lamp", "prop", model)))
    assert voxels.light_at(10, -10, 0) == (0, *levels)


def test_a_block_that_gives_light_has_the_last_word(voxels):
    furnace = voxels.blocks.add(
        "furnace", states={"lit": (False, True)}, emission=1, light=lambda it: 8 * it["lit"]
    )
    green = voxels.blocks.add("green", texture=np.full((2, 2, 3), (0, 255, 0)), emission=1)
    for value, light in ((furnace, (0, 0, 0)), (furnace(lit=True), (8, 8, 8)), (green, (0, 15, 0))):
        voxels.set(0, 0, 0, value)
        assert voxels.light_at(0, 0, 0) == (0, *light)


def test_every_way_of_reading_agrees():
    voxels = hills_and_caves()
    voxels.enable_light()
    light, box = voxels.light, Box((-13, -5, 2), (20, 28, 11))
    corners, boxes = np.array([box.lo, (0, 500, 0)]), np.zeros((3, 9, 33, 33), np.uint16)
    assert light.gather(corners, boxes).tolist() == [False, True]
    levels, packed = voxels.read_light(box), light.read_packed(box)
    assert np.array_equal(levels @ [1, 16, 256, 4096], packed) and np.array_equal(
        boxes[0].T, packed
    )
    cells = np.random.default_rng(1).integers(0, box.size, (77, 3))
    assert np.array_equal(light.sample(cells + box.lo), levels[tuple(cells.T)])
    assert [voxels.light_at(*cell) for cell in cells + box.lo] == [
        tuple(row) for row in levels[tuple(cells.T)].tolist()
    ]
    assert light.sample([]).shape == (0, 4)
    assert voxels.read_light(Box((0, 0, 0), (3, 0, 2))).shape == (3, 0, 2, 4)
    far = Box((900, 0, 0), (1100, 40, 40))
    assert light.is_lit(box) and not light.is_lit(far)
    light.prepare([far])
    assert light.is_lit(far)


def test_bad_input_is_refused_and_changes_nothing(voxels):
    for option in ({"light": 16}, {"light": (1, -1, 1)}, {"light_filter": 16}, {"light": (1, 2)},
                   {"light": lambda state: 99}):  # fmt: skip
        with pytest.raises(ValueError, match="from 0 to 15"):
            voxels.blocks.add("bad", **option)
    for option in ({"light": 7.5}, {"light": True}, {"light_filter": True, "opacity": 0.5}):
        with pytest.raises(TypeError, match="from 0 to 15"):
            voxels.blocks.add("bad", **option)
    with pytest.raises(ValueError, match="opacity under 1"):
        voxels.blocks.add("bad", light_filter=(0, 8, 8))
    assert "bad" not in voxels.blocks
    light = voxels.light
    for error, match, call in [
        (RuntimeError, "enable_light", lambda: BrickWorld().light_at(0, 0, 0)),
        (RuntimeError, "enable_light", lambda: BrickWorld().read_light(ROOM)),
        (TypeError, "a cell", lambda: voxels.light_at(0.5, 0, 0)),
        (ValueError, "beyond the world", lambda: voxels.light_at(0, 2**31, 0)),
        (TypeError, "a Box", lambda: voxels.read_light((0, 0, 0))),
        (ValueError, "too", lambda: voxels.read_light(Box((0, 0, 0), (1000, 1000, 1000)))),
        (ValueError, "too large", lambda: light.prepare([Box((0, 0, 0), (2**30, 1, 1))])),
        (TypeError, "integers", lambda: light.sample([(0.5, 0, 0)])),
        (ValueError, "uint16", lambda: light.gather([(0, 0, 0)], np.empty((1, 2, 2, 2)))),
        (ValueError, "room", lambda: light.gather([(0, 0, 0)], np.empty((0, 2, 2, 2), "u2"))),
        (ValueError, "beyond", lambda: light.gather([(2**62, 0, 0)], np.empty((1, 2, 2, 2), "u2"))),
    ]:
        with pytest.raises(error, match=match):
            call()
    assert shaft(voxels, 2) == [15, 15]


def test_prepare_takes_one_box_as_well(voxels):
    box = Box((900, 0, 0), (920, 1, 1))
    assert not voxels.light.is_lit(box)
    voxels.light.prepare(box)
    assert voxels.light.is_lit(box)


def test_turning_it_off_and_on(voxels):
    light, watcher = voxels.light, voxels.light.watch()
    voxels.enable_light()
    assert voxels.light is light
    voxels.disable_light()
    voxels.set(30, 9, 0, 1)
    assert voxels.light is None and not len(watcher.take()[0])
    with pytest.raises(RuntimeError, match="turned off"):
        light.sample([(30, 8, 0)])
    voxels.enable_light()
    assert shaft(voxels, 2) == [0, 0]


def test_light_costs_no_import_until_it_is_turned_on():
    program = """
import sys, voxolith as vx
with vx.App(headless=True) as app:
    app.stream(lambda box: app_cells, radius=1, focus=(0, 0, 0))
    app.voxels.set(0, 0, 0, app.blocks.add("lamp", light=9))
    app.step()
print([name for name in sys.modules if name.startswith("voxolith.light")])
"""
    program = "import numpy; app_cells = numpy.zeros((32, 32, 32), 'u2')" + program
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
