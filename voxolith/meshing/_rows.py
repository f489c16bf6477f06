"""Compares a whole row of cells at once, giving a bit for each."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types

from tecs.support.intrinsics import (
    I8,
    I16,
    I64,
    LANES,
    emit_load,
    emit_shuffle,
    emit_splat,
    emit_store,
    instruction,
    typed_instruction,
)

from ._windows import BYTES, CHUNK_ROWS, ROW_LAYOUTS

# Unlike `int`, this gives numba one type for all, where it would compile a helper again for each
# constant, and make a float of a signed number and an unsigned one.
int64 = cast(Callable[[Any], int], np.int64)

_CHUNK_ROW = ir.VectorType(I16, ROW_LAYOUTS[CHUNK_ROWS][1])
_RIMLESS = ir.VectorType(I16, _CHUNK_ROW.count - 2)  # a whole number of registers


@instruction
def cell_at(builder: Any, layout: Any, row: Any, x: Any) -> Any:
    """The value of cell `x` of the row at this address."""
    with builder.if_else(builder.icmp_signed("==", layout, I64(BYTES))) as (narrow, wide):
        with narrow:
            byte = builder.zext(emit_load(builder, builder.add(row, x), I8), I64), builder.block
        with wide:
            address = builder.add(row, builder.shl(x, I64(1)))
            short = builder.zext(emit_load(builder, address, I16), I64), builder.block
    value = builder.phi(I64)
    value.add_incoming(*byte)
    value.add_incoming(*short)
    return value


def _for_layout(builder: Any, layout: Any, emit: Callable[[Any], Any]) -> Any:
    """Branch on a row layout, and widen what `emit(row type)` gives to int64."""
    blocks = [builder.append_basic_block() for _ in ROW_LAYOUTS]
    done = builder.append_basic_block()
    switch = builder.switch(layout, blocks[-1])
    for index, block in enumerate(blocks[:-1]):
        switch.add_case(I64(index), block)
    builder.position_at_end(done)
    result = builder.phi(I64)
    for (size, count), block in zip(ROW_LAYOUTS, blocks, strict=True):
        builder.position_at_end(block)
        value = emit(ir.VectorType(ir.IntType(8 * size), count))
        if isinstance(value.type, ir.VectorType):
            value = builder.bitcast(value, ir.IntType(count))
        result.add_incoming(builder.zext(value, I64), block)
        builder.branch(done)
    builder.position_at_end(done)
    return result


def _mask(builder: Any, flags: Any, first: int) -> Any:
    """Turn a vector of flags into bits, from bit `first` up."""
    bits = builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), I64)
    return builder.shl(bits, I64(first))


def _rimless(builder: Any, row: Any, first: int) -> Any:
    """Load as many cells as a chunk is wide, from cell `first` of a row."""
    return emit_load(builder, builder.add(row, I64(2 * first)), _RIMLESS)


@instruction
def air_cells(builder: Any, layout: Any, row: Any) -> Any:
    """A bit for each cell of the row that is 0."""

    def compare(kind: Any) -> Any:
        if kind != _CHUNK_ROW:
            return builder.icmp_unsigned("==", emit_load(builder, row, kind), kind(None))
        bits = I64(0)
        for first in (0, 2):
            air = builder.icmp_unsigned("==", _rimless(builder, row, first), _RIMLESS(None))
            bits = builder.or_(bits, _mask(builder, air, first))
        return bits

    return _for_layout(builder, layout, compare)


@instruction
def holds_any(builder: Any, layout: Any, row: Any) -> Any:
    """1 if any cell of the row is not 0. It costs a third of what `air_cells` does."""

    def test(kind: Any) -> Any:
        size, piece = kind.count * kind.element.width // 8, ir.VectorType(I64, LANES)
        union = piece(None)
        for start in range(0, size, 8 * LANES):
            address = builder.add(row, I64(min(start, size - 8 * LANES)))
            union = builder.or_(union, emit_load(builder, address, piece))
        whole = builder.bitcast(union, ir.IntType(64 * LANES))
        return builder.icmp_unsigned("!=", whole, whole.type(0))

    return _for_layout(builder, layout, test)


@instruction
def equal_cells(builder: Any, layout: Any, row: Any, other: Any) -> Any:
    """A bit for each cell that is the same in both rows. A chunk's rim gets none."""

    def compare(kind: Any) -> Any:
        if kind == _CHUNK_ROW:
            here, there = _rimless(builder, row, 1), _rimless(builder, other, 1)
            return _mask(builder, builder.icmp_unsigned("==", here, there), 1)
        return builder.icmp_unsigned(
            "==", emit_load(builder, row, kind), emit_load(builder, other, kind)
        )

    return _for_layout(builder, layout, compare)


