"""What kernels ask about the block in one cell of the bricks."""

from typing import Any

from tecs.support.jit import helper

from ..blocks.kernels import current, flooded_height, joined_form, surface_height
from . import _memory as m


@helper
def value_at(rows: Any, heads: Any, x: int, y: int, z: int) -> int:
    row = m.find_row(rows, heads, x >> 5, y >> 5, z >> 5)
    return m.cell_of(rows[row, m.brick_of(x, y, z)], x, y, z)


@helper
def _around(rows: Any, heads: Any, x: int, y: int, z: int) -> tuple[int, int, int, int]:
    """Return the values at +x, -x, +z and -z. One loop compiles to far less than four calls."""
    packed = 0
    for i in range(4):
        step = 1 - 2 * (i & 1)
        value = value_at(rows, heads, x + (step if i < 2 else 0), y, z + (0 if i < 2 else step))
        packed |= value << 16 * i
    return packed & 0xFFFF, packed >> 16 & 0xFFFF, packed >> 32 & 0xFFFF, packed >> 48 & 0xFFFF


@helper
def form_at(rows: Any, heads: Any, shapes: Any, value: int, x: int, y: int, z: int) -> int:
    """Return the form of a cell that holds `value`."""
    if not shapes.joins[value]:
        return int(shapes.form[value])
    px, nx, pz, nz = _around(rows, heads, x, y, z)
    return joined_form(shapes, value, px, nx, pz, nz)


@helper
def height_at(rows: Any, heads: Any, liquids: Any, value: int, x: int, y: int, z: int) -> float:
    """Return how high the liquid stands in a cell that holds `value`, from 0 for none to 1."""
    if not liquids.liquid[value]:
        return 0.0
    height = surface_height(liquids, value, value_at(rows, heads, x, y + 1, z))
    if height < 1 and liquids.flooded[value]:
        px, nx, pz, nz = _around(rows, heads, x, y, z)
        return flooded_height(liquids, value, px, nx, pz, nz)
    return height


@helper
def current_at(
    rows: Any, heads: Any, liquids: Any, value: int, x: int, y: int, z: int
) -> tuple[float, float, float]:
    """Return the way that the liquid runs in a cell that holds `value`: of length 1, or zeros."""
    if not liquids.liquid[value]:
        return 0.0, 0.0, 0.0
    px, nx, pz, nz = _around(rows, heads, x, y, z)
    return current(liquids, value, px, nx, pz, nz)
