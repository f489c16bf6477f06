"""The records of a world's agents, in the order of their query, and the points of their routes."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ._layout import AGENT, MOST_NEIGHBORS, POINT, SPOT, Answers, Grid

if TYPE_CHECKING:
    from . import _neighbor_kernels, _route_kernels
else:
    _neighbor_kernels = lazy_module(f"{__package__}._neighbor_kernels")
    _route_kernels = lazy_module(f"{__package__}._route_kernels")

Rows = NDArray[np.int64]
Floats = NDArray[np.float64]
_GRID_LIFE = 0.06  # seconds for which lists of neighbors are kept
_RAW = np.dtype((np.void, AGENT.itemsize))  # NumPy copies these far faster than records


def places_in(records: NDArray[Any], first: str) -> Floats:
    """Return an (n, 3) view of three fields in a row, from the one that is named."""
    fields: Any = records.dtype.fields
    offset = fields[first][1] if len(records) else 0
    return np.ndarray((len(records), 3), np.float64, records, offset, (records.itemsize, 8))


def _grid_for(count: int) -> Grid:
    side = 8
    while side * side < 2 * count:
        side *= 2
    return Grid(
        np.zeros(side * side + 1, np.int32),
        np.zeros(count, np.int32),
        np.zeros(count, SPOT),
        np.zeros(count, np.int32),
        np.zeros((count, MOST_NEIGHBORS), np.int32),
        np.zeros((count, MOST_NEIGHBORS), np.float32),
        np.zeros((MOST_NEIGHBORS, 3)),
    )


class AgentTable:
    def __init__(self) -> None:
        self.points: NDArray[Any] = np.zeros(0, POINT)
        self._used = 0
        self._hold(np.zeros(0, AGENT))

    def _hold(self, agents: NDArray[Any]) -> None:
        self.agents = agents
        self.places, self.destinations = places_in(agents, "x"), places_in(agents, "to_x")
        self.grid = _grid_for(len(agents))
        self._grid_age = math.inf
        self._order = np.argsort(agents["entity"], kind="stable")
        self._sorted = agents["entity"][self._order]

    def match(self, entities: Rows) -> None:
        """Have a record for each of these, in their order. Those that had one keep it."""
        rows = self.rows_of(entities)
        new = np.flatnonzero(rows < 0)
        agents = np.zeros(len(entities), AGENT)
        if len(self.agents):
            self.agents.view(_RAW).take(rows, out=agents.view(_RAW), mode="clip")
        agents[new] = 0
        agents["entity"] = entities
        agents["graph"][new] = agents["revision"][new] = -1
        agents["to_x"][new] = np.nan  # unlike any goal, so that the first one is read
        self._hold(agents)

    def rows_of(self, entities: Rows) -> Rows:
        """Return each entity's row, or -1."""
        if not len(self._sorted):
            return np.full(len(entities), -1)
        at = np.minimum(self._sorted.searchsorted(entities), len(self._sorted) - 1)
        return np.where(self._sorted[at] == entities, self._order[at], -1)

    def update_neighbors(self, dt: float) -> None:
        self._grid_age += dt
        if self._grid_age > _GRID_LIFE:
            self._grid_age = 0.0
            _neighbor_kernels.find_neighbors(self.agents, self.grid)

    def take(self, answers: Answers, dt: float) -> None:
        """Give some agents new routes."""
        needed = len(answers.places) + len(answers.rows)
        if self._used + needed > len(self.points):
            cursor = self.agents["cursor"]
            kept = int((self.agents["last"] - cursor + 2)[cursor > 0].sum())
            points = np.empty(4 * (kept + needed) + 1024, POINT)
            self._used = _route_kernels.compact(self.agents, self.points, points)
            self.points = points
        self._used = _route_kernels.take_answers(self.agents, self.points, self._used, answers, dt)

    def legs(self, rows: Rows) -> tuple[Rows, Floats, Floats]:
        """Return the legs that agents with routes have yet to walk: whose, from where and to where.

        Each agent's legs are in order.
        """
        cursor = self.agents["cursor"][rows]
        counts = self.agents["last"][rows] - cursor + 1
        ends = np.arange(counts.sum()) + (cursor - counts.cumsum() + counts).repeat(counts)
        places = places_in(self.points, "x")
        return rows.repeat(counts), places[ends - 1], places[ends]
