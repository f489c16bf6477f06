"""The cells as light sees them, unloaded space included, and the tops that follow from them."""

from typing import Any

from tecs.support.intrinsics import (
    least,
    load16,
    load32,
    load64,
    most,
    pointer,
    store16,
    store64,
    trailing_zeros,
)
from tecs.support.jit import helper, kernel

from ..world.kernels import VALUES, find_entries, record_entry
from . import _layout as at
from . import _memory as m

_HALF = 2**31  # heights are stored with this added, so that they have no sign


@helper
def optics_row(state: Any, value: int) -> int:
    return state[at.OPTICS] + at.OPTICS_BYTES * least(value, state[at.LAST_VALUE])


@helper
def source_of(state: Any, value: int) -> int:
    """Return a value's emission, with its closed sides in the lowest byte."""
    return load32(optics_row(state, value) + 4 * at.SOURCE)


@helper
def value_in(entry: int, place: int) -> int:
    return entry if entry < VALUES else load16(entry + 2 * place)


@helper
def _chunk_entries(state: Any, x: int, y: int, z: int) -> int:
    """Return the address of the world's brick entries for a chunk."""
    return find_entries(state[at.ROWS], state[at.HEADS], state[at.HEAD_COUNT], x, y, z)


@helper
def _first_not_above(chunks: Any, y: int) -> int:
    """Return the place in a column's list of the highest chunk that is not above chunk `y`."""
    low, high = 0, chunks[0]
    while low < high:
        middle = (low + high) >> 1
        if chunks[1 + 2 * middle] > y:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def _set_source(column: int, y: int, source: int) -> bool:
    """Return whether the chunk is listed, with no record, beside another that is loaded."""
    chunks = pointer(load64(column + 8 * at.CHUNK_LIST))
    listed = others = 0
    for i in range(chunks[0]):
        if chunks[1 + 2 * i] != y:
            others += chunks[2 + 2 * i] == at.LOADED
        elif chunks[2 + 2 * i] <= at.LOADED:
            chunks[2 + 2 * i] = source
            listed = 1
    return listed * others != 0


@kernel
def note_sources(state_at: int, keys: Any, source: int, unlisted: Any) -> None:
    """Mark chunks as `LOADED` or `STAND_IN` in their cached columns' lists.

    Flags those whose column must be listed anew: it lacks them, or has no other that is loaded.
    """
    state = pointer(state_at)
    for n in range(len(keys)):
        column = m.find_column(state, keys[n, 0], keys[n, 2])
        if column:
            unlisted[n] = not _set_source(column, keys[n, 1], source)


@helper
def _height(heights: int, brick_x: int, brick_z: int, place: int) -> int:
    """`place` is x + 8 * z within the brick."""
    x, z = 8 * (brick_x & 3) + (place & 7), 8 * (brick_z & 3) + (place >> 3)
    return load32(heights + 4 * (x + 32 * z)) - _HALF


@helper
def _stand_in(state: Any, heights: int, x: int, y: int, z: int, spare: int) -> int:
    """Return the entry of a brick that is rock below the generator's heights, and air above."""
    if not heights:
        return 0
    lowest, highest = _HALF, -_HALF
    for place in range(64):
        height = _height(heights, x, z, place)
        lowest, highest = least(lowest, height), most(highest, height)
    if highest <= 8 * y:
        return 0
    if lowest >= 8 * y + 8:
        return state[at.ROCK]
    for place in range(64):
        depth = _height(heights, x, z, place) - 8 * y
        cell = spare + 2 * (place & 7) + 128 * (place >> 3)
        for layer in range(8):
            store16(cell + 16 * layer, state[at.ROCK] if layer < depth else 0)
    return spare


@kernel
def _brick_cells(state_at: int, work_at: int, column_at: int, x: int, y: int, z: int) -> int:
    """Return a brick's one value, or the address of its cells, good until the next call."""
    spare = pointer(work_at)[at.SPARE] + at.SPARE_CELLS
    state, column, number = pointer(state_at), pointer(column_at), m.brick_number(x, y, z)
    stored = load64(_chunk_entries(state, x >> 2, y >> 2, z >> 2) + 8 * number)
    if not state[at.GENERATED]:
        return stored
    chunks = pointer(column[at.CHUNK_LIST])
    i = _first_not_above(chunks, y >> 2)
    source = chunks[2 + 2 * i] if i < chunks[0] and chunks[1 + 2 * i] == y >> 2 else at.STAND_IN
    if source == at.LOADED or 0 < stored < VALUES:
        return stored
    if source == at.STAND_IN:
        beneath = _stand_in(state, column[at.HEIGHTS], x, y, z, spare)
    else:
        beneath = record_entry(source, number)
    if not stored:
        return beneath
    offset = 0
    while offset < at.BLOCK_BYTES:
        store16(spare + offset, load16(stored + offset) or value_in(beneath, offset >> 1))
        offset += 2
    return spare


@helper
def _shade(state: Any, value: int) -> int:
    """Return 0 if the sky passes through a cell, 1 if it only enters it, and else 2."""
    row = optics_row(state, value)
    if load32(row + 4 * at.DOWN) & 255 != 2:
        return 2
    return load32(row + 4 * at.SOURCE) >> at.DOWN & 1


