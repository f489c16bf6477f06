"""Paths across walled hills against Luanti's server, and what repairs and flow fields cost."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import voxolith as vx
from tools.bench._harness import Row, faster, race, show
from tools.bench.peers.luanti_server import find_server, run_mod
from voxolith.navigation import FOUND, FlowField, Profile

SIDE, TOP = 160, 40
_X, _Z = np.ogrid[:SIDE, :SIDE]
WALLS = (_X % 16 == 8) & ((_Z + 16 * (_X // 16)) % 32 >= 4)
HEIGHTS = np.floor(16 + 8 * np.sin(_X / 19) * np.cos(_Z / 13)).astype(int) + 4 * WALLS
TRIPS = {"corners": "from corner to corner", "sides": "from side to side"}


def build_hills(voxels: vx.BrickWorld) -> None:
    stone = voxels.palette.add("#888888")
    voxels.write((0, 0, 0), (np.arange(TOP)[:, None] < HEIGHTS[:, None, :]) * stone)


def on_ground(x: float, z: float) -> tuple[float, float, float]:
    return x + 0.5, float(HEIGHTS[int(x), int(z)]), z + 0.5


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def trip_rows(app: vx.App, name: str, trips: list[Any]) -> Iterator[Row]:
    """Time each of Luanti's trips with the land cached and without. No path is ever cached."""
    navigation, graph = app.navigation, app.navigation.graph(Profile.of())
    ends = [(on_ground(*it["ends"][:2]), on_ground(*it["ends"][2:])) for it in trips]
    for pair, trip in zip(ends, trips, strict=True):
        path = navigation.find_path(*pair)
        assert path is not None and trip["cells"], trip
        assert np.array_equal(path[[0, -1]], pair)
        assert np.linalg.norm(np.diff(path[:, ::2], axis=0), axis=1).sum() < trip["cells"]
    warm = [cpu_seconds(partial(navigation.find_path, *pair)) for pair in ends]
    cold = []
    for pair in ends:
        graph.clear()
        cold.append(cpu_seconds(partial(navigation.find_path, *pair)))
    theirs = statistics.median(trip["seconds"] for trip in trips)
    yield faster(
        f"a path {name} of the walled hills", statistics.median(warm), "Luanti", theirs, 20
    )
    yield faster("the same with nothing cached", statistics.median(cold), "Luanti", theirs, 1)


def own_rows(app: vx.App) -> Iterator[Row]:
    navigation, voxels = app.navigation, app.voxels
    start, goal, cell = on_ground(16, 16), on_ground(144, 144), (80, int(HEIGHTS[80, 80]), 80)

    def edit_and_find() -> None:
        voxels.set(*cell, 1 - voxels.get(*cell))
        navigation.find_path(start, goal)

    field = FlowField(navigation.graph(Profile.of()))
    places = np.random.default_rng(0).permutation(np.argwhere(~WALLS))[:1000]
    followers, targets = np.array([on_ground(*it) for it in places]), [start, goal]

    def sweep() -> None:
        targets.reverse()
        field.advance(targets[0], followers, SIDE * SIDE)

    find = partial(navigation.find_path, start, goal)
    times = race(find, edit_and_find, sweep, partial(field.legs, followers))
    assert (field.legs(followers).status == FOUND).all()
    yield Row("a path, and one after an edit on its way", f"{show(times[0])}, {show(times[1])}")
    yield Row("a flow field over all the hills", show(times[2]))
    yield Row("the next leg for each of its 1,000 followers", show(times[3]))


def rows() -> Iterator[Row]:
    with vx.App(headless=True) as app:
        build_hills(app.voxels)
        if (server := find_server()) is None:
            yield Row("paths across the walled hills", "Luanti's server is not installed")
        else:
            results = run_mod(server, "paths")
            assert results["corners"][0]["cells"] == 257
            for key, name in TRIPS.items():
                yield from trip_rows(app, name, results[key])
        yield from own_rows(app)
