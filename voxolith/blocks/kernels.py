"""What every kernel must agree on about blocks. Importing this loads numba.

These take the values of neighbors. `voxolith.world.block_kernels` has the same for a cell.
"""

from math import sqrt
from typing import Any

from tecs.support.jit import helper


@helper
def joined_form(shapes: Any, value: int, px: int, nx: int, pz: int, nz: int) -> int:
    """Return a value's form between its neighbors at +x, -x, +z and -z."""
    form, group = int(shapes.form[value]), int(shapes.joins[value])
    if group:  # an arm reaches its own kind, and a neighbor that fills the side that faces it
        form += 1 if shapes.attaches[px] & (group | 2) else 0
        form += 2 if shapes.attaches[nx] & (group | 1) else 0
        form += 4 if shapes.attaches[pz] & (group | 32) else 0
        form += 8 if shapes.attaches[nz] & (group | 16) else 0
    return form


@helper
def surface_height(liquids: Any, value: int, above: int) -> float:
    """Return how high a cell's liquid stands, from 0 for none to 1."""
    liquid = liquids.liquid[value]
    return 1.0 if liquid and liquids.liquid[above] == liquid else float(liquids.height[value])


@helper
def _has_level(liquids: Any, value: int, beside: int) -> bool:
    """A flooded block holds the liquid, but its height says nothing of the flow."""
    return bool(liquids.liquid[beside] == liquids.liquid[value] and not liquids.flooded[beside])


@helper
def flooded_height(liquids: Any, value: int, px: int, nx: int, pz: int, nz: int) -> float:
    """Return the mean height of the liquid beside a flooded block, or with none a source's."""
    full, total, count = float(liquids.height[value]), 0.0, 0
    for beside in (px, nx, pz, nz):
        if _has_level(liquids, value, beside):
            total += min(liquids.height[beside], full)
            count += 1
    return total / count if count else full


@helper
def _slope(liquids: Any, value: int, ahead: int, behind: int) -> float:
    """Return how much lower the liquid stands ahead than behind."""
    front, back = _has_level(liquids, value, ahead), _has_level(liquids, value, behind)
    if liquids.flooded[value] and not (front and back):
        return 0.0
    high, low = behind if back else value, ahead if front else value
    if not liquids.level[value] and not liquids.flooded[value]:  # a fall does not stir a pool
        high = value if liquids.falling[high] else high
        low = value if liquids.falling[low] else low
    return float(liquids.height[high] - liquids.height[low])


@helper
def current(
    liquids: Any, value: int, px: int, nx: int, pz: int, nz: int
) -> tuple[float, float, float]:
    """Return the way that a cell's liquid runs, of length 1, or zeros where it is still or dry."""
    if not liquids.liquid[value]:
        return 0.0, 0.0, 0.0
    if liquids.falling[value]:
        return 0.0, -1.0, 0.0
    x = _slope(liquids, value, px, nx)
    z = _slope(liquids, value, pz, nz)
    length = sqrt(x * x + z * z)
    if length < 1e-9:
        return 0.0, 0.0, 0.0
    return x / length, 0.0, z / length
