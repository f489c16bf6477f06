import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tecs
import voxolith as vx
from tests.corpus import ROOT
from voxolith import generators


def test_placed_and_removed_come_once_a_step_and_not_for_a_change_of_state(game):
    wheat = game.blocks.add("wheat", states={"age": range(3)})
    placed = game.listen(game.blocks.on_placed, wheat)
    removed = game.listen(game.blocks.on_removed, wheat)
    game.voxels.set(40, 0, 0, game.stone)
    game.step()
    game.voxels.set(40, 0, 0, wheat(age=1))
    game.voxels.set(-40, 1, 2, wheat)
    game.step(3)
    assert placed == [[((-40, 1, 2), wheat, 0), ((40, 0, 0), wheat(age=1), game.stone)]]
    game.voxels.set(40, 0, 0, wheat(age=2))
    game.step()
    game.voxels.set(40, 0, 0, game.stone)
    game.step()
    assert len(placed) == 1 and removed == [[((40, 0, 0), game.stone, wheat(age=2))]]


def test_events_equal_a_comparison_of_dense_arrays_for_every_kind_of_edit(game):
    voxels, rng = game.voxels, np.random.default_rng(1)
    torch = game.blocks.add("torch", states={"lit": (False, True)})
    placed = game.listen(game.blocks.on_placed, torch)
    removed = game.listen(game.blocks.on_removed, torch)
    nudged = game.listen(game.blocks.on_neighbor_changed, torch)
    box, values = vx.Box((-24,) * 3, (24,) * 3), [0, game.stone, torch, torch(lit=True)]
    game.rules.budget, edit = 10**6, None
    for turn in range(20):
        before, lo = voxels.read(box), rng.integers(-12, 4, 3)
        if turn % 5 == 4:
            edit.undo()
        with voxels.record() as edit:
            voxels.fill(vx.Box(lo // 8 * 8, lo + rng.integers(1, 18, 3)), rng.choice(values))
            voxels.write(rng.integers(-9, 5, 3), rng.choice(values, (3, 4, 5)))
            voxels.fill_sphere(rng.uniform(-9, 9, 3), 3, rng.choice(values))
            voxels.set_many(rng.integers(-20, 20, (30, 3)), rng.choice(values, 30))
            voxels.set(*lo, rng.choice(values))
        game.step()
        after = voxels.read(box)
        was, now = torch.mask(before), torch.mask(after)
        beside = sum(np.roll(before != after, way, axis) for way in (-1, 1) for axis in range(3))
        cases = (placed, now & ~was, before), (removed, was & ~now, before)
        for events, mask, previous in (*cases, (nudged, now & (beside > 0), after)):
            cells = map(tuple, (np.argwhere(mask) - 24).tolist())
            expected = list(zip(cells, after[mask], previous[mask], strict=True))
            assert events == ([expected] if expected else [])
            events.clear()


def test_generating_loading_and_stampers_fire_nothing(game, tmp_path):
    ore = game.blocks.add("ore")
    placed = game.listen(game.blocks.on_placed, ore)
    removed = game.listen(game.blocks.on_removed, ore)
    streamer = game.stream(lambda box: np.full(box.size, ore if box.lo[1] < 0 else 0), radius=1)
    game.app.save(tmp_path / "a.vxw")
    stamper = vx.Stamper(game.voxels)
    stamper.place(generators.animal(1), (0, -2, 0))
    game.step()
    game.voxels.set(0, -1, 0, 0)
    game.app.load(tmp_path / "a.vxw")
    game.step()
    streamer.focus = (900, 0, 0)
    game.step(2)
    assert not placed and not removed


def test_what_was_placed_before_streaming_began_still_counts(game):
    ore = game.blocks.add("ore")
    placed = game.listen(game.blocks.on_placed, ore)
    game.voxels.set(1, 1, 1, ore)
    game.stream(lambda box: np.full(box.size, ore if box.lo[0] == 0 else 0), radius=1)
    game.step()
    assert placed == [[((1, 1, 1), ore, 0)]]


def test_an_edit_far_away_is_reported_when_its_chunk_is_back(game):
    torch = game.blocks.add("torch")
    placed, streamer = game.listen(game.blocks.on_placed, torch), game.stream(radius=1)
    game.voxels.set(900, 0, 0, torch)
    streamer.settle()
    game.step(3)
    assert not placed and not game.rules.busy
    streamer.focus = (900, 0, 0)
    game.step(2)
    assert placed == [[((900, 0, 0), torch, 0)]]


def test_a_huge_edit_is_spread_over_steps_and_nothing_is_lost(game):
    ore, sizes = game.blocks.add("ore"), []
    game.blocks.on_placed(ore, lambda event: sizes.append(len(event)))
    game.rules.budget = 10_000
    game.voxels.fill(vx.Box((-32, 0, -32), (32, 40, 32)), ore)
    game.rest()
    assert max(sizes) == 10_000 and sum(sizes) == 64 * 40 * 64


def test_rules_that_trigger_each_other_for_ever_do_one_budget_a_step(game):
    mold, sizes = game.blocks.add("mold"), []
    sides = np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)])

    def grow(event):
        sizes.append(len(event))
        game.voxels.set_many((event.cells[:, None] + sides).reshape(-1, 3), mold)

    game.blocks.on_placed(mold, grow)
    game.rules.budget = 300
    game.voxels.set(16, 16, 16, mold)
    game.step(40)
    assert len(sizes) == 40 and sizes[:3] == [1, 6, 18] and max(sizes) == 300


