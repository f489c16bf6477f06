"""NaN and infinity in the attributes of a mesh."""

import numpy as np
import pytest

from tecs import AssetError
from tecs.gfx import models
from tests.tecs.gfx.gltf_files import File, data_uri, png

NAN, INF = float("nan"), float("inf")
# A slope that faces (0, -0.6, 0.8), and a fifth vertex on top of the first.
POSITIONS = [(0, 0, 0), (1, 0, 0), (1, 4, 3), (0, 4, 3), (0, 0, 0)]
SLOPE, WITH_SLIVER = [0, 1, 2, 0, 2, 3], [0, 1, 2, 0, 2, 3, 0, 4, 1]
GOOD = {
    "POSITION": POSITIONS,
    "NORMAL": [(0, 0, 1)] * 5,
    "TANGENT": [(0, 1, 0, 1)] * 5,
    "TEXCOORD_0": [(0.5, 0.5), (0.75, 0.5), (0.75, 0.25), (0.5, 0.25), (0, 0)],
    "TEXCOORD_1": [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)],
    "COLOR_0": [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 1, 0), (0, 0, 0)],
    "WEIGHTS_0": [(1, 0, 0, 0)] * 5,
    "morph POSITION": [(0, 1, 0)] * 5,
    "morph NORMAL": [(0, 1, 0)] * 5,
}


def load(folder, damage, indices=WITH_SLIVER, **primitive):
    file, arrays = File(), {name: np.array(rows, float) for name, rows in GOOD.items()}
    for name, vertex, value in damage:
        arrays[name][vertex] = value
    found = {name: file.accessor(array) for name, array in arrays.items()}
    target = {key: found.pop(f"morph {key}") for key in ("POSITION", "NORMAL")}
    found["JOINTS_0"] = file.accessor(np.zeros((5, 4)), "uint8")
    file.add("images", uri=data_uri(png([[(128, 128, 255)]])))
    material = file.add("materials", normalTexture={"index": file.add("textures", source=0)})
    primitive |= {"indices": file.accessor(indices, "uint16"), "material": material}
    file.node(mesh=file.mesh(attributes=found, targets=[target], **primitive))
    return models.load(file.save(folder)).meshes[0]


@pytest.mark.parametrize(
    ("name", "vertex", "value", "field", "expected"),
    [
        ("TEXCOORD_0", 4, NAN, "uv0", (0.625, 0.5)),
        ("TEXCOORD_0", 3, (0.125, INF), "uv0", (0.125, 0.375)),
        ("TEXCOORD_1", slice(None), NAN, "uv1", 0),
        ("COLOR_0", 3, -INF, "colors", (0.5, 0, 0.5, 1)),
        ("NORMAL", 2, NAN, "normals", (0, -0.6, 0.8)),
        ("NORMAL", 4, NAN, "normals", (0, 1, 0)),
        ("TANGENT", 4, NAN, "tangents", (1, 0, 0, 1)),
        ("morph NORMAL", 1, NAN, "morph_normal_targets", 0),
    ],
)
def test_shading_is_repaired_and_the_rest_is_kept(tmp_path, name, vertex, value, field, expected):
    right = getattr(load(tmp_path, []), field).copy()
    right[..., vertex, :] = expected
    np.testing.assert_allclose(getattr(load(tmp_path, [(name, vertex, value)]), field), right, 1e-6)


def test_tangents_on_a_real_face_are_worked_out_from_the_uvs(tmp_path):
    mesh = load(tmp_path, [("TANGENT", 1, NAN)], SLOPE)
    np.testing.assert_allclose(mesh.tangents[:4], [(1, 0, 0, 1)] * 4, atol=1e-6)


def test_there_is_one_warning_for_a_file(tmp_path, caplog):
    load(tmp_path, [(name, 4, NAN) for name in GOOD], SLOPE)
    (record,) = caplog.records
    assert all(name in record.message for name in ("TEXCOORD_0", "NORMAL", "WEIGHTS_0"))
    assert ": repaired NaN or infinity in " in record.message and "left out" not in record.message


@pytest.mark.parametrize("name", ["POSITION", "WEIGHTS_0", "morph POSITION"])
def test_a_place_is_repaired_only_if_it_is_never_drawn(tmp_path, name):
    mesh = load(tmp_path, [(name, 4, INF)], [*SLOPE, 4, 4, 1])
    assert (mesh.positions.min(), mesh.positions.max()) == (0, 4)
    assert np.isfinite(mesh.morph_targets).all() and (mesh.weights.sum(axis=1) == 1).all()
    for mode in (0, 1, 4):
        with pytest.raises(AssetError, match=f"{name.split()[-1]}: .* NaN .* vertex 4, which is"):
            load(tmp_path, [(name, 4, NAN)], mode=mode)
