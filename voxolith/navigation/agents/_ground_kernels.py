"""Looks at the cells around an agent, for the moments when its route does not speak for them."""

from math import ceil, floor, sqrt
from typing import Any

from tecs.support.jit import helper, kernel

from ...world.block_kernels import value_at
from ._layout import FORBIDDEN, UNEVEN, Ground

_MARGIN = 0.15  # cells looked ahead, beyond what it takes to stop
_FURTHEST = 16.0
_ARM = 0.35  # cells from its body at which an agent opens a door


@helper
def _is_safe(a: Any, ground: Ground, x: int, z: int) -> bool:
    """Return whether a column has plain ground or a wall, within a step of an agent's feet."""
    lowest = a.y - a.step_height - 1e-3
    highest = a.y + min(max(a.step_height, 0.5), a.height) - 1e-3
    for y in range(floor(highest), floor(lowest) - 1, -1):
        value = value_at(ground.rows, ground.heads, x, y, z)
        top = ground.top[value]
        if ground.shunned[value] == FORBIDDEN:
            return False
        if ground.shunned[value]:  # but it may move about in what it is in or on already
            if value != value_at(ground.rows, ground.heads, floor(a.x), y, floor(a.z)):
                return False
            if a.wet:
                return True
        if top:
            return bool(top != UNEVEN and y + top >= lowest)
    return False


@kernel
def _has_footing(a: Any, ground: Ground, vx: float, vz: float) -> bool:
    """Return whether an agent can take this velocity and still stop with its middle on ground."""
    speed = sqrt(vx * vx + vz * vz)
    if not speed > 0:
        return True
    reach = min(speed * speed / max(a.grip, 1e-9) + _MARGIN, _FURTHEST)
    samples = ceil(2 * reach)
    for n in range(1, samples + 1):
        share = reach * n / (samples * speed)
        if not _is_safe(a, ground, floor(a.x + vx * share), floor(a.z + vz * share)):
            return False
    return True


@kernel
def find_doors(agents: Any, ground: Ground, opened: Any, cells: Any) -> int:
    """List the closed doors just ahead of agents that open them, as far as there is room."""
    count = 0
    for i in range(len(agents)):
        a = agents[i]
        if not (a.opens_doors and a.going):
            continue
        half = a.width / 2 - 1e-3
        dx, dz = a.dir_x * _ARM, a.dir_z * _ARM
        for z in range(floor(a.z - half + min(dz, 0.0)), ceil(a.z + half + max(dz, 0.0))):
            for y in range(floor(a.y + 1e-3), ceil(a.y + a.height - 1e-3)):
                for x in range(floor(a.x - half + min(dx, 0.0)), ceil(a.x + half + max(dx, 0.0))):
                    if opened[value_at(ground.rows, ground.heads, x, y, z)] and count < len(cells):
                        cells[count, 0], cells[count, 1], cells[count, 2] = x, y, z
                        count += 1
    return count
