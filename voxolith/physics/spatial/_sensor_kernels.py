"""Finds what is in each sensor, and what went through one during a step."""

from math import inf
from typing import Any

from tecs.support.jit import helper, kernel

from ._cast_kernels import (
    box_around,
    cast_parts,
    frame_of,
    interacts,
    local_path,
    next_near,
    next_part,
    part_at,
    part_range,
)
from ._convex import Convex
from ._query_kernels import SKIN
from ._rows import FIXED, INSIDE, LEFT, PASSED, POSITION, Colliders
from ._vectors import ZERO, Vector, add, length, scaled, sub, vector_at


@helper
def _shortened(axis: Vector) -> Vector:
    size = length(axis)
    return scaled(axis, 1 - SKIN / size) if size > SKIN else axis


@helper
def _shrunk(part: Convex) -> Convex:
    """What only touches a sensor is not in it."""
    x, y, z = _shortened(part.x), _shortened(part.y), _shortened(part.z)
    return Convex(part.center, x, y, z, max(part.radius - SKIN, 0.0), part.first, part.count)


@kernel
def _meeting(
    sensors: Colliders, sensor: int, others: Colliders, other: int, shift: Vector, motion: Vector
) -> float:
    """Return the share of `motion` at which a sensor, set off by `shift`, meets a row; or inf."""
    center = add(vector_at(sensors.frames, sensor, POSITION), shift)
    frame, (node, end) = frame_of(sensors.frames, sensor), part_range(sensors, sensor)
    half = scaled(sub(vector_at(others.bounds, other, 3), vector_at(others.bounds, other, 0)), 0.5)
    middle = add(sub(vector_at(others.bounds, other, 0), center), half)
    way, soonest = local_path(frame, middle, scaled(motion, -1.0), half), inf
    while soonest > 0:
        node = next_part(sensors, way, 1.0, node, end)
        if node >= end:
            break
        part = _shrunk(part_at(sensors, frame, node))
        around = box_around(sensors, frame, node) if part.count else part
        time, _ = cast_parts(others, other, part, sensors.points, around, center, motion, False)
        soonest = min(soonest, time)
        node += 1
    return soonest


@kernel
def sense(sensors: Colliders, sensor_moves: Any, others: Colliders, moves: Any, found: Any) -> int:
    """List (sensor, other, how they met). Returns how many, which `found` may not hold.

    The tables are as the step left them, and the moves are how far each row came in it.
    """
    count, most = 0, 0.0
    for sensor in range(len(sensor_moves)):
        most = max(most, length(vector_at(sensor_moves, sensor, 0)))
    for other in range(len(moves)):
        if others.motion[other] == FIXED:
            continue
        move, node = vector_at(moves, other, 0), 0
        back = max(move[0], 0.0) + most, max(move[1], 0.0) + most, max(move[2], 0.0) + most
        lo = sub(vector_at(others.bounds, other, 0), back)
        hi = add(vector_at(others.bounds, other, 3), sub(back, move))
        while True:
            node, sensor = next_near(sensors, lo, hi, node)
            if sensor < 0:
                break
            if sensors.ids[sensor] == others.ids[other]:
                continue
            if not interacts(sensors, sensor, others.layers[other], others.masks[other]):
                continue
            backwards = sub(move, vector_at(sensor_moves, sensor, 0))
            time = _meeting(sensors, sensor, others, other, ZERO, backwards)
            if time == inf:
                continue
            how = INSIDE
            if time > 0:
                began_inside = _meeting(sensors, sensor, others, other, backwards, ZERO) == 0
                how = LEFT if began_inside else PASSED
            if count < len(found):
                found[count, 0], found[count, 1] = sensors.ids[sensor], others.ids[other]
                found[count, 2] = how
            count += 1
    return count
