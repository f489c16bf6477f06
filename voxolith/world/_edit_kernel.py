"""The kernels that change the world: `edit` for boxes, and `set_cells` for scattered cells.

`edit` copies a brick to scratch, paints there, and stores the result only if it differs: as one
value if it can, else in the pool. Painting twice does no harm, so when a kernel runs out of room it
returns, and Python makes room and calls it again.
"""

from typing import Any

from tecs.support.intrinsics import (
    bit_length,
    least,
    load8,
    load16,
    load64,
    most,
    publish,
    reverse_bytes,
    store16,
    store64,
    trailing_zeros,
)
from tecs.support.jit import helper, kernel

from . import _layout as at
from . import _memory as m
from ._layout import BRICK_BYTES, MIXED, VALUES
from ._memory import BLOCK_BYTES

_rim_bits = helper(at.rim_bits)


@helper
def _expand(target: int, entry: int) -> None:
    for offset in range(0, BRICK_BYTES, BLOCK_BYTES):
        if entry < VALUES:
            m.fill_block(target + offset, entry)
        else:
            m.copy_block(target + offset, entry + offset)


@helper
def _one_value(cells: int) -> int:
    first = load16(cells)
    offset = 0
    while offset < BRICK_BYTES and not m.block_is_not(cells + offset, first):
        offset += BLOCK_BYTES
    return first if offset == BRICK_BYTES else MIXED


@helper
def _same_cells(one: int, other: int) -> bool:
    offset = 0
    while offset < BRICK_BYTES and not m.blocks_differ(one + offset, other + offset):
        offset += BLOCK_BYTES
    return offset == BRICK_BYTES


@helper
def _map_row(row: int, packed: int, table: int) -> None:
    """Write the entry of a table for each of eight bytes that is not air."""
    while packed:
        shift = trailing_zeros(packed) & 56
        store16(row + (shift >> 2), load16(table + 2 * (packed >> shift & 255)))
        packed &= ~(255 << shift)


@helper
def _paint_model(cells: int, box: Any, source: int, job: Any) -> None:
    """`source` is the address of the model's byte for the box's first cell."""
    x0, y0, z0, x1, y1, z1 = box
    sx, sy, sz, offset = job[at.STRIDE], job[at.STRIDE + 1], job[at.STRIDE + 2], job[at.VALUE]
    whole = x1 - x0 == 8
    xs = ys = zs = 0
    for z in range(z0, z1):
        for y in range(y0, y1):
            p = source + (y - y0) * sy + (z - z0) * sz
            packed = 0
            if whole and sx == 1:
                packed = load64(p)
            elif whole and sx == -1:
                packed = reverse_bytes(load64(p - 7))
            elif whole:
                packed = m.gather_bytes(p, sx)
            else:
                q = p + (x1 - x0) * sx
                while q != p:
                    q -= sx
                    packed = packed << 8 | load8(q)
                packed <<= 8 * (x0 & 7)
            if packed:
                row = cells + ((y & 7) << 4 | (z & 7) << 7)
                if offset < VALUES:
                    m.stamp_row(row, packed, offset)
                else:
                    _map_row(row, packed, offset)
                xs |= packed
                ys |= 1 << (y & 7)
                zs |= 1 << (z & 7)
    if xs:
        w = at.WRITTEN
        job[w] = least(job[w], (x0 & ~7) + (trailing_zeros(xs) >> 3))
        job[w + 1] = least(job[w + 1], (y0 & ~7) + trailing_zeros(ys))
        job[w + 2] = least(job[w + 2], (z0 & ~7) + trailing_zeros(zs))
        job[w + 3] = most(job[w + 3], (x0 & ~7) + (bit_length(xs) + 7 >> 3))
        job[w + 4] = most(job[w + 4], (y0 & ~7) + bit_length(ys))
        job[w + 5] = most(job[w + 5], (z0 & ~7) + bit_length(zs))


