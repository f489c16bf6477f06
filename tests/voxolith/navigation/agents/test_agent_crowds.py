"""Agents keep apart, give way and queue, and none is lost on the way."""

import math

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tests.agents import Yard, block_of, least_gap
from tools.bench.agents import heights, walled_hills
from voxolith.navigation.agents._layout import MOST_NEIGHBORS
from voxolith.navigation.agents._neighbor_kernels import FORESIGHT, find_neighbors
from voxolith.navigation.agents._table import AgentTable

pytestmark = pytest.mark.voxolith(headless=True)
WIDTH = vx.Character().width


@pytest.fixture
def yard(voxolith_app):
    return Yard(voxolith_app, 16)


@pytest.mark.parametrize("offset", [0, -1e6])
def test_the_grid_finds_the_pairs_that_comparing_all_finds(offset):
    rng, table = np.random.default_rng(1), AgentTable()
    table.match(np.arange(1, 301))
    agents = table.agents
    table.places[:] = rng.uniform(-40, 40, (300, 3)) * (1, 0.05, 1) + offset
    agents["width"] = rng.choice([0.3, 0.6, 6], 300, p=[0.2, 0.75, 0.05])
    agents["height"], agents["speed"], agents["graph"] = 1.8, 3, 0
    agents["avoids"] = rng.random(300) < 0.9
    find_neighbors(agents, table.grid)
    reach = (agents["width"] + 3 * FORESIGHT) / 2
    dx, dy, dz = (table.places[:, None] - table.places).T
    near = (np.hypot(dx, dz) < reach + reach[:, None]) & (np.abs(dy) < 1.8)
    near &= agents["avoids"] & agents["avoids"][:, None] & ~np.eye(300, dtype=bool)
    assert near.sum() > 60 and near.sum(axis=1).max() <= MOST_NEIGHBORS
    for row, count, found in zip(near, table.grid.counts, table.grid.neighbors, strict=True):
        assert sorted(found[:count]) == np.flatnonzero(row).tolist()


def test_a_crowd_gathers_round_its_target_and_comes_to_rest(yard):
    target = yard.world.spawn(Transform3D((8, 0, 0)))
    crowd, gaps = yard.crowd(block_of(60, (-14, 0, -3), 10), target=target), []
    yard.arrive(crowd, 20, lambda: gaps.append(least_gap(yard.places(crowd))))
    yard.play(2)
    places, states = yard.places(crowd), yard.states(crowd)
    distances = np.linalg.norm(places - (8, 0, 0), axis=1)
    assert np.percentile(gaps, 10) > 0.7 * WIDTH
    assert least_gap(places) > 0.95 * WIDTH and distances.max() < 6.5
    assert (distances[~states.queued] <= 1).all() and (distances[states.queued] > 0.9).all()
    yard.play(1)
    assert np.abs(yard.places(crowd) - places).max() < 0.01

    yard.world.batch_despawn(crowd[distances < 1.8])
    crowd = crowd[distances >= 1.8]
    yard.until(lambda: (yard.states(crowd).arrived & ~yard.states(crowd).queued).sum() >= 3, 3)


def test_a_few_all_get_within_reach(yard):
    crowd = yard.crowd(block_of(4, (-8, 0, 0), 4), goal=(4, 0, 0))
    yard.arrive(crowd)
    assert np.linalg.norm(yard.places(crowd) - (4, 0, 0), axis=1).max() <= 1.01


def test_a_heap_spreads_out(yard):
    crowd = yard.crowd([(0, 0, 0)] * 150)
    yard.play(5)
    assert least_gap(yard.places(crowd)) > 0.85 * WIDTH


def test_they_queue_at_a_door(yard):
    yard.fill((0, 0, -16), (1, 4, 16))
    yard.fill((0, 0, 0), (1, 2, 1), 0)
    crowd, gaps = yard.crowd(block_of(30, (-8, 0, -3), 5), goal=(12, 0, 0.5)), []
    queued = np.zeros(30, bool)

    def watch():
        places, states = yard.places(crowd), yard.states(crowd)
        gaps.append(least_gap(places))
        queued[:] |= states.queued & ~states.arrived
        assert not states.stuck.any()

    yard.until(lambda: (yard.places(crowd)[:, 0] > 1).all(), 18, watch)
    assert queued.sum() > 10 and np.percentile(gaps, 10) > 0.75 * WIDTH


