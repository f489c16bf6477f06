"""Reads and writes bricks by address, a row or more at a time, for kernels.

A brick row is eight uint16 cells: one 16-byte vector. Spelling these out keeps the kernels quick
to compile as well as to run.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from tecs.support.intrinsics import (
    I8,
    I16,
    I32,
    I64,
    emit_load,
    emit_splat,
    emit_store,
    instruction,
    load16,
    load32,
    pointer,
)
from tecs.support.jit import helper

from . import _layout
from ._layout import KEY, NEXT, VALUES

_ROW = ir.VectorType(I16, 8)
_BLOCK = ir.VectorType(I16, 32)
BLOCK_BYTES = 64


def _differ(b: Any, one: Any, other: Any) -> Any:
    lanes = ir.IntType(one.type.count)
    return b.bitcast(b.icmp_unsigned("!=", one, other), lanes)


@instruction
def stack_row(b: Any, value: Any) -> Any:
    """Return the address of a row of this value, which lasts until the caller returns."""
    return b.ptrtoint(cgutils.alloca_once_value(b, emit_splat(b, value, _ROW)), I64)


@instruction
def stack_brick(b: Any, offset: Any) -> Any:
    """Return an address in unset room for a brick, which lasts until the caller returns."""
    with b.goto_entry_block():
        room = b.alloca(_BLOCK, _layout.BRICK_BYTES // BLOCK_BYTES)
    return b.add(b.ptrtoint(room, I64), offset)


@instruction
def gather_bytes(b: Any, address: Any, stride: Any) -> Any:
    """Pack the eight bytes that lie `stride` apart, the first lowest."""
    packed = I64(0)
    for i in range(8):
        byte = b.zext(emit_load(b, b.add(address, b.mul(stride, I64(i))), I8), I64)
        packed = b.or_(packed, b.shl(byte, I64(8 * i)))
    return packed


@instruction
def copy_row(b: Any, target: Any, source: Any) -> None:
    emit_store(b, target, emit_load(b, source, _ROW))


@instruction
def copy_two_rows(b: Any, target: Any, first: Any, second: Any) -> None:
    """Put two rows side by side, with one store."""
    order = ir.VectorType(I32, 2 * _ROW.count)(list(range(2 * _ROW.count)))
    both = b.shuffle_vector(emit_load(b, first, _ROW), emit_load(b, second, _ROW), order)
    emit_store(b, target, both)


@instruction
def fill_row(b: Any, target: Any, value: Any) -> None:
    emit_store(b, target, emit_splat(b, value, _ROW))


@instruction
def row_occupancy(b: Any, address: Any) -> Any:
    """Return a bit for each cell of the row that is not air."""
    return _differ(b, emit_load(b, address, _ROW), _ROW(None))


@instruction
def stamp_row(b: Any, target: Any, packed: Any, offset: Any) -> None:
    """Write eight bytes, each plus `offset`, over a row. A zero byte leaves its cell alone."""
    roles = b.zext(b.bitcast(packed, ir.VectorType(I8, 8)), _ROW)
    values = b.add(roles, emit_splat(b, offset, _ROW))
    air = b.icmp_unsigned("==", roles, _ROW(None))
    emit_store(b, target, b.select(air, emit_load(b, target, _ROW), values))


@instruction
def copy_block(b: Any, target: Any, source: Any) -> None:
    emit_store(b, target, emit_load(b, source, _BLOCK))


@instruction
def fill_block(b: Any, target: Any, value: Any) -> None:
    emit_store(b, target, emit_splat(b, value, _BLOCK))


@instruction
def blocks_differ(b: Any, one: Any, other: Any) -> Any:
    return _differ(b, emit_load(b, one, _BLOCK), emit_load(b, other, _BLOCK))


@instruction
def block_is_not(b: Any, address: Any, value: Any) -> Any:
    return _differ(b, emit_load(b, address, _BLOCK), emit_splat(b, value, _BLOCK))


@instruction
def block_exceeds(b: Any, address: Any, value: Any) -> Any:
    above = b.icmp_unsigned(">", emit_load(b, address, _BLOCK), emit_splat(b, value, _BLOCK))
    return b.bitcast(above, ir.IntType(_BLOCK.count))


@instruction
def swap_block(b: Any, target: Any, expected: Any, source: Any) -> None:
    """Copy from `source` into the cells that hold what `expected` does."""
    held = emit_load(b, target, _BLOCK)
    same = b.icmp_unsigned("==", held, emit_load(b, expected, _BLOCK))
    emit_store(b, target, b.select(same, emit_load(b, source, _BLOCK), held))


bucket = helper(_layout.bucket)


@helper
def find_row(rows: Any, heads: Any, x: int, y: int, z: int) -> int:
    """Return the row of a chunk, which is 0 if it is not stored."""
    row = heads[bucket(x, y, z, len(heads))]
    while row and (rows[row, KEY] != x or rows[row, KEY + 1] != y or rows[row, KEY + 2] != z):
        row = rows[row, NEXT]
    return row


@helper
def find_entries(rows: int, heads: int, buckets: int, x: int, y: int, z: int) -> int:
    """Like `find_row`, given the tables' addresses. Return that of the chunk's brick entries."""
    row = pointer(heads)[bucket(x, y, z, buckets)]
    while True:
        words = pointer(rows + 8 * _layout.ROW * row)
        if not row or (words[KEY] == x and words[KEY + 1] == y and words[KEY + 2] == z):
            return rows + 8 * _layout.ROW * row
        row = words[NEXT]


@helper
def brick_of(x: int, y: int, z: int) -> int:
    """Return the column of the brick that holds a cell."""
    return (x >> 3 & 3) | (y >> 3 & 3) << 2 | (z >> 3 & 3) << 4


@helper
def cell_of(entry: int, x: int, y: int, z: int) -> int:
    """Return a cell's value, given its brick's entry."""
    if entry < VALUES:
        return entry
    return load16(entry + ((x & 7) << 1 | (y & 7) << 4 | (z & 7) << 7))


@helper
def record_entry(record: int, brick: int) -> int:
    """Return a brick's entry, given the address of a `ChunkRecord`'s data."""
    code = load32(record + 4 * brick)
    if code < VALUES:
        return code
    return record + _layout.RECORD_HEADER + (code - VALUES) * _layout.BRICK_BYTES
