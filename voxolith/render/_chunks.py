"""Draws the brick world, with a node for each chunk that has a surface."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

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
from ._block_looks import BlockClock, looks_of
from ._faces import face_table, faces_glow
from ._outline import OUTLINE_PROGRAM, Outline
from ._palette import PaletteBuffers
from ._quads import voxel_program
from ._streamed import StreamedChunks
from ._streams import Kind, streams_of
from ._textures import textures_of

if TYPE_CHECKING:
    from .light import VolumeFeed

Key = tuple[int, int, int]
_REGION = 2  # chunks are grouped 2 ** this to a side, so that Panda3D culls many at once
_MOST_SWAY = 1.0  # in cells, at the top of a plant that is two high


def _bounds(key: Key, margin: float = 0.0) -> Any:
    """Return a chunk's box about its middle, a little larger by an amount of its own.

    Chunks are sorted by the centres of these, so no two tie, and where their faces meet in a pixel
    the same one wins on every run.
    """
    spare = (key[0] * 2**0.5 + key[1] * 3**0.5 + key[2] * 5**0.5) % 1
    half = CHUNK / 2 + margin
    return p3d.BoundingBox((-half,) * 3, tuple(half + spare * k for k in (0.3, 0.5, 0.7)))


def _holds_liquid(palette: Palette, value: int) -> bool:
    tables = palette.block_tables
    if tables is not None and tables.block[value]:
        return bool(tables.liquids.liquid[value])
    return bool(value) and not palette.solid[value]


class Chunks(Layer):
    """The nodes stand at the middles of their chunks, which is where blended ones are sorted."""

    def __init__(self, stage: Stage, voxels: Callable[[], BrickWorld]) -> None:
        self._stage, self._source = stage, voxels
        self._root = stage.root.attach_new_node("chunks")
        self._palette = PaletteBuffers(stage, self._root)
        self.clock = BlockClock(stage)
        self._outline = Outline(stage, self._root)
        components.plugin(stage.world)
        self._marker = stage.world.resources[components.VoxelsEntity]
        self._streamed = StreamedChunks(stage.world, lambda: self.mesher)
        self._entity, self._hidden = 0, False
        self._voxels: BrickWorld | None = None
        self._nodes: dict[Key, dict[Kind, Any]] = {}
        self._regions: dict[Key, Any] = {}
        self._blended: set[Key] = set()
        self._glowing: set[Key] = set()  # those with shapes that have glowing parts
        self._origin = stage.origin
        self._casters: Extent | None = None
        self._feed: VolumeFeed | None = None
        stage.volume.has_obstacles = True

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
        self._streamed.follow(view.perspective.eye.tolist())
        if self._feed is None and not self._hidden:
            self._start_feed()  # now, so that the mesher's workers light what they mesh
        for key, mesh in mesher.update(view.perspective.eye, wait=settle):
            self._replace(key, mesh)
        self.transparent_depth, self.opaque = bool(self._blended), not self._blended
        self._outline.sync(self._source())
        if self._nodes:
            self._sync_looks(palette)
        if self._hidden:  # and so they darken nothing
            self._stop_feed()
        elif self._feed is None:
            self._start_feed()
        if self._feed is not None:
            self._feed.sync(view.perspective.eye.tolist(), self._streamed.may_draw, settle=settle)
            self._stage.volume.drawn_radius = self._streamed.radius

    def _start_feed(self) -> None:
        voxels, volume = self._source(), self._stage.volume
        if voxels.light is not None or len(volume.occluded_lights):
            from .light import VolumeFeed

            self._feed = VolumeFeed(volume, voxels, self._nodes.keys())
            self._mesher.on_meshed = self._feed.prepare

    def _stop_feed(self) -> None:
        if self._feed is not None:
            self._feed.close()
            self._feed = self._mesher.on_meshed = None

    def _sync_looks(self, palette: Palette) -> None:
        if self._palette.is_behind(palette):
            self._follow(palette)
        self.glows = self._palette.glows or bool(self._glowing)
        if self._palette.moves:
            self.clock.tick()
        if (hidden := bool(self.entity) and self._marker.is_hidden) != self._hidden:
            self._hidden = hidden
            (self._root.hide if hidden else self._root.show)()

    def _follow(self, palette: Palette) -> None:
        before = self._palette.textured, self._palette.has_looks
        self._palette.follow(palette)
        if (self._palette.textured, self._palette.has_looks) != before:
            for nodes in self._nodes.values():
                for kind, node in nodes.items():
                    self._assign_program(node, kind)

    def _assign_program(self, node: Any, kind: Kind) -> None:
        palette, blended = self._palette, kind.blended
        program = voxel_program(
            blended=blended, textured=palette.textured, blocks=palette.has_looks, faces=kind.faces
        )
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
            if self._feed is not None:
                self._feed.note(key, is_shown=mesh is not None)
        for node in self._nodes.pop(key, {}).values():
            node.remove_node()
        self._blended.discard(key)
        self._glowing.discard(key)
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
        for stream in streams_of(mesh):
            kind = stream.kind
            bounds = _bounds(key, _MOST_SWAY if kind.faces else 0.0)
            node = geom_node(self._regions[region], vertexless_geom(6 * len(stream.texels), bounds))
            node.set_pos(*middle)
            words = Buffer.holding(self._stage.uploads, stream.texels)
            node.set_shader_input("u_quads", words.texture)
            if kind.faces and mesh.tables is not None:
                node.set_shader_input("u_faces", face_table(mesh.tables, self._stage.uploads))
                if faces_glow(mesh.tables, stream.texels):
                    self._glowing.add(key)
            self._assign_program(node, kind)
            nodes[kind] = node
            if kind.blended:
                node.set_two_sided(True)  # the shader keeps back faces of liquids only
                self._blended.add(key)

    def programs(self) -> list[Program]:
        palette = self._source().palette
        textured, blocks = bool(textures_of(palette.roles)), bool(looks_of(palette.roles))
        kinds = [Kind(blended=False, faces=False), Kind(blended=True, faces=palette.has_blocks)]
        if palette.has_blocks:
            kinds.append(Kind(blended=False, faces=True))
        programs = [
            voxel_program(blended=kind.blended, textured=textured, blocks=blocks, faces=kind.faces)
            for kind in kinds
        ]
        return [*programs, OUTLINE_PROGRAM] if palette.has_blocks else programs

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
        liquids = not _holds_liquid(voxels.palette, inside)  # a diver looks through the water
        found = voxels.raycast(start, ray.direction, ray.far - ray.near, liquids=liquids)
        if found is None:
            return None
        position, normal = start + ray.direction * found.distance, np.array(found.normal, float)
        return Hit(self.entity, position, normal, ray.near + found.distance, cell=found.cell)

    def close(self) -> None:
        if self._voxels is not None:
            self._mesher.close()
            self._stop_feed()
