"""KHR_meshopt_compression: the denser vertex format, and the colour filter."""

import numpy as np
import pytest

from tecs.gfx import models
from tests.tecs.gfx.gltf_files import TRIANGLE, File, assert_close

meshopt = pytest.importorskip("meshopt")


def compress(file, accessor, rows, **more):
    """Give an accessor's view a compressed copy, and wipe the plain one."""
    view = file.json["bufferViews"][file.json["accessors"][accessor]["bufferView"]]
    start = view.get("byteOffset", 0)
    file.data[start : start + view["byteLength"]] = bytes(view["byteLength"])
    data = meshopt.encode_gltf_buffer(rows, "ATTRIBUTES", version=1)
    record = dict(file.json["bufferViews"][file.view(data)], mode="ATTRIBUTES", **more)
    record |= {"count": len(rows), "byteStride": rows[0].nbytes}
    view["extensions"] = {"KHR_meshopt_compression": record}
    file.json["extensionsRequired"] = file.json["extensionsUsed"] = ["KHR_meshopt_compression"]


def test_positions_and_filtered_colors_are_decoded(tmp_path):
    colors = np.array([[1, 0, 0, 1], [0, 0.5, 0, 1], [0.25, 0.5, 1, 0.5]], np.float32)
    file = File()
    file.node(mesh=file.mesh())
    attributes = file.json["meshes"][0]["primitives"][0]["attributes"]
    attributes["COLOR_0"] = file.accessor(np.zeros((3, 4)), "uint16", normalized=True)
    compress(file, attributes["POSITION"], TRIANGLE)
    compress(
        file, attributes["COLOR_0"], meshopt.encode_filter_color(colors, 8, 12), filter="COLOR"
    )
    (mesh,) = models.load(file.save(tmp_path)).meshes
    assert_close(mesh.positions, TRIANGLE)
    assert np.allclose(mesh.colors, colors, atol=1e-3)


def test_a_view_that_packs_to_almost_nothing_is_read(tmp_path):
    points = np.tile(np.float32([1, 2, 3]), (300_000, 1))
    file = File()
    file.node(mesh=file.mesh(mode=0))
    attributes = file.json["meshes"][0]["primitives"][0]["attributes"]
    attributes["POSITION"] = file.accessor(points)
    compress(file, attributes["POSITION"], points)
    assert np.array_equal(models.load(file.save(tmp_path)).meshes[0].positions, points)
