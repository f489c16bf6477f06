"""The two ways to get light: flood a box from nothing, or patch the known light after a change.

Whatever calls a kernel compiles it again, so these two call the others directly, not by helpers.
"""

from typing import Any

from tecs.support.intrinsics import (
    least,
    load16,
    load64,
    load_shared,
    most,
    pointer,
    store16,
    trailing_zeros,
)
from tecs.support.jit import helper, kernel

from ..world.kernels import VALUES
from . import _layout as at
from . import _memory as m
from ._cache_kernels import _store_patch, touch
from ._cell_kernels import _brick_cells, source_of, update_tops, value_in
from ._queue_kernels import _decrease, _examine, _increase, _open, begin, distance_to_target

_MARGIN = at.REACH // at.BRICK
_LARGEST_PATCH = 12_000  # cells to examine; a larger change is quicker to flood again


@helper
def _find_lowest_lit(state: Any, x: int, z: int, tops: int, lowest: Any) -> tuple[int, int]:
    """For each place over a brick, find the lowest cell that is beside or under the open sky.

    Return the span of y from the lowest of them to the highest top.
    """
    low, high = -at.BOTTOMLESS, at.BOTTOMLESS
    for place in range(64):
        own, i, k = m.top_address(tops, place), place & 7, place >> 3
        lit = least(load64(own) - 1, load64(own + m.choose(7 - i, 8, 0)))
        lit = least(lit, load64(own - m.choose(i, 8, 0)))
        lit = least(lit, load64(own + m.choose(7 - k, 256, 0)))
        lowest[place] = least(lit, load64(own - m.choose(k, 256, 0)))
        low, high = least(low, lowest[place]), most(high, load64(own))
    for side in range(4):
        step, edge = 1 - 2 * (side & 1), 0 if side & 1 else 7
        other_x, other_z = (x + step, z) if side < 2 else (x, z + step)
        column = m.find_column(state, other_x >> 2, other_z >> 2)
        for along in range(8 if column else 0):
            place = edge + 8 * along if side < 2 else along + 8 * edge
            across = place ^ (7 if side < 2 else 56)
            top = load64(m.top_address(m.tops_of(column, other_x, other_z), across))
            lowest[place], low = least(lowest[place], top), least(low, top)
    return low, high


@helper
def _list_sky_seeds(state: Any, cells: int, floor: int, tops: int, lowest: Any, end: int) -> int:
    """List the cells of a brick that the open sky touches. Return the list's new end."""
    for place in range(64):
        layer = most(lowest[place] - floor, 0)
        while layer < least(load64(m.top_address(tops, place)) - floor, 8):
            cell = (place & 7) + 8 * layer + 64 * (place >> 3)
            if source_of(state, value_in(cells, cell)) != at.ALL_SIDES:
                store16(end, cell)
                end += 2
            layer += 1
    return end


@helper
def _list_lamps(state: Any, cells: int, end: int) -> int:
    """List the cells of a brick that emit light. Return the list's new end."""
    run = 0 if cells >= VALUES or source_of(state, cells) > at.ALL_SIDES else 512
    while run != 512:
        candidates = 0xFFFFFFFF
        if cells >= VALUES:
            candidates = m.run_within(cells + 2 * run, state[at.FIRST_LAMP], state[at.LAST_LAMP])
        while candidates:
            cell = run + trailing_zeros(candidates)
            candidates &= candidates - 1
            if source_of(state, value_in(cells, cell)) > at.ALL_SIDES:
                store16(end, cell)
                end += 2
        run += 32
    return end


@kernel
def flood(state_at: int, work_at: int) -> int:
    """Light the workspace's target from nothing. It writes only to the workspace.

    It is safe beside an edit. The result is then good if the status is `DONE` and the edit was out
    of reach.
    """
    state, work, box = pointer(state_at), pointer(work_at), pointer(work_at + 8 * at.TARGET)
    lowest, seeds = pointer(work[at.SPARE] + at.SPARE_TOPS), work[at.SPARE] + at.SPARE_SEEDS
    recycled = load_shared(state[at.RECYCLED_AT])
    begin(state, work)
    work[at.PATCHING] = 0
    wide, deep = box[3] - box[0] + 2 * _MARGIN, box[5] - box[2] + 2 * _MARGIN
    for i in range(wide * deep):
        x, z = box[0] - _MARGIN + i % wide, box[2] - _MARGIN + i // wide
        column = m.find_column(state, x >> 2, z >> 2)
        if not column:
            return at.NOT_KNOWN
        tops = m.tops_of(column, x, z)
        low, high = _find_lowest_lit(state, x, z, tops, lowest)
        for y in range(box[1] - _MARGIN, box[4] + _MARGIN):
            by_sky = low < 8 * y + 8 and high > 8 * y
            if (by_sky or state[at.LAST_LAMP]) and distance_to_target(work, x, y, z) < at.MAX_LEVEL:
                cells = _brick_cells(state_at, work_at, column, x, y, z)
                end = _list_lamps(state, cells, seeds) if state[at.LAST_LAMP] else seeds
                if by_sky and (cells >= VALUES or source_of(state, cells) != at.ALL_SIDES):
                    end = _list_sky_seeds(state, cells, 8 * y, tops, lowest, end)
                slot = _open(state_at, work_at, x, y, z) if end != seeds else 0
                while slot and end != seeds:
                    end -= 2
                    _examine(state_at, work_at, 512 * slot + load16(end))
    _increase(state_at, work_at)
    return work[at.STATUS] if load_shared(state[at.RECYCLED_AT]) == recycled else at.NOT_KNOWN


