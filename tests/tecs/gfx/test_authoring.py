import numpy as np
import PIL.Image
import pytest

from tecs import AssetError
from tecs.gfx._authoring import named_material, named_mesh, new_material, new_mesh
from tecs.gfx.models import MATERIAL_UNLIT

VERTICES = np.arange(36, dtype=np.float32).reshape(3, 12)
ONES = np.ones((3, 4))


def triangle(**options):
    return new_mesh(**{"name": "triangle", "vertices": VERTICES, "indices": [0, 1, 2]} | options)


def test_streams_are_split_copied_and_frozen():
    vertices, indices = VERTICES.copy(), np.array([[2, 0, 1]], np.uint32)
    offsets = np.arange(18, dtype=np.float32).reshape(2, 3, 3)
    mesh, bounds = triangle(
        vertices=vertices.ravel(),
        indices=indices,
        colors=ONES,
        joints=[0, 1, 2, 300] * 3,
        weights=[1, 3, 0, 0] * 3,
        morph_targets=offsets,
        morph_normal_targets=-offsets.reshape(2, 9),
    )
    vertices[:] = indices[:] = offsets[:] = 0
    assert np.array_equal(
        np.hstack([mesh.positions, mesh.normals, mesh.tangents, mesh.uv0]), VERTICES
    )
    assert mesh.indices.tolist() == [2, 0, 1]
    assert mesh.joints[2].tolist() == [0, 1, 2, 300]
    assert mesh.weights[1].tolist() == [0.25, 0.75, 0, 0]
    assert mesh.morph_targets[1, 2, 0] == -mesh.morph_normal_targets[1, 2, 0] == 15
    assert tuple(bounds.center) == (12, 13, 14)
    assert bounds.radius == pytest.approx(12 * 3**0.5)
    assert mesh.positions.flags.c_contiguous and not mesh.positions.flags.writeable


def test_zero_normals_and_tangents_mean_none():
    vertices = VERTICES.copy()
    vertices[:, 3:9] = 0
    mesh, _ = triangle(vertices=vertices)
    assert mesh.normals is None and mesh.tangents is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": ""}, "name"),
        ({"name": "tecs:box"}, "built-in"),
        ({"vertices": []}, "empty"),
        ({"vertices": VERTICES.ravel()[:-1]}, "rows of 12"),
        ({"vertices": VERTICES.T}, "rows of 12"),
        ({"vertices": VERTICES * np.nan}, "finite"),
        ({"vertices": [1e39] * 36}, "finite"),
        ({"indices": []}, "empty"),
        ({"indices": [0, 1]}, "rows of 3"),
        ({"indices": [0, 1, 3]}, "0 to 2"),
        ({"indices": [0, 1, -1]}, "0 to 2"),
        ({"indices": [0, 1, 1.5]}, "whole"),
        ({"colors": ONES[:2]}, "2 rows for 3"),
        ({"joints": ONES}, "together"),
        ({"weights": ONES}, "together"),
        ({"joints": ONES * 65536, "weights": ONES}, "joints"),
        ({"joints": ONES, "weights": -ONES}, "negative"),
        ({"joints": ONES, "weights": ONES * [[1], [0], [1]]}, "vertex 1"),
        ({"morph_targets": np.ones((3, 2, 3))}, "shape"),
        ({"morph_normal_targets": np.ones((1, 3, 3))}, "as many"),
    ],
)
def test_a_bad_mesh_names_the_cause_and_changes_nothing(options, cause):
    good, _ = triangle()
    with pytest.raises(ValueError, match=cause):
        triangle(**options)
    assert named_mesh("triangle") is good


def test_a_reused_name_points_at_the_new_one():
    old, new = triangle()[0], triangle()[0]
    assert named_mesh("triangle") is new is not old
    old, new = new_material(name="paint"), new_material(name="paint")
    assert named_material("paint") is new is not old
    assert named_mesh("unknown") is None and named_material("unknown") is None


def test_material_options_and_maps(tmp_path):
    for name, color in (("a.png", (1, 2, 3)), ("b.png", (4, 5, 6))):
        PIL.Image.new("RGB", (1, 1), color).save(tmp_path / name)
    options = {"model": 2, "emissive": (0, 4, 1), "metallic": 0.1, "roughness": 0.2}
    options |= {"normal_scale": -2, "occlusion_strength": 0.3, "alpha_cutoff": 0.4}
    options |= {"alpha_mode": "mask", "double_sided": True}
    material = new_material(
        name="paint",
        base_color=(0.5, 0.25, 0),
        base_map=tmp_path / "a.png",
        occlusion_map=tmp_path / "b.png",
        metallic_roughness_map=str(tmp_path / "b.png"),
        **options,
    )
    assert {key: getattr(material, key) for key in options} == options
    assert material.base_color == (0.5, 0.25, 0, 1)
    assert material.base_map.image.pixels.tolist() == [[[1, 2, 3, 255]]]
    assert material.occlusion_map.image is material.metallic_roughness_map.image
    assert material.normal_map is None


@pytest.mark.parametrize(
    ("option", "value", "error"),
    [
        ("model", 3, ValueError),
        ("base_color", (1, 1), ValueError),
        ("base_color", (1, 1, 1, 2), ValueError),
        ("base_color", "red", TypeError),
        ("emissive", (0, -1, 0), ValueError),
        ("metallic", 1.1, ValueError),
        ("roughness", float("nan"), ValueError),
        ("roughness", "1", TypeError),
        ("normal_scale", float("inf"), ValueError),
        ("occlusion_strength", -0.1, ValueError),
        ("alpha_cutoff", 2, ValueError),
        ("alpha_mode", "add", ValueError),
        ("double_sided", "no", TypeError),
        ("base_map", 3, TypeError),
        ("normal_map", "absent/normal_map.png", AssetError),
    ],
)
def test_a_bad_material_names_the_option(option, value, error):
    with pytest.raises(error, match=option):
        new_material(name="bad", **{option: value})
    assert named_material("bad") is None


def test_a_material_has_these_defaults():
    defaults = {"model": 0, "base_color": (1, 1, 1, 1), "emissive": (0, 0, 0), "metallic": 0}
    defaults |= {"roughness": 1, "normal_scale": 1, "occlusion_strength": 1, "alpha_cutoff": 0.5}
    defaults |= {"alpha_mode": "opaque", "double_sided": False, "base_map": None}
    material = new_material(name="plain")
    assert {key: getattr(material, key) for key in defaults} == defaults
    with pytest.raises(ValueError, match="name"):
        new_material(name="")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"thickness": 1}, "thickness without transmission"),
        ({"transmission": 1, "attenuation_color": (1, 0, 0)}, "color without a thickness"),
        ({"transmission": 1, "thickness": 1, "attenuation_color": (1, 0, 0)}, "_distance"),
        ({"transmission": 1, "thickness": 1}, None),
        ({}, None),
    ],
)
def test_an_option_of_glass_that_would_do_nothing_is_warned_of(caplog, options, words):
    new_material(name="pane", **options)
    assert [words in message for message in caplog.messages] == ([True] if words else [])


def test_unlit_glass_is_refused():
    with pytest.raises(ValueError, match="unlit material has no transmission"):
        new_material(name="pane", model=MATERIAL_UNLIT, transmission=1)
