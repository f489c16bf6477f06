"""Turns what has happened to a world into the boxes that the kernels follow."""

import numpy as np
from numpy.typing import NDArray

from ..world import CHUNK, LIMIT, ChunkCalls, Logged, as_array
from . import _layout as at
from ._kernels import cell_kernels
from ._optics import Optics

Changes = NDArray[np.int64]  # (n, CHANGE)

_MOST_IN_A_CHUNK = 256  # boxes, beyond which one around them all is quicker


def from_log(logged: Logged, optics: Optics | None) -> Changes:
    """With the `optics` that held all the while, writes that light cannot see are left out."""
    whole = logged.replaced
    boxes = [(*box, 0) for key, _, box in logged.boxes if key not in whole]
    changes = np.array(boxes, np.int64).reshape(-1, at.CHANGE)
    if logged.writes:
        cells, old, new = (np.concatenate(arrays) for arrays in zip(*logged.writes, strict=True))
        if optics is not None:
            before, after = (optics.rows.take(it, axis=0, mode="clip") for it in (old, new))
            cells = cells[(before != after).any(axis=1)]
        changes = np.concatenate([changes, _cubes(cells, 1)])
    if len(changes) > _MOST_IN_A_CHUNK:
        changes = _merge_busy_chunks(changes)
    if whole or logged.paged:  # first, so that nothing is patched that is about to be forgotten
        keys = np.concatenate([as_array(whole), *(keys for keys, _ in logged.paged)])
        changes = np.concatenate([_cubes(CHUNK * keys, CHUNK), changes])
    return changes


def from_palette(voxels: ChunkCalls, state_address: int, flags: NDArray[np.bool_]) -> Changes:
    """Return boxes around the cells of the flagged values, and the edits that are put away."""
    keys, values = as_array(voxels.stored_chunks()), np.flatnonzero(flags)
    changes = np.zeros((len(keys), at.CHANGE), np.int64)
    changes[:, :3], changes[:, 3:6] = LIMIT, -LIMIT
    cell_kernels.find_values(state_address, keys, flags, int(values[0]), int(values[-1]), changes)
    generated = voxels.generated
    unloaded = () if generated is None else generated.packed.keys() - generated.loaded
    found = changes[changes[:, 0] < changes[:, 3]]
    return np.concatenate([_cubes(CHUNK * as_array(unloaded), CHUNK), found])


def _cubes(corners: NDArray[np.int64], side: int) -> Changes:
    changes = np.zeros((len(corners), at.CHANGE), np.int64)
    changes[:, :3], changes[:, 3:6] = corners, corners + side
    return changes


def _merge_busy_chunks(changes: Changes) -> Changes:
    keys = changes[:, :3] // CHUNK
    order = np.lexsort(keys.T)
    changes, keys = changes[order], keys[order]
    starts = np.flatnonzero(np.append(True, (keys[1:] != keys[:-1]).any(axis=1)))
    counts = np.diff(starts, append=len(keys))
    merged = np.maximum.reduceat(changes, starts)
    merged[:, :3] = np.minimum.reduceat(changes[:, :3], starts)
    busy = counts > _MOST_IN_A_CHUNK
    return np.concatenate([merged[busy], changes[~np.repeat(busy, counts)]])
