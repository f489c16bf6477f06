"""Floods from the eye's room through the chunks, to find the rooms that a ray could reach.

A ray only ever moves away from the eye along each axis. So one sweep outwards does it, in which a
chunk takes what reaches it from the three neighbors that are nearer.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from tecs.support.intrinsics import least, most
from tecs.support.jit import helper, kernel

from ..meshing import group_layout as at

_FIRST, _WORDS, _XS, _YZS, _Z_PAIRS = (
    at.FIRST_ROOM,
    at.ROOM_WORDS,
    at.ROOM_XS,
    at.ROOM_YZS,
    at.Z_PAIRS,
)
_COUNT, _OPEN_SIDES, _ROCK_BEYOND = at.ROOM_COUNT, at.OPEN_SIDES, at.ROCK_BEYOND
_NEAR = 1 << at.MAX_ROOMS  # for quads that are in no room: something in or beside the chunk is seen
# In the grid, a chunk with a mesh has its slot, which is above 0. One without has one of these.
_UNREACHED, _REACHED, _REACHED_IN_ROCK = 0, -1, -2
_FIRST_REACH = 64
_int64 = cast(Callable[[Any], int], np.int64)


@helper
def _fit_grid(keys: Any, eye: Any, box: Any, room: int) -> None:
    """Make `box` the corner and size of the chunks round the eye, as many as there is room for."""
    reach = _FIRST_REACH
    while True:
        cells = 1
        for axis in range(3):
            low, high = eye[axis] + reach, eye[axis] - reach
            for slot in range(1, len(keys)):
                if keys[slot, 3]:
                    low, high = least(low, keys[slot, axis]), most(high, keys[slot, axis])
            low, high = most(low, eye[axis] - reach), least(high, eye[axis] + reach)
            box[axis], box[3 + axis] = low, most(high - low + 1, 0)
            cells *= box[3 + axis]
        if cells <= room:
            return
        reach = reach * 3 >> 2


@helper
def _cell(box: Any, x: int, y: int, z: int) -> int:
    """Return a chunk's index in the grid, or -1."""
    x, y, z = x - box[0], y - box[1], z - box[2]
    inside = 0 <= x < box[3] and 0 <= y < box[4] and 0 <= z < box[5]
    return (z * box[4] + y) * box[3] + x if inside else -1


@helper
def _outwards(step: int, low: int, size: int, eye: int) -> int:
    """Return the chunks of an axis in turn: from the eye up, and then from the eye down."""
    first = least(most(eye, low), low + size)
    return first + step if first + step < low + size else low + size - 1 - step


@helper
def _entering(rooms: Any, sight: Any, own: int, before: int, side: int) -> int:
    """Return what a ray reaches of a chunk, having left the one `before` it by that `side`.

    For a chunk with no mesh, that is 1 or 0.
    """
    if before == _REACHED_IN_ROCK or (before > 0 and sight[before] == at.IN_ROCK):
        return at.IN_ROCK
    patches = -1 if before == _REACHED else 0
    if before > 0 and rooms[before, _OPEN_SIDES] >> side & 1:
        for room in range(rooms[before, _COUNT]):
            if sight[before] >> room & 1:
                patches |= rooms[before, _FIRST + _WORDS * room + side]
    if not patches or not own:
        return 1 if patches else 0
    if before == _REACHED and rooms[own, _ROCK_BEYOND] >> (side ^ 1) & 1:
        return at.IN_ROCK  # the chunk before is not air: it has yet to be meshed
    reached = 0
    for room in range(rooms[own, _COUNT]):
        reached |= (rooms[own, _FIRST + _WORDS * room + (side ^ 1)] & patches != 0) << room
    return reached


@helper
def _around_eye(rooms: Any, own: int, eye: Any) -> int:
    reached = 0
    for room in range(rooms[own, _COUNT]):
        xs, yzs = (
            rooms[own, _FIRST + _WORDS * room + _XS],
            rooms[own, _FIRST + _WORDS * room + _YZS],
        )
        x, y, z = eye[3] + 1, eye[4] + 1 >> 1, eye[5] + 1 >> 1
        reached |= (xs >> x & yzs >> y & yzs >> _Z_PAIRS + z & 1) << room
    return reached


@helper
def _is_near_sight(grid: Any, box: Any, sight: Any, key: Any) -> bool:
    for i in range(27):
        cell = _cell(box, key[0] + i % 3 - 1, key[1] + i // 3 % 3 - 1, key[2] + i // 9 - 1)
        if cell < 0 or grid[cell] < 0 or (grid[cell] and sight[grid[cell]] & ~_NEAR):
            return True
    return False


@kernel
def find_sight(keys: Any, rooms: Any, eye: Any, box: Any, grid: Any, sight: Any) -> None:
    """Give each slot of `sight` a bit for each room that may be seen.

    A row of `keys` ends with whether its slot is in use. `eye` is a chunk, and then a cell in it.
    """
    _fit_grid(keys, eye, box, len(grid))
    for cell in range(box[3] * box[4] * box[5]):
        grid[cell] = _UNREACHED
    for slot in range(1, len(keys)):
        sight[slot] = -1
        cell = _cell(box, keys[slot, 0], keys[slot, 1], keys[slot, 2])
        if keys[slot, 3] and cell >= 0:
            grid[cell] = slot
    for k in range(box[5]):
        z = _outwards(k, box[2], box[5], eye[2])
        for j in range(box[4]):
            y = _outwards(j, box[1], box[4], eye[1])
            for i in range(box[3]):
                x = _outwards(i, box[0], box[3], eye[0])
                cell = _cell(box, x, y, z)
                own, reached, stride = _int64(grid[cell]), 0, 1
                for axis in range(3):
                    place = x if axis == 0 else y if axis == 1 else z
                    if place != eye[axis]:
                        step = 1 if place > eye[axis] else -1
                        before = _REACHED
                        if 0 <= place - step - box[axis] < box[3 + axis]:
                            before = _int64(grid[cell - step * stride])
                        reached |= _entering(rooms, sight, own, before, 2 * axis + (step < 0))
                    stride *= box[3 + axis]
                if x == eye[0] and y == eye[1] and z == eye[2]:
                    reached = _around_eye(rooms, own, eye) if own else 1
                if own:
                    sight[own] = reached
                elif reached:
                    grid[cell] = _REACHED_IN_ROCK if reached == at.IN_ROCK else _REACHED
    for slot in range(1, len(keys)):
        if keys[slot, 3] and (sight[slot] or _is_near_sight(grid, box, sight, keys[slot])):
            sight[slot] |= _NEAR
