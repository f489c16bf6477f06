"""Endless hills, seas and caves, made one box at a time in any order and on any thread."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import lazy_module

from ..world import CHUNK, Box, Palette, check_box
from ._areas import Areas
from ._checks import cells_at, hashed, whole
from ._coarse import MODELED_STRIDE, cubes_of, drops, grid_points
from ._scatter import Scatter, ScatterTables, roles_in, woodland
from ._terrain_layout import CAVE_DEPTH, COARSE, DEEPEST, DIRT, GRASS, ROLES, SNOW, STONE, WATER
from ._values import replacements
from .landscape import Caves

if TYPE_CHECKING:
    from . import _scatter_kernels
    from . import _terrain_kernels as _kernels
else:
    _scatter_kernels = lazy_module(f"{__package__}._scatter_kernels")
    _kernels = lazy_module(f"{__package__}._terrain_kernels")


class _Shape(NamedTuple):
    """The first arguments of the kernels that survey the land."""

    seed: int  # hashed
    relief: int
    hill_width: int


class _Area(NamedTuple):
    """All that the boxes above one another share. Heights are above the sea."""

    columns: NDArray[np.int32]  # [z, x, (height, top role, cave roof)], with a margin of one
    sites: NDArray[np.int64]  # rows of (x, y, z, pose)
    ceiling: int  # only air from here up


class Terrain:
    """A world generator: `terrain(box)` returns the box's voxels, as uint16 [x, y, z].

    A cell depends only on its coordinates and on the arguments here. The terrain's roles, and
    those of the scattered entities, are added to `palette`.

    Summits rise up to `relief` cells above `sea_level`, and the sea is up to half as deep. Hills
    are about `hill_width` cells apart. `scatter` replaces the default trees, bushes and rocks;
    give `()` for bare ground. Around x = z = 0 there is always a low clearing to start in.

    `blocks` puts the game's blocks, or any of its values, in place of roles of the ground and of
    the scatter, by id. "grass" stands for "grass.0", "grass.1" and so on.
    """

    name = "terrain"

    def __init__(
        self,
        palette: Palette,
        *,
        seed: int = 0,
        sea_level: int = 0,
        relief: int = 56,
        hill_width: int = 112,
        caves: bool = True,
        scatter: Iterable[Scatter] | None = None,
        blocks: Mapping[str, int] | None = None,
    ) -> None:
        if not isinstance(palette, Palette):
            raise TypeError(f"palette is a Palette, such as voxels.palette, not {palette!r}")
        self._seed = whole("seed", seed)
        self._sea_level = whole("sea_level", sea_level, -(1 << 30), 1 << 30)
        relief = whole("relief", relief, 0, 4096)
        self._shape = _Shape(
            hashed(self._seed), relief, whole("hill_width", hill_width, 8, 1 << 16)
        )
        if isinstance(caves, Caves):
            raise TypeError("A Terrain's caves is True or False; only a Landscape takes a Caves")
        self._caves = bool(caves)
        layers = woodland(relief) if scatter is None else tuple(scatter)
        if not all(isinstance(layer, Scatter) for layer in layers):
            raise TypeError(f"scatter is a list of Scatter layers, not {scatter!r}")
        instead = replacements(palette, blocks, [*ROLES, *roles_in(layers, palette)])
        values = [instead[role.id] if role.id in instead else palette.add(role) for role in ROLES]
        self._values = np.array(values, np.uint16)
        self._scatter = ScatterTables(palette, layers, instead)
        self.palette_size = len(palette)  # so that streaming can tell another palette
        self._ceiling = relief + self._scatter.above
        self._floor = -max(CAVE_DEPTH, math.ceil(relief * DEEPEST) + 4)
        self._areas = Areas[_Area]()

    @property
    def seed(self) -> int:
        return self._seed

    @property
    def sea_level(self) -> int:
        """The y of the water's surface: the highest water cells are just below it."""
        return self._sea_level

    @property
    def values(self) -> dict[str, int]:
        """The ground's palette values by role id, such as "dirt", "grass.1" or "water"."""
        return {role.id: int(value) for role, value in zip(ROLES, self._values, strict=True)}

    def __repr__(self) -> str:
        return f"<Terrain, seed {self._seed}>"

    def __call__(self, box: Box) -> NDArray[np.uint16]:
        """Return a new array, x fastest. The work is done outside the GIL."""
        check_box(box)
        wide, tall, deep = box.size
        x, y, z = box.lo[0], box.lo[1] - self._sea_level, box.lo[2]
        if y + tall <= self._floor:
            return np.full(box.size, self._values[STONE], order="F")
        out = np.zeros((deep, tall, wide), np.uint16)
        if y >= self._ceiling or not out.size:
            return out.T
        area = self._areas.get((x, z, wide, deep), self._area)
        if y < area.ceiling:
            _kernels.fill(y, area.columns, self._values, out)
            if self._caves:
                _kernels.carve(self._shape.seed, x, y, z, area.columns, out)
            self._plant(x, y, z, 1, area.sites, out)
        return out.T

    def sample(self, box: Box, stride: int) -> NDArray[np.uint16]:
        """Return one value for each cube of `stride` cells in the box, as uint16 [x, y, z].

        It is the land as seen from afar, at the cost of its columns of cubes. The top cube of each
        is the surface's value, water or a tree's crown, and there are no caves. A stride of 1 gives
        the real cells. Raises ValueError unless the box's sides are multiples of the stride.
        """
        out = cubes_of(box, stride)
        stride = int(stride)
        if stride == 1:
            return self(box)
        deep, _, wide = out.shape
        x, y, z = box.lo[0], box.lo[1] - self._sea_level, box.lo[2]
        if y >= self._ceiling + 2 * stride or not out.size:
            return out.T
        if box.hi[1] - self._sea_level <= self._floor - 3 * stride:
            out[:] = self._values[STONE]
            return out.T
        columns = self._coarse_columns(grid_points(x, z, wide, deep, stride), stride)
        tables, water = self._scatter, int(self._values[WATER])
        canopy = tables.layers if stride > MODELED_STRIDE else tables.layers[:0]
        _scatter_kernels.stack(
            self._shape.seed, x, y, z, stride, columns, canopy, tables.poses, water, out
        )
        if stride <= MODELED_STRIDE:
            sites = self._sites(x - stride, z - stride, (wide + 2) * stride, (deep + 2) * stride)
            self._plant(x, y, z, stride, sites, out)
        return out.T

    def uniform_chunks(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the value that fills each of (n, 3) chunks, or -1 where it may hold several."""
        y = np.asarray(keys, np.int64)[:, 1] * CHUNK - self._sea_level
        above_bedrock = np.where(y >= self._ceiling, 0, -1)
        return np.where(y + CHUNK <= self._floor, int(self._values[STONE]), above_bedrock)

    @overload
    def height(self, x: float, z: float) -> int: ...
    @overload
    def height(self, x: ArrayLike, z: ArrayLike) -> Any: ...
    def height(self, x: ArrayLike, z: ArrayLike) -> Any:
        """Return the y of the ground's surface at a point, or at arrays of them that broadcast.

        That is the first cell above the ground or the sea bed, ignoring scatter and cave mouths.
        """
        heights = self._survey(cells_at(x, z))[..., 0].astype(np.int64) + self._sea_level
        return heights if heights.ndim else int(heights)

    def _survey(self, points: NDArray[np.int64]) -> NDArray[np.int32]:
        xs, zs = points.reshape(2, -1)
        columns = np.empty((len(xs), 3), np.int32)
        _kernels.survey(*self._shape, xs, zs, columns)
        return columns.reshape(*points.shape[1:], 3)

    def _coarse_columns(self, points: NDArray[np.int64], stride: int) -> NDArray[np.void]:
        surveyed = self._survey(points)
        top = surveyed[1:-1, 1:-1, 1]
        top = np.where((drops(surveyed[..., 0]) > 2 * stride) & (top != SNOW), STONE + 1, top)
        soil = np.where(top < GRASS + 3, DIRT, np.where(top == SNOW, STONE + 1, top))
        columns = np.zeros(top.shape, COARSE)
        columns["height"] = surveyed[1:-1, 1:-1, 0]
        columns["top"] = self._values[top]
        columns["soil"] = self._values[soil]
        columns["depth"] = 3
        columns["rock"] = self._values[STONE]
        return columns

    def _sites(self, x: int, z: int, wide: int, deep: int) -> NDArray[np.int64]:
        sites = np.empty((self._scatter.most_sites(wide, deep), 4), np.int64)
        if not len(sites):
            return sites
        corners = np.array([x, z, x + wide - 1, z + deep - 1], np.int64)
        return sites[: _kernels.choose_sites(*self._shape, self._scatter.layers, corners, sites)]

    def _plant(
        self, x: int, y: int, z: int, stride: int, sites: NDArray[np.int64], out: NDArray[np.uint16]
    ) -> None:
        if len(sites):
            tables, water = self._scatter, int(self._values[WATER])
            _scatter_kernels.plant(x, y, z, stride, sites, tables.poses, tables.atlas, water, out)

    def _area(self, x: int, z: int, wide: int, deep: int) -> _Area:
        columns = self._survey(grid_points(x, z, wide, deep, 1))
        ceiling = max(0, int(columns[..., 0].max()))
        sites = self._sites(x, z, wide, deep)
        if len(sites):
            ceiling = max(ceiling, int(sites[:, 1].max()) + self._scatter.above)
        return _Area(columns, sites.copy(), ceiling)
