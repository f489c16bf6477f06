import shutil

import numpy as np
import pytest

import tecs
import voxolith as vx
from tests.corpus import ROOT

BOX = vx.Box((-12, -1, -12), (12, 12, 12))


def farm(game, *, extra=False):
    """Define blocks with every kind of rule. Return the list that they write to."""
    blocks, voxels, log = game.blocks, game.voxels, []
    if extra:
        blocks.add("new", states={"n": range(5)})
    game.water(period=0.05)
    blocks.add("sand", falls=True)
    wheat = blocks.add("wheat", states={"age": range(50)})

    def grow(event):
        log.append(event.cells.tolist())
        ages = event.rng.integers(50, size=len(event))
        voxels.set_many(event.cells, blocks.with_state(event.values, age=ages))
        blocks.schedule(event.cells[:1], 0.3)

    blocks.on_random_tick(wheat, grow, every=0.4)
    for register in (blocks.on_placed, blocks.on_neighbor_changed, blocks.on_timer):
        register(wheat, lambda event: log.append(event.cells.tolist()))
    game.rules.budget = 600
    return log


def named(game):
    values, which = np.unique(game.voxels.read(BOX), return_inverse=True)
    return np.array([game.voxels.palette[v].id if v else "" for v in values])[which].tolist()


@pytest.mark.parametrize("steps", [0, 1, 8])
@pytest.mark.parametrize("streamed", [False, True])
def test_a_loaded_game_goes_on_exactly_as_the_saved_one(new_game, tmp_path, steps, streamed):
    game, twin = new_game(), new_game()
    log, twin_log = farm(game), farm(twin, extra=True)
    if streamed:
        game.stream(radius=16), twin.stream(radius=16)
    else:
        game.floor()
    game.voxels.set(0, 2, 0, game.blocks["water"])
    game.voxels.fill(vx.Box((2, 6, 2), (4, 9, 4)), game.blocks["sand"])
    game.voxels.fill(vx.Box((-8, 0, -8), (-2, 1, 3)), game.blocks["wheat"])
    game.step(steps)
    game.app.save(tmp_path / "farm.vxw")
    twin.app.load(tmp_path / "farm.vxw", remap=True)
    log.clear()
    for _ in range(3):
        game.step(20), twin.step(20)
        assert log == twin_log and named(game) == named(twin)
    assert len(log) > 60 and game.count(game.blocks["water"]) > 50
    assert game.count(game.blocks["sand"]) == 12


def test_work_in_unloaded_chunks_is_saved(new_game, tmp_path):
    game, twin = new_game(), new_game()
    water, _ = game.water(), twin.water()
    streamer, later = game.stream(), twin.stream(focus=(900, 0, 0))
    game.voxels.set(0, 0, 0, water)
    game.step(3)
    streamer.focus = (900, 0, 0)
    game.step(3)
    game.voxels.set(20, 0, 20, water)
    streamer.settle()
    game.app.save(tmp_path / "a.vxw")
    twin.app.load(tmp_path / "a.vxw")
    twin.step(3)
    later.focus = (0, 0, 0)
    twin.step()
    twin.rest()
    assert twin.count(water) == 226


def test_an_unheard_edit_survives_saves_while_its_chunk_is_away(game, tmp_path):
    water, streamer = game.water(), game.stream()
    game.voxels.set(900, 0, 0, water)
    for _ in range(2):
        game.app.save(tmp_path / "a.vxw")
        streamer.settle()
        game.app.load(tmp_path / "a.vxw")
        game.step()
    streamer.focus = (900, 0, 0)
    game.step()
    game.rest()
    assert game.count(water) == 113


@pytest.mark.parametrize("then_add", [False, True])
def test_a_flow_goes_on_in_a_game_that_loads_first(new_game, tmp_path, then_add):
    game, twin = new_game(), new_game()
    game.floor()
    game.voxels.set(0, 0, 0, game.water())
    game.step(3)
    game.app.save(tmp_path / "a.vxw")
    twin.app.load(tmp_path / "a.vxw")
    if then_add:
        twin.water()
    twin.rest()
    assert twin.count(twin.blocks["water"]) == 113


def test_a_load_drops_the_work_of_the_game_that_it_replaces(game, tmp_path):
    clock = game.blocks.add("clock")
    game.voxels.set(0, 0, 0, clock)
    game.app.save(tmp_path / "before.vxw")
    fired = game.listen(game.blocks.on_timer, clock)
    game.blocks.schedule([(0, 0, 0)], 0)
    game.app.save(tmp_path / "after.vxw")
    game.app.load(tmp_path / "before.vxw")
    game.step(2)
    assert not fired
    game.app.load(tmp_path / "after.vxw")
    game.step(2)
    assert len(fired) == 1


def test_a_rule_may_load_a_game(game, tmp_path):
    portal = game.blocks.add("portal", components=list)
    game.voxels.set(0, 0, 0, portal)
    game.step()
    entity = game.blocks.entity_at(0, 0, 0)
    game.app.save(tmp_path / "a.vxw")
    game.blocks.on_removed(portal, lambda event: game.app.load(tmp_path / "a.vxw"))
    stale = game.listen(game.blocks.on_removed, portal)
    game.voxels.set(0, 0, 0, 0)
    game.step(3)
    assert game.blocks.entity_at(0, 0, 0) == entity and not stale


def test_the_stored_game_goes_on(game, tmp_path):
    game.blocks.add("new", states={"n": range(3)})
    water, sand = game.water(), game.blocks.add("sand", falls=True)
    chest = game.blocks.add("chest", components=list)
    fired = game.listen(game.blocks.on_timer, chest)
    game.app.load(shutil.copy(ROOT / "tests" / "released" / "rules.vxw", tmp_path), remap=True)
    game.step(70)
    assert game.count(water) == 113 and fired == [[((9, 0, 9), chest, chest)]]
    assert game.voxels.get_many([(-9, 0, 9), (-9, 0, -9)]).tolist() == [sand, sand]
    assert game.world.get(game.blocks.entity_at(9, 0, 9), tecs.Name) == "treasure"


def test_work_waits_while_the_rules_are_off_even_through_a_save(game, tmp_path):
    water, clock = game.water(), game.blocks.add("clock")
    fired = game.listen(game.blocks.on_timer, clock)
    placed = game.listen(game.blocks.on_placed, clock)
    game.floor()
    game.voxels.set(0, 0, 0, water)
    game.step(2)
    game.voxels.set(9, 0, 9, clock)
    game.blocks.schedule([(9, 0, 9)], 0.05)
    game.rules.enabled = False
    game.voxels.set(9, 1, 9, clock)
    game.app.save(tmp_path / "a.vxw")
    game.app.load(tmp_path / "a.vxw")
    game.step(9)
    assert game.count(water) == 5 and not fired
    game.rules.enabled = True
    game.rest()
    assert game.count(water) == 113 and len(fired) == 1 and placed == [[((9, 0, 9), clock, 0)]]
