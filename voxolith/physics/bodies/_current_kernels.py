"""The drag of flowing liquids on bodies."""

from math import ceil, floor, sqrt
from typing import Any

from tecs.support.jit import helper, kernel

from ...world import Bricks
from ...world.block_kernels import current_at, height_at, value_at

_MOST_SAMPLES = 8  # columns and layers along each side of a large body


@helper
def _stride(low: float, high: float) -> int:
    return max(1, ceil((high - low) / _MOST_SAMPLES))


@helper
def _shared(low: float, high: float, start: int, length: float) -> float:
    return max(0.0, min(high, start + length) - max(low, start))


@kernel
def measure_currents(bricks: Bricks, liquids: Any, bounds: Any, flows: Any) -> None:
    """Set each row of `flows` to the way that liquid runs through a box (lo, hi), of length 1 or
    zeros, and then the share of the box that it does so in."""
    rows, heads = bricks.rows, bricks.heads
    for i in range(len(bounds)):
        x0, y0, z0 = bounds[i, 0], bounds[i, 1], bounds[i, 2]
        x1, y1, z1 = bounds[i, 3], bounds[i, 4], bounds[i, 5]
        wide, deep, flow_x, flow_y, flow_z = _stride(x0, x1), _stride(z0, z1), 0.0, 0.0, 0.0
        y = floor(y0)
        while y < y1:
            thick = 1 if y < y0 + 2 else _stride(y0, y1)  # a stream is shallow, so look closely
            for z in range(floor(z0), ceil(z1), deep):
                for x in range(floor(x0), ceil(x1), wide):
                    value = value_at(rows, heads, x, y, z)
                    depth = height_at(rows, heads, liquids, value, x, y, z)
                    if depth:
                        dx, dy, dz = current_at(rows, heads, liquids, value, x, y, z)
                        wet = _shared(x0, x1, x, wide) * _shared(z0, z1, z, deep)
                        wet *= _shared(y0, y1, y, depth * thick)
                        flow_x, flow_y = flow_x + dx * wet, flow_y + dy * wet
                        flow_z += dz * wet
            y += thick
        length = sqrt(flow_x * flow_x + flow_y * flow_y + flow_z * flow_z)
        scale = 1 / length if length > 1e-12 else 0.0
        flows[i, 0], flows[i, 1], flows[i, 2] = flow_x * scale, flow_y * scale, flow_z * scale
        flows[i, 3] = length / ((x1 - x0) * (y1 - y0) * (z1 - z0)) if scale else 0.0
