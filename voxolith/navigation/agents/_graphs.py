"""Chooses the graph of the land on which each agent plans."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...physics.characters import Character
from .._graph import NavGraph
from .._navigation import Navigation
from .._profile import Profile
from ._layout import BUILD
from ._table import AgentTable

_MOST_EXACT = 8  # builds; any more are rounded, so that a crowd of random sizes shares a few
_COLUMNS = (*BUILD, "max_drop", "opens_doors")
Build = tuple[float, ...]


def _rounded(builds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return builds that are a little larger and weaker, so that their ways are safe to take."""
    given = dict(zip(_COLUMNS, builds.T, strict=True))
    for name, grain in (("width", 1 / 8), ("height", 1 / 4), ("gravity", 2), ("drift_speed", 1)):
        given[name] = np.ceil(given[name] / grain) * grain
    for name in ("step_height", "jump_speed", "swim_speed", "climb_speed", "max_drop"):
        coarse = np.floor(given[name] * 2) / 2
        given[name] = np.where(coarse > 0, coarse, np.floor(given[name] * 16) / 16)
    return np.column_stack(list(given.values()))


class Graphs:
    """`graphs[agent.graph]` is an agent's, and `revisions` has each one's as of the last `sync`."""

    def __init__(self, navigation: Navigation) -> None:
        self._navigation = navigation
        self.graphs: dict[int, NavGraph] = {}
        self.revisions = np.zeros(1, np.int64)
        self._numbers: dict[Build, int] = {}

    def assign(self, table: AgentTable) -> None:
        """Give a graph to each agent that has none. One with an invalid character keeps none."""
        agents = table.agents
        self.release(table)
        rows = np.flatnonzero(agents["graph"] < 0)
        builds = np.column_stack([agents[name][rows] for name in _COLUMNS]).astype(np.float64)
        if (builds == builds[0]).all():
            distinct, which = builds[:1], np.zeros(len(rows), np.intp)
        else:
            distinct, which, counts = np.unique(
                builds, axis=0, return_inverse=True, return_counts=True
            )
            order = np.argsort(-counts, kind="stable")  # the commonest are kept exact
            distinct, which = distinct[order], np.argsort(order)[which.ravel()]
        numbers = np.array([self._number(build, _MOST_EXACT) for build in distinct[:_MOST_EXACT]])
        numbers = np.append(numbers, np.full(len(distinct) - len(numbers), -1))
        if (left := numbers < 0).any():
            coarse, places = np.unique(_rounded(distinct[left]), axis=0, return_inverse=True)
            numbers[left] = np.array([self._number(b, math.inf) for b in coarse])[places.ravel()]
        agents["graph"][rows] = numbers[which]
        agents["cut"][rows] = agents["cursor"][rows] > 0
        agents["revision"][rows] = -1
        agents["ticket"][rows] += 1
        agents["asking"][rows] = False

    def release(self, table: AgentTable) -> None:
        """Let go of the graphs that no agent has."""
        used = np.bincount(table.agents["graph"] + 1, minlength=len(self.revisions) + 1)[1:]
        self._numbers = {build: n for build, n in self._numbers.items() if used[n]}
        self.graphs = {n: graph for n, graph in self.graphs.items() if used[n]}

    def _number(self, values: NDArray[np.float64], most: float) -> int:
        """Return the number of a build's graph, or -1 if it is invalid or would be one too many."""
        build = tuple(values.tolist())
        if build not in self._numbers:
            if len(self._numbers) >= most:
                return -1
            fields: dict[str, Any] = dict(zip(BUILD, build, strict=False))
            try:
                character = Character(**fields)
            except ValueError:  # the controller reports it in this step, and resets it
                return -1
            profile = Profile.of(character, max_drop=build[-2], opens_doors=bool(build[-1]))
            number = min(set(range(len(self.graphs) + 1)) - self.graphs.keys())
            self._numbers[build], self.graphs[number] = number, self._navigation.graph(profile)
            if number == len(self.revisions):
                self.revisions = np.append(self.revisions, 0)
            self.revisions[number] = -1
        return self._numbers[build]

    def sync(self, table: AgentTable) -> None:
        """Follow the land, and mark the routes beside which it has changed."""
        agents = table.agents
        for number, graph in self.graphs.items():
            graph.sync()
            if graph.revision == (checked := self.revisions.item(number)):
                continue
            self.revisions[number] = graph.revision
            intact = (agents["graph"] == number) & (agents["cursor"] > 0) & ~agents["cut"]
            if intact.any():
                owners, starts, ends = table.legs(np.flatnonzero(intact))
                since = np.maximum(agents["revision"][owners], checked)
                changed = graph.changed_near(since, starts, ends)
                agents["cut"][owners[changed]] = True
