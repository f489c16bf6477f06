"""Targets, goals and flags, and what happens when they make no sense."""

import logging
import math
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import tecs
import voxolith as vx
from tecs import Disabled, Transform3D
from tests.agents import STEP, Yard, block_of
from tests.corpus import ROOT

pytestmark = pytest.mark.voxolith(headless=True)
# One agent has a search of its own, and five share a flow field.
alone_and_shared = pytest.mark.parametrize("count", [1, 5])


@pytest.fixture
def yard(voxolith_app):
    return Yard(voxolith_app)


def chasers(yard, count, **settings):
    return yard.crowd(block_of(count, (-8.5, 0, -4.5), 1, 1.5), avoids=False, **settings)


@alone_and_shared
@pytest.mark.parametrize("stop", [0, 1, 5])
def test_it_stops_just_within_the_distance_and_stays(yard, count, stop):
    goal = (7.3, 0, 2.9)
    crowd = chasers(yard, count, goal=goal, stop_distance=stop)
    seconds = yard.arrive(crowd)
    assert seconds == approx((math.dist(goal, (-8.5, 0, -4.5)) - stop) / 3, rel=0.12)
    yard.play(0.2)
    stood = yard.places(crowd)
    assert np.linalg.norm(stood - goal, axis=1) == approx(stop - 0.06 * bool(stop), abs=0.07)
    yard.play(0.5)
    assert (yard.places(crowd) == stood).all() and yard.states(crowd).arrived.all()


@alone_and_shared
def test_a_goal_behind_a_wall_is_not_reached_through_it(yard, count):
    yard.fill((0, 0, -12), (1, 3, 6))
    crowd = chasers(yard, count, goal=(1.5, 0, -4.5), stop_distance=3)
    yard.arrive(crowd)
    assert (yard.places(crowd)[:, 0] > 1).all()


def test_with_no_orders_it_stands_and_a_target_comes_before_a_goal(yard):
    agent = yard.agent((0.5, 0, 0.5), vx.Character(walk=(3, 0, 0)))
    yard.play(0.3)
    assert yard.place(agent).tolist() == [0.5, 0, 0.5] and yard.state(agent) == vx.NavAgent()
    target = yard.world.spawn(Transform3D((5, 0, 0.5)))
    yard.world.set(agent, vx.NavAgent(target=target, goal=(-5, 0, 0.5)))
    yard.arrive(agent)
    assert yard.place(agent)[0] == approx(4, abs=0.15)
    yard.world.get_mut(agent, vx.NavAgent).target = 0
    yard.play(STEP)
    assert not yard.state(agent).arrived
    yard.world.get_mut(agent, vx.NavAgent).goal = vx.NavAgent.NO_GOAL
    yard.play(0.5)
    assert yard.place(agent)[0] == approx(4, abs=0.15) and yard.state(agent) == vx.NavAgent()


@alone_and_shared
def test_a_dead_target_stops_its_agents(yard, count):
    target = yard.world.spawn(Transform3D((9, 0, 0)))
    crowd = chasers(yard, count, target=target, goal=(0, 0, 9))
    yard.play(1)
    yard.world.despawn(target)
    yard.world.spawn(Transform3D((9, 0, 0)))  # in the dead one's slot
    yard.play(0.1)
    stood = yard.places(crowd)
    yard.play(1)
    states = yard.states(crowd)
    assert (stood[:, 0] > -7).all() and (yard.places(crowd) == stood).all()
    assert not (states.arrived | states.unreachable | states.stuck).any()


