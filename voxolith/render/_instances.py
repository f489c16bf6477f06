"""Voxel instances as a source of copies. A model is meshed once, and its mesh is freed with it."""

from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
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
from ._block_looks import BlockClock, any_moves, look_words, looks_of
from ._faces import cast_at_faces, face_table, faces_glow
from ._quads import any_glow, palette_texels, voxel_program
from ._streams import Kind, streams_of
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
        looks = looks_of(model.roles)
        self.has_looks, self.moves = bool(looks), any_moves(looks)
        self.sway = max((look.sway for look in looks.values()), default=0.0)
        if looks:
            words = Buffer.holding(uploads, look_words(looks))
            shared = shared.set_shader_inputs(u_block_looks=words.texture)
        self.draws: list[tuple[Any, Any, Kind]] = []  # geom, inputs, kind
        for kind, records, tile_origins, tile_ends in streams_of(self.mesh):
            tiles = np.zeros((2 * len(tile_ends), records.shape[1]), np.int32)
            tiles[:, :2] = np.column_stack([tile_ends, tile_origins]).reshape(-1, 2)
            words = Buffer.holding(uploads, np.concatenate([records, tiles]))
            inputs = shared.set_shader_inputs(
                u_quads=words.texture, u_tiles=p3d.LVecBase2i(len(records), len(tile_ends))
            )
            if kind.faces and (tables := self.mesh.tables) is not None:
                inputs = inputs.set_shader_inputs(u_faces=face_table(tables, uploads))
                self.glows |= faces_glow(tables, records)
            self.draws.append((vertexless_geom(6 * len(records)), inputs, kind))

    @cached_property
    def quads(self) -> QuadArrays:
        return self.mesh.unpack()

    @cached_property
    def outlines(self) -> tuple[Floats, NDArray[np.int32]]:
        """The (n, 4, 3) corners and the bones of the quads, then of the faces of shaped blocks."""
        corners, values = self.quads.corners.astype(float), self.quads.value
        if self.mesh.tables is not None:
            faces = self.mesh.unpack_faces()
            corners = np.concatenate([corners, faces.corners])
            values = np.concatenate([values, faces.value])
        return corners, values >> BONE_BIT


_RESIDENT: WeakKeyDictionary[EntityModel, _Meshed] = WeakKeyDictionary()


class VoxelShape(Shape):
    """Its own space has the anchor at the origin, which is also a rigged model's bind space."""

    def __init__(
        self, model: EntityModel, uploads: Uploads, clock: BlockClock, *, ghost: bool, rigged: bool
    ) -> None:
        if model not in _RESIDENT:
            _RESIDENT[model] = _Meshed(model, uploads)
        meshed = self._meshed = _RESIDENT[model]
        self._anchor, self._ghost = np.array(model.anchor, float), ghost
        self.extent = Extent(-self._anchor, model.size - self._anchor)
        self.sphere = (*self.extent.center, self.extent.radius + 2 * meshed.sway)
        self.glows = meshed.glows
        self._clock, self.is_scripted = clock, meshed.moves and bool(meshed.draws)

        def part(geom: Any, inputs: Any, kind: Kind) -> Part:
            blended = kind.blended or ghost
            program = voxel_program(
                blended=blended,
                textured=meshed.textured,
                blocks=meshed.has_looks,
                faces=kind.faces,
                copies=True,
                rigged=rigged,
                ghost=ghost,
            )
            return Part(geom, program, inputs, blended, double_sided=kind.blended)

        self.parts = [part(*draw) for draw in meshed.draws]
        if rigged and self.parts:
            corners, bones = meshed.outlines
            points = corners.reshape(-1, 3) - self._anchor
            self.joint_spheres = joint_spheres(points, bones.repeat(4))
            self.joint_count = int(bones.max()) + 1

    def sync_script(self) -> None:
        self._clock.tick()

    def _matrices(self, copy: Placed) -> tuple[Floats, np.ndarray]:
        """Return the copy's matrices, and which one places each quad and then each face."""
        if copy.joints is None:
            return copy.matrix[None], np.zeros(len(self._meshed.mesh), np.intp)
        return copy.joints, self._meshed.outlines[1]

    def posed_points(self, copy: Placed) -> Floats:
        matrices, which = self._matrices(copy)
        corners = self._meshed.outlines[0] - self._anchor
        points = np.einsum("nij,nkj->nki", matrices[which, :3, :3], corners)
        return (points + matrices[which, None, :3, 3]).reshape(-1, 3)

    def cast(
        self, copy: Placed, origin: Floats, direction: Floats, near: float, far: float
    ) -> tuple[float, Floats] | None:
        if self._ghost:
            return None
        matrices, which = self._matrices(copy)
        if not len(which) or not np.linalg.det(matrices).all():
            return None
        inverses, count = np.linalg.inv(matrices)[:, :3], len(self._meshed.quads.face)
        starts, ways = inverses @ (*origin, 1) + self._anchor, inverses @ (*direction, 0)
        nearest = self._cast_at_quads(which[:count], starts, ways, near, far)
        if count < len(which):
            corners, rest = self._meshed.outlines[0][count:], which[count:]
            far = far if nearest is None else nearest[0]
            if hit := cast_at_faces(corners, starts[rest], ways[rest], near, far):
                nearest = hit[0], hit[1], rest[hit[2]]
        if nearest is None:
            return None
        distance, own_normal, matrix = nearest
        normal = own_normal @ inverses[matrix, :, :3]
        return distance, normal / np.linalg.norm(normal)

    def _cast_at_quads(
        self, which: np.ndarray, starts: Floats, ways: Floats, near: float, far: float
    ) -> tuple[float, Floats, int] | None:
        """Return the distance, the normal in the model, and the matrix that places the quad."""
        quads = self._meshed.quads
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
        return (
            float(distances[first]),
            np.eye(3)[axis[first]] * outward[facing[first]],
            which[first],
        )


def instance_source(uploads: Uploads, clock: BlockClock) -> Source:
    def level(model: EntityModel, distance: float, *, ghost: bool, rigged: bool = False) -> Level:
        make = partial(VoxelShape, model, uploads, clock, ghost=ghost, rigged=rigged)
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
        return VoxelShape(model, uploads, clock, ghost=False, rigged=False)

    keys = (VoxelInstance, LevelsOfDetail, ShownFrame)
    return Source((VoxelInstance,), keys, levels, (one_voxel,))