def test_a_rule_that_raises_names_its_block_and_the_others_still_run(game):
    bomb = game.blocks.add("bomb")
    game.blocks.on_placed(bomb, lambda event: 1 / 0)
    placed = game.listen(game.blocks.on_placed, bomb)
    game.voxels.set(0, 0, 0, bomb)
    with pytest.raises(ZeroDivisionError) as caught:
        game.step()
    assert "in the on_placed rule of the block 'bomb'" in caught.value.__notes__
    game.step(2)
    assert len(placed) == 1


def test_timers_fire_on_time_and_are_replaced_and_cancelled(game):
    tnt, rock = game.blocks.add("tnt", states={"lit": (False, True)}), game.blocks.add("rock")
    fired = []
    for block in (tnt, rock):
        game.blocks.on_timer(block, lambda it: fired.append((time.tick, it.cells[:, 0].tolist())))
    time, cells = game.world.resources[tecs.Time], [(x, 0, 0) for x in range(6)]
    game.voxels.set_many(cells, tnt)
    game.blocks.schedule(cells, [0, 0.5, 0.5, 0.5, 0.5, 0.5])
    game.step(10)
    game.blocks.schedule((2, 0, 0), 1)
    game.voxels.set_many(cells[3:], [tnt(lit=True), 0, rock])
    game.step()
    game.voxels.set(4, 0, 0, tnt)
    game.step(80)
    assert fired == [(1, [0]), (30, [1, 3]), (70, [2])]


def test_many_timers_equal_a_dictionary(game):
    clock, rng, due = game.blocks.add("clock"), np.random.default_rng(2), {}
    fired = game.listen(game.blocks.on_timer, clock)
    game.voxels.fill(vx.Box((-5,) * 3, (5,) * 3), clock)
    for step in range(80):
        if step < 50:
            cells, steps = rng.integers(-5, 5, (40, 3)), rng.integers(1, 20, 40)
            game.blocks.schedule(cells, steps / 60)
            due |= zip(map(tuple, cells.tolist()), step + steps - 1, strict=True)
        game.step()
        expected = sorted(cell for cell, when in due.items() if when == step)
        assert [cell for event in fired for cell, _, _ in event] == expected
        fired.clear()


