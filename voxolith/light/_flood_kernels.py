"""The two ways to get light: flood a box from nothing, or patch the known light after a change."""

from typing import Any

from tecs.support.intrinsics import least, load64, load_shared, most, pointer, trailing_zeros
from tecs.support.jit import helper, kernel

from ..world.kernels import VALUES
from . import _layout as at
from . import _memory as m
from ._cache_kernels import store_patch, touch
from ._cell_kernels import brick_cells, source_of, update_tops, value_in
from ._queue_kernels import begin, distance_to_target, examine, open_brick, run_queues

_MARGIN = at.REACH // at.BRICK
_LARGEST_PATCH = 12_000  # cells to examine; a larger change is quicker to flood again


@helper
def _find_lowest_lit(state: Any, x: int, z: int, tops: int, lowest: Any) -> Any:
    """For each place over a brick, find the lowest cell that is beside or under the open sky.

    Return the span of y from the lowest of them to the highest top.
    """
    low, high = -at.BOTTOMLESS, at.BOTTOMLESS
    for place in range(64):
        i, k = place & 7, place >> 3
        own = tops + 8 * i + 256 * k
        lit = load64(own) - 1
        lit = least(lit, load64(own + (8 if i < 7 else 0)))
        lit = least(lit, load64(own - (8 if i else 0)))
        lit = least(lit, load64(own + (256 if k < 7 else 0)))
        lowest[place] = least(lit, load64(own - (256 if k else 0)))
        high = most(high, load64(own))
    for side in range(4):
        step = 1 - 2 * (side & 1)
        other_x, other_z = (x + step, z) if side < 2 else (x, z + step)
        column = m.find_column(state, other_x >> 2, other_z >> 2)
        for along in range(8 if column else 0):
            edge = 0 if side & 1 else 7
            i, k = (edge, along) if side < 2 else (along, edge)
            across = 8 * (7 - i) + 256 * k if side < 2 else 8 * i + 256 * (7 - k)
            top = load64(m.tops_of(column, other_x, other_z) + across)
            lowest[i + 8 * k] = least(lowest[i + 8 * k], top)
    for place in range(64):
        low = least(low, lowest[place])
    return low, high


@helper
def _seed_sky(state_at: int, work_at: int, brick: Any, cells: int, tops: int) -> None:
    """Examine the cells of a brick that the open sky touches."""
    state, work = pointer(state_at), pointer(work_at)
    if cells < VALUES and source_of(state, cells) == at.ALL_SIDES:
        return
    lowest, slot, floor = pointer(work[at.SPARE] + at.SPARE_TOPS), 0, 8 * brick[1]
    for place in range(64):
        top = load64(tops + 8 * (place & 7) + 256 * (place >> 3))
        layer, end = most(lowest[place] - floor, 0), least(top - floor, 8)
        while layer < end:
            cell = (place & 7) + 8 * layer + 64 * (place >> 3)
            layer += 1
            if source_of(state, value_in(cells, cell)) != at.ALL_SIDES:
                if not slot:
                    slot = open_brick(state_at, work_at, brick[0], brick[1], brick[2], 0)
                    if not slot:
                        return
                    cells = work[at.CELLS] + at.BLOCK_BYTES * slot
                examine(state_at, work_at, 512 * slot + cell)


@helper
def _seed_lamps(state_at: int, work_at: int, brick: Any, cells: int) -> None:
    """Examine the cells of a brick that emit light."""
    state, work = pointer(state_at), pointer(work_at)
    if cells < VALUES and source_of(state, cells) <= at.ALL_SIDES:
        return
    slot = 0
    for run in range(0, 512, 32):
        candidates = 0xFFFFFFFF
        if cells >= VALUES:
            candidates = m.run_within(cells + 2 * run, state[at.FIRST_LAMP], state[at.LAST_LAMP])
        while candidates:
            cell = run + trailing_zeros(candidates)
            candidates &= candidates - 1
            if source_of(state, value_in(cells, cell)) > at.ALL_SIDES:
                if not slot:
                    slot = open_brick(state_at, work_at, brick[0], brick[1], brick[2], 0)
                    if not slot:
                        return
                    cells = work[at.CELLS] + at.BLOCK_BYTES * slot
                examine(state_at, work_at, 512 * slot + cell)


