"""A* for a list of requests, one after another. It can stop at any node, and carry on later.

A flood goes back from the goal at a fraction of the pace, so a goal that is walled in is given up
as soon as its room has been filled. A large region that a failed search has filled is remembered as
a *cut*, which answers later requests at once, until an edit touches it.
"""

from typing import Any

from tecs.support.jit import helper, kernel

from . import _layout as at
from ._layout import (
    FOUND,
    HAS_DIAGONALS,
    PENDING,
    STOPPED,
    UNREACHABLE,
    WAY_X,
    WAY_Z,
    Answers,
    Held,
    Land,
)
from ._link_kernels import diagonal_cost, link
from ._memory import node_at, step_at
from ._place_kernels import can_reach, locate, offset_from
from ._queue_kernels import begin, offer, peek, push, remove
from ._trail_kernels import (
    STEPS_A_LINK,
    add_link,
    add_node,
    add_place,
    end_of_leg,
    meet_line,
    write_place,
)

_FLOOD_PACE = 8  # nodes of the search for each of the flood
_WORTH_A_CUT = 1000  # work
_ALOFT = 0.55  # a start so high may be perched on an edge, and gets off it by heading for its node
_OVERHEAD = 8  # work for a request, besides its search


@helper
def _estimate(least_cost: int, dx: int, dz: int) -> int:
    longer, shorter = max(abs(dx), abs(dz)), min(abs(dx), abs(dz))
    return least_cost * (longer - shorter) + diagonal_cost(least_cost) * shorter


@helper
def _flood_to(queue: Any, visits: Any, index: int) -> None:
    visit = visits[index]
    if visit.flood_mark != queue.mark:
        visit.flood_mark, visit.flood_next = queue.mark, 0
        visits[queue.flood_last].flood_next = index
        queue.flood_last = index


@helper
def _flood(land: Land, queue: Any, visits: Any) -> int:
    """Go back from one more node. It ends for good once it meets the search."""
    index = int(queue.flood_first)
    node = node_at(land, index)
    if visits[index].mark >= queue.mark:
        queue.flood_first = 0
        return PENDING
    if not node.flags & at.HAS_SOURCES and link(land, index, at.HAS_SOURCES) < 0:
        return STOPPED
    for way in range(at.WAYS):  # a diagonal reaches nothing that the sides do not
        source = node.source[way] if way < at.SIDES else node.link[way] if way >= at.UP else 0
        while source:
            _flood_to(queue, visits, int(source))
            source = node_at(land, source).sibling[way] if way < at.SIDES else 0
    queue.flood_first = visits[index].flood_next
    queue.flood_spent += land.work
    return PENDING if queue.flood_first else UNREACHABLE


@helper
def _remember_cut(land: Land, queue: Any, visits: Any, is_sealed: bool) -> None:
    if queue.spent < _WORTH_A_CUT:
        return
    bit = 1 << land.next_cut
    land.next_cut = (land.next_cut + 1) % at.CUTS
    for index in range(1, land.used_nodes):
        mark = visits[index].flood_mark if is_sealed else visits[index].mark
        node = node_at(land, index)
        node.cuts = node.cuts | bit if mark >= queue.mark else node.cuts & ~bit
    land.sealed_cuts = land.sealed_cuts | bit if is_sealed else land.sealed_cuts & ~bit
    land.closed_cuts = land.closed_cuts & ~bit if is_sealed else land.closed_cuts | bit


@helper
def _begin_search(land: Land, queue: Any, visits: Any, start: int, goal: int) -> int:
    first, last = node_at(land, start), node_at(land, goal)
    if not start or not goal or last.cost == at.NEVER:
        return UNREACHABLE
    if first.cuts & ~last.cuts & land.closed_cuts or last.cuts & ~first.cuts & land.sealed_cuts:
        return UNREACHABLE
    key = _estimate(land.least_cost, last.x - first.x, last.z - first.z)
    begin(queue, key)
    offer(queue, visits, start, 0, 0)
    push(queue, visits, start, key)
    queue.start, queue.goal = start, goal
    queue.flood_first, queue.flood_last, queue.flood_spent = goal, 0, 0
    _flood_to(queue, visits, goal)
    return PENDING


