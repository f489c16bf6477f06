"""Stamping with a palette base of the caller's choice, into bricks or into a dense array."""

from collections.abc import Iterable
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model import BRICK, EntityModel
from ._box import Box
from ._palette import model_of
from ._placement import Placement
from ._world import BrickWorld, check_world


def blit_model_to_bricks(
    voxels: BrickWorld, model: EntityModel, origin: Iterable[int], base: int, orientation: int = 0
) -> Box | None:
    """Write a model into a world with its anchor on `origin`, role value `v` as `base + v - 1`.

    Air is not written. Returns the tight box of the cells written, or None if there are none.
    Raises ValueError if a value would pass 65,535.
    """
    check_world(voxels)
    return voxels._blit(Placement(model_of(model), origin, orientation), index(base))


def blit_model(
    array: NDArray[Any], model: EntityModel, origin: Iterable[int], base: int, orientation: int = 0
) -> Box | None:
    """Like `blit_model_to_bricks`, into an [x, y, z] array whose corner is cell (0, 0, 0).

    What falls outside the array is left out. Raises ValueError if one of the model's values does
    not fit the array's type.
    """
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "iu":
        given = getattr(array, "dtype", type(array).__name__)
        raise TypeError(f"a dense world is a NumPy array of integers, not {given}")
    if array.ndim != 3:
        raise ValueError(f"a dense world is indexed [x, y, z], but this has shape {array.shape}")
    placement = Placement(model_of(model), origin, orientation)
    placement.highest_value(index(base), np.iinfo(array.dtype).max)
    inside = placement.box.intersection(Box((0, 0, 0), array.shape))
    if inside is None:
        return None
    blit = _blit_dense if placement.model.sparse is None else _blit_sparse
    return blit(array, placement, inside, array.dtype.type(index(base) - 1))


def _blit_dense(array: NDArray[Any], placement: Placement, inside: Box, offset: Any) -> Box | None:
    spans = list(zip(inside.lo, inside.hi, placement.box.lo, strict=True))
    cells = placement.turn(placement.model.to_array())
    cells = cells[tuple(slice(lo - corner, hi - corner) for lo, hi, corner in spans)]
    filled = cells != 0
    footprint = filled.any(axis=1)
    if not footprint.any():
        return None
    target = array[tuple(slice(lo, hi) for lo, hi, _ in spans)]
    np.copyto(target, cells.astype(array.dtype) + offset, where=filled)
    layers = footprint.any(axis=1), filled.any(axis=(0, 2)), footprint.any(axis=0)
    used = [np.flatnonzero(layer) + lo for layer, lo in zip(layers, inside.lo, strict=True)]
    return Box((u[0] for u in used), (u[-1] + 1 for u in used))


def _blit_sparse(array: NDArray[Any], placement: Placement, inside: Box, offset: Any) -> Box | None:
    assert placement.model.sparse is not None
    corners = placement.brick_corners()
    near = ((corners < inside.hi) & (corners + BRICK > inside.lo)).all(axis=1)
    bricks = placement.turn(placement.model.sparse.bricks[near].transpose(0, 3, 2, 1))
    found = np.nonzero(bricks)
    cells = corners[near][found[0]] + np.stack(found[1:], axis=1)
    kept = ((cells >= inside.lo) & (cells < inside.hi)).all(axis=1)
    if not kept.any():
        return None
    cells = cells[kept]
    array[tuple(cells.T)] = bricks[found][kept].astype(array.dtype) + offset
    return Box(cells.min(axis=0), cells.max(axis=0) + 1)