@alone_and_shared
@pytest.mark.parametrize(
    "goal", [(4.5, 1, 4.5), (0, 30, 0), (500, 0, 0), (1e300, 0, 0), (-4.5, 0, 8.5)], ids=str
)
def test_a_goal_that_cannot_be_reached(yard, count, goal):
    yard.fill((2, 0, 2), (8, 5, 8))
    yard.fill((-6, 0, 7), (-3, 4, 10))
    yard.fill((-5, 0, 8), (-4, 4, 9), 0)
    crowd = chasers(yard, count, goal=goal)
    before = yard.places(crowd)
    yard.until(lambda: yard.states(crowd).unreachable.all(), 0.5)
    yard.play(0.6, lambda: np.testing.assert_array_equal(yard.states(crowd).unreachable, True))
    assert (yard.places(crowd) == before).all()
    yard.world.batch_set(crowd, vx.NavAgent(goal=(-8, 0, -8), avoids=False))
    yard.play(STEP)
    assert not yard.states(crowd).unreachable.any()
    yard.arrive(crowd)


@alone_and_shared
def test_it_keeps_up_with_a_target_that_runs_and_jumps(yard, count):
    yard.fill((-2, 0, -2), (2, 3, 2))
    target = yard.world.spawn(vx.Character, Transform3D((6, 0, 0)))
    crowd, gaps = chasers(yard, count, target=target, speed=4), []

    def circle():
        x, _, z = yard.place(target)
        body = yard.world.get_mut(target, vx.Character)
        body.walk, body.jump = np.array((-z, 0, x)) * 3 / math.hypot(x, z), True
        gaps.append(np.linalg.norm((yard.places(crowd) - (x, 0, z)), axis=1).max())
        assert not (yard.states(crowd).unreachable | yard.states(crowd).stuck).any()

    yard.play(10.5, circle)
    assert max(gaps[-120:]) < 1.6


@alone_and_shared
def test_it_waits_beneath_a_flying_target_and_turns_to_one_that_leaps(yard, count):
    target = yard.world.spawn(Transform3D((-2, 20, 0)))
    crowd = chasers(yard, count, target=target)
    yard.arrive(crowd)
    assert np.linalg.norm(yard.places(crowd) - (-2, 0, 0), axis=1).max() <= 1
    yard.world.set(target, Transform3D((9, 0, 9)))
    yard.play(STEP)
    assert not yard.states(crowd).arrived.any()
    yard.arrive(crowd, 5.5)


@alone_and_shared
def test_a_goal_may_be_moved_every_step(yard, count):
    crowd, goal = chasers(yard, count, speed=5), np.array([5.0, 0, -9])

    def move():
        goal[2] += 2 * STEP
        for rows in yard.world.new_query(vx.NavAgent):
            rows.get_mut(vx.NavAgent).goal = goal

    yard.play(6, move)
    assert np.linalg.norm(yard.places(crowd) - goal, axis=1).max() < 1.5


def test_many_targets_sizes_and_archetypes_at_once(yard):
    world, rng = yard.world, np.random.default_rng(0)
    spots = rng.uniform(-10, 10, (20, 3)) * (1, 0, 1)
    targets = world.batch_spawn(20, Transform3D(spots))
    bodies = vx.Character(width=rng.uniform(0.5, 0.7, 100), height=rng.uniform(1.6, 1.9, 100))
    starts = rng.uniform(-10, 10, (100, 3)) * (1, 0, 1)
    crowd = yard.crowd(starts, bodies, target=targets.repeat(5), avoids=False, speed=8)
    yard.play(0.3)
    world.batch_set(crowd[::3], tecs.Name("renamed"))
    world.batch_set(crowd[::7], tecs.TTL(99))
    world.batch_despawn(crowd[:10])
    yard.arrive(crowd[10:], 5)
    assert np.linalg.norm(yard.places(crowd[10:]) - spots.repeat(5, 0)[10:], axis=1).max() <= 1


