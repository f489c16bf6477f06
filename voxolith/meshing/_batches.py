"""Meshing a world's chunks several at a time, so that little of the work holds the GIL."""

import operator
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from voxolith.world import CHUNK, BrickWorld

from ._media import Looks, Media, media_of
from ._mesh import VoxelMesh
from ._windows import IS_CUTOUT, IS_SHAPED
from ._workspace import MAX_CELLS, workspace
from ._workspace import Key as Key
from ._workspace import Meshed as Meshed

BATCH = MAX_CELLS // CHUNK**3  # chunks to a task, and to a kernel call


def _gather_inner_faces(
    voxels: BrickWorld, key: Key, out: NDArray[np.uint16], looks: Looks
) -> bool:
    """Read a chunk of one value into `out[0]`, and say if it has faces even so, as leaves do."""
    (mixed,) = voxels.gather_chunks([key], out)
    return mixed or bool(looks.traits[out[0, 0, 0, 0]] & (IS_CUTOUT | IS_SHAPED))


def mesh_batch(
    voxels: BrickWorld, keys: Sequence[Key], media: Media, *, grouped: bool = True
) -> list[Meshed]:
    """Mesh up to BATCH chunks, on any thread. Those with no faces may come first.

    If they are `grouped`, each mesh has what culling needs.
    """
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
    return results + space.mesh_chunks(faced, media, grouped) if faced else results


def mesh_chunk(voxels: BrickWorld, key: Iterable[int]) -> VoxelMesh | None:
    """Return one chunk's surface, relative to cell `CHUNK * key`, or None if it has none."""
    x, y, z = map(operator.index, key)
    return mesh_batch(voxels, [(x, y, z)], media_of(voxels.palette), grouped=False)[0][1]
