"""The known bricks: storing, forgetting and reading them."""

from typing import Any

import numpy as np

from tecs.support.intrinsics import (
    least,
    load16,
    load64,
    most,
    pointer,
    store16,
    store64,
    trailing_zeros,
)
from tecs.support.jit import helper, kernel

from ..world.kernels import VALUES
from . import _layout as at
from . import _memory as m


@helper
def _take_block(state: Any) -> int:
    block = state[at.FREE_BLOCK]
    state[at.FREE_BLOCK] = load64(block)
    state[at.FREE_COUNT] -= 1
    return block


@helper
def _free_block(state: Any, block: int) -> None:
    store64(block, state[at.FREE_BLOCK])
    state[at.FREE_BLOCK] = block
    state[at.FREE_COUNT] += 1


@helper
def _copy_block(target: int, source: int) -> None:
    for offset in range(0, at.BLOCK_BYTES, m.RUN_BYTES):
        m.copy_run(target + offset, source + offset, VALUES - 1)


@helper
def stored_entry(chunk: Any, number: int) -> int:
    return load64(chunk[at.BRICKS] + 8 * number) if chunk[at.BRICKS] else 0


@helper
def _drop_entries_if_dark(state: Any, chunk: Any) -> None:
    held = 0
    for number in range(64):
        held |= load64(chunk[at.BRICKS] + 8 * number)
    if not held:
        _free_block(state, chunk[at.BRICKS])
        chunk[at.BRICKS] = 0


@helper
def _packed_entry(light: int, packed: int) -> int:
    """Pack an open brick. Return its one value, or else `packed`."""
    for row in range(64):
        m.pack_row(packed + 16 * row, light + 32 * row)
    first, same = load16(packed), 0xFFFFFFFF
    for offset in range(0, at.BLOCK_BYTES, m.RUN_BYTES):
        same &= m.run_within(packed + offset, first, first)
    return first if same == 0xFFFFFFFF else packed


@kernel
def _store(state_at: int, work_at: int, chunk_at: int, number: int, slot: int) -> bool:
    """Keep an open brick, and return whether it differs. It may take two blocks."""
    state, work, chunk = pointer(state_at), pointer(work_at), pointer(chunk_at)
    new = _packed_entry(work[at.LIGHT] + 2048 * slot, work[at.SPARE] + at.SPARE_LIGHT)
    old = stored_entry(chunk, number)
    if new == old:
        return False
    if new >= VALUES and old >= VALUES:
        differs = 0
        for offset in range(0, at.BLOCK_BYTES, m.RUN_BYTES):
            differs |= m.runs_differ(old + offset, new + offset)
        _copy_block(old, new)
        return differs != 0
    if not chunk[at.BRICKS]:
        chunk[at.BRICKS] = _take_block(state)
        for offset in range(0, at.BLOCK_BYTES, m.RUN_BYTES):
            m.fill_run(chunk[at.BRICKS] + offset, 0)
    if new >= VALUES:
        packed, new = new, _take_block(state)
        _copy_block(new, packed)
    elif old >= VALUES:
        _free_block(state, old)
    store64(chunk[at.BRICKS] + 8 * number, new)
    if not new:
        _drop_entries_if_dark(state, chunk)
    return True


@kernel
def _store_patch(state_at: int, work_at: int) -> None:
    """Keep every open brick. They are all known, and the pool has room."""
    work = pointer(work_at)
    for slot in range(1, work[at.SLOT_COUNT]):
        brick = pointer(work[at.SLOTS] + 8 * at.SLOT * slot)
        number = m.brick_number(brick[at.WHERE], brick[at.WHERE + 1], brick[at.WHERE + 2])
        if _store(state_at, work_at, brick[at.HOME], number, slot):
            pointer(brick[at.HOME])[at.CHANGED] |= 1 << number
            pointer(state_at)[at.HAS_NEWS] = 1


@kernel
def store_target(state_at: int, work_at: int) -> int:
    """Make the bricks of a flood's target known. The table has room for their chunks."""
    state, work = pointer(state_at), pointer(work_at)
    box = pointer(work_at + 8 * at.TARGET)
    state[at.LOWEST] = least(state[at.LOWEST], box[1] >> 2)
    state[at.HIGHEST] = most(state[at.HIGHEST], (box[4] - 1) >> 2)
    for z in range(box[2], box[5]):
        for y in range(box[1], box[4]):
            for x in range(box[0], box[3]):
                chunk_at = m.find_chunk(state, x >> 2, y >> 2, z >> 2)
                chunk, number = pointer(chunk_at), m.brick_number(x, y, z)
                if chunk[0] == at.EMPTY:
                    chunk[0], chunk[1], chunk[2] = x >> 2, y >> 2, z >> 2
                    state[at.CHUNK_COUNT] += 1
                if not chunk[at.KNOWN] >> number & 1:
                    slot = load64(
                        m.find(work[at.OPENED], work[at.OPENED_MASK], x, y, z) + 8 * at.HELD
                    )
                    if slot and state[at.FREE_COUNT] < 2:
                        return at.NEEDS_BLOCKS
                    if slot:
                        _store(state_at, work_at, chunk_at, number, slot)
                    chunk[at.KNOWN] |= 1 << number
    return at.DONE


