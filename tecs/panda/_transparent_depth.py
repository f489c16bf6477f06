"""The depth of transparent scenery, such as a lake, that is too large to sort as one thing.

Blended copies are drawn twice, before that scenery where they are behind it and after it elsewhere,
so their order is right at every pixel. The pass runs only while both are in the scene.
"""

from typing import Any

from panda3d import core as p3d

from ._buffers import render_target
from ._display import Display
from ._programs import OVERRIDE
from ._stage import TRANSPARENT_DEPTH_PASS, Stage


class TransparentDepth:
    def __init__(self, stage: Stage, display: Display) -> None:
        self._stage, self._display = stage, display
        self._target: Any = None
        self._state: tuple[int, int] | None = None
        unused = p3d.Texture("no transparent depth")
        unused.setup_2d_texture(1, 1, p3d.Texture.T_float, p3d.Texture.F_r32)
        stage.root.set_shader_input("u_transparent_depth", unused)

    def show(self, size: tuple[int, int] | None) -> None:
        """Draw the depth at this size, or not at all."""
        if size == self._state:
            return
        self._state = size
        if size is not None:
            self._target = self._target or self._build(size)
            self._target.set_size(*size)
        self._target.active = size is not None
        self._stage.uniforms["transparent"] = (size is not None,)

    def _build(self, size: tuple[int, int]) -> Any:
        display, stage = self._display, self._stage
        target, depth = render_target(display.win, "transparent depth", size, -36, depth_bits=24)
        target.set_clear_depth_active(True)
        camera = p3d.Camera("transparent depth", display.camLens)
        camera.camera_mask = TRANSPARENT_DEPTH_PASS
        writing = p3d.DepthWriteAttrib.make(p3d.DepthWriteAttrib.M_on)
        camera.initial_state = p3d.RenderState.make(writing, OVERRIDE)
        stage.programs.set_camera(camera, (("SHADOW_PASS", 1),), overrides=True)
        target.make_display_region().camera = display.cam.attach_new_node(camera)
        stage.root.set_shader_input("u_transparent_depth", depth)
        return target