@helper
def _list_suspects(brick: Any, box: Any, end: int) -> int:
    """List the cells of an open brick that are in a box or its rim. Return the list's new end."""
    x, y, z = 8 * brick[at.WHERE], 8 * brick[at.WHERE + 1], 8 * brick[at.WHERE + 2]
    k = most(box[2] - 1 - z, 0)
    while k < least(box[5] + 1 - z, 8):
        j = most(box[1] - 1 - y, 0)
        while j < least(box[4] + 1 - y, 8):
            i = most(box[0] - 1 - x, 0)
            while i < least(box[3] + 1 - x, 8):
                store16(end, i + 8 * j + 64 * k)
                i, end = i + 1, end + 2
            j += 1
        k += 1
    return end


@helper
def _bricks_across(box: Any, axis: int) -> tuple[int, int]:
    """Return the first brick that a box or its rim touches along an axis, and how many do."""
    first = (box[axis] - 1) >> 3
    return first, (box[axis + 3] >> 3) + 1 - first


@helper
def _outcome(touched: bool, patched: bool, small: bool) -> int:
    if not touched:
        return at.UNSEEN
    return at.PATCHED if patched else at.OUTGREW if small else at.FORGOTTEN


@kernel
def follow(state_at: int, work_at: int, changes: Any) -> int:
    """Bring the tops and the known bricks up to date with changes, from number `AT_BOX` on.

    Each box is stretched over the cells whose open sky it changed, and gets its outcome. A patch
    that cannot be finished keeps nothing, and the bricks in its reach are forgotten instead.
    """
    state, work = pointer(state_at), pointer(work_at)
    suspects = work[at.SPARE] + at.SPARE_SEEDS
    while work[at.AT_BOX] < len(changes):
        box_at = changes.ctypes.data + 8 * at.CHANGE * work[at.AT_BOX]
        box = pointer(box_at)
        column = m.column_word(state, box[0] >> 5, box[2] >> 5)
        if column > at.DROPPED:
            update_tops(state_at, work_at, column, box_at)
        else:
            box[1] = at.BOTTOMLESS
        size = (box[3] - box[0] + 2) * (box[4] - box[1] + 2) * (box[5] - box[2] + 2)
        small = size <= _LARGEST_PATCH
        begin(state, work)
        work[at.STATUS] = at.DONE if small else at.NOT_KNOWN
        work[at.PATCHING] = work[at.EVEN_ROCK] = 1  # what is rock now may hold old light
        (x, wide), (y, tall) = _bricks_across(box, 0), _bricks_across(box, 1)
        (z, deep), i = _bricks_across(box, 2), 0
        while i < wide * tall * deep and not work[at.STATUS]:
            _open(state_at, work_at, x + i % wide, y + i // wide % tall, z + i // wide // tall)
            i += 1
        work[at.EVEN_ROCK] = 0
        for slot in range(1, 1 if work[at.STATUS] else work[at.SLOT_COUNT]):
            end = _list_suspects(pointer(work[at.SLOTS] + 8 * at.SLOT * slot), box, suspects)
            while end != suspects:
                end -= 2
                _examine(state_at, work_at, 512 * slot + load16(end))
        _decrease(state_at, work_at)
        _increase(state_at, work_at)
        patched = work[at.STATUS] == at.DONE
        if work[at.STATUS] == at.NEEDS_WORKSPACE:
            return at.NEEDS_WORKSPACE
        if patched and state[at.FREE_COUNT] < 2 * work[at.SLOT_COUNT]:
            return at.NEEDS_BLOCKS
        if patched:
            _store_patch(state_at, work_at)
        touched = column != 0 and touch(state_at, box_at, m.choose(patched, at.REPORT, at.FORGET))
        box[at.OUTCOME] = _outcome(touched, patched, small)
        work[at.AT_BOX] += 1
    return at.DONE
