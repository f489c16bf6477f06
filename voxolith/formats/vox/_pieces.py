"""Measures each model that a scene uses, and works out the box that each instance covers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model import Cell, Voxels
from .._files import Unreadable
from ._document import Document
from ._graph import Instance
from ._limits import MAX_VOXELS
from ._nodes import Rotation

BLOCK = 1 << 14  # voxels handled at a time, so that the temporaries stay in the cache
_FOLD = 256


class Shape:
    """One model's voxels, with their tight box (both ends included) and their colour indices."""

    def __init__(self, document: Document, number: int) -> None:
        size, records = document.models[number]
        low, high = _extremes(records)
        if len(records) and not low[3]:
            document.left_out.add("voxels of colour index 0")
            records = records[records[:, 3] != 0]
            low, high = _extremes(records)
        if len(records) and any(h >= s for h, s in zip(high, size, strict=False)):
            raise Unreadable(f"model {number} has voxels outside its size {size}")
        self.records, self.low, self.high = records, low[:3], high[:3]
        self.pivot = [side // 2 for side in size]
        self.indices = [low[3]] if low[3] == high[3] else values_in(records[:, 3])


def _extremes(records: Voxels) -> tuple[list[int], list[int]]:
    """Return each column's least and greatest value. NumPy is quick only along long rows."""
    if not len(records):
        return [0] * 4, [0] * 4
    if len(records) > 8 * _FOLD:
        whole = len(records) - len(records) % _FOLD
        rows = records[:whole].reshape(-1, 4 * _FOLD)
        folded = (rows.min(0), rows.max(0), records[whole:])
        records = np.concatenate(folded, axis=None).reshape(-1, 4)
    columns = records.T.copy()
    return columns.min(1).tolist(), columns.max(1).tolist()


def values_in(values: Voxels) -> list[int]:
    """Return the distinct values but 0, in order. Only the ends of runs need a look."""
    seen = np.zeros(256, np.bool_)
    for start in range(0, len(values), 16 * BLOCK):
        block = np.ascontiguousarray(values[start : start + 16 * BLOCK])
        seen[block[0]] = True
        seen[block[1:].compress(block[1:] != block[:-1]).astype(np.intp)] = True
    seen[0] = False
    return np.flatnonzero(seen).tolist()


class Piece(NamedTuple):
    """A turned shape whose tight box starts at `corner` in the Y-up scene."""

    shape: Shape
    rotation: Rotation
    corner: Cell
    size: Cell

    def offsets(self, start: int, strides: Cell) -> NDArray[np.int64]:
        """Return the flat positions, counted from `corner`, of one block of the voxels."""
        steps, first = [0, 0, 0], 0
        for axis, sign, stride in zip(*self.rotation, strides, strict=True):
            steps[axis] = sign * stride
            first -= steps[axis] * (self.shape.low if sign > 0 else self.shape.high)[axis]
        # A record is one word. Vector instructions take twice as many narrow words at a time.
        kind = np.int32 if max(strides) < 1 << 21 else np.int64
        records = self.shape.records[start : start + BLOCK]
        words: NDArray[np.signedinteger[Any]] = records.view("<i4").ravel().astype(kind)
        flat = (words & 255) * steps[0]
        for step in steps[1:]:
            words >>= 8
            flat += (words & 255) * step
        flat += first
        return flat.astype(np.int64, copy=False)


def place(document: Document, instances: list[Instance]) -> list[tuple[Instance, Piece]]:
    """Return the instances that have voxels, ordered so that the last one wins an overlap."""
    total = sum(len(document.models[instance.model][1]) for instance in instances)
    if total > MAX_VOXELS:
        raise Unreadable(f"the scene has {total} voxels, over the limit of {MAX_VOXELS}")
    shapes = {number: Shape(document, number) for number in sorted({i.model for i in instances})}
    placed = [(i, _piece(shapes[i.model], i)) for i in instances if len(shapes[i.model].records)]
    return placed[::-1] if document.first_wins else placed


def _piece(shape: Shape, instance: Instance) -> Piece:
    # Cell middles are turned, not indices, so along a reversed axis cell v lands on -v - 1.
    corner, size = [], []
    for axis, sign, shift in zip(*instance.rotation, instance.shift, strict=True):
        low, high, pivot = shape.low[axis], shape.high[axis], shape.pivot[axis]
        corner.append(shift + (low - pivot if sign > 0 else pivot - high - 1))
        size.append(high - low + 1)
    (x, y, z), (sx, sy, sz) = corner, size
    return Piece(shape, instance.rotation, (x, y, z), (sx, sy, sz))


def bounds(pieces: list[Piece]) -> tuple[Cell, Cell]:
    """Return the corner and the size of the box around the pieces."""
    if not pieces:
        return (0, 0, 0), (0, 0, 0)
    x, y, z = (min(p.corner[axis] for p in pieces) for axis in range(3))
    hx, hy, hz = (max(p.corner[axis] + p.size[axis] for p in pieces) for axis in range(3))
    return (x, y, z), (hx - x, hy - y, hz - z)


def voxels_in(pieces: list[Piece]) -> int:
    return sum(len(piece.shape.records) for piece in pieces)
