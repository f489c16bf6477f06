"""Spheres that hold a mesh in every pose, found from the range of the keys without sampling."""

import numpy as np

from ...support import quaternion
from .._mesh import Bounds3D, Mesh
from ._rig import Array, Rig, Skin

_MARGIN = 1 + 1e-5  # for rounding to float32


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors, dtype=np.float64))


class Reach:
    """How far each node can go, in the model's space. The last row is the root's.

    Node n takes a point p to within `slack[n] + swing[n] * |p|` of `fixed[n] @ p`, and never
    lengthens a vector by more than `stretch[n]`. A node that no clip moves has no slack or swing,
    unless it is among those that code has `turned`.
    """

    def __init__(self, rig: Rig, turned: tuple[int, ...] = ()) -> None:
        self._rig = rig
        rest, count = rig.skeleton.rest, len(rig.skeleton)
        local = quaternion.affine(rest[:, :3], rest[:, 3:7], rest[:, 7:])
        self._fixed = np.tile(np.eye(4), (count + 1, 1, 1))
        self._slack, self._swing = np.zeros((2, count + 1))
        self._stretch = np.ones(count + 1)
        for node, parent in enumerate(rig.skeleton.parents.tolist()):
            moves = rig.hull(node, "translation")
            middle = local[node, :3, 3] = (moves.min(axis=0) + moves.max(axis=0)) / 2
            size = np.abs(rig.hull(node, "scale")).max()
            self._stretch[node] = self._stretch[parent] * size
            wander = self._stretch[parent] * _lengths(moves - middle).max()
            self._slack[node] = (
                self._slack[parent] + self._swing[parent] * _lengths(middle) + wander
            )
            animated = any(rig.is_animated(node, path) for path in ("rotation", "scale"))
            if self._swing[parent] or animated or node in turned:
                self._swing[node], local[node, :3, :3] = self._stretch[node], 0
            self._fixed[node] = self._fixed[parent] @ local[node]

    def rigid(self, mesh: Mesh, morph: int | None) -> Bounds3D:
        """Return a sphere in the mesh's own space."""
        if morph is None:
            return Bounds3D(mesh.extent.center, mesh.bounds.radius * _MARGIN)
        return _sphere(*self._morphed(mesh, morph))

    def skinned(self, mesh: Mesh, morph: int | None, skin: Skin) -> Bounds3D:
        """Return a sphere in the model's space. A vertex lies among its joints' images of it."""
        assert mesh.joints is not None and mesh.weights is not None
        points, spread = self._morphed(mesh, morph)
        vertices, places = np.nonzero(mesh.weights)
        joints = mesh.joints[vertices, places]
        binds, nodes = skin.inverse_binds[joints], skin.joints[joints]
        local = np.einsum("nij,nj->ni", binds[..., :3], points[vertices]) + binds[..., 3]
        fixed = self._fixed[nodes, :3]
        growth = np.linalg.norm(skin.inverse_binds[..., :3], 2, axis=(1, 2))[joints]
        radii = self._slack[nodes] + self._swing[nodes] * _lengths(local)
        radii += self._stretch[nodes] * growth * spread[vertices]
        return _sphere(np.einsum("nij,nj->ni", fixed[..., :3], local) + fixed[..., 3], radii)

    def _morphed(self, mesh: Mesh, morph: int | None) -> tuple[Array, Array]:
        """Return the middle of each vertex's travel, and how far it can stray from there."""
        points, spread = mesh.positions.astype(np.float64), np.zeros(len(mesh.positions))
        if morph is not None and mesh.morph_targets is not None:
            weights = self._rig.hull(morph, "weights")
            ranges = zip(weights.min(axis=0), weights.max(axis=0), mesh.morph_targets, strict=False)
            for low, high, target in ranges:
                points += target * ((low + high) / 2)
                spread += _lengths(target) * ((high - low) / 2)
        return points, spread


def _sphere(centers: Array, radii: Array) -> Bounds3D:
    low, high = (centers - radii[:, None]).min(axis=0), (centers + radii[:, None]).max(axis=0)
    limit = np.finfo(np.float32).max
    center = np.nan_to_num((low + high) / 2).clip(-limit, limit).astype(np.float32)
    radius = (_lengths(centers - center) + radii).max() * _MARGIN
    return Bounds3D(center, float(np.fmin(radius, limit)))
