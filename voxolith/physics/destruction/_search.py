"""Finds the pieces around a hole that no longer reach the ground.

The world is copied in small blocks as the search comes to them, so its size does not matter.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...world import CHUNK, VALUES, BrickWorld, Cell
from .._cells import Loaded
from .._components import Ints
from . import _kernels as k

_SIDE, _CELLS = 16, 4096
FACES = ((0, 1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1), (0, -1, 0))
NO_LEVEL = -(1 << 40)
# For a scratch world, which has no ground and no liquids. Read-only, as a palette's tables are.
NO_ANCHORS, ALL_SOLID = np.zeros(VALUES, np.float32), np.arange(VALUES) > 0
NO_ANCHORS.flags.writeable = ALL_SOLID.flags.writeable = False


def _doubled(array: NDArray[Any]) -> NDArray[Any]:
    larger = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class Search:
    """Runs when made. `sizes` has the number of voxels in each loose piece."""

    def __init__(
        self,
        voxels: BrickWorld,
        seeds: Ints,
        solid: NDArray[np.bool_],
        anchors: NDArray[np.float32],
        level: int = NO_LEVEL,
        limit: int = 1 << 40,
        loaded: Loaded | None = None,
    ) -> None:
        self._voxels, self._loaded = voxels, loaded
        self._numbers: dict[Cell, int] = {}
        self._values = np.empty(16 * _CELLS, np.uint16)
        self._labels = np.empty(16 * _CELLS, np.int32)
        self._links = np.empty((16, 6), np.int64)
        self._corners = np.empty((16, 3), np.int64)
        starts = self._addresses(seeds)
        stack, found = np.empty(4096, np.int64), np.empty(4096, np.int64)
        ends, state = np.empty(len(starts), np.int64), np.zeros(k.STATE, np.int64)
        ground = k.Ground(solid, anchors, level, limit)
        while need := k.search(starts, self._blocks(), ground, k.Flood(stack, found, ends, state)):
            if need == k.NEEDS_BLOCK:
                self._link(*divmod(state.item(k.WANTED), 6))
            elif state[k.END] == len(found):
                found = _doubled(found)
            else:
                stack = _doubled(stack)
        self._found = found[: state[k.END]]
        self._ends = ends[: state[k.PIECES]]
        self.sizes: Ints = self._ends.copy()
        self.sizes[1:] -= self._ends[:-1]
        self.met_ground = bool(state[k.GROUNDED])

    def piece(self, index: int) -> tuple[Ints, NDArray[np.uint16]]:
        """Return one piece's (n, 3) cells and their values."""
        end = self._ends[index]
        return self._describe(self._found[end - self.sizes[index] : end])

    def pieces_at(self, seeds: Ints) -> Ints:
        """Return the piece that each of these seeds is in, or -1 for one that reaches ground."""
        labels = np.empty(len(seeds), np.int64)
        labels[np.lexsort((seeds // _SIDE).T)] = self._labels[self._addresses(seeds)]
        firsts = self._labels[self._found[self._ends - 1]]
        pieces = np.full(max(labels.max(initial=0), firsts.max(initial=0)) + 1, -1)
        pieces[firsts] = np.arange(len(firsts))
        return pieces[labels]

    def sample(self, chosen: NDArray[np.bool_], most: int) -> tuple[Ints, NDArray[np.uint16]]:
        """Return at most so many cells, and their values, from the chosen pieces."""
        found = self._found[chosen.repeat(self.sizes)]
        return self._describe(found[:: len(found) // most + 1])

    def remove(self, chosen: NDArray[np.bool_]) -> None:
        """Clear the chosen pieces from the world."""
        found = self._found[chosen.repeat(self.sizes)]
        cells = self._values[: len(self._numbers) * _CELLS].copy()
        cells[found] = 0
        blocks = cells.reshape(-1, _SIDE, _SIDE, _SIDE)
        for block in np.flatnonzero(np.bincount(found // _CELLS)):
            self._voxels.write(self._corners[block].tolist(), blocks[block].T)

    def _blocks(self) -> k.Blocks:
        return k.Blocks(self._values, self._labels, self._links, self._corners)

    def _describe(self, found: Ints) -> tuple[Ints, NDArray[np.uint16]]:
        offsets = found[:, None] >> (0, 4, 8) & 15
        return self._corners[found // _CELLS] + offsets, self._values[found]

    def _addresses(self, cells: Ints) -> Ints:
        if not len(cells):
            return np.empty(0, np.int64)
        keys = cells // _SIDE
        order = np.lexsort(keys.T)
        keys, cells = keys[order], cells[order]
        first = np.ones(len(keys), bool)
        first[1:] = (keys[1:] != keys[:-1]).any(axis=1)
        blocks = np.array([self._block(tuple(key)) for key in (keys[first] * _SIDE).tolist()])
        return blocks[first.cumsum() - 1] * _CELLS + (cells % _SIDE) @ (1, _SIDE, _SIDE**2)

    def _link(self, block: int, face: int) -> None:
        x, y, z = self._corners[block].tolist()
        dx, dy, dz = FACES[face]
        corner = x + dx * _SIDE, y + dy * _SIDE, z + dz * _SIDE
        chunk = corner[0] // CHUNK, corner[1] // CHUNK, corner[2] // CHUNK
        if self._loaded is not None and not self._loaded(chunk):
            self._links[block, face] = k.UNLOADED
        else:
            beyond = self._block(corner)  # before `_links` is read, as this may replace it
            self._links[block, face] = beyond

    def _block(self, corner: Cell) -> int:
        block = self._numbers.get(corner)
        if block is None:
            block = self._numbers[corner] = len(self._numbers)
            if block == len(self._links):
                self._values, self._labels = _doubled(self._values), _doubled(self._labels)
                self._links, self._corners = _doubled(self._links), _doubled(self._corners)
            span = slice(block * _CELLS, (block + 1) * _CELLS)
            self._values[span] = self._voxels.read_cells(
                corner, (_SIDE,) * 3, stampers=False
            ).T.reshape(-1)
            self._labels[span], self._links[block], self._corners[block] = 0, k.UNREAD, corner
        return block
