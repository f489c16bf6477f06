"""What characters ask of the voxels, through whichever kernels suit their palette."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ...world import CHUNK, LIMIT, Box, BrickWorld
from ._columns import BlockWorld

if TYPE_CHECKING:
    from . import _block_kernels, _kernels
else:
    _block_kernels = lazy_module(f"{__package__}._block_kernels")
    _kernels = lazy_module(f"{__package__}._kernels")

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


def reach_of(voxels: BrickWorld, position: Floats, character: Any, dt: float) -> Floats:
    """Return how far each character may go on an axis: 0 if any of that is not loaded yet."""
    if not voxels.pager:
        return np.full(len(position), np.inf)
    carried = character.ground_velocity + character.takeoff_velocity
    speed = np.abs(character.velocity) + np.abs(character.walk) + np.abs(carried)
    reach = np.fmin(speed.max(axis=1) * dt + 1, CHUNK)
    lo, hi = corners(position, character.width, character.height)
    margin = (reach + character.step_height)[:, None]
    cells = np.fmax(np.fmin(np.hstack([lo - margin, hi + margin]), LIMIT - 1), -LIMIT)
    chunks = (cells // CHUNK).astype(np.int64)
    chunks[:, 3:] += 1
    if voxels.is_loaded(Box(chunks[:, :3].min(axis=0) * CHUNK, chunks[:, 3:].max(axis=0) * CHUNK)):
        return reach
    chunks, which = np.unique(chunks, axis=0, return_inverse=True)  # neighbours share a question
    loaded = [voxels.is_loaded(Box(box[:3], box[3:])) for box in (chunks * CHUNK).tolist()]
    return reach * np.array(loaded)[which.ravel()]
