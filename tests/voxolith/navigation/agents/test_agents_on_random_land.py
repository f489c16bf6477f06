"""The real controller walks every path that is found, steered by an agent or very plainly."""

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tests.agents import STEP
from tests.navigation import CHARACTERS, SIDE, TOP, random_land

pytestmark = pytest.mark.voxolith(headless=True)
LANDS = {"cubes": {}, "shapes": {"shapes": True}, "all": {"shapes": True, "aids": True}}


def make_land(app, seed, land):
    random_land(app.voxels, seed, **LANDS[land])
    app.block_rules.enabled = False  # or the water would run off the edge


def journeys(app, seed, options, goals, starts):
    """Return starts, goals and paths or None, between places at which such characters land."""
    rng, world, count = np.random.default_rng(seed), app.world, goals * (starts + 1)
    drops = rng.uniform((1, TOP, 1), (SIDE - 1, TOP, SIDE - 1), (count, 3))
    landing = world.batch_spawn(count, vx.Character(**options), Transform3D(drops))
    for _ in range(6):
        world.update(1 / 6)
    places = world.gather(landing, Transform3D).position
    world.batch_despawn(landing)
    ends = places[goals:], places[:goals].repeat(starts, axis=0)
    character = vx.Character(**options)
    paths = [
        app.navigation.find_path(*pair, character=character) for pair in zip(*ends, strict=True)
    ]
    return *ends, paths


def failures_of_agents(app, seed, land, names, speed):
    """Some share a goal and some have one of their own. Returns what went wrong, and the trips."""
    make_land(app, seed, land)
    world, trips = app.world, []
    for name in names:
        for goals, starts in ((2, 4), (6, 1)):
            found = journeys(app, seed + goals, CHARACTERS[name], goals, starts)
            trips += [(name, *trip) for trip in zip(*found, strict=True)]
    crowd = [
        world.spawn(
            vx.NavAgent(goal=goal, speed=speed, stop_distance=0, avoids=False),
            vx.Character(**CHARACTERS[name]),
            Transform3D(start),
        )
        for name, start, goal, _ in trips
    ]
    has_path = np.array([path is not None for *_, path in trips])
    for _ in range(200):
        world.update(1 / 6)
        agents = world.gather(crowd, vx.NavAgent)
        if (agents.arrived | agents.unreachable).all():
            break
    places = world.gather(crowd, Transform3D).position
    ends = np.array([start if path is None else path[-1] for _, start, _, path in trips])
    right = np.where(has_path, agents.arrived, agents.unreachable)
    right &= ~has_path | (np.linalg.norm(places - ends, axis=1) < 0.4)
    return [(crowd[i], *trips[i][:3], places[i]) for i in np.flatnonzero(~right)], has_path


def failures_of_a_plain_follower(app, seed, land, name, speed=3.0, near=0.1):
    """It heads for each point in turn, and jumps while that is higher."""
    make_land(app, seed, land)
    world, body = app.world, vx.Character(**CHARACTERS[name])
    paths = [path for path in journeys(app, seed, CHARACTERS[name], 24, 1)[2] if path is not None]
    if not paths:
        return [], 0
    points, ends = np.concatenate(paths), np.cumsum([len(path) for path in paths])
    aim = np.append(0, ends[:-1])
    world.batch_spawn(len(paths), body, Transform3D(points[aim]))
    (rows,) = world.new_query(vx.Character).archetypes
    waited = np.zeros(len(paths))
    while ((going := aim < ends) & (waited < 10)).any():
        character, feet = rows.get_mut(vx.Character), rows.get(Transform3D).position
        way = points[np.minimum(aim, ends - 1)] - feet
        flat = np.hypot(way[:, 0], way[:, 2])
        pace = np.minimum(speed, flat * 20) / np.maximum(flat, 1e-9) * going
        character.walk[:] = way * (1, 0, 1) * pace[:, None]
        character.jump[:] = going & (way[:, 1] > 0.1)
        there = going & (flat < near) & (np.abs(way[:, 1]) < 0.1)
        aim, waited = aim + there, np.where(there, 0, waited + STEP)
        world.update(STEP)
    feet = rows.get(Transform3D).position
    return [(*points[aim[i] - 1 : aim[i] + 1], feet[i]) for i in np.flatnonzero(going)], len(paths)


@pytest.mark.parametrize(("seed", "speed"), [(0, 3), (1, 8)])
@pytest.mark.parametrize("land", LANDS)
def test_agents_arrive_exactly_where_there_is_a_path(voxolith_app, land, seed, speed):
    failures, has_path = failures_of_agents(voxolith_app, seed, land, CHARACTERS, speed)
    assert failures == [] and 0.2 < has_path.mean() < 1


@pytest.mark.parametrize("name", ["usual", "small", "wide", "giant"])
@pytest.mark.parametrize("land", ["cubes", "shapes"])
def test_a_plain_follower_walks_every_path(voxolith_app, land, name):
    failures, count = failures_of_a_plain_follower(voxolith_app, 2, land, name)
    assert failures == [] and count > 3
