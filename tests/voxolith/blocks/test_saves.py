"""Blocks in saves, snapshots and copies go by name, and their states by key and value."""

import copy
import json
import pickle

import numpy as np
import pytest

import tecs
import voxolith as vx
from tests.corpus import ROOT
from voxolith.formats.world_file._palette_json import decode_palette, encode_palette

PIXELS = np.random.default_rng(0).integers(0, 256, (32, 16, 4))


@tecs.component
class Satchel:
    held: vx.Block | None = None
    counts: dict[vx.CellValue, int] | None = None
    grown: vx.CellValue = 0


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.vxw"


def row(voxels, count):
    return voxels.read(vx.Box((0, 0, 0), (count, 1, 1))).ravel().tolist()


def first_version(path):
    with vx.App(headless=True) as app:
        blocks = app.voxels.blocks
        clay = app.voxels.palette.add(vx.Role("clay", "#a64"))
        wheat = blocks.add("wheat", shape="cross", states={"age": range(4), "dry": [False, True]})
        relic = blocks.add("relic", color="#f0f", shape="slab")
        cells = [clay, wheat(age=2, dry=True), wheat(age=3), relic(half="top")]
        app.voxels.write((0, 0, 0), np.reshape(cells, (4, 1, 1)))
        hero = app.world.spawn(Satchel(relic, {wheat: 5, clay: 1}, wheat(age=1)))
        app.save(path)
    return hero


def define_second(voxels):
    voxels.blocks.add("clay")  # a block's name is not a role's id
    states = {"wild": [True, False], "age": [1, 0, 2]}
    wheat = voxels.blocks.add("wheat", color="#ff0", states=states, data="new")
    return wheat, voxels.palette.add(vx.Role("clay", "#000"))


def test_a_later_version_loads_by_name(path):
    hero = first_version(path)
    with vx.App(headless=True) as app:
        blocks = app.voxels.blocks
        wheat, clay = define_second(app.voxels)
        for _ in range(2):
            app.load(path)
            relic = blocks["relic"]
            assert app.voxels.blocks is blocks and blocks["wheat"] is wheat
            assert row(app.voxels, 4) == [clay, wheat(age=2), wheat, relic(half="top")]
            satchel = app.world.get(hero, Satchel)
            assert satchel == Satchel(relic, {wheat: 5, clay: 1}, wheat(age=1))
            assert satchel.held is relic and next(iter(satchel.counts)).data == "new"
            assert app.voxels.palette[wheat].color == (1, 1, 0) and len(wheat.values) == 6
            assert app.voxels.blocks.boxes_at(3, 0, 0).tolist() == [[[0, 0.5, 0], [1, 1, 1]]]
            app.save(path)
        with pytest.raises(ValueError, match="already"):
            blocks.add("wheat")


def test_blocks_may_be_defined_after_the_load(path):
    first_version(path)
    voxels = vx.load_world(path)
    assert voxels.blocks.state(voxels.get(1, 0, 0)) == {"age": 2, "dry": True}
    wheat, _ = define_second(voxels)
    states = [voxels.blocks.state(value) for value in row(voxels, 3)[1:] if value in wheat]
    assert states == [{"age": 2, "wild": True}, {"age": 1, "wild": True}]
    assert voxels.blocks.state(wheat) == {"age": 1, "wild": True}
    assert voxels.palette[voxels.get(2, 0, 0)].block.shape == "cube"


def test_a_save_from_before_any_blocks_leaves_the_games_alone(path):
    with vx.App(headless=True) as app:
        app.voxels.set(0, 0, 0, app.voxels.palette.add("#123456"))
        app.save(path)
    for blocks_first in (True, False):
        with vx.App(headless=True) as app:
            if not blocks_first:
                app.voxels.palette.add("#123456")
            slab = app.voxels.blocks.add("slab", shape="slab")
            app.load(path)
            assert app.voxels.blocks["slab"] is slab
            assert app.voxels.palette[app.voxels.get(0, 0, 0)].id == "#123456"


def test_a_color_from_play_is_kept_and_the_shape_is_the_games(path):
    with vx.App(headless=True) as app:
        lamp = app.voxels.blocks.add("lamp", color="#fff")
        app.step()
        app.voxels.palette.set_color(lamp, "#f00")
        app.save(path)
    with vx.App(headless=True) as app:
        lamp = app.voxels.blocks.add("lamp", color="#fff", shape="cross")
        app.load(path)
        role = app.voxels.palette[lamp]
        assert (role.color, role.block.shape) == ((1, 0, 0), "cross")