@helper
def _paint_cells(cells: int, box: Any, source: int, job: Any, sphere: Any) -> None:
    """Paint part of an array, a box or a sphere."""
    x0, y0, z0, x1, y1, z1 = box
    mode, value = job[at.MODE], job[at.VALUE]
    sx, sy, sz = job[at.STRIDE], job[at.STRIDE + 1], job[at.STRIDE + 2]
    for z in range(z0, z1):
        for y in range(y0, y1):
            row = cells + ((y & 7) << 4 | (z & 7) << 7)
            p = source + (y - y0) * sy + (z - z0) * sz
            if x1 - x0 == 8 and mode == at.ARRAY and sx == 2:
                m.copy_row(row, p)
            elif x1 - x0 == 8 and mode == at.FILL:
                m.fill_row(row, value)
            else:
                dy, dz = y + 0.5 - sphere[1], z + 0.5 - sphere[2]
                for x in range(x0, x1):
                    dx = x + 0.5 - sphere[0]
                    if mode == at.ARRAY:
                        store16(row + 2 * (x & 7), load16(p + (x - x0) * sx))
                    elif mode == at.FILL or dx * dx + dy * dy + dz * dz <= sphere[3]:
                        store16(row + 2 * (x & 7), value)


@helper
def _sphere_reach(box: Any, sphere: Any) -> tuple[float, float]:
    """Return lower and upper bounds on the squared distance of the box's cell middles."""
    near = far = 0.0
    for axis in range(3):
        low, high = box[axis] + 0.5 - sphere[axis], box[axis + 3] - 0.5 - sphere[axis]
        gap = low if low > 0 else high if high < 0 else 0.0
        near += gap * gap
        far += high * high if high > -low else low * low
    return near, far


@helper
def _paint(old: int, box: Any, piece: Any, job: Any, sphere: Any, scratch: int) -> int:
    """Return the brick's new content: `old`, a value, or the address of cells to copy."""
    mode = job[at.MODE]
    covered = (box[3] - box[0]) * (box[4] - box[1]) * (box[5] - box[2]) == 512
    source = piece[at.SOURCE]
    if mode == at.RECORD or mode == at.SWAP:
        brick = m.brick_of(box[0], box[1], box[2])
        new = m.record_entry(source, brick)
        if mode == at.RECORD:
            return new
        expected = m.record_entry(piece[at.EXPECTED], brick)
        if expected == new:
            return old
        if expected == old:
            return new
        target, entry = scratch, old
        while target < scratch + 3 * BRICK_BYTES:
            _expand(target, entry)
            target, entry, expected = target + BRICK_BYTES, expected, new
        target = scratch
        while target < scratch + BRICK_BYTES:
            m.swap_block(target, target + BRICK_BYTES, target + 2 * BRICK_BYTES)
            target += BLOCK_BYTES
        return scratch
    if mode == at.SPHERE:
        near, far = _sphere_reach(box, sphere)
        if near > sphere[3]:
            return old
        covered = covered and far <= sphere[3]
    if mode <= at.SPHERE and (covered or old == job[at.VALUE]):
        return job[at.VALUE]
    source += (box[0] - piece[0]) * job[at.STRIDE] + (box[1] - piece[1]) * job[at.STRIDE + 1]
    source += (box[2] - piece[2]) * job[at.STRIDE + 2]
    _expand(scratch, old)
    if mode == at.MODEL:
        _paint_model(scratch, box, source, job)
    else:
        _paint_cells(scratch, box, source, job, sphere)
    return scratch


@helper
def _take_brick(counters: Any) -> int:
    cells = counters[at.FREE_BRICK]
    if cells:
        counters[at.FREE_BRICK] = load64(cells)
    else:
        cells = counters[at.FRESH]
        counters[at.FRESH] += BRICK_BYTES
    counters[at.BRICKS] += 1
    return cells


@helper
def _store(slot: int, old: int, new: int, counters: Any) -> None:
    """Give a brick new content. `slot` is the address of its entry, and the pool has room."""
    if new < VALUES:
        publish(slot, new)
        if old >= VALUES:
            publish(counters.ctypes.data + 8 * at.RECYCLED, counters[at.RECYCLED] + 1)
            store64(old, counters[at.FREE_BRICK])
            counters[at.FREE_BRICK] = old
            counters[at.BRICKS] -= 1
        return
    cells = _take_brick(counters) if old < VALUES else old
    _expand(cells, new)
    publish(slot, cells)


