"""Covers a voxel model with few boxes."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ..model import EntityModel
from ._block_boxes import matter_of
from ._components import Floats, Ints
from ._mass import filled_cells

if TYPE_CHECKING:
    from . import _merge_kernels
else:
    _merge_kernels = lazy_module(f"{__package__}._merge_kernels")

_MOST_CELLS = 1 << 25


def merged_boxes(filled: NDArray[np.bool_], most: int) -> Ints | None:
    """Return boxes (lo, hi) that cover `filled[z, y, x]`, or None if it takes too many."""
    boxes = np.empty((most, 6), np.int64)
    count = _merge_kernels.merge_boxes(filled.copy(), boxes)
    return None if count < 0 else boxes[:count]


def joined_boxes(boxes: Floats) -> Floats:
    """Return (n, 6) boxes (lo, hi), with each run of those that meet face to face made one."""
    for axis in (0, 2, 1) if len(boxes) > 1 else ():
        across = [column for column in range(6) if column % 3 != axis]
        boxes = boxes[np.lexsort(boxes[:, [axis, *across]].T)]
        goes_on = (boxes[1:, across] == boxes[:-1, across]).all(axis=1)
        goes_on &= boxes[1:, axis] == boxes[:-1, axis + 3]
        ends = boxes[np.append(~goes_on, True), axis + 3]
        boxes = boxes[np.append(True, ~goes_on)]
        boxes[:, axis + 3] = ends
    return boxes


def model_boxes(model: EntityModel, most: int) -> NDArray[Any]:
    """Return boxes that cover a model's voxels, and the solid parts of its blocks.

    A model that needs more than about `most` is covered at a coarser grain.
    """
    cells, values = filled_cells(model)
    if (matter := matter_of(cells, values, model.roles)) is None:
        return _cube_boxes(cells, most)
    shaped = joined_boxes(matter.boxes)
    if len(shaped) > most:  # try one box a block, and then whole cells
        starts = np.flatnonzero(np.diff(matter.owners, prepend=-1))
        lo = np.minimum.reduceat(matter.boxes[:, :3], starts)
        shaped = joined_boxes(np.hstack([lo, np.maximum.reduceat(matter.boxes[:, 3:], starts)]))
    if len(shaped) > most:
        return _cube_boxes(cells[np.union1d(matter.cubes, matter.owners)], most)
    return np.concatenate([_cube_boxes(cells[matter.cubes], most), shaped])


def _cube_boxes(cells: Ints, most: int) -> Ints:
    if not len(cells):
        return np.empty((0, 6), np.int64)
    lo, hi = cells.min(axis=0), cells.max(axis=0) + 1
    cells, grain = cells - lo, 1
    while True:
        size = -((lo - hi) // grain)
        if size.prod() <= _MOST_CELLS:
            filled = np.zeros(size[::-1], bool)
            filled[tuple((cells // grain).T[::-1])] = True
            if (boxes := merged_boxes(filled, min(most, len(cells)))) is not None:
                return np.minimum(boxes * grain + np.tile(lo, 2), np.tile(hi, 2))
        grain += 1 + grain // 4
