"""Turns bricks of light and of cells into the entries and pages of a light volume.

A brick is given by its lowest cell. `pages` is uint16, with room for a page a brick.
"""

from typing import Any

from tecs.panda.plugins import volume_layout
from tecs.support.jit import helper, kernel

from ...world import CHUNK, VALUES
from ...world.kernels import brick_of, cell_of, find_row

ALL_SIDES = volume_layout.ALL_SIDES
BRICK, SPAN, ROWS = volume_layout.BRICK, volume_layout.SPAN, volume_layout.ROWS
_TAILS = ROWS * BRICK  # where the rows' last two words start


@helper
def _entry_at(rows: Any, heads: Any, x: int, y: int, z: int) -> int:
    return rows[find_row(rows, heads, x // CHUNK, y // CHUNK, z // CHUNK), brick_of(x, y, z)]


@helper
def _read_sides(rows: Any, heads: Any, closed: Any, corner: Any, sides: Any) -> None:
    """Fill `sides`, [z, y, x], with the closed sides of a page's cells."""
    last = len(closed) - 1
    for part in range(8):
        x0, y0, z0 = BRICK * (part & 1), BRICK * (part >> 1 & 1), BRICK * (part >> 2)
        entry = _entry_at(rows, heads, corner[0] + x0, corner[1] + y0, corner[2] + z0)
        for z in range(z0, SPAN if z0 else BRICK):
            for y in range(y0, SPAN if y0 else BRICK):
                for x in range(x0, SPAN if x0 else BRICK):
                    value = cell_of(entry, x, y, z)
                    sides[x + SPAN * (y + SPAN * z)] = closed[value if value < last else last]


@helper
def _common_level(light: Any, sides: Any) -> int:
    """Return the light that all open cells have, 0 if none is open, or -1 if they differ."""
    in_any, in_all = 0, 0xFFFF
    for cell in range(SPAN * ROWS):
        is_open = sides[cell] != ALL_SIDES
        in_any |= light[cell] if is_open else 0
        in_all &= light[cell] if is_open else 0xFFFF
    return -1 if in_any & ~in_all else in_any


@helper
def _is_way(sides: Any, cell: int, step: int, axis: int) -> int:
    return ~(sides[cell] | sides[cell + step] >> 1) >> 2 * axis & 1


@helper
def _write_page(light: Any, sides: Any, page: Any) -> None:
    for row in range(ROWS):
        solid = ways = 0
        # Where no cell lies beyond, the shader asks for no way. A step of 0 stays in the array.
        up = SPAN if row % SPAN < BRICK else 0
        on = ROWS if row // SPAN < BRICK else 0
        for x in range(SPAN):
            cell = x + SPAN * row
            solid |= (sides[cell] == ALL_SIDES) << x
            ways |= _is_way(sides, cell, 1 if x < BRICK else 0, 0) << x
            ways |= _is_way(sides, cell, up, 1) << SPAN + x
            ways |= _is_way(sides, cell, on, 2) << 2 * SPAN + x
        for x in range(BRICK):
            page[BRICK * row + x] = light[x + SPAN * row]
        tail = _TAILS + 4 * row
        page[tail] = light[BRICK + SPAN * row]
        page[tail + 1] = solid
        page[tail + 2] = ways & 0xFFFF
        page[tail + 3] = ways >> 16


@kernel
def pack_light(
    rows: Any, heads: Any, closed: Any, corners: Any, light: Any, sides: Any, out: Any
) -> int:
    """`light` has 9 cubed values a brick, and `sides` is room for as many. Returns the pages."""
    entries, pages = out
    count = 0
    for brick in range(len(corners)):
        _read_sides(rows, heads, closed, corners[brick], sides)
        level = _common_level(light[brick], sides)
        if level >= 0:
            entries[brick] = ~level
        else:
            _write_page(light[brick], sides, pages[count])
            entries[brick] = count
            count += 1
    return count


@kernel
def pack_cells(rows: Any, heads: Any, table: Any, corners: Any, out: Any) -> int:
    """Store what `table` has for each cell's value, and return the number of pages."""
    entries, pages = out
    count, last = 0, len(table) - 1
    for brick in range(len(corners)):
        entry = _entry_at(rows, heads, corners[brick, 0], corners[brick, 1], corners[brick, 2])
        value = cell_of(entry, 0, 0, 0)
        first, differences = table[value if value < last else last], 0
        for z in range(0 if entry < VALUES else BRICK):
            for y in range(BRICK):
                for x in range(BRICK):
                    value = cell_of(entry, x, y, z)
                    stored = table[value if value < last else last]
                    pages[count, x + BRICK * (y + SPAN * z)] = stored
                    differences |= stored ^ first
        entries[brick] = count if differences else -1 - first
        count += differences != 0
    return count