@helper
def _add_row(rows: Any, heads: Any, counters: Any, key: Any) -> int:
    row = counters[at.FREE_ROW]
    counters[at.FREE_ROW] = rows[row, at.NEXT]
    for axis in range(3):
        rows[row, at.KEY + axis] = key[axis]
        counters[at.REACH + axis] = least(counters[at.REACH + axis], key[axis])
        counters[at.REACH + 3 + axis] = most(counters[at.REACH + 3 + axis], key[axis] + 1)
    head = m.bucket(key[0], key[1], key[2], len(heads))
    rows[row, at.LIVE] = 1
    rows[row, at.NEXT] = heads[head]
    publish(heads.ctypes.data + 8 * head, row)
    return row


@helper
def _remove_if_air(rows: Any, heads: Any, counters: Any, key: Any, row: int) -> int:
    for brick in range(64):
        if rows[row, brick]:
            return row
    head = m.bucket(key[0], key[1], key[2], len(heads))
    link = heads[head]
    if link == row:
        heads[head] = rows[row, at.NEXT]
    else:
        while rows[link, at.NEXT] != row:
            link = rows[link, at.NEXT]
        rows[link, at.NEXT] = rows[row, at.NEXT]
    publish(counters.ctypes.data + 8 * at.RECYCLED, counters[at.RECYCLED] + 1)
    rows[row, at.LIVE] = 0
    rows[row, at.NEXT] = counters[at.FREE_ROW]
    counters[at.FREE_ROW] = row
    return 0


@helper
def _clear_box(out: Any, line: int) -> None:
    for axis in range(3):
        out[line, at.LINE_BOX + axis] = at.LIMIT
        out[line, at.LINE_BOX + 3 + axis] = -at.LIMIT


@helper
def _widen_box(out: Any, line: int, box: Any) -> None:
    for axis in range(3):
        lo, hi = at.LINE_BOX + axis, at.LINE_BOX + 3 + axis
        out[line, lo] = least(out[line, lo], box[axis])
        out[line, hi] = most(out[line, hi], box[axis + 3])


@kernel
def edit(
    rows: Any, heads: Any, counters: Any, pieces: Any, job: Any, sphere: Any, scratch: int, out: Any
) -> int:
    """Apply the pieces. List each changed chunk in `out` as a line of the report.

    `sphere` is a centre and a squared radius; `scratch` is the address of room for three bricks.
    """
    job[at.REPORTED] = 0
    while job[at.AT_PIECE] < len(pieces):
        piece = pieces[job[at.AT_PIECE]]
        nx = (piece[3] + 31 >> 5) - (piece[0] >> 5)
        ny = (piece[4] + 31 >> 5) - (piece[1] >> 5)
        n = job[at.AT_CHUNK]
        key = (
            (piece[0] >> 5) + n % nx,
            (piece[1] >> 5) + n // nx % ny,
            (piece[2] >> 5) + n // nx // ny,
        )
        cx, cy, cz = key[0] << 5, key[1] << 5, key[2] << 5
        if cz >= piece[5]:
            job[at.AT_PIECE] += 1
            job[at.AT_CHUNK] = 0
            continue
        if job[at.REPORTED] == len(out):
            return at.REPORT_FULL
        if not counters[at.FREE_ROW]:
            return at.NEEDS_ROWS
        row = m.find_row(rows, heads, key[0], key[1], key[2])
        seen_by = 0
        line = job[at.REPORTED]
        _clear_box(out, line)
        stalled = False
        for brick in range(64):
            x, y, z = cx + (brick & 3) * 8, cy + (brick >> 2 & 3) * 8, cz + (brick >> 4) * 8
            x0, y0, z0 = most(x, piece[0]), most(y, piece[1]), most(z, piece[2])
            x1, y1, z1 = (
                least(x + 8, piece[3]),
                least(y + 8, piece[4]),
                least(z + 8, piece[5]),
            )
            if x0 >= x1 or y0 >= y1 or z0 >= z1:
                continue
            old = rows[row, brick]
            new = _paint(old, (x0, y0, z0, x1, y1, z1), piece, job, sphere, scratch)
            if new != old and new >= VALUES:
                value = _one_value(new)
                if value != MIXED:
                    new = value
                elif old >= VALUES:
                    new = old if _same_cells(old, new) else new
                elif not counters[at.FREE_BRICK] and counters[at.FRESH] == counters[at.FRESH_END]:
                    stalled = True
                    break
            if new != old:
                row = row if row else _add_row(rows, heads, counters, key)
                _store(rows.ctypes.data + 8 * (row * at.ROW + brick), old, new, counters)
                seen_by |= _rim_bits(x0 - cx, y0 - cy, z0 - cz, x1 - cx, y1 - cy, z1 - cz)
                _widen_box(out, line, (x0, y0, z0, x1, y1, z1))
        if seen_by:
            rows[row, at.OCCUPIED] = 0
            job[at.REPORTED] += 1
            out[line, 0], out[line, 1], out[line, 2] = key
            out[line, at.LINE_ROW] = _remove_if_air(rows, heads, counters, key, row)
            out[line, at.LINE_SEEN_BY] = seen_by
        if stalled:
            return at.NEEDS_BRICKS
        job[at.AT_CHUNK] += 1
    return at.DONE


