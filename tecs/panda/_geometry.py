"""A `Mesh` on the GPU. It is freed once nothing draws it; a model's is freed with the mesh."""

from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary, finalize

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ..gfx import Mesh
from ._buffers import Buffer, Uploads

_ENUMS = p3d.GeomEnums
_PRIMITIVES = {"triangles": p3d.GeomTriangles, "lines": p3d.GeomLines, "points": p3d.GeomPoints}


def _geom(mesh: Mesh, uploads: Uploads) -> tuple[Any, list[Any]]:
    """Return the geom, and its vertex and index arrays."""
    skin = (
        (None, None)
        if mesh.joints is None or mesh.weights is None
        else (mesh.joints[:, :4], mesh.weights[:, :4])
    )
    streams = {
        "vertex": mesh.positions,
        "a_normal": mesh.normals,
        "a_tangent": mesh.tangents,
        "a_color": mesh.colors,
        "a_uv0": mesh.uv0,
        "a_uv1": mesh.uv1,
        "a_joints": skin[0],
        "a_weights": skin[1],
    }
    present = {name: stream for name, stream in streams.items() if stream is not None}
    columns = p3d.GeomVertexArrayFormat()
    for name, stream in present.items():
        contents = _ENUMS.C_point if name == "vertex" else _ENUMS.C_other
        columns.add_column(name, stream.shape[1], _ENUMS.NT_float32, contents, column_alignment=4)
    data = p3d.GeomVertexData(
        mesh.name, p3d.GeomVertexFormat.register_format(columns), _ENUMS.UH_static
    )
    vertices = np.concatenate(list(present.values()), axis=1, dtype=np.float32)
    data.modify_array_handle(0).copy_data_from(vertices)
    primitive = _PRIMITIVES[mesh.mode](_ENUMS.UH_static)
    primitive.set_index_type(_ENUMS.NT_uint32)
    primitive.modify_vertices().modify_handle().copy_data_from(mesh.indices)
    uploads.total += vertices.nbytes + mesh.indices.nbytes
    arrays = [data.modify_array(0), primitive.modify_vertices()]
    geom = p3d.Geom(data)
    geom.add_primitive(primitive)
    geom.set_bounds(p3d.OmniBoundingVolume())
    return geom, arrays


