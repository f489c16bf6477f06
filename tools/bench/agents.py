"""A fixed step of 1,000 agents on the walled hills, against the same characters walking straight.

Each figure is the mean over the whole run, with every search in it, from a cold graph.
"""

from collections.abc import Callable, Iterator
from time import perf_counter

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tools.bench._harness import Row, at_most, show

COUNT, SIDE, STEP = 1000, 160, 1 / 60
Step = Callable[[int], object]


def heights(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    return np.floor(16 + 8 * np.sin(x / 19) * np.cos(z / 13))


def walled_hills(app: vx.App) -> None:
    x, y, z = np.ogrid[:SIDE, :32, :SIDE]
    walls = (x % 16 == 8) & ((z + 16 * (x // 16)) % 32 >= 4)
    stone = app.voxels.palette.add("#999999")
    app.voxels.write((0, 0, 0), ((y < heights(x, z) + 4 * walls) * stone).astype(np.uint16))


def places(rng: np.random.Generator, count: int) -> np.ndarray:
    """Return random places on the ground between the walls, well inside the edge."""
    x, z = rng.integers(16, SIDE - 16, (2, count))
    x += x % 16 == 8
    return np.column_stack([x + 0.5, heights(x, z), z + 0.5])


def walking(app: vx.App) -> Step:
    """They walk along the walls, so that none is stopped, and turn round before the edge."""
    walk = vx.Character(walk=(0, 0, 3))
    crowd = app.world.batch_spawn(COUNT, walk, Transform3D(places(np.random.default_rng(0), COUNT)))

    def step(tick: int) -> None:
        if tick % 240 == 239:
            characters = app.world.gather(crowd, vx.Character)
            characters.walk = -characters.walk
            app.world.batch_set(crowd, characters)

    return step


def chasing(app: vx.App) -> Step:
    """The target runs up and down between two walls, faster than they do."""
    world, start = app.world, places(np.random.default_rng(0), COUNT)
    target = world.spawn(vx.Character, Transform3D((80.5, 30, 60.5)))
    crowd = world.batch_spawn(COUNT, vx.NavAgent(target=target), Transform3D(start))

    def step(tick: int) -> None:
        if tick % 480 == 0:
            world.get_mut(target, vx.Character).walk = (0, 0, -4.5 if tick // 480 % 2 else 4.5)
        if tick == 1799:
            agents = world.gather(crowd, vx.NavAgent)
            now = world.gather(crowd, Transform3D).position
            before, after = (np.abs(feet[:, 0] - 80.5).mean() for feet in (start, now))
            assert after < before / 3 and not (agents.unreachable | agents.stuck).any()

    return step


def wandering(app: vx.App) -> Step:
    """Each has a goal of its own within 16 cells, and gets another soon after it arrives."""
    world, rng = app.world, np.random.default_rng(0)
    homes = places(rng, COUNT)
    crowd = world.batch_spawn(COUNT, vx.NavAgent(goal=homes), Transform3D(homes))

    def step(tick: int) -> None:
        if tick % 30 == 0:
            agents = world.gather(crowd, vx.NavAgent)
            x, z = (homes[:, ::2] + rng.integers(-15, 16, (COUNT, 2))).T
            goals = np.column_stack([x, heights(x // 1, z // 1), z])
            done = agents.arrived | agents.unreachable
            agents.goal = np.where(done[:, None], goals, agents.goal)
            world.batch_set(crowd, agents)

    return step


def measure(
    *games: Callable[[vx.App], Step], steps: int = 1800, clock: Callable[[], float] = perf_counter
) -> np.ndarray:
    """Return the seconds of each game's every update. They take turns, a second at a time."""
    apps = [vx.App(headless=True) for _ in games]
    times = np.zeros((len(games), steps))
    try:
        with vx.App(headless=True) as spare:
            spare.warm_up()
        for app in apps:
            walled_hills(app)
        scripts = [game(app) for game, app in zip(games, apps, strict=True)]
        for first in range(0, steps, 60):
            for app, script, spent in zip(apps, scripts, times, strict=True):
                for tick in range(first, min(first + 60, steps)):
                    script(tick)
                    start = clock()
                    app.world.update(STEP)
                    spent[tick] = clock() - start
    finally:
        for app in apps:
            app.close()
    return times


def rows() -> Iterator[Row]:
    straight, chase, wander = measure(walking, chasing, wandering)
    peer = "the same characters walking straight"
    yield at_most("1,000 agents chase one moving target", chase.mean(), peer, straight.mean(), 4)
    yield Row("their slowest step in a hundred", show(np.percentile(chase, 99)))
    ratio = wander.mean() / straight.mean()
    yield Row("1,000 agents with goals of their own", f"{show(wander.mean())}, {ratio:.2f}x {peer}")
