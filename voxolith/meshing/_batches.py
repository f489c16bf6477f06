"""Meshing a world's chunks several at a time, so that little of the work holds the GIL."""

import operator
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from voxolith.world import CHUNK, BrickWorld

from ._media import Looks, Media, media_of
from ._mesh import VoxelMesh, one_tile
from ._windows import IS_CUTOUT, IS_SHAPED
from ._workspace import MAX_CELLS, workspace

Key = tuple[int, int, int]
Meshed = tuple[Key, VoxelMesh | None, bool]  # The flag: the chunk holds something.

BATCH = MAX_CELLS // CHUNK**3  # chunks to a task, and to a kernel call


def _gather_inner_faces(
    voxels: BrickWorld, key: Key, out: NDArray[np.uint16], looks: Looks
) -> bool:
    """Read a chunk of one value into `out[0]`, and say if it has faces even so, as leaves do."""
    (mixed,) = voxels.gather_chunks([key], out)
    return mixed or bool(looks.traits[out[0, 0, 0, 0]] & (IS_CUTOUT | IS_SHAPED))


def mesh_batch(voxels: BrickWorld, keys: Sequence[Key], media: Media) -> list[Meshed]:
    """Mesh up to BATCH chunks, on any thread. Those with no faces may come first."""
    if len(keys) > BATCH:
        raise ValueError(f"A batch is at most {BATCH} chunks, not {len(keys)}")
    results: list[Meshed] = []
    stored: list[Key] = []
    for key in keys:
        if voxels.has_chunk(key):
            stored.append(key)
        else:
            results.append((key, None, False))
    if not stored:
        return results
    space = workspace()
    cubes = space.chunks.cells
    faced: list[Key] = []
    uniform: list[Key] = []
    for key, mixed in zip(stored, voxels.gather_chunks(stored, cubes), strict=True):
        (faced if mixed else uniform).append(key)
    for key in uniform:
        if media.looks is not None and _gather_inner_faces(
            voxels, key, cubes[len(faced) :], media.looks
        ):
            faced.append(key)
        else:
            results.append((key, None, True))
    for key, (tile, solid) in zip(faced, space.mesh_chunks(len(faced), media), strict=True):
        results.append((key, None if tile is None else one_tile(tile, media.tables), solid))
    return results


def mesh_chunk(voxels: BrickWorld, key: Iterable[int]) -> VoxelMesh | None:
    """Return one chunk's surface, relative to cell `CHUNK * key`, or None if it has none."""
    x, y, z = map(operator.index, key)
    return mesh_batch(voxels, [(x, y, z)], media_of(voxels.palette))[0][1]
