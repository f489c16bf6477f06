"""Many rays against the bricks in one call."""

from math import inf
from typing import Any

from tecs.support.jit import helper, kernel

from ._query_kernels import raycast


@helper
def ray_at(origins: Any, headings: Any, i: int) -> tuple[Any, Any]:
    origin = origins[i, 0], origins[i, 1], origins[i, 2]
    return origin, (headings[i, 0], headings[i, 1], headings[i, 2])


@helper
def record(found: Any, heading: Any, i: int, distances: Any, normals: Any, cells: Any) -> None:
    value, x, y, z, face, distance = found
    distances[i] = distance if value else inf
    cells[i, 0], cells[i, 1], cells[i, 2] = x, y, z
    if value and face >= 0:
        normals[i, face] = -1.0 if heading[face] > 0 else 1.0


@kernel
def raycast_many(tables: Any, solid: Any, soft: bool, rays: Any, hits: Any) -> None:
    """`rays` is origins, headings and limits; `hits` is distances, zeroed normals, and cells."""
    rows, heads, counters = tables
    origins, headings, limits = rays
    for i in range(len(limits)):
        origin, heading = ray_at(origins, headings, i)
        found = raycast(rows, heads, counters, solid, soft, origin, heading, limits[i])
        record(found, heading, i, hits[0], hits[1], hits[2])
