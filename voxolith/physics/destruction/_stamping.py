"""Writes a voxel body back into the brick world, at any heading and scale."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs import Transform3D
from tecs.support import quaternion

from ...model import Entity
from ...world import Box, BrickWorld
from .._block_boxes import is_shaped
from .._components import Floats, Ints
from .._mass import filled_cells, usable_scale
from ._pieces import role_of
from ._turning import block_values

_TILE = 16
_SQUARE = 0.05  # radians; a body this near to the grid's axes is stamped without resampling
_MIDDLES = np.indices((_TILE,) * 3).reshape(3, -1).T + 0.5
_UP = np.array([0, 1, 0])


class _Body(NamedTuple):
    size: tuple[int, int, int]
    cells: Ints
    keys: Ints  # of its cells, in order
    values: NDArray[Any]  # the world's, by key
    linear: Floats  # from its cells to the world's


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
    numbers = _world_values(voxels, entity, values, linear)
    keys = np.ravel_multi_index(tuple(cells.T), model.size)
    order = np.argsort(keys)
    body = _Body(model.size, cells, keys[order], numbers[values[order]], linear)
    if (tables := voxels.palette.block_tables) is not None:
        # What rests on a slab, or on slabs of its own, lies between two layers of the grid.
        clashes, on_shapes = _clashes(voxels, body, corner, tables.shapes)
        if on_shapes and _clashes(voxels, body, corner + _UP, tables.shapes)[0] < clashes:
            corner = corner + _UP
    solid, written = voxels.palette.solid, None
    for tile, block, rows, new in _overlay(voxels, body, corner):
        old = block.take(rows)
        free = ~solid[old]
        if tables is not None:  # only what is solid crushes a plant
            free &= solid[new] | (tables.block[old] == 0) | (tables.shapes.form[old] == 0)
        if free.any():
            block.put(rows[free], new[free])
            voxels.write(tile.tolist(), block)
            placed = _MIDDLES[rows[free]].astype(np.int64) + tile
            box = Box(placed.min(axis=0), placed.max(axis=0) + 1)
            written = box if written is None else written.union(box)
    return written


def _overlay(
    voxels: BrickWorld, body: _Body, corner: Floats
) -> Iterator[tuple[Ints, NDArray[np.uint16], Ints, NDArray[Any]]]:
    """Yield each tile's corner and cells, which of those lie in the body, and its values there."""
    size, cells, keys, values, linear = body
    inverse = np.linalg.inv(linear)
    for tile in _tiles((cells + 0.5) @ linear.T + corner, np.abs(linear).sum(axis=1) / 2):
        lo = tuple(tile.tolist())
        source = np.floor((_MIDDLES + (tile - corner)) @ inverse.T).astype(np.int64)
        rows = np.flatnonzero(((source >= 0) & (source < size)).all(axis=1))
        wanted = np.ravel_multi_index(tuple(source[rows].T), size)
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        rows, found = rows[keys[found] == wanted], found[keys[found] == wanted]
        if len(rows):
            voxels.ensure_loaded(Box(lo, tile + _TILE))
            block = np.ascontiguousarray(voxels.read_cells(lo, (_TILE,) * 3, stampers=False))
            yield tile, block, rows, values[found]


def _clashes(voxels: BrickWorld, body: _Body, corner: Floats, shapes: Any) -> tuple[int, bool]:
    """Return how many of the body's cells are taken, and whether a shape is on either side."""
    count, on_shapes = 0, False
    for _, block, rows, new in _overlay(voxels, body, corner):
        old = block.take(rows)
        taken = shapes.solid[old] & shapes.solid[new]
        count += int(taken.sum())
        on_shapes |= bool((taken & (is_shaped(shapes, old) | is_shaped(shapes, new))).any())
    return count, on_shapes


def _tiles(middles: Floats, reach: Floats) -> Ints:
    """Return the corners of the tiles that voxels with these middles may touch."""
    first = np.unique((middles - reach) // _TILE, axis=0).astype(np.int64)
    more = np.array(list(product(*(range(int(2 * r // _TILE) + 2) for r in reach))))
    return np.unique((first[:, None] + more).reshape(-1, 3), axis=0) * _TILE


def _world_values(
    voxels: BrickWorld, entity: Entity, values: NDArray[Any], linear: Floats
) -> NDArray[Any]:
    """Return the world's value for each role: the one that it left with, if that still fits.

    Blocks go by name, and are turned with the body.
    """
    palette, roles, used = voxels.palette, entity.model.roles, np.unique(values).tolist()
    numbers = np.zeros(len(roles) + 1, np.uint16)
    if blocks := [value for value in used if roles[value - 1].block is not None]:
        numbers[blocks] = block_values(voxels, [roles[value - 1] for value in blocks], linear)
    known = entity.meta.get("values") if entity.kind == "debris" else None
    if not isinstance(known, list) or len(known) != len(roles):
        if not entity.model.has_blocks:
            return np.arange(len(roles) + 1) + palette.allocate_for(entity).base - 1
        return np.where(numbers, numbers, palette.values_for(entity, 0)[: len(numbers)])
    for value in used:
        role, old = roles[value - 1], known[value - 1]
        if role.block is None:
            numbers[value] = old if old > 0 and role_of(palette, old) == role else palette.add(role)
    return numbers
