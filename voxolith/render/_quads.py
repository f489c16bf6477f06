"""Packed quads and palettes as what `voxels.glsl` reads."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tecs.panda.plugins import COPY_DEFINES, Program
from tecs.support import srgb_to_linear

from ..meshing import BONE_BIT, FACE_BIT, FIELD_BITS, U_AXES, V_AXES, X_BIT, Y_BIT, Z_BIT, Quads
from ..model import PLAIN, Role
from ..world import NO_ROLE
from ._block_looks import LOOK_FORMAT
from ._faces import FACE_FORMAT

_FORMAT = dict(FIELD_BITS)
_FORMAT |= {"U_AXES": f"ivec3{U_AXES}", "V_AXES": f"ivec3{V_AXES}"}
_FORMAT["BONE_BIT"] = BONE_BIT


@cache
def voxel_program(
    *,
    blended: bool,
    textured: bool,
    blocks: bool = False,
    faces: bool = False,
    copies: bool = False,
    rigged: bool = False,
    ghost: bool = False,
) -> Program:
    path = Path(__file__).parent / "shaders" / "voxels.glsl"
    more: Mapping[str, object] = COPY_DEFINES if copies else {}
    switches = {"BLENDED": blended, "TEXTURED": textured, "RIGGED": rigged, "GHOST": ghost}
    if blocks or faces:
        more = {**more, **LOOK_FORMAT, **FACE_FORMAT, "BLOCKS": True, "FACES": faces}
    return Program.of(path, **_FORMAT, **more, **switches)


def quad_texels(quads: Quads, blended: bool) -> NDArray[np.int32]:
    """Return the quads, blended ones ordered so that parallel faces are drawn from far to near.

    That holds for any eye, as a face is seen only from its front. Level faces come first, since
    water is more often behind a window than before it.
    """
    words = quads.words.view(np.int32)
    if not blended:
        return words
    face = words[:, 1] >> FACE_BIT & 7
    plane = words[:, 0] >> np.array([X_BIT, Y_BIT, Z_BIT])[face >> 1] & 63
    tile = np.searchsorted(quads.tile_ends, np.arange(len(words)), "right")
    return words[np.lexsort((np.where(face & 1, -plane, plane), (face + 4) % 6, tile))]


def palette_texels(roles: Sequence[Role]) -> NDArray[np.float32]:
    """Return two texels for a value with no role, then two for each role."""
    materials = [(role.color, role.material or PLAIN) for role in (NO_ROLE, *roles)]
    table = np.array(
        [
            (*color, m.opacity, m.metallic, m.roughness, m.emission, m.liquid * 2 + (not m.unlit))
            for color, m in materials
        ],
        np.float32,
    )
    table[:, :3] = srgb_to_linear(table[:, :3])
    return table.reshape(-1, 4)


def any_glow(texels: NDArray[np.float32]) -> bool:
    return bool(texels[1::2, 2].any())
