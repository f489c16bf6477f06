"""Draws the brick world, with a node for each chunk that has a surface."""

from collections.abc import Callable
from typing import Any

import numpy as np
from panda3d import core as p3d

from tecs.gfx import Extent
from tecs.panda.plugins import (
    Buffer,
    Hit,
    Layer,
    Program,
    Ray,
    Stage,
    View,
    geom_node,
    report_as,
    vertexless_geom,
)

from .. import components
from ..meshing import ChunkMesher, VoxelMesh
from ..world import CHUNK, LIMIT, BrickWorld, Palette
from ._palette import PaletteBuffers
from ._quads import quad_texels, voxel_program
from ._streamed import StreamedChunks
from ._textures import textures_of

Key = tuple[int, int, int]
_REGION = 2  # chunks are grouped 2 ** this to a side, so that Panda3D culls many at once


def _bounds(key: Key) -> Any:
    """Return a chunk's box about its middle, a little larger by an amount of its own.

    Chunks are sorted by the centres of these, so no two tie, and where their faces meet in a pixel
    the same one wins on every run.
    """
    spare = (key[0] * 2**0.5 + key[1] * 3**0.5 + key[2] * 5**0.5) % 1
    return p3d.BoundingBox((-CHUNK / 2,) * 3, tuple(CHUNK / 2 + spare * k for k in (0.3, 0.5, 0.7)))


class Chunks(Layer):
    """The nodes stand at the middles of their chunks, which is where blended ones are sorted."""

    def __init__(self, stage: Stage, voxels: Callable[[], BrickWorld]) -> None:
        self._stage, self._source = stage, voxels
        self._root = stage.root.attach_new_node("chunks")
        self._palette = PaletteBuffers(stage, self._root)
        components.plugin(stage.world)
        self._marker = stage.world.resources[components.VoxelsEntity]
        self._streamed = StreamedChunks(stage.world, lambda: self.mesher)
        self._entity, self._hidden = 0, False
        self._voxels: BrickWorld | None = None
        self._nodes: dict[Key, dict[bool, Any]] = {}  # by whether they are blended
        self._regions: dict[Key, Any] = {}
        self._blended: set[Key] = set()
        self._origin = stage.origin
        self._casters: Extent | None = None

    @property
    def mesher(self) -> ChunkMesher:
        """The mesher of the world that is being drawn."""
        if (voxels := self._source()) is not self._voxels:
            self.close()
            for key in list(self._nodes):
                self._replace(key, None)
            self._voxels, self._mesher = voxels, ChunkMesher(voxels)
        return self._mesher

    @property
    def entity(self) -> int:
        """The id that stands for the world's voxels. It is spawned when first needed."""
        if (entity := self._marker.find()) != self._entity:
            self._entity = entity
            report_as(self._root, entity)
        return self._entity

    def sync(self, view: View, *, settle: bool) -> None:
        mesher, palette = self.mesher, self._source().palette
        if self._stage.origin is not self._origin:
            self._origin = self._stage.origin
            for region, node in self._regions.items():
                self._place(region, node)
        self._streamed.follow(view.eye.tolist())
        for key, mesh in mesher.update(view.eye, wait=settle):
            self._replace(key, mesh)
        self.transparent_depth, self.opaque = bool(self._blended), not self._blended
        if not self._nodes:
            return
        if self._palette.is_behind(palette):
            self._follow(palette)
        if (hidden := bool(self.entity) and self._marker.is_hidden) != self._hidden:
            self._hidden = hidden
            (self._root.hide if hidden else self._root.show)()

    def _follow(self, palette: Palette) -> None:
        was_textured = self._palette.textured
        self._palette.follow(palette)
        self.glows = self._palette.glows
        if self._palette.textured != was_textured:
            for nodes in self._nodes.values():
                for blended, node in nodes.items():
                    self._assign_program(node, blended)

    def _assign_program(self, node: Any, blended: bool) -> None:
        program = voxel_program(blended=blended, textured=self._palette.textured)
        self._stage.assign_program(node, program, blended=blended)
        if blended:
            self._stage.add_to_transparent_depth(node)
        else:
            self._stage.add_to_scenery(node)

    def _place(self, region: Key, node: Any) -> None:
        node.set_pos(*(np.multiply(region, CHUNK << _REGION, dtype=float) - self._origin))

    def _replace(self, key: Key, mesh: VoxelMesh | None) -> None:
        region = (key[0] >> _REGION, key[1] >> _REGION, key[2] >> _REGION)
        if (key in self._nodes) != (mesh is not None):
            self._casters = None
        for node in self._nodes.pop(key, {}).values():
            node.remove_node()
        self._blended.discard(key)
        if mesh is None:
            if region in self._regions and not self._regions[region].get_num_children():
                self._regions.pop(region).remove_node()
            return
        if region not in self._regions:
            self._regions[region] = self._root.attach_new_node("region")
            self._regions[region].node().set_bounds_type(p3d.BoundingVolume.BT_box)
            self._place(region, self._regions[region])
        middle = [(part % (1 << _REGION) + 0.5) * CHUNK for part in key]
        nodes = self._nodes[key] = {}
        for quads, blended in ((mesh.opaque, False), (mesh.blended, True)):
            if len(quads):
                node = geom_node(
                    self._regions[region], vertexless_geom(6 * len(quads), _bounds(key))
                )
                node.set_pos(*middle)
                words = Buffer.holding(self._stage.uploads, quad_texels(quads, blended))
                node.set_shader_input("u_quads", words.texture)
                self._assign_program(node, blended)
                nodes[blended] = node
                if blended:
                    node.set_two_sided(True)  # the shader keeps back faces of liquids only
                    self._blended.add(key)

    def programs(self) -> list[Program]:
        textured = bool(textures_of(self._source().palette.roles))
        return [voxel_program(blended=blended, textured=textured) for blended in (False, True)]

    def extent(self) -> Extent | None:
        box = None if self._hidden else self._source().bounds()
        return None if box is None else Extent(np.array(box.lo, float), np.array(box.hi, float))

    def caster_extent(self) -> Extent | None:
        if self._hidden or not self._nodes:
            return None
        if self._casters is None:
            keys = np.array(list(self._nodes), float)
            self._casters = Extent(keys.min(axis=0) * CHUNK, (keys.max(axis=0) + 1) * CHUNK)
        return self._casters

    def cast(self, ray: Ray) -> Hit | None:
        start = ray.origin + ray.direction * ray.near
        voxels = self._source()
        if self._hidden or np.abs(start).max() >= LIMIT:
            return None
        inside = voxels.get(*np.floor(start).astype(int).tolist())
        liquids = not inside or voxels.palette.solid[inside]  # a diver looks through the water
        found = voxels.raycast(start, ray.direction, ray.far - ray.near, liquids=bool(liquids))
        if found is None:
            return None
        position, normal = start + ray.direction * found.distance, np.array(found.normal, float)
        return Hit(self.entity, position, normal, ray.near + found.distance, cell=found.cell)

    def close(self) -> None:
        if self._voxels is not None:
            self._mesher.close()
