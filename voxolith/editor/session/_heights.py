"""Sculpting as arithmetic: finds the ground's surface in an array, and moves it up or down."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...scene.cells import Cells, Layers, Mask
from ...world import VALUES, Box

Heights = NDArray[np.int64]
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

        The top cell stays on top, as grass does, and plants go with it. Trees reach down to lowered
        ground, and water runs in above it.
        """
        cells, ground, at = self.cells, self._ground, self._at
        target = np.where(target == top, top, np.clip(target, 0, cells.shape[1] - 2))
        y, old, new = np.arange(cells.shape[1])[:, None], top[:, None], target[:, None]
        skin, above = at(cells, top), at(cells, top + 1)
        under = np.where(at(ground, top - 1), at(cells, top - 1), skin)
        is_plant = (above != 0) & ~self._solid[above] & ~self._liquid[above] & (new != old)
        result = np.where(is_plant & (y == old + 1), 0, cells)

        rising = (new > old) & (y <= new) & ((y == old) | ((y > old) & ~ground))
        result = np.where(rising, np.where(y == new, skin, under), result)

        filling = np.where(self._scenery[above] | self._liquid[above], above, 0)
        if self._sea is not None:
            outdoors = ~(ground & (y > old)).any(axis=1, keepdims=True)
            outdoors &= self._box.hi[1] >= self._sea.level
            wet = outdoors & (filling == 0) & (y + self._box.lo[1] < self._sea.level)
            filling = np.where(wet, self._sea.water, filling)
            skin = np.where(
                outdoors & (new + self._box.lo[1] < self._sea.level), self._sea.bed, skin
            )
        result = np.where((y > new) & (y <= old), filling, result)
        result = np.where((new < old) & (y == new) & ground, skin, result)

        rooted = is_plant & (y == new + 1) & (result == 0) & self._solid[at(result, target)]
        return np.where(rooted, above, result).astype(np.uint16)
