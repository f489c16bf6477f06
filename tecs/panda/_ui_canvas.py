"""Draws a whole user interface in one call, over the HUD: an instance of a quad for each row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ._buffers import Buffer, Uploads, geom_node, vertexless_geom
from ._overlay import flat_layer
from ._programs import SHADERS, Program

PROGRAM = Program.of(SHADERS / "ui.glsl")
_SORT = 6


class UiCanvas:
    def __init__(self, window: Any, uploads: Uploads) -> None:
        self._uploads = uploads
        root, self.region = flat_layer(window, "ui", _SORT, PROGRAM)
        self.region.active = False
        blend = p3d.ColorBlendAttrib
        root.set_attrib(blend.make(blend.M_add, blend.O_one, blend.O_one_minus_incoming_alpha))
        self._node = geom_node(root, vertexless_geom(6))
        self._quads = Buffer(uploads, np.float32, 4)
        self._node.set_shader_input("u_quads", self._quads.texture)
        self._atlases = {name: p3d.Texture(name) for name in ("glyphs", "pictures")}
        for name, texture in self._atlases.items():
            texture.minfilter = texture.magfilter = p3d.SamplerState.FT_linear
            self._node.set_shader_input(f"u_{name}", texture)

    def set_quads(self, quads: NDArray[np.float32], size: tuple[int, int]) -> None:
        self.region.active = len(quads) > 0
        if len(quads):
            texels = quads.reshape(-1, 4)
            self._quads.fit(len(texels))
            self._quads.array[: len(texels)] = texels
            self._quads.upload()
            self._node.set_instance_count(len(quads))
            self._node.set_shader_input("u_window", p3d.LVecBase2f(*size))

    def set_atlas(self, name: str, pixels: NDArray[np.uint8]) -> None:
        """Panda3D takes the memory for BGRA, and the shader swaps it back."""
        height, width, channels = pixels.shape
        layout = p3d.Texture.F_rgba8 if channels == 4 else p3d.Texture.F_red
        texture = self._atlases[name]
        texture.setup_2d_texture(width, height, p3d.Texture.T_unsigned_byte, layout)
        texture.set_ram_image(pixels)
        self._uploads.total += pixels.nbytes

    def close(self) -> None:
        """Offscreen apps share a context, which would keep the textures."""
        for texture in (self._quads.texture, *self._atlases.values()):
            texture.release_all()
