"""Voxel instances as a source of copies. A model is meshed once, and its mesh is freed with it."""

from functools import cached_property, partial
from typing import Any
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

from ..animation import ShownFrame
from ..components import VoxelInstance
from ..meshing import BONE_BIT, QuadArrays, mesh_model
from ..model import Entity, EntityModel
from ..world import NO_ROLE
from ._quads import any_glow, palette_texels, quad_texels, voxel_program
from ._textures import texture_words, textures_of


class _Meshed:
    """A model's quads, roles and textures on the GPU, which all of its shapes share."""

    def __init__(self, model: EntityModel, uploads: Uploads) -> None:
        self.mesh = mesh_model(model)
        texels, textures = palette_texels(model.roles), textures_of(model.roles)
        self.glows, self.textured = any_glow(texels), bool(textures)
        shared = p3d.ShaderAttrib.make().set_shader_inputs(
            u_palette=Buffer.holding(uploads, texels).texture,
            u_anchor=p3d.LVecBase3f(*model.anchor),
        )
        if textures:
            images = Buffer.holding(uploads, texture_words(textures))
            shared = shared.set_shader_inputs(u_textures=images.texture)
        self.halves: list[tuple[Any, Any, bool]] = []  # geom, inputs, blended
        for quads, blended in ((self.mesh.opaque, False), (self.mesh.blended, True)):
            if len(quads):
                tiles = np.column_stack([quads.tile_ends, quads.tile_origins]).reshape(-1, 2)
                words = Buffer.holding(
                    uploads, np.concatenate([quad_texels(quads, blended), tiles])
                )
                inputs = shared.set_shader_inputs(
                    u_quads=words.texture, u_tiles=p3d.LVecBase2i(len(quads), len(quads.tile_ends))
                )
                self.halves.append((vertexless_geom(6 * len(quads)), inputs, blended))

    @cached_property
    def quads(self) -> QuadArrays:
        return self.mesh.unpack()


_RESIDENT: WeakKeyDictionary[EntityModel, _Meshed] = WeakKeyDictionary()


class VoxelShape(Shape):
    """Its own space has the anchor at the origin, which is also a rigged model's bind space."""

    def __init__(self, model: EntityModel, uploads: Uploads, *, ghost: bool, rigged: bool) -> None:
        if model not in _RESIDENT:
            _RESIDENT[model] = _Meshed(model, uploads)
        meshed = self._meshed = _RESIDENT[model]
        self._anchor, self._ghost = np.array(model.anchor, float), ghost
        self.extent = Extent(-self._anchor, model.size - self._anchor)
        self.sphere, self.glows = (*self.extent.center, self.extent.radius), meshed.glows

        def part(geom: Any, inputs: Any, clear: bool) -> Part:
            blended = clear or ghost
            program = voxel_program(
                blended=blended, textured=meshed.textured, copies=True, rigged=rigged, ghost=ghost
            )
            return Part(geom, program, inputs, blended, double_sided=clear)

        self.parts = [part(*half) for half in meshed.halves]
        if rigged and self.parts:
            bones = (meshed.quads.value >> BONE_BIT).repeat(4)
            points = meshed.quads.corners.reshape(-1, 3) - self._anchor
            self.joint_spheres = joint_spheres(points, bones)
            self.joint_count = int(bones.max()) + 1

    def _matrices(self, copy: Placed) -> tuple[Floats, np.ndarray]:
        """Return the copy's matrices, and which one places each quad."""
        if copy.joints is None:
            return copy.matrix[None], np.zeros(len(self._meshed.mesh), np.intp)
        return copy.joints, self._meshed.quads.value >> BONE_BIT

    def posed_points(self, copy: Placed) -> Floats:
        matrices, which = self._matrices(copy)
        points = np.einsum(
            "nij,nkj->nki", matrices[which, :3, :3], self._meshed.quads.corners - self._anchor
        )
        return (points + matrices[which, None, :3, 3]).reshape(-1, 3)

    def cast(
        self, copy: Placed, origin: Floats, direction: Floats, near: float, far: float
    ) -> tuple[float, Floats] | None:
        if self._ghost:
            return None
        matrices, which = self._matrices(copy)
        if not len(which) or not np.linalg.det(matrices).all():
            return None
        quads, inverses = self._meshed.quads, np.linalg.inv(matrices)[:, :3]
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


def instance_source(uploads: Uploads) -> Source:
    def level(model: EntityModel, distance: float, *, ghost: bool, rigged: bool = False) -> Level:
        make = partial(VoxelShape, model, uploads, ghost=ghost, rigged=rigged)
        return (model, ghost, rigged), make, distance

    def levels(
        instance: VoxelInstance, coarser: LevelsOfDetail | None, frame: ShownFrame | None
    ) -> list[Level]:
        model, ghost = (frame or instance.entity).model, instance.ghost
        if not all(model.size):
            return []
        found = [level(model, 0.0, ghost=ghost, rigged=model.bones is not None)]
        for entity, distance in coarser.levels if coarser else ():
            if not isinstance(entity, Entity):
                raise TypeError(
                    f"A voxel instance's level of detail must be an Entity, not {entity!r:.60}"
                )
            found.append(level(entity.model, distance, ghost=ghost))
        return found

    def one_voxel() -> Shape:
        model = EntityModel((1, 1, 1), np.ones(1, np.uint8), (0, 0, 0), [NO_ROLE])
        return VoxelShape(model, uploads, ghost=False, rigged=False)

    keys = (VoxelInstance, LevelsOfDetail, ShownFrame)
    return Source((VoxelInstance,), keys, levels, (one_voxel,))
