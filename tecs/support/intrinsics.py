"""The memory, bit and vector operations that kernels need and numba lacks.

All of it is generic LLVM IR, which becomes SSE, AVX, NEON or scalar code as the machine allows.
Numbers and addresses are int64 throughout, since numba turns a mix of signed and unsigned into
floats. Memory that is reached by address has no wrap-around check and no reference count.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_DEFINED_FOR_ZERO = ir.IntType(1)(0)

Emit = Callable[..., Any]


def typed_instruction(signature: Any) -> Callable[[Emit], Any]:
    """Turn `emit(builder, *values)` into a function that kernels call, with one signature."""

    def wrap(emit: Emit) -> Any:
        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            value = emit(builder, *values)
            if signature.return_type == types.int64:
                return I64(0) if value is None else builder.zext(value, I64)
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
        typer.__name__ = emit.__name__
        typer.__doc__ = emit.__doc__
        return intrinsic(typer)

    return wrap


def instruction(emit: Emit) -> Any:
    """Like `typed_instruction`, from int64 values to one. A narrower result is widened."""
    count = emit.__code__.co_argcount - 1
    return typed_instruction(types.int64(*[types.int64] * count))(emit)


def emit_load(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.inttoptr(address, kind.as_pointer()), typ=kind, align=1)


def emit_store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.inttoptr(address, value.type.as_pointer()), align=1)


def emit_shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(I32, len(order))(order))


def emit_splat(builder: Any, value: Any, kind: Any) -> Any:
    """Fill a vector of this kind with a number, cut to the width of its lanes."""
    lane = builder.trunc(value, kind.element)
    first = builder.insert_element(kind(ir.Undefined), lane, I32(0))
    return emit_shuffle(builder, first, [0] * kind.count)


@instruction
def load8(builder: Any, address: Any) -> Any:
    return emit_load(builder, address, I8)


@instruction
def load16(builder: Any, address: Any) -> Any:
    return emit_load(builder, address, I16)


@instruction
def load32(builder: Any, address: Any) -> Any:
    return emit_load(builder, address, I32)


@instruction
def load64(builder: Any, address: Any) -> Any:
    return emit_load(builder, address, I64)


@instruction
def load_shared(builder: Any, address: Any) -> Any:
    """Read an int64 that another thread may be writing, exactly once and in program order."""
    builder.fence("acquire")
    return builder.load_atomic(builder.inttoptr(address, I64.as_pointer()), "acquire", 8, typ=I64)


@instruction
def publish(builder: Any, address: Any, value: Any) -> None:
    """Write an int64 that other threads read, in program order."""
    builder.store_atomic(value, builder.inttoptr(address, I64.as_pointer()), "release", 8)
    builder.fence("release")


@instruction
def store16(builder: Any, address: Any, value: Any) -> None:
    emit_store(builder, address, builder.trunc(value, I16))


@instruction
def store64(builder: Any, address: Any, value: Any) -> None:
    emit_store(builder, address, value)


@instruction
def least(builder: Any, one: Any, other: Any) -> Any:
    """Unlike `min`, this is not a function that numba has to compile."""
    return builder.select(builder.icmp_signed("<", one, other), one, other)


@instruction
def most(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.icmp_signed(">", one, other), one, other)


@instruction
def reverse_bytes(builder: Any, value: Any) -> Any:
    return builder.bswap(value)


@instruction
def trailing_zeros(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, _DEFINED_FOR_ZERO)


@instruction
def leading_zeros(builder: Any, bits: Any) -> Any:
    return builder.ctlz(bits, _DEFINED_FOR_ZERO)


@instruction
def bit_length(builder: Any, bits: Any) -> Any:
    return builder.sub(I64(64), builder.ctlz(bits, _DEFINED_FOR_ZERO))


LANES = 4
_VECTOR = ir.VectorType(I64, LANES)


class _Lanes(types.Type):
    """`LANES` bit masks side by side, with `& | ^ ~ +` and logical shifts."""


_lanes = _Lanes("tecs.lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define_operator(function: Any, instruction: str, *kinds: Any) -> None:
    def result(*given: Any) -> Any:
        return _lanes if len(given) == len(kinds) and all(map(isinstance, given, kinds)) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        values = [v if v.type == _VECTOR else emit_splat(builder, v, _VECTOR) for v in values]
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


_int, _pointer = types.int64, types.CPointer(types.int64)


@typed_instruction(_pointer(_int))
def pointer(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, I64.as_pointer())


def _vector_at(builder: Any, base: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(base, [index]), _VECTOR.as_pointer())


@typed_instruction(_lanes(_pointer, _int))
def load_lanes(builder: Any, base: Any, index: Any) -> Any:
    return builder.load(_vector_at(builder, base, index), align=8)


@typed_instruction(types.void(_pointer, _int, _lanes))
def store_lanes(builder: Any, base: Any, index: Any, value: Any) -> None:
    builder.store(value, _vector_at(builder, base, index), align=8)


@typed_instruction(_int(_lanes))
def any_set(builder: Any, value: Any) -> Any:
    """1 if any lane has a bit set, else 0."""
    whole = builder.bitcast(value, ir.IntType(64 * LANES))
    return builder.zext(builder.icmp_unsigned("!=", whole, whole.type(0)), I64)
