"""Continents, mountains, rivers and caves, made one box at a time in any order, on any thread."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import lazy_module

from ...world import CHUNK, Box, Palette, check_box
from .._areas import Areas
from .._checks import cells_at, flag, hashed, number, whole
from .._coarse import MODELED_STRIDE, cubes_of
from .._in_use import IN_USE
from .._values import Value, as_value
from ._biome import Biome, check_biomes
from ._columns import Area, Columns
from ._defaults import ROCK, SEA, default_biomes, default_ores
from ._layout import TALLEST, Shape
from ._survey import HeightFunction, Surveyor
from ._tables import Tables
from ._underground import Caves, Ore

if TYPE_CHECKING:
    from .. import _scatter_kernels
    from . import _ground_kernels
else:
    _scatter_kernels = lazy_module(f"{__package__.rpartition('.')[0]}._scatter_kernels")
    _ground_kernels = lazy_module(f"{__package__}._ground_kernels")


T = TypeVar("T")


class Landscape:
    """A world generator from declarations: `landscape(box)` returns uint16 [x, y, z] voxels.

    A cell depends only on its coordinates and on the arguments here, on every processor. Each
    material is a block, a value of `palette`, or a `Role`, which is added to it.

    - `relief`: how far mountains rise above `sea_level`. The sea is about a fifth as deep.
    - `scale`: roughly the width of a sea or of a range of mountains, and so of a climate
    - `land`: from 0, which leaves only islands, to 1, which leaves only lakes
    - `biomes`, `ores`: by default `default_biomes()` and `default_ores()`
    - `caves`: a `Caves`, True for the default one, or False
    - `rivers`: whether valleys are cut down to the sea's level, and filled from it
    - `height`: a function from arrays x and z to the ground's y, in place of the built-in land
    - `blocks`: the game's values in place of roles, by id, as for `Terrain`

    Without `height`, x = z = 0 is dry land with no tree or cave mouth on it.
    """

    def __init__(
        self,
        palette: Palette,
        *,
        seed: int = 0,
        sea_level: int = 0,
        relief: int = 400,
        scale: int = 2000,
        land: float = 0.6,
        biomes: Iterable[Biome] | None = None,
        ores: Iterable[Ore] | None = None,
        caves: Caves | bool = True,
        rivers: bool = True,
        rock: Value = ROCK,
        water: Value = SEA,
        height: HeightFunction | None = None,
        blocks: Mapping[str, int] | None = None,
    ) -> None:
        if not isinstance(palette, Palette):
            raise TypeError(f"palette is a Palette, such as voxels.palette, not {palette!r}")
        self._seed = whole("seed", seed)
        self._sea_level = whole("sea_level", sea_level, -(1 << 30), 1 << 30)
        self._biomes = tuple(default_biomes() if biomes is None else _listed("biomes", biomes))
        check_biomes(self._biomes)
        ores = default_ores() if ores is None else _listed("ores", ores)
        if not all(isinstance(ore, Ore) for ore in ores):
            raise TypeError(f"ores is a list of Ore objects, not {ores!r:.200}")
        if not isinstance(caves, Caves | bool):
            raise TypeError(f"caves is a Caves, True or False, not {caves!r}")
        if height is not None and not callable(height):
            raise TypeError(f"height is a function of the arrays x and z, not {height!r:.80}")
        tunnels = caves if isinstance(caves, Caves) else Caves()
        self._shape = shape = Shape(
            seed=hashed(self._seed),
            relief=float(whole("relief", relief, 16, 4096)),
            scale=float(whole("scale", scale, 256, 1 << 16)),
            land=(number("land", land, 0, 1) - 0.5) * 1.2,
            own_height=height is not None,
            cave_depth=float(tunnels.depth),
            cave_spacing=(tunnels.depth - 6) / tunnels.levels,
            cave_width=tunnels.width,
            entrances=tunnels.entrances,
            caverns=tunnels.caverns,
        )
        self._rivers = flag("rivers", rivers)
        rock, water = as_value("rock", rock), as_value("water", water)
        self._tables = tables = Tables(palette, rock, water, self._biomes, ores, blocks)
        self.palette_size = len(palette)  # so that streaming can tell another palette
        self._surveyor = Surveyor(shape, tables.biomes, self._rivers, height, self._sea_level)
        self._columns = Columns(shape, tables, self._surveyor, tunnels.levels if caves else 0)
        self._areas = Areas[Area]()
        # Bounds that hold everywhere, so that sky and bedrock need no survey.
        hills = max(biome.hills for biome in self._biomes)
        self._ceiling = (TALLEST if height else shape.relief + hills) + tables.scatter.above + 1
        self._floor = -(TALLEST if height else shape.relief * 0.4 + hills + 6)
        IN_USE.add(Landscape)

    @property
    def seed(self) -> int:
        return self._seed

    @property
    def name(self) -> str:
        """What a save records: "landscape" and a digest of the arguments that shape the ground.

        So a save is refused by a landscape whose ground would not meet its edited chunks. Changes
        to materials, ores, caves and scatter leave the name alone, as does the code of `height`.
        """
        shape = self._shape
        numbers = [self._sea_level, self._rivers, shape.relief, shape.own_height]
        if not shape.own_height:
            numbers += [shape.scale, shape.land]
            for biome in self._biomes:
                numbers += [*biome.temperature, *biome.moisture, *biome.altitude, biome.hills]
        digest = hashlib.blake2b(np.array(numbers, "<f8").tobytes(), digest_size=4)
        return f"landscape-{digest.hexdigest()}"

    @property
    def sea_level(self) -> int:
        """The y of the surface of all water: the highest water cells are just below it."""
        return self._sea_level

    @property
    def biomes(self) -> tuple[Biome, ...]:
        return self._biomes

    @property
    def values(self) -> dict[str, int]:
        """The palette values of the ground's roles by id, such as "stone", "coal" or "water"."""
        return dict(self._tables.by_id)

    def __repr__(self) -> str:
        return f"<Landscape of {len(self._biomes)} biomes, seed {self._seed}>"

    def __call__(self, box: Box) -> NDArray[np.uint16]:
        """Return a new array, x fastest. The work is done outside the GIL."""
        check_box(box)
        wide, tall, deep = box.size
        x, y, z = box.lo[0], box.lo[1] - self._sea_level, box.lo[2]
        tables = self._tables
        if y >= self._ceiling or not box.volume:
            return np.zeros(box.size, np.uint16, order="F")
        if y + tall <= self._floor - self._columns.deepest:
            return np.full(box.size, tables.rock, np.uint16, order="F")
        area = self._areas.get((x, z, wide, deep), self._columns.area)
        if y + tall <= area.floor:
            return np.full(box.size, tables.rock, np.uint16, order="F")
        out = np.zeros((deep, tall, wide), np.uint16)
        if y < area.ceiling:
            self._plant(x, y, z, 1, area.sites, out)
            _ground_kernels.fill(y, area.ground, area.caves, tables.profiles, tables.water, out)
            seed = self._shape.seed
            _ground_kernels.lay_ores(seed, x, y, z, area.ground, tables.ores, tables.veins, out)
        return out.T

    def sample(self, box: Box, stride: int) -> NDArray[np.uint16]:
        """Return one value for each cube of `stride` cells in the box, as `Terrain.sample` does.

        Caves, ores and plants are left out, unless the stride is 1.
        """
        out = cubes_of(box, stride)
        stride = int(stride)
        if stride == 1:
            return self(box)
        deep, _, wide = out.shape
        x, y, z = box.lo[0], box.lo[1] - self._sea_level, box.lo[2]
        tables, scatter = self._tables, self._tables.scatter
        if y >= self._ceiling + 2 * stride or not out.size:
            return out.T
        if box.hi[1] - self._sea_level <= self._floor - self._columns.deepest - 3 * stride:
            out[:] = tables.rock
            return out.T
        columns, sites = self._columns.coarse(x, z, wide, deep, stride)
        canopy = scatter.layers if stride > MODELED_STRIDE else scatter.layers[:0]
        seed = self._shape.seed
        _scatter_kernels.stack(
            seed, x, y, z, stride, columns, canopy, scatter.poses, tables.water, out
        )
        self._plant(x, y, z, stride, sites, out)
        return out.T

    def uniform_chunks(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the value that fills each of (n, 3) chunks, or -1 where it may hold several."""
        corners = np.asarray(keys, np.int64) * CHUNK
        y = corners[:, 1] - self._sea_level
        floors = np.full(len(y), self._floor - self._columns.deepest)
        ceilings = np.full(len(y), self._ceiling)
        unsure = (y < ceilings) & (y + CHUNK > floors)
        if unsure.any():
            columns, which = np.unique(corners[unsure, ::2], axis=0, return_inverse=True)
            footprints = [(x, z, CHUNK, CHUNK) for x, z in columns.tolist()]
            areas = [self._areas.get(footprint, self._columns.area) for footprint in footprints]
            bounds = np.array([(area.floor, area.ceiling) for area in areas])
            floors[unsure], ceilings[unsure] = bounds[which.ravel()].T
        return np.where(y + CHUNK <= floors, self._tables.rock, np.where(y >= ceilings, 0, -1))

    @overload
    def height(self, x: float, z: float) -> int: ...
    @overload
    def height(self, x: ArrayLike, z: ArrayLike) -> NDArray[np.int64]: ...
    def height(self, x: ArrayLike, z: ArrayLike) -> int | NDArray[np.int64]:
        """Return the y of the ground's surface at a point, or at arrays of them that broadcast.

        That is the first cell above the ground or the sea bed, ignoring scatter and cave mouths.
        """
        heights = self._points(x, z)["height"].astype(np.int64) + self._sea_level
        return heights if heights.ndim else int(heights)

    @overload
    def biome_at(self, x: float, z: float) -> str: ...
    @overload
    def biome_at(self, x: ArrayLike, z: ArrayLike) -> NDArray[np.str_]: ...
    def biome_at(self, x: ArrayLike, z: ArrayLike) -> str | NDArray[np.str_]:
        """Return the name of the biome at a point, or an array of names for arrays of them."""
        names = np.array([biome.name for biome in self._biomes])[self._points(x, z)["biome"]]
        return names if names.ndim else str(names)

    def _points(self, x: ArrayLike, z: ArrayLike) -> NDArray[np.void]:
        columns = cells_at(x, z)
        points, _ = self._surveyor.survey(columns.reshape(2, -1))
        return points.reshape(columns.shape[1:])

    def _plant(
        self, x: int, y: int, z: int, stride: int, sites: NDArray[np.int64], out: NDArray[np.uint16]
    ) -> None:
        if len(sites):
            scatter, water = self._tables.scatter, self._tables.water
            _scatter_kernels.plant(x, y, z, stride, sites, scatter.poses, scatter.atlas, water, out)


def _listed(what: str, items: Iterable[T]) -> list[T]:
    if not isinstance(items, Iterable):
        raise TypeError(f"{what} is a list, not {items!r:.80}")
    return list(items)
