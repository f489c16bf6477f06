"""Reading a frame back: its pixels, and what it took to draw."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ..gfx import Frame, Stats
from ._buffers import render_target
from ._display import Display
from ._programs import OVERRIDE
from ._stage import ID_PASS, Stage, reported_entities


def _pixels(texture: Any, dtype: type) -> NDArray[Any]:
    """Return the texture's memory top row first. Panda3D keeps the channels as BGR(A)."""
    flat: NDArray[Any] = np.frombuffer(memoryview(texture.get_ram_image()), dtype)
    return flat.reshape(texture.get_y_size(), texture.get_x_size(), -1)[::-1]


class Capturer:
    """Draws one more pass, without antialiasing, for depth and ids."""

    def __init__(self, display: Display, stage: Stage) -> None:
        self._display = display
        window = display.win
        size = (window.get_x_size(), window.get_y_size())
        self._target, self._ids = render_target(
            window, "ids", size, -35, color_bits=32, depth_bits=24
        )
        self._target.set_clear_depth_active(True)
        self._target.set_clear_color_active(True)
        self._target.clear_color = (0, 0, 0, 0)
        self._target.active = False
        camera = p3d.Camera("ids", display.camLens)
        camera.camera_mask = ID_PASS
        unblended = p3d.TransparencyAttrib.make(p3d.TransparencyAttrib.M_none)
        camera.initial_state = p3d.RenderState.make(
            unblended, p3d.ColorBlendAttrib.make_off(), OVERRIDE
        )
        stage.programs.set_camera(camera, (("ID_PASS", 1),), overrides=True)
        self._target.make_display_region().camera = display.cam.attach_new_node(camera)
        self._drawn_in = -1
        self._color = p3d.Texture("capture")
        window.add_render_texture(self._color, p3d.GraphicsOutput.RTM_triggered_copy_ram)

    def just_drawn(self) -> list[Any]:
        """Return its buffer, if the last frame was a capture."""
        return [self._target] if self._drawn_in == self._display.clock.frame_count else []

    def capture(self, entity_of_copy: NDArray[np.int64]) -> Frame:
        window = self._display.win
        self._target.set_size(window.get_x_size(), window.get_y_size())
        self._target.active = True
        window.trigger_copy()
        try:
            self._display.draw()
        finally:
            self._target.active = False
        self._drawn_in = self._display.clock.frame_count
        window.engine.extract_texture_data(self._ids, window.get_gsg())
        # The shaders write (blue, green, red) = the id's parts, or (copy, 0, -1); alpha = depth.
        ids = _pixels(self._ids, np.float32)
        entity, is_copy = reported_entities(ids), ids[..., 2] < 0
        entity[is_copy] = entity_of_copy[ids[..., 0][is_copy].astype(np.intp)]
        depth = np.where(ids[..., 3] > 0, ids[..., 3], np.float32(np.inf))
        return Frame(
            np.ascontiguousarray(_pixels(self._color, np.uint8)[..., 2::-1]), depth, entity
        )


def count_draws(region: Any, uploaded_bytes: int) -> Stats:
    """Count what Panda3D's own draw list for the last frame holds, but for the sky."""
    draws = triangles = 0
    graph = region.make_cull_result_graph()
    for group in graph.children if graph is not None else ():
        for node in group.children if group.name != "sky" else ():
            shader = node.state.get_attrib(p3d.ShaderAttrib)
            copies = max(shader.get_instance_count(), 1) if shader is not None else 1
            for geom in node.get_geoms():
                draws += geom.get_num_primitives()
                if geom.primitive_type == p3d.GeomEnums.PT_polygons:
                    triangles += copies * sum(p.get_num_faces() for p in geom.get_primitives())
    return Stats(draws, triangles, uploaded_bytes)


def count_all_draws(window: Any, also: list[Any]) -> int:
    """Count the draw lists of every pass that is on, and of the buffers in `also`."""
    gsg, draws = window.get_gsg(), 0
    outputs = [each for each in window.engine.windows if each.active and each.get_gsg() == gsg]
    for output in (*outputs, *also):
        for region in output.active_display_regions:
            graph = region.make_cull_result_graph()
            for group in graph.children if graph is not None else ():
                for node in group.children:
                    draws += sum(geom.get_num_primitives() for geom in node.get_geoms())
    return draws
