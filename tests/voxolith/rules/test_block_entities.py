import numpy as np
import pytest

import tecs
import voxolith as vx


@tecs.component(name="rules.Contents")
class Contents:
    coins: int = 0


@pytest.fixture
def chest(game):
    return game.blocks.add("chest", states={"open": (False, True)}, components=lambda: [Contents()])


def count(game):
    return game.world.new_query(vx.BlockEntity, include_disabled=True).count()


def test_it_comes_with_the_block_stays_through_states_and_outlives_on_removed(game, chest):
    found = []

    def look(event):
        found.append(game.world.get(game.blocks.entity_at(*event.cells[0]), Contents).coins)

    game.blocks.on_placed(chest, look)
    game.blocks.on_removed(chest, look)
    game.voxels.set(-1, 2, 3, chest)
    game.step()
    entity = game.blocks.entity_at(-1, 2, 3)
    assert game.world.get(entity, tecs.Transform3D).position.tolist() == [-0.5, 2.5, 3.5]
    assert game.world.get(entity, vx.BlockEntity).cell.tolist() == [-1, 2, 3]
    game.world.set(entity, Contents(9))
    game.voxels.set(-1, 2, 3, chest(open=True))
    game.step()
    assert game.blocks.entity_at(-1, 2, 3) == entity
    game.voxels.set(-1, 2, 3, 0)
    game.step()
    assert found == [0, 9] and count(game) == 0 and game.blocks.entity_at(-1, 2, 3) is None


def test_it_can_be_filled_before_the_next_step(game, chest):
    game.voxels.set_many([(0, 0, 0), (1, 0, 0)], chest)
    kept, dropped = game.blocks.entity_at(0, 0, 0), game.blocks.entity_at(1, 0, 0)
    game.voxels.set(1, 0, 0, 0)
    game.step()
    assert game.blocks.entity_at(0, 0, 0) == kept and not game.world.is_alive(dropped)


def test_each_rule_gets_its_own_when_one_block_replaces_another(game, chest):
    oven, found = game.blocks.add("oven", components=lambda: tecs.Name("oven")), []
    game.blocks.on_removed(chest, lambda it: found.append(game.blocks.entity_at(0, 0, 0)))
    game.blocks.on_placed(oven, lambda it: found.append(game.blocks.entity_at(0, 0, 0)))
    game.voxels.set(0, 0, 0, chest)
    game.step()
    old = game.blocks.entity_at(0, 0, 0)
    game.voxels.set(0, 0, 0, oven)
    new = game.blocks.entity_at(0, 0, 0)
    game.step()
    assert found == [old, new] and game.world.get(new, tecs.Name) == "oven" and count(game) == 1


def test_it_waits_for_an_on_removed_that_is_behind(game, chest):
    found = []
    game.blocks.on_removed(chest, lambda it: found.extend(map(game.blocks.entity_at, *it.cells.T)))
    box, game.rules.budget = vx.Box((-5, 0, 0), (5, 1, 2)), 3
    game.voxels.fill(box, chest)
    game.rest()
    game.voxels.fill(box, 0)
    game.rest()
    assert len(set(found) - {None}) == 20 and count(game) == 0


@pytest.mark.parametrize("keep_edits", [True, False])
def test_generated_blocks_have_one_which_is_disabled_while_unloaded(game, chest, keep_edits):
    def land(box):
        cells = np.zeros(box.size, np.uint16)
        cells[1, 2, 3] = chest if box.lo == (0, 0, 0) else 0
        return cells

    streamer = game.stream(land, radius=1, keep_edits=keep_edits)
    game.rest()
    (entity,) = game.world.new_query(Contents).entities().tolist()
    game.world.set(entity, Contents(4))
    streamer.focus = (900, 0, 0)
    game.step(3)
    assert game.world.new_query(Contents).count() == 0 and count(game) == keep_edits
    streamer.focus = (0, 0, 0)
    game.step(3)
    (entity,) = game.world.new_query(Contents).entities().tolist()
    assert game.world.get(entity, Contents).coins == 4 * keep_edits
    assert game.blocks.entity_at(1, 2, 3) == entity


def test_it_is_saved_and_found_again_in_a_game_with_more_blocks(game, chest, new_game, tmp_path):
    game.voxels.set(0, 0, 0, chest(open=True))
    game.world.set(game.blocks.entity_at(0, 0, 0), Contents(7))
    game.app.save(tmp_path / "a.vxw")
    later = new_game()
    later.blocks.add("oven", components=list)
    later.blocks.add("chest", states={"open": (False, True)}, components=lambda: [Contents()])
    later.app.load(tmp_path / "a.vxw", remap=True)
    later.rest()
    assert later.world.get(later.blocks.entity_at(0, 0, 0), Contents).coins == 7
    assert count(later) == 1


def test_a_snapshot_or_other_voxels_leave_no_stray_entity(game, chest):
    game.voxels.set(0, 0, 0, chest)
    game.step()
    snapshot = game.world.save_snapshot()
    game.voxels.set_many([(0, 0, 0), (50, 0, 0)], [0, chest])
    game.step()
    game.world.load_snapshot(snapshot)
    game.rest()
    (entity,) = game.world.new_query(Contents).entities().tolist()
    assert game.world.get(entity, vx.BlockEntity).cell.tolist() == [50, 0, 0]
    game.app.voxels = vx.BrickWorld()
    assert count(game) == 0


def test_components_that_raise_name_their_block(game):
    game.voxels.set(0, 0, 0, game.blocks.add("box", components=lambda: [1 / 0]))
    with pytest.raises(ZeroDivisionError) as caught:
        game.step()
    assert "in the components of the block 'box'" in caught.value.__notes__
    game.rest()


def test_components_that_return_nothing_say_so(game):
    game.voxels.set(0, 0, 0, game.blocks.add("crate", components=lambda: None))
    with pytest.raises(TypeError, match="components returned None"):
        game.step()
