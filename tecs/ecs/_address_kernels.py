"""Loops over the columns of many archetypes in one call, which they reach by address."""

from typing import Any

import numpy as np
from llvmlite import ir

from ..support.intrinsics import I8, I64, instruction, load8, load64
from ..support.jit import helper, kernel

Array = Any


@instruction
def _copy_bytes(builder: Any, to: Any, source: Any, size: Any) -> None:
    bytes_at = I8.as_pointer()
    move = builder.module.declare_intrinsic("llvm.memmove", [bytes_at, bytes_at, I64])
    ends = builder.inttoptr(to, bytes_at), builder.inttoptr(source, bytes_at)
    builder.call(move, [*ends, size, ir.IntType(1)(0)])


@helper
def _differ(one: int, other: int, size: int) -> bool:
    whole = size - size % 8
    for at in range(0, whole, 8):
        if load64(one + at) != load64(other + at):
            return True
    bits = 0
    for at in range(whole, size):
        bits |= load8(one + at) ^ load8(other + at)
    return bits != 0


@kernel
def exchange(
    addresses: Array, lengths: Array, plan: Array, flat: Array, store: bool, changed: Array
) -> None:
    """Copy fields of each archetype into `flat`, or with `store` back out of it.

    `addresses` has a row an archetype, with 0 where it lacks a field. A row of `plan` is a field's
    column there, the bytes in one of its rows, its offset in `flat`, and its first place in
    `changed`, or -1 if it is not stored. Storing marks each archetype that it made a difference to.
    """
    for i in range(len(changed)):
        changed[i] = False
    for n in range(len(plan)):
        field, stride, marks = plan[n, 0], plan[n, 1], plan[n, 3]
        at = plan[n, 2] + np.int64(flat.ctypes.data)
        for a in range(len(lengths)):
            column, size = addresses[a, field], lengths[a] * stride
            if column and not store:
                _copy_bytes(at, column, size)
            elif column and marks >= 0 and _differ(column, at, size):
                _copy_bytes(column, at, size)
                changed[marks + a] = True
            at += size


@kernel
def copy_columns(to: Array, source: Array, strides: Array, lengths: Array, chosen: Array) -> None:
    """Copy whole columns within the chosen archetypes. The tables have an address a field."""
    for a in range(len(lengths)):
        if chosen[a]:
            for field in range(len(strides)):
                _copy_bytes(to[a, field], source[a, field], lengths[a] * strides[field])
