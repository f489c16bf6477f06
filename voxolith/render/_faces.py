"""The table of the faces that shaped blocks are made of, as `block_corner.glsl` reads it.

A face has `FACE_TEXELS`: four corners, each with its u; their four v; the normal and the image;
the linear color; and the material.
"""

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tecs.panda.plugins import Buffer, Floats, Uploads
from tecs.support import srgb_to_linear

from ..meshing import LIQUID_BIT

if TYPE_CHECKING:
    from ..blocks import BlockTables

FACE_TEXELS = 8
CUBE_ROW = -1  # in place of a row of the table, marks a record as a cube's quad
FACE_FORMAT = {"FACE_TEXELS": FACE_TEXELS, "CUBE_ROW": CUBE_ROW, "LIQUID_BIT": LIQUID_BIT}

# Each mesh is drawn with the tables that it was made with, whatever has been defined since.
_RESIDENT: "WeakKeyDictionary[BlockTables, Buffer]" = WeakKeyDictionary()


def face_table(tables: "BlockTables", uploads: Uploads) -> Any:
    """Return the texture for `u_faces`."""
    if tables not in _RESIDENT:
        faces = tables.faces
        texels = np.zeros((len(faces.corners), FACE_TEXELS, 4), np.float32)
        texels[:, :4, :3], texels[:, :4, 3] = faces.corners, faces.uvs[..., 0]
        texels[:, 4] = faces.uvs[..., 1]
        texels[:, 5, :3], texels[:, 5, 3] = faces.normals, faces.image
        texels[:, 6, :3], texels[:, 6, 3] = srgb_to_linear(faces.colors[:, :3]), faces.colors[:, 3]
        texels[:, 7, :3] = faces.materials
        _RESIDENT[tables] = Buffer.holding(uploads, texels.reshape(-1, 4))
    return _RESIDENT[tables].texture


def faces_glow(tables: "BlockTables", records: NDArray[np.int32]) -> bool:
    """Return whether any record is a face with an emission of its own."""
    # Cubes and liquids count as row 0, which is a plain cube's.
    return bool((tables.faces.materials[records[:, 2].clip(0), 2] > 0).any())


def cast_at_faces(
    corners: Floats, starts: Floats, ways: Floats, near: float, far: float
) -> tuple[float, Floats, int] | None:
    """Return the distance, normal and index of the first face whose front its own ray meets.

    `corners` is (n, 4, 3), anticlockwise. `starts` and `ways` have a row for each face.
    """
    triangles = corners[:, [[0, 1, 2], [0, 2, 3]]] - starts[:, None, None]
    spans = np.cross(triangles, np.roll(triangles, -1, axis=2))
    normals, sides = spans.sum(axis=2), np.einsum("ntek,nk->nte", spans, ways)
    closing = sides.sum(axis=2)
    faces, halves = np.nonzero((sides <= 1e-9).all(axis=2) & (closing < -1e-12))
    met = faces, halves
    distances = (triangles[faces, halves, 0] * normals[met]).sum(axis=1) / closing[met]
    within = np.flatnonzero((distances >= near) & (distances <= far))
    if not len(within):
        return None
    first = within[distances[within].argmin()]
    return float(distances[first]), normals[met][first], int(faces[first])
