"""Follows a body from a node to the next place among boxes of any shape, as its controller would.

The body goes along one axis. Whenever it meets a box it steps, jumps, climbs or swims up to the
lowest height at which it has room, and whenever it leaves its ground it falls.
"""

from math import inf, sqrt
from typing import Any, NamedTuple

from tecs.support.jit import helper

from ..physics.characters import RAILING
from . import _layout as at
from ._box_kernels import is_level_with
from ._column_kernels import nodes_around
from ._layout import EPSILON, SOLID, Land
from ._memory import box_at, node_at

_HOLD = 0.55  # how far towards the next place a liquid or a ladder still holds a body
_AHEAD = 1e-4  # past an edge, where the body is looked at
_BRINK = 0.02  # a swimmer whose middle is so near the liquid's end may be out of it
_OVERSHOOT = 0.5  # how far a body goes on into a liquid or down a ladder, for each cell of a fall
_NO_MOVE = -1


class Crossing(NamedTuple):
    node: int  # where it ends, or 0
    move: int
    peak: float  # the highest that its feet get


class _Lane(NamedTuple):
    """A line from `start` to `end` along a way, and `side` off the lattice."""

    way: int
    side: float
    start: float
    end: float


@helper
def lane_between(way: int, node: Any, nudge_x: float, nudge_z: float) -> _Lane:
    """Return the line from a node to a neighbor that is so far off the lattice."""
    along_x, along_z = at.WAY_X[way], at.WAY_Z[way]
    side = (nudge_z or node.nudge_z) if along_x else (nudge_x or node.nudge_x)
    start = node.nudge_x * along_x + node.nudge_z * along_z
    return _Lane(way, float(side), float(start), 1.0 + nudge_x * along_x + nudge_z * along_z)


@helper
def can_jump_in(land: Land, rise: float, window: float, is_stopped: bool) -> bool:
    """Return whether a jump gets onto a ledge that has `window` more room than the body needs.

    It might pass a small opening between two fixed steps, unless a ceiling stops it there, and it
    never gets into one of exactly its height.
    """
    if rise > land.jump or window < _AHEAD:
        return False
    return is_stopped or window >= land.jump_stride * sqrt(land.jump - rise + 0.05)


@helper
def _project(land: Land, count: int, lane: _Lane) -> None:
    """Note where along the lane the body enters and leaves each box."""
    half, gripped = land.half + at.CLEARANCE, land.half - land.grip
    for n in range(count):
        box = box_at(land, n)
        near, far, left, right = box.west, box.east, box.north, box.south
        if at.WAY_Z[lane.way]:
            near, far, left, right = left, right, near, far
        if lane.way & 1:
            near, far = -far, -near
        box.enter, box.leave = near - half, far + half
        if left >= lane.side + half or right <= lane.side - half:
            box.enter = box.leave = inf
        box.holds = left < lane.side + gripped and right > lane.side - gripped
        box.holds &= not box.kind & at.SLICK


@helper
def _ledge(land: Land, count: int, along: float, y: float) -> float:
    """Return the lowest height from `y` up at which the body has room."""
    level, blocked = y, True
    while blocked:
        blocked = False
        for n in range(count):
            box = box_at(land, n)
            is_met = box.kind & SOLID and box.enter < along < box.leave
            if is_met and is_level_with(box, level, level + land.height):
                level, blocked = box.top, True
    return level


