import numpy as np
import pytest

import voxolith as vx
from tests.levels import AREA, Loot, add_blocks, loaded, same, seen
from voxolith import Box
from voxolith.editor.session import Session

ROOM = Box((-3, 0, -2), (4, 4, 2))


def furnish(s):
    """Fill `ROOM` with something lopsided, and select it."""
    s.fill_box(Box((-3, 0, -2), (4, 1, 2)), s.add_color("#808080"))
    s.place_block((-3, 1, -2), "stairs", facing="+x", half="top")
    s.place_block((0, 1, 1), "door", facing="-z", hinge="left", open=True)
    s.place_block((3, 3, 0), "log", axis="x")
    s.place_block((2, 1, -1), "chest", facing="-x")
    s.set_block_field((2, 1, -1), "levels.Loot", "coins", 12)
    s.select_region(ROOM)


def stamped(s, orientation):
    """Return the room as the engine's own stamp turns it."""
    world = vx.BrickWorld()
    add_blocks(world.blocks)
    return seen(
        world, world.stamp(vx.entity_from_region(s.app.voxels, ROOM), (0, 0, 0), orientation)
    )


def coins(s):
    cells = np.argwhere(s.app.blocks["chest"].mask(s.app.voxels.read(AREA))) + AREA.lo
    return [s.block_components(cell)["levels.Loot"]["coins"] for cell in cells]


@pytest.mark.parametrize("orientation", range(8))
def test_a_copy_turns_its_blocks_and_keeps_their_entities(game, orientation):
    furnish(game)
    expected = stamped(game, orientation)
    game.copy_region()
    game.paste_region((29, -2, -35), orientation)
    assert game.region.lo == (29, -2, -35) and same(seen(game.app.voxels, game.region), expected)
    assert coins(game) == [12, 12]


def test_turning_and_mirroring_in_place(game):
    furnish(game)
    start, turns = seen(game.app.voxels), [stamped(game, o) for o in range(8)]
    for orientation in (1, 2, 3, 0):
        game.turn_region()
        assert same(seen(game.app.voxels, game.app.voxels.bounds()), turns[orientation])
    assert same(seen(game.app.voxels), start) and game.region == ROOM
    for axis, orientation in (("x", 4), ("z", 2), ("x", 6)):
        game.mirror_region(axis)
        assert same(seen(game.app.voxels, ROOM), turns[orientation]) and coins(game) == [12]


def test_a_copy_keeps_more_than_255_values_even_of_equal_roles(s, folder):
    palette = s.app.voxels.palette
    values = [palette.add_distinct(vx.Role("x", (n % 300 / 300, 0, 0))) for n in range(600)]
    s.app.voxels.write((0, 0, 0), cells := np.reshape(values, (10, 6, 10)))
    s = Session(s.app, state=folder)
    s.select_region(Box((0, 0, 0), (10, 6, 10)))
    s.cut_region()
    assert s.app.voxels.bounds() is None
    s.paste_region((-5, 9, 28))
    s.move_region((1, 0, 0))
    assert same(s.app.voxels.read(s.region), cells)


def test_a_copy_goes_into_another_scene_without_the_game(game, folder):
    furnish(game)
    expected = stamped(game, 3)
    with vx.App(headless=True) as app:
        other = Session(app, state=folder)
        other.open(game.save(folder / "room.toml"))
        other.select_region(ROOM), other.copy_region(), other.new()
        other.paste_region((0, 0, 0), 3)
        assert same(seen(app.voxels, other.region), expected) and coins(other) == [12]


def test_moving_again_gives_back_what_was_passed_over(s):
    red, blue = s.add_color("#ff0000"), s.add_color("#0000ff")
    s.fill_box(Box((3, 0, 0), (6, 1, 1)), blue)
    s.add_voxels((0, 0, 0), red)
    s.select_region(Box((0, 0, 0), (2, 1, 1)))
    for _ in range(7):
        s.move_region((1, 0, 0))
    row = Box((0, 0, 0), (9, 1, 1))
    assert s.app.voxels.read(row).ravel().tolist() == [0, 0, 0, blue, blue, blue, 0, red, 0]
    s.undo(), s.undo(), s.undo()
    assert s.region.lo == (4, 0, 0) and s.pick_voxel((4, 0, 0)) == red
    s.move_region((-3, 0, 0))
    assert s.app.voxels.read(row).ravel().tolist() == [0, red, 0, blue, blue, blue, 0, 0, 0]


def test_pasted_air_erases_only_when_asked(s):
    red = s.add_color("#ff0000")
    s.fill_box(Box((0, 0, 0), (4, 1, 1)), red)
    s.select_region(Box((-1, 0, 0), (1, 1, 1))), s.copy_region()
    s.paste_region((1, 0, 0))
    assert s.pick_voxel((1, 0, 0)) == red
    s.paste_region((1, 0, 0), air=True)
    assert s.pick_voxel((1, 0, 0)) == 0


