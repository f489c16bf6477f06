"""Spreads light and takes it back, through an increase queue and a decrease queue.

Every step loses light, so only one assignment of levels gives each cell just what its neighbors
offer it. It is enough to examine the cells where that may have stopped being true, in any order,
and then to run the two queues. All four channels travel together, as the bytes of one word.
"""

from typing import Any

from tecs.support.intrinsics import load16, load32, load64, most, pointer, store64, trailing_zeros
from tecs.support.jit import helper, kernel

from ..world.kernels import VALUES
from . import _layout as at
from . import _memory as m
from ._cache_kernels import stored_entry
from ._cell_kernels import _brick_cells, source_of
from ._memory import HIGH, ONES

_EMISSION = 0xFFFFFF00


@helper
def begin(state: Any, work: Any) -> None:
    """Close every brick, and empty the queues."""
    for i in range(work[at.PLACE_COUNT]):
        entry = pointer(pointer(work[at.PLACES])[i])
        entry[0], entry[at.HELD] = at.EMPTY, 0
    for offset in range(0, at.BLOCK_BYTES, m.RUN_BYTES):
        m.fill_run(work[at.CELLS] + offset, state[at.ROCK])
    work[at.PLACE_COUNT] = work[at.INCREASE_COUNT] = work[at.DECREASE_COUNT] = 0
    work[at.SLOT_COUNT], work[at.STATUS], work[at.EVEN_ROCK] = 1, at.DONE, 0


@helper
def distance_to_target(work: Any, x: int, y: int, z: int) -> int:
    """Return the fewest steps from a brick into the target."""
    steps, brick = 0, (x, y, z)
    for axis in range(3):
        gap = most(
            work[at.TARGET + axis] - brick[axis], brick[axis] + 1 - work[at.TARGET + 3 + axis]
        )
        steps += most(8 * gap - 7, 0)
    return steps


@helper
def _fill_slot(state: Any, work: Any, slot: int, cells: int, light: int, tops: int, y: int) -> None:
    target = work[at.CELLS] + at.BLOCK_BYTES * slot
    for offset in range(0, at.BLOCK_BYTES, m.RUN_BYTES):
        if cells < VALUES:
            m.fill_run(
                target + offset, cells if cells < state[at.LAST_VALUE] else state[at.LAST_VALUE]
            )
        else:
            m.copy_run(target + offset, cells + offset, state[at.LAST_VALUE])
    target, spare, step = work[at.LIGHT] + 2048 * slot, work[at.SPARE] + at.SPARE_ROW, 16
    if light < VALUES:
        m.fill_row(spare + 16, light)
        light, step = spare + 16, 0
    for row in range(64):
        m.add_sky(spare, light + step * row, tops + 256 * (row >> 3), 8 * y + (row & 7))
        m.unpack_row(target + 32 * row, spare)


@kernel
def _open(state_at: int, work_at: int, x: int, y: int, z: int) -> int:
    """Return a brick's slot. A patch starts from its known light, and a flood from the sky's.

    If it cannot be opened, that is 0 and the workspace's status says why.
    """
    state, work = pointer(state_at), pointer(work_at)
    faint = 0 if work[at.PATCHING] else distance_to_target(work, x, y, z)
    if faint >= at.MAX_LEVEL:
        return 0
    place = m.find(work[at.OPENED], work[at.OPENED_MASK], x, y, z)
    opened, slot = pointer(place), work[at.SLOT_COUNT]
    if opened[0] != at.EMPTY:
        return opened[at.HELD]
    if slot == work[at.MOST_SLOTS] or 2 * work[at.PLACE_COUNT] > work[at.OPENED_MASK]:
        work[at.STATUS] = at.NEEDS_WORKSPACE
        return 0
    column = m.find_column(state, x >> 2, z >> 2)
    if not column:
        work[at.STATUS] = at.NOT_KNOWN
        return 0
    opened[0], opened[1], opened[2] = x, y, z
    pointer(work[at.PLACES])[work[at.PLACE_COUNT]] = place
    work[at.PLACE_COUNT] += 1
    cells = _brick_cells(state_at, work_at, column, x, y, z)
    if cells < VALUES and not work[at.EVEN_ROCK] and source_of(state, cells) == at.ALL_SIDES:
        return 0
    brick, light = pointer(work[at.SLOTS] + 8 * at.SLOT * slot), 0
    if work[at.PATCHING]:
        brick[at.HOME] = m.find_chunk(state, x >> 2, y >> 2, z >> 2)
        chunk, number = pointer(brick[at.HOME]), m.brick_number(x, y, z)
        if not chunk[at.KNOWN] >> number & 1:
            work[at.STATUS] = at.NOT_KNOWN
            return 0
        light = stored_entry(chunk, number)
    _fill_slot(state, work, slot, cells, light, m.tops_of(column, x, z), y)
    brick[at.WHERE], brick[at.WHERE + 1], brick[at.WHERE + 2] = x, y, z
    brick[at.UNLINKED], brick[at.FAINT] = at.ALL_SIDES, ONES * most(faint, 1)
    opened[at.HELD] = slot
    work[at.SLOT_COUNT] += 1
    return slot