def test_two_who_meet_head_on_pass_each_other(yard):
    pair, gaps = [yard.agent((x, 0, 0.5), goal=(-x, 0, 0.5)) for x in (-6, 6)], []
    assert yard.arrive(pair, 5, lambda: gaps.append(least_gap(yard.places(pair)))) < 4.5
    assert min(gaps) > 0.9 * WIDTH


def test_one_goes_round_another_who_stands_and_overtakes_one_who_is_slow(yard):
    idle = yard.agent((-6, 0, 0.5))
    slow = yard.agent((-2, 0, 0.5), goal=(14, 0, 0.5), speed=0.5)
    fast, gaps = yard.agent((-10, 0, 0.5), goal=(10, 0, 0.5)), []
    yard.arrive(fast, 7.5, lambda: gaps.append(least_gap(yard.places([idle, slow, fast]))))
    assert min(gaps) > WIDTH and yard.place(idle).tolist() == [-6, 0, 0.5]


def test_a_ring_swaps_sides(yard):
    angles = np.linspace(0, math.tau, 24, endpoint=False)
    ring = 8 * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    crowd, gaps = yard.crowd(ring, goal=-ring, stop_distance=0.2), []
    yard.arrive(crowd, 14, lambda: gaps.append(least_gap(yard.places(crowd))))
    assert np.percentile(gaps, 20) > 0.6 * WIDTH


@pytest.mark.parametrize(("sides", "speed"), [("walls", 3), ("drop", 9), ("lava", 6)])
def test_two_crowds_and_an_idler_share_a_way_one_cell_wide(yard, sides, speed):
    lava = yard.app.blocks.add("lava")
    yard.app.navigation.set_cost(lava, math.inf)
    for north, south in ((-16, 0), (1, 16)):
        value = {"walls": yard.stone, "drop": 0, "lava": lava}[sides]
        yard.fill((-4, -1, north), (4, 3 if sides == "walls" else 0, south), value)
    idle = yard.agent((0, 0, 0.5))
    east = yard.crowd(block_of(8, (-9, 0, -1), 4), goal=(13, 0, 0.5), speed=speed)
    west = yard.crowd(block_of(8, (6, 0, -1), 4), goal=(-13, 0, 0.5), speed=speed)
    everyone = [idle, *east, *west]

    def nobody_is_pushed_off():
        x, y, z = yard.places(everyone).T
        assert (y == 0).all() and (np.abs(z - 0.5)[np.abs(x) < 3.7] < 0.8).all()

    yard.arrive(everyone[1:], 30, nobody_is_pushed_off)
    assert (yard.places(east)[:, 0] > 4).all() and (yard.places(west)[:, 0] < -4).all()


def test_a_crowd_too_large_for_a_tower_stays_on_it(yard):
    yard.fill((0, 0, 0), (2, 9, 2))
    crowd = yard.crowd(block_of(25, (0.2, 9, 0.2), 5, 0.4), goal=(1, 9, 1))
    yard.play(4)
    assert (yard.places(crowd)[:, 1] == 9).all()


def test_a_hundred_cross_the_walled_hills_while_gaps_close_and_open(voxolith_app):
    yard = Yard(voxolith_app, 0)
    walled_hills(voxolith_app)
    starts = block_of(100, (10.5, 0, 10.5), 10)
    starts[:, 1] = heights(starts[:, 0] // 1, starts[:, 2] // 1)
    goal = (144.5, heights(144, 144), 144.5)
    crowd = yard.crowd(starts, target=yard.world.spawn(Transform3D(goal)), speed=9)

    def set_wall(x, zs, value):
        cells = [(x, int(heights(x, z)) + y, z) for z in zs for y in range(4)]
        voxolith_app.voxels.set_many(cells, value)

    for x in range(24, 144, 16):  # each wall is shut as the first comes near, and opened elsewhere
        yard.until(lambda x=x: yard.places(crowd)[:, 0].max() > x - 5)
        set_wall(x, range(160), yard.stone)
        yard.until(lambda: yard.states(crowd).unreachable.all(), 4)
        set_wall(x, range(x - 6, x - 2), 0)
    yard.arrive(crowd, 40)
    places = yard.places(crowd)
    assert np.linalg.norm(places - goal, axis=1).max() < 9
    assert least_gap(places) > 0.7 * WIDTH
