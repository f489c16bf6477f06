"""Buffers keep to the driver's limits, and those of each frame get fresh storage."""

import numpy as np
import pytest
from panda3d import core as p3d

from tecs import GraphicsError
from tecs.gfx import MeshInstances, Renderable3D, shapes
from tecs.panda import _content, _driver
from tecs.panda._buffers import Buffer, Uploads, render_target


def test_a_rotating_buffer_is_specified_anew_each_frame_and_keeps_its_memory(voxolith_app):
    app = voxolith_app
    buffer, gsg = Buffer(Uploads(), np.int32, 4, 3, rotating=True), app.base.win.get_gsg()
    array, sizes = buffer.array, []
    for frame in range(4):
        array[:] = frame
        buffer.upload()
        buffer.upload()  # a pick syncs again within a frame
        buffer.texture.prepare(gsg.prepared_objects)
        app.step()
        sent = np.frombuffer(buffer.texture.get_ram_image(), np.int32)
        assert buffer.array is array and sent[:12].tolist() == [frame] * 12
        assert sent.ctypes.data == array.ctypes.data
        sizes.append(buffer.texture.x_size)
    assert sizes == [3, 4, 3, 4]  # Panda3D calls glBufferData when the size differs


def test_a_scene_too_large_for_the_drivers_buffers_says_so(voxolith_app):
    app = voxolith_app
    uploads = app.renderer.stage.uploads
    assert uploads.most_texels == app.base.win.get_gsg().max_buffer_texture_size
    uploads.most_texels = 65536  # the least that OpenGL allows
    app.world.spawn(shapes.box(), Renderable3D, MeshInstances(20_000))
    with pytest.raises(GraphicsError, match="driver's hold 65,536"):
        app.step()


def test_a_target_too_large_for_the_driver_says_so(voxolith_app):
    window = voxolith_app.base.win
    side = window.get_gsg().max_texture_dimension + 1
    with pytest.raises(GraphicsError, match="lower quality"):
        render_target(window, "shadows", (side, 1), 0, depth_bits=24)


def test_an_actor_whose_joints_overflow_the_uniforms_is_skinned_on_the_cpu(monkeypatch):
    table = p3d.TransformBlendTable()
    for joint in range(100):
        table.add_blend(p3d.TransformBlend(p3d.UserVertexTransform(str(joint)), 1))
    vertices = p3d.GeomVertexData("", p3d.GeomVertexFormat.get_v3(), p3d.Geom.UH_static)
    vertices.set_transform_blend_table(table)
    root, node = p3d.NodePath("root"), p3d.GeomNode("")
    node.add_geom(p3d.Geom(vertices))
    root.attach_new_node(node)
    for limit, size in ((4096, 120), (_driver.VERTEX_UNIFORMS.needed, False)):
        monkeypatch.setattr(_content, "read_limit", lambda asked, limit=limit: limit)
        assert _content._joint_table(root) == size
