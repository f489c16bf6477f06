"""Measures the box round packed quads, eight at a time."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from tecs.support.intrinsics import I32, I64, emit_load, emit_shuffle, emit_splat, instruction

from ._quads import HEIGHT_BIT, WIDTH_BIT, X_BIT, Y_BIT, Z_BIT
from ._windows import OVERREAD

_WORDS = ir.VectorType(I32, OVERREAD)
_QUADS = ir.VectorType(I32, 2 * OVERREAD)
_ORDER = [0, 1, 4, 5, 2, 3, 6, 7]  # of the quads in a vector: the one that a single shuffle gives


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{OVERREAD}i32")
    return builder.call(function, values)


def _each(number: int) -> Any:
    return _WORDS([number] * OVERREAD)


@instruction
def cells_around(builder: Any, address: Any, count: Any, u_bit: Any, v_bit: Any) -> Any:
    """The lowest cell of one or more quads, packed, and from bit 32 up the highest.

    Their widths run along the field at `u_bit`, and their heights along that at `v_bit`.
    """
    sizes = [
        (size, emit_splat(builder, builder.sub(I64(size), bit), _WORDS))
        for size, bit in ((WIDTH_BIT, u_bit), (HEIGHT_BIT, v_bit))
    ]
    fields = [_each(63 << bit) for bit in (X_BIT, Y_BIT, Z_BIT)]
    lows = [cgutils.alloca_once_value(builder, field) for field in fields]
    highs = [cgutils.alloca_once_value(builder, _each(0)) for _ in fields]

    def read(first: Any) -> Any:
        quads = emit_load(builder, builder.add(address, builder.mul(first, I64(8))), _QUADS)
        return emit_shuffle(builder, quads, [2 * quad for quad in _ORDER])

    def widen(low: Any) -> None:
        high = low
        for size, shift in sizes:
            high = builder.add(high, builder.lshr(builder.and_(low, _each(63 << size)), shift))
        for name, cell, bounds in (("umin", low, lows), ("umax", high, highs)):
            for field, bound in zip(fields, bounds, strict=True):
                own = builder.and_(cell, field)
                builder.store(_call(builder, name, _WORDS, builder.load(bound), own), bound)

    last = builder.and_(builder.sub(count, I64(1)), I64(-OVERREAD))
    with cgutils.for_range_slice(builder, I64(0), last, I64(OVERREAD)) as (first, _):
        widen(read(first))
    rest, left = read(last), emit_splat(builder, builder.sub(count, last), _WORDS)
    is_own = builder.icmp_signed("<", _WORDS(_ORDER), left)
    widen(builder.select(is_own, rest, emit_shuffle(builder, rest, [0] * OVERREAD)))

    packed = I64(0)
    for name, bounds, shift in (("umin", lows, 0), ("umax", highs, 32)):
        for bound in bounds:
            field = _call(builder, f"vector.reduce.{name}", I32, builder.load(bound))
            packed = builder.or_(packed, builder.shl(builder.zext(field, I64), I64(shift)))
    return packed
