"""Writes a voxel body back into the brick world, at any heading and scale."""

from itertools import product

import numpy as np

from tecs import Transform3D
from tecs.support import quaternion

from ...model import Entity
from ...world import Box, BrickWorld, Palette
from .._components import Floats, Ints
from .._mass import filled_cells, usable_scale
from ._pieces import role_of

_TILE = 16
_SQUARE = 0.05  # radians; a body this near to the grid's axes is stamped without resampling
_MIDDLES = np.indices((_TILE,) * 3).reshape(3, -1).T + 0.5


def stamp_body(voxels: BrickWorld, entity: Entity, at: Transform3D) -> Box | None:
    """Fill the free cells whose middles lie in the body. Returns the box around them."""
    model, axes = entity.model, quaternion.to_matrix(at.rotation)
    cells, values = filled_cells(model)
    scale, pivot = usable_scale(at.scale), cells.mean(axis=0) + 0.5
    centre = at.position + axes @ ((pivot - model.anchor) * scale)
    if np.abs(axes - np.round(axes)).max() < _SQUARE:
        axes = np.round(axes)
    linear = axes * scale
    corner = centre - linear @ pivot + 1e-4  # the nudge keeps cell middles off voxel faces
    inverse, numbers = np.linalg.inv(linear), _world_values(voxels.palette, entity, values)
    keys = np.ravel_multi_index(tuple(cells.T), model.size)
    order = np.argsort(keys)
    keys, values, written = keys[order], numbers[values[order]], None
    for tile in _tiles((cells + 0.5) @ linear.T + corner, np.abs(linear).sum(axis=1) / 2):
        lo = tuple(tile.tolist())
        source = np.floor((_MIDDLES + (tile - corner)) @ inverse.T).astype(np.int64)
        rows = np.flatnonzero(((source >= 0) & (source < model.size)).all(axis=1))
        wanted = np.ravel_multi_index(tuple(source[rows].T), model.size)
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        rows, found = rows[keys[found] == wanted], found[keys[found] == wanted]
        if not len(rows):
            continue
        voxels.ensure_loaded(Box(lo, tile + _TILE))
        block = np.ascontiguousarray(voxels.read_cells(lo, (_TILE,) * 3, stampers=False))
        if (free := ~voxels.palette.solid[block.take(rows)]).any():
            block.put(rows[free], values[found[free]])
            voxels.write(lo, block)
            placed = _MIDDLES[rows[free]].astype(np.int64) + tile
            box = Box(placed.min(axis=0), placed.max(axis=0) + 1)
            written = box if written is None else written.union(box)
    return written


def _tiles(middles: Floats, reach: Floats) -> Ints:
    """Return the corners of the tiles that voxels with these middles may touch."""
    first = np.unique((middles - reach) // _TILE, axis=0).astype(np.int64)
    more = np.array(list(product(*(range(int(2 * r // _TILE) + 2) for r in reach))))
    return np.unique((first[:, None] + more).reshape(-1, 3), axis=0) * _TILE


def _world_values(palette: Palette, entity: Entity, values: np.ndarray) -> np.ndarray:
    """Return the world's value for each role: the one that it left with, if that still fits."""
    roles, known = (
        entity.model.roles,
        entity.meta.get("values") if entity.kind == "debris" else None,
    )
    if not isinstance(known, list) or len(known) != len(roles):
        return np.arange(len(roles) + 1) + palette.allocate_for(entity).base - 1
    numbers = np.zeros(len(roles) + 1, np.uint16)
    for value in np.unique(values).tolist():
        role, old = roles[value - 1], known[value - 1]
        numbers[value] = old if old > 0 and role_of(palette, old) == role else palette.add(role)
    return numbers
