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
        outward = winds_outwards(self.face)
        order = np.where(outward[:, None], [0, 1, 3, 0, 3, 2], [0, 3, 1, 0, 2, 3])
        return (order + 4 * np.arange(len(order))[:, None]).astype(np.int32).reshape(-1, 3)


def field(word: NDArray[np.uint32], lowest: int, bits: int) -> NDArray[np.int32]:
    return (word >> lowest & (1 << bits) - 1).astype(np.int32)


def winds_outwards(face: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Say where the width, and then the height, turn anticlockwise seen from outside."""
    return np.array([False, True, False, True, True, False])[face]


@dataclass(frozen=True, eq=False)
class Tiled:
    """Packed records, in runs that each share one tile's origin."""

    words: NDArray[np.uint32]  # a row for each record
    tile_origins: NDArray[np.int32]  # (tiles, 3), in cells, never negative
    tile_ends: NDArray[np.int32]  # (tiles,), one past each tile's last record

    def __len__(self) -> int:
        return len(self.words)

    def origins(self) -> NDArray[np.int32]:
        """Return each record's tile origin."""
        return np.repeat(self.tile_origins, np.diff(self.tile_ends, prepend=0), axis=0)


@dataclass(frozen=True, eq=False)
class Quads(Tiled):
    """Packed quads, in runs that each share one tile's origin."""

    def area(self) -> int:
        """Return the number of cell faces that the quads cover."""
        word = self.words[:, 0]
        return int(((field(word, WIDTH_BIT, 6) + 1) * (field(word, HEIGHT_BIT, 6) + 1)).sum())


def unpack_quads(
    words: NDArray[np.uint32], origins: NDArray[np.int32], blended: NDArray[np.bool_]
) -> QuadArrays:
    place, look = words[:, 0], words[:, 1]
    cell = np.stack([field(place, bit, 6) for bit in (X_BIT, Y_BIT, Z_BIT)], axis=1) + origins
    face = field(look, FACE_BIT, 3)
    width, height = field(place, WIDTH_BIT, 6) + 1, field(place, HEIGHT_BIT, 6) + 1
    unit, axis = np.eye(3, dtype=np.int32), face // 2
    first = cell + unit[axis] * (1 - face % 2)[:, None]
    u = unit[list(U_AXES)][axis] * width[:, None]
    v = unit[list(V_AXES)][axis] * height[:, None]
    return QuadArrays(
        cell=cell,
        face=face,
        width=width,
        height=height,
        value=field(look, VALUE_BIT, 16),
        occlusion=np.stack([field(look, OCCLUSION_BIT + 2 * i, 2) for i in range(4)], axis=1),
        corners=np.stack([first, first + u, first + v, first + u + v], axis=1),
        blended=blended,
    )
