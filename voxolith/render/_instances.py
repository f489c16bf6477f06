"""Voxel instances as a source of copies. A model is meshed once, and its mesh is freed with it."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from panda3d import core as p3d

from tecs.gfx import Extent, LevelsOfDetail
from tecs.panda.plugins import (
    Buffer,
    Floats,
    Level,
    Part,
    Placed,
    Shape,
    Source,
    Uploads,
    joint_spheres,
    vertexless_geom,
)

from ..components import VoxelInstance
from ..meshing import QuadArrays, Quads, mesh_model
from ..model import Entity, EntityModel
from ._quads import any_glow, palette_texels, voxel_program


class VoxelShape(Shape):
    """Its own space has the anchor at the origin, which is also a rigged model's bind space."""

    def __init__(self, model: EntityModel, uploads: Uploads) -> None:
        self._mesh, self._anchor = mesh_model(model), np.array(model.anchor, float)
        self.extent = Extent(-self._anchor, model.size - self._anchor)
        self.sphere = (*self.extent.center, self.extent.radius)
        texels, rigged = palette_texels(model.roles), model.bones is not None
        self.glows = any_glow(texels)
        shared = p3d.ShaderAttrib.make().set_shader_inputs(
            u_palette=Buffer.holding(uploads, texels).texture,
            u_anchor=p3d.LVecBase3f(*model.anchor),
        )

        def part(quads: Quads, blended: bool) -> Part:
            tiles = np.column_stack([quads.tile_ends, quads.tile_origins]).reshape(-1, 2)
            words = Buffer.holding(uploads, np.concatenate([quads.words.view(np.int32), tiles]))
            inputs = shared.set_shader_inputs(
                u_quads=words.texture, u_tiles=p3d.LVecBase2i(len(quads), len(quads.tile_ends))
            )
            program = voxel_program(blended=blended, copies=True, rigged=rigged)
            return Part(vertexless_geom(6 * len(quads)), program, inputs, blended)

        halves = ((self._mesh.opaque, False), (self._mesh.blended, True))
        self.parts = [part(quads, blended) for quads, blended in halves if len(quads)]
        if rigged and self.parts:
            bones = (self._quads.value >> 8).repeat(4)
            self.joint_spheres = joint_spheres(
                self._quads.corners.reshape(-1, 3) - self._anchor, bones
            )
            self.joint_count = int(bones.max()) + 1

    @cached_property
    def _quads(self) -> QuadArrays:
        return self._mesh.unpack()

    def _matrices(self, copy: Placed) -> tuple[Floats, np.ndarray]:
        """Return the copy's matrices, and which one places each quad."""
        if copy.joints is None:
            return copy.matrix[None], np.zeros(len(self._mesh), np.intp)
        return copy.joints, self._quads.value >> 8

    def posed_points(self, copy: Placed) -> Floats:
        matrices, which = self._matrices(copy)
        points = np.einsum(
            "nij,nkj->nki", matrices[which, :3, :3], self._quads.corners - self._anchor
        )
        return (points + matrices[which, None, :3, 3]).reshape(-1, 3)

    def cast(
        self, copy: Placed, origin: Floats, direction: Floats, near: float, far: float
    ) -> tuple[float, Floats] | None:
        matrices, which = self._matrices(copy)
        if not len(which) or not np.linalg.det(matrices).all():
            return None
        quads, inverses = self._quads, np.linalg.inv(matrices)[:, :3]
        starts, ways = inverses @ (*origin, 1) + self._anchor, inverses @ (*direction, 0)
        axis, outward = quads.face >> 1, 1 - 2 * (quads.face & 1)
        facing = np.flatnonzero(ways[which, axis] * outward < 0)
        which, axis, rows = which[facing], axis[facing], np.arange(len(facing))
        lo, hi = quads.corners[facing, 0], quads.corners[facing, 3]
        distances = (lo[rows, axis] - starts[which, axis]) / ways[which, axis]
        points = starts[which] + ways[which] * distances[:, None]
        inside = ((points >= lo - 1e-6) & (points <= hi + 1e-6)).all(axis=1)
        met = np.flatnonzero(inside & (distances >= near) & (distances <= far))
        if not len(met):
            return None
        first = met[distances[met].argmin()]
        normal = inverses[which[first], axis[first], :3] * outward[facing[first]]
        return float(distances[first]), normal / np.linalg.norm(normal)


_RESIDENT: WeakKeyDictionary[EntityModel, VoxelShape] = WeakKeyDictionary()


def instance_source(uploads: Uploads) -> Source:
    def level(entity: Entity, distance: float) -> Level:
        if not isinstance(entity, Entity):
            raise TypeError(
                f"A voxel instance's level of detail must be an Entity, not {entity!r:.60}"
            )
        model = entity.model

        def make() -> Shape:
            if model not in _RESIDENT:
                _RESIDENT[model] = VoxelShape(model, uploads)
            return _RESIDENT[model]

        return model, make, distance

    def levels(instance: VoxelInstance, coarser: LevelsOfDetail | None) -> list[Level]:
        if not all(instance.entity.model.size):
            return []
        return [
            level(*pair) for pair in ((instance.entity, 0.0), *(coarser.levels if coarser else ()))
        ]

    return Source((VoxelInstance,), (VoxelInstance, LevelsOfDetail), levels)