@helper
def _bricks_within(chunk: Any, box: Any, margin: int) -> int:
    """Return a bit for each of a chunk's bricks that a box of cells, with a margin, touches."""
    bricks = 1
    for axis in range(3):
        first = most(((box[axis] - margin) >> 3) - 4 * chunk[axis], 0)
        end = least(((box[axis + 3] + margin + 7) >> 3) - 4 * chunk[axis], 4)
        layers = 0
        while first < end:
            layers |= bricks << (first << 2 * axis)
            first += 1
        bricks = layers
    return bricks


@helper
def _touch_chunk(state: Any, chunk: Any, box: Any, margin: int, action: int) -> bool:
    bricks = chunk[at.KNOWN] and chunk[at.KNOWN] & _bricks_within(chunk, box, margin)
    if not bricks or action == at.PROBE:
        return bricks != 0
    chunk[at.CHANGED] |= bricks
    state[at.HAS_NEWS] = 1
    if action == at.FORGET:
        chunk[at.KNOWN] &= ~bricks
    if action == at.FORGET and chunk[at.BRICKS]:
        entries = pointer(chunk[at.BRICKS])
        while bricks:
            number = trailing_zeros(bricks)
            bricks &= bricks - 1
            if entries[number] >= VALUES:
                _free_block(state, entries[number])
            entries[number] = 0
        _drop_entries_if_dark(state, chunk)
    return True


