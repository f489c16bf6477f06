"""One search for all who have the same goal, which keeps up as the goal moves."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import lazy_module

from ..world import Point, as_point
from . import _layout as at
from ._batch import ALL_WORK, as_fall, as_work
from ._frontier import Frontier, grown
from ._graph import NavGraph, as_places
from ._layout import Goal, Held

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

_NEARBY = 512  # nodes around the goal that are redone at once when it moves during a long sweep
_MOST_ORPHANS = 2048  # after a larger edit the field is only swept again
_NO_GOAL = Goal(0, False, (0.0, 0.0, 0.0))


class Legs(NamedTuple):
    """The next straight stretch from each of some places. Only those `FOUND` have one."""

    status: NDArray[np.uint8]
    start: NDArray[np.float64]  # the place itself, or the node beside it
    end: NDArray[np.float64]
    move: NDArray[np.uint8]
    last: NDArray[np.bool_]  # it ends at the goal
    cost: NDArray[np.float64]  # of all the way that is left, as of the sweep that last passed


class FlowField:
    """The way to one target from everywhere around it, as far out as its followers are."""

    _flow: NDArray[np.void]
    _orphans: list[NDArray[np.void]]  # the entries of nodes that edits have just freed,
    _orphan_places: list[NDArray[np.float64]]  # and where those were
    _goal: Goal
    _swept: tuple[int, int]  # the goal's node and the graph's revision when the last sweep began
    _generation: int  # of that sweep
    _given_up: int  # the generation that has reached all that it could
    _nearby_goal: int  # the node that the flow near the goal leads to
    _is_sweeping: bool
    _is_missed: bool  # somebody has asked for a leg that the sweep has not got to

    def __init__(self, graph: NavGraph) -> None:
        self.graph = graph
        self._frontier = Frontier()
        self._target: tuple[Point, float] | None = None
        self._generations = 0
        self.follow_clearing()
        graph.searches.add(self)

    @property
    def goal(self) -> NDArray[np.float64] | None:
        """Where the followers end up, or None if they cannot be anywhere near the target."""
        self._catch_up()
        if not self._goal.node:
            return None
        node = self.graph.nodes[self._goal.node]
        if self._goal.is_exact:
            return np.array([self._goal.point[0], node["y"], self._goal.point[2]])
        x, z = node["x"] + self.graph.land["center"], node["z"] + self.graph.land["center"]
        return np.array([x + node["nudge_x"], node["y"], z + node["nudge_z"]])

    def advance(
        self, target: ArrayLike, followers: ArrayLike, work: int, fall: float = at.GOAL_FALL
    ) -> int:
        """Search about `work` more nodes, unless all is up to date, and return how many it was.

        The goal is the ground at most `fall` beneath `target`. `followers` are (n, 3) places.
        """
        aim = as_point(target, "target"), float(as_fall(fall))
        places, work = as_places(followers, "followers"), as_work(work)
        if aim != self._target:
            self._target, self._found_at = aim, -1
        self._catch_up()
        if not self._goal.node or not len(places) or not work:
            return 0
        used, queue = 0, self._frontier.queue
        if self._is_sweeping:
            if self._goal.node != self._nearby_goal:
                used = self._sweep_nearby(min(work // 2, _NEARBY))
        elif self._swept != (self._goal.node, self.graph.revision):
            self._begin_sweep()
        elif self._is_missed and self._generation != self._given_up:
            queue["cursor"] = 0
        else:
            return 0
        self._is_missed = False
        queue["work"], queue["budget"] = work - used, self.graph.settings.budget
        status = self._sweep(self._frontier, self._generation, places)
        self._is_sweeping = status == at.PENDING
        if status == at.FOUND:
            self._given_up = 0
        elif status == at.UNREACHABLE and not queue["disturbed"]:
            self._given_up = self._generation
        return work - int(queue["work"])

    def legs(self, places: ArrayLike) -> Legs:
        """Return where to go next from (n, 3) places. A leg is `PENDING` until it is known."""
        points = as_places(places, "places")
        count, graph = len(points), self.graph
        legs = Legs(
            status=np.zeros(count, np.uint8),
            start=points.copy(),
            end=points.copy(),
            move=np.zeros(count, np.uint8),
            last=np.zeros(count, np.bool_),
            cost=np.full(count, np.inf),
        )
        self._catch_up()
        if not self._goal.node:
            legs.status.fill(at.PENDING if self._target is None else at.UNREACHABLE)
            return legs

        def find(land: Held) -> int:
            self._flow = grown(self._flow, graph.capacity)
            return _kernels.find_legs(land, self._flow, self._goal, self._given_up, points, legs)

        graph.land["cursor"] = 0
        graph.run(find)
        self._is_missed |= not legs.status.all()
        return legs

    def follow_repair(self, freed: NDArray[np.int64], unlinked: NDArray[np.int64]) -> None:
        known = freed[freed < len(self._flow)]
        entries = self._flow[known]
        is_swept = entries["generation"] > 0
        if 0 < np.count_nonzero(is_swept) <= _MOST_ORPHANS - sum(map(len, self._orphans)):
            nodes, rows = self.graph.nodes, known[is_swept]
            places = np.empty((len(rows), 3))
            for axis, name in enumerate("xyz"):
                places[:, axis] = nodes[name][rows]
            self._orphans.append(entries[is_swept])
            self._orphan_places.append(places)
        self._flow["generation"][known] = -1 - self._generations
        if self._frontier.queue["start"]:
            self._frontier.forget(freed)

    def follow_clearing(self) -> None:
        self._frontier.clear()
        self._flow = np.zeros(1, at.FLOW)
        self._orphans, self._orphan_places = [], []
        self._goal, self._found_at = _NO_GOAL, -1
        self._swept = 0, -1
        self._generation = self._given_up = self._nearby_goal = 0
        self._is_sweeping = self._is_missed = False

    def _catch_up(self) -> None:
        self.graph.sync()
        if self._orphans:
            self._bequeath()
        if self._target is not None and self._found_at != self.graph.revision:
            point, fall = self._target
            node, is_exact = self.graph.run(lambda land: _kernels.find_goal(land, point, fall))
            self._goal, self._found_at = Goal(node, is_exact, point), self.graph.revision

    def _bequeath(self) -> None:
        """Most nodes beside an edit come back as they were. Their followers need not wait."""
        entries, places = np.concatenate(self._orphans), np.concatenate(self._orphan_places)
        self._orphans, self._orphan_places = [], []

        def inherit(land: Held) -> int:
            self._flow = grown(self._flow, self.graph.capacity)
            return _kernels.inherit(land, self._flow, places, entries)

        self.graph.land["cursor"] = 0
        self.graph.run(inherit)

    def _begin_sweep(self) -> None:
        self._generations += 1
        self._generation = self._generations
        self._swept = self._goal.node, self.graph.revision
        self._frontier.restart()
        self._frontier.queue["goal"] = self._nearby_goal = self._goal.node

    def _sweep_nearby(self, work: int) -> int:
        self._generations += 1
        frontier = self.graph.borrow_frontier()
        frontier.restart()
        queue = frontier.queue
        queue["goal"] = self._nearby_goal = self._goal.node
        queue["work"], queue["budget"] = ALL_WORK, work
        self._sweep(frontier, self._generations, np.zeros((0, 3)))
        self.graph.give_back(frontier)
        return int(queue["spent"])

    def _sweep(self, frontier: Frontier, generation: int, followers: NDArray[np.float64]) -> int:
        def sweep(land: Held) -> int:
            self._flow = grown(self._flow, self.graph.capacity)
            visits = frontier.visits(self.graph.capacity)
            queue = frontier.held_queue
            return _kernels.sweep(land, queue, visits, self._flow, generation, followers)

        return self.graph.run(sweep)