@helper
def _seed(state_at: int, work_at: int, x: int, z: int) -> None:
    """Examine the sources of light in the bricks at one x and z."""
    state, work = pointer(state_at), pointer(work_at)
    column = m.find_column(state, x >> 2, z >> 2)
    if not column:
        work[at.STATUS] = at.NOT_KNOWN
        return
    tops = m.tops_of(column, x, z)
    low, high = _find_lowest_lit(state, x, z, tops, pointer(work[at.SPARE] + at.SPARE_TOPS))
    for y in range(work[at.TARGET + 1] - _MARGIN, work[at.TARGET + 4] + _MARGIN):
        if distance_to_target(work, x, y, z) < at.MAX_LEVEL:
            if low < 8 * y + 8 and high > 8 * y:
                cells = brick_cells(state_at, work, column, x, y, z)
                _seed_sky(state_at, work_at, (x, y, z), cells, tops)
            if state[at.LAST_LAMP]:
                cells = brick_cells(state_at, work, column, x, y, z)
                _seed_lamps(state_at, work_at, (x, y, z), cells)


@kernel
def flood(state_at: int, work_at: int) -> int:
    """Light the workspace's target from nothing. It writes only to the workspace.

    It is safe beside an edit. The result is then good if the status is `DONE` and the edit was out
    of reach.
    """
    state, work = pointer(state_at), pointer(work_at)
    recycled = load_shared(state[at.RECYCLED_AT])
    begin(state, work, 0)
    for z in range(work[at.TARGET + 2] - _MARGIN, work[at.TARGET + 5] + _MARGIN):
        for x in range(work[at.TARGET] - _MARGIN, work[at.TARGET + 3] + _MARGIN):
            _seed(state_at, work_at, x, z)
    status = run_queues(state_at, work_at)
    return status if load_shared(state[at.RECYCLED_AT]) == recycled else at.NOT_KNOWN


@helper
def _patch(state_at: int, work_at: int, box: Any) -> int:
    """Relight after a change to the cells of a box. Unless it returns `DONE`, it keeps nothing."""
    state, work = pointer(state_at), pointer(work_at)
    begin(state, work, 1)
    x0, y0, z0, x1, y1, z1 = box[0] - 1, box[1] - 1, box[2] - 1, box[3] + 1, box[4] + 1, box[5] + 1
    for z in range(z0 >> 3, (z1 + 7) >> 3):
        for y in range(y0 >> 3, (y1 + 7) >> 3):
            for x in range(x0 >> 3, (x1 + 7) >> 3):
                open_brick(state_at, work_at, x, y, z, 1)  # what is rock now may hold old light
    if work[at.STATUS]:
        return work[at.STATUS]
    for slot in range(1, work[at.SLOT_COUNT]):
        brick = pointer(work[at.SLOTS] + 8 * at.SLOT * slot)
        x, y, z = 8 * brick[at.WHERE], 8 * brick[at.WHERE + 1], 8 * brick[at.WHERE + 2]
        for k in range(most(z0 - z, 0), least(z1 - z, 8)):
            for j in range(most(y0 - y, 0), least(y1 - y, 8)):
                for i in range(most(x0 - x, 0), least(x1 - x, 8)):
                    examine(state_at, work_at, 512 * slot + i + 8 * j + 64 * k)
    if run_queues(state_at, work_at):
        return work[at.STATUS]
    if state[at.FREE_COUNT] < 2 * work[at.SLOT_COUNT]:
        return at.NEEDS_BLOCKS
    store_patch(state_at, work_at)
    return at.DONE


@kernel
def follow(state_at: int, work_at: int, changes: Any) -> int:
    """Bring the tops and the known bricks up to date with changes, from number `AT_BOX` on.

    Each box is stretched over the cells whose open sky it changed, and gets its outcome.
    """
    state, work = pointer(state_at), pointer(work_at)
    while work[at.AT_BOX] < len(changes):
        box_at = changes.ctypes.data + 8 * at.CHANGE * work[at.AT_BOX]
        box = pointer(box_at)
        column = m.find_column(state, box[0] >> 5, box[2] >> 5)
        if column:
            update_tops(state_at, work_at, column, box_at)
        else:
            box[1] = at.BOTTOMLESS
        size = (box[3] - box[0] + 2) * (box[4] - box[1] + 2) * (box[5] - box[2] + 2)
        small = size <= _LARGEST_PATCH
        status = _patch(state_at, work_at, box) if small else at.NOT_KNOWN
        if status == at.NEEDS_WORKSPACE or status == at.NEEDS_BLOCKS:
            return status
        if not touch(state_at, box_at, status != at.DONE):
            box[at.OUTCOME] = at.UNSEEN
        elif status == at.DONE:
            box[at.OUTCOME] = at.PATCHED
        else:
            box[at.OUTCOME] = at.OUTGREW if small else at.FORGOTTEN
        work[at.AT_BOX] += 1
    return at.DONE
