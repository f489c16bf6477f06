"""The vector and bit operations that the mesher needs and numba lacks.

All of it is generic LLVM IR, which becomes SSE, AVX, NEON or scalar code as the machine allows.
Bit masks are int64 throughout, since numba turns a mix of signed and unsigned into floats, and
memory is reached through pointers, which have no wrap-around check and no reference count.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ._windows import ROW_LAYOUTS

LANES = 4

_I16, _I32, _I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_I64, LANES)


class _Lanes(types.Type):
    """The bit masks of `LANES` consecutive rows, with `& | ^ ~ +` and logical shifts."""


_lanes = _Lanes("voxolith.lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(order))(order))


def _splat(builder: Any, value: Any, count: int) -> Any:
    blank = ir.VectorType(value.type, count)(ir.Undefined)
    return _shuffle(builder, builder.insert_element(blank, value, _I32(0)), [0] * count)


def _define_operator(function: Any, instruction: str, *kinds: Any) -> None:
    def result(*given: Any) -> Any:
        return _lanes if len(given) == len(kinds) and all(map(isinstance, given, kinds)) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        values = [v if v.type == _VECTOR else _splat(builder, v, LANES) for v in values]
        return getattr(builder, instruction)(*values)

    typer = (lambda a: result(a)) if len(kinds) == 1 else (lambda a, b: result(a, b))
    type_callable(function)(lambda context: typer)
    lower_builtin(function, *kinds)(lower)


_define_operator(operator.and_, "and_", _Lanes, _Lanes)
_define_operator(operator.or_, "or_", _Lanes, _Lanes)
_define_operator(operator.xor, "xor", _Lanes, _Lanes)
_define_operator(operator.add, "add", _Lanes, _Lanes)
_define_operator(operator.invert, "not_", _Lanes)
_define_operator(operator.lshift, "shl", _Lanes, types.Integer)
_define_operator(operator.rshift, "lshr", _Lanes, types.Integer)


def _instruction(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into a function that kernels call, with one signature."""

    def wrap(emit: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            value = emit(builder, *values)
            return context.get_dummy_value() if value is None else value

        typed = signature, lower
        # numba reads the number of arguments from the typing function's own parameters.
        typers: list[Any] = [
            lambda context, a: typed,
            lambda context, a, b: typed,
            lambda context, a, b, c: typed,
            lambda context, a, b, c, d: typed,
        ]
        typer = typers[len(signature.args) - 1]
        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typer)

    return wrap


_int, _pointer = types.int64, types.CPointer(types.int64)


@_instruction(_pointer(_int))
def pointer(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, _I64.as_pointer())


def _vector_at(builder: Any, base: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(base, [index]), _VECTOR.as_pointer())


@_instruction(_lanes(_pointer, _int))
def load(builder: Any, base: Any, index: Any) -> Any:
    return builder.load(_vector_at(builder, base, index), align=8)


@_instruction(types.void(_pointer, _int, _lanes))
def store(builder: Any, base: Any, index: Any, value: Any) -> None:
    builder.store(value, _vector_at(builder, base, index), align=8)


@_instruction(_int(_lanes))
def any_set(builder: Any, value: Any) -> Any:
    """1 if any lane has a bit set, else 0."""
    whole = builder.bitcast(value, ir.IntType(64 * LANES))
    return builder.zext(builder.icmp_unsigned("!=", whole, whole.type(0)), _I64)


@_instruction(_int(_int))
def trailing_zeros(builder: Any, bits: Any) -> Any:
    """Undefined for 0."""
    return builder.cttz(bits, ir.IntType(1)(1))


@_instruction(_int(_int))
def leading_zeros(builder: Any, bits: Any) -> Any:
    """Undefined for 0."""
    return builder.ctlz(bits, ir.IntType(1)(1))


def _read(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.inttoptr(address, kind.as_pointer()), align=1)


@_instruction(_int(_int))
def byte_at(builder: Any, address: Any) -> Any:
    return builder.zext(_read(builder, address, ir.IntType(8)), _I64)


@_instruction(_int(_int, _int, _int))
def cell_at(builder: Any, layout: Any, row: Any, x: Any) -> Any:
    """The value of cell `x` of the row at this address."""

    def read(kind: Any) -> Any:
        address = builder.add(row, builder.mul(x, _I64(kind.element.width // 8)))
        return _read(builder, address, kind.element)

    return _for_layout(builder, layout, read)


def _for_layout(builder: Any, layout: Any, emit: Callable[[Any], Any]) -> Any:
    """Branch on a row layout, and widen what `emit(row type)` gives to int64."""
    blocks = [builder.append_basic_block() for _ in ROW_LAYOUTS]
    done = builder.append_basic_block()
    switch = builder.switch(layout, blocks[-1])
    for index, block in enumerate(blocks[:-1]):
        switch.add_case(_I64(index), block)
    builder.position_at_end(done)
    result = builder.phi(_I64)
    for (size, count), block in zip(ROW_LAYOUTS, blocks, strict=True):
        builder.position_at_end(block)
        value = emit(ir.VectorType(ir.IntType(8 * size), count))
        if isinstance(value.type, ir.VectorType):
            value = builder.bitcast(value, ir.IntType(count))
        result.add_incoming(builder.zext(value, _I64), block)
        builder.branch(done)
    builder.position_at_end(done)
    return result


@_instruction(_int(_int, _int))
def air_cells(builder: Any, layout: Any, row: Any) -> Any:
    """A bit for each cell of the row that is 0."""

    def compare(kind: Any) -> Any:
        return builder.icmp_unsigned("==", _read(builder, row, kind), kind(None))

    return _for_layout(builder, layout, compare)


@_instruction(_int(_int, _int, _int))
def equal_cells(builder: Any, layout: Any, row: Any, other: Any) -> Any:
    """A bit for each cell that is the same in both rows."""

    def compare(kind: Any) -> Any:
        return builder.icmp_unsigned("==", _read(builder, row, kind), _read(builder, other, kind))

    return _for_layout(builder, layout, compare)


@_instruction(_int(_int, _int))
def repeated_cells(builder: Any, layout: Any, row: Any) -> Any:
    """A bit for each cell that equals the one before it. Bit 0 means nothing."""

    def compare(kind: Any) -> Any:
        cells = _read(builder, row, kind)
        before = _shuffle(builder, cells, [kind.count - 1, *range(kind.count - 1)])
        return builder.icmp_unsigned("==", cells, before)

    return _for_layout(builder, layout, compare)


@_instruction(_int(_int, _int, _int, _int))
def cells_between(builder: Any, layout: Any, row: Any, low: Any, high: Any) -> Any:
    """A bit for each cell from `low` to `high` inclusive."""

    def compare(kind: Any) -> Any:
        cells, bits = _read(builder, row, kind), _I64(0)
        # In pieces, as LLVM broadcasts lane by lane into a vector that is not a power of two long.
        for first in range(0, kind.count, 32):
            count = min(kind.count - first, 32)
            piece = _shuffle(builder, cells, list(range(first, first + count)))
            if kind.element != _I16:
                piece = builder.zext(piece, ir.VectorType(_I16, count))
            start = _splat(builder, builder.trunc(low, _I16), count)
            span = _splat(builder, builder.trunc(builder.sub(high, low), _I16), count)
            inside = builder.icmp_unsigned("<=", builder.sub(piece, start), span)
            mask = builder.zext(builder.bitcast(inside, ir.IntType(count)), _I64)
            bits = builder.or_(bits, builder.shl(mask, _I64(first)))
        return bits

    return _for_layout(builder, layout, compare)
