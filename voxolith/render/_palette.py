"""A world's palette as the shaders read it, brought up to date a changed role at a time."""

from typing import Any

import numpy as np

from tecs.panda.plugins import Buffer, Stage

from ..world import VALUES, Palette
from ._block_looks import Looks, any_moves, any_shadow_moves, look_words, looks_of
from ._quads import palette_texels
from ._textures import Textures, has_look, plain_texture, texture_words, textures_of


class PaletteBuffers:
    """Sets `u_palette`, `u_textures` and `u_block_looks` on a node."""

    def __init__(self, stage: Stage, node: Any) -> None:
        self._uploads, self._node = stage.uploads, node
        self._colors = Buffer(stage.uploads, np.float32, 4)
        node.set_shader_input("u_palette", self._colors.texture)
        self._textures: Textures = {}
        self._looks: Looks = {}
        node.set_shader_input("u_block_looks", Buffer(stage.uploads, np.int32, 2).texture)
        self.moves = False  # whether any look depends on the time
        self.shadows_move = False
        self.looks_revision = 0
        self._glowing: set[int] = set()
        self._palette: Palette | None = None
        self._revision = -1

    @property
    def textured(self) -> bool:
        return bool(self._textures)

    @property
    def has_looks(self) -> bool:
        return bool(self._looks)

    @property
    def glows(self) -> bool:
        return bool(self._glowing)

    def is_behind(self, palette: Palette) -> bool:
        return palette.revision != self._revision or palette is not self._palette

    def follow(self, palette: Palette) -> None:
        revision = palette.revision
        values = palette.changed_since(self._revision) if palette is self._palette else None
        if values is None:
            self._replace(palette)
        elif values:
            self._patch(palette, values)
        self._palette, self._revision = palette, revision

    def _replace(self, palette: Palette) -> None:
        roles = palette.roles
        texels = palette_texels(roles)
        self._colors.fill(texels)
        self._glowing = set(np.flatnonzero(texels[1::2, 2]).tolist())
        if (textures := textures_of(roles)) != self._textures:
            self._textures = textures
            self._upload_textures()
        self._take_looks(looks_of(roles))

    def _patch(self, palette: Palette, values: list[int]) -> None:
        roles = [palette[value] for value in values]
        rows = palette_texels(roles).reshape(-1, 2, 4)
        held = self._colors.array.reshape(-1, 2, 4)
        if values[-1] >= len(held):  # spare rows look as a value with no role does
            size = min(max(values[-1] + 1, len(held) * 3 // 2), VALUES)
            spare = np.repeat(rows[:1], size - len(held), axis=0)
            self._colors.fill(np.concatenate([held, spare]).reshape(-1, 4))
        else:
            self._colors.upload()  # which Panda3D does when it next draws
        self._colors.array.reshape(-1, 2, 4)[values] = rows[1:]
        retextured = False
        for value, role in zip(values, roles, strict=True):
            glows = role.material is not None and role.material.emission
            (self._glowing.add if glows else self._glowing.discard)(value)
            if (texture := plain_texture(role)) != self._textures.get(value):
                retextured = True
                self._textures.pop(value, None)
                self._textures |= {value: texture} if texture else {}
        if retextured:
            self._upload_textures()
        changed = dict(zip(values, roles, strict=True))
        if any(value in self._looks or has_look(role) for value, role in changed.items()):
            kept = {value: look for value, look in self._looks.items() if value not in changed}
            self._take_looks(kept | {values[i - 1]: look for i, look in looks_of(roles).items()})

    def _take_looks(self, looks: Looks) -> None:
        if looks != self._looks:
            self._looks, self.moves = looks, any_moves(looks)
            self.shadows_move = any_shadow_moves(looks)
            self.looks_revision += 1
            words = Buffer.holding(self._uploads, look_words(looks))
            self._node.set_shader_input("u_block_looks", words.texture)

    def _upload_textures(self) -> None:
        if self._textures:
            words = Buffer.holding(self._uploads, texture_words(self._textures))
            self._node.set_shader_input("u_textures", words.texture)
        else:
            self._node.clear_shader_input("u_textures")
