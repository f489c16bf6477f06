"""Keeps the floor from falling when it is not the world's lowest layer.

The search calls a part loose if it reaches no certain ground. That is also true of a slab with a
cellar cut off it, and of an island. So the parts that were one structure are compared, and its
base stays. The work follows the hole and the pieces, not the world.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...world import BrickWorld
from .._components import Ints
from ._hole import Hole
from ._search import ALL_SOLID, NO_ANCHORS, Search

_FLOOR, _PLATFORM = 144, 16  # the fewest columns of a base: beside certain ground, and alone
_OVER_STUB, _OVER_SLAB = 8, 64  # how many times broader a part must be to outrank one below it
_LEAST_LOOK = 4096  # voxels


@dataclass
class _Part:
    index: int | None  # among the loose pieces; None for one that stands on the lowest layer
    columns: int
    flat: bool  # no thicker than it is wide, in most columns
    underside: float  # the median of its columns' lowest y
    bottom: int
    sole: int  # cells at `bottom`

    def is_floor(self, least: int) -> bool:
        return self.flat and self.columns >= least


def _measure(index: int | None, cells: Ints) -> _Part:
    cells = cells[cells[:, 1].argsort()]
    keys, y = cells[:, 0] << 32 | cells[:, 2] & 0xFFFFFFFF, cells[:, 1]
    _, first, heights = np.unique(keys, return_index=True, return_counts=True)
    flat = bool(np.median(heights) ** 2 <= len(first))
    sole = int((y == y[0]).sum())
    return _Part(index, len(first), flat, float(np.median(y[first])), int(y[0]), sole)


def bases(
    hole: Hole, search: Search, radius: float, level: int, look: Callable[[Ints, int], Search]
) -> list[int]:
    """Return the loose pieces that stay. `look(seeds, limit)` searches past the lowest layer."""
    least = _FLOOR if search.met_ground or hole.lowest <= level else _PLATFORM
    measured = np.flatnonzero(search.sizes >= (least if search.met_ground else 0)).tolist()
    parts = {index: _measure(index, search.piece(index)[0]) for index in measured}
    if search.met_ground and not any(part.is_floor(least) for part in parts.values()):
        return []
    owners, staying = search.pieces_at(hole.edge), []
    for rows in _structures(hole, owners):
        own = [parts[index] for index in np.unique(owners[rows]).tolist() if index in parts]
        if not own:
            continue
        own.sort(key=lambda part: (part.underside, -part.columns))
        base: _Part | None = own[0]
        if len(held := hole.edge[rows & (owners < 0)]):
            below = look(held, max(4 * int(search.sizes.max()), _LEAST_LOOK))
            if below.met_ground or not len(below.sizes):
                continue
            stubs = (_measure(None, below.piece(i)[0]) for i in range(len(below.sizes)))
            base = max(stubs, key=lambda part: part.columns)
        elif search.met_ground or (hole.lowest < own[0].bottom and hole.removed >= own[0].sole):
            base = None  # what it stood on has gone, so only a floor stays
        for part in own:
            if part.is_floor(least) and (base is None or _outranks(part, base, radius)):
                base = part
        if base is not None:
            level_with = (p for p in own if p.is_floor(least) and p.underside <= base.underside)
            staying += [part.index for part in (base, *level_with) if part.index is not None]
    return staying


def _outranks(part: _Part, base: _Part, radius: float) -> bool:
    stub = base.columns <= math.pi * (radius + 1) ** 2
    return part.columns >= base.columns * (_OVER_STUB if stub else _OVER_SLAB)


def _structures(hole: Hole, owners: Ints) -> Iterator[NDArray[np.bool_]]:
    """Yield a mask of `hole.edge` for each set of parts that were joined before the blast."""
    scratch = BrickWorld()
    for box, cells in hole.joints:
        scratch.write(box.lo, scratch.read(box) | cells.T)
    groups = Search(scratch, hole.edge, ALL_SOLID, NO_ANCHORS).pieces_at(hole.edge)
    pairs = np.unique(np.column_stack([owners, groups])[owners >= 0], axis=0)
    for owner in np.flatnonzero(np.bincount(pairs[:, 0]) > 1).tolist():
        joined = np.unique(groups[owners == owner])  # a part may span two sides of the hole
        groups[np.isin(groups, joined)] = joined[0]
    for group in np.unique(groups[owners >= 0]).tolist():
        yield groups == group
