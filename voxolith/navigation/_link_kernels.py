"""Works out where each way leads from a node, and which nodes lead to it."""

from math import ceil, floor, inf
from typing import Any

from numba.types import UniTuple

from tecs.support.jit import helper

from . import _layout as at
from ._box_kernels import footprint, gather, is_level_with, overlaps
from ._column_kernels import build_columns, nodes_around
from ._crossing_kernels import Crossing, can_jump_in, cross, lane_between
from ._layout import EPSILON, SIDES, STOPPED, UNIT, WAY_X, WAY_Z, Land
from ._memory import INT, box_at, node_at, routine

_UNKNOWN = -2


@helper
def diagonal_cost(cost: int) -> int:
    return cost * 17 // 12


@helper
def diagonal_way(east: bool, south: bool) -> int:
    return SIDES + (0 if east else 1) + (0 if south else 2)


@helper
def _set_link(node: Any, way: int, end: int, move: int, cost: int, extra: int) -> None:
    """No link enters what is forbidden, except to get out of it."""
    if cost == at.NEVER and node.cost != at.NEVER:
        end = 0
    node.link[way], node.move[way] = end, move if end else 0
    node.link_cost[way] = min(cost, at.MOST_COST) + extra if end else 0


@helper
def _cross_plain(land: Land, node: Any, under: int, over: int) -> tuple[int, int]:
    """As `cross`, where all that there is to know is in floors and ceilings."""
    if under and node_at(land, under).ceiling >= node.y + land.height - EPSILON:
        fall = node.y - node_at(land, under).y - EPSILON
        move = at.WALK if fall <= land.step else at.DROP
        return under if fall <= land.max_drop else 0, move
    ledge = node_at(land, over)
    if not over or node.ceiling < ledge.y + land.height - EPSILON:
        return 0, 0
    rise = ledge.y - node.y
    is_step = rise <= land.step + EPSILON
    window = min(node.ceiling, ledge.ceiling) - ledge.y - land.height
    if not is_step and not can_jump_in(land, rise, window, node.ceiling <= ledge.ceiling):
        return 0, 0
    if rise > land.height:  # it might pass beneath, over a pit
        return _UNKNOWN, 0
    return over, at.WALK if is_step else at.JUMP


@helper
def _cost_on_the_way(land: Land, count: int, node: Any, way: int, crossing: Crossing) -> int:
    """Return the highest cost of the cells that a body passes in the air."""
    cost = 0
    half, top = land.half - land.grip, crossing.peak + land.height
    for n in range(count):
        box = box_at(land, n)
        if box.kind & at.COSTLY:
            ahead = overlaps(box, float(WAY_X[way]), float(WAY_Z[way]), half)
            ahead &= is_level_with(box, node_at(land, crossing.node).y, top)
            overhead = node.y + land.height - EPSILON < box.bottom < top - EPSILON
            if ahead or (overhead and overlaps(box, 0.0, 0.0, half)):
                cost = max(cost, box.cost)
    return cost


@routine(UniTuple(INT, 3), INT, INT)
def cross_intricate(land: Land, index: int, way: int) -> tuple[int, int, int]:
    """Return where a way ends, the move, and the highest cost in between.

    It aims at each node that is off the lattice, and then at those on it.
    """
    node = node_at(land, index)
    low, high = node.y - land.reach_down, node.y + land.reach_up
    west, east, north, south = footprint(land)
    dx, dz = WAY_X[way], WAY_Z[way]
    across = west + min(dx, 0), east + max(dx, 0), north + min(dz, 0), south + max(dz, 0)
    x, z = int(node.x), int(node.z)
    count = gather(land, (x, z), across, (floor(low) - 1, ceil(high + land.height) + 1))
    if count < 0:
        return STOPPED, 0, 0
    y = low
    while True:
        _, aim = nodes_around(land, x + dx, z + dz, (y, low, high))
        y = node_at(land, aim).y
        if aim and not node_at(land, aim).flags & at.NUDGED:
            continue
        nudge_x, nudge_z = float(node_at(land, aim).nudge_x), float(node_at(land, aim).nudge_z)
        crossing = cross(land, count, index, lane_between(way, node, nudge_x, nudge_z))
        end = node_at(land, crossing.node)
        if crossing.node and end.nudge_x == nudge_x and end.nudge_z == nudge_z:
            return crossing.node, crossing.move, _cost_on_the_way(land, count, node, way, crossing)
        if not aim:
            return 0, 0, 0


@helper
def _link_upright(land: Land, node: Any, way: int, other: int) -> None:
    """Link a node to the next above or below it, if a liquid or a ladder joins them."""
    end = node_at(land, other)
    lower, upper = (node, end) if way == at.UP else (end, node)
    joined = other and upper.flags & at.HANGING and lower.flags & (at.WET | at.ON_LADDER)
    if not joined or lower.ceiling < upper.y + land.height - EPSILON:
        other = 0
    cost = int(max(node.cost, end.cost))
    if cost != at.NEVER:
        cost = max(ceil(cost * min(upper.y - lower.y, 1.0)), 1)
    if node.cost == at.NEVER:  # these links always come in pairs
        other = other if end.cost == at.NEVER else 0
    move = at.CLIMB if lower.flags & upper.flags & at.ON_LADDER else at.SWIM
    _set_link(node, way, other, move, cost, 0)


