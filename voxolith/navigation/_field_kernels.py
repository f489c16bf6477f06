"""A flow field: Dijkstra's search back from a goal, which leaves at each node the way towards it.

Each sweep writes over the last, with a higher generation. A node's way never leads to an older
node, so those that a sweep has not reached still flow towards where the goal was, and into newer
ones as they get there.
"""

from typing import Any

from tecs.support.jit import helper, kernel

from . import _layout as at
from ._column_kernels import build_columns, nodes_around
from ._layout import FOUND, PENDING, STOPPED, UNREACHABLE, Goal, Held, Land
from ._link_kernels import link
from ._memory import node_at, step_at
from ._place_kernels import can_reach, locate, offset_from
from ._queue_kernels import begin, offer, peek, push, remove
from ._trail_kernels import STEPS_A_LINK, add_link, add_node, add_place, end_of_leg, write_place

_LOOK_AHEAD = 8  # links
_MARGIN = 3 * at.UNIT  # how much further than its last follower a sweep goes
_MOST_DEARER = 2  # a factor on the cost of a way, up to which it is followed still: that of water


@kernel
def find_goal(held: Held, point: Any, fall: float) -> tuple[int, bool]:
    """Return the node for a target, and whether a body can get to the very point."""
    land = held[0]
    index = locate(land, point, fall)
    if index <= 0 or node_at(land, index).cost == at.NEVER:
        return min(index, 0), False
    is_exact = can_reach(land, index, point)
    return STOPPED if is_exact < 0 else index, is_exact > 0


@helper
def _relax(land: Land, queue: Any, visits: Any, index: int) -> None:
    """Offer a node's cost to all that lead to it. Diagonal and upright links come in pairs."""
    node, cost = node_at(land, index), visits[index].cost
    for way in range(at.SIDES):
        source = int(node.source[way])
        while source:
            total = cost + node_at(land, source).link_cost[way]
            if offer(queue, visits, source, total, way):
                push(queue, visits, source, total)
            source = int(node_at(land, source).sibling[way])
    for way in range(at.SIDES, at.WAYS):
        source, total = int(node.link[way]), cost + node.link_cost[way]
        if source and offer(queue, visits, source, total, at.OPPOSITE[way]):
            push(queue, visits, source, total)


@kernel
def sweep(
    held: Held, held_queue: Held, visits: Any, flow: Any, generation: int, followers: Any
) -> int:
    """Carry on from `queue.goal` until the followers from `queue.cursor` on have all been reached.

    Returns FOUND then, UNREACHABLE at the end of the land or the budget, and else PENDING.
    """
    land, queue = held[0], held_queue[0]
    if not queue.start:
        begin(queue, 0)
        offer(queue, visits, int(queue.goal), 0, at.ARRIVED)
        push(queue, visits, int(queue.goal), 0)
        queue.start, queue.cursor, queue.enough = queue.goal, 0, 0
    awaited = 0
    while queue.count and queue.spent < queue.budget:
        while not awaited and queue.cursor < len(followers):
            row = followers[queue.cursor]
            awaited = locate(land, (row[0], row[1], row[2]), at.START_FALL)
            if awaited < 0:
                return STOPPED
            if not awaited or visits[awaited].mark > queue.mark:
                queue.enough = max(queue.enough, visits[awaited].cost + _MARGIN)
                queue.cursor, awaited = queue.cursor + 1, 0
        index = peek(queue)
        visit = visits[index]
        if not awaited and len(followers) and queue.key > queue.enough:
            return FOUND
        if visit.cost > queue.key:
            remove(queue, visits, index)
            push(queue, visits, index, visit.cost)
            continue
        if queue.work <= 0:
            return PENDING
        if (
            not node_at(land, index).flags & at.HAS_SOURCES
            and link(land, index, at.HAS_SOURCES) < 0
        ):
            return STOPPED
        remove(queue, visits, index)
        visit.mark += 1
        queue.spent += land.work
        queue.work -= land.work
        entry = flow[index]
        if entry.generation <= generation:
            entry.generation, entry.way, entry.cost = generation, visit.origin, visit.cost / at.UNIT
            if visit.origin != at.ARRIVED:
                entry.link_cost = node_at(land, index).link_cost[visit.origin]
        _relax(land, queue, visits, index)
        if index == awaited:
            awaited = 0
    return UNREACHABLE


@kernel
def inherit(held: Held, flow: Any, places: Any, entries: Any) -> int:
    """Give the entries of freed nodes to those that are now at the very same `places`."""
    land = held[0]
    for n in range(land.cursor, len(entries)):
        land.cursor = n
        x, y, z = int(places[n, 0]), places[n, 1], int(places[n, 2])
        low, high = y - at.EPSILON, y + at.EPSILON
        if build_columns(land, x, z, (low, high)) < 0:
            return STOPPED
        index, _ = nodes_around(land, x, z, (high, low, high))
        if index and flow[index].generation <= 0 and node_at(land, index).cost != at.NEVER:
            flow[index] = entries[n]
    return 0


@helper
def _follow(land: Land, flow: Any, goal: Goal, index: int, point: Any) -> int:
    """Lay a trail from a point some way along the flow, and return its length."""
    count = add_node(
        land, add_place(land, 0, index, offset_from(land, node_at(land, index), point)), index
    )
    for _ in range(_LOOK_AHEAD):
        way = int(flow[index].way)
        if index == goal.node or flow[index].generation <= 0 or way == at.ARRIVED:
            break
        if (
            not node_at(land, index).flags & at.HAS_DIAGONALS
            and link(land, index, at.HAS_DIAGONALS) < 0
        ):
            return STOPPED
        ahead = int(node_at(land, index).link[way])
        if not ahead or (flow[ahead].generation <= 0 and ahead != goal.node):
            break
        if node_at(land, index).link_cost[way] > _MOST_DEARER * flow[index].link_cost + 1:
            break  # an edit has put something like a fire or a pit there
        count = add_link(land, count, way, False)
        index = ahead
    if index == goal.node and goal.is_exact:
        count = add_place(land, count, index, offset_from(land, node_at(land, index), goal.point))
    return count


@kernel
def find_legs(held: Held, flow: Any, goal: Goal, given_up: int, places: Any, legs: Any) -> int:
    """Fill in the legs from `land.cursor` on. `given_up` is the last sweep that ran out."""
    land = held[0]
    if land.trail_length < STEPS_A_LINK * _LOOK_AHEAD + 3:
        land.need = at.NEEDS_TRAIL
        return STOPPED
    for n in range(land.cursor, len(places)):
        land.cursor = n
        point = places[n, 0], places[n, 1], places[n, 2]
        index = locate(land, point, at.START_FALL)
        if index < 0:
            return STOPPED
        generation = flow[index].generation
        if index != goal.node and (not index or generation < max(given_up, 1)):
            is_known = not index or given_up >= max(-generation, 1)
            legs.status[n] = UNREACHABLE if is_known else PENDING
            continue
        count = _follow(land, flow, goal, index, point)
        if count < 0:
            return STOPPED
        if count == 2 and index != goal.node:
            continue
        first = last = 0
        # Find the first leg that gets anywhere.
        while last < count - 1 and step_at(land, last).node == index:
            first, last = last, end_of_leg(land, last, count)
            if last < 0:
                return STOPPED
        write_place(land, step_at(land, first), legs.start[n])
        write_place(land, step_at(land, last), legs.end[n])
        legs.status[n], legs.move[n] = FOUND, step_at(land, last).move
        legs.last[n] = last == count - 1 and step_at(land, last).node == goal.node
        legs.cost[n] = 0.0 if index == goal.node else flow[index].cost
    return 0
