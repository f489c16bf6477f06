"""Works out all that the cells of a footprint share, whatever their y."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from .._coarse import MODELED_STRIDE, grid_points
from .._terrain_layout import COARSE
from ._layout import CLIFF, GROUND, Shape
from ._survey import Lattice, Surveyor
from ._tables import Tables

if TYPE_CHECKING:
    from . import _ground_kernels
else:
    _ground_kernels = lazy_module(f"{__package__}._ground_kernels")

_NO_SITES = np.empty((0, 5), np.int64)


class Area(NamedTuple):
    """Heights are above the sea."""

    ground: NDArray[np.void]  # [z, x]
    caves: NDArray[np.int16]  # [z, x, level, (from depth, up to depth)]
    sites: NDArray[np.int64]  # rows of (x, y, z, pose, layer)
    floor: float  # only rock below here
    ceiling: int  # only air from here up


class Columns:
    def __init__(self, shape: Shape, tables: Tables, surveyor: Surveyor, levels: int) -> None:
        self._shape, self._tables, self._surveyor, self._levels = shape, tables, surveyor, levels
        layers = tables.scatter.layers
        self._margin = int((layers["reach"] + layers["foot"]).max(initial=1))
        # How far beneath the surface there can be anything but rock.
        ores = float(tables.ores["deepest"].max(initial=0)) + 1
        self.deepest = max(ores, tables.profiles.shape[1], shape.cave_depth if levels else 0)

    def area(self, x: int, z: int, wide: int, deep: int) -> Area:
        lattice = self._lattice(x, z, wide, deep, 1)
        _, ground, caves = self._ground(x, z, wide, deep, 1, self._levels, lattice)
        sites = self._sites(x, z, wide, deep, lattice)
        heights = ground["height"]
        ceiling = max(0, int(heights.max()) + 1)
        if len(sites):
            ceiling = max(ceiling, int(sites[:, 1].max()) + self._tables.scatter.above)
        return Area(ground, caves, sites, int(heights.min()) - self.deepest, ceiling)

    def coarse(
        self, x: int, z: int, wide: int, deep: int, stride: int
    ) -> tuple[NDArray[np.void], NDArray[np.int64]]:
        """Return `COARSE` columns of cubes, and the sites of what keeps its shape among them."""
        tables = self._tables
        lattice, sites = self._lattice(x, z, wide, deep, stride), _NO_SITES
        if stride <= MODELED_STRIDE:  # first, as these nodes have all the fields
            reach = (wide + 2) * stride, (deep + 2) * stride
            sites = self._sites(x - stride, z - stride, *reach, lattice)
        points, ground, _ = self._ground(x, z, wide, deep, stride, 0, lattice)
        biome, profile = points["biome"][1:-1, 1:-1], ground["profile"]
        columns = np.empty(ground.shape, COARSE)
        columns["height"] = ground["height"]
        columns["top"] = tables.profiles[profile, 0]
        columns["soil"] = tables.profiles[profile, 1]
        columns["depth"] = tables.biomes["soil"][biome]
        columns["rock"] = tables.rock
        columns["biome"] = np.where(profile == tables.biomes["profile"][biome] + CLIFF, -1, biome)
        return columns, sites

    def _lattice(self, x: int, z: int, wide: int, deep: int, stride: int) -> Lattice:
        margin = self._margin + stride
        right, front = x + wide * stride + margin, z + deep * stride + margin
        return Lattice.over(x - margin, z - margin, right, front, (wide + 2) * (deep + 2))

    def _ground(
        self, x: int, z: int, wide: int, deep: int, stride: int, levels: int, lattice: Lattice
    ) -> tuple[NDArray[np.void], NDArray[np.void], NDArray[np.int16]]:
        columns = grid_points(x, z, wide, deep, stride).reshape(2, -1)
        points, caves = self._surveyor.survey(columns, levels, lattice)
        points = points.reshape(deep + 2, wide + 2)
        caves = caves.reshape(deep + 2, wide + 2, levels, 2)[1:-1, 1:-1].copy()
        ground, tables = np.empty((deep, wide), GROUND), self._tables
        _ground_kernels.cover(
            self._shape, tables.biomes, tables.plants, x, z, stride, points, caves, ground
        )
        return points, ground, caves

    def _sites(self, x: int, z: int, wide: int, deep: int, lattice: Lattice) -> NDArray[np.int64]:
        """List what is scattered, in an order that the footprint does not affect."""
        scatter = self._tables.scatter
        if not len(scatter.layers):
            return _NO_SITES
        sites = np.empty((scatter.most_sites(wide, deep), 5), np.int64)
        corners = np.array([x, z, x + wide - 1, z + deep - 1], np.int64)
        count = _ground_kernels.list_sites(self._shape.seed, scatter.layers, corners, sites)
        sites = sites[:count]
        bases = np.empty((2, len(sites), 4), np.int64)
        sites = self._sift(sites, sites[:, :3:2].T, bases, lattice)
        return self._sift(sites, bases[:, : len(sites)].reshape(2, -1), bases, lattice).copy()

    def _sift(
        self,
        sites: NDArray[np.int64],
        columns: NDArray[np.int64],
        bases: NDArray[np.int64],
        lattice: Lattice,
    ) -> NDArray[np.int64]:
        if not len(sites):
            return sites
        tables = self._tables
        points, caves = self._surveyor.survey(columns, self._levels, lattice)
        count = _ground_kernels.sift_sites(
            self._shape, tables.biomes, tables.scatter.layers, points, caves, sites, bases
        )
        return sites[:count]
