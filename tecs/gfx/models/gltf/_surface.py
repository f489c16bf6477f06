"""Works out the normals and tangents that a file leaves to its reader.

Both may need one vertex to become several. So each takes the vertex streams by their `Mesh` field
names, changes them in place, and returns the indices that go with them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Streams = dict[str, Array]


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def _unit(vectors: Array) -> Array:
    """Scale to length one. Zero vectors stay zero."""
    return vectors / np.maximum(np.sqrt(_dot(vectors, vectors)), 1e-300)[..., None]


def _face_normals(positions: Array, indices: Array) -> Array:
    corners = positions[indices].astype(np.float64).reshape(-1, 3, 3)
    normals = _unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    normals[~normals.any(axis=1)] = (0, 1, 0)
    return np.repeat(normals.astype(np.float32), 3, axis=0)


def _keep(streams: Streams, vertices: Array) -> None:
    for name, stream in streams.items():
        streams[name] = stream.take(vertices, axis=stream.ndim - 2)


def add_flat_normals(streams: Streams, indices: Array) -> Array:
    """Give each corner its face's normal, in the base shape and in each morph target."""
    positions = streams["positions"]
    by_corner = _face_normals(positions, indices)
    if "morph_targets" not in streams:
        shared = np.tile(np.array([0, 1, 0], np.float32), (len(positions), 1))
        shared[indices] = by_corner
        if np.abs(shared[indices] - by_corner).max() < 1e-5:
            streams["normals"] = shared
            return indices
    targets = streams.get("morph_targets", ())
    turned = [_face_normals(positions + target, indices) - by_corner for target in targets]
    _keep(streams, indices)
    streams["normals"] = by_corner
    if turned:
        streams["morph_normal_targets"] = np.stack(turned)
    return np.arange(len(indices), dtype=np.uint32)


def add_tangents(streams: Streams, indices: Array, uv_name: str) -> Array:
    """Point tangents along +U. Vertices on a seam between mirrored halves are split.

    V runs down an image and a normal map's green points up, so the bitangent,
    `cross(normal, tangent) * w`, runs along -V.
    """
    corners = streams["positions"][indices].astype(np.float64).reshape(-1, 3, 3)
    uv = streams[uv_name][indices].astype(np.float64).reshape(-1, 3, 2)
    normals = _unit(streams["normals"][indices].astype(np.float64)).reshape(-1, 3, 3)
    edge1, edge2 = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    step1, step2 = uv[:, 1] - uv[:, 0], uv[:, 2] - uv[:, 0]
    side = np.sign(step1[:, :1] * step2[:, 1:] - step2[:, :1] * step1[:, 1:])
    along_u = ((edge1 * step2[:, 1:] - edge2 * step1[:, 1:]) * side)[:, None]
    along_v = ((edge2 * step1[:, :1] - edge1 * step2[:, :1]) * side)[:, None]
    tangents = _unit(along_u - normals * _dot(normals, along_u)[..., None])
    mirrored = (_dot(np.cross(normals, tangents), along_v) > 0).ravel()
    onward = _unit(np.roll(corners, -1, axis=1) - corners)
    angles = np.arccos(np.clip(-_dot(onward, np.roll(onward, 1, axis=1)), -1, 1))
    weighted = (tangents * angles[..., None]).reshape(-1, 3)

    count = len(streams["positions"])
    flipped, plain = np.zeros((2, count), bool)
    flipped[indices[mirrored]] = True
    plain[indices[~mirrored & weighted.any(axis=1)]] = True
    seam = np.flatnonzero(flipped & plain)
    if len(seam):
        twin = np.arange(count, dtype=np.uint32)
        twin[seam] = count + np.arange(len(seam))
        indices = np.where(mirrored, twin[indices], indices)
        _keep(streams, np.concatenate([np.arange(count), seam]))
        flipped = np.concatenate([flipped & ~plain, np.ones(len(seam), bool)])
    sums = np.stack([np.bincount(indices, axis, len(flipped)) for axis in weighted.T], axis=1)
    unmapped = _dot(sums, sums) < 1e-20
    lone = streams["normals"][unmapped]
    sums[unmapped] = np.cross(np.eye(3)[np.abs(lone).argmin(axis=1)], lone)
    streams["tangents"] = np.column_stack([_unit(sums), 1 - 2 * flipped]).astype(np.float32)
    return indices
