"""Turns a model, an origin and an orientation into strides, so that turning copies nothing."""

from collections.abc import Iterable
from math import floor
from operator import index

import numpy as np
from numpy.typing import NDArray

from ..model import BRICK, EntityModel, swaps_xz
from . import _layout as at
from ._box import Box, ChunkKey, as_cell, box_at, chunks_in
from ._keys import as_keys
from ._palette import refuse_blocks

# For each orientation, whether the model's own x and z run backwards.
_FLIPS = ((0, 0), (0, 1), (1, 1), (1, 0), (1, 0), (1, 1), (0, 1), (0, 0))
_CORNER_CELLS = (BRICK - 1) * np.indices((2, 2, 2)).reshape(3, -1).T  # of a brick


class Placement:
    """A model set down in the world. `box` is its whole box there, margins included."""

    __slots__ = ("box", "flip_x", "flip_z", "model", "swapped")

    def __init__(self, model: EntityModel, origin: Iterable[int], orientation: int) -> None:
        self.model = model
        self.swapped = swaps_xz(orientation)
        self.flip_x, self.flip_z = _FLIPS[index(orientation)]
        (sx, sy, sz), (ax, ay, az) = model.size, model.anchor
        ax, az = sx - ax if self.flip_x else ax, sz - az if self.flip_z else az
        if self.swapped:
            sx, sz, ax, az = sz, sx, az, ax
        x, y, z = as_cell(origin, "origin")
        self.box = box_at((x - floor(ax), y - floor(ay), z - floor(az)), (sx, sy, sz))

    def turn(self, cells: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Orient a view whose last three axes are the model's x, y and z."""
        cells = cells[..., :: -1 if self.flip_x else 1, :, :: -1 if self.flip_z else 1]
        return cells.swapaxes(-1, -3) if self.swapped else cells

    def brick_corners(self) -> NDArray[np.int64]:
        """Return where each brick of a sparse model starts in the world."""
        assert self.model.sparse is not None
        corners = self.model.sparse.coords * np.int64(BRICK)
        for axis, flipped in ((0, self.flip_x), (2, self.flip_z)):
            if flipped:
                corners[:, axis] = self.model.size[axis] - BRICK - corners[:, axis]
        return (corners[:, ::-1] if self.swapped else corners) + self.box.lo

    def pieces(self) -> tuple[NDArray[np.int64], tuple[int, ...]]:
        """Return the edit kernel's pieces and strides. They point into the model's arrays."""
        sparse = self.model.sparse
        if sparse is None:
            cells = self.turn(self.model.to_array())
            piece = (*self.box.lo, *self.box.hi, cells.ctypes.data, 0)
            pieces = np.array([piece], np.int64)
            return (pieces if cells.size else pieces[:0]), cells.strides
        cells = self.turn(sparse.bricks.transpose(0, 3, 2, 1))
        pieces = np.zeros((len(cells), at.PIECE), np.int64)
        pieces[:, :3] = self.brick_corners()
        pieces[:, 3:6] = pieces[:, :3] + BRICK
        pieces[:, at.SOURCE] = cells.ctypes.data + np.arange(len(cells)) * cells.strides[0]
        return pieces, cells.strides[1:]

    def chunks(self) -> list[ChunkKey]:
        """Return the chunks that the model may write to."""
        if self.model.sparse is None:
            return list(chunks_in(self.box)) if self.box.volume else []
        corners = (self.brick_corners()[:, None] + _CORNER_CELLS).reshape(-1, 3)
        keys = np.clip(corners, self.box.lo, np.subtract(self.box.hi, 1)) // at.CHUNK
        return list(set(as_keys(keys)))

    def highest_value(self, base: int, limit: int) -> int:
        """Return an upper bound on the values written, after checking that none exceeds `limit`."""
        refuse_blocks(self.model, "A blit")
        if base < 1:
            raise ValueError(f"base is the world value of the first role, from 1, not {base}")
        highest = base - 1 + len(self.model.roles)
        if highest > limit:
            sparse = self.model.sparse
            cells = self.model.data if sparse is None else sparse.bricks
            highest = base - 1 + int(cells.max(initial=0))
            if highest > limit:
                raise ValueError(f"value {highest:,} does not fit: the most is {limit:,}")
        return highest


def clip_pieces(pieces: NDArray[np.int64], strides: tuple[int, ...], box: Box) -> NDArray[np.int64]:
    """Return the parts of the pieces that lie in a box."""
    clipped = pieces.copy()
    lo = np.maximum(pieces[:, :3], box.lo, out=clipped[:, :3])
    hi = np.minimum(pieces[:, 3:6], box.hi, out=clipped[:, 3:6])
    clipped[:, at.SOURCE] += (lo - pieces[:, :3]) @ strides
    return clipped[(lo < hi).all(axis=1)]
