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
U_AXES, V_AXES = (2, 0, 0), (1, 2, 1)


@dataclass(frozen=True, eq=False)
class Quads:
    """Packed quads, in runs that each share one tile's origin."""

    words: NDArray[np.uint32]  # (quads, 2)
    tile_origins: NDArray[np.int32]  # (tiles, 3), in cells, never negative
    tile_ends: NDArray[np.int32]  # (tiles,), one past each tile's last quad

    def __len__(self) -> int:
        return len(self.words)


@dataclass(frozen=True, eq=False)
class VoxelMesh:
    """The surface of a voxel volume."""

    opaque: Quads
    blended: Quads

    def __len__(self) -> int:
        return len(self.opaque) + len(self.blended)
