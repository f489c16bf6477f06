"""Hands ImGui's draw lists to Panda3D, as one draw for each run of commands with one texture."""

import ctypes
import itertools
from pathlib import Path
from typing import Any

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray
from panda3d import core as p3d

from tecs.panda.plugins import Program, geom_node

_SHADER = Path(__file__).parents[1] / "shaders" / "gui.glsl"
_ABOVE_EVERYTHING = 100
_Status = imgui.ImTextureStatus


def _vertex_format() -> Any:
    enums, name = p3d.GeomEnums, p3d.InternalName.make
    theirs, clips = p3d.GeomVertexArrayFormat(), p3d.GeomVertexArrayFormat()
    theirs.add_column(name("vertex"), 2, enums.NT_float32, enums.C_other)
    theirs.add_column(name("uv"), 2, enums.NT_float32, enums.C_other)
    theirs.add_column(name("tint"), 4, enums.NT_uint8, enums.C_color)
    clips.add_column(name("clip"), 4, enums.NT_float32, enums.C_other)
    both = p3d.GeomVertexFormat(theirs)
    both.add_array(clips)
    return p3d.GeomVertexFormat.register_format(both)


class Painter:
    """Draws over everything else in a window or an offscreen buffer."""

    def __init__(self, window: Any) -> None:
        self._window, self._format = window, _vertex_format()
        self.root = root = p3d.NodePath("gui")
        self._region = window.make_display_region()
        self._region.sort = _ABOVE_EVERYTHING
        self._region.camera = root.attach_new_node(p3d.Camera("gui", p3d.OrthographicLens()))
        root.set_depth_test(False)
        root.set_depth_write(False)
        root.set_two_sided(True)
        root.set_transparency(p3d.TransparencyAttrib.M_alpha)
        root.set_bin("unsorted", 0)
        root.set_shader(Program.of(_SHADER).shader())
        self._textures: dict[int, Any] = {}
        self._texture_ids = itertools.count(1)
        self._nodes: list[Any] = []
        self._drawn: object = None

    def paint(self, data: imgui.ImDrawData) -> None:
        """Replace what is shown. A frame that equals the last one uploads nothing."""
        self._update_textures()
        vertices, indices, commands = [], [], []
        first_vertex = first_index = 0
        for part in data.cmd_lists:
            points, corners = part.vtx_buffer, part.idx_buffer
            if not corners.size():
                continue
            vertices.append(
                ctypes.string_at(points.data_address(), points.size() * imgui.VERTEX_SIZE)
            )
            indices.append(
                ctypes.string_at(corners.data_address(), corners.size() * imgui.INDEX_SIZE)
            )
            commands += [
                (
                    command.tex_ref.get_tex_id(),
                    first_index + command.idx_offset,
                    command.elem_count,
                    first_vertex + command.vtx_offset,
                    tuple(command.clip_rect),
                )
                for command in part.cmd_buffer
                if command.elem_count
            ]
            first_vertex += points.size()
            first_index += corners.size()
        size = (data.display_size.x, data.display_size.y)
        zoom = data.framebuffer_scale.x
        frame = (b"".join(vertices), b"".join(indices), commands, size, zoom)
        if frame != self._drawn:
            self._drawn = frame
            self.root.set_shader_input("u_size", p3d.LVecBase3f(*size, zoom))
            self._build(*frame[:3])

    def _build(self, vertices: bytes, index_bytes: bytes, commands: list[Any]) -> None:
        indices = np.frombuffer(index_bytes, f"u{imgui.INDEX_SIZE}")
        clips = np.zeros((len(vertices) // imgui.VERTEX_SIZE, 4), np.float32)
        runs = []
        for texture, run in itertools.groupby(commands, key=lambda command: command[0]):
            parts = []
            for _, start, count, base, clip in run:
                parts.append(indices[start : start + count] + np.uint32(base))
                clips[parts[-1]] = clip
            runs.append((texture, np.concatenate(parts)))
        data = p3d.GeomVertexData("gui", self._format, p3d.GeomEnums.UH_stream)
        data.modify_array_handle(0).copy_data_from(vertices)
        data.modify_array_handle(1).copy_data_from(clips)
        for node in self._nodes:
            node.remove_node()
        self._nodes = [self._node(data, *run) for run in runs]

    def _node(self, data: Any, texture: int, indices: NDArray[np.uint32]) -> Any:
        triangles = p3d.GeomTriangles(p3d.GeomEnums.UH_stream)
        triangles.set_index_type(p3d.GeomEnums.NT_uint32)
        triangles.modify_vertices().modify_handle().copy_data_from(indices)
        geom = p3d.Geom(data)
        geom.add_primitive(triangles)
        geom.set_bounds(p3d.OmniBoundingVolume())
        node = geom_node(self.root, geom)
        node.set_shader_input("u_atlas", self._textures[texture])
        return node

    def _update_textures(self) -> None:
        """ImGui rasterises glyphs as they are first used, and grows its atlas to hold them."""
        for atlas in imgui.get_platform_io().textures:
            if atlas.status == _Status.want_create:
                atlas.set_tex_id(self._new_texture("glyphs", atlas.width, atlas.height))
            if atlas.status in (_Status.want_create, _Status.want_updates):
                self._textures[atlas.tex_id].set_ram_image(atlas.get_pixels_array().tobytes())
                atlas.set_status(_Status.ok)
            elif atlas.status == _Status.want_destroy and atlas.unused_frames:
                self._textures.pop(atlas.tex_id, None)
                atlas.set_tex_id(0)
                atlas.set_status(_Status.destroyed)

    def add_image(self, pixels: NDArray[np.uint8]) -> int:
        """Return a texture's id for (height, width, 4) sRGB pixels, with the top row first."""
        height, width, _ = pixels.shape
        id = self._new_texture("image", width, height)
        self._textures[id].set_ram_image(pixels.tobytes())
        return id

    def _new_texture(self, name: str, width: int, height: int) -> int:
        texture = p3d.Texture(name)
        texture.setup_2d_texture(width, height, p3d.Texture.T_unsigned_byte, p3d.Texture.F_rgba8)
        texture.minfilter = texture.magfilter = p3d.SamplerState.FT_linear
        self._textures[id := next(self._texture_ids)] = texture
        return id

    def remove_image(self, id: int) -> None:
        del self._textures[id]

    def close(self) -> None:
        self._window.remove_display_region(self._region)
        self.root.node().remove_all_children()
        for texture in self._textures.values():
            texture.release_all()
        self._textures.clear()
