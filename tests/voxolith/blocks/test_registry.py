"""Defining blocks, looking them up, and the errors of both."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import voxolith as vx
from tecs.gfx import shapes
from tests.corpus import ROOT


@pytest.fixture
def voxels():
    return vx.BrickWorld()


@pytest.fixture
def blocks(voxels):
    return voxels.blocks


def test_a_block_is_its_default_value(voxels, blocks):
    red = voxels.palette.add(vx.Role("wheat", "#f00"))
    wheat = blocks.add(
        "wheat", color=lambda s: (s["age"] / 7, 1, 0), states={"age": range(8)}, data=[1]
    )
    assert wheat == wheat() == wheat(age=0) == red + 1 and wheat.values == tuple(range(2, 10))
    assert voxels.palette[wheat(age=np.int64(7))].color == (1, 1, 0)
    assert wheat(age=3) in wheat and np.uint16(9) in wheat and red not in wheat
    assert wheat.mask([[0, red], [wheat, 9]]).tolist() == [[False, False], [True, True]]
    assert blocks["wheat"] is blocks[5] is wheat and (wheat.name, wheat.data) == ("wheat", [1])
    assert list(blocks) == [wheat] and blocks.get(red) is None and "oats" not in blocks
    assert blocks.state(5) == {"age": 3} and blocks.state(red) == blocks.state(0) == {}
    assert voxels.palette.add(voxels.palette[5]) == 5
    voxels.write((0, 0, 0), np.where([[[True, False]]], wheat, red))
    assert voxels.get(0, 0, 0) == wheat
    with pytest.raises(KeyError, match="Did you mean 'wheat'"):
        blocks["weat"]
    with pytest.raises(ValueError, match="Did you mean 'age'"):
        wheat(agee=1)
    with pytest.raises(ValueError, match="'wheat' has no age 8"):
        wheat(age=8)
    with pytest.raises(ValueError, match="from 0 to 65535"):
        wheat.mask([-1])


def test_with_state_keeps_the_other_keys(blocks):
    door, stairs = blocks.add("door", shape="door"), blocks.add("stairs", shape="stairs")
    values = np.array([[door(open=True), stairs(half="top")]] * 2)
    turned = blocks.with_state(values, facing=[["-z"], ["+z"]])
    assert turned.dtype == np.uint16 and turned.tolist() == [
        [door(open=True, facing=side), stairs(half="top", facing=side)] for side in ("-z", "+z")
    ]
    assert blocks.with_state(door(hinge="right"), open=True) == door(hinge="right", open=True)
    assert blocks.with_state([], open=True).shape == (0,)
    with pytest.raises(ValueError, match="'stairs' has no state 'open'"):
        blocks.with_state(values, open=True)
    with pytest.raises(ValueError, match="air"):
        blocks.with_state([0], open=True)


def test_what_is_implied(voxels, blocks):
    water = blocks.add("water", opacity=0.5, liquid=vx.Liquid(reach=3), light_filter=(2, 1, 0))
    holes = np.zeros((4, 4, 4), np.uint8)
    flower = blocks.add("flower", shape="cross", texture=holes, floods=water, light=3)
    ladder = blocks.add("ladder", shape="ladder")
    assert dict(water.states) == {"level": (0, 1, 2, 3), "falling": (False, True)}
    assert voxels.palette[water].material == vx.RoleMaterial(opacity=0.5, liquid=True)
    tables, three = voxels.palette.block_tables, [water, flower, ladder]
    assert voxels.palette.solid[three].tolist() == [False, False, True]
    assert tables.cutout[three].tolist() == [False, True, False]
    assert tables.shapes.climbable[three].tolist() == [False, False, True]
    assert tables.liquids.liquid[[flower, flower(flooded=True)]].tolist() == [0, water]
    assert tables.light[flower].tolist() == [3, 3, 3]
    assert tables.light_filter[water].tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"shape": "stair"}, ValueError, "Did you mean 'stairs'"),
        ({"shape": [((0, 0, 0), (16, 8, 16))]}, ValueError, "fractions of a cell"),
        ({"shape": []}, ValueError, "list of"),
        ({"shape": object()}, TypeError, "list of"),
        ({"shape": "slab", "states": {"half": ["botom"]}}, ValueError, "Did you mean 'bottom'"),
        ({"shape": "fence", "states": {"axis": ["x"]}}, ValueError, "follows its neighbors"),
        ({"states": {"facing": ["north"]}}, ValueError, "no facing 'north'"),
        ({"states": {"facing": ["+x"], "axis": ["x"]}}, ValueError, "one of them"),
        ({"states": {"a": range(300), "b": range(300)}}, ValueError, "90,000 states"),
        ({"states": {"a": range(10**12)}}, ValueError, "more states"),
        ({"states": {"a": []}}, ValueError, "one or more"),
        ({"states": {"a": [1, 1]}}, ValueError, "different"),
        ({"states": {"a": "xyz"}}, TypeError, "list or a range"),
        ({"states": {"a": [0.5]}}, TypeError, "strings, integers"),
        ({"states": {"age": [0]}, "color": lambda s: s["agee"]}, ValueError, "Did you mean 'age'"),
        ({"color": (255, 0, 0)}, ValueError, "colour"),
        ({"opasity": 0.5}, TypeError, "Did you mean 'opacity'"),
        ({"light": 16}, ValueError, "0 to 15"),
        ({"light_filter": (1, 2)}, ValueError, "one level or three"),
        ({"liquid": True}, TypeError, "Liquid"),
        ({"liquid": vx.Liquid(), "solid": True}, ValueError, "not solid"),
        ({"liquid": vx.Liquid(), "shape": "slab"}, ValueError, "no shape"),
        ({"liquid": vx.Liquid(), "states": {"level": [1]}}, ValueError, "comes with"),
        ({"floods": "stone", "shape": "slab"}, ValueError, "'stone' is none"),
        ({"floods": "watr", "shape": "slab"}, ValueError, "Did you mean 'water'"),
        ({"floods": "water"}, ValueError, "needs a shape"),
        ({"falls": "yes"}, TypeError, "True or False"),
        ({"components": []}, TypeError, "function"),
    ],
)
def test_bad_definitions_add_nothing(voxels, blocks, options, error, words):
    blocks.add("stone"), blocks.add("water", liquid=vx.Liquid())
    revision = voxels.palette.revision
    with pytest.raises(error, match=f"Block 'thing': .*{words}"):
        blocks.add("thing", **options)
    assert voxels.palette.revision == revision and blocks.add("thing").name == "thing"


def test_a_missing_texture_names_the_nearest(blocks, tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "planks.png")
    with pytest.raises(vx.AssetError, match=r"Did you mean 'planks\.png'"):
        blocks.add("planks", texture=tmp_path / "plank.png")


@pytest.mark.parametrize("options", [{"reach": 16}, {"period": 0}, {"reach": 1.5}, {"renews": 2}])
def test_bad_liquids(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        vx.Liquid(**options)


def test_a_tall_image_is_split_between_the_halves_of_a_door(voxels, blocks):
    door = blocks.add("door", shape="door", texture=[[200], [100]])
    halves = [voxels.palette[door(half=half)].texture.side[..., 0] for half in ("top", "bottom")]
    assert np.array_equal(halves, [[[200]], [[100]]])


def test_states_to_place(voxels, blocks):
    water = blocks.add("water", liquid=vx.Liquid())
    stairs = blocks.add("stairs", shape="stairs", floods=water)
    ladder, door = blocks.add("ladder", shape="ladder"), blocks.add("door", shape="door")
    log = blocks.add("log", states={"axis": ["y", "x", "z"], "bark": [True, False]})
    voxels.set(-3, -3, -3, log)

    def placed(block, point, view):
        origin = np.add(point, -3) - np.multiply(view, 2)
        hit = voxels.raycast(origin, view, liquids=False)
        return blocks.state_to_place(block, hit, view, origin)

    assert placed(stairs, (0.5, 1, 0.5), (0.2, -1, -0.5)) == stairs(facing="-z")
    assert placed(stairs, (0.5, 0, 0.5), (-0.5, 1, 0)) == stairs(facing="-x", half="top")
    assert placed(stairs, (0, 0.8, 0.5), (1, -0.4, 0)) == stairs(facing="+x", half="top")
    assert placed(stairs, (0, 0.2, 0.5), (1, 0.4, 0)) == stairs(facing="+x")
    assert placed(ladder, (0, 0.5, 0.5), (0.3, 0, 1)) == ladder(facing="-x")
    assert placed(log(bark=False), (0.5, 0.5, 1), (1, 0, -0.3)) == log(axis="z", bark=False)
    assert placed(door, (0.8, 1, 0.5), (0, -1, -1)) == door(facing="+z", hinge="right")
    assert placed(door, (0.5, 1, 0.2), (1, -1, 0)) == door(facing="-x", hinge="left")
    voxels.set(-3, -2, -3, water)
    assert placed(stairs, (0.5, 1, 0.5), (1, -1, 0)) == stairs(flooded=True)
    picked = SimpleNamespace(normal=np.array([1.0, 0, 0]), position=(0, 4.7, 0), cell=None)
    assert blocks.state_to_place("stairs", picked, (-1, 0, 0)) == stairs(facing="-x", half="top")
    with pytest.raises(TypeError, match="hit"):
        blocks.state_to_place(stairs, None, (1, 0, 0))


def test_icons_show_shape_and_texture(voxels, blocks):
    red, green = np.array([[[255, 0, 0]]]), np.array([[[0, 255, 0]]])
    icon = blocks.icon(blocks.add("turf", texture=vx.RoleTexture(red, top=green)), 32)
    assert icon.shape == (32, 32, 4) and icon.dtype == np.uint8 and icon[0, 0, 3] == 0
    assert icon[8, 16].tolist() == [0, 255, 0, 255] and icon[20, 8, 0] > icon[20, 24, 0] > 100
    slab = blocks.icon(blocks.add("slab", shape="slab"), 32)
    assert 0.5 < slab[..., 3].sum() / icon[..., 3].sum() < 0.8
    pixels = np.array([[[255, 0, 0, 255], [0, 0, 0, 0]], [[0, 0, 255, 255], [0, 255, 0, 255]]])
    assert np.array_equal(blocks.icon(blocks.add("bud", shape="cross", texture=pixels), 2), pixels)
    assert blocks.icon(blocks.add("glass", opacity=0.5))[32, 20, 3] == 128
    assert blocks.icon(blocks.add("ball", shape=shapes.sphere()), 16)[8, 8, 3] == 255
    assert blocks.icon(voxels.palette.add("#00f"))[16, 32].tolist() == [0, 0, 255, 255]


def test_rules_are_checked_when_they_are_given(blocks):
    stone = blocks.add("stone")
    with pytest.raises(ValueError, match="Did you mean 'stone'"):
        blocks.on_placed("ston", print)
    with pytest.raises(TypeError, match="function"):
        blocks.on_removed(stone, None)
    with pytest.raises(ValueError, match="every"):
        blocks.on_random_tick(stone, print, every=0)
    with pytest.raises(ValueError, match="no liquid"):
        blocks.on_liquids_meet(stone, stone, print)
    with pytest.raises(RuntimeError, match="needs an app"):
        blocks.schedule([(0, 0, 0)], 1)


def test_a_game_without_blocks_loads_no_registry():
    code = (
        "import sys, voxolith as vx\n"
        "app = vx.App(headless=True); app.voxels.set(0, 0, 0, 1); app.step()\n"
        "app.voxels.raycast((0, 5, 0), (0, -1, 0))\n"
        "print(*(name in sys.modules for name in sys.argv[1:]))"
    )
    names = ["voxolith.blocks._registry", "voxolith.world._shape_kernels"]
    done = subprocess.run([sys.executable, "-c", code, *names], cwd=ROOT, capture_output=True)
    assert done.stdout.split() == [b"False", b"False"], done.stderr


def test_a_block_of_another_world_is_refused_where_its_number_means_something_else():
    here, there = vx.BrickWorld(), vx.BrickWorld()
    own, foreign = here.blocks.add("sand"), there.blocks.add("stone")
    for write in (
        lambda value: here.set(0, 0, 0, value),
        lambda value: here.set_many([(0, 0, 0)], value),
        lambda value: here.fill(vx.Box((0, 0, 0), (1, 1, 1)), value),
        lambda value: here.fill_sphere((0.5, 0.5, 0.5), 0.5, value),
    ):
        here.set(0, 0, 0, 0)
        with pytest.raises(ValueError, match="another world: here 1 is 'sand"):
            write(foreign)
        assert here.get(0, 0, 0) == 0
        write(own)
        assert here.get(0, 0, 0) == own
