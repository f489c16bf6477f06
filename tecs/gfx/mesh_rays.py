"""A mesh on the CPU as the shader would draw it: posed, and met by rays."""

import numpy as np

from ._material import MeshMaterial, TextureMap
from ._mesh import Mesh
from ._view import Floats


def posed_vertices(mesh: Mesh, matrix: Floats, joints: Floats | None, weights: Floats) -> Floats:
    """Return the vertices morphed by `weights`, then placed by `joints` or else by `matrix`."""
    points: Floats = mesh.positions.astype(np.float64)
    if mesh.morph_targets is not None and (count := min(len(weights), len(mesh.morph_targets))):
        points += np.tensordot(weights[:count], mesh.morph_targets[:count], 1)
    if joints is None or mesh.joints is None or mesh.weights is None:
        return points @ matrix[:3, :3].T + matrix[:3, 3]
    blended = np.einsum("nk,nkij->nij", mesh.weights, joints[:, :3][mesh.joints])
    return np.einsum("nij,nj->ni", blended[:, :, :3], points) + blended[:, :, 3]


def meet_triangles(
    points: Floats, triangles: np.ndarray, origin: Floats, direction: Floats, facing: int
) -> tuple[np.ndarray, Floats, Floats, Floats]:
    """Return the triangles that a line crosses, with distances, corner weights and unit normals.

    `facing` keeps those that look anticlockwise from the origin (1), clockwise (-1) or all (0).
    Neighbours compute a shared edge from the same numbers, so no ray slips between them.
    """
    right = np.cross(direction, np.eye(3)[np.abs(direction).argmin()])
    x, y, depth = np.array([right, np.cross(right, direction), direction]) @ (points - origin).T
    a, b, c = triangles.T
    areas = np.array([x[i] * y[j] - y[i] * x[j] for i, j in ((b, c), (c, a), (a, b))])
    front, back, total = (areas >= 0).all(axis=0), (areas <= 0).all(axis=0), areas.sum(axis=0)
    met = np.flatnonzero((front & (facing >= 0) | back & (facing <= 0)) & (total != 0))
    shares, corners = (areas[:, met] / total[met]).T, points[triangles[met]]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals *= (np.sign(total[met]) / np.linalg.norm(normals, axis=1))[:, None]
    return met, (shares * depth[triangles[met]]).sum(axis=1), shares, normals


def _wrapped(t: Floats, mode: str, size: int) -> np.ndarray:
    t = t % 1 if mode == "repeat" else 1 - np.abs(t % 2 - 1) if mode == "mirror" else t
    return np.clip(t * size, 0, size - 1).astype(np.intp)


def _image_alpha(map: TextureMap, uv: Floats, turn: Floats) -> Floats:
    rows, (du, dv, su, sv, angle) = np.reshape(map.uv_transform, (2, 3)), turn
    u, v = (uv @ rows[:, :2].T + rows[:, 2]).T * [[su], [sv]]
    u, v = np.cos(angle) * u + np.sin(angle) * v + du, np.cos(angle) * v - np.sin(angle) * u + dv
    height, width = map.image.pixels.shape[:2]
    return (
        map.image.pixels[_wrapped(v, map.wrap_v, height), _wrapped(u, map.wrap_u, width), 3] / 255
    )


def alpha_at(
    mesh: Mesh, material: MeshMaterial, corners: np.ndarray, shares: Floats, turn: Floats
) -> Floats:
    """Return the material's alpha at points given by (n, 3) vertex indices and their weights."""
    alpha = np.full(len(corners), float(material.base_color[3]))
    if mesh.colors is not None:
        alpha *= (mesh.colors[corners, 3] * shares).sum(axis=1)
    if (map := material.base_map) is not None:
        uvs = mesh.uv1 if map.uv_set and mesh.uv1 is not None else mesh.uv0
        uv = (
            np.zeros((len(corners), 2))
            if uvs is None
            else (uvs[corners] * shares[..., None]).sum(1)
        )
        alpha *= _image_alpha(map, uv, turn)
    return alpha
