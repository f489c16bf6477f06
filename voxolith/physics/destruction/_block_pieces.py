"""Pieces of a world with blocks: what hangs on them goes too, and their liquid stays behind."""

import numpy as np
from numpy.typing import NDArray

from ...world import BrickWorld
from .._block_boxes import world_values
from .._components import Ints
from ._search import FACES, Search
from ._splitting import rows_by_label, split_to_fit

_FACES = np.array(FACES)
_LONGEST_VINE = 64  # cells from a piece within which what is not solid goes with it
_TILE = 16


class BlockPieces:
    """The loose pieces of a search, once they are out of the world. It is read as a `Search` is.

    `whole_sizes` has, for each, the size of the piece before it was split to fit in models.
    """

    def __init__(self, voxels: BrickWorld, search: Search, loose: NDArray[np.bool_]) -> None:
        tables = voxels.palette.block_tables
        assert tables is not None
        is_block = tables.block > 0
        cells, values = search.sample(loose, 1 << 40)
        owners = np.flatnonzero(loose).repeat(search.sizes[loose])
        taken = [(cells, values, owners)]
        # Plants, torches and the like. No liquid is one, but a flooded plant is.
        fixture = is_block & ~tables.shapes.solid & (tables.shapes.form > 0)
        for _ in range(_LONGEST_VINE if fixture.any() else 0):
            cells, values, owners = _hanging_on(voxels, fixture, cells, owners)
            if not len(cells):
                break
            voxels.set_many(cells, 0)
            taken.append((cells, values, owners))
        cells, values, owners = map(np.concatenate, zip(*taken, strict=True))
        if (flooded := tables.liquids.liquid[values] > 0).any():
            values[flooded] = voxels.blocks.with_state(values[flooded], flooded=False)
        parts, whole_sizes = [], []
        for rows in rows_by_label(owners):
            for part in split_to_fit(cells[rows], values[rows], is_block):
                parts.append(rows[part])
                whole_sizes.append(len(rows))
        self._cells, self._values, self._parts = cells, values, parts
        self.sizes: Ints = np.array([len(part) for part in parts])
        self.whole_sizes: Ints = np.array(whole_sizes)

    def piece(self, index: int) -> tuple[Ints, NDArray[np.uint16]]:
        return self._cells[self._parts[index]], self._values[self._parts[index]]

    def sample(self, chosen: NDArray[np.bool_], most: int) -> tuple[Ints, NDArray[np.uint16]]:
        rows = np.concatenate(self._parts)[chosen.repeat(self.sizes)]
        rows = rows[:: len(rows) // most + 1]
        return self._cells[rows], self._values[rows]


def _hanging_on(
    voxels: BrickWorld, fixture: NDArray[np.bool_], cells: Ints, owners: Ints
) -> tuple[Ints, NDArray[np.uint16], Ints]:
    """Return the fixtures that stand on these cells, or touch them and nothing that stays."""
    found = []
    for face in _FACES:
        rows = np.flatnonzero(fixture[world_values(voxels, cells + face)])
        beside = cells[rows] + face
        if face[1] <= 0 and len(rows):
            around = world_values(voxels, (beside[:, None] + _FACES).reshape(-1, 3))
            free = ~voxels.palette.solid[around].reshape(-1, 6).any(axis=1)
            rows, beside = rows[free], beside[free]
        found.append((beside, owners[rows]))
    cells, owners = map(np.concatenate, zip(*found, strict=True))
    cells, first = np.unique(cells, axis=0, return_index=True)
    values = _own_values(voxels, cells)
    real = fixture[values]
    return cells[real], values[real], owners[first][real]


def _own_values(voxels: BrickWorld, cells: Ints) -> NDArray[np.uint16]:
    """Return what the world itself holds, whatever a stamper shows there."""
    values = np.zeros(len(cells), np.uint16)
    tiles, labels = np.unique(cells // _TILE * _TILE, axis=0, return_inverse=True)
    for (x, y, z), rows in zip(tiles.tolist(), rows_by_label(labels.ravel()), strict=False):
        tile = voxels.read_cells((x, y, z), (_TILE,) * 3, stampers=False)
        values[rows] = tile[tuple((cells[rows] % _TILE).T)]
    return values
