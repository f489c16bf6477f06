"""Agents take the real controller through each kind of ground, and past what gets in the way."""

import math

import numpy as np
import pytest

import voxolith as vx
from tecs import Time, Transform3D
from tests.agents import Yard, block_of

pytestmark = pytest.mark.voxolith(headless=True)
alone_and_shared = pytest.mark.parametrize("count", [1, 4])
WEST, EAST = (-6.5, 0, 0.5), (6.5, 0, 0.5)


@pytest.fixture
def yard(voxolith_app):
    return Yard(voxolith_app, 8)


def ghosts(yard, count, *more, start=WEST, **settings):
    return yard.crowd([start] * count, *more, avoids=False, **settings)


def across(yard, x, low, high, value=None):
    yard.fill((x, low, -8), (x + 1, high, 8), value)


def jumps_and_drops(yard):
    for x, top in enumerate((1, 2, 3, 3)):
        across(yard, x - 2, 0, top)
    return vx.Character(step_height=0.5)


def slabs_and_stairs(yard):
    slab, stairs = (yard.app.blocks.add(name, shape=name) for name in ("slab", "stairs"))
    across(yard, -3, 0, 1, slab)
    for x, top in ((-2, 1), (-1, 1), (0, 2), (1, 1)):
        across(yard, x, 0, top)
    across(yard, -1, 1, 2, stairs(facing="+x"))
    across(yard, 1, 1, 2, stairs(facing="-x"))
    return vx.Character(step_height=0.5, jump_speed=0)


def ladders(yard):
    ladder = yard.app.blocks.add("ladder", shape="ladder")
    yard.fill((-1, 0, -8), (2, 6, 8))
    yard.fill((-2, 0, 3), (-1, 6, 4), ladder(facing="-x"))
    yard.fill((2, 0, -3), (3, 6, -2), ladder(facing="+x"))
    return vx.Character()


def moat(yard):
    yard.fill((-4, -6, -9), (4, 0, 9))
    yard.fill((-3, -5, -8), (3, 0, 8), yard.app.blocks.add("water", liquid=vx.Liquid()))
    for z in (-9, 8):
        yard.fill((-4, 0, z), (4, 4, z + 1))
    return vx.Character()


def dive(yard):
    body = moat(yard)
    across(yard, 0, -2, 4)
    return body


def doorway(yard):
    door = yard.app.blocks.add("door", shape="door")
    across(yard, 0, 0, 4)
    for y, half in enumerate(("bottom", "top")):
        yard.fill((0, y, 4), (1, y + 1, 5), door(facing="+x", half=half, open=True))
    return vx.Character()


def plank(yard):
    yard.fill((-4, -1, -8), (4, 0, 8), 0)
    for lo, hi in (((-4, 5), (0, 6)), ((-1, -5), (0, 6)), ((-1, -5), (4, -4))):
        yard.fill((lo[0], -1, lo[1]), (hi[0], 0, hi[1]))
    return vx.Character()


def wide_gate(yard):
    across(yard, 0, 0, 6)
    yard.fill((0, 0, 0), (1, 6, 2), 0)
    yard.fill((0, 0, -7), (1, 4, -4), 0)
    return vx.Character(width=2.6, height=3.5)


def mouse_hole(yard):
    across(yard, 0, 0, 4)
    yard.fill((0, 0, 5), (1, 1, 6), yard.app.blocks.add("slab", shape="slab")(half="top"))
    return vx.Character(width=0.2, height=0.3, step_height=0.1)


COURSES = [jumps_and_drops, slabs_and_stairs, ladders, moat, dive, doorway, plank]


@pytest.mark.parametrize(("speed", "count"), [(2.5, 1), (15, 1), (7, 4)])
@pytest.mark.parametrize("course", [*COURSES, wide_gate, mouse_hole], ids=lambda f: f.__name__)
def test_it_crosses(yard, course, speed, count):
    crowd = ghosts(yard, count, course(yard), goal=EAST, speed=speed, stop_distance=0)
    yard.arrive(crowd, 40, lambda: np.testing.assert_array_equal(yard.states(crowd).stuck, False))
    assert np.abs(yard.places(crowd) - EAST).max() < 0.05


@pytest.mark.parametrize("course", COURSES, ids=lambda f: f.__name__)
def test_a_crowd_crosses(yard, course):
    crowd = yard.crowd(block_of(9, (-7.5, 0, -1.5), 3), course(yard), goal=EAST, speed=5)
    yard.arrive(crowd, 40)
    assert (yard.places(crowd)[:, 0] > 3).all() and (yard.places(crowd)[:, 1] == 0).all()


@pytest.mark.parametrize("course", [ladders, moat], ids=lambda f: f.__name__)
def test_it_stays_at_a_goal_on_a_ladder_or_in_water(yard, course):
    goal = (-1.5, 3, 3.5) if course is ladders else (0.5, -3, 0.5)
    agent = yard.agent(WEST, course(yard), goal=goal, stop_distance=0.3)
    yard.arrive(agent)
    yard.play(2)
    assert math.dist(yard.place(agent), goal) < 0.5 and yard.state(agent).arrived


def test_on_ice_it_brakes_in_time(yard):
    plank(yard)
    yard.arrive(yard.agent(WEST, vx.Character(acceleration=4), goal=EAST, speed=8), 30)