@instruction
def repeated_cells(builder: Any, layout: Any, row: Any) -> Any:
    """A bit for each cell that equals the one before it.

    Bit 0 means nothing, and a chunk's rim gets none.
    """

    def compare(kind: Any) -> Any:
        if kind == _CHUNK_ROW:
            here, before = _rimless(builder, row, 1), _rimless(builder, row, 0)
            return _mask(builder, builder.icmp_unsigned("==", here, before), 1)
        cells = emit_load(builder, row, kind)
        before = emit_shuffle(builder, cells, [kind.count - 1, *range(kind.count - 1)])
        return builder.icmp_unsigned("==", cells, before)

    return _for_layout(builder, layout, compare)


@instruction
def cells_between(builder: Any, layout: Any, row: Any, low: Any, high: Any) -> Any:
    """A bit for each cell from `low` to `high` inclusive."""

    def compare(kind: Any) -> Any:
        cells, bits = emit_load(builder, row, kind), I64(0)
        # In pieces, as LLVM broadcasts lane by lane into a vector that is not a power of two long.
        for first in range(0, kind.count, 32):
            count = min(kind.count - first, 32)
            piece = emit_shuffle(builder, cells, list(range(first, first + count)))
            if kind.element != I16:
                piece = builder.zext(piece, ir.VectorType(I16, count))
            start = emit_splat(builder, low, piece.type)
            span = emit_splat(builder, builder.sub(high, low), piece.type)
            inside = builder.icmp_unsigned("<=", builder.sub(piece, start), span)
            bits = builder.or_(bits, _mask(builder, inside, first))
        return bits

    return _for_layout(builder, layout, compare)


@instruction
def lanes_without(builder: Any, address: Any, bit: Any) -> Any:
    """A bit for each of the LANES masks at this address that lacks `bit`."""
    kind = ir.VectorType(I64, LANES)
    common = builder.and_(emit_load(builder, address, kind), emit_splat(builder, bit, kind))
    return _mask(builder, builder.icmp_unsigned("==", common, kind(None)), 0)


@typed_instruction(types.int64(types.CPointer(types.int64), types.int64))
def address_of(builder: Any, base: Any, index: Any) -> Any:
    return builder.ptrtoint(builder.gep(base, [index]), I64)


@instruction
def store_sums(builder: Any, target: Any, source: Any, offset: Any) -> None:
    """Copy LANES words from one address to another, adding `offset` to each."""
    kind = ir.VectorType(I64, LANES)
    sums = builder.add(emit_load(builder, source, kind), emit_splat(builder, offset, kind))
    emit_store(builder, target, sums)


@instruction
def fill_bytes(builder: Any, address: Any, value: Any) -> None:
    """Write a byte for each cell of a chunk's row, and up to 30 more."""
    emit_store(builder, address, emit_splat(builder, value, ir.VectorType(I8, 64)))


@instruction
def in_register(builder: Any, value: Any) -> Any:
    """Hide that a value is a constant, which LLVM would make anew at each use."""
    return builder.asm(ir.FunctionType(I64, [I64]), "", "=r,0", [value], side_effect=False)


@instruction
def count_bits(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


def _rotate(builder: Any, name: str, bits: Any, count: Any) -> Any:
    function = builder.module.declare_intrinsic(name, [I64], ir.FunctionType(I64, [I64] * 3))
    return builder.call(function, [bits, bits, count])


@instruction
def rotate_left(builder: Any, bits: Any, count: Any) -> Any:
    return _rotate(builder, "llvm.fshl", bits, count)


@instruction
def rotate_right(builder: Any, bits: Any, count: Any) -> Any:
    return _rotate(builder, "llvm.fshr", bits, count)