def test_a_streamed_world_is_matched_too(path):
    for version in range(2):
        with vx.App(headless=True) as app:
            blocks = app.voxels.blocks
            for name in ("turf", "brick", "new")[: 2 + version][:: 1 - 2 * version]:
                blocks.add(name)
            land = vx.generators.Terrain(app.voxels.palette, blocks={"grass": blocks["turf"]})
            app.stream(land, radius=16)
            if version:
                app.load(path)
                cell = vx.Box((500, 3, 0), (501, 4, 1))
                assert app.voxels.read(cell, load=True).item() == blocks["brick"]
            else:
                app.voxels.set(500, 3, 0, blocks["brick"])
                app.save(path)


def test_every_part_of_a_definition_is_saved_once(path):
    voxels = vx.BrickWorld()
    blocks = voxels.blocks
    texture = vx.RoleTexture(PIXELS, frames=2, fps=3)
    lava = blocks.add("lava", texture=texture, liquid=vx.Liquid(3, 1.5, True), light=(9, 4, 0))
    lamp = vx.entity_from_vox(ROOT / "assets" / "lamp.vox")
    blocks.add("lamp", shape=lamp, floods=lava, states={"n": range(500)}, sway=0.1, texture=PIXELS)
    vx.save_world(path, voxels)
    assert vx.load_world(path).palette.roles == voxels.palette.roles
    assert len(encode_palette(voxels.palette)) < 700 * len(voxels.palette)


def test_a_snapshot_finds_blocks_by_name():
    with vx.App(headless=True) as one, vx.App(headless=True) as other:
        slab = one.voxels.blocks.add("slab", shape="slab")
        one.voxels.set(0, 0, 0, slab(half="top"))
        piece = vx.VoxelInstance(vx.entity_from_region(one.voxels))
        hero = one.world.spawn(Satchel(slab), piece)
        data = one.world.save_snapshot()
        with pytest.raises(tecs.AssetError, match="no block 'slab'"):
            other.world.load_snapshot(data)
        other.world.load_snapshot(data, skip_unknown=True)
        assert other.world.get(hero, Satchel).held is None
        other.voxels.blocks.add("first")
        ours = other.voxels.blocks.add("slab", shape="slab")
        other.world.load_snapshot(data)
        assert other.world.get(hero, Satchel).held is ours
        other.voxels.stamp(other.world.get(hero, vx.VoxelInstance).entity, (0, 0, 0))
        assert other.voxels.get(0, 0, 0) == ours(half="top")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_copies(duplicate):
    voxels = vx.BrickWorld()
    slab = voxels.blocks.add("slab", shape="slab", data={"drops": 2}, components=lambda: ())
    voxels.set(0, 0, 0, slab)
    twin, block = duplicate(voxels), duplicate(slab)
    assert (block, block.name, block.data, block(half="top")) == (1, "slab", {"drops": 2}, 2)
    assert twin.blocks["slab"].data == slab.data and twin.blocks["slab"].data is not slab.data
    assert twin.raycast((0.5, 2, 0.5), (0, -1, 0)).distance == 1.5
    twin.blocks.add("more")
    assert "more" not in voxels.blocks
    with pytest.raises(ValueError, match="already"):
        twin.blocks.add("slab")


def test_a_damaged_definition_is_refused_or_works():
    good = encode_palette(vx.load_world(ROOT / "tests" / "released" / "blocks.vxw").palette)
    junk = [None, -1, 99, 0.5, "", "fence", [], [["level", 300]], [["facing", 1]], True, [1, 2, 3]]
    rng, refused = np.random.default_rng(0), 0
    for _ in range(400):
        document = json.loads(good)
        parts = [role["block"] for role in document["roles"]] + 4 * document["shared"]
        part = parts[rng.integers(len(parts))]
        part[rng.choice(list(part))] = junk[rng.integers(len(junk))]
        try:
            palette = decode_palette(json.dumps(document).encode())
        except ValueError:
            refused += 1
            continue
        tables = palette.block_tables
        assert tables.shapes.form.max() < len(tables.faces.cover) and len(palette.blocks) >= 5
    assert 200 < refused < 400


def test_a_scene_with_its_own_voxels_says_that_earlier_blocks_are_gone(tmp_path, caplog):
    scene = tmp_path / "level.toml"
    scene.write_text('version = 1\n[world]\nsource = "game.vxw"\n')
    first_version(tmp_path / "game.vxw")
    with vx.App(headless=True) as app:
        app.blocks.add("early")
        vx.load_scene(app, scene)
        assert "Add them to app.blocks after" in caplog.text
        assert app.voxels.get(1, 0, 0) in app.blocks.add("wheat")
