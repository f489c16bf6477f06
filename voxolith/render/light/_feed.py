"""`VolumeFeed`: starts and stops each of a light volume's grids as one world needs them."""

from collections.abc import Collection

import numpy as np

from tecs.panda.plugins import LightVolume, volume_layout
from tecs.support import uninterrupted

from ...world import BrickWorld, ChunkKey, Point
from ._bricks import SPAN, packed_cells, packed_levels
from ._levels import IsFinal, Levels
from ._obstacles import CellGrid, Tables, chunk_ranges, chunks_within


class VolumeFeed:
    """`shown` is a live view of the chunks that are drawn. Report its changes to `note`."""

    def __init__(
        self, volume: LightVolume, voxels: BrickWorld, shown: Collection[ChunkKey]
    ) -> None:
        self._volume, self._voxels, self._shown = volume, voxels, shown
        self._levels: Levels | None = None
        self._glass: CellGrid | None = None
        self._obstacles = CellGrid(volume, volume_layout.OBSTACLES, voxels)
        self._ranges: bytes | None = None
        self._tables = Tables()
        self._lamps: object = None  # the table that the volume was last given
        self._follow_light()

    def prepare(self, keys: list[ChunkKey]) -> None:
        """Do ahead of time, on any thread, the slow part of showing these chunks."""
        if (levels := self._levels) is not None:
            levels.prepare(keys)

    def note(self, key: ChunkKey, *, is_shown: bool) -> None:
        self._ranges = None
        if self._levels is not None:
            (self._levels.show if is_shown else self._levels.hide)([key])
        if self._glass is not None:
            (self._glass.add if is_shown else self._glass.remove)([key])

    @uninterrupted
    def sync(self, eye: Point, is_final: IsFinal, *, settle: bool) -> None:
        self._tables.follow(self._voxels.palette)
        if self._lamps is not self._tables.lamps:
            self._lamps = self._tables.lamps
            self._volume.expect_lamps(self._tables.lamps)
        self._follow_light()
        if self._levels is not None:
            self._levels.sync(eye, is_final, settle=settle)
        self._sync_glass()
        self._sync_obstacles()

    def _follow_light(self) -> None:
        light = self._voxels.light
        if self._levels is not None and self._levels.light is not light:
            self._levels.close()
            self._levels = None
        if self._levels is None and light is not None:
            self._levels = Levels(self._volume, self._voxels, light, self._shown)
        self._volume.is_lit = light is not None

    def _sync_glass(self) -> None:
        self._volume.has_glass = self._volume.is_lit and self._tables.has_glass
        if self._volume.has_glass:
            if self._glass is None:
                self._glass = CellGrid(self._volume, volume_layout.GLASS, self._voxels)
                self._glass.add(self._shown)
            self._glass.sync(self._tables.glass)
        elif self._glass is not None:
            self._glass.close()
            self._glass = None

    def _sync_obstacles(self) -> None:
        grid, lights = self._obstacles, self._volume.occluded_lights
        if len(lights) or grid.held:
            ranges = chunk_ranges(lights)
            if ranges.tobytes() != self._ranges:
                self._ranges = ranges.tobytes()
                wanted = chunks_within(ranges, self._shown)
                grid.remove(grid.held - wanted)
                grid.add(wanted - grid.held)
        grid.sync(self._tables.obstacles)

    def close(self) -> None:
        """Leave the volume empty."""
        for grid in (self._levels, self._glass, self._obstacles):
            if grid is not None:
                grid.close()
        self._volume.is_lit = self._volume.has_glass = False


def warm_up() -> None:
    LightVolume.warm_up()
    voxels, corners = BrickWorld(), np.zeros((1, 3), np.int64)
    packed_cells(voxels, np.zeros(1, np.uint16), corners)
    packed_levels(voxels, np.zeros(1, np.uint8), corners, np.zeros((1, SPAN**3), np.uint16))
