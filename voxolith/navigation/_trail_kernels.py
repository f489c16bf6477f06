"""Turns a chain of nodes into a trail of places, and joins those by long straight lines."""

from math import floor, inf
from typing import Any

from numba.types import UniTuple

from tecs.support.jit import helper

from . import _layout as at
from ._crossing_kernels import lane_between
from ._layout import HAS_DIAGONALS, SIDES, STOPPED, WAY_X, WAY_Z, Land
from ._link_kernels import cross_intricate, diagonal_cost, diagonal_way, link
from ._memory import FLOAT, INT, node_at, routine, step_at

STEPS_A_LINK = 4  # the most that `add_link` adds
_TINY = 1e-9


@routine(INT, INT, INT, UniTuple(FLOAT, 2))
def add_place(land: Land, count: int, index: int, offset: Any) -> int:
    """Add a place that is beside a node, and return the new length of the trail."""
    node, step = node_at(land, index), step_at(land, count)
    climbs = node.flags & at.HANGING and node.flags & at.ON_LADDER
    step.node, step.x, step.y, step.z = index, offset[0], node.y, offset[1]
    step.move = at.CLIMB if climbs else at.SWIM if node.flags & at.WET else at.WALK
    step.cost = 0 if climbs or node.flags & at.NUDGED else node.cost
    return count + 1


@helper
def add_node(land: Land, count: int, index: int) -> int:
    node = node_at(land, index)
    return add_place(land, count, index, (node.nudge_x, node.nudge_z))


@routine(INT, INT, INT, INT)
def add_link(land: Land, count: int, way: int, marks_summit: int) -> int:
    """Go on from the trail's last node. Beside the lattice, it gets into line first.

    With `marks_summit`, a jump over something thin has a step on top of that.
    """
    index = int(step_at(land, count - 1).node)
    node, ahead = node_at(land, index), int(node_at(land, index).link[way])
    end, move = node_at(land, ahead), node.move[way]
    x, z = float(end.nudge_x), float(end.nudge_z)
    is_nudged = (node.flags | end.flags) & at.NUDGED
    if is_nudged and way < SIDES:
        side = lane_between(way, node, x, z).side
        start_x = float(node.nudge_x) if WAY_X[way] else side
        start_z = side if WAY_X[way] else float(node.nudge_z)
        if start_x != node.nudge_x or start_z != node.nudge_z:
            count = add_place(land, count, index, (start_x, start_z))
            step_at(land, count - 1).cost = 0
        x, z = (x, side) if WAY_X[way] else (side, z)
    if marks_summit and move == at.JUMP:
        if cross_intricate(land, index, way)[0] < 0:
            return STOPPED
        along, height = land.summit[0], land.summit[1]
        if height > end.y:
            top = (along * WAY_X[way], z) if WAY_X[way] else (x, along * WAY_Z[way])
            count = add_place(land, count, index, top)
            summit = step_at(land, count - 1)
            summit.y, summit.move, summit.cost = height, at.JUMP, 0
            move = at.DROP
    step = step_at(land, count)
    step.node, step.move, step.cost = ahead, move, 0
    step.x, step.y, step.z = x, end.y, z
    if way >= at.UP:
        step.cost = -way if x == node.nudge_x and z == node.nudge_z else 0
    elif not is_nudged and move in (at.WALK, at.SWIM):
        usual = end.cost if way < SIDES else diagonal_cost(int(end.cost))
        step.cost = end.cost if node.link_cost[way] == usual else 0
    if x != end.nudge_x or z != end.nudge_z:
        return add_node(land, count + 1, ahead)
    return count + 1


@helper
def meet_line(land: Land, end: int, inwards: int) -> None:
    """Bring the step next to an end of the trail level with it, so that nobody doubles back."""
    point, step = step_at(land, end), step_at(land, end + inwards)
    other = step_at(land, end + 2 * inwards)
    along_x = node_at(land, other.node).x - node_at(land, step.node).x
    along_z = node_at(land, other.node).z - node_at(land, step.node).z
    is_plain = step.cost > 0 and other.cost > 0 and step.move == other.move
    is_plain &= not node_at(land, step.node).flags & at.RAGGED
    if is_plain and abs(along_x) + abs(along_z) == 1:
        ahead = min(max(point.x * along_x + point.z * along_z, 0.0), 0.5)
        step.x, step.z = ahead * along_x, ahead * along_z


