"""Finds the bodies that are near a seam between fixed boxes, and the contacts that a seam makes."""

from typing import Any, NamedTuple

from tecs.support.jit import helper, kernel

from ..spatial import kernels as s
from ._kernels import Rows

_FLUSH = 1e-4  # cells within which two faces are one surface
_ON = 2e-3  # cells within which Bullet's point lies on a face
_DEEPEST = 0.5  # cells below a surface that a body gets in one substep
_SHALLOW = 0.05
_NEAR = 0.1


class Level(NamedTuple):
    """Upright boxes that do not move, in sets: a region of the world, or one collider."""

    nodes: Any  # a tree over the sets
    links: Any
    starts: Any  # of each set in `boxes`, and the end of the last
    filters: Any  # each set's layers and mask; -1 for the world, which stops everything
    boxes: Any
    found: Any  # scratch space for rows of `boxes`


@kernel
def _gather(level: Level, lo: Any, hi: Any, layers: int, mask: int) -> int:
    """List the boxes that meet a box and stop a body. Returns how many, up to all that fit."""
    count, node = 0, 0
    while True:
        node, group = s.next_within(level.nodes, level.links, lo, hi, node)
        if group < 0:
            return count
        own, wanted = level.filters[group, 0], level.filters[group, 1]
        if own >= 0 and not (own & mask and wanted & layers):
            continue
        for box in range(level.starts[group], level.starts[group + 1]):
            near = count < len(level.found)
            for axis in range(3):
                near &= (level.boxes[box, axis] <= hi[axis]) & (
                    lo[axis] <= level.boxes[box, axis + 3]
                )
            if near:
                level.found[count] = box
                count += 1


@helper
def _has_seam(level: Level, count: int, lo: Any, hi: Any) -> bool:
    """Return whether two of the boxes that were found have a face in one plane within a box."""
    boxes = level.boxes
    for i in range(count):
        for face in range(6):
            plane = boxes[level.found[i], face]
            for j in range(i if lo[face % 3] <= plane <= hi[face % 3] else 0):
                if abs(boxes[level.found[j], face] - plane) <= _FLUSH:
                    return True
    return count == len(level.found)


@kernel
def find_near_seams(
    rows: Any, bodies: Rows, travel: Any, filters: Any, level: Level, near: Any
) -> None:
    for i in rows:
        gap = travel[i] + _NEAR
        lo = s.sub(s.vector_at(bodies.bounds, i, 0), (gap, gap, gap))
        hi = s.add(s.vector_at(bodies.bounds, i, 3), (gap, gap, gap))
        near[i] = _has_seam(level, _gather(level, lo, hi, filters[i, 0], filters[i, 1]), lo, hi)


@helper
def _shifted(point: Any, axis: int, by: float) -> Any:
    return s.add(
        point, (by if axis == 0 else 0.0, by if axis == 1 else 0.0, by if axis == 2 else 0.0)
    )


@helper
def _holds(boxes: Any, box: int, point: Any, slack: float) -> bool:
    inside = True
    for axis in range(3):
        inside &= boxes[box, axis] - slack <= point[axis] <= boxes[box, axis + 3] + slack
    return inside


@helper
def _is_solid(level: Level, count: int, point: Any) -> bool:
    solid = False
    for i in range(count):
        solid |= _holds(level.boxes, level.found[i], point, _FLUSH)
    return solid


@helper
def _depth_of_seam(
    level: Level, count: int, one: int, other: int, point: Any, center: Any, across: int
) -> float:
    """Return a point's depth below an open surface that two boxes share, with `center` above it."""
    least = 2 * _DEEPEST
    for face in range(6):
        axis, out, plane = face % 3, 1.0 if face >= 3 else -1.0, level.boxes[one, face]
        if axis == across or abs(level.boxes[other, face] - plane) > _FLUSH:
            continue
        depth = (plane - point[axis]) * out
        above = _shifted(point, axis, (depth + 2 * _ON) * out)
        if (center[axis] - plane) * out > 0 and not _is_solid(level, count, above):
            least = min(least, depth)
    return least


class Touch(NamedTuple):
    """A contact on one of the level's boxes, and the body that makes it."""

    box: int
    point: Any
    normal: Any  # out of the box
    center: Any
    is_round: bool
    least_lean: float
    layers: int
    mask: int


@kernel
def is_false_contact(level: Level, touch: Touch) -> bool:
    """Return whether a contact pushes out of a face that the next box hides, beneath a seam.

    The box under a body's center always keeps its contacts, so that nothing sinks through a seam.
    """
    gap, boxes = _DEEPEST + _NEAR, level.boxes
    one, point, center = touch.box, touch.point, touch.center
    lo, hi = s.sub(point, (gap, gap, gap)), s.add(point, (gap, gap, gap))
    for axis in range(3):
        out, face = (1.0, axis + 3) if touch.normal[axis] > 0 else (-1.0, axis)
        if touch.is_round:  # which way so slight a lean goes may be rounding
            out, face = (1.0, axis + 3) if center[axis] >= boxes[one, axis + 3] else (-1.0, axis)
        if touch.normal[axis] * out < touch.least_lean or abs(boxes[one, face] - point[axis]) > _ON:
            continue
        is_beside = (center[axis] >= boxes[one, face]) == (out > 0)  # as a cell, it lacks its top
        beyond = _shifted(point, axis, 4 * _ON * out)
        count = _gather(level, lo, hi, touch.layers, touch.mask)
        for i in range(count):
            other = level.found[i]
            if not _holds(boxes, other, beyond, _ON):
                continue
            is_over = is_beside and (center[axis] - boxes[other, (face + 3) % 6]) * out >= 0
            deepest = _DEEPEST if is_over else -1.0 if touch.is_round else _SHALLOW
            if _depth_of_seam(level, count, one, other, point, center, axis) <= deepest:
                return True
    return False
