import dataclasses

import numpy as np
import pytest

from tecs.gfx import Mesh, MeshMaterial, models
from tecs.gfx._material import Image, TextureMap
from voxolith.formats.glb import GlbWriter, Track

CORNERS = np.array([(0, 0, 0), (2, 0, 0), (0, 1, 3)], np.float32)
TRIANGLE = Mesh("t", CORNERS, np.arange(3, dtype=np.uint32), uv0=CORNERS[:, :2].copy())
QUARTER_TURN = (0, 1, 0, 1)  # about +Y: (x, z) becomes (z, -x)


def loaded(writer, folder):
    (folder / "out.glb").write_bytes(writer.to_bytes())
    return models.load(folder / "out.glb")


def test_nodes_nest_and_share_geometry(tmp_path):
    writer = GlbWriter()
    mesh = writer.add_mesh("t", [(TRIANGLE, None)])
    top = writer.add_node("top", translation=(10, 0, 0), rotation=QUARTER_TURN)
    writer.add_node(parent=top, mesh=mesh, scale=(2, 3, 4))
    writer.add_mesh("again", [(TRIANGLE, None)])
    assert writer.to_bytes().count(CORNERS.tobytes()) == 1
    posed = loaded(writer, tmp_path).new_instance().posed_triangles()
    np.testing.assert_allclose(posed, [[(10, 0, 0), (10, 0, -4), (22, 3, 0)]], atol=1e-5)


def test_skin_morph_and_clip(tmp_path):
    skinned = dataclasses.replace(
        TRIANGLE,
        joints=np.zeros((3, 4), np.uint16),
        weights=np.tile(np.float32([1, 0, 0, 0]), (3, 1)),
        morph_targets=np.tile(np.float32([0, 2, 0]), (1, 3, 1)),
    )
    writer = GlbWriter()
    joint = writer.add_node("joint", translation=(2, 0, 0))
    unbind = np.eye(4)
    unbind[0, 3] = -2
    mesh, skin = writer.add_mesh("t", [(skinned, None)]), writer.add_skin([joint], [unbind])
    body = writer.add_node(mesh=mesh, skin=skin)
    turn = Track(joint, "rotation", [0, 1], [(0, 0, 0, 1), QUARTER_TURN])
    writer.add_clip("move", [turn, Track(body, "weights", [0, 2], [[0], [1]])])
    instance = loaded(writer, tmp_path).new_instance()
    instance.sample("move", 1)
    expected = [[(2, 1, 2), (2, 1, 0), (5, 2, 2)]]
    np.testing.assert_allclose(instance.posed_triangles(), expected, atol=1e-5)


def test_every_material_field_survives(tmp_path):
    image = Image(np.random.default_rng(0).integers(0, 256, (3, 5, 4), np.uint8))
    moved = (1.2, 2.4, 0.5, -1.6, 1.8, 0.25)
    texture = TextureMap(image, 0, moved, "clamp", "mirror", "nearest", "linear", None)
    factors = ("paint", 1, (0.5, 0.25, 1, 0.75), (4, 2, 0), 0.5, 0.25, 2, 0.5, "mask", 0.25, True)
    writer = GlbWriter()
    for model in (0, 1):
        material = MeshMaterial(*factors, *[texture] * 5)
        material = dataclasses.replace(material, model=model)
        writer.add_node(mesh=writer.add_mesh("t", [(TRIANGLE, material)]))
    assert writer.to_bytes().count(b"IHDR") == 1
    lit, unlit = sorted(loaded(writer, tmp_path).materials, key=lambda m: m.model)
    assert (lit.model, unlit.model) == (0, 1)
    fields = [getattr(lit, field.name) for field in dataclasses.fields(lit)]
    assert tuple(fields[2:11]) == factors[2:]
    for read in fields[11:16]:
        assert np.array_equal(read.image.pixels, image.pixels)
        assert read.uv_transform == pytest.approx(moved)
        assert dataclasses.replace(read, image=image, uv_transform=moved) == texture


def test_indices_beyond_16_bits(tmp_path):
    positions = np.zeros((70000, 3), np.float32)
    positions[-3:] = CORNERS
    writer = GlbWriter()
    big = Mesh("big", positions, np.arange(69997, 70000, dtype=np.uint32))
    writer.add_node(mesh=writer.add_mesh("big", [(big, None)]))
    assert np.array_equal(loaded(writer, tmp_path).new_instance().posed_triangles()[0], CORNERS)


def test_bad_calls_change_nothing():
    writer = GlbWriter()
    node = writer.add_node()
    before = writer.to_bytes()
    for call in (
        lambda: writer.add_mesh("none", []),
        lambda: writer.add_node(parent=4),
        lambda: writer.add_node(parent=node, mesh=0),
        lambda: writer.add_node(translation=(0, np.nan, 0)),
        lambda: writer.add_skin([node], np.eye(4)),
        lambda: writer.add_clip("c", []),
        lambda: writer.add_clip("c", [Track(node, "weights", [0], [[1]])]),
        lambda: writer.add_clip("c", [Track(node, "scale", [1, 1], np.ones((2, 3)))]),
    ):
        with pytest.raises(ValueError):
            call()
    assert writer.to_bytes() == before
