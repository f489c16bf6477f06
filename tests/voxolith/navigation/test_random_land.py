"""The graph against a plain search, the real controller, and itself made afresh."""

from types import SimpleNamespace

import numpy as np
import pytest

import voxolith as vx
from tecs import World
from tests.navigation import CHARACTERS, SIDE, TOP, CellSearch, PlainSearch, random_land, walk
from voxolith import navigation
from voxolith.navigation import FOUND, FlowField, Move, Navigation, PathBatch, Profile
from voxolith.physics import characters


def still_world(voxels=None):
    """Return a world without block rules, so that its water stays where it is put."""
    world = World()
    world.resources.add(voxels or vx.BrickWorld())
    characters.plugin(world)
    navigation.plugin(world)
    resources = world.resources
    return SimpleNamespace(
        world=world, voxels=resources[vx.BrickWorld], navigation=resources[Navigation]
    )


def answered(graph, starts, goals):
    batch = PathBatch(graph, starts, goals, fall=TOP)
    batch.advance()
    return batch


def scattered(random, count):
    """Return starts and goals, high and low, of which some are in rock."""
    return np.floor(random.uniform(0, (SIDE, TOP, SIDE), (2, count, 3))) + (0.5, 0, 0.5)


@pytest.mark.parametrize("shapes", [False, True])
@pytest.mark.parametrize("name", CHARACTERS)
def test_a_path_exists_exactly_when_a_plain_search_finds_one(name, shapes):
    game, character, seed = (
        still_world(),
        vx.Character(**CHARACTERS[name]),
        len(name) + ord(name[-1]),
    )
    random_land(game.voxels, seed, shapes=shapes)
    max_drop = 1 + seed % 3
    plain = PlainSearch(game.voxels, character, max_drop)
    places = list(plain.places())
    graph = game.navigation.graph(Profile.of(character, max_drop=max_drop))
    outcomes = set()
    for start in places[:: len(places) // 5]:
        distances = plain.distances(start)
        batch = answered(graph, [start] * len(places), places)
        assert (batch.status == FOUND).tolist() == [place in distances for place in places]
        outcomes.update(batch.status.tolist())
        for place, first, end in zip(places, batch.offsets, batch.offsets[1:], strict=False):
            if end > first:
                assert batch.points[[first, end - 1]].tolist() == [list(start), list(place)]
    assert FOUND in outcomes and (len(outcomes) == 2 or name == "giant")


@pytest.mark.parametrize("name", ["usual", "small", "tall", "no jump"])
def test_a_path_by_ladders_and_water_exists_exactly_when_a_plain_search_finds_one(name):
    character, outcomes, moves = vx.Character(**CHARACTERS[name]), set(), set()
    for seed in (1, 6, 8, 14):
        game, max_drop = still_world(), 1 + seed % 3
        random_land(game.voxels, seed, aids=True)
        plain = CellSearch(game.voxels, character, max_drop)
        cells = plain.places()
        places = np.add(cells, (0.5, 0, 0.5))
        graph = game.navigation.graph(Profile.of(character, max_drop=max_drop))
        for start in range(0, len(cells), len(cells) // 5):
            reached = plain.reached(cells[start])
            batch = answered(graph, [places[start]] * len(places), places)
            assert (batch.status == FOUND).tolist() == [cell in reached for cell in cells]
            outcomes.update(batch.status.tolist())
            moves.update(batch.moves.tolist())
    assert len(outcomes) == 2 and {Move.CLIMB, Move.SWIM} <= moves


@pytest.mark.parametrize(
    ("seed", "options"),
    list(enumerate([*CHARACTERS.values(), {"width": 0.75}, {"width": 1.0, "height": 1.0}])),
)
def test_the_controller_walks_every_path(seed, options):
    game = still_world()
    random_land(game.voxels, seed, shapes=seed != 4, aids=seed % 3 != 1)
    graph = game.navigation.graph(Profile.of(vx.Character(**options)))
    batch = answered(graph, *scattered(np.random.default_rng(seed), 300))
    assert (batch.status == FOUND).sum() > 20
    assert walk(game, batch, options) == []


@pytest.mark.parametrize("name", ["usual", "small", "wide", "giant"])
def test_a_repaired_graph_answers_like_a_fresh_one(name):
    game, random = still_world(), np.random.default_rng(len(name))
    origin = np.array((-7, 28, -5))  # across tiles and layers
    random_land(game.voxels, len(name), shapes=True, aids=True, origin=origin)
    profile = Profile.of(vx.Character(**CHARACTERS[name]))
    graph = game.navigation.graph(profile)
    field, found = FlowField(graph), 0
    for _ in range(25):
        for _ in range(random.integers(1, 4)):
            lo = origin + random.integers(0, (SIDE, 8, SIDE))
            value = random.choice([0, 0, 1, random.integers(1, len(game.voxels.palette))])
            game.voxels.fill(vx.Box(lo, lo + random.integers(1, 3, 3)), value)
        starts, goals = scattered(random, 80) + origin
        fresh_graph = still_world(game.voxels).navigation.graph(profile)
        repaired, fresh = answered(graph, starts, goals), answered(fresh_graph, starts, goals)
        for part in ("status", "offsets", "points", "moves"):
            assert np.array_equal(getattr(repaired, part), getattr(fresh, part))
        field.advance(goals[0], starts, 10**6, fall=TOP)
        reaches = answered(fresh_graph, starts, [goals[0]] * len(starts)).status
        assert np.array_equal(field.legs(starts).status, reaches)
        found += (fresh.status == FOUND).sum()
    assert found > 200


def test_paths_are_the_same_far_from_the_origin():
    found = []
    for origin in [(0, 0, 0), (2**30 + 3, -(2**30) + 29, -(2**31) + 2005)]:
        game = still_world()
        random_land(game.voxels, 5, shapes=True, aids=True, origin=origin)
        graph = game.navigation.graph(Profile.of())
        batch = answered(graph, *scattered(np.random.default_rng(5), 200) + origin)
        found.append(batch.points - origin)
    assert len(found[0]) > 200
    np.testing.assert_allclose(*found, atol=1e-6)