def test_max_drop(yard):
    yard.fill((-8, 0, -8), (0, 5, 8))
    timid, bold = (yard.agent((-4, 5, z), goal=EAST, max_drop=d) for z, d in ((0, 3), (3, 5)))
    yard.arrive(bold)
    assert yard.state(timid).unreachable
    yard.world.get_mut(timid, vx.NavAgent).max_drop = 6
    yard.arrive(timid)


@alone_and_shared
@pytest.mark.parametrize("height", [0.8, 1.8])
def test_only_those_that_open_doors_get_through_one(yard, count, height):
    doorway(yard)
    cells, blocks, voxels = [(0, 0, 4), (0, 1, 4)], yard.app.blocks, yard.app.voxels
    opened = voxels.get_many(cells)
    voxels.set_many(cells, blocks.with_state(opened, open=False))
    zombies = ghosts(yard, count, goal=EAST)
    yard.until(lambda: yard.states(zombies).unreachable.all(), 1)
    guards = ghosts(yard, count, vx.Character(height=height), goal=EAST, opens_doors=True)
    yard.until(lambda: voxels.get(*cells[0]) == opened[0])
    assert yard.places(guards)[0, 0] > -1 and voxels.get(*cells[1]) == opened[1]
    yard.arrive([*guards, *zombies])


@alone_and_shared
def test_edits_close_and_open_the_way(yard, count):
    across(yard, 0, 0, 4)
    yard.fill((0, 0, 0), (1, 4, 1), 0)
    crowd = ghosts(yard, count, goal=EAST)
    yard.play(0.7)
    across(yard, 0, 0, 4)
    yard.until(lambda: yard.states(crowd).unreachable.all(), 0.5)
    yard.fill((0, 0, -7), (1, 4, -6), 0)
    yard.until(lambda: not yard.states(crowd).unreachable.any(), 0.5)
    yard.arrive(crowd, 7)


@alone_and_shared
def test_it_takes_a_shortcut_that_opens(voxolith_app, count):
    yard = Yard(voxolith_app, 40)
    yard.fill((0, 0, -40), (1, 4, 38))
    crowd = ghosts(yard, count, start=(-6.5, 0, -30), goal=(6.5, 0, -30))
    yard.play(0.5)
    yard.fill((0, 0, -32), (1, 4, -28), 0)
    yard.arrive(crowd, 11)


@alone_and_shared
@pytest.mark.parametrize("hazard", ["pit", "lava"])
def test_it_does_not_walk_into_what_has_just_appeared(yard, count, hazard):
    lava = yard.app.blocks.add("lava")
    yard.app.navigation.set_cost(lava, math.inf)
    crowd = ghosts(yard, count, goal=EAST, speed=6)
    yard.until(lambda: yard.places(crowd)[0, 0] > -1)
    yard.fill((0, -1, -3), (2, 0, 4), 0 if hazard == "pit" else lava)

    def keeps_off():
        x, y, z = yard.places(crowd)[0]
        assert y == 0 and not (0.3 < x < 1.7 and -2.7 < z < 3.7)

    yard.arrive(crowd, 5, keeps_off)


@alone_and_shared
@pytest.mark.parametrize("size", [(1, 1.2, 16), (1, 3, 1), (1, 3, 6)], ids=str)
def test_it_gets_over_or_round_a_collider(yard, count, size):
    yard.world.spawn(vx.Collider.box(size), Transform3D((0, size[1] / 2, 0.5)))
    crowd = ghosts(yard, count, goal=EAST)
    yard.arrive(crowd, 25)
    assert not yard.states(crowd).stuck.any()


@alone_and_shared
def test_it_says_when_it_is_stuck_and_when_it_is_free(yard, count):
    wall = yard.world.spawn(vx.Collider.box((1, 6, 40)), Transform3D((0, 3, 0)))
    crowd = ghosts(yard, count, goal=EAST)
    assert yard.until(lambda: yard.states(crowd).stuck.all(), 8) > 3
    yard.play(8, lambda: np.testing.assert_array_equal(yard.states(crowd).stuck, True))
    assert not yard.states(crowd).unreachable.any() and (yard.places(crowd)[:, 1] >= 0).all()
    yard.world.despawn(wall)
    yard.until(lambda: not yard.states(crowd).stuck.any(), 4)
    yard.arrive(crowd)


@alone_and_shared
def test_thrown_or_moved_it_goes_on_from_where_it_lands(yard, count):
    yard.fill((-8, 0, 3), (4, 2, 4))
    crowd = ghosts(yard, count, goal=EAST)
    yard.play(0.5)
    yard.world.batch_set(crowd, Transform3D((-6.5, 0, 6.5)))
    yard.play(0.5)
    yard.world.batch_set(crowd, vx.Character(velocity=(0, 14, -8)))
    yard.arrive(crowd, 6, lambda: np.testing.assert_array_equal(yard.states(crowd).stuck, False))


@pytest.mark.parametrize("rate", [20, 144])
@pytest.mark.parametrize("course", [jumps_and_drops, ladders, dive], ids=lambda f: f.__name__)
def test_other_fixed_steps(yard, course, rate):
    yard.world.resources[Time].fixed_step = 1 / rate
    yard.arrive(yard.agent(WEST, course(yard), goal=EAST, speed=5), 15)
