"""Sculpting as arithmetic: finds the ground's surface in an array, and moves it up or down."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...scene.cells import Cells, Layers, Mask
from ...world import VALUES, Box
from ._flood import nearest_start

Heights = NDArray[np.int64]
TREE_WIDTH = 12  # how far beyond a brush the trees that it moves, and their neighbors, reach
SMOOTHING = 2  # how many columns each way a column's mean takes in


class Surface(NamedTuple):
    """By [x, z]: the index of each column's top cell, and whether it has one that may move."""

    top: Heights
    found: Mask

    def smoothed(self) -> NDArray[np.float64]:
        """Return the mean height around each column."""
        sums, counts = (
            sliding_window_view(np.pad(part, SMOOTHING), (2 * SMOOTHING + 1,) * 2).sum(axis=(2, 3))
            for part in (np.where(self.found, self.top, 0), self.found)
        )
        means: NDArray[np.float64] = sums / np.maximum(counts, 1)
        return means


class Columns:
    """The ground in a box, with its hand edits and without stamps."""

    def __init__(self, layers: Layers, box: Box) -> None:
        self.cells, self._box, self._sea = layers.read_ground(box), box, layers.sea
        palette = layers.colors.palette
        self._solid = palette.solid
        self._scenery, self._fixed, self._liquid = np.zeros((3, VALUES), bool)
        self._scenery[list(layers.scenery)] = True
        self._liquid[1:] = ~palette.solid[1:]
        for value, role in palette.block_roles().items():
            assert role.block is not None
            self._liquid[value] = role.block.liquid is not None
            self._fixed[value] = role.block.shape != "cube" or bool(
                palette.blocks[value].components
            )
        self._ground = self._solid[self.cells] & ~self._scenery[self.cells]
        self._saved = np.zeros(box.size[::2], bool)
        for x, _, z in layers.data_in(box, stamps=False):
            self._saved[x - box.lo[0], z - box.lo[2]] = True

    def surface(self, level: int) -> Surface:
        """Find the tops that lie nearest to a height, so that a cave's floor is a surface too."""
        tops = self._ground[:, :-1] & ~self._ground[:, 1:]
        gaps = abs(np.arange(tops.shape[1]) + self._box.lo[1] - level)[:, None]
        top = np.where(tops, gaps, 2 * tops.shape[1]).argmin(axis=1)
        built = self._fixed[self._at(self.cells, top)[:, 0]] | self._saved
        return Surface(top, tops.any(axis=1) & ~built)

    @staticmethod
    def _at(array: NDArray[np.generic], heights: Heights) -> NDArray:  # type: ignore[type-arg]
        return np.take_along_axis(array, np.clip(heights, 0, array.shape[1] - 1)[:, None], axis=1)

    def moved(self, top: Heights, target: Heights) -> Cells:
        """Return the cells with each column's top at a new height.

        The top cell stays on top, as grass does, and plants and trees go with it. Water runs in
        above lowered ground.
        """
        ground, at = self._ground, self._at
        target = np.where(target == top, top, np.clip(target, 0, ground.shape[1] - 2))
        y, old, new = np.arange(ground.shape[1])[:, None], top[:, None], target[:, None]
        sea = self._sea
        outdoors = ~(ground & (y > old)).any(axis=1, keepdims=True)
        below_sea = np.zeros(y.shape, bool)
        if sea is not None and self._box.hi[1] >= sea.level:
            below_sea = y + self._box.lo[1] < sea.level
        drowned = outdoors & below_sea[:, 0][new + 1]

        riders, lifts = self._riders(top, target - top)
        stays = ~drowned[:, 0][tuple(lifts[:, :2].T)]
        cells = self.cells.copy()
        cells[tuple(riders.T)] = 0

        skin, above = at(cells, top), at(cells, top + 1)
        under = np.where(at(ground, top - 1), at(cells, top - 1), skin)
        rising = (new > old) & (y <= new) & ((y == old) | ((y > old) & ~ground))
        cells = np.where(rising, np.where(y == new, skin, under), cells)

        filling = np.where(self._liquid[above], above, 0)
        if sea is not None:
            filling = np.where(outdoors & below_sea & (filling == 0), sea.water, filling)
            skin = np.where(outdoors & below_sea[:, 0][new], sea.bed, skin)
        cells = np.where((y > new) & (y <= old), filling, cells)
        cells = np.where((new < old) & (y == new) & ground, skin, cells).astype(np.uint16)

        stays &= self._solid[at(cells, target)[:, 0][tuple(lifts[:, :2].T)]]
        values, places = self.cells[tuple(riders.T)], riders + lifts[:, 2:] * (0, 1, 0)
        stays &= (places[:, 1] >= 0) & (places[:, 1] < cells.shape[1])
        landed = tuple(places[stays].T)
        cells[landed] = np.where(cells[landed] == 0, values[stays], cells[landed])
        return cells

    def cleared(self, top: Heights, chosen: Mask) -> Cells:
        """Return the cells without what grows on some columns."""
        cells = self.cells.copy()
        cells[tuple(self._riders(top, chosen.astype(np.int64))[0].T)] = 0
        return cells

    def _riders(self, top: Heights, change: Heights) -> tuple[Heights, Heights]:
        """Return the (n, 3) cells of what grows on ground that moves, and each one's (x, z, lift).

        A cell of a tree goes with the column that it is joined to by the shortest way.
        """
        cells = self.cells
        plants = (cells != 0) & ~self._solid[cells] & ~self._liquid[cells]
        loose = self._scenery[cells] | plants
        x, y, z = np.nonzero(loose[:, 1:] & self._ground[:, :-1])
        roots = np.stack([x, z, np.where(y == top[x, z], change[x, z], 0)], axis=1)
        if not roots[:, 2].any():
            return roots[:0], roots[:0]
        owners = nearest_start(loose, np.stack([x, y + 1, z], axis=1))
        riders = np.argwhere(np.concatenate([[False], roots[:, 2] != 0])[owners])
        return riders, roots[owners[tuple(riders.T)] - 1]
