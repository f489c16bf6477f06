"""How the kernels reach the graph's tables, and one another, through its one record.

numba passes an array as seven words and compiles a function again into each of its callers. These
kernels are many levels deep and share ten arrays, so that would take minutes. Instead the record
holds the addresses of the tables, and of the larger functions, which are compiled once each.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core.registry import cpu_target

from tecs.support.intrinsics import I64, emit_load, typed_instruction
from tecs.support.jit import kernel

from . import _layout as at

F = TypeVar("F", bound=Callable[..., Any])

INT, FLOAT = types.int64, types.float64
POINT = types.UniTuple(FLOAT, 3)
_LAND = numba.from_dtype(at.LAND)
_routines: dict[str, tuple[Any, Any]] = {}  # a kernel and its signature


def _read(builder: Any, land: Any, offset: int) -> Any:
    return emit_load(builder, builder.add(builder.ptrtoint(land, I64), I64(offset)), I64)


def _records(table: str, dtype: Any) -> Any:
    """Return a function of the land and an index, which gives that record of a table."""
    record, offset, size = numba.from_dtype(dtype), _LAND.offset(table), dtype.itemsize

    def record_at(builder: Any, land: Any, index: Any) -> Any:
        address = builder.add(_read(builder, land, offset), builder.mul(index, I64(size)))
        return builder.inttoptr(address, cpu_target.target_context.get_value_type(record))

    return typed_instruction(record(_LAND, INT))(record_at)


def _numbers(table: str, number: Any, dimensions: int) -> Any:
    """Return a function of the land, which gives a table as an array."""
    kind, size = types.Array(number, dimensions, "C"), number.bitwidth // 8
    offsets = tuple(_LAND.offset(table + part) for part in at.TABLE_PARTS)

    def as_array(builder: Any, land: Any) -> Any:
        context = cpu_target.target_context
        address, length, width = (_read(builder, land, offset) for offset in offsets)
        array = context.make_array(kind)(context, builder)
        data = builder.inttoptr(address, array.data.type)
        strides = [builder.mul(width, I64(size)), I64(size)][-dimensions:]
        shape = [length, width][:dimensions]
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
        )
        return array._getvalue()

    return typed_instruction(kind(_LAND))(as_array)


node_at = _records("nodes", at.NODE)
tile_at = _records("tiles", at.TILE_RECORD)
box_at = _records("boxes", at.BOX)
step_at = _records("trail", at.STEP)
tile_heads = _numbers("tile_heads", types.int32, 1)
chunk_states = _numbers("chunks", INT, 2)
brick_rows = _numbers("rows", INT, 2)
brick_heads = _numbers("heads", INT, 1)
box_starts = _numbers("box_start", types.int32, 1)
form_boxes = _numbers("form_boxes", FLOAT, 2)


def routine(result: Any, *arguments: Any) -> Callable[[F], F]:
    """Compile a function of the land and these arguments by itself, for kernels to call.

    Its name must be in `ROUTINES`, and it must not raise.
    """
    signature = result(_LAND, *arguments)

    def wrap(function: F) -> F:
        _routines[function.__name__] = kernel(function), signature
        offset = _LAND.offset("routines") + 8 * at.ROUTINES.index(function.__name__)

        def call(builder: Any, *values: Any) -> Any:
            convention = cpu_target.target_context.call_conv
            kind = convention.get_function_type(result, signature.args).as_pointer()
            callee = builder.inttoptr(_read(builder, values[0], offset), kind)
            return convention.call_function(builder, callee, result, signature.args, values)[1]

        return cast(F, typed_instruction(signature)(call))

    return wrap


def routine_addresses() -> list[int]:
    """Compile or load all of `ROUTINES`, whose modules must have been imported."""
    addresses = []
    for name in at.ROUTINES:
        function, signature = _routines[name]
        function.compile(signature.args)
        compiled = function.overloads[signature.args]
        if compiled.signature.return_type != signature.return_type:
            raise TypeError(f"{name} returns {compiled.signature.return_type}")
        addresses.append(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))
    return addresses
