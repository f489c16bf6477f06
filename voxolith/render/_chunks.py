"""Draws the brick world: meshes its chunks, and keeps them in a pool."""

from collections.abc import Callable, KeysView
from typing import TYPE_CHECKING, cast

import numpy as np
from panda3d import core as p3d

from tecs.gfx import Extent
from tecs.panda.plugins import Hit, Layer, Passes, Program, Ray, Stage, View, report_as
from tecs.support import compile_in_background

from .. import components
from ..meshing import ChunkMesher, VoxelMesh
from ..world import CHUNK, LIMIT, BrickWorld, Palette
from . import _caves, pool
from ._block_looks import BlockClock, looks_of
from ._caves import Caves, Cell, open_cell_of
from ._faces import face_table
from ._outline import OUTLINE_PROGRAM, Outline
from ._packing import ChunkLook, PackedMesh, pack
from ._palette import PaletteBuffers
from ._quads import voxel_program
from ._streamed import StreamedChunks
from ._streams import Kind
from ._textures import textures_of
from .pool import QuadPool, Style

if TYPE_CHECKING:
    from .light import VolumeFeed

Key = tuple[int, int, int]
_COMPACT_RADIUS = 128  # up to which all of a streamed world is cheaper to upload than to draw apart


def _warm_up() -> None:
    pool.warm_up()
    _caves.warm_up()


def _holds_liquid(palette: Palette, value: int) -> bool:
    tables = palette.block_tables
    if tables is not None and tables.block[value]:
        return bool(tables.liquids.liquid[value])
    return bool(value) and not palette.solid[value]


class Chunks(Layer):
    """The layer that draws the world's voxels. It is a resource of the `World`."""

    def __init__(self, stage: Stage, voxels: Callable[[], BrickWorld]) -> None:
        compile_in_background(_warm_up)
        stage.world.add_warm_up(_warm_up)
        stage.world.add_warm_up(pool.warm_up_occlusion)
        self._stage, self._source = stage, voxels
        self._root = stage.root.attach_new_node("chunks")
        self._palette = PaletteBuffers(stage, self._root)
        self.clock = BlockClock(stage)
        self._outline = Outline(stage, self._root)
        components.plugin(stage.world)
        self._marker = stage.world.resources[components.VoxelsEntity]
        self.streamed = StreamedChunks(stage.world, lambda: self.mesher)
        self._entity, self._hidden = 0, False
        self._voxels: BrickWorld | None = None
        self._pool, self._caves = QuadPool(stage, self._root, self._set_up), Caves()
        self.revision = 0  # grows whenever `shown` changes
        self._passes: Passes | None = None  # that the caves were last culled for,
        self._seen_from: Cell | None = None  # and the cell, if any
        self._rooms_changed = False
        self._blended: set[Key] = set()
        self._glowing: set[Key] = set()  # those with shapes that have glowing parts
        self._casters: tuple[int, object, Extent | None] = -1, None, None
        self._feed: VolumeFeed | None = None
        stage.volume.has_obstacles = True

    @property
    def culling(self) -> bool:
        """Whether to leave out faces that are out of view, point away, or are in hidden caves.

        The picture is the same either way.
        """
        return self._pool.culling

    @culling.setter
    def culling(self, culling: bool) -> None:
        if not isinstance(culling, bool):
            raise TypeError(f"culling is True or False, not {culling!r}")
        self._pool.culling = culling

    @property
    def shown(self) -> KeysView[Key]:
        """A live view of the chunks whose surface has been taken in, be it in view or not."""
        return self._caves.slots.keys()

    @property
    def mesher(self) -> ChunkMesher:
        """The mesher of the world that is being drawn."""
        if (voxels := self._source()) is not self._voxels:
            self.close()
            for key in list(self.shown):
                self._replace(key, None)
            self._voxels, self._mesher = voxels, ChunkMesher(voxels)
            self._mesher.pack = pack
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
        eye = view.perspective.eye.tolist()
        self.streamed.follow(eye)
        radius = self.streamed.radius
        self._pool.set_compact(0 < radius <= _COMPACT_RADIUS)
        if self._feed is None and not self._hidden:
            self._start_feed()  # now, so that the mesher's workers light what they mesh
        for key, mesh in mesher.update(view.perspective.eye, wait=settle):
            self._replace(key, mesh)
        self.transparent_depth, self.opaque = bool(self._blended), not self._blended
        self._outline.sync(self._source())
        if self.shown:
            self._sync_looks(palette)
        self.has_still_casters = bool(self.shown) and not self._hidden
        if self._hidden:  # and so they darken nothing
            self._stop_feed()
        elif self._feed is None:
            self._start_feed()
        if self._feed is not None:
            self._feed.sync(eye, self.streamed.may_draw, settle=settle)
            self._stage.volume.drawn_radius = radius

    def _start_feed(self) -> None:
        voxels, volume = self._source(), self._stage.volume
        if voxels.light is not None or len(volume.occluded_lights):
            from .light import VolumeFeed

            self._feed = VolumeFeed(volume, voxels, self.shown)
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
            self._stage.still_casters.change_all()

    def _follow(self, palette: Palette) -> None:
        before = self._palette.textured, self._palette.looks_revision
        self._palette.follow(palette)
        self._pool.swaying = self._palette.shadows_move
        if (self._palette.textured, self._palette.looks_revision) != before:
            self._pool.rebuild_nodes()

    def _set_up(self, node: p3d.NodePath, style: Style) -> None:
        (kind, tables), palette = cast(ChunkLook, style.look), self._palette
        program = voxel_program(
            blended=kind.blended,
            textured=palette.textured,
            blocks=palette.has_looks,
            faces=kind.faces,
        )
        self._stage.assign_program(node, program, blended=kind.blended)
        if tables is not None:
            node.set_shader_input("u_faces", face_table(tables, self._stage.uploads))
        if kind.blended:
            node.set_two_sided(True)  # the shader keeps back faces of liquids only
            self._stage.add_to_transparent_depth(node)
        else:
            self._stage.add_to_scenery(node)

    def _replace(self, key: Key, mesh: VoxelMesh | None) -> None:
        if (key in self._caves.slots) != (mesh is not None):
            self.revision += 1
            if self._feed is not None:
                self._feed.note(key, is_shown=mesh is not None)
        self._rooms_changed = True
        self._blended.discard(key)
        self._glowing.discard(key)
        if mesh is None:
            self._pool.remove(key)
            self._caves.remove(key)
            return
        assert isinstance(mesh, PackedMesh) and mesh.grouping is not None
        self._pool.put(key, mesh.parts, sight=self._caves.put(key, mesh.grouping.rooms))
        if mesh.parts[-1].style.blended:
            self._blended.add(key)
        if mesh.glows:
            self._glowing.add(key)

    def cull_passes(self, passes: Passes) -> None:
        if self.shown and (passes is not self._passes or self._rooms_changed):
            cell = None if passes.wireframe else open_cell_of(passes.view, self._source())
            if cell != self._seen_from or self._rooms_changed:
                self._pool.see(None if cell is None else self._caves.sight_from(cell))
            self._passes, self._seen_from, self._rooms_changed = passes, cell, False
        self._pool.cull(passes)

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
        if self._hidden or not self.shown:
            return None
        revision, known, extent = self._casters
        if revision != self.revision:
            if (bounds := self._caves.bounds()) != known:
                low, high = np.array(bounds, float)
                extent = Extent(low * CHUNK, (high + 1) * CHUNK)
            self._casters = self.revision, bounds, extent
        return extent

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
