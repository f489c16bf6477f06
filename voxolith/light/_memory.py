"""Rows of light as vectors, four channels as one word, and the hash tables, for kernels."""

from typing import Any

from llvmlite import ir

from tecs.support.intrinsics import (
    I16,
    I32,
    I64,
    emit_load,
    emit_splat,
    emit_store,
    instruction,
    load64,
    pointer,
)
from tecs.support.jit import helper

from . import _layout as at

_PACKED, _WIDE, _TOPS = (ir.VectorType(kind, at.BRICK) for kind in (I16, I32, I64))
_RUN = ir.VectorType(I16, 32)
RUN_BYTES = 64

ONES, HIGH = 0x01010101, 0x80808080  # the lowest and the highest bit of each channel's byte


def _all(kind: Any, value: int) -> Any:
    return kind([value] * kind.count)


def _any(b: Any, flags: Any) -> Any:
    return b.bitcast(flags, ir.IntType(flags.type.count))


@instruction
def choose(b: Any, condition: Any, one: Any, other: Any) -> Any:
    """Return `one` unless the condition is 0, without a branch."""
    return b.select(b.icmp_unsigned("!=", condition, I64(0)), one, other)


@instruction
def store32(b: Any, address: Any, value: Any) -> None:
    emit_store(b, address, b.trunc(value, I32))


@instruction
def add_sky(b: Any, target: Any, source: Any, tops: Any, y: Any) -> None:
    """Copy a packed row, with full sky light in the cells that are not below their tops."""
    direct = b.icmp_signed("<=", emit_load(b, tops, _TOPS), emit_splat(b, y, _TOPS))
    sky = b.and_(b.sext(direct, _PACKED), _all(_PACKED, at.OPEN_SKY))
    emit_store(b, target, b.or_(emit_load(b, source, _PACKED), sky))


@instruction
def unpack_row(b: Any, target: Any, source: Any) -> None:
    row = b.zext(emit_load(b, source, _PACKED), _WIDE)
    for shift, mask in ((8, 0x00FF00FF), (4, 0x0F0F0F0F)):
        row = b.and_(b.or_(row, b.shl(row, _all(_WIDE, shift))), _all(_WIDE, mask))
    emit_store(b, target, row)


@instruction
def pack_row(b: Any, target: Any, source: Any) -> None:
    """Undo `unpack_row` and `add_sky`."""
    row = emit_load(b, source, _WIDE)
    row = b.and_(b.or_(row, b.lshr(row, _all(_WIDE, 4))), _all(_WIDE, 0x00FF00FF))
    row = b.trunc(b.or_(row, b.lshr(row, _all(_WIDE, 8))), _PACKED)
    sky = _all(_PACKED, at.OPEN_SKY)
    direct = b.icmp_unsigned("==", b.and_(row, sky), sky)
    emit_store(b, target, b.select(direct, b.xor(row, sky), row))


@instruction
def fill_row(b: Any, target: Any, value: Any) -> None:
    emit_store(b, target, emit_splat(b, value, _PACKED))


@instruction
def fill_run(b: Any, target: Any, value: Any) -> None:
    emit_store(b, target, emit_splat(b, value, _RUN))


@instruction
def copy_run(b: Any, target: Any, source: Any, highest: Any) -> None:
    """Copy 32 values, lowering those above `highest` to it."""
    run, limit = emit_load(b, source, _RUN), emit_splat(b, highest, _RUN)
    emit_store(b, target, b.select(b.icmp_unsigned("<", run, limit), run, limit))


@instruction
def run_within(b: Any, address: Any, first: Any, last: Any) -> Any:
    """Return a bit for each of 32 values that is from `first` to `last`."""
    offsets = b.sub(emit_load(b, address, _RUN), emit_splat(b, first, _RUN))
    return _any(b, b.icmp_unsigned("<=", offsets, emit_splat(b, b.sub(last, first), _RUN)))


@instruction
def runs_differ(b: Any, one: Any, other: Any) -> Any:
    return _any(b, b.icmp_unsigned("!=", emit_load(b, one, _RUN), emit_load(b, other, _RUN)))


@helper
def gain(offered: int, loss_and_one: int, held: int) -> int:
    """Return what each channel of `held` lacks of the light that is offered, after its loss."""
    spare = (offered | HIGH) - loss_and_one - held
    brighter = spare & HIGH
    ones = brighter >> 7
    return (spare & (brighter - ones)) + ones


@helper
def above(one: int, other: int) -> int:
    """Return the highest bit of each channel in which `one` is brighter."""
    return ((one | HIGH) - other - ONES) & HIGH


_bucket = helper(at.bucket)


@helper
def find(table: int, mask: int, x: int, y: int, z: int) -> int:
    """Return the address of a key's entry, or of the empty one that it would get."""
    index = _bucket(x, y, z, mask)
    while True:
        address = table + 8 * at.ENTRY * index
        key = pointer(address)
        if key[0] == at.EMPTY or (key[0] == x and key[1] == y and key[2] == z):
            return address
        index = (index + 1) & mask


@helper
def find_chunk(state: Any, x: int, y: int, z: int) -> int:
    return find(state[at.CHUNKS], state[at.CHUNK_MASK], x, y, z)


@helper
def column_word(state: Any, x: int, z: int) -> int:
    """Return a column's address, `DROPPED`, or 0 if no light depends on it."""
    return load64(find(state[at.COLUMNS], state[at.COLUMN_MASK], x, 0, z) + 8 * at.HELD)


@helper
def find_column(state: Any, x: int, z: int) -> int:
    """Return the address of a column of chunks, or 0 if it is not cached."""
    return column_word(state, x, z) & ~at.DROPPED


@helper
def tops_of(column: int, brick_x: int, brick_z: int) -> int:
    """Return the address of the first top over a brick. Those of the next z are 256 bytes on."""
    return column + 8 * at.TOPS + 64 * (brick_x & 3) + 2048 * (brick_z & 3)


@helper
def top_address(tops: int, place: int) -> int:
    """`place` is x + 8 * z within the brick."""
    return tops + 8 * (place & 7) + 256 * (place >> 3)


@helper
def brick_number(x: int, y: int, z: int) -> int:
    """Return which of its chunk's 64 a brick is."""
    return (x & 3) | (y & 3) << 2 | (z & 3) << 4