@helper
def _way_up(land: Land, count: int, along: float, y: float, level: float, flags: int) -> int:
    """Return the move that gets a body onto the ledge that it has just met.

    `flags` are those of its node, while it is still at that height.
    """
    roof = lintel = inf
    ladder_top, is_railing, is_wet, is_drowned = -inf, True, False, False
    for n in range(count):
        box = box_at(land, n)
        if not box.enter < along < box.leave:
            continue
        if box.kind & at.LADDER and is_level_with(box, y, y + land.height):
            ladder_top = max(ladder_top, box.top)
        if (
            box.kind & at.LIQUID
            and box.enter < along + _BRINK - land.half < box.leave - 2 * land.half
        ):
            is_wet |= flags & at.WET != 0 and box.bottom <= y + land.waist < box.top
            is_drowned |= is_level_with(box, y + land.waist, level + land.waist)
        if box.kind & SOLID and box.bottom > y + EPSILON and box.enter < along - 2 * _AHEAD:
            roof = min(roof, box.bottom)
        if box.kind & SOLID and box.bottom > level + EPSILON:
            lintel = min(lintel, box.bottom)
        if box.kind & SOLID and not box.kind & at.RAILING and abs(box.top - level) < EPSILON:
            is_railing = False
    window, is_stopped = lintel - level - land.height, roof <= lintel
    hardness = RAILING if is_railing else 1.0
    effort = (level - y) * hardness - EPSILON
    if roof < level + land.height - EPSILON:
        return _NO_MOVE
    if ladder_top > y:  # pressing against anything climbs, and jumping does too
        fits = window >= (_AHEAD if is_stopped else land.climb_stride)
        if not fits or (level - ladder_top) * hardness > land.step + EPSILON:
            return _NO_MOVE
        return at.CLIMB
    if is_wet:
        return at.SWIM if land.step and effort <= land.step + land.height / 2 else _NO_MOVE
    if flags & at.HANGING:
        return _NO_MOVE
    if effort <= land.step:
        return at.WALK
    can_jump = not is_drowned and can_jump_in(land, level - y, window, is_stopped)
    return at.JUMP if can_jump else _NO_MOVE


@helper
def _ground(
    land: Land, count: int, along: float, y: float, left: float, floats: bool
) -> tuple[float, bool]:
    """Return the highest solid beneath the body, and whether it is sure to end up on that.

    Having fallen from `left`, it might instead fly on over a narrow gap, onto what is overhead.
    One that `floats` keeps its height until it is across, so nothing may be in its way up there.
    """
    ground, holds, overhung = -inf, False, False
    for n in range(count):
        box = box_at(land, n)
        if box.kind & SOLID and box.enter < along < box.leave:
            overhung |= y + EPSILON < box.top < left + EPSILON
            overhung |= floats and left > y and is_level_with(box, y, left + land.height)
            if ground - EPSILON < box.top < y + EPSILON:
                holds = box.holds or (holds and box.top < ground + EPSILON)
                ground = box.top
    return ground, holds and not overhung


@helper
def _firm_ground(land: Land, count: int, along: float, y: float, overlap: float) -> float:
    """Return the highest solid beneath the body that reaches more than so far under it."""
    ground, margin = -inf, at.CLEARANCE + overlap
    for n in range(count):
        box = box_at(land, n)
        if box.kind & SOLID and box.enter + margin < along < box.leave - margin:
            ground = max(ground, box.top) if box.top < y + EPSILON else ground
    return ground


@helper
def _next_edge(land: Land, count: int, along: float) -> float:
    edge = _HOLD if along < _HOLD else inf
    for n in range(count):
        box = box_at(land, n)
        if box.leave > along:
            edge = min(edge, box.enter if box.enter > along else box.leave)
    return edge


@helper
def _is_caught(land: Land, end: Any, fall: float, low: float) -> bool:
    """Return whether a body that falls past a hanging node can get back up to it."""
    node, deepest = end, end.y - _OVERSHOOT * (fall - 1)
    while node.flags & at.HANGING and node.y > max(deepest, low + 1):
        under, _ = nodes_around(
            land, end.x, end.z, (node.y - EPSILON, node.y - 1 - EPSILON, node.y)
        )
        node = node_at(land, under)
        if not under or not node.flags & (at.WET | at.ON_LADDER):
            return False
    return True


