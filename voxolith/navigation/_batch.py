"""Many paths at once, found a little at a time."""

import operator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import lazy_module

from . import _layout as at
from ._frontier import Frontier, grown
from ._graph import NavGraph, as_places
from ._layout import Answers, Held

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

ALL_WORK = 2**62
_PATIENCE = 2  # restarts, after which a search is finished in one go
_DEEPEST = 1024.0


def as_work(work: int) -> int:
    return min(max(operator.index(work), 0), ALL_WORK)


def as_fall(fall: ArrayLike) -> NDArray[np.float64]:
    depth = np.asarray(fall, np.float64)
    if not (depth >= 0).all():
        raise ValueError(f"fall must be 0 or more, not {fall!r}")
    return np.minimum(depth, _DEEPEST)


class PathBatch:
    """Paths from each start to its goal, where the ground may be `fall` beneath a goal.

    Path `i` is `points[offsets[i] : offsets[i + 1]]`, once `i` is under `finished`. It is empty
    unless its `status` is `FOUND`. `moves[k]` says how to get to `points[k]`.
    """

    def __init__(
        self, graph: NavGraph, starts: ArrayLike, goals: ArrayLike, fall: ArrayLike = at.GOAL_FALL
    ) -> None:
        starts, goals = as_places(starts, "starts"), as_places(goals, "goals")
        count = len(starts)
        if len(goals) != count:
            raise ValueError(f"There are {count} starts and {len(goals)} goals")
        self.graph = graph
        self.finished = 0
        self.status = np.zeros(count, np.uint8)
        self.offsets = np.zeros(count + 1, np.int64)
        self.revisions = np.zeros(count, np.int64)  # the graph's, when each was answered
        self._requests = np.empty((count, 7))
        self._requests[:, :3], self._requests[:, 3:6] = starts, goals
        self._requests[:, 6] = as_fall(fall)
        self._points, self._moves = np.zeros((512, 3)), np.zeros(512, np.uint8)
        self._frontier: Frontier | None = None  # while a search is under way
        self._restarts = 0

    @property
    def done(self) -> bool:
        return self.finished == len(self.status)

    @property
    def points(self) -> NDArray[np.float64]:
        return self._points[: self.offsets[self.finished]]

    @property
    def moves(self) -> NDArray[np.uint8]:
        return self._moves[: self.offsets[self.finished]]

    def advance(self, work: int = ALL_WORK) -> int:
        """Search about so many more nodes, and return how many it was."""
        work = as_work(work)
        if self.done or not work:
            return 0
        graph = self.graph
        graph.sync()
        if self._frontier is None:
            self._frontier = graph.borrow_frontier()
            self._frontier.restart()
            graph.searches.add(self)
        used = 0
        if self._restarts > _PATIENCE:  # or edits that never cease could hold it up for good
            used = self._search(self._frontier, self.finished + 1, ALL_WORK)
        used += self._search(self._frontier, len(self.status), work - used)
        if self.done:
            graph.searches.discard(self)
            graph.give_back(self._frontier)
            self._frontier = None
        return used

    def follow_repair(self, freed: NDArray[np.int64], unlinked: NDArray[np.int64]) -> None:
        frontier = self._frontier
        if frontier and frontier.queue["start"] and frontier.has_seen(np.append(freed, unlinked)):
            frontier.restart()
            self._restarts += 1

    def follow_clearing(self) -> None:
        if self._frontier:
            self._frontier.clear()
            self._restarts += 1

    def _search(self, frontier: Frontier, end: int, work: int) -> int:
        graph, queue = self.graph, frontier.queue
        queue["cursor"], queue["work"], queue["budget"] = self.finished, work, graph.settings.budget

        def search(land: Held) -> int:
            answers = Answers(self.status, self.offsets, self._points, self._moves)
            visits, requests = frontier.visits(graph.capacity), self._requests[:end]
            return _kernels.find_paths(land, frontier.held_queue, visits, requests, answers)

        while graph.run(search) == at.STOPPED:
            self._points = grown(self._points, 2 * len(self._points))
            self._moves = grown(self._moves, len(self._points))
        finished = int(queue["cursor"])
        if finished > self.finished:
            self.revisions[self.finished : finished] = graph.revision
            self.finished, self._restarts = finished, 0
        return work - int(queue["work"])
