"""What lies beneath a scene's edits and stamps: terrain, a world file, or nothing."""

import copy
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from ..generators import Terrain, woodland
from ..model import Entity
from ..world import VALUES, Box, BrickWorld, Palette
from ._colors import Colors, block_value
from ._schema import DEFAULTS, Values

_TREETOPS = 48
_TILE = 128
_woodland = lru_cache(1)(woodland)


class Sea(NamedTuple):
    level: int
    water: int  # the values of its water and its bed
    bed: int


class Ground(NamedTuple):
    voxels: BrickWorld
    endless: Terrain | None = None  # its generator, in which case `voxels` is still empty
    scenery: tuple[int, ...] = ()  # the values of the terrain's trees, bushes and rocks
    sea: Sea | None = None


def new_ground(terrain: Values | None, saved: BrickWorld | None, game: Palette | None) -> Ground:
    """Return a saved world, or else new terrain, in a world that begins with a game's palette."""
    if saved is not None:
        return Ground(saved if game is None else _in_palette(saved, copy.deepcopy(game)))
    palette = Palette() if game is None else copy.deepcopy(game)
    return terrain_ground(terrain, Colors(palette))


def terrain_ground(table: Values | None, colors: Colors) -> Ground:
    """Return the ground of a [terrain] table, in a world that takes over the colors' palette."""
    voxels = BrickWorld.with_palette(colors.palette)
    if table is None:
        return Ground(voxels)
    given = {**DEFAULTS["terrain"], **table}
    options = {key: given[key] for key in ("seed", "sea_level", "relief", "hill_width", "caves")}
    scatter = _woodland(given["relief"]) if given["scatter"] else ()
    terrain = colors.value_of(partial(Terrain, scatter=scatter, **options))
    models = (each for layer in scatter for each in layer.entities if isinstance(each, Entity))
    runs = map(colors.palette.allocate_for, models)
    scenery = tuple({run.base + offset for run in runs for offset in range(run.count)})
    sea = Sea(given["sea_level"], terrain.values["water"], terrain.values["sand.0"])
    if given["radius"] is not None:
        return Ground(voxels, terrain, scenery, sea)
    (wide, deep), level = given["size"], given["sea_level"]
    lo = (-(wide // 2), level - given["depth"], -(deep // 2))
    area = Box(lo, (lo[0] + wide, level + given["relief"] + _TREETOPS, lo[2] + deep))
    for x, z in product(range(lo[0], area.hi[0], _TILE), range(lo[2], area.hi[2], _TILE)):
        part = area.intersection(Box((x, lo[1], z), (x + _TILE, area.hi[1], z + _TILE)))
        assert part is not None
        voxels.write(part.lo, terrain(part))
    return Ground(voxels, None, scenery, sea)


def _in_palette(saved: BrickWorld, palette: Palette) -> BrickWorld:
    """Return a world's cells in a game's palette, where its blocks are found by name."""
    table = np.arange(VALUES, dtype=np.uint16)
    for value, role in enumerate(saved.palette, 1):
        table[value] = block_value(palette, role) if role.block else palette.add_distinct(role)
    voxels = BrickWorld.with_palette(palette)
    for key in saved.chunk_keys():
        if record := saved.export_chunk(key):
            voxels.import_chunk(key, record.renumbered(table))
    return voxels
