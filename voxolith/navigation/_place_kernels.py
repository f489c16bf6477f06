"""Finds the node that stands for a point of the world."""

from math import ceil, floor, inf
from typing import Any

from tecs.support.jit import helper

from ..world import LIMIT
from . import _layout as at
from ._box_kernels import footing, gather, is_level_with, overlaps
from ._column_kernels import build_columns, nodes_around
from ._layout import STOPPED, Land
from ._memory import FLOAT, INT, POINT, box_at, node_at, routine

_EDGE = float(LIMIT - 1024)  # no character gets further
_PROBE = 1e-3  # cells; a point is a box of this size, so that it is in the cell of its coordinates
_SUNK = 0.55  # how far beneath a node a point may be, as on the lower half of stairs
_FURTHEST = 4.0  # cells across from a point, however wide the character


@helper
def offset_from(land: Land, node: Any, point: Any) -> tuple[float, float]:
    """Return a point's x and z, relative to a node's place on the lattice."""
    return point[0] - node.x - land.center, point[2] - node.z - land.center


@helper
def _gather_between(
    land: Land, node: Any, x: float, z: float, half: float, bottom: float, top: float
) -> int:
    center = land.center
    west, east = floor(center + min(x, 0.0) - half), ceil(center + max(x, 0.0) + half)
    north, south = floor(center + min(z, 0.0) - half), ceil(center + max(z, 0.0) + half)
    across = west, east, north, south
    return gather(land, (node.x, node.z), across, (floor(bottom), ceil(top)))


@helper
def _is_between(box: Any, node: Any, x: float, z: float, half: float) -> bool:
    """Return whether a box is in the way from a node to a point, seen from above."""
    across = box.west < max(x, node.nudge_x) + half and box.east > min(x, node.nudge_x) - half
    along = box.north < max(z, node.nudge_z) + half and box.south > min(z, node.nudge_z) - half
    return bool(across and along)


@helper
def _is_in_sight(land: Land, node: Any, point: Any) -> int:
    """Return 1 if nothing solid lies above or beneath a point on the way to a node, or across."""
    x, z = offset_from(land, node, point)
    x, z = x + _PROBE, z + _PROBE
    bottom, top = min(node.y, point[1]) + _PROBE, max(node.y, point[1]) + 2 * _PROBE
    count = _gather_between(land, node, x, z, _PROBE, bottom, top)
    if count < 0:
        return STOPPED
    for n in range(count):
        box = box_at(land, n)
        if box.kind & at.SOLID:
            under = box.west <= x < box.east and box.north <= z < box.south
            if under and is_level_with(box, bottom, top):
                return 0
            if _is_between(box, node, x, z, 0.0) and is_level_with(box, top - _PROBE, top):
                return 0
    return 1


@routine(INT, POINT, FLOAT)
def locate(land: Land, point: Any, fall: float) -> int:
    """Return the node nearest to a point and at most `fall` beneath it, or 0."""
    y = point[1]
    if not max(abs(point[0]), abs(y), abs(point[2])) < _EDGE:
        return 0
    x, z = point[0] - land.center, point[2] - land.center
    reach = min(land.half + 0.5, _FURTHEST)
    rise = max(_SUNK, land.step * (land.span // 2))  # a wide body rests on its highest cell
    west, north = ceil(x - reach), ceil(z - reach)
    columns, rows = floor(x + reach) + 1 - west, floor(z + reach) + 1 - north
    best, least = 0, inf
    for depth in (min(fall, _SUNK), fall):  # most points are on the ground
        for n in range(-1, columns * rows):  # and by the nearest place, which goes first
            place_x = floor(x + 0.5) if n < 0 else west + n % columns
            place_z = floor(z + 0.5) if n < 0 else north + n // columns
            apart = (place_x - x) ** 2 + (place_z - z) ** 2
            if apart >= least:
                continue
            low, high = y - depth - _PROBE, y + rise
            intricate = build_columns(land, place_x, place_z, (low, high))
            if intricate < 0:
                return STOPPED
            for index in nodes_around(land, place_x, place_z, (y + _PROBE, low, high)):
                node = node_at(land, index)
                distance = apart + 4 * abs(node.y - y)
                if not index or distance >= least:
                    continue
                is_on_it = abs(node.y - y) <= _PROBE and not intricate
                is_on_it &= max(abs(place_x - x), abs(place_z - z)) < land.span / 2
                if is_on_it and n < 0:
                    return index
                sight = 1 if is_on_it else _is_in_sight(land, node, point)
                if sight < 0:
                    return STOPPED
                if sight:
                    best, least = index, distance
        if least <= 4 * _SUNK:
            break
    return best


@routine(INT, INT, POINT)
def can_reach(land: Land, index: int, point: Any) -> int:
    """Return 1 if a body can go level from a node to a point's x and z, and stay there."""
    node = node_at(land, index)
    x, z = offset_from(land, node, point)
    count = _gather_between(land, node, x, z, land.half, node.y - 1, node.y + land.height)
    if count < 0:
        return STOPPED
    grip, is_borne = land.half - land.grip, False
    for n in range(count):
        box = box_at(land, n)
        if not box.kind & at.SOLID:
            continue
        is_level = is_level_with(box, node.y, node.y + land.height)
        if is_level and _is_between(box, node, x, z, land.half - at.EPSILON):
            return 0
        if abs(box.top - node.y) < at.EPSILON and overlaps(box, x, z, grip):
            is_borne |= overlaps(box, node.nudge_x, node.nudge_z, grip)  # and so all the way
    flags, cost = footing(land, count, (x, node.y, z))
    is_held = is_borne or flags & node.flags & at.WET
    return 1 if is_held and cost <= node.cost and max(abs(x), abs(z)) < 1 else 0
