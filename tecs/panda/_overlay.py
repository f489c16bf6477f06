"""Draws the HUD's pictures after the scene, and before Panda3D's own 2D layer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ._buffers import geom_node, vertexless_geom
from ._display import size_of
from ._programs import SHADERS, Program

PROGRAM = Program.of(SHADERS / "overlay.glsl")
_SORT = 5


def flat_layer(window: Any, name: str, sort: int, program: Program) -> tuple[Any, Any]:
    """Return a root and a display region that draw over the finished frame, with no depth."""
    root = p3d.NodePath(name)
    region = window.make_display_region()
    region.sort = sort
    region.camera = root.attach_new_node(p3d.Camera(name, p3d.OrthographicLens()))
    root.set_shader(program.shader())
    root.set_depth_test(False)
    root.set_depth_write(False)
    root.set_two_sided(True)
    return root, region


class Overlay:
    def __init__(self, window: Any) -> None:
        self._window = window
        self._root, self._region = flat_layer(window, "hud", _SORT, PROGRAM)
        self._largest = window.get_gsg().max_texture_dimension
        self._root.set_transparency(p3d.TransparencyAttrib.M_alpha)
        self._items: dict[str, tuple[Any, Any]] = {}
        self._added = 0
        self._state: object = None

    def show(self, name: str, pixels: NDArray[np.uint8], place: tuple[float, ...]) -> None:
        height, width, channels = pixels.shape
        if not 0 < min(width, height) <= max(width, height) <= self._largest:
            raise ValueError(
                f"A HUD item is 1 to {self._largest} pixels a side, not {pixels.shape}"
            )
        if name not in self._items:
            node, texture = geom_node(self._root, vertexless_geom(6)), p3d.Texture(name)
            self._added += 1
            node.set_bin("fixed", self._added)
            node.set_shader_input("u_image", texture)
            self._items[name] = node, texture
        node, texture = self._items[name]
        bgra = np.full((height, width, 4), 255, np.uint8)
        bgra[..., :channels] = pixels[..., [2, 1, 0, 3][:channels]]
        texture.setup_2d_texture(width, height, p3d.Texture.T_unsigned_byte, p3d.Texture.F_rgba8)
        texture.set_ram_image(bgra)
        node.set_shader_input("u_place", p3d.LVecBase4f(*place))

    def remove(self, name: str) -> None:
        self._items.pop(name)[0].remove_node()

    def sync(self, visible: bool) -> None:
        if not self._window.is_valid():  # a system may have closed the app
            return
        size = size_of(self._window)
        if (size, visible) != self._state:
            self._state, self._region.active = (size, visible), bool(visible)
            self._root.set_shader_input("u_window", p3d.LVecBase2f(*size))