@helper
def _tidy(rows: Any, heads: Any, counters: Any, out: Any, line: int) -> None:
    """Collapse the written bricks of a chunk that hold one value, and finish its line."""
    row = out[line, at.LINE_ROW]
    for brick in range(64):
        if out[line, at.LINE_BRICKS] >> brick & 1:
            value = _one_value(rows[row, brick])
            if value != MIXED:
                slot = rows.ctypes.data + 8 * (row * at.ROW + brick)
                _store(slot, rows[row, brick], value, counters)
    rows[row, at.OCCUPIED] = 0
    key = out[line, 0], out[line, 1], out[line, 2]
    out[line, at.LINE_ROW] = _remove_if_air(rows, heads, counters, key, row)


@kernel
def set_cells(
    rows: Any, heads: Any, counters: Any, cells: Any, values: Any, job: Any, lines: Any, out: Any
) -> int:
    """Write `values` to `cells`, from number `job[AT_PIECE]` on. List each changed chunk in `out`.

    `lines` has an element for each row of the table, all zero before and after.
    """
    status, reported, i = at.DONE, 0, job[at.AT_PIECE]
    while i < len(cells):
        x, y, z, value = cells[i, 0], cells[i, 1], cells[i, 2], values[i]
        key = x >> 5, y >> 5, z >> 5
        row = m.find_row(rows, heads, key[0], key[1], key[2])
        brick = m.brick_of(x, y, z)
        entry = rows[row, brick]
        if m.cell_of(entry, x, y, z) != value:
            no_bricks = not counters[at.FREE_BRICK] and counters[at.FRESH] == counters[at.FRESH_END]
            if not row and not counters[at.FREE_ROW]:
                status = at.NEEDS_ROWS
            elif entry < VALUES and no_bricks:
                status = at.NEEDS_BRICKS
            elif not lines[row] and reported == len(out):
                status = at.REPORT_FULL
            if status != at.DONE:
                break
            row = row if row else _add_row(rows, heads, counters, key)
            if not lines[row]:
                out[reported, 0], out[reported, 1], out[reported, 2] = key
                out[reported, at.LINE_ROW] = row
                out[reported, at.LINE_SEEN_BY] = 0
                out[reported, at.LINE_BRICKS] = 0
                _clear_box(out, reported)
                reported += 1
                lines[row] = reported
            if entry < VALUES:
                uniform, entry = entry, _take_brick(counters)
                _expand(entry, uniform)
                publish(rows.ctypes.data + 8 * (row * at.ROW + brick), entry)
            store16(entry + ((x & 7) << 1 | (y & 7) << 4 | (z & 7) << 7), value)
            line, lx, ly, lz = lines[row] - 1, x & 31, y & 31, z & 31
            out[line, at.LINE_SEEN_BY] |= _rim_bits(lx, ly, lz, lx + 1, ly + 1, lz + 1)
            out[line, at.LINE_BRICKS] |= 1 << brick
            _widen_box(out, line, (x, y, z, x + 1, y + 1, z + 1))
        i += 1
    for line in range(reported):
        lines[out[line, at.LINE_ROW]] = 0
        _tidy(rows, heads, counters, out, line)
    job[at.AT_PIECE] = i
    job[at.REPORTED] = reported
    return status
