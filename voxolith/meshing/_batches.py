"""Meshing a world's chunks several at a time, so that little of the work holds the GIL."""

import operator
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from voxolith.world import CHUNK, BrickWorld, Palette

from ._media import Media
from ._quads import VoxelMesh
from ._volumes import NO_QUADS, one_tile
from ._workspace import MAX_CELLS, workspace

Key = tuple[int, int, int]
Meshed = tuple[Key, VoxelMesh | None, bool]  # The flag: the chunk holds something.

BATCH = MAX_CELLS // CHUNK**3  # chunks to a task, and to a kernel call

_known_media: WeakKeyDictionary[Palette, tuple[int, Media]] = WeakKeyDictionary()


def media_of(palette: Palette) -> Media:
    """Follow `_revision`: `media_revision` stands still for values that are not yet in use."""
    revision, known = palette.revision, _known_media.get(palette)
    if known is None or known[0] != revision:
        known = _known_media[palette] = revision, Media(palette.media)
    return known[1]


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
    cubes = space.cubes(CHUNK)
    mixed: list[Key] = []
    for key, has_faces in zip(stored, voxels.gather_chunks(stored, cubes.cells), strict=True):
        if has_faces:
            mixed.append(key)
        else:
            results.append((key, None, True))
    start, ends = 0, space.mesh_cubes(cubes, len(mixed), media)
    for key, (middle, end, solid) in zip(mixed, ends, strict=True):
        mesh = None
        if end > start:
            opaque = one_tile(space.words(start, middle))
            blended = one_tile(space.words(middle, end)) if end > middle else NO_QUADS
            mesh = VoxelMesh(opaque, blended)
        results.append((key, mesh, solid != 0))
        start = end
    return results


def mesh_chunk(voxels: BrickWorld, key: Iterable[int]) -> VoxelMesh | None:
    """Return one chunk's surface, relative to cell `CHUNK * key`, or None if it has none."""
    x, y, z = map(operator.index, key)
    return mesh_batch(voxels, [(x, y, z)], media_of(voxels.palette))[0][1]