def test_a_timer_waits_for_its_chunk(game):
    clock = game.blocks.add("clock")
    fired, streamer = game.listen(game.blocks.on_timer, clock), game.stream(radius=1)
    game.voxels.set(5, 5, 5, clock)
    game.blocks.schedule([(5, 5, 5)], 0.1)
    streamer.focus = (900, 0, 0)
    game.step(20)
    assert not fired
    streamer.focus = (0, 0, 0)
    game.step(2)
    assert fired == [[((5, 5, 5), clock, clock)]]


@pytest.mark.parametrize(
    ("cells", "seconds", "error"),
    [
        ([(0, 0, 0)], -1, ValueError),
        ([(0, 0, 0)], np.nan, ValueError),
        ([(0, 0, 0)], [1, 2], ValueError),
        ([(0, 0, 0)], "soon", TypeError),
        ([(0.5, 0, 0)], 1, TypeError),
        ([(0, 0)], 1, ValueError),
        ([(2**31, 0, 0)], 1, ValueError),
    ],
)
def test_a_bad_timer_is_refused(game, cells, seconds, error):
    with pytest.raises(error):
        game.blocks.schedule(cells, seconds)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("budget", 0, ValueError),
        ("budget", 0.002, TypeError),
        ("max_fall", -1, ValueError),
        ("gravity", np.inf, ValueError),
        ("enabled", "no", TypeError),
        ("buget", 5, AttributeError),
    ],
)
def test_a_bad_setting_is_refused(game, name, value, error):
    with pytest.raises(error, match=name):
        setattr(game.rules, name, value)


def ticked_field(game, seed=0, frame=1 / 60):
    wheat = game.blocks.add("wheat", states={"age": range(2)})
    events = game.listen(game.blocks.on_random_tick, wheat, every=0.5)
    game.rules.seed = seed
    game.voxels.fill(vx.Box((0, 0, 0), (8, 8, 8)), wheat)  # a brick of one value
    game.voxels.fill(vx.Box((-40, -1, -3), (-8, 0, 5)), wheat(age=1))
    game.floor(40, at=(0, -1, 0))
    for _ in range(round(5 / frame)):
        game.app.step(frame)
    return events


def test_random_ticks_come_evenly_at_their_rate(game):
    cells = [cell for event in ticked_field(game) for cell, _, _ in event]
    found, counts = np.unique(cells, axis=0, return_counts=True)
    assert len(found) == 512 + 256
    for part in (counts[found[:, 0] < 0], counts[found[:, 0] >= 0]):
        assert part.mean() == pytest.approx(10, abs=0.6) and 7 < part.var() < 13


def test_random_ticks_follow_the_seed_and_not_the_frame_rate(new_game):
    first = ticked_field(new_game())
    assert first == ticked_field(new_game(), frame=1 / 20) != ticked_field(new_game(), seed=1)


@pytest.mark.parametrize("every", [1 / 60, 0.001])
def test_ticks_as_quick_as_the_steps_reach_every_cell_each_step(game, every):
    fire = game.blocks.add("fire")
    events = game.listen(game.blocks.on_random_tick, fire, every=every)
    game.voxels.fill(vx.Box((0, 0, 0), (9, 9, 9)), fire)
    game.step(5)
    assert [len(event) for event in events] == [729] * 5


def test_ticks_keep_their_rate_when_it_is_near_that_of_the_steps(game):
    fire = game.blocks.add("fire")
    events = game.listen(game.blocks.on_random_tick, fire, every=2 / 60)
    game.voxels.fill(vx.Box((0, 0, 0), (10, 10, 10)), fire)
    game.step(20)
    assert sum(map(len, events)) == pytest.approx(10_000, rel=0.03)


def test_an_events_numbers_repeat(new_game):
    def draws(seed):
        game, found = new_game(), []
        game.rules.seed = seed
        game.blocks.on_placed(game.blocks.add("die"), lambda it: found.append(it.rng.random()))
        for x in range(2):
            game.voxels.set(x, 0, 0, game.blocks["die"])
            game.step()
        return found

    assert draws(0) == draws(0) != draws(-5) and len(set(draws(0))) == 2


