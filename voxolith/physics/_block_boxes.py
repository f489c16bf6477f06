"""The boxes of shaped blocks as arrays, for cells of the world or of a model."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ..model import Role
from ..world import LIMIT, BrickWorld
from ._components import Floats, Ints

if TYPE_CHECKING:
    from .. import blocks
    from . import _block_kernels
else:
    blocks = lazy_module("voxolith.blocks")
    _block_kernels = lazy_module(f"{__package__}._block_kernels")

_AROUND = np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
_CUBE = np.array([0.0, 0.0, 0.0, 1.0, 1.0, 1.0])


class Matter(NamedTuple):
    """What collides and weighs, among a model's cells."""

    cubes: Ints  # the rows of the cells that are full
    boxes: Floats  # (n, 6): lo and hi of the rest, among the cells
    owners: Ints  # the row of each box's cell

    def all_boxes(self, cells: Ints) -> tuple[Floats, Ints]:
        """Return the boxes with one more for each full cell, and the rows of their cells."""
        full = np.tile(cells[self.cubes], 2) + _CUBE
        return np.concatenate([full, self.boxes]), np.concatenate([self.cubes, self.owners])


def is_shaped(shapes: "blocks.ShapeTables", values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(shapes.kind.take(values) == blocks.SHAPE)


def boxes_of(
    shapes: "blocks.ShapeTables",
    cells: Ints,
    values: NDArray[Any],
    values_at: Callable[[Ints], NDArray[Any]],
) -> tuple[Floats, Ints]:
    """Return the (n, 6) boxes of cells, each within its own cell, and the row of that cell."""
    forms = shapes.form[values].astype(np.int64)
    if len(joining := np.flatnonzero(shapes.joins[values])):
        around = values_at((cells[joining, None] + _AROUND).reshape(-1, 3)).reshape(-1, 4)
        joined = np.empty(len(joining), np.int64)
        own = values[joining].astype(np.int64)
        _block_kernels.join_forms(shapes, own, around.astype(np.int64), joined)
        forms[joining] = joined
    counts = shapes.box_start[forms + 1] - shapes.box_start[forms]
    owners = np.arange(len(forms)).repeat(counts)
    skipped = shapes.box_start[forms] - (counts.cumsum() - counts)
    return shapes.boxes[np.arange(len(owners)) + skipped[owners]], owners


def world_values(voxels: BrickWorld, cells: NDArray[Any]) -> NDArray[np.uint16]:
    """Like `get_many`, with air beyond the edge of the world."""
    within = np.clip(cells, -LIMIT, LIMIT - 1)
    return np.where((within == cells).all(axis=1), voxels.get_many(within.astype(np.int64)), 0)


def inside_solids(voxels: BrickWorld, points: Floats) -> NDArray[np.bool_]:
    """Return which points lie in a solid cube, or in a box of a solid block."""
    cells = np.clip(np.floor(points), -LIMIT, LIMIT - 1).astype(np.int64)
    values = voxels.get_many(cells)
    inside: NDArray[np.bool_] = voxels.palette.solid[values]
    if (tables := voxels.palette.block_tables) is not None:
        rows = np.flatnonzero(inside & is_shaped(tables.shapes, values))
        lookup = partial(world_values, voxels)
        boxes, owners = boxes_of(tables.shapes, cells[rows], values[rows], lookup)
        local = (points - cells)[rows[owners]]
        inside[rows] = False
        inside[rows[owners[((local >= boxes[:, :3]) & (local < boxes[:, 3:])).all(axis=1)]]] = True
    return inside


def matter_of(cells: Ints, values: NDArray[Any], roles: Sequence[Role]) -> Matter | None:
    """Return the solid parts of a model's cells, or None if they are all full cubes.

    A body needs a shape, so where nothing is solid, as in a bunch of flowers, all of it counts.
    """
    if all(
        role.block is None or (role.block.solid and role.block.shape == "cube") for role in roles
    ):
        return None
    tables = _tables_of(tuple(roles))
    solid = (tables.shapes.solid | (tables.block == 0))[values]
    solid |= not solid.any()
    shaped = is_shaped(tables.shapes, values)
    rows, lookup = np.flatnonzero(solid & shaped), partial(_values_among, cells, values)
    boxes, owners = boxes_of(tables.shapes, cells[rows], values[rows], lookup)
    owners = rows[owners]
    return Matter(np.flatnonzero(solid & ~shaped), boxes + np.tile(cells[owners], 2), owners)


@lru_cache(maxsize=64)
def _tables_of(roles: tuple[Role, ...]) -> "blocks.BlockTables":
    """A piece asks three times: for its anchor, its mass and its shape."""
    tables = blocks.tables_of(roles)
    assert tables is not None
    return tables


def _values_among(cells: Ints, values: NDArray[Any], wanted: Ints) -> NDArray[Any]:
    """Return the values of cells that are at most one beyond those known, or else air."""
    corner, size = cells.min(axis=0) - 1, np.ptp(cells, axis=0) + 3
    keys = np.ravel_multi_index(tuple((cells - corner).T), size)
    asked = np.ravel_multi_index(tuple((wanted - corner).T), size)
    order = np.argsort(keys)
    found = order[np.minimum(np.searchsorted(keys, asked, sorter=order), len(keys) - 1)]
    return np.where(keys[found] == asked, values[found], 0)
