"""Loads and stores by address, a brick row or more at a time, for the world's kernels.

A brick row is eight uint16 cells: one 16-byte vector. Spelling these out keeps the kernels quick
to compile as well as to run. See `_layout.REVISION` before changing anything here.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tecs._jit import helper

from . import _layout
from ._layout import KEY, NEXT, VALUES

_I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_ROW = ir.VectorType(_I16, 8)
_BLOCK = ir.VectorType(_I16, 32)
BLOCK_BYTES = 64


def _operation(build: Callable[..., Any]) -> Any:
    """Make an intrinsic on int64 values from a function that emits it."""

    def typed(*given: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            result = build(builder, *arguments)
            return _I64(0) if result is None else builder.zext(result, _I64)

        return types.int64(*[types.int64] * len(given)), generate

    by_count: list[Callable[..., Any]] = [
        lambda context, a: typed(a),
        lambda context, a, b: typed(a, b),
        lambda context, a, b, c: typed(a, b, c),
    ]
    return intrinsic(by_count[build.__code__.co_argcount - 2])


def _load(b: Any, address: Any, kind: Any) -> Any:
    return b.load(b.inttoptr(address, kind.as_pointer()), typ=kind, align=1)


def _store(b: Any, address: Any, value: Any) -> None:
    b.store(value, b.inttoptr(address, value.type.as_pointer()), align=1)


def _splat(b: Any, value: Any, kind: Any) -> Any:
    first = b.insert_element(kind(None), b.trunc(value, _I16), _I32(0))
    return b.shuffle_vector(first, first, ir.VectorType(_I32, kind.count)(None))


def _differ(b: Any, one: Any, other: Any) -> Any:
    lanes = ir.IntType(one.type.count)
    return b.bitcast(b.icmp_unsigned("!=", one, other), lanes)


@_operation
def load8(b: Any, address: Any) -> Any:
    return _load(b, address, _I8)


@_operation
def load16(b: Any, address: Any) -> Any:
    return _load(b, address, _I16)


@_operation
def load32(b: Any, address: Any) -> Any:
    return _load(b, address, _I32)


@_operation
def load64(b: Any, address: Any) -> Any:
    return _load(b, address, _I64)


@_operation
def load_shared(b: Any, address: Any) -> Any:
    """Read an int64 that another thread may be writing, exactly once and in program order."""
    b.fence("acquire")
    return b.load_atomic(b.inttoptr(address, _I64.as_pointer()), "acquire", 8, typ=_I64)


@_operation
def publish(b: Any, address: Any, value: Any) -> None:
    """Write an int64 that other threads read, in program order."""
    b.store_atomic(value, b.inttoptr(address, _I64.as_pointer()), "release", 8)
    b.fence("release")


@_operation
def store16(b: Any, address: Any, value: Any) -> None:
    _store(b, address, b.trunc(value, _I16))


@_operation
def store64(b: Any, address: Any, value: Any) -> None:
    _store(b, address, value)


@_operation
def least(b: Any, one: Any, other: Any) -> Any:
    """Unlike `min`, this is not a function that numba has to compile."""
    return b.select(b.icmp_signed("<", one, other), one, other)


@_operation
def most(b: Any, one: Any, other: Any) -> Any:
    return b.select(b.icmp_signed(">", one, other), one, other)


@_operation
def stack_row(b: Any, value: Any) -> Any:
    """Return the address of a row of this value, which lasts until the caller returns."""
    return b.ptrtoint(cgutils.alloca_once_value(b, _splat(b, value, _ROW)), _I64)


@_operation
def gather_bytes(b: Any, address: Any, stride: Any) -> Any:
    """Pack the eight bytes that lie `stride` apart, the first lowest."""
    packed = _I64(0)
    for i in range(8):
        byte = b.zext(_load(b, b.add(address, b.mul(stride, _I64(i))), _I8), _I64)
        packed = b.or_(packed, b.shl(byte, _I64(8 * i)))
    return packed


@_operation
def reverse_bytes(b: Any, value: Any) -> Any:
    return b.bswap(value)


@_operation
def lowest_bit(b: Any, value: Any) -> Any:
    return b.cttz(value, ir.IntType(1)(0))


@_operation
def bit_length(b: Any, value: Any) -> Any:
    return b.sub(_I64(64), b.ctlz(value, ir.IntType(1)(0)))


@_operation
def copy_row(b: Any, target: Any, source: Any) -> None:
    _store(b, target, _load(b, source, _ROW))


@_operation
def fill_row(b: Any, target: Any, value: Any) -> None:
    _store(b, target, _splat(b, value, _ROW))


@_operation
def row_occupancy(b: Any, address: Any) -> Any:
    """Return a bit for each cell of the row that is not air."""
    return _differ(b, _load(b, address, _ROW), _ROW(None))


@_operation
def stamp_row(b: Any, target: Any, packed: Any, offset: Any) -> None:
    """Write eight bytes, each plus `offset`, over a row. A zero byte leaves its cell alone."""
    roles = b.zext(b.bitcast(packed, ir.VectorType(_I8, 8)), _ROW)
    values = b.add(roles, _splat(b, offset, _ROW))
    air = b.icmp_unsigned("==", roles, _ROW(None))
    _store(b, target, b.select(air, _load(b, target, _ROW), values))


@_operation
def copy_block(b: Any, target: Any, source: Any) -> None:
    _store(b, target, _load(b, source, _BLOCK))


@_operation
def fill_block(b: Any, target: Any, value: Any) -> None:
    _store(b, target, _splat(b, value, _BLOCK))


@_operation
def blocks_differ(b: Any, one: Any, other: Any) -> Any:
    return _differ(b, _load(b, one, _BLOCK), _load(b, other, _BLOCK))


@_operation
def block_is_not(b: Any, address: Any, value: Any) -> Any:
    return _differ(b, _load(b, address, _BLOCK), _splat(b, value, _BLOCK))


@_operation
def swap_block(b: Any, target: Any, expected: Any, source: Any) -> None:
    """Copy from `source` into the cells that hold what `expected` does."""
    held = _load(b, target, _BLOCK)
    same = b.icmp_unsigned("==", held, _load(b, expected, _BLOCK))
    _store(b, target, b.select(same, _load(b, source, _BLOCK), held))


bucket = helper(_layout.bucket)


@helper
def find_row(rows: Any, heads: Any, x: int, y: int, z: int) -> int:
    """Return the row of a chunk, which is 0 if it is not stored."""
    row = heads[bucket(x, y, z, len(heads))]
    while row and (rows[row, KEY] != x or rows[row, KEY + 1] != y or rows[row, KEY + 2] != z):
        row = rows[row, NEXT]
    return row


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