@kernel
def _link(state_at: int, work_at: int, cell: int) -> None:
    """Open the bricks that a cell touches."""
    brick = pointer(pointer(work_at)[at.SLOTS] + 8 * at.SLOT * (cell >> 9))
    sides = brick[at.UNLINKED] & _sides_touched(cell)
    brick[at.UNLINKED] &= ~sides
    while sides:
        side = trailing_zeros(sides)
        sides &= sides - 1
        axis, step = side >> 1, 1 - 2 * (side & 1)
        x = brick[at.WHERE] + (step if axis == 0 else 0)
        y = brick[at.WHERE + 1] + (step if axis == 1 else 0)
        z = brick[at.WHERE + 2] + (step if axis == 2 else 0)
        brick[side] = 512 * _open(state_at, work_at, x, y, z)


# For each coordinate in a brick, four bits: 1 at its far end and 2 at its near end.
_ENDS = 0x10000002


@helper
def _sides_touched(cell: int) -> int:
    x, y, z = _ENDS >> 4 * (cell & 7), _ENDS >> 4 * (cell >> 3 & 7), _ENDS >> 4 * (cell >> 6 & 7)
    return (x & 3) | (y & 3) << 2 | (z & 3) << 4


@helper
def _neighbor(brick: Any, cell: int, touched: int, side: int) -> int:
    step = (1 - 2 * (side & 1)) << 3 * (side >> 1)
    return m.choose(touched >> side & 1, brick[side] + (cell & 511) - 7 * step, cell + step)


@helper
def _loss_column(side: int, offered: int) -> int:
    """Return where a row of optics has the loss of light that moves toward a side."""
    return at.FROM_SKY if side == at.DOWN and offered & 255 == at.MAX_LEVEL else side


@helper
def _push(work: Any, queue: int, item: int) -> None:
    """`queue` is `INCREASES` or `DECREASES`, which is not running."""
    if work[queue + 1] == work[at.QUEUE_SIZE]:
        work[at.STATUS] = at.NEEDS_WORKSPACE
    else:
        store64(work[queue] + 8 * work[queue + 1], item)
        work[queue + 1] += 1


@kernel
def _examine(state_at: int, work_at: int, cell: int) -> None:
    """Queue a cell whose light is not what it emits and is offered."""
    work, optics = pointer(work_at), pointer(state_at)[at.OPTICS]
    light, cells = work[at.LIGHT], work[at.CELLS]
    brick, touched = pointer(work[at.SLOTS] + 8 * at.SLOT * (cell >> 9)), _sides_touched(cell)
    if brick[at.UNLINKED] & touched:
        _link(state_at, work_at, cell)
    row, held = optics + at.OPTICS_BYTES * load16(cells + 2 * cell), load32(light + 4 * cell)
    due = load32(row + 4 * at.SOURCE) & _EMISSION
    if held & 255 == at.MAX_LEVEL:
        due |= at.MAX_LEVEL
    for side in range(6):
        other = _neighbor(brick, cell, touched, side)
        source = load32(optics + at.OPTICS_BYTES * load16(cells + 2 * other) + 4 * at.SOURCE)
        offered = m.choose(source >> (side ^ 1) & 1, source & _EMISSION, load32(light + 4 * other))
        due += m.gain(offered, load32(row + 4 * _loss_column(side ^ 1, offered)), due)
    too_bright = (m.above(held, due) >> 7) * 255
    m.store32(light + 4 * cell, due & ~too_bright)
    if too_bright:
        _push(work, at.DECREASES, cell | (held & too_bright) << 32)
    if m.above(due, held):
        _push(work, at.INCREASES, cell)