@routine(INT, INT)
def link_sides(land: Land, index: int) -> int:
    """Find a node's links along the axes."""
    node = node_at(land, index)
    x, z, low, high = int(node.x), int(node.z), node.y - land.reach_down, node.y + land.reach_up
    here = build_columns(land, x, z, (low, high))
    if here < 0:
        return STOPPED
    for way in range(SIDES):
        there = build_columns(land, x + WAY_X[way], z + WAY_Z[way], (low, high))
        if there < 0:
            return STOPPED
        ahead, move, cost = _UNKNOWN, 0, 0
        if not here and not there and not land.is_snug:
            under, over = nodes_around(
                land, x + WAY_X[way], z + WAY_Z[way], (node.y + EPSILON, low, high)
            )
            ahead, move = _cross_plain(land, node, under, over)
        if ahead == _UNKNOWN:
            ahead, move, cost = cross_intricate(land, index, way)
            if ahead < 0:
                return STOPPED
        end, extra = node_at(land, ahead), 0
        if ahead and move not in (at.WALK, at.SWIM):
            extra = UNIT // 2 + int(abs(end.y - node.y) * UNIT / 2)
        _set_link(node, way, ahead, move, max(cost, end.cost), extra)
    for way in range(at.UP, at.WAYS):
        other = 0
        if node.flags & (at.WET | at.ON_LADDER):
            y = node.y if way == at.UP else node.y - EPSILON / 2
            under, over = nodes_around(land, x, z, (y, node.y - 1 - EPSILON, node.y + 1 + EPSILON))
            other = over if way == at.UP else under
        _link_upright(land, node, way, other)
    node.flags |= at.HAS_SIDES
    return 0


@helper
def _link_diagonal(land: Land, index: int, way: int) -> int:
    """A diagonal link says that a body may go anywhere in the square between four nodes."""
    along_x, along_z = (way - SIDES) & 1, 2 + ((way - SIDES) >> 1)
    move, corner, opposite, cost = node_at(land, index).move[along_x], index, 0, 0
    lowest, highest, ceiling = inf, -inf, inf
    is_open = move in (at.WALK, at.SWIM)
    for turn in range(4):  # round the square
        side = (along_z if turn & 1 else along_x) ^ (turn >> 1)
        node = node_at(land, corner)
        ahead = int(node.link[side])
        if not is_open or not ahead or node.move[side] != move or node.flags & at.RAGGED:
            is_open = False
            break
        other = node_at(land, ahead)
        if not other.flags & at.HAS_SIDES and link_sides(land, ahead) < 0:
            return STOPPED
        is_open = other.link[side ^ 1] == corner and other.move[side ^ 1] == move
        cost = max(cost, node.link_cost[side], other.link_cost[side ^ 1])
        lowest, highest = min(lowest, node.y), max(highest, node.y)
        ceiling = min(ceiling, node.ceiling)
        opposite = ahead if turn == 1 else opposite
        corner = ahead
    unevenness = min(land.step, land.max_drop) if move == at.WALK else 0.0
    is_open &= corner == index and highest - lowest <= unevenness + EPSILON
    is_open &= ceiling >= highest + land.height - EPSILON
    node = node_at(land, index)
    node.link[way], node.move[way] = opposite if is_open else 0, move if is_open else 0
    node.link_cost[way] = diagonal_cost(cost) if is_open else 0
    return 0


@helper
def _link_sources(land: Land, index: int, way: int) -> int:
    """List the nodes whose link along a way leads to a node."""
    node = node_at(land, index)
    x, z = node.x - WAY_X[way], node.z - WAY_Z[way]
    low, high = node.y - land.reach_up - EPSILON, node.y + land.reach_down + EPSILON
    if build_columns(land, x, z, (low, high)) < 0:
        return STOPPED
    y, first = low, 0
    while True:
        _, source = nodes_around(land, x, z, (y, y, high))
        if not source:
            node.source[way] = first
            return 0
        other = node_at(land, source)
        if not other.flags & at.HAS_SIDES and link_sides(land, source) < 0:
            return STOPPED
        if other.link[way] == index:
            other.sibling[way] = first
            first = source
        y = other.y


@routine(INT, INT, INT)
def link(land: Land, index: int, wanted: int) -> int:
    """Find a node's links out, and those in too if `wanted` has `HAS_SOURCES`."""
    node = node_at(land, index)
    if not node.flags & at.HAS_SIDES and link_sides(land, index) < 0:
        return STOPPED
    if not node.flags & at.HAS_DIAGONALS:
        for way in range(SIDES, at.UP):
            if _link_diagonal(land, index, way) < 0:
                return STOPPED
        node.flags |= at.HAS_DIAGONALS
    if wanted & ~node.flags & at.HAS_SOURCES:
        for way in range(SIDES):
            if _link_sources(land, index, way) < 0:
                return STOPPED
        node.flags |= at.HAS_SOURCES
    return 0
