"""Unit-sized meshes centred on the origin. Size them with `Transform3D.scale`.

Each function returns the same mesh every time, so all copies of a shape can be drawn together.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._mesh import Mesh

__all__ = ["box", "plane", "sphere"]

_RINGS, _SEGMENTS = 24, 48


@cache
def box() -> Mesh:
    """A cube of side 1. Each face shows the whole of a texture, upright on the four sides."""
    normals = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)])
    rights = np.array([(0, 0, -1), (0, 0, 1), (1, 0, 0), (1, 0, 0), (1, 0, 0), (-1, 0, 0)])
    return _squares("tecs:box", normals / 2, normals, rights)


@cache
def plane() -> Mesh:
    """A square of side 1 that faces +Y, with the top of a texture towards -Z."""
    return _squares("tecs:plane", np.zeros((1, 3)), np.array([(0, 1, 0)]), np.array([(1, 0, 0)]))


@cache
def sphere() -> Mesh:
    """A ball of diameter 1. A texture wraps it like a world map, with its middle towards +Z."""
    v, u = np.meshgrid(
        np.linspace(0, 1, _RINGS + 1), np.linspace(0, 1, _SEGMENTS + 1), indexing="ij"
    )
    u[[0, -1], :-1] += 0.5 / _SEGMENTS  # a pole has a vertex for each triangle that meets there
    around, down = (u - 0.5) * 2 * np.pi, v * np.pi
    ring = np.sin(down)
    normals = np.stack([ring * np.sin(around), np.cos(down), ring * np.cos(around)], -1).round(12)
    rights = np.stack([np.cos(around), np.zeros_like(u), -np.sin(around)], -1)
    at = np.arange(u.size).reshape(u.shape)
    lower = np.stack([at[:-1, :-1], at[1:, :-1], at[1:, 1:]], -1)
    upper = np.stack([at[:-1, :-1], at[1:, 1:], at[:-1, 1:]], -1)
    upper[-1, :, 1] = at[-1, :-1]
    triangles = np.concatenate([lower[:-1], upper[1:]])
    return _mesh("tecs:sphere", normals / 2, normals, rights, np.stack([u, v], -1), triangles)


BY_NAME = {"tecs:box": box, "tecs:plane": plane, "tecs:sphere": sphere}


def _squares(name: str, centers: NDArray[Any], normals: NDArray[Any], rights: NDArray[Any]) -> Mesh:
    triangles = np.arange(len(centers))[:, None] * 4 + (0, 1, 2, 0, 2, 3)
    uvs = np.tile([(0, 0), (0, 1), (1, 1), (1, 0)], (len(centers), 1))
    centers, normals, rights = (a.repeat(4, axis=0) for a in (centers, normals, rights))
    ups = np.cross(normals, rights)
    positions = centers + (uvs[:, :1] - 0.5) * rights + (0.5 - uvs[:, 1:]) * ups
    return _mesh(name, positions, normals, rights, uvs, triangles)


def _mesh(
    name: str,
    positions: ArrayLike,
    normals: ArrayLike,
    rights: NDArray[Any],
    uvs: ArrayLike,
    triangles: ArrayLike,
) -> Mesh:
    def frozen(values: ArrayLike, *row: int, dtype: type = np.float32) -> Any:
        array: NDArray[Any] = np.array(values, dtype).reshape(-1, *row)
        array.flags.writeable = False
        return array

    # With w = 1, cross(normal, tangent) points up the image, as glTF's normal maps expect.
    return Mesh(
        name,
        frozen(positions, 3),
        frozen(triangles, dtype=np.uint32),
        normals=frozen(normals, 3),
        tangents=frozen(np.insert(rights, 3, 1, axis=-1), 4),
        uv0=frozen(uvs, 2),
    )
