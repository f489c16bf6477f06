"""Meshing a world's chunks several at a time, so that little of the work holds the GIL."""

import operator
from collections.abc import Iterable, Sequence

from voxolith.world import CHUNK, BrickWorld

from ._media import Media, media_of
from ._mesh import VoxelMesh
from ._workspace import MAX_CELLS, workspace
from ._workspace import Key as Key
from ._workspace import Meshed as Meshed

BATCH = MAX_CELLS // CHUNK**3  # chunks to a task, and to a kernel call


def mesh_batch(
    voxels: BrickWorld, keys: Sequence[Key], media: Media, *, grouped: bool = True
) -> list[Meshed]:
    """Mesh up to BATCH chunks, on any thread. Those that hold nothing come first.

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
    return results + workspace().mesh_chunks(voxels, stored, media, grouped)


def mesh_chunk(voxels: BrickWorld, key: Iterable[int]) -> VoxelMesh | None:
    """Return one chunk's surface, relative to cell `CHUNK * key`, or None if it has none."""
    x, y, z = map(operator.index, key)
    return mesh_batch(voxels, [(x, y, z)], media_of(voxels.palette), grouped=False)[0][1]
