"""Compares a whole row of cells at once, giving a bit for each."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from tecs.support.intrinsics import I16, I64, emit_load, emit_shuffle, emit_splat, instruction

from ._windows import ROW_LAYOUTS


@instruction
def cell_at(builder: Any, layout: Any, row: Any, x: Any) -> Any:
    """The value of cell `x` of the row at this address."""

    def read(kind: Any) -> Any:
        address = builder.add(row, builder.mul(x, I64(kind.element.width // 8)))
        return emit_load(builder, address, kind.element)

    return _for_layout(builder, layout, read)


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


@instruction
def air_cells(builder: Any, layout: Any, row: Any) -> Any:
    """A bit for each cell of the row that is 0."""

    def compare(kind: Any) -> Any:
        return builder.icmp_unsigned("==", emit_load(builder, row, kind), kind(None))

    return _for_layout(builder, layout, compare)


@instruction
def equal_cells(builder: Any, layout: Any, row: Any, other: Any) -> Any:
    """A bit for each cell that is the same in both rows."""

    def compare(kind: Any) -> Any:
        return builder.icmp_unsigned(
            "==", emit_load(builder, row, kind), emit_load(builder, other, kind)
        )

    return _for_layout(builder, layout, compare)


@instruction
def repeated_cells(builder: Any, layout: Any, row: Any) -> Any:
    """A bit for each cell that equals the one before it. Bit 0 means nothing."""

    def compare(kind: Any) -> Any:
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
            mask = builder.zext(builder.bitcast(inside, ir.IntType(count)), I64)
            bits = builder.or_(bits, builder.shl(mask, I64(first)))
        return bits

    return _for_layout(builder, layout, compare)