def test_whole_stamps_go_along_as_items_and_others_are_cut(s, folder):
    whole, cut = (
        s.add_stamp(folder / "a.vox", (0, 0, 0), 5),
        s.add_stamp(folder / "b.vox", (1, 1, 3)),
    )
    s.fill_box(Box((-4, 0, -4), (4, 1, 4)), s.add_color("#ff0000"))
    s.select_region(box := Box((-4, 0, -4), (4, 4, 5)))
    before = seen(s.app.voxels, box)
    s.move_region((20, 0, 0)), s.turn_region(), s.mirror_region("x")
    assert same(seen(s.app.voxels, s.region), np.rot90(before, 1, (0, 2))[::-1])
    assert not s.app.voxels.read(box).any() and s.item(cut).values["origin"] == (1, 1, 3)
    assert s.bounds(whole).lo[0] > 10 and not s.item(whole).values["hidden"]
    assert same(loaded(s.save(folder / "level.toml")), seen(s.app.voxels))
    s.erase_region()
    assert s.ids == [cut]


def test_fill_and_replace(game):
    s, blocks = game, game.app.blocks
    furnish(s)
    red = s.add_color("#ff0000")
    s.replace_in_region(blocks["stairs"], blocks["chest"])
    assert s.pick_voxel((-3, 1, -2)) == blocks["chest"](facing="+x") and coins(s) == [1, 12]
    s.replace_in_region(blocks["chest"](facing="-x"), blocks["chest"](facing="+z"))
    assert s.pick_voxel((-3, 1, -2)) == blocks["chest"](facing="+x") and coins(s) == [1, 12]
    air = s.app.voxels.read(ROOM) == 0
    s.replace_in_region(0, red)
    assert same(s.app.voxels.read(ROOM) == red, air)
    s.fill_region(red)
    assert np.count_nonzero(s.app.voxels.read(AREA) == red) == ROOM.volume and coins(s) == []


def test_a_region_becomes_a_stamp_and_loses_nothing(game, folder):
    furnish(game)
    before, turned = seen(game.app.voxels), stamped(game, 5)
    assert game.save_region(folder / "room.vox") is None and "no blocks" in game.messages[-1].text
    assert vx.entity_from_vox(folder / "room.vox").model.size == ROOM.size
    id = game.save_region(folder / "room.vox", place=True)
    assert same(seen(game.app.voxels), before) and game.item_at((3, 3, 0)) == id
    game.set(id, origin=(20, 0, 0), orientation=5)
    assert same(seen(game.app.voxels, game.app.voxels.bounds()), turned) and coins(game) == [12]


def test_a_plain_region_becomes_a_stamp_with_no_edits(s, folder):
    s.fill_box(Box((1, 1, 1), (4, 3, 3)), s.add_color("#ff8040"))
    s.select_region(Box((0, 0, 0), (9, 9, 9)))
    before = seen(s.app.voxels)
    assert not s.has_edits(s.save_region(folder / "box.vox", place=True))
    assert same(seen(s.app.voxels), before)


def test_the_entities_of_a_running_game_are_copied(game, folder):
    game.close()
    app = game.app
    app.voxels.set(0, 0, 0, app.blocks["chest"])
    app.world.set(app.blocks.entity_at(0, 0, 0), Loot(7, "found"))
    s = Session(app, state=folder)
    s.select_region(Box((0, 0, 0), (1, 1, 1))), s.copy_region(), s.paste_region((5, 0, 0))
    s.close()
    assert app.world.get(app.blocks.entity_at(5, 0, 0), Loot) == Loot(7, "found")


def test_mistakes_change_nothing(game, folder):
    s = game
    for command in (s.copy_region, s.turn_region, lambda: s.paste_region((0, 0, 0))):
        with pytest.raises(ValueError, match="a region first"):
            command()
    furnish(s), s.copy_region()
    before, label = seen(s.app.voxels), s.undo_label
    for command in (
        lambda: s.move_region((2**31, 0, 0)),
        lambda: s.move_region((0.5, 0, 0)),
        lambda: s.paste_region((0, 0, 0), 8),
        lambda: s.mirror_region("y"),
        lambda: s.fill_region(60000),
        lambda: s.replace_in_region(1, "red"),
        lambda: s.select_region(Box((0, 0, 0), (9999, 9999, 9999))),
        lambda: s.save_region(folder / "room.glb"),
    ):
        with pytest.raises((ValueError, TypeError)):
            command()
        assert same(seen(s.app.voxels), before) and (s.undo_label, s.region) == (label, ROOM)