@kernel
def _decrease(state_at: int, work_at: int) -> None:
    """Darken all that may have had its light from the queued cells, and queue what is left."""
    work, optics = pointer(work_at), pointer(state_at)[at.OPTICS]
    light, cells, slots = work[at.LIGHT], work[at.CELLS], work[at.SLOTS]
    queue, mask = work[at.DECREASES], work[at.QUEUE_SIZE] - 1
    head, tail = 0, work[at.DECREASE_COUNT]
    while head != tail and not work[at.STATUS]:
        if tail - head + 6 > mask:
            work[at.STATUS] = at.NEEDS_WORKSPACE
            return
        item = load64(queue + 8 * (head & mask))
        head += 1
        cell, lost = item & 0xFFFFFFFF, item >> 32
        brick, touched = pointer(slots + 8 * at.SLOT * (cell >> 9)), _sides_touched(cell)
        if brick[at.UNLINKED] & touched:
            _link(state_at, work_at, cell)
        if load32(optics + at.OPTICS_BYTES * load16(cells + 2 * cell) + 4 * at.SOURCE) & _EMISSION:
            _push(work, at.INCREASES, cell)
        channels = (lost + 127 * ONES) & HIGH
        for side in range(6):
            other = _neighbor(brick, cell, touched, side)
            held = load32(light + 4 * other)
            lit = (held + 127 * ONES) & channels
            if lit:
                dimmer = lit & m.above(lost, held)
                taken = held & (dimmer >> 7) * 255
                m.store32(light + 4 * other, held - taken)
                store64(queue + 8 * (tail & mask), other | taken << 32)
                tail += dimmer != 0
                if dimmer != lit:
                    _push(work, at.INCREASES, other)


@kernel
def _increase(state_at: int, work_at: int) -> None:
    """Spread the light of the queued cells."""
    work, optics = pointer(work_at), pointer(state_at)[at.OPTICS]
    light, cells, slots = work[at.LIGHT], work[at.CELLS], work[at.SLOTS]
    queue, mask = work[at.INCREASES], work[at.QUEUE_SIZE] - 1
    head, tail = 0, work[at.INCREASE_COUNT]
    while head != tail and not work[at.STATUS]:
        if tail - head + 6 > mask:
            work[at.STATUS] = at.NEEDS_WORKSPACE
            return
        cell = load64(queue + 8 * (head & mask))
        head += 1
        own = load32(light + 4 * cell)
        source = load32(optics + at.OPTICS_BYTES * load16(cells + 2 * cell) + 4 * at.SOURCE)
        if source:
            own += m.gain(source & _EMISSION, ONES, own)
            m.store32(light + 4 * cell, own)
        brick, touched = pointer(slots + 8 * at.SLOT * (cell >> 9)), _sides_touched(cell)
        if not m.above(own, brick[at.FAINT]):
            continue
        if brick[at.UNLINKED] & touched:
            _link(state_at, work_at, cell)
        for side in range(6):
            other = _neighbor(brick, cell, touched, side)
            offered = m.choose(source >> side & 1, source & _EMISSION, own)
            row = optics + at.OPTICS_BYTES * load16(cells + 2 * other)
            held, loss = load32(light + 4 * other), load32(row + 4 * _loss_column(side, offered))
            if ((offered | HIGH) - loss - held) & HIGH:
                m.store32(light + 4 * other, held + m.gain(offered, loss, held))
                store64(queue + 8 * (tail & mask), other)
                tail += 1