@helper
def _follow_axis(land: Land, index: int, way: int, cells: int, move: int, cost: int) -> int:
    """Return the node so many links away, or 0 if one of them is not as it should be."""
    for _ in range(cells):
        node = node_at(land, index)
        if not node.flags & HAS_DIAGONALS and link(land, index, HAS_DIAGONALS) < 0:
            return STOPPED
        index = int(node.link[way])
        is_usual = node.move[way] == move and node.link_cost[way] <= cost
        if not index or not is_usual or node_at(land, index).flags & at.NUDGED:
            return 0
    return index


@helper
def _onto(land: Land, index: int, way: int, now: int, wanted: int) -> int:
    """Return the corner of an open square that is on one of its sides. `way` is +x or +z."""
    return index if now == wanted else int(node_at(land, index).link[way + (wanted < now)])


@helper
def _is_straight(land: Land, start: Any, end: Any, move: int, cost: int) -> int:
    """Return 1 if a line between two steps is all on links or open squares, at no higher cost."""
    index = int(start.node)
    last_x, last_z = (
        node_at(land, end.node).x - node_at(land, index).x,
        node_at(land, end.node).z - node_at(land, index).z,
    )
    along_x = start.z == 0 and end.z == 0 and last_z == 0
    if along_x or (start.x == 0 and end.x == 0 and last_x == 0):
        way = (0 if along_x else 2) + (last_x + last_z < 0)
        index = _follow_axis(land, index, way, abs(last_x + last_z), move, cost)
        return STOPPED if index < 0 else int(index == end.node)
    dx, dz = last_x + end.x - start.x, last_z + end.z - start.z
    west = floor(start.x + (_TINY if dx >= 0 else -_TINY))
    north = floor(start.z + (_TINY if dz >= 0 else -_TINY))
    x = z = 0  # of the node in hand, which is a corner of the square
    while 0 <= x - west <= 1 and 0 <= z - north <= 1:
        node, way = node_at(land, index), diagonal_way(x == west, z == north)
        if not node.flags & HAS_DIAGONALS and link(land, index, HAS_DIAGONALS) < 0:
            return STOPPED
        if (
            not node.link[way]
            or node.move[way] != move
            or node.link_cost[way] > diagonal_cost(cost)
        ):
            return 0
        edge_x, edge_z = west + (dx > 0), north + (dz > 0)
        when_x = (edge_x - start.x) / dx if dx else inf
        when_z = (edge_z - start.z) / dz if dz else inf
        if min(when_x, when_z) >= 1 - _TINY:
            if not (0 <= last_x - west <= 1 and 0 <= last_z - north <= 1):
                return 0
            index = _onto(land, _onto(land, index, 0, x, last_x), 2, z, last_z)
            return int(index == end.node)
        if when_x <= when_z + _TINY:
            index, x = _onto(land, index, 0, x, edge_x), edge_x
            west += 1 if dx > 0 else -1
        if when_z <= when_x + _TINY:
            index, z = _onto(land, index, 2, z, edge_z), edge_z
            north += 1 if dz > 0 else -1
    return 0


@routine(INT, INT, INT)
def end_of_leg(land: Land, first: int, count: int) -> int:
    """Return a far step of the trail that can be reached in a straight line from the `first`."""
    move, cost = int(step_at(land, first + 1).move), int(step_at(land, first + 1).cost)
    reached = alike = first + 1
    failed, stride = count, 2
    while cost and reached + 1 < failed:
        aim = min(reached + stride, failed - 1) if failed == count else (reached + failed) // 2
        while (
            alike < aim
            and step_at(land, alike + 1).move == move
            and step_at(land, alike + 1).cost == cost
        ):
            alike += 1
        if alike < aim:
            aim, failed = alike, alike + 1
        if aim == reached:
            break
        straight = (
            1
            if cost < 0
            else _is_straight(land, step_at(land, first), step_at(land, aim), move, cost)
        )
        if straight < 0:
            return STOPPED
        if straight:
            reached, stride = aim, 2 * stride
        else:
            failed = aim
    return reached


@helper
def write_place(land: Land, step: Any, out: Any) -> None:
    node, center = node_at(land, step.node), land.center
    out[0], out[1], out[2] = node.x + center + step.x, step.y, node.z + center + step.z