@kernel
def touch(state_at: int, box_at: int, action: int) -> bool:
    """Return whether there are known bricks in a box of cells or, but for `REPORT`, in its reach.

    `REPORT` marks them as changed, and `FORGET` forgets them too.
    """
    state, box = pointer(state_at), pointer(box_at)
    margin = 0 if action == at.REPORT else at.REACH
    x0, x1 = (box[0] - margin) >> 5, (box[3] + margin + 31) >> 5
    z0, z1 = (box[2] - margin) >> 5, (box[5] + margin + 31) >> 5
    y0 = most((box[1] - margin) >> 5, state[at.LOWEST])
    y1 = least((box[4] + margin + 31) >> 5, state[at.HIGHEST] + 1)
    wide, layer = x1 - x0, (x1 - x0) * (z1 - z0)
    count, touched = layer * (y1 - y0), False
    whole_table = count > state[at.CHUNK_MASK]
    for i in range(state[at.CHUNK_MASK] + 1 if whole_table else count):
        if whole_table:
            chunk = state[at.CHUNKS] + 8 * at.ENTRY * i
        else:
            chunk = m.find_chunk(state, x0 + i % wide, y0 + i // layer, z0 + i % layer // wide)
        touched |= _touch_chunk(state, pointer(chunk), box, margin, action)
    return touched


@kernel
def rehash(old: Any, new: Any) -> int:
    """Move the entries that hold something to an empty table, and return their number."""
    count, table, mask = 0, int(np.int64(new.ctypes.data)), len(new) - 1
    for i in range(len(old)):
        if old[i, at.HELD]:
            entry = pointer(m.find(table, mask, old[i, 0], old[i, 1], old[i, 2]))
            for word in range(at.ENTRY):
                entry[word] = old[i, word]
            count += 1
    return count


@kernel
def move_blocks(state_at: int) -> None:
    """Copy every block that is in use to a free one. The old ones are not freed."""
    state = pointer(state_at)
    for i in range(state[at.CHUNK_MASK] + 1):
        chunk = pointer(state[at.CHUNKS] + 8 * at.ENTRY * i)
        if chunk[at.BRICKS]:
            old, chunk[at.BRICKS] = pointer(chunk[at.BRICKS]), _take_block(state)
            new = pointer(chunk[at.BRICKS])
            for number in range(64):
                new[number] = old[number]
                if old[number] >= VALUES:
                    new[number] = _take_block(state)
                    _copy_block(new[number], old[number])


@kernel
def find_unknown(state_at: int, box_at: int) -> bool:
    """Shrink a box of bricks to those that are not known, and return whether there are any."""
    state, box = pointer(state_at), pointer(box_at)
    x0, y0, z0, x1, y1, z1 = box[3], box[4], box[5], box[0], box[1], box[2]
    for z in range(box[2], box[5]):
        for y in range(box[1], box[4]):
            for x in range(box[0], box[3]):
                chunk = pointer(m.find_chunk(state, x >> 2, y >> 2, z >> 2))
                if not chunk[at.KNOWN] >> m.brick_number(x, y, z) & 1:
                    x0, y0, z0 = least(x0, x), least(y0, y), least(z0, z)
                    x1, y1, z1 = most(x1, x + 1), most(y1, y + 1), most(z1, z + 1)
    box[0], box[1], box[2], box[3], box[4], box[5] = x0, y0, z0, x1, y1, z1
    return x0 < x1


@kernel
def light_at(state_at: int, x: int, y: int, z: int) -> int:
    """Return a cell's packed light, or -1 if its brick or its column is not cached."""
    state, number = pointer(state_at), m.brick_number(x >> 3, y >> 3, z >> 3)
    chunk = pointer(m.find_chunk(state, x >> 5, y >> 5, z >> 5))
    column = m.find_column(state, x >> 5, z >> 5)
    if not (column and chunk[at.KNOWN] >> number & 1):
        return -1
    light = stored_entry(chunk, number)
    if light >= VALUES:
        light = load16(light + 2 * ((x & 7) | (y & 7) << 3 | (z & 7) << 6))
    top = pointer(column)[at.TOPS + (x & 31) + 32 * (z & 31)]
    return light | at.OPEN_SKY if y >= top else light


@helper
def _read_brick(entry: int, tops: int, part: Any, target: int, strides: Any, spare: int) -> None:
    """Copy part of a brick. `target` is the address for the part's first cell."""
    x0, y0, z0, x1, y1, z1 = part
    source, step = entry, 16
    if entry < VALUES:
        source, step = spare + 16, 0
        m.fill_row(source, entry)
    z = z0
    while z != z1:
        to, y = target + (z - z0) * strides[1], y0
        while y != y1:
            row = source + step * ((y & 7) + 8 * (z & 7))
            if x1 - x0 == 8:
                m.add_sky(to, row, tops + 256 * (z & 7), y)
            else:
                m.add_sky(spare, row, tops + 256 * (z & 7), y)
                x = x0
                while x != x1:
                    store16(to + 2 * (x - x0), load16(spare + 2 * (x & 7)))
                    x += 1
            to, y = to + strides[0], y + 1
        z += 1


@kernel
def read(state_at: int, spare: int, corners: Any, first: int, out: Any) -> int:
    """Fill `out[i, z, y, x]` from `first` on. Return the first `i` that is not all cached."""
    state, strides = pointer(state_at), (2 * out.shape[3], 2 * out.shape[3] * out.shape[2])
    for i in range(first, len(corners)):
        lx, ly, lz = corners[i, 0], corners[i, 1], corners[i, 2]
        hx, hy, hz = lx + out.shape[3], ly + out.shape[2], lz + out.shape[1]
        corner = out.ctypes.data + i * out.shape[1] * strides[1]
        x, y, z = lx, ly, lz
        chunk = column = 0
        while z < hz:
            if x == lx or not x & 31:
                chunk = m.find_chunk(state, x >> 5, y >> 5, z >> 5)
                column = m.find_column(state, x >> 5, z >> 5)
            number = m.brick_number(x >> 3, y >> 3, z >> 3)
            if not (column and pointer(chunk)[at.KNOWN] >> number & 1):
                return i
            x1, y1, z1 = least((x | 7) + 1, hx), least((y | 7) + 1, hy), least((z | 7) + 1, hz)
            target = corner + 2 * (x - lx) + (y - ly) * strides[0] + (z - lz) * strides[1]
            entry, tops = stored_entry(pointer(chunk), number), m.tops_of(column, x >> 3, z >> 3)
            _read_brick(entry, tops, (x, y, z, x1, y1, z1), target, strides, spare)
            if x1 < hx:
                x = x1
            elif y1 < hy:
                x, y = lx, y1
            else:
                x, y, z = lx, ly, z1
    return len(corners)


@kernel
def unpack(packed: Any, levels: Any) -> None:
    """Give each of a flat array's packed values a byte a channel, as a uint32."""
    whole = len(packed) & ~7
    for i in range(0, whole, 8):
        m.unpack_row(levels.ctypes.data + 4 * i, packed.ctypes.data + 2 * i)
    while whole < len(packed):
        pairs = (packed[whole] & 255) + (packed[whole] & 0xFF00) * 256
        levels[whole] = (pairs | pairs << 4) & 0x0F0F0F0F
        whole += 1
