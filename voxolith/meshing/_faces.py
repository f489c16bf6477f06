"""The second stream: a record for each face of a shaped block or a liquid.

A record is four uint32 words.

Word 0: as a quad's. Only the level top of a liquid is ever more than one cell wide or high.
Word 1: the value and, for a liquid, the face, as in a quad; then a bit that is set for a liquid.
Word 2: for a shape, its row in the table of faces.
Word 3: a byte for each corner, the first lowest. For a shape it is the occlusion, with
`OCCLUSION_STEP` to one of a quad's levels. For a liquid it is the height above the cell's floor,
with `FULL_HEIGHT` to a cell. In all else a liquid's corners are those of a quad.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ._quads import VALUE_BIT, Tiled, field, unpack_quads, winds_outwards

if TYPE_CHECKING:
    from ..blocks import BlockTables

LIQUID_BIT = 19
OCCLUSION_STEP = 85
FULL_HEIGHT = 255


@dataclass(frozen=True, eq=False)
class Faces(Tiled):
    """Packed faces of shaped blocks and liquids, in runs that each share one tile's origin."""


@dataclass(frozen=True, eq=False)
class FaceArrays:
    """Faces of shaped blocks and liquids as plain arrays, one row each."""

    cell: NDArray[np.int32]  # (n, 3), the lowest cell that the face belongs to
    value: NDArray[np.int32]
    row: NDArray[np.int32]  # in the table of faces, or -1 for a liquid
    corners: NDArray[np.float64]  # (n, 4, 3), anticlockwise; a triangle repeats its last
    normals: NDArray[np.float32]
    uvs: NDArray[np.float32]  # (n, 4, 2), with v down. The image repeats.
    image: NDArray[np.uint8]  # of the role's texture: 0 side, 1 top, 2 bottom
    colors: NDArray[np.float32]  # (n, 4): sRGB and opacity, which multiply the role's
    materials: NDArray[np.float32]  # (n, 3): metallic, roughness, emission; -1 for the role's
    occlusion: NDArray[np.float32]  # (n, 4), 0 open to 3 shut
    blended: NDArray[np.bool_]

    def triangles(self) -> NDArray[np.int32]:
        """Return (m, 3) indices into `corners.reshape(-1, 3)`, leaving out those with no area."""
        first = 4 * np.arange(len(self.row), dtype=np.int32)
        indices = (first[:, None] + np.array([0, 1, 2, 0, 2, 3], np.int32)).reshape(-1, 3)
        a, b, c = self.corners.reshape(-1, 3)[indices.T]
        return indices[np.cross(b - a, c - a).any(axis=1)]


def cube_uvs(corners: NDArray[np.number], face: NDArray[np.integer]) -> NDArray[np.float32]:
    """Return where (n, 4, 3) points lie in the images of a cube's faces, which repeat each cell."""
    x, y, z = np.moveaxis(corners, -1, 0)
    across = np.choose(face[:, None], (1 - z, z, x, x, x, 1 - x))
    down = np.choose(face[:, None], (1 - y, 1 - y, z, 1 - z, 1 - y, 1 - y))
    return np.stack([across, down], axis=-1).astype(np.float32)


def cube_images(face: NDArray[np.integer]) -> NDArray[np.uint8]:
    """Return which of a texture's images each face of a cube shows."""
    return np.array([0, 0, 1, 2, 0, 0], np.uint8)[face]


def unpack_faces(opaque: Faces, blended: Faces, tables: "BlockTables | None") -> FaceArrays:
    words = np.concatenate([opaque.words, blended.words])
    origins = np.concatenate([opaque.origins(), blended.origins()])
    quads = unpack_quads(words, origins, np.arange(len(words)) >= len(opaque))
    by_corner = np.stack([field(words[:, 3], 8 * i, 8) for i in range(4)], axis=1)
    row = np.where(field(words[:, 1], LIQUID_BIT, 1), -1, words[:, 2].astype(np.int32))

    # Every record is first read as a liquid's, and those of shapes are then replaced.
    corners = (quads.corners - quads.cell[:, None]).astype(np.float64)
    corners[..., 1] = by_corner / FULL_HEIGHT
    order = np.where(winds_outwards(quads.face)[:, None], [0, 1, 3, 2], [0, 2, 3, 1])
    corners = np.take_along_axis(corners, order[..., None], axis=1)
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    faces = FaceArrays(
        cell=quads.cell,
        value=field(words[:, 1], VALUE_BIT, 16),
        row=row,
        corners=corners,
        normals=normals.astype(np.float32),
        uvs=cube_uvs(corners, quads.face),
        image=cube_images(quads.face),
        colors=np.ones((len(row), 4), np.float32),
        materials=np.full((len(row), 3), -1, np.float32),
        occlusion=(by_corner * (row >= 0)[:, None] / OCCLUSION_STEP).astype(np.float32),
        blended=quads.blended,
    )
    if tables is not None:
        shaped = row >= 0
        for name in ("corners", "normals", "uvs", "image", "colors", "materials"):
            getattr(faces, name)[shaped] = getattr(tables.faces, name)[row[shaped]]
    corners += quads.cell[:, None]
    return faces