@helper
def _scan_brick(state: Any, entry: int, y: int, pending: int, found: Any) -> int:
    """Set the tops that lie in a brick, and return the places that are still pending."""
    if entry < VALUES and not _shade(state, entry):
        return pending
    rest = pending
    while rest:
        place = trailing_zeros(rest)
        rest &= rest - 1
        layer = 7
        while layer >= 0:
            shade = _shade(state, value_in(entry, (place & 7) + 8 * layer + 64 * (place >> 3)))
            if shade:
                found[place] = 8 * y + layer + shade - 1
                pending &= ~(1 << place)
                break
            layer -= 1
    return pending


@helper
def _scan_gap(heights: int, x: int, z: int, span: Any, pending: int, found: Any) -> int:
    """Like `_scan_brick`, for the cells in a span of y that lie in no listed chunk."""
    rest = pending if heights and span[0] < span[1] else 0
    while rest:
        place = trailing_zeros(rest)
        rest &= rest - 1
        top = least(_height(heights, x, z, place), span[1])
        if top > span[0]:
            found[place] = top
            pending &= ~(1 << place)
    return pending


@kernel
def _scan(
    state_at: int, work_at: int, column: int, x: int, z: int, floor: int, y: int, pending: int
) -> None:
    """Find the pending tops over a brick, from `y` down to `floor`, into `SPARE_TOPS`."""
    state, found = pointer(state_at), pointer(pointer(work_at)[at.SPARE] + at.SPARE_TOPS)
    chunks, heights = pointer(pointer(column)[at.CHUNK_LIST]), pointer(column)[at.HEIGHTS]
    i = _first_not_above(chunks, (y - 1) >> 5)
    while pending and y > floor:
        bottom = 32 * chunks[1 + 2 * i] if i < chunks[0] else at.BOTTOMLESS - 32
        pending = _scan_gap(heights, x, z, (most(bottom + 32, floor), y), pending, found)
        y = least(y, bottom + 32)
        while pending and y > most(bottom, floor):
            brick = (y - 1) >> 3
            entry = _brick_cells(state_at, work_at, column, x, brick, z)
            pending = _scan_brick(state, entry, brick, pending, found)
            y = 8 * brick
        i += 1
    while pending:
        found[trailing_zeros(pending)] = at.BOTTOMLESS
        pending &= pending - 1


@helper
def _tops_in_doubt(tops: int, x: int, z: int, box: Any) -> tuple[int, int]:
    """Return a bit for each top over a brick that a change may move, and the highest of them."""
    pending, highest = 0, at.BOTTOMLESS
    for place in range(64):
        if box[0] <= 8 * x + (place & 7) < box[3] and box[2] <= 8 * z + (place >> 3) < box[5]:
            top = load64(m.top_address(tops, place))
            if top <= box[4]:
                pending |= 1 << place
                highest = most(highest, top)
    return pending, highest


@kernel
def update_tops(state_at: int, work_at: int, column: int, box_at: int) -> None:
    """Follow a change in a column, and stretch its box over the cells whose sky that changes."""
    box, found = pointer(box_at), pointer(pointer(work_at)[at.SPARE] + at.SPARE_TOPS)
    low, high = box[1], box[4]
    for z in range(box[2] >> 3, (box[5] + 7) >> 3):
        for x in range(box[0] >> 3, (box[3] + 7) >> 3):
            tops = m.tops_of(column, x, z)
            pending, highest = _tops_in_doubt(tops, x, z, box)
            # Under a change that is wholly in the open, all is as it was.
            in_the_open = highest < box[1]
            floor = box[1] if in_the_open else at.BOTTOMLESS
            _scan(state_at, work_at, column, x, z, floor, most(box[4], highest + 1), pending)
            while pending:
                place = trailing_zeros(pending)
                pending &= pending - 1
                old = load64(m.top_address(tops, place))
                new = most(found[place], old) if in_the_open else found[place]
                if new != old:
                    store64(m.top_address(tops, place), new)
                    low, high = least(low, least(old, new)), most(high, most(old, new))
    box[1], box[4] = low, high


@helper
def _widen_to_flagged(entry: int, flags: Any, first: int, last: int, corner: Any, box: Any) -> None:
    for run in range(0, 512, 32):
        if entry < VALUES:
            candidates = 0xFFFFFFFF if first <= entry <= last else 0
        else:
            candidates = m.run_within(entry + 2 * run, first, last)
        while candidates:
            place = run + trailing_zeros(candidates)
            candidates &= candidates - 1
            if flags[value_in(entry, place)]:
                for axis in range(3):
                    cell = corner[axis] + (place >> 3 * axis & 7)
                    box[axis] = least(box[axis], cell)
                    box[axis + 3] = most(box[axis + 3], cell + 1)


@kernel
def find_values(state_at: int, keys: Any, flags: Any, first: int, last: int, boxes: Any) -> None:
    """Widen each chunk's box to hold its stored cells of the flagged values."""
    for i in range(len(keys)):
        x, y, z = keys[i, 0], keys[i, 1], keys[i, 2]
        entries = pointer(_chunk_entries(pointer(state_at), x, y, z))
        box = pointer(boxes.ctypes.data + 8 * at.CHANGE * i)
        for n in range(64):
            if entries[n] >= VALUES or flags[entries[n]]:
                corner = 32 * x + 8 * (n & 3), 32 * y + 8 * (n >> 2 & 3), 32 * z + 8 * (n >> 4)
                _widen_to_flagged(entries[n], flags, first, last, corner, box)
