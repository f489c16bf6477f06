import numpy as np
import pytest

import voxolith as vx
from tecs import AssetError
from tests.levels import AREA, Loot, add_blocks, loaded, same, seen
from voxolith import Box
from voxolith.editor.session import Brush, Session


def build(s, folder):
    s.fill_box(Box((-9, -1, -9), (9, 0, 9)), s.add_color("#808080"))
    s.place_block((0, 0, 0), "stairs", facing="-z")
    s.place_block((2, 0, 0), "door", facing="+x")
    s.place_block((4, 0, 0), "chest")
    s.set_block_field((4, 0, 0), "levels.Loot", "coins", 12)
    return s.save(folder / "level.toml")


def test_a_doors_halves_stay_together(game):
    s, door = game, game.app.blocks["door"]

    def column(x=0):
        return s.app.voxels.read(Box((x, 0, 0), (x + 1, 3, 1))).ravel().tolist()

    s.place_block((0, 0, 0), "door", facing="-x")
    s.set_block_state((0, 1, 0), open=True)
    assert column() == [door(facing="-x", open=True, half=h) for h in ("bottom", "top")] + [0]
    for y in (0, 1):
        s.erase_voxels((0, y, 0))
        assert column() == [0, 0, 0] and s.undo()
    s.draw_line((3, 0, 0), (4, 0, 0), door)
    assert column(4) == [door, door(half="top"), 0]
    s.place_block((0, 1, 0), "log")
    with pytest.raises(ValueError, match="no room"):
        s.place_block((0, 0, 0), "door")
    assert column() == [0, s.app.blocks["log"], 0]


def test_blocks_on_a_stamp_turn_with_it(game, folder):
    s, stairs = game, game.app.blocks["stairs"]
    id = s.add_stamp(folder / "a.vox", (0, 0, 0), 7)
    s.place_block(np.argwhere(s.app.voxels.read(AREA))[0] + AREA.lo, stairs, facing="+x")
    s.open(s.save(folder / "level.toml"))
    facings = []
    for orientation in (7, 4, 5, 0):
        s.set(id, orientation=orientation)
        cells = s.app.voxels.read(AREA)
        facings += s.app.blocks.state(cells[stairs.mask(cells)])["facing"].tolist()
    assert facings == ["+x", "+z", "-x", "+z"]


def test_a_scene_opens_without_the_game_and_comes_back_to_it(game, folder):
    path, cells = build(game, folder), seen(game.app.voxels)
    assert same(loaded(path), cells)
    with vx.App(headless=True) as app:
        alone = Session(app, state=folder)
        alone.open(path)
        alone.place_block((0, 0, 5), "stairs", facing="+z", half="top")
        alone.set_block_field((4, 0, 0), "levels.Loot", "coins", 13)
        alone.save()
        cells = seen(app.voxels)
    values = {block.name: block.values for block in game.app.blocks}
    game.open(path)
    assert same(seen(game.app.voxels), cells) and not game.messages
    assert {block.name: block.values for block in game.app.blocks} == values
    assert game.block_components((4, 0, 0)) == {"levels.Loot": {"coins": 13, "note": "new"}}


@pytest.mark.parametrize("ground", ["terrain", "world", None])
def test_the_games_blocks_are_in_every_scene_that_it_opens(game, folder, ground, caplog):
    chest, world = game.app.blocks["chest"], vx.BrickWorld()
    world.set(0, 0, 0, world.palette.add("#123456"))
    world.set(1, 0, 0, world.blocks.add("log", states={"axis": ["z", "y"]}))
    vx.save_world(folder / "ground.vxw", world)
    tables = {"terrain": "[terrain]\nsize = [4, 4]", "world": 'world.source = "ground.vxw"'}
    (folder / "level.toml").write_text(tables.get(ground, "version = 1"))
    sizes = set()
    for _ in range(2):
        game.open(folder / "level.toml")
        sizes.add(len(game.app.voxels.palette))
        game.add_color("#654321")
    assert game.app.blocks["chest"] == chest and game.app.blocks["chest"].components
    assert len(sizes) == 1 and "are gone" not in caplog.text
    if ground == "world":
        assert game.pick_voxel((1, 0, 0)) == game.app.blocks["log"](axis="z")


@pytest.mark.parametrize("blocks_first", [True, False])
def test_a_game_gets_its_own_blocks_and_their_entities(game, folder, blocks_first):
    if not blocks_first:
        game.set_terrain(size=(4, 4), sea_level=-50, scatter=False)
    path = build(game, folder)
    with vx.App(headless=True) as app:
        if blocks_first:
            app.blocks.add("something new")
            add_blocks(app.blocks)
        vx.load_scene(app, path)
        if not blocks_first:
            add_blocks(app.blocks)
        app.step(), app.step()
        assert app.voxels.get(0, 0, 0) == app.blocks["stairs"](facing="-z")
        assert app.world.get(app.blocks.entity_at(4, 0, 0), Loot) == Loot(12, "new")
        app.voxels.set(4, 0, 0, 0), app.step(), app.step()
        app.voxels.set(4, 0, 0, app.blocks["chest"])
        assert app.world.get(app.blocks.entity_at(4, 0, 0), Loot).coins == 1


def test_a_state_that_the_game_has_dropped_becomes_the_default(game, folder):
    game.place_block((0, 0, 0), "log", axis="z")
    with vx.App(headless=True) as app:
        log = app.blocks.add("log", states={"axis": ["y", "x"], "mossy": [False, True]})
        vx.load_scene(app, game.save(folder / "level.toml"))
        assert app.voxels.get(0, 0, 0) == log and len(app.voxels.palette) == 4


def test_play_gives_entities_their_components_each_time(game, folder):
    build(game, folder)
    for _ in range(2):
        game.play((0, 5, 5))
        game.app.step()
        entity = game.app.blocks.entity_at(4, 0, 0)
        assert game.app.world.get(entity, Loot).coins == 12
        game.app.world.set(entity, Loot(0))
        game.stop()


def test_rules_rest_after_saving_and_opening(game, folder):
    game.place_block((-5, 0, -5), "water")
    path, cells = build(game, folder), seen(game.app.voxels)
    for _ in range(2):
        for _ in range(40):
            game.app.step()
        assert same(seen(game.app.voxels), cells)
        game.open(path)


def test_a_chest_keeps_its_contents_until_it_goes(game, folder):
    s, cell = game, (4, 0, 0)
    build(s, folder)
    s.set_block_state(cell, facing="-x")
    s.paint_voxels(cell, s.app.blocks["chest"], Brush())
    assert s.block_components(cell)["levels.Loot"]["coins"] == 12
    for field, value in (("coins", "many"), ("gems", 1)):
        with pytest.raises(ValueError, match=field):
            s.set_block_field(cell, "levels.Loot", field, value)
    s.erase_voxels(cell), s.place_block(cell, "chest")
    assert s.block_components(cell)["levels.Loot"]["coins"] == 1


def test_a_component_that_the_game_lacks_is_named(game, folder, monkeypatch):
    path = build(game, folder)
    monkeypatch.setattr("voxolith.scene._components.component_types", dict)
    with pytest.raises(AssetError, match=r"block entity.*levels\.Loot"):
        loaded(path)
