"""Rays and overlaps against one table."""

from math import inf
from typing import Any, NamedTuple

from tecs.support.jit import helper, kernel

from ._cast_kernels import cast, frame_of, local_path, next_near, next_part, part_at, part_range
from ._convex import Convex, ball, cast_convex
from ._rows import POSITION, Colliders
from ._tree_kernels import next_along, passage, path
from ._vectors import ZERO, Vector, add, along, dot, length, scaled, store, sub, vector_at

SKIN = 1e-6  # cells by which things must be inside each other to overlap
_STEP = 1e-7  # cells along a ray that tell its starting on a surface from its starting inside


@helper
def _is_among(ids: Any, entity: int) -> bool:
    """`ids` is sorted."""
    first, end = 0, len(ids)
    while first < end:
        middle = (first + end) // 2
        if ids[middle] < entity:
            first = middle + 1
        else:
            end = middle
    return first < len(ids) and ids[first] == entity


@helper
def _ray_box(box: Convex, start: Vector, heading: Vector) -> tuple[float, Vector]:
    """A box has its lower faces and lacks its upper ones, as a cell does."""
    enter, leave, normal, offset = -inf, inf, ZERO, sub(start, box.center)
    for axis in (box.y, box.x, box.z):
        place, speed, half = dot(axis, offset), dot(axis, heading), dot(axis, axis)
        if speed:
            side = -1.0 if speed > 0 else 1.0
            leave = min(leave, (-side * half - place) / speed)
            if (side * half - place) / speed > enter:
                enter, normal = (side * half - place) / speed, scaled(axis, side)
        elif not -half <= place < half:
            return inf, ZERO
    if enter > leave or leave <= _STEP:
        return inf, ZERO
    if enter < -_STEP:
        return 0.0, ZERO
    return max(enter, 0.0), scaled(normal, 1 / length(normal))


@helper
def _ray_part(
    part: Convex, points: Any, start: Vector, heading: Vector, limit: float
) -> tuple[float, Vector]:
    """A ray that starts on a surface hits it only if it goes in."""
    if not part.count and not part.radius:
        return _ray_box(part, start, heading)
    behind, point = along(start, heading, -_STEP), ball(0.0)
    time, normal = cast_convex(point, points, part, points, behind, heading, limit + _STEP)
    if time < 2 * _STEP:
        ahead = along(start, heading, _STEP)
        if cast_convex(point, points, part, points, ahead, ZERO, 0.0)[0] > 0:
            return inf, ZERO
    return max(time - _STEP, 0.0), normal


@helper
def _ray_row(
    colliders: Colliders, row: int, start: Vector, heading: Vector, limit: float
) -> tuple[float, Vector]:
    frame, (node, end) = frame_of(colliders.frames, row), part_range(colliders, row)
    way = local_path(frame, start, heading, ZERO)
    nearest, normal = inf, ZERO
    while True:
        node = next_part(colliders, way, min(nearest, limit), node, end)
        if node >= end:
            return nearest, normal
        part = part_at(colliders, frame, node)
        time, out = _ray_part(part, colliders.points, start, heading, min(nearest, limit))
        if time < nearest and time <= limit:
            nearest, normal = time, out
        node += 1


@kernel
def raycast(
    colliders: Colliders,
    origin: Vector,
    heading: Vector,
    limit: float,
    mask: int,
    ignored: Any,
    owner: int,
) -> tuple[int, float, Vector]:
    """Return the nearest entity within `limit`, or 0, with its distance and normal.

    Of equals it is the lowest id, so that the tree's shape does not show.
    """
    way, node = path(origin, heading, ZERO), 0
    entity, nearest, normal = 0, limit, ZERO
    while True:
        node, row = next_along(colliders.nodes, colliders.links, way, nearest, node)
        if row < 0:
            return entity, nearest, normal
        found = colliders.ids[row]
        if not colliders.layers[row] & mask or found == owner or _is_among(ignored, found):
            continue
        skipped = max(passage(colliders.bounds, row, way, nearest)[0] - 1, 0.0)
        start = along(sub(origin, vector_at(colliders.frames, row, POSITION)), heading, skipped)
        time, out = _ray_row(colliders, row, start, heading, nearest - skipped + _STEP)
        time += skipped
        if time < nearest or (time == nearest and time < inf and (not entity or found < entity)):
            entity, nearest, normal = found, time, out


class Rays(NamedTuple):
    origins: Any
    headings: Any
    limits: Any
    owners: Any


@kernel
def raycast_many(
    colliders: Colliders, rays: Rays, mask: int, ignored: Any, hits: tuple[Any, Any, Any, Any]
) -> None:
    """Replace each hit (entity, distance, normal, cell) that a row is at least as near as."""
    entities, distances, normals, cells = hits
    for i in range(len(entities)):
        origin, heading = vector_at(rays.origins, i, 0), vector_at(rays.headings, i, 0)
        limit = min(rays.limits[i], distances[i])
        found, time, normal = raycast(
            colliders, origin, heading, limit, mask, ignored, rays.owners[i]
        )
        if found:
            entities[i], distances[i] = found, time
            store(normals, i, 0, normal)
            cells[i, 0] = cells[i, 1] = cells[i, 2] = 0


@kernel
def overlap(colliders: Colliders, shapes: Any, mask: int, ignored: Any, found: Any) -> int:
    """List (shape's row, entity) for each overlap. Returns how many, which `found` may not hold.

    A row of `shapes` is a center, the half sides of an upright box, and a radius around that.
    """
    count = 0
    for i in range(len(shapes)):
        center, radius = vector_at(shapes, i, 0), max(shapes[i, 6] - SKIN, 0.0)
        x = max(shapes[i, 3] - SKIN, 0.0)
        y = max(shapes[i, 4] - SKIN, 0.0)
        z = max(shapes[i, 5] - SKIN, 0.0)
        shape = Convex(ZERO, (x, 0.0, 0.0), (0.0, y, 0.0), (0.0, 0.0, z), radius, 0, 0)
        reach, node = (x + radius, y + radius, z + radius), 0
        while True:
            node, row = next_near(colliders, sub(center, reach), add(center, reach), node)
            if row < 0:
                break
            if not colliders.layers[row] & mask or _is_among(ignored, colliders.ids[row]):
                continue
            if cast(colliders, row, shape, center, ZERO)[0] == 0:
                if count < len(found):
                    found[count, 0], found[count, 1] = i, colliders.ids[row]
                count += 1
    return count
