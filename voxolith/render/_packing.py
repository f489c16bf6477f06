"""Turns a chunk's mesh into the parts of a pool. The mesher's workers do it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..meshing import VoxelMesh
from ._faces import faces_glow
from ._streams import Kind, streams_of
from .pool import Part, Style, one_group

if TYPE_CHECKING:
    from ..blocks import BlockTables

_MOST_GROWTH = 0.06  # in cells; the shader grows quads to close pinholes
_MOST_SWAY = 1.0  # at the top of a plant that is two high


class ChunkLook(NamedTuple):
    kind: Kind
    tables: "BlockTables | None"  # that its faces are rows of


_CUBES = Style(False, _MOST_GROWTH, ChunkLook(Kind(blended=False, faces=False), None))


@dataclass(frozen=True, eq=False)
class PackedMesh(VoxelMesh):
    parts: tuple[Part, ...] = ()
    glows: bool = False  # whether any shape has a glowing part


def pack(mesh: VoxelMesh) -> PackedMesh:
    grouping, tables = mesh.grouping, mesh.tables
    assert grouping is not None
    parts, glows = [], False
    for kind, records, _, _ in streams_of(mesh):
        if kind.blended:
            groups = one_group(len(records))
        elif kind.faces:
            groups = np.concatenate([grouping.cutout, one_group(len(mesh.shapes))])
        else:
            groups = grouping.opaque
        if kind.faces and tables is not None:
            style = Style(kind.blended, _MOST_SWAY, ChunkLook(kind, tables), may_sway=True)
            glows |= faces_glow(tables, records)
        else:
            style = Style(True, _MOST_GROWTH, ChunkLook(kind, None)) if kind.blended else _CUBES
        parts.append(Part(style, records, groups))
    streams = mesh.opaque, mesh.blended, mesh.cutout, mesh.shapes, mesh.blended_shapes
    return PackedMesh(*streams, tables, grouping, tuple(parts), glows)