def _texels(values: NDArray[Any] | None) -> NDArray[np.float32]:
    if values is None:
        return np.empty((0, 4), np.float32)
    texels = np.zeros((values.size // values.shape[-1], 4), np.float32)
    texels[:, : values.shape[-1]] = values.reshape(len(texels), -1)
    return texels


def _rings(mesh: Mesh) -> NDArray[np.float32]:
    """For each vertex its range of corners; then each corner's two neighbours in its triangle."""
    triangles, order = mesh.indices.reshape(-1, 3), np.argsort(mesh.indices, kind="stable")
    ends = np.bincount(mesh.indices, minlength=len(mesh.positions)).cumsum()
    others = triangles[:, [[1, 2], [2, 0], [0, 1]]].reshape(-1, 2)[order].ravel()
    ranges = _texels(np.column_stack([np.r_[0, ends[:-1]], ends]))
    return np.concatenate([ranges, _texels(np.column_stack([mesh.positions[others], others]))])


def _uv_bounds(mesh: Mesh) -> NDArray[np.float32]:
    """For each vertex, the lowest and then the highest of both UV sets over its triangles."""
    assert mesh.uv0 is not None
    uvs = np.hstack([mesh.uv0, mesh.uv0 if mesh.uv1 is None else mesh.uv1])
    corners = {"triangles": 3, "lines": 2, "points": 1}[mesh.mode]
    faces = uvs[mesh.indices.reshape(-1, corners).T]
    order = np.argsort(mesh.indices)
    used, starts = np.unique(mesh.indices[order], return_index=True)
    bounds = np.stack([uvs, uvs], axis=1)
    for side, extreme in enumerate((np.minimum, np.maximum)):
        bounds[used, side] = extreme.reduceat(extreme.reduce(faces)[order // corners], starts)
    return bounds.reshape(-1, 4)


def _release(arrays: list[Any]) -> None:
    """Free the buffers now: an idle pass holds on to all that it last drew."""
    for array in arrays:
        array.release_all()


def joint_spheres(points: NDArray[Any], joints: NDArray[Any]) -> NDArray[np.float32]:
    """Return (centre, radius, joint) around each joint's points, the joint with most first."""
    order = np.argsort(joints, kind="stable")
    used, starts, counts = np.unique(joints[order], return_index=True, return_counts=True)
    points = points[order]
    centers = (np.minimum.reduceat(points, starts) + np.maximum.reduceat(points, starts)) / 2
    distances = np.linalg.norm(points - centers.repeat(counts, axis=0), axis=1)
    spheres = np.column_stack([centers, np.maximum.reduceat(distances, starts), used])
    return spheres[np.argsort(-counts, kind="stable")].astype(np.float32)


class Geometry:
    """The vertex arrays, and a buffer texture for what does not fit in vertex attributes."""

    def __init__(self, mesh: Mesh, uploads: Uploads, rebuilds_normals: bool) -> None:
        self._plain = geometry_of(mesh, uploads) if rebuilds_normals else None
        self.geom: Any
        if self._plain is None:
            self.geom, arrays = _geom(mesh, uploads)
            finalize(self, _release, arrays).atexit = False
        else:
            self.geom = self._plain.geom
        self._uv_bounds: Any = None
        self.joint_spheres = np.empty((0, 5), np.float32)
        self.morph_reaches = np.empty(0, np.float32)
        further = None
        if mesh.joints is not None and mesh.weights is not None:
            vertex, place = mesh.weights.nonzero()
            self.joint_spheres = joint_spheres(mesh.positions[vertex], mesh.joints[vertex, place])
            sets = [
                array.reshape(len(array), -1, 4)[:, 1:] for array in (mesh.joints, mesh.weights)
            ]
            further = np.stack(sets).transpose(2, 0, 1, 3)
        if mesh.morph_targets is not None:
            self.morph_reaches = np.linalg.norm(mesh.morph_targets, axis=2).max(axis=1)
        self.further_sets = 0 if further is None else len(further)
        sources = (mesh.morph_targets, mesh.morph_normal_targets, mesh.morph_tangent_targets)
        blocks = [_texels(values) for values in (*sources, further if self.further_sets else None)]
        starts = np.cumsum([len(block) for block in blocks]).tolist()
        self.inputs: dict[str, Any] = {}
        if starts[-1]:
            texels = np.concatenate([*blocks, _rings(mesh)] if rebuilds_normals else blocks)
            counts = (len(mesh.positions), len(self.morph_reaches), self.further_sets)
            self.inputs = {
                "u_extra": Buffer.holding(uploads, texels).texture,
                "u_blocks": p3d.LVecBase4i(*starts),
                "u_counts": p3d.LVecBase3i(*counts),
            }

    def uv_bounds(self, mesh: Mesh, uploads: Uploads) -> Any:
        """Return the buffer texture that keeps pixel art within each face's tile."""
        if self._uv_bounds is None:
            self._uv_bounds = Buffer.holding(uploads, _uv_bounds(mesh)).texture
        return self._uv_bounds


_IN_USE: WeakKeyDictionary[Mesh, WeakValueDictionary[bool, Geometry]] = WeakKeyDictionary()
_RESIDENT: WeakKeyDictionary[Mesh, Geometry] = WeakKeyDictionary()


def geometry_of(mesh: Mesh, uploads: Uploads, rebuilds_normals: bool = False) -> Geometry:
    """Return the mesh's buffers, which last for as long as any caller holds them."""
    forms = _IN_USE.setdefault(mesh, WeakValueDictionary())
    geometry = forms.get(rebuilds_normals)
    if geometry is None:
        geometry = forms[rebuilds_normals] = Geometry(mesh, uploads, rebuilds_normals)
    return geometry


def keep_resident(mesh: Mesh, uploads: Uploads) -> Geometry:
    """Return the mesh's buffers, and keep them for as long as the mesh lives."""
    geometry = _RESIDENT[mesh] = geometry_of(mesh, uploads)
    return geometry
