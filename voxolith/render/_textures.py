"""Role textures as one buffer of words, which `role_textures.glsl` samples.

A buffer holds any number of images at their own sizes, and no image can bleed into another.
Word 0 is the number of values listed. Three words for each value from 0 follow: where its side,
top and bottom images start, or 0. An image is its width, its height, the offset of each mipmap
level from its start, then the levels as sRGB RGBA bytes.
"""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tecs.support import linear_to_srgb, srgb_to_linear

from ..model import Role, RoleTexture

Words = NDArray[np.int32]
Textures = dict[int, RoleTexture]

_PACKED: WeakKeyDictionary[RoleTexture, list[Words | None]] = WeakKeyDictionary()


def has_look(role: Role) -> bool:
    """Return whether a role is drawn as blocks are, by `_block_looks.py` and not from here."""
    if role.texture is None:
        return role.block is not None
    sways = role.material is not None and role.material.sway > 0
    return role.block is not None or role.texture.frames > 1 or sways


def plain_texture(role: Role) -> RoleTexture | None:
    return None if has_look(role) else role.texture


def textures_of(roles: Sequence[Role]) -> Textures:
    """Return the texture of each value that has one and is drawn as a plain role."""
    return {
        value: role.texture
        for value, role in enumerate(roles, 1)
        if role.texture and not has_look(role)
    }


def texture_words(textures: Textures) -> Words:
    table = np.zeros((max(textures) + 1, 3), np.int32)
    images: list[Words] = []
    starts: dict[RoleTexture, list[int]] = {}
    end = 1 + table.size
    for value, texture in textures.items():
        if texture not in starts:
            own = starts[texture] = []
            for image in _packed(texture):
                own.append(own[0] if image is None else end)
                if image is not None:
                    images.append(image)
                    end += len(image)
        table[value] = starts[texture]
    return np.concatenate([[len(table)], table.ravel(), *images], dtype=np.int32)[:, None]


def _packed(texture: RoleTexture) -> list[Words | None]:
    if texture not in _PACKED:
        images = (texture.side, texture.top, texture.bottom)
        _PACKED[texture] = [None if image is None else _with_mipmaps(image) for image in images]
    return _PACKED[texture]


def _with_mipmaps(pixels: NDArray[np.uint8]) -> Words:
    """Levels are averaged in linear light, so that a pattern keeps its brightness far away."""
    levels, light = [pixels], pixels / 255
    light[..., :3] = srgb_to_linear(light[..., :3])
    while max(light.shape[:2]) > 1:
        light = halved(halved(light).swapaxes(0, 1)).swapaxes(0, 1)
        encoded = np.dstack([linear_to_srgb(light[..., :3]), light[..., 3]])
        levels.append(np.rint(encoded * 255).astype(np.uint8))
    words = [level.reshape(-1).view("<i4") for level in levels]
    offsets = np.cumsum([2 + len(words), *map(len, words[:-1])])
    return np.concatenate([pixels.shape[1::-1], offsets, *words], dtype=np.int32)


def halved(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Average to half as many rows, rounded down. Every row counts equally."""
    count, half = len(rows), max(len(rows) // 2, 1)
    edges = np.arange(half + 1) * count / half
    whole = np.minimum(edges.astype(int), count - 1)
    sums = (rows.cumsum(axis=0) - rows)[whole] + rows[whole] * (edges - whole)[:, None, None]
    return (np.diff(sums, axis=0) * (half / count)).clip(0, 1)