@helper
def _name(land: Land, node: Any, end: Any, rise: int, longest_fall: float) -> int:
    """Return the move of a whole crossing."""
    flags = node.flags | end.flags
    hangs = node.flags & at.HANGING and node.flags & at.ON_LADDER
    window = min(node.ceiling, end.ceiling) - end.y - land.height
    if hangs and window < (_AHEAD if node.ceiling <= end.ceiling else land.climb_stride):
        return _NO_MOVE  # nothing holds its height on a ladder so exactly
    if rise == at.JUMP:
        return at.CLIMB if hangs else at.SWIM if node.flags & at.WET else at.JUMP
    if rise != at.WALK:
        return rise
    if longest_fall > max(land.step, 1.0 if flags & at.HANGING else 0.0) + EPSILON:
        return at.DROP
    if hangs or (end.flags & at.HANGING and end.flags & at.ON_LADDER):
        return at.CLIMB
    return at.SWIM if flags & at.WET else at.WALK


@helper
def cross(land: Land, count: int, index: int, lane: _Lane) -> Crossing:
    """Take a body from a node along a lane, among the `count` boxes that have been gathered."""
    node = node_at(land, index)
    x, z = node.x + at.WAY_X[lane.way], node.z + at.WAY_Z[lane.way]
    low, high = node.y - land.reach_down, node.y + land.reach_up
    _project(land, count, lane)
    y = peak = node.y
    along, rise, longest_fall, fallen_from = lane.start, at.WALK, 0.0, -inf
    risen_at, land.summit[1] = along, -inf
    is_held = bool(node.flags & at.HANGING)
    floats = is_held or bool(land.seen & at.LIQUID)
    if not is_held and _firm_ground(land, count, lane.start, y, land.grip) < y - EPSILON:
        return Crossing(0, 0, 0.0)
    while along < lane.end:
        along += _AHEAD
        before = y
        level = _ledge(land, count, along, y)
        is_held = bool(node.flags & at.HANGING) and along < _HOLD and y == node.y
        if level > y:
            move = _way_up(land, count, along, y, level, node.flags if y == node.y else 0)
            if move == _NO_MOVE or level > high or along < lane.start + 2 * _AHEAD:
                return Crossing(0, 0, 0.0)
            peak = max(peak, y + land.jump if move == at.JUMP else level)
            risen_at = along
            y, rise, is_held = level, rise if move == at.WALK else move, False
        ground, holds = _ground(land, count, along, y, fallen_from, floats)
        if is_held:
            ground, holds = y, True
        elif along > _HOLD and ground < y - EPSILON:
            under, _ = nodes_around(land, x, z, (y + EPSILON, low, high))
            if (
                under
                and node_at(land, under).flags & at.HANGING
                and node_at(land, under).y > ground
            ):
                ground, holds, is_held = node_at(land, under).y, True, True
        if not holds or ground < low:
            return Crossing(0, 0, 0.0)
        if ground < y - EPSILON:
            if y > max(node.y, fallen_from):
                land.summit[0], land.summit[1] = (risen_at + along) / 2, y
            fallen_from = max(fallen_from, y)
            longest_fall = max(longest_fall, y - ground)
            y = ground
        # A gap of just its width, which the clearance hides, must be one that it steps out of.
        firm = _firm_ground(land, count, along + at.CLEARANCE, y, EPSILON)
        if not is_held and firm < min(before, y - land.step) - EPSILON:
            return Crossing(0, 0, 0.0)
        along = _next_edge(land, count, along)
    if not is_held and _firm_ground(land, count, lane.end, y, land.grip) < y - EPSILON:
        return Crossing(0, 0, 0.0)
    end, _ = nodes_around(land, x, z, (y + EPSILON, max(y - EPSILON, low), high))
    if not end:
        return Crossing(0, 0, 0.0)
    is_soft = node_at(land, end).flags & (at.HANGING | at.WET)
    drop = longest_fall if longest_fall <= land.step + EPSILON else fallen_from - y
    move = _name(land, node, node_at(land, end), rise, longest_fall)
    if move == _NO_MOVE or drop > land.max_drop + (land.splash if is_soft else 0.0) + EPSILON:
        return Crossing(0, 0, 0.0)
    return Crossing(
        end if _is_caught(land, node_at(land, end), fallen_from - y, low) else 0, move, peak
    )
