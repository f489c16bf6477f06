import numpy as np
import pytest

import voxolith as vx

ROCK, SOURCE, FALLING, DRY, FLOODED = "rock", "source", "falling", "dry", "flooded"
AROUND = ((1, 0), (-1, 0), (0, 1), (0, -1))


def reference_step(cells, reach, renews):
    """One period for every cell. Air is None, and flowing liquid is its level."""

    def is_liquid(it):
        return it in (SOURCE, FALLING) or isinstance(it, int)

    def is_open(it):
        return it is None or (is_liquid(it) and it != SOURCE)

    def following(x, y, z):
        offers, sources = [], 0
        for i, k in AROUND:
            beside, floor = (
                cells.get((x + i, y, z + k), ROCK),
                cells.get((x + i, y - 1, z + k), ROCK),
            )
            sources += beside == SOURCE
            if is_liquid(beside) and not is_open(floor) and (floor != SOURCE or beside == SOURCE):
                offers.append(beside + 1 if isinstance(beside, int) else 1)
        level = min((offer for offer in offers if offer <= reach), default=None)
        above = cells.get((x, y + 1, z))
        if cells[x, y, z] in (DRY, FLOODED):
            return FLOODED if level or is_liquid(above) or above == FLOODED else DRY
        if renews and sources >= 2 and not is_open(cells.get((x, y - 1, z), ROCK)):
            return SOURCE
        return FALLING if is_liquid(above) else level

    return {cell: it if it in (ROCK, SOURCE) else following(*cell) for cell, it in cells.items()}


class Land:
    """Random land in a closed box that straddles eight chunks."""

    SHAPE, CORNER = (12, 7, 11), (-37, -3, 27)

    def __init__(self, game, seed, reach, renews):
        self.game, self.rng = game, np.random.default_rng(seed)
        water = game.water(reach=reach, renews=renews)
        post = game.blocks.add("post", shape="fence", floods=water)
        self.values = {None: 0, ROCK: game.stone, SOURCE: water, FALLING: water(falling=True)}
        self.values |= {DRY: post, FLOODED: post(flooded=True)}
        self.values |= {level: water(level=level) for level in range(1, reach + 1)}
        self.box = vx.Box(self.CORNER, np.add(self.CORNER, self.SHAPE))
        game.voxels.fill(vx.Box(np.add(self.box.lo, -1), np.add(self.box.hi, 1)), game.stone)
        kinds = self.rng.choice([None, ROCK, DRY, SOURCE], self.SHAPE, p=[0.62, 0.32, 0.04, 0.02])
        self.cells = {cell: kinds[cell] for cell in np.ndindex(self.SHAPE)}
        game.voxels.write(self.CORNER, self.expected())

    def expected(self):
        return np.array([self.values[it] for it in self.cells.values()]).reshape(self.SHAPE)

    def edit(self):
        sources = [cell for cell, it in self.cells.items() if it == SOURCE][:3]
        for cell in sources + [tuple(self.rng.integers(self.SHAPE).tolist()) for _ in range(25)]:
            self.cells[cell] = self.rng.choice([None, None, ROCK, DRY, SOURCE])
            self.game.voxels.set(*np.add(cell, self.CORNER), self.values[self.cells[cell]])


@pytest.mark.parametrize(("seed", "reach", "renews"), [(0, 7, False), (1, 3, True), (2, 15, False)])
def test_each_period_equals_the_reference_on_random_land(game, seed, reach, renews):
    land = Land(game, seed, reach, renews)
    for _ in range(3):
        game.step()  # which starts the period
        for _ in range(100):
            game.step()
            land.cells = reference_step(land.cells, reach, renews)
            assert np.array_equal(game.voxels.read(land.box), land.expected())
            if not game.rules.busy:
                break
        assert reference_step(land.cells, reach, renews) == land.cells
        assert {FLOODED, FALLING, 2} <= set(land.cells.values())
        land.edit()


def test_a_small_budget_ends_the_same_and_bounds_each_step(game):
    land, game.rules.budget = Land(game, 3, 7, False), 5
    game.step(8)
    before = game.voxels.read(land.box)
    game.step()
    assert 0 < (game.voxels.read(land.box) != before).sum() <= 6 * 5
    game.rest(5000)
    while (following := reference_step(land.cells, 7, False)) != land.cells:
        land.cells = following
    assert np.array_equal(game.voxels.read(land.box), land.expected())


@pytest.mark.parametrize("at", [(0, 0, 0), (-1000, -1024, 31), (2**31 - 13, 5, -(2**31) + 12)])
def test_a_source_on_a_floor_wets_113_cells_which_dry_when_it_goes(game, at):
    water = game.water()
    game.floor(at=at)
    game.voxels.set(*at, water)
    game.rest()
    assert game.count(water) == 113
    game.voxels.set(*at, 0)
    game.rest()
    assert game.count(water) == 0


def test_it_stops_at_the_end_of_the_world(game):
    water, x = game.water(), 2**31 - 1
    game.voxels.fill(vx.Box((x - 9, -1, -9), (x + 1, 0, 9)), game.stone)
    game.voxels.set(x, 0, 0, water)
    game.rest()
    assert game.count(water) == 64


@pytest.mark.parametrize("period", [0.25, 0.04])
def test_it_moves_one_cell_a_period(game, period):
    water = game.water(period=period)
    game.voxels.set(0, 0, 0, water)
    game.step(1 + 120)
    assert game.count(water) == 1 + round(2 / period)


