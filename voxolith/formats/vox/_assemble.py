"""Writes placed pieces into one dense array or into bricks, with NumPy alone.

Loading numba would take far longer than loading almost any file.
"""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...model import BRICK, BRICK_SHAPE, MAX_EXTENT, Cell, SparseVoxels, Voxels, unchecked_sparse
from .._files import Unreadable
from ._limits import MAX_MODEL_BYTES
from ._pieces import BLOCK, Piece, bounds, voxels_in

_ALWAYS_DENSE = 1 << 22  # cells
_SPARSE_BELOW = 1 / 32  # of the box filled
_CACHED_BLOCKS = 256
_BRICK_BYTES = BRICK**3
# A sparse scene packs a cell into one int64. Clearing the low bits of each axis leaves its brick.
_BITS = MAX_EXTENT.bit_length()
_PACKED = (1, 1 << _BITS, 1 << 2 * _BITS)
_IN_BRICK = (BRICK - 1) * sum(_PACKED)


def is_dense(size: Cell, voxels: int) -> bool:
    cells = math.prod(size)
    return cells <= _ALWAYS_DENSE or cells <= min(voxels / _SPARSE_BELOW, MAX_MODEL_BYTES)


def _check_bytes(needed: int, room: int = MAX_MODEL_BYTES) -> None:
    if needed > room:
        raise Unreadable(f"the scene's voxels are over the limit of {MAX_MODEL_BYTES >> 20} MiB")


def check_apart(pieces: list[Piece], table: bytes) -> None:
    """Refuse pieces that would be over the limit if each were assembled by itself."""
    if sum(math.prod(side + BRICK - 1 for side in p.size) for p in pieces) <= MAX_MODEL_BYTES:
        return
    needed = 0
    for piece in pieces:
        if is_dense(piece.size, len(piece.shape.records)):
            needed += math.prod(piece.size)
        else:
            needed += len(_brick_keys([piece], piece.corner, table)) * _BRICK_BYTES
        _check_bytes(needed)


def assemble(
    pieces: list[Piece], table: bytes, room: int = MAX_MODEL_BYTES
) -> tuple[Cell, Cell, Voxels, NDArray[np.int32] | None]:
    """Return the box's corner and size, the flat values and, if they are bricks, their coords.

    `table` maps a colour index to its value. `room` is what is left of the limit on bytes.
    """
    corner, size = bounds(pieces)
    if max(size) > MAX_EXTENT:
        raise Unreadable(f"the scene spans {max(size)} cells, over the limit of {MAX_EXTENT}")
    if is_dense(size, voxels_in(pieces)):
        _check_bytes(math.prod(size), room)
        data = np.zeros(math.prod(size), np.uint8)
        for base, offsets, values in _blocks(
            pieces, corner, (1, size[0], size[0] * size[1]), table
        ):
            data[base:][offsets] = values
        return corner, size, data, None
    keys = _brick_keys(pieces, corner, table)
    _check_bytes(len(keys) * _BRICK_BYTES, room)
    data = np.zeros(len(keys) * _BRICK_BYTES, np.uint8)
    for cells, values in _batches(pieces, corner, table):
        x, y, z = ((cells >> axis * _BITS) & (BRICK - 1) for axis in range(3))
        data[((keys.searchsorted(cells & ~_IN_BRICK) * BRICK + z) * BRICK + y) * BRICK + x] = values
    coords = (keys[:, None] >> np.arange(3) * _BITS & (1 << _BITS) - 1) // BRICK
    return corner, size, data, coords.astype(np.int32)


def as_stored(data: Voxels, coords: NDArray[np.int32] | None) -> Voxels | SparseVoxels:
    return data if coords is None else unchecked_sparse(coords, data.reshape(-1, *BRICK_SHAPE))


def _blocks(
    pieces: list[Piece], corner: Cell, strides: Cell, table: bytes
) -> Iterator[tuple[int, NDArray[np.int64], Voxels]]:
    """Yield a piece's flat position, then offsets from it and values, a block at a time."""
    uses = Counter((piece.shape, piece.rotation) for piece in pieces)
    kept: dict[object, tuple[NDArray[np.int64], Voxels]] = {}
    for piece in pieces:
        shape, rotation, (x, y, z), _ = piece
        base = x - corner[0] + (y - corner[1]) * strides[1] + (z - corner[2]) * strides[2]
        for start in range(0, len(shape.records), BLOCK):
            block = kept.get((shape, rotation, start))
            if block is None:
                indices = shape.records[start : start + BLOCK, 3]
                if len(shape.indices) == 1:
                    values = np.full(len(indices), table[shape.indices[0]], np.uint8)
                else:
                    values = np.frombuffer(indices.copy().tobytes().translate(table), np.uint8)
                block = (piece.offsets(start, strides), values)
                if uses[shape, rotation] > 1 and len(kept) < _CACHED_BLOCKS:
                    kept[shape, rotation, start] = block
            yield (base, *block)


def _batches(
    pieces: list[Piece], corner: Cell, table: bytes
) -> Iterator[tuple[NDArray[np.int64], Voxels]]:
    """Yield packed cells and their values, with small pieces joined to save calls."""
    cells, values, count = [], [], 0
    for base, offsets, block in _blocks(pieces, corner, _PACKED, table):
        cells.append(offsets + base)
        values.append(block)
        count += len(block)
        if count >= BLOCK:
            yield np.concatenate(cells), np.concatenate(values)
            cells, values, count = [], [], 0
    if count:
        yield np.concatenate(cells), np.concatenate(values)


def _brick_keys(pieces: list[Piece], corner: Cell, table: bytes) -> NDArray[np.int64]:
    """Return the sorted bricks that hold a voxel, and give up as soon as they are too many."""
    found: list[NDArray[np.int64]] = []
    unmerged = 0
    for cells, _ in _batches(pieces, corner, table):
        found.append(_distinct(cells & ~_IN_BRICK))
        unmerged += len(found[-1])
        if unmerged * _BRICK_BYTES > MAX_MODEL_BYTES // 2:
            found, unmerged = [_distinct(np.concatenate(found))], 0
            _check_bytes(len(found[0]) * _BRICK_BYTES)
    keys = _distinct(np.concatenate(found))
    _check_bytes(len(keys) * _BRICK_BYTES)
    return keys


def _distinct(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    keys.sort()
    return keys[np.concatenate([[True], keys[1:] != keys[:-1]])]
