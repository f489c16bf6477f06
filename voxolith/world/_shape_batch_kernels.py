"""Many rays in one call, in a world with blocks."""

from typing import Any

from tecs.support.jit import kernel

from ._ray_batch_kernels import ray_at, record
from ._shape_kernels import raycast_shapes


@kernel
def raycast_many(
    tables: Any, shapes: Any, liquids: Any, block: Any, soft: bool, rays: Any, hits: Any
) -> None:
    rows, heads, counters = tables
    origins, headings, limits = rays
    for i in range(len(limits)):
        origin, heading = ray_at(origins, headings, i)
        found = raycast_shapes(
            rows, heads, counters, shapes, liquids, block, soft, soft, origin, heading, limits[i]
        )
        record(found, heading, i, hits[0], hits[1], hits[2])
