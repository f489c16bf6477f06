import numpy as np
import pytest

from tecs.gfx import shapes
from tecs.gfx._authoring import named_mesh


@pytest.mark.parametrize(
    ("shape", "height", "area"),
    [(shapes.box, 1, 6), (shapes.sphere, 1, np.pi), (shapes.plane, 0, 1)],
)
def test_size_winding_and_tangent_space(shape, height, area):
    mesh = shape()
    assert mesh is shape() is named_mesh(mesh.name)
    np.testing.assert_allclose(mesh.extent.hi, (0.5, height / 2, 0.5))
    np.testing.assert_allclose(mesh.extent.lo, -mesh.extent.hi)
    triangles = mesh.indices.reshape(-1, 3)
    edges = mesh.positions[triangles[:, 1:]] - mesh.positions[triangles[:, :1]]
    faces = np.cross(edges[:, 0], edges[:, 1])
    assert np.linalg.norm(faces, axis=1).sum() / 2 == pytest.approx(area, rel=0.01)
    along = np.linalg.solve(mesh.uv0[triangles[:, 1:]] - mesh.uv0[triangles[:, :1]], edges)
    normals, tangents = mesh.normals[triangles[:, 0]], mesh.tangents[triangles[:, 0]]
    ups = np.cross(normals, tangents[:, :3]) * tangents[:, 3:]
    for stored, measured in ((normals, faces), (tangents[:, :3], along[:, 0]), (ups, -along[:, 1])):
        assert ((stored * measured).sum(1) / np.linalg.norm(measured, axis=1)).min() > 0.98


def test_the_plane_faces_up():
    assert shapes.plane().normals.tolist() == [[0, 1, 0]] * 4
