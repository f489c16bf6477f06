"""What characters ask of the voxels, through whichever kernels suit their palette."""

from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ...world import BrickWorld, ChunkKey
from ._columns import BlockWorld, Sizes, State

if TYPE_CHECKING:
    from . import _block_kernels, _kernels, _velocity_kernels
else:
    _block_kernels = lazy_module(f"{__package__}._block_kernels")
    _kernels = lazy_module(f"{__package__}._kernels")
    _velocity_kernels = lazy_module(f"{__package__}._velocity_kernels")

Floats = NDArray[np.float64]


def kernels_for(voxels: BrickWorld) -> tuple[Any, Any]:
    """Return the module that moves characters among these voxels, and what it takes for them."""
    tables = voxels.palette.block_tables
    if tables is None:
        return _kernels, voxels.bricks()
    return _block_kernels, BlockWorld(voxels.bricks(), tables.shapes, tables.liquids, tables.block)


def corners(position: Any, width: Any, height: Any) -> tuple[Floats, Floats]:
    half = width[:, None] * (0.5, 0, 0.5)
    hi = position + half
    hi[:, 1] += height
    return position - half, hi


def reach_of(voxels: BrickWorld, position: Floats, size: Sizes, state: State, dt: float) -> Floats:
    """Return how far each character may go on an axis: 0 if any of that is not loaded yet."""
    count = len(position)
    if not voxels.pager:
        return np.full(count, np.inf)
    loaded = voxels.pager.loaded
    reach, boxes = np.empty(count), np.empty((count + 1, 6), np.int64)
    _velocity_kernels.find_reach(position, size, state, dt, reach, boxes)
    if _are_loaded(loaded, *boxes[count].tolist()):
        return reach
    which, table = np.empty(count, np.int64), np.zeros(2 * count + 1, np.int64)
    distinct = _velocity_kernels.share_boxes(boxes, table, which)  # neighbors share a question
    answers = [_are_loaded(loaded, *box) for box in boxes[:distinct].tolist()]
    return reach * np.array(answers)[which]


def _are_loaded(loaded: set[ChunkKey], x: int, y: int, z: int, x1: int, y1: int, z1: int) -> bool:
    if (x1 - x) * (y1 - y) * (z1 - z) > len(loaded):
        return False
    return all(map(loaded.__contains__, product(range(x, x1), range(y, y1), range(z, z1))))


def warm_up_reach(size: Sizes, state: State) -> None:
    boxes, none = np.empty((1, 6), np.int64), np.empty(0, np.int64)
    _velocity_kernels.find_reach(np.empty((0, 3)), size, state, 0.0, np.empty(0), boxes)
    _velocity_kernels.share_boxes(boxes, none, none)
