"""Finds routes for the agents that want them, within a budget of work for each step.

The larger groups with one destination each share a flow field. Other agents queue for a search of
their own. Python's work is for each field and each graph, and never for each agent.
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from tecs import Transform3D, World
from tecs.ecs import POSITION, Located
from tecs.support import lazy_module, log

from ...world import LIMIT
from .._batch import PathBatch
from .._field import FlowField
from .._graph import NavGraph
from .._layout import GOAL_FALL, START_FALL
from .._navigation import Navigation
from . import _layout as at
from ._graphs import Graphs
from ._layout import AT_ONCE, LEAP, Answers, Groups
from ._table import AgentTable, Floats, Rows

if TYPE_CHECKING:
    from . import _order_kernels
else:
    _order_kernels = lazy_module(f"{__package__}._order_kernels")

_NO_PLACE = np.full(1, np.nan)
_FEW_TARGETS = 8
_SHARING = 4  # agents in a group, from which a field is less work than a search for each
_MOST_FIELDS = 16
_BATCH = 32  # searches that are begun together
_WORK = 300_000  # nodes searched in a second of the game's time, while an agent stands waiting
_STRAGGLERS, _STRAGGLERS_WORK = 0.2, 100_000  # under that share of a group, and the most for them
_SEARCH_UPKEEP, _FIELD_UPKEEP = 30_000, 25_000  # the most for each graph and field otherwise
_FIELD_REST = 0.06  # seconds between the times that a field follows its target, if nobody waits
_THRONG, _THRONG_REST = 32, 0.03  # members from which a group is answered only so often, in seconds
_RENEWALS = 600  # legs a second, for agents in a field that can still go on with their last


class _Shared:
    """A flow field, and the group that follows it."""

    def __init__(self, graph: NavGraph, target: int, place: list[float]) -> None:
        self.graph, self.target, self.place = graph, target, place
        self.field = FlowField(graph)
        self.group = 0
        self.rested = 0.0  # seconds since the field was advanced
        self.unheard = math.inf  # and since its members were answered
        self.waiting = math.inf  # how many of its members have been told to wait
        self.members: Rows = np.empty(0, np.int64)

    def serves(self, graph: NavGraph, target: int, place: list[float]) -> bool:
        if graph is not self.graph or target != self.target:
            return False
        return bool(target) or math.dist(place, self.place) <= LEAP

    def move_to(self, place: list[float]) -> None:
        """After a leap the field would lead the wrong way until it had caught up, so begin anew."""
        if math.dist(place, self.place) > LEAP:
            self.field, self.waiting = FlowField(self.graph), math.inf
        self.place = place

    def advance(self, table: AgentTable, work: int) -> int:
        followers = table.places[self.members[table.agents["sent"][self.members] == at.SOMEWHERE]]
        fall = START_FALL if self.target else GOAL_FALL
        return self.field.advance(self.place, followers, work, fall=fall)

    def answers(self, table: AgentTable, rows: Rows, aim: Floats) -> Answers:
        places, count = table.places[rows], len(rows)
        legs = self.field.legs(places)
        self.waiting = count - int(np.count_nonzero(legs.status))
        points = np.empty((count, 2, 3))
        points[:, 0], points[:, 1] = legs.start, legs.end
        way = legs.end - legs.start
        return Answers(
            rows,
            legs.status,
            np.arange(0, 2 * count + 1, 2),
            points.reshape(-1, 3),
            legs.move.repeat(2),
            legs.last,
            legs.cost - np.sqrt((way * way).sum(axis=1)),
            np.full((count, 3), self.place if math.isnan(aim[0]) else aim),
            np.full(count, self.graph.revision),
        )


class _Searches:
    """A batch of searches on one graph, and who asked for each."""

    def __init__(self, graph: NavGraph, table: AgentTable, rows: Rows) -> None:
        agents = table.agents
        agents["asking"][rows] = True
        self.graph = graph
        self._entities, self._tickets = agents["entity"][rows], agents["ticket"][rows]
        self._aims = table.destinations[rows]
        fall = np.where(agents["target"][rows] > 0, START_FALL, GOAL_FALL)
        self.batch = PathBatch(graph, table.places[rows], self._aims, fall=fall)
        self.urgent = bool((agents["wants"][rows] == AT_ONCE).any())
        self._told = 0

    def advance(self, table: AgentTable, work: int, dt: float) -> int:
        batch = self.batch
        used = batch.advance(work)
        if batch.finished > self._told:
            new = slice(self._told, batch.finished)
            self._told = batch.finished
            rows = table.rows_of(self._entities[new])
            if len(table.agents):
                rows[table.agents["ticket"][rows] != self._tickets[new]] = -1
            offsets = batch.offsets[new.start : new.stop + 1]
            span = slice(offsets[0], offsets[-1])
            answers = Answers(
                rows,
                batch.status[new],
                offsets - offsets[0],
                batch.points[span],
                batch.moves[span],
                np.ones(len(rows), bool),
                np.zeros(len(rows)),
                self._aims[new],
                batch.revisions[new],
            )
            table.take(answers, dt)
        return used


def _most_urgent(agents: Any, rows: Rows, count: int) -> Rows:
    """Return so many of the rows: those that want a route most, and then those that waited most."""
    order = np.lexsort((-agents["age"][rows], -agents["wants"][rows].astype(np.int8)))
    return rows[order[:count]]


class Planner:
    def __init__(self, world: World, table: AgentTable) -> None:
        self._world, self._table = world, table
        self.graphs = Graphs(world.resources[Navigation])
        self._shared: list[_Shared] = []
        self._searches: dict[int, _Searches] = {}  # by graph
        self._turn = 0  # which of the fields and graphs is served first
        self._warned = False
        self.regroup()

    def regroup(self) -> None:
        """Find who goes where, after a change of agents, targets, goals or graphs."""
        table, agents = self._table, self._table.agents
        room = np.empty(2 << len(agents).bit_length(), np.int32)
        leaders, sizes = np.empty((2, len(agents)), np.int64)
        count = _order_kernels.find_groups(agents, room, leaders, sizes)
        leaders, sizes = leaders[:count], sizes[:count]
        targets, places = agents["target"][leaders], table.destinations[leaders]
        inside = (np.abs(places) < LIMIT).all(axis=1)
        sent = np.where(inside, at.SOMEWHERE, at.NOWHERE).astype(np.uint8)
        aims, arrivals = np.full((count, 3), np.nan), np.zeros(count, np.int64)
        self.groups = Groups(sent, places, aims, arrivals)
        self._chasing = np.flatnonzero(targets)
        self._targets = targets[self._chasing]
        self._homes: list[tuple[Located, int]] = []  # where they lie, as of a `structure_count`
        self.find_targets()
        able = (sizes >= _SHARING) & (agents["graph"][leaders] >= 0) & (inside | (targets > 0))
        largest = np.flatnonzero(able)
        largest = largest[np.argsort(-sizes[largest], kind="stable")[:_MOST_FIELDS]]
        spare, self._shared = self._shared, []
        for group in largest.tolist():
            graph = self.graphs.graphs[int(agents["graph"][leaders[group]])]
            orders = graph, int(targets[group]), places[group].tolist()
            shared = next((old for old in spare if old.serves(*orders)), None) or _Shared(*orders)
            spare = [old for old in spare if old is not shared]
            shared.group, shared.members = group, np.flatnonzero(agents["group"] == group)
            agents["shares"][shared.members] = True
            self._shared.append(shared)
            self._aim(shared)
        # Each field has a queue, and all other groups have the last.
        self._queue_of = np.full(count, len(self._shared), np.int64)
        self._queue_of[largest] = np.arange(len(largest))
        self._ends = np.empty(len(self._shared) + 1, np.int64)
        self._sorted = np.empty(len(agents), np.int64)
        graphs = self.graphs.graphs
        self._searches = {n: s for n, s in self._searches.items() if graphs.get(n) is s.graph}

    def find_targets(self) -> None:
        """Look up where each group's target is."""
        if not len(self._targets):
            return
        groups, homes = self.groups, self._homes
        if len(self._targets) <= _FEW_TARGETS and self._find_few_targets():
            return
        if not homes or any(home.archetype.structure_count != count for home, count in homes):
            found = self._world.locate(self._targets)
            homes = [(home, home.archetype.structure_count) for home in found]
            complete = sum(len(home.rows) for home in found) == len(self._targets)
            self._homes = homes if complete else []  # one that is missing may be about to spawn
            groups.sent[self._chasing] = at.NOWHERE
        total = 0.0
        for (archetype, rows, which), _ in homes:
            chasing, places = self._chasing[which], _NO_PLACE
            if archetype.has(Transform3D):
                places = archetype.arrays(Transform3D)[0][rows]
            groups.sent[chasing], groups.place[chasing] = at.SOMEWHERE, places
            total += places.sum()
        if not math.isfinite(total):
            self._report_lost_targets()

    def _find_few_targets(self) -> bool:
        """Do without NumPy's calls. Returns False if any target has no finite place."""
        groups = self.groups
        for group, target in zip(self._chasing.tolist(), self._targets.tolist(), strict=True):
            place = POSITION.read(self._world, target)
            if place is None or not math.isfinite(sum(place)):
                return False
            groups.sent[group] = at.SOMEWHERE
            groups.place[group, 0], groups.place[group, 1], groups.place[group, 2] = place
        return True

    def _report_lost_targets(self) -> None:
        groups, chasing = self.groups, self._chasing
        lost = ~np.isfinite(groups.place[chasing]).all(axis=1)
        groups.place[chasing[lost]] = 0
        lost &= groups.sent[chasing] == at.SOMEWHERE
        groups.sent[chasing[lost]] = at.OUT_OF_REACH
        if lost.any() and not self._warned:
            self._warned = True
            message = "Entity %d is a NavAgent's target, and has no Transform3D with a finite place"
            log.warning(message, self._targets[lost][0])

    def plan(self, asking: Rows, dt: float) -> None:
        """Spend a step's work, and answer as many of the agents that are `asking` as it allows."""
        agents, jobs = self._table.agents, list[Any]()
        work = math.ceil(_WORK * dt)
        ends = self._ends
        _order_kernels.sort_askers(agents, asking, self._queue_of, ends, self._sorted)
        start = 0
        for shared, end in zip(self._shared, ends.tolist(), strict=False):
            jobs.append((self._serve_group, shared, self._sorted[start:end]))
            start = end
        if start < len(asking) or self._searches:
            alone = self._sorted[start : len(asking)]
            graphs = agents["graph"][alone]
            for number in sorted({*graphs.tolist(), *self._searches}):
                jobs.append((self._serve_graph, number, alone[graphs == number]))
        self._turn += 1
        for done in range(len(jobs)):  # each has its share, and what those before it left
            serve, which, rows = jobs[(self._turn + done) % len(jobs)]
            work -= serve(which, rows, max(work // (len(jobs) - done), 1), dt)

    def _aim(self, shared: _Shared) -> None:
        goal = shared.field.goal
        self.groups.aim[shared.group] = np.nan if goal is None else goal

    def _serve_group(self, shared: _Shared, rows: Rows, work: int, dt: float) -> int:
        table, place = self._table, self.groups.place[shared.group].tolist()
        if self.groups.sent.item(shared.group) != at.SOMEWHERE or not max(map(abs, place)) < LIMIT:
            return 0
        shared.move_to(place)
        shared.rested += dt
        used = 0
        if shared.waiting or shared.rested > _FIELD_REST:
            if not shared.waiting:
                work = min(work, math.ceil(_FIELD_UPKEEP * shared.rested))
            elif shared.waiting < _STRAGGLERS * len(shared.members):
                work = min(work, math.ceil(_STRAGGLERS_WORK * dt))
            used, shared.rested, shared.waiting = shared.advance(table, work), 0.0, 0
            self._aim(shared)
        shared.unheard += dt
        if not len(rows) or (len(shared.members) >= _THRONG and shared.unheard < _THRONG_REST):
            return used
        most, shared.unheard = math.ceil(_RENEWALS * min(shared.unheard, _FIELD_REST)), 0.0
        if len(rows) > most:
            most += int(np.count_nonzero(table.agents["wants"][rows] == AT_ONCE))
            rows = _most_urgent(table.agents, rows, most)
        table.take(shared.answers(table, rows, self.groups.aim[shared.group]), dt)
        return used

    def _serve_graph(self, number: int, rows: Rows, work: int, dt: float) -> int:
        table, used = self._table, 0
        rows = _most_urgent(table.agents, rows, len(rows))
        urgent = len(rows) and table.agents["wants"][rows[0]] == AT_ONCE
        if not (urgent or (number in self._searches and self._searches[number].urgent)):
            work = min(work, math.ceil(_SEARCH_UPKEEP * dt))
        while used < work and (len(rows) or number in self._searches):
            if number not in self._searches:
                self._searches[number] = _Searches(self.graphs.graphs[number], table, rows[:_BATCH])
                rows = rows[_BATCH:]
            searches = self._searches[number]
            used += max(searches.advance(table, work - used, dt), 1)
            if not searches.batch.done:
                break
            del self._searches[number]
        return used