def test_it_faces_where_it_goes_and_then_its_target(yard):
    target = yard.world.spawn(Transform3D((-6, 0, -6)))
    agent, still = (
        yard.agent((0, 0, 0), target=target, turn_speed=s, avoids=False) for s in (6, 0)
    )

    def yaw(entity):
        _, sin, _, cos = yard.world.get(entity, Transform3D).rotation
        return math.remainder(2 * math.atan2(sin, cos), math.tau)

    yard.until(lambda: yaw(agent) != 0)
    assert yaw(agent) == approx(-6 * STEP, rel=1e-3)
    yard.play(1)
    assert yaw(agent) == approx(-0.75 * math.pi, abs=0.02) and yaw(still) == 0
    yard.arrive(agent)
    yard.play(0.2)
    yard.world.set(target, Transform3D(yard.place(agent) + (0.5, 0, 0)))
    yard.play(1)
    assert yaw(agent) == approx(math.pi / 2, abs=0.02)


def test_removing_or_disabling_it_stops_the_character(yard):
    one, other = (yard.agent((-8, 0, z), goal=(8, 0, z)) for z in (0, 4))
    yard.play(1)
    yard.world.remove(one, vx.NavAgent)
    yard.world.set(other, Disabled)
    yard.play(1)
    assert yard.places([one, other])[:, 0] == approx(-5.1, abs=0.3)
    yard.world.remove(other, Disabled)
    yard.arrive(other)


def test_with_no_speed_it_stands_and_is_not_stuck(yard):
    agent = yard.agent((0, 0, 0), goal=(8, 0, 0), speed=0)
    yard.play(4)
    assert yard.place(agent).tolist() == [0, 0, 0]
    assert yard.state(agent) == vx.NavAgent(goal=(8, 0, 0), speed=0)


BAD = [
    ("speed", -1),
    ("speed", math.nan),
    ("speed", math.inf),
    ("stop_distance", math.nan),
    ("max_drop", -1),
    ("turn_speed", math.nan),
    ("spacing", -0.5),
    ("target", -3),
    ("goal", (math.nan,) * 3),
    ("goal", (0, math.inf, 0)),
]


@pytest.mark.parametrize(("name", "value"), BAD, ids=str)
def test_a_bad_value_raises_once_and_the_game_goes_on(yard, name, value):
    with pytest.raises(ValueError, match=f"NavAgent's {name}"):
        vx.NavAgent(**{name: value})
    bad, good = (yard.agent((0, 0, z), goal=(3, 0, z)) for z in (0, 4))
    setattr(yard.world.get_mut(bad, vx.NavAgent), name, value)
    with pytest.raises(ValueError, match=f"NavAgent {bad} had {name}"):
        yard.play(STEP)
    assert np.array_equal(getattr(yard.state(bad), name), getattr(vx.NavAgent(), name))
    yard.arrive(good)


@alone_and_shared
@pytest.mark.parametrize("name", ["position", "width", "velocity"])
def test_a_bad_character_is_reported_by_the_controller(yard, count, name):
    crowd = chasers(yard, count, goal=(-3, 0, 0))
    yard.play(0.2)
    component = yard.world.get_mut(crowd[0], Transform3D if name == "position" else vx.Character)
    setattr(component, name, getattr(component, name) * math.nan)
    with pytest.raises(ValueError, match=f"Character {crowd[0]} had {name}"):
        yard.play(STEP)
    yard.arrive(crowd)


@alone_and_shared
@pytest.mark.parametrize("parts", [(), (Transform3D((0, math.nan, 0)),)], ids=["none", "nan"])
def test_a_target_with_no_place_is_unreachable(yard, count, parts, caplog):
    target = yard.world.spawn(tecs.Name("lost"), *parts)
    crowd = chasers(yard, count, target=target)
    with caplog.at_level(logging.WARNING):
        yard.play(0.2)
    assert yard.states(crowd).unreachable.all()
    assert [f"Entity {target}" in record.message for record in caplog.records] == [True]
    yard.world.set(target, Transform3D((-3, 0, 0)))
    yard.arrive(crowd)


def test_a_game_with_no_agents_loads_none_of_their_kernels():
    game = (
        "import sys, voxolith as vx; app = vx.App(headless=True); app.step()\n"
        "print([name for name in sys.modules if 'navigation' in name and 'kernels' in name])"
    )
    done = subprocess.run([sys.executable, "-c", game], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
