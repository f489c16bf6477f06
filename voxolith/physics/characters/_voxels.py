"""What characters ask of the voxels, through whichever kernels suit their palette."""

import weakref
from itertools import product
from operator import is_not
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module, repeating

from ...world import BrickWorld, ChunkKey, Pager
from ._columns import BlockWorld, Sizes, State, Work

if TYPE_CHECKING:
    from . import _block_kernels, _kernels, _velocity_kernels
else:
    _block_kernels = lazy_module(f"{__package__}._block_kernels")
    _kernels = lazy_module(f"{__package__}._kernels")
    _velocity_kernels = lazy_module(f"{__package__}._velocity_kernels")

Floats = NDArray[np.float64]


def corners(position: Any, width: Any, height: Any) -> tuple[Floats, Floats]:
    half = width[:, None] * (0.5, 0, 0.5)
    hi = position + half
    hi[:, 1] += height
    return position - half, hi


class VoxelKernels(NamedTuple):
    """The kernels that move characters among some voxels, and what they take of those."""

    kernels: Any
    each_step: Any  # the same, for the calls that every step repeats
    world: Any


class Surroundings:
    """Keeps from step to step what it has worked out about the voxels."""

    def __init__(self) -> None:
        self._steps = repeating(_velocity_kernels)
        self._parts: tuple[object, ...] = ()
        self._taken = VoxelKernels(None, None, None)
        self._loaded: tuple[object, ...] = ()  # a pager, its revision, and a box that it had whole

    def kernels_for(self, voxels: BrickWorld) -> VoxelKernels:
        tables, bricks = voxels.palette.block_tables, voxels.bricks()
        if not self._parts or any(map(is_not, (tables, *bricks), self._parts)):
            self._parts = tables, *bricks
            if tables is None:
                self._taken = VoxelKernels(_kernels, repeating(_kernels), bricks)
            else:
                world = BlockWorld(bricks, tables.shapes, tables.liquids, tables.block)
                self._taken = VoxelKernels(_block_kernels, repeating(_block_kernels), world)
        return self._taken

    def limit_reach(self, pager: Pager, size: Sizes, state: State, work: Work, dt: float) -> None:
        """Say how far each character may go on an axis: 0 if any of that is not loaded yet."""
        self._steps.find_reach(size, state, work, dt)
        loaded, boxes = pager.loaded, work.boxes
        whole = boxes[-1].tolist()
        asked = weakref.ref(pager), pager.revision, whole
        if asked == self._loaded or _are_loaded(loaded, *whole):
            self._loaded = asked
            return
        count = len(work.reach)
        which, table = np.empty(count, np.int64), np.zeros(2 * count + 1, np.int64)
        distinct = _velocity_kernels.share_boxes(boxes, table, which)  # neighbors share a question
        answers = [_are_loaded(loaded, *box) for box in boxes[:distinct].tolist()]
        work.reach[:] *= np.array(answers)[which]


def _are_loaded(loaded: set[ChunkKey], x: int, y: int, z: int, x1: int, y1: int, z1: int) -> bool:
    if (x1 - x) * (y1 - y) * (z1 - z) > len(loaded):
        return False
    return loaded.issuperset(product(range(x, x1), range(y, y1), range(z, z1)))


def warm_up_reach(size: Sizes, state: State, work: Work) -> None:
    none = np.empty(0, np.int64)
    _velocity_kernels.find_reach(size, state, work, 0.0)
    _velocity_kernels.share_boxes(work.boxes, none, none)
