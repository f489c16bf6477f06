"""The packed quad format, which the mesher writes and the vertex shader reads.

A quad is two uint32 words. The constants below give each field's lowest bit; the renderer passes
them to GLSL.

Word 0: `x`, `y`, `z` (6 bits each), the quad's lowest cell within its tile; then `width - 1` and
`height - 1` (6 bits each).
Word 1: the voxel value (16 bits); the face (3 bits); occlusion (2 bits a corner, 0 open to 3 shut).

Faces 0 to 5 are +X, -X, +Y, -Y, +Z, -Z. Width runs along `U_AXES[face // 2]` and height along
`V_AXES[face // 2]`. Corner `i` is at the high end of the width if `i & 1`, and of the height if
`i & 2`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

X_BIT, Y_BIT, Z_BIT, WIDTH_BIT, HEIGHT_BIT = 0, 6, 12, 18, 24
VALUE_BIT, FACE_BIT, OCCLUSION_BIT = 0, 16, 19
FIELD_BITS = {name: value for name, value in globals().items() if name.endswith("_BIT")}
U_AXES, V_AXES = (2, 0, 0), (1, 2, 1)


@dataclass(frozen=True, eq=False)
class QuadArrays:
    """Quads as plain arrays, one row each."""

    cell: NDArray[np.int32]  # (n, 3), the lowest cell that the quad covers
    face: NDArray[np.int32]  # 0 to 5 for +X, -X, +Y, -Y, +Z, -Z
    width: NDArray[np.int32]
    height: NDArray[np.int32]
    value: NDArray[np.int32]
    occlusion: NDArray[np.int32]  # (n, 4), 0 open to 3 shut, in the order of `corners`
    corners: NDArray[np.int32]  # (n, 4, 3)
    blended: NDArray[np.bool_]

    def triangles(self) -> NDArray[np.int32]:
        """Return (2n, 3) indices into `corners.reshape(-1, 3)`, anticlockwise from outside."""
        origin, along_u, along_v = (self.corners[:, i] for i in range(3))
        normal = np.cross(np.sign(along_u - origin), np.sign(along_v - origin)).sum(axis=1)
        outward = (normal > 0) == (self.face % 2 == 0)
        order = np.where(outward[:, None], [0, 1, 3, 0, 3, 2], [0, 3, 1, 0, 2, 3])
        return (order + 4 * np.arange(len(order))[:, None]).astype(np.int32).reshape(-1, 3)


def _field(word: NDArray[np.uint32], lowest: int, bits: int) -> NDArray[np.int32]:
    return (word >> lowest & (1 << bits) - 1).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Quads:
    """Packed quads, in runs that each share one tile's origin."""

    words: NDArray[np.uint32]  # (quads, 2)
    tile_origins: NDArray[np.int32]  # (tiles, 3), in cells, never negative
    tile_ends: NDArray[np.int32]  # (tiles,), one past each tile's last quad

    def __len__(self) -> int:
        return len(self.words)

    def area(self) -> int:
        """Return the number of cell faces that the quads cover."""
        word = self.words[:, 0]
        return int(((_field(word, WIDTH_BIT, 6) + 1) * (_field(word, HEIGHT_BIT, 6) + 1)).sum())

    def origins(self) -> NDArray[np.int32]:
        """Return each quad's tile origin."""
        return np.repeat(self.tile_origins, np.diff(self.tile_ends, prepend=0), axis=0)


@dataclass(frozen=True, eq=False)
class VoxelMesh:
    """The surface of a voxel volume."""

    opaque: Quads
    blended: Quads

    def __len__(self) -> int:
        return len(self.opaque) + len(self.blended)

    def __repr__(self) -> str:
        return f"<VoxelMesh of {len(self.opaque)} opaque and {len(self.blended)} blended quads>"

    def area(self) -> int:
        """Return the number of cell faces that the quads cover."""
        return self.opaque.area() + self.blended.area()

    @property
    def nbytes(self) -> int:
        """The size of the packed quads: 8 bytes each."""
        return self.opaque.words.nbytes + self.blended.words.nbytes

    def unpack(self) -> QuadArrays:
        """Return the quads as plain arrays, the opaque ones first."""
        place, look = np.concatenate([self.opaque.words, self.blended.words]).T
        cell = np.stack([_field(place, bit, 6) for bit in (X_BIT, Y_BIT, Z_BIT)], axis=1)
        cell += np.concatenate([self.opaque.origins(), self.blended.origins()])
        face = _field(look, FACE_BIT, 3)
        width, height = _field(place, WIDTH_BIT, 6) + 1, _field(place, HEIGHT_BIT, 6) + 1
        unit, axis = np.eye(3, dtype=np.int32), face // 2
        first = cell + unit[axis] * (1 - face % 2)[:, None]
        u = unit[list(U_AXES)][axis] * width[:, None]
        v = unit[list(V_AXES)][axis] * height[:, None]
        return QuadArrays(
            cell=cell,
            face=face,
            width=width,
            height=height,
            value=_field(look, VALUE_BIT, 16),
            occlusion=np.stack([_field(look, OCCLUSION_BIT + 2 * i, 2) for i in range(4)], axis=1),
            corners=np.stack([first, first + u, first + v, first + u + v], axis=1),
            blended=np.arange(len(face)) >= len(self.opaque),
        )
