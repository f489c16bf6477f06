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
def _drop(liquids: Any, value: int, beside: int) -> float:
    if liquids.liquid[beside] == liquids.liquid[value]:
        if liquids.falling[beside]:  # it runs away from where a fall lands
            return 0.0 if liquids.level[value] == 0 else float(liquids.height[value]) - 1.0
        return float(liquids.height[value] - liquids.height[beside])
    return 0.0


@helper
def current(
    liquids: Any, value: int, px: int, nx: int, pz: int, nz: int
) -> tuple[float, float, float]:
    """Return the way that a cell's liquid runs, of length 1, or zeros where it is still or dry."""
    if not liquids.liquid[value]:
        return 0.0, 0.0, 0.0
    if liquids.falling[value]:
        return 0.0, -1.0, 0.0
    x = _drop(liquids, value, px) - _drop(liquids, value, nx)
    z = _drop(liquids, value, pz) - _drop(liquids, value, nz)
    length = sqrt(x * x + z * z)
    if length < 1e-9:
        return 0.0, 0.0, 0.0
    return x / length, 0.0, z / length