def test_liquid_poured_into_the_void_stops_at_the_limit(game):
    water = game.water()
    game.voxels.set(0, 0, 0, water)
    game.rest()
    assert game.voxels.bounds() == vx.Box((0, -256, 0), (1, 1, 1))
    game.voxels.set(0, 0, 0, 0)
    game.rest()
    assert game.voxels.bounds() is None


@pytest.mark.parametrize("ground", [False, True])
def test_a_fall_that_is_cut_off_goes_on_only_if_it_has_somewhere_to_land(game, ground):
    water = game.water()
    placed = game.listen(game.blocks.on_placed, water)
    game.voxels.fill(vx.Box((-9, -1, -9), (9, 0, 9)), game.stone if ground else 0)
    game.voxels.set(0, 30, 0, water)
    game.step(5)
    game.voxels.set(0, 30, 0, 0)
    game.rest(100)
    lowest = min(cell[1] for event in placed for cell, _, _ in event)
    assert game.count(water) == 0 and lowest == (0 if ground else 26)


def test_a_waterfall_joins_a_pool_without_heaping_up(game):
    water = game.water()
    game.voxels.fill(vx.Box((-4, -2, -4), (5, 0, 5)), game.stone)
    game.voxels.fill(vx.Box((-3, -1, -3), (4, 0, 4)), water)
    game.voxels.set(0, 3, 0, water)
    game.rest()
    assert game.count(water) == 49 + 4


def test_generated_liquid_rests_until_a_neighbor_changes(game):
    water = game.water()

    def land(box):
        cells = np.full(box.size, game.stone if box.lo[1] < 0 else 0, np.uint16)
        if box.lo == (0, 0, 0):
            cells[9, 0, 9] = water
        return cells

    game.stream(land)
    game.voxels.set(9, 0, 11, game.stone)
    game.rest()
    assert game.count(water) == 1
    game.voxels.set(9, 0, 11, 0)
    game.voxels.set(9, 1, 9, game.stone)
    game.rest()
    assert game.count(water) == 113


def test_a_flow_carries_on_after_an_unload(game):
    water, streamer = game.water(), game.stream()
    game.voxels.set(0, 0, 0, water)
    game.step(3)
    streamer.focus = (5000, 0, 0)
    game.step(30)
    assert not game.voxels.is_chunk_loaded((0, 0, 0)) and not game.rules.busy
    streamer.focus = (0, 0, 0)
    game.step(2)
    assert 1 < game.count(water) < 113
    game.rest()
    assert game.count(water) == 113


def test_a_flow_loads_no_chunk_and_goes_on_when_one_comes(game):
    water, streamer = game.water(), game.stream()
    edge = next(x for x in range(9) if not game.voxels.is_chunk_loaded((x, 0, 0)))
    loaded = set(streamer.residency.loaded)
    game.voxels.set(32 * edge - 5, 0, 16, water)
    game.rest()
    assert streamer.residency.loaded == loaded and 50 < game.count(water) < 113
    streamer.focus = (32 * edge, 0, 16)
    game.step()
    game.rest()
    assert game.count(water) == 113


def test_a_lake_that_is_loaded_later_hears_of_a_hole_beside_it(game):
    water = game.water()

    def land(box):
        cells = np.full(box.size, game.stone, np.uint16)
        if box.lo == (320, 0, 0):
            cells[0, 9, 9] = water
        return cells

    streamer = game.stream(land, radius=1, focus=(0, 0, 0))
    game.voxels.set(319, 9, 9, 0)
    game.rest()
    streamer.focus = (320, 9, 9)
    game.step()
    game.rest()
    assert game.voxels.get(319, 9, 9) == water(level=1)


def test_a_flooded_block_stays_so_until_liquid_beside_it_goes(game):
    water = game.water()
    slab = game.blocks.add("slab", shape="slab", floods=water)
    game.floor()
    game.voxels.set(0, 0, 0, slab(flooded=True))
    game.rest()
    game.voxels.set(0, 1, 0, game.stone)
    game.voxels.set(1, 0, 0, water)
    game.rest()
    assert game.voxels.get(0, 0, 0) == slab(flooded=True)
    game.voxels.set(1, 0, 0, 0)
    game.rest()
    assert game.voxels.get(0, 0, 0) == slab and game.count(water) == 0


def test_two_liquids_meet(game):
    water, lava = game.water(), game.water("lava", reach=2)
    met = game.listen(game.blocks.on_liquids_meet, lava, water)
    game.blocks.on_liquids_meet(lava, water, lambda it: game.voxels.set_many(it.cells, game.stone))
    game.floor(20)
    game.voxels.set(0, 0, 0, lava)
    game.rest()
    assert not met
    game.voxels.set(10, 0, 0, water)
    game.rest()
    assert met == [[((2, 0, 0), lava(level=2), lava(level=2))]]
    assert game.voxels.get(2, 0, 0) == game.stone


def test_rules_and_recordings_hear_of_a_flow_once(game):
    water = game.water()
    placed = game.listen(game.blocks.on_placed, water)
    game.floor()
    game.rules.budget = 40
    with game.voxels.record() as edit:
        game.voxels.set(0, 0, 0, water)
        for step in range(60):
            for x, z in ((-20, -20), (-20, 20), (20, -20), (20, 20)):
                game.voxels.set(x, 9, z, step % 2)  # so that the flow's chunks are in the journal
            game.step()
        game.rest()
    cells = [cell for event in placed for cell, _, _ in event]
    assert len(cells) == len(set(cells)) == 113
    edit.undo()
    assert game.count(water) == 0