@helper
def _search(land: Land, queue: Any, visits: Any) -> int:
    """Carry on until there is an answer, or the call's work is done."""
    least_cost, work = land.least_cost, land.work
    goal = node_at(land, queue.goal)
    while queue.count:
        index = peek(queue)
        node, cost = node_at(land, index), visits[index].cost
        dx, dz = node.x - goal.x, node.z - goal.z
        key = cost + _estimate(least_cost, dx, dz)
        if key > queue.key:
            remove(queue, visits, index)
            push(queue, visits, index, key)
            continue
        if index == queue.goal:
            return FOUND
        if queue.spent >= queue.budget:
            return UNREACHABLE
        if queue.work <= 0:
            return PENDING
        if queue.flood_first and (queue.flood_spent + work) * _FLOOD_PACE <= queue.spent:
            status = _flood(land, queue, visits)
            if status == UNREACHABLE:
                break
            if status == STOPPED:
                return STOPPED
        if not node.flags & HAS_DIAGONALS and link(land, index, HAS_DIAGONALS) < 0:
            return STOPPED
        remove(queue, visits, index)
        visits[index].mark += 1
        queue.spent += work
        queue.work -= work
        for way in range(at.WAYS):
            ahead, total = int(node.link[way]), cost + node.link_cost[way]
            if ahead and offer(queue, visits, ahead, total, 16 * index + way):
                left = _estimate(least_cost, dx + WAY_X[way], dz + WAY_Z[way])
                push(queue, visits, ahead, total + left)
    _remember_cut(land, queue, visits, queue.count > 0)
    return UNREACHABLE


@helper
def _lay_trail(land: Land, queue: Any, visits: Any, start: Any, goal: Any) -> int:
    """Write the steps of the path that has been found, and return how many there are."""
    links, index = 0, int(queue.goal)
    while index != queue.start:  # the flood is over, so its list can hold the way forwards
        before = visits[index].origin // 16
        visits[before].flood_next = index
        index, links = before, links + 1
    if STEPS_A_LINK * links + 3 > land.trail_length:
        land.need = at.NEEDS_TRAIL
        return STOPPED
    is_exact = can_reach(land, int(queue.goal), goal)
    is_beside = can_reach(land, index, start)
    if is_exact < 0 or is_beside < 0:
        return STOPPED
    count = add_node(land, 0, index)
    if is_beside and start[1] - node_at(land, index).y < _ALOFT:
        count = add_place(land, 0, index, offset_from(land, node_at(land, index), start))
    count = add_node(land, count, index)
    while index != queue.goal:
        index = int(visits[index].flood_next)
        count = add_link(land, count, visits[index].origin % 16, True)
        if count < 0:
            return STOPPED
    if links:
        meet_line(land, 0, 1)
    if is_exact:
        count = add_place(land, count, index, offset_from(land, node_at(land, index), goal))
        if links:
            meet_line(land, count - 1, -1)
    return count


@helper
def _write_path(land: Land, count: int, answers: Answers, first: int) -> int:
    """Smooth a trail into the answers' points from `first` on, and return where they end."""
    if first + count > len(answers.points):
        land.need = at.NEEDS_POINTS
        return STOPPED
    step, end = 0, first
    while True:
        write_place(land, step_at(land, step), answers.points[end])
        answers.moves[end] = step_at(land, step).move if step else at.WALK
        is_new = end == first or (end == first + 1 and step == count - 1)
        for axis in range(3):
            is_new = is_new or answers.points[end, axis] != answers.points[end - 1, axis]
        end += is_new
        if step == count - 1:
            return end
        step = end_of_leg(land, step, count)
        if step < 0:
            return STOPPED


@kernel
def find_paths(held: Held, held_queue: Held, visits: Any, requests: Any, answers: Answers) -> int:
    """Answer requests from `queue.cursor` on: rows of a start, a goal and the goal's fall."""
    land, queue = held[0], held_queue[0]
    while queue.cursor < len(requests) and (queue.start or queue.work > 0):
        number = queue.cursor
        row, status = requests[number], PENDING
        start, goal = (row[0], row[1], row[2]), (row[3], row[4], row[5])
        if not queue.start:
            first = last = 0
            for point, fall in ((start, at.START_FALL), (goal, row[6])):
                first, last = last, locate(land, point, fall)
                if last < 0:
                    return STOPPED
            queue.work -= _OVERHEAD
            status = _begin_search(land, queue, visits, first, last)
        if status == PENDING:
            status = _search(land, queue, visits)
        if status in (PENDING, STOPPED):
            return status
        end = answers.offsets[number]
        if status == FOUND:
            count = _lay_trail(land, queue, visits, start, goal)
            end = _write_path(land, count, answers, end) if count > 0 else STOPPED
            if end < 0:
                return STOPPED
            queue.work -= count
        answers.status[number], answers.offsets[number + 1] = status, end
        queue.start, queue.cursor = 0, number + 1
    return 0
