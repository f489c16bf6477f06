"""Finds the height, biome and caves of any set of columns."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import lazy_module

from .._areas import Areas
from ._layout import FIELDS, POINT, STEP, TALLEST, Shape
from ._rivers import NO_LINKS, NODE_MARGIN, NODES, first_square, link_nodes, tile_of

if TYPE_CHECKING:
    from . import _landform_kernels as _kernels
else:
    _kernels = lazy_module(f"{__package__}._landform_kernels")

HeightFunction = Callable[[NDArray[np.int64], NDArray[np.int64]], ArrayLike]

_NO_KEY = np.iinfo(np.int64).min
_FEWEST_SLOTS, _MOST_SLOTS = 16, 1 << 15


class Lattice(NamedTuple):
    """Remembers the nodes that columns are blended from, for one thread and one count of levels."""

    tile: tuple[int, int] | None  # the one that holds the whole area, if one does
    row_length: int
    keys: NDArray[np.int64]
    fields: NDArray[np.float64]

    @classmethod
    def over(cls, left: int, back: int, right: int, front: int, columns: int) -> "Lattice":
        """Make room for an area's nodes, unless the columns are too far apart to share them."""
        row_length = (right - left) // STEP + 2
        nodes = row_length * ((front - back) // STEP + 2)
        slots = _FEWEST_SLOTS
        if nodes <= 3 * columns:
            slots = min(1 << nodes.bit_length(), _MOST_SLOTS)
        first, last = (tile_of(left), tile_of(back)), (tile_of(right), tile_of(front))
        tile = first if first == last else None
        return cls(tile, row_length, np.full(slots, _NO_KEY), np.empty((slots + 1, FIELDS)))


class Surveyor:
    """Threads may share one."""

    def __init__(
        self,
        shape: Shape,
        biomes: NDArray[np.void],
        rivers: bool,
        height: HeightFunction | None,
        sea_level: int,
    ) -> None:
        self._shape, self._biomes, self._rivers = shape, biomes, rivers
        self._height, self._sea_level = height, sea_level
        self._tiles = Areas[NDArray[np.void]](64)

    def survey(
        self, columns: NDArray[np.int64], levels: int = 0, lattice: Lattice | None = None
    ) -> tuple[NDArray[np.void], NDArray[np.int16]]:
        """Return a `POINT` and [level, 2] depths of caves for each of [(x, z), n] columns."""
        count = columns.shape[1]
        points, caves = np.empty(count, POINT), np.empty((count, levels, 2), np.int16)
        if not count:
            return points, caves
        if self._height is not None:
            points["level"] = self._own_heights(self._height, columns)
        if lattice is None:
            left, back = columns.min(axis=1).tolist()
            right, front = columns.max(axis=1).tolist()
            lattice = Lattice.over(left, back, right, front, count)
        if lattice.tile or not self._rivers:
            self._survey_tile(lattice.tile or (0, 0), lattice, columns, points, caves)
            return points, caves
        tiles = tile_of(columns)
        keys = (tiles[0] << 32) + tiles[1]
        order = np.argsort(keys, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            found = points[own], caves[own]
            self._survey_tile(tiles[:, own[0]].tolist(), lattice, columns[:, own], *found)
            points[own], caves[own] = found
        return points, caves

    def _survey_tile(
        self,
        tile: Sequence[int],
        lattice: Lattice,
        columns: NDArray[np.int64],
        points: NDArray[np.void],
        caves: NDArray[np.int16],
    ) -> None:
        left, back = map(first_square, tile)
        links = self._tiles.get((left, back, 1, 1), self._links) if self._rivers else NO_LINKS
        columns = np.ascontiguousarray(columns)
        _kernels.survey(
            self._shape,
            self._biomes,
            links,
            left,
            back,
            lattice.row_length,
            lattice.keys,
            lattice.fields,
            columns,
            points,
            caves,
        )

    def _links(self, left: int, back: int, _wide: int, _deep: int) -> NDArray[np.void]:
        nodes = np.empty((5, NODES, NODES))
        _kernels.river_nodes(self._shape, left - NODE_MARGIN, back - NODE_MARGIN, nodes)
        if self._height is not None:
            columns = nodes[:2].reshape(2, -1).astype(np.int64)
            nodes[4] = np.floor(self._own_heights(self._height, columns)).reshape(NODES, NODES)
        return link_nodes(
            nodes, _kernels.meander(self._shape.seed, 0.0, 0.0), self._shape.relief * 0.4
        )

    def _own_heights(
        self, height: HeightFunction, columns: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        x, z = columns.copy()
        try:
            result = np.asarray(height(x, z))
        except Exception as error:
            error.add_note("A landscape calls its height(x, z) with two arrays of integers")
            raise
        if result.dtype.kind not in "iuf" or result.shape not in (x.shape, ()):
            raise ValueError(
                f"height(x, z) must return numbers in the shape of x and z, {x.shape}, "
                f"not {result.dtype} of shape {result.shape}"
            )
        levels = np.broadcast_to(result.astype(np.float64) - self._sea_level, x.shape)
        if not (fits := np.abs(levels) <= TALLEST).all():
            i = fits.argmin()
            raise ValueError(
                f"height({columns[0, i]}, {columns[1, i]}) is {levels[i] + self._sea_level}, and "
                f"must be finite and within {TALLEST:,} cells of the sea's level"
            )
        return levels