def test_a_world_at_rest_does_no_work(game):
    wheat = game.blocks.add("wheat", falls=True)
    game.blocks.on_random_tick(wheat, print, every=1e12)
    game.floor()
    game.voxels.fill(vx.Box((0, 0, 0), (9, 1, 9)), wheat)
    game.blocks.schedule([(0, 0, 0)], 1000)
    game.rest()
    game.step()
    calls = []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code))
    try:
        game.step()
    finally:
        sys.setprofile(None)
    folder = Path(vx.rules.__file__).parent
    assert [code.co_name for code in calls if Path(code.co_filename).parent == folder] == ["_step"]


def test_a_world_with_no_such_blocks_pays_nothing():
    program = """
import sys, voxolith as vx
app = vx.App(headless=True)
app.step()
assert "voxolith.rules._simulation" not in sys.modules
app.blocks.add("slab", shape="slab")
app.step()
assert "voxolith.rules._simulation" not in sys.modules
assert "voxolith.rules" not in app.world.system_times()
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True, timeout=120)


def test_rules_follow_other_voxels_and_work_in_a_bare_world(game):
    voxels = vx.BrickWorld()
    torch = voxels.blocks.add("torch")
    placed = game.listen(voxels.blocks.on_placed, torch)
    game.app.voxels = voxels
    voxels.set(0, 0, 0, torch)
    game.step()
    assert len(placed) == 1 and game.app.blocks is voxels.blocks
    game.app.close()
    world = tecs.World()
    world.resources.add(voxels)
    vx.rules.plugin(world)
    voxels.set(1, 0, 0, torch)
    world.update(1 / 60)
    assert len(placed) == 2


def test_a_program_may_keep_its_own_blocks_attribute(game):
    game.app.blocks = ["mine"]
    water = game.water()
    game.voxels.set(0, 0, 0, water)
    game.step(3)
    assert game.app.blocks == ["mine"] and game.count(water) == 3


def test_textures_are_read_from_the_asset_folder(tmp_path):
    from PIL import Image

    Image.new("RGB", (2, 2), (10, 20, 30)).save(tmp_path / "planks.png")
    with vx.App(headless=True, assets=tmp_path) as app:
        planks = app.voxels.blocks.add("planks", texture="planks.png")
        assert app.voxels.palette[planks].texture.side[0, 0, :3].tolist() == [10, 20, 30]


def test_a_timer_that_no_rule_hears_is_reported_once(game, caplog):
    tnt, clock = game.blocks.add("tnt"), game.blocks.add("clock")
    game.blocks.on_timer(clock, len)
    cells = [(x, 0, 0) for x in range(5)]
    game.voxels.set_many(cells, [tnt, tnt, clock, clock, 0])
    game.blocks.schedule(cells, [0.1, 0.2, 0.1, 0.1, 0.3])
    game.voxels.set(3, 0, 0, 0)
    game.step(30)
    assert caplog.messages == [
        "A timer ran out at (0, 0, 0), but 'tnt' has no on_timer rule.",
        "A timer ran out at (4, 0, 0), but no block is there.",
    ]


def test_a_rule_that_could_not_do_as_it_says_is_refused(game):
    blocks, water = game.blocks, game.water()
    wheat = blocks.add("wheat", states={"age": range(4)})
    with pytest.raises(ValueError, match="every state of 'wheat'"):
        blocks.on_random_tick(wheat(age=3), len, every=1)
    with pytest.raises(TypeError, match=r"takes one event, not <lambda>\(x, y, z\)"):
        blocks.on_placed(wheat, lambda x, y, z: None)
    with pytest.raises(ValueError, match="two different liquids"):
        blocks.on_liquids_meet(water, "water", len)
    with pytest.raises(TypeError, match=r"'chest'.*no arguments, not <lambda>\(cell\)"):
        blocks.add("chest", components=lambda cell: [])
    assert not blocks.rules and "chest" not in blocks
