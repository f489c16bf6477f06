"""One period of a liquid's flow. Every cell's new value follows from the old values around it.

`codes` says what each palette value is to this liquid: see `_layout`.
"""

from typing import Any

from tecs.support.intrinsics import least
from tecs.support.jit import helper, kernel

from . import _layout as at
from ._kernels import locate, probe, put_row, value_near
from ._layout import DRY, EMPTY, FALL, OTHER_FLOW, SOAKED, SPRING, WALL

_BESIDE = (
    (-1, 0, at.NEGATIVE_X),
    (1, 0, at.POSITIVE_X),
    (0, -1, at.NEGATIVE_Z),
    (0, 1, at.POSITIVE_Z),
)


@helper
def _is_liquid(code: int) -> bool:
    return code <= SPRING


@helper
def _is_open(code: int) -> bool:
    """Say whether the liquid can flow down into a cell."""
    return code < SPRING or code == EMPTY


@helper
def _distance(code: int) -> int:
    return 0 if code == SPRING else code


@helper
def _spreads(code: int, floor: int) -> bool:
    """Say whether liquid goes sideways. What flows onto a pool joins it instead."""
    return floor > EMPTY or (floor == SPRING and code == SPRING)


@helper
def _may_fall(rows: Any, heads: Any, codes: Any, place: Any, max_fall: int) -> bool:
    """Say whether a fall may reach a cell. One that is cut off above needs ground to head for."""
    height, code = 0, FALL
    while code == FALL:
        height += 1
        if height > max_fall:
            return False
        code = codes[value_near(rows, heads, place, 0, height, 0)]
    if _is_liquid(code):
        return True
    for depth in range(1, max_fall + 1):
        code = codes[value_near(rows, heads, place, 0, -depth, 0)]
        if not (_is_open(code) or code == OTHER_FLOW):
            return True
    return False


@helper
def _next_code(
    rows: Any, heads: Any, codes: Any, sealed: Any, settings: Any, place: Any, value: int
) -> int:
    code, closed = codes[value], sealed[value]
    nearest, springs = EMPTY, 0
    for i, k, side in _BESIDE:
        if closed & side:
            continue
        other = codes[value_near(rows, heads, place, i, 0, k)]
        springs += other == SPRING
        if _is_liquid(other) and _spreads(other, codes[value_near(rows, heads, place, i, -1, k)]):
            nearest = least(nearest, _distance(other) + 1)
    reached = nearest <= settings.reach
    overhead = value_near(rows, heads, place, 0, 1, 0)
    above = codes[overhead]
    if code >= DRY:
        pours = _is_liquid(above) or (above == SOAKED and not sealed[overhead] & at.BOTTOM)
        return SOAKED if reached or (pours and not closed & at.TOP) else DRY
    renewed = settings.renews and springs >= 2
    if renewed and not _is_open(codes[value_near(rows, heads, place, 0, -1, 0)]):
        return SPRING
    if _is_liquid(above):
        stops = code == EMPTY and not _may_fall(rows, heads, codes, place, settings.max_fall)
        return EMPTY if stops else FALL
    return nearest if reached else EMPTY


@helper
def _visit(index: Any, out: Any, count: int, x: int, y: int, z: int) -> int:
    slot = probe(index, out, x, y, z)
    if index[slot]:
        return count
    put_row(out, count, x, y, z, 0, 0)
    index[slot] = count + 1
    return count + 1


@helper
def _may_change(settings: Any, code: int, spreads: bool, other: int) -> bool:
    """Say whether liquid may now give the cell beside it more than it has, or less."""
    if other >= DRY:
        return True
    if not _is_open(other):
        return False
    if settings.renews and code == SPRING:
        return True
    offer = _distance(code) + 1
    return offer <= settings.reach and (other > offer if spreads else other == offer)


@kernel
def flow(
    rows: Any,
    heads: Any,
    codes: Any,
    values: Any,
    toggled: Any,
    sealed: Any,
    settings: Any,
    active: Any,
    index: Any,
    out: Any,
) -> int:
    """List how the active cells change, and the cells beside and below those that are liquid.

    `values` undoes `codes` up to `EMPTY`. `out` has six rows for each active cell, and `index` is
    an empty hash table for them.
    """
    visited = 0
    for n in range(len(active)):
        x, y, z = active[n, 0], active[n, 1], active[n, 2]
        place = locate(rows, heads, x, y, z)
        code = codes[value_near(rows, heads, place, 0, 0, 0)]
        if _is_open(code) or code >= DRY:
            visited = _visit(index, out, visited, x, y, z)
        if not _is_liquid(code):
            continue
        floor = codes[value_near(rows, heads, place, 0, -1, 0)]
        if (_is_open(floor) and floor != FALL) or floor == DRY:
            visited = _visit(index, out, visited, x, y - 1, z)
        spreads = _spreads(code, floor)
        for i, k, _ in _BESIDE:
            if _may_change(settings, code, spreads, codes[value_near(rows, heads, place, i, 0, k)]):
                visited = _visit(index, out, visited, x + i, y, z + k)
    count = 0
    for n in range(visited):
        x, y, z = out[n, 0], out[n, 1], out[n, 2]
        place = locate(rows, heads, x, y, z)
        value = value_near(rows, heads, place, 0, 0, 0)
        code = _next_code(rows, heads, codes, sealed, settings, place, value)
        if code != codes[value]:
            put_row(out, count, x, y, z, toggled[value] if code > WALL else values[code], value)
            count += 1
    return count
