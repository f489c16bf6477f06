"""How each palette value looks from afar, where a block is a cube of its mean color.

A value has `LOOK_TEXELS`: the linear color of its top, and its opacity; that of its sides, and the
levels of sky light that it takes from each cell; its metallic, roughness and emission, and 1
if it is lit plus 2 if it is a liquid.
"""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tecs.panda.plugins import Buffer, Uploads
from tecs.support import srgb_to_linear

from ...model import PLAIN, BlockShape, Role, RoleTexture
from ...world import NO_ROLE, Palette

if TYPE_CHECKING:
    from ...blocks import BlockTables

LOOK_TEXELS = 3
_MOST_LEVEL = 15
_LAMP_EMISSION = 2.0  # of a block that gives the most light, and has no emission of its own


@lru_cache(256)
def _mean_colors(texture: RoleTexture) -> NDArray[np.float64]:
    """Return the linear color of the top and of the sides, leaving out holes."""
    means = []
    for image in (texture.side if texture.top is None else texture.top, texture.side):
        pixels = image.reshape(-1, 4) / 255
        weights = pixels[:, 3] + 1e-9
        means.append(np.average(srgb_to_linear(pixels[:, :3]), axis=0, weights=weights))
    return np.array(means)


def _shape_look(tables: "BlockTables", value: int) -> tuple[NDArray[np.float64], float]:
    """Return the mean color and emission of the faces of a shape of one's own, by their areas."""
    faces, form = tables.faces, tables.shapes.form[value]
    rows = slice(faces.start[form], faces.start[form + 1])
    a, b, c, d = np.moveaxis(faces.corners[rows], 1, 0)
    areas = np.linalg.norm(np.cross(c - a, d - b), axis=1)
    color = np.average(srgb_to_linear(faces.colors[rows, :3]), axis=0, weights=areas)
    return color, float(np.average(faces.materials[rows, 2].clip(0), weights=areas))


def look_of(palette: Palette, value: int, role: Role) -> NDArray[np.float32]:
    material, block = role.material or PLAIN, role.block
    colors = np.tile(srgb_to_linear(np.array(role.color)), (2, 1))
    if role.texture is not None:
        colors *= _mean_colors(role.texture)
    emission, dimming = material.emission, 0
    if block is not None:
        dimming = min(block.light_filter)
        if isinstance(block.shape, BlockShape) and (tables := palette.block_tables) is not None:
            tint, glow = _shape_look(tables, value)
            colors *= tint
            emission = max(emission, glow)
        # Far terrain has no block light, so a lamp stands for the pool of it that it would cast.
        emission = emission or _LAMP_EMISSION * (max(block.light) / _MOST_LEVEL) ** 3
    flags = 2 * (material.liquid or bool(block and block.liquid)) + (not material.unlit)
    surface = material.metallic, material.roughness, emission, flags
    return np.array([(*colors[0], material.opacity), (*colors[1], dimming), surface], np.float32)


class Looks:
    """`buffer` follows a palette, a changed role at a time."""

    def __init__(self, uploads: Uploads, palette: Palette) -> None:
        self.buffer = Buffer(uploads, np.float32, 4)
        self._palette, self._revision = palette, -1
        self._rows = look_of(palette, 0, NO_ROLE)[None]
        self._emits = np.zeros(1, np.bool_)
        self.glows = False

    def follow(self) -> None:
        palette = self._palette
        if (revision := palette.revision) == self._revision:
            return
        values = palette.changed_since(self._revision) if self._revision >= 0 else None
        roles = palette.roles
        self._rows = np.resize(self._rows, (len(roles) + 1, LOOK_TEXELS, 4))
        self._emits = np.resize(self._emits, len(roles) + 1)
        for value in range(1, len(roles) + 1) if values is None else values:
            role = roles[value - 1]
            self._rows[value] = look_of(palette, value, role)
            self._emits[value] = (role.material or PLAIN).emission > 0
        self.buffer.fill(self._rows.reshape(-1, 4))
        self._revision, self.glows = revision, bool(self._emits.any())
