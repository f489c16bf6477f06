"""A mesh as at most three draws: opaque cubes, all that has holes or a shape, and what is blended.

Opaque cubes keep a shader that never discards. Other cubes are widened to the records of shapes,
so that they share one draw with them, and so that glass and water are sorted together.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..meshing import FACE_BIT, LIQUID_BIT, X_BIT, Y_BIT, Z_BIT, Faces, Quads, VoxelMesh
from ._faces import CUBE_ROW
from ._quads import quad_texels

if TYPE_CHECKING:
    from ..blocks import BlockTables


class Kind(NamedTuple):
    blended: bool
    faces: bool  # whether its records have four words


class Stream(NamedTuple):
    kind: Kind
    texels: NDArray[np.int32]
    tile_origins: NDArray[np.int32]
    tile_ends: NDArray[np.int32]


_OPAQUE, _BLENDED = Kind(blended=False, faces=False), Kind(blended=True, faces=False)
_SHAPED, _BLENDED_SHAPED = Kind(blended=False, faces=True), Kind(blended=True, faces=True)


def streams_of(mesh: VoxelMesh) -> list[Stream]:
    """Return the streams that are not empty."""
    streams = [_narrow(_OPAQUE, mesh.opaque)] if len(mesh.opaque) else []
    if mesh.tables is None:
        return [*streams, _narrow(_BLENDED, mesh.blended)] if len(mesh.blended) else streams
    if len(mesh.cutout) or len(mesh.shapes):
        streams.append(_wide(_SHAPED, mesh.cutout, mesh.shapes, mesh.tables))
    if len(mesh.blended) or len(mesh.blended_shapes):
        streams.append(_wide(_BLENDED_SHAPED, mesh.blended, mesh.blended_shapes, mesh.tables))
    return streams


def _narrow(kind: Kind, quads: Quads) -> Stream:
    return Stream(kind, quad_texels(quads, kind.blended), quads.tile_origins, quads.tile_ends)


def _wide(kind: Kind, quads: Quads, faces: Faces, tables: "BlockTables") -> Stream:
    records = np.zeros((len(quads) + len(faces), 4), np.int32)
    records[: len(quads), :2], records[: len(quads), 2] = quads.words.view(np.int32), CUBE_ROW
    records[len(quads) :] = faces.words.view(np.int32)
    origins = np.concatenate([quads.tile_origins, faces.tile_origins])
    ends = np.concatenate([quads.tile_ends, faces.tile_ends + len(quads)]).astype(np.int32)
    if not kind.blended:
        return Stream(kind, records, origins, ends)
    places = [tuple(origin) for origin in origins.tolist()]
    numbers = {place: number for number, place in enumerate(dict.fromkeys(places))}
    tile = np.repeat([numbers[place] for place in places], np.diff(ends, prepend=0))
    order = np.lexsort((*_far_to_near(records, tables), tile))
    ends = np.bincount(tile, minlength=len(numbers)).cumsum().astype(np.int32)
    return Stream(kind, records[order], np.array(list(numbers), np.int32), ends)


def _far_to_near(records: NDArray[np.int32], tables: "BlockTables") -> tuple[np.ndarray, ...]:
    """Return keys that sort records as `quad_texels` does. A slanted face joins the nearest way."""
    face = records[:, 1] >> FACE_BIT & 7
    within = 1.0 - (face & 1)
    is_quad, is_liquid = records[:, 2] == CUBE_ROW, records[:, 1] >> LIQUID_BIT & 1 == 1
    shaped = np.flatnonzero(~is_quad & ~is_liquid)
    if len(shaped):
        rows = records[shaped, 2]
        normals = tables.faces.normals[rows]
        axis = abs(normals).argmax(axis=1)
        face[shaped] = 2 * axis + (normals[np.arange(len(rows)), axis] < 0)
        within[shaped] = tables.faces.corners[rows, :, axis].mean(axis=1)
    surfaces = ~is_quad & is_liquid & (face == 2)
    within[surfaces] = (records[surfaces, 3] & 255) / 255
    plane = (records[:, 0] >> np.array([X_BIT, Y_BIT, Z_BIT])[face >> 1] & 63) + within
    return np.where(face & 1, -plane, plane), (face + 4) % 6
