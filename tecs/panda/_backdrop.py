"""The picture behind glass that bends or blurs it.

It is the scene drawn once more without that glass, with mip levels for the blur. The pass runs only
while such glass is in view.
"""

from typing import Any

from panda3d import core as p3d

from ._buffers import render_target
from ._display import Display
from ._programs import Defines
from ._stage import COLOR_PASS, Stage


class Backdrop:
    def __init__(self, stage: Stage, display: Display) -> None:
        self._stage, self._display = stage, display
        self._target: Any = None
        self._camera: Any = None
        self._size: tuple[int, int] | None = None
        self._defines: Defines = ()

    def set_defines(self, defines: Defines) -> None:
        """Shade as the main camera does, so that the two share their shaders."""
        self._defines = defines
        if self._camera is not None:
            self._stage.programs.set_camera(self._camera, defines, overrides=False)

    def show(self, size: tuple[int, int] | None) -> None:
        """Draw the backdrop at this size, or not at all."""
        if size == self._size:
            return
        self._size = size
        if size is not None:
            self._target = self._target or self._build(size)
            self._target.set_size(*size)
        self._target.active = size is not None

    def _build(self, size: tuple[int, int]) -> Any:
        display = self._display
        target, image = render_target(
            display.win, "backdrop", size, -31, color_bits=16, depth_bits=24
        )
        image.minfilter = p3d.SamplerState.FT_linear_mipmap_linear
        target.set_clear_depth_active(True)
        self._camera = p3d.Camera("backdrop", display.camLens)
        self._camera.camera_mask = COLOR_PASS
        self.set_defines(self._defines)
        target.make_display_region().camera = display.cam.attach_new_node(self._camera)
        self._stage.root.set_shader_input("u_backdrop", image)
        return target
