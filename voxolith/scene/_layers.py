"""A scene's voxels as three layers: the ground, the stamps in order, and hand edits on top.

The world holds only the result. When a layer changes, its chunks are made again from all three, so
a stamp can leave at any time and give back what it covered.
"""

import os
from collections.abc import Iterable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs import AssetError

from ..formats.world_file import load_world, save_world
from ..generators import Terrain
from ..model import Entity, Role
from ..world import (
    CHUNK,
    Box,
    BrickWorld,
    Cell,
    ChunkKey,
    ChunkRecord,
    Placement,
    blit_model,
    check_box,
    chunk_box,
    chunks_in,
    count_touched,
)
from ._colors import Colors
from ._schema import DEFAULTS, Values

Cells = NDArray[np.uint16]
Edits = Mapping[ChunkKey, ChunkRecord | None]

# A hand edit is a number in `Layers.paints`: 0 leaves the cell alone and 1 empties it.
ERASED = Role("erased", "#000000")
_TREETOPS = 48
_MOST_CHUNKS = 2**15


class Stamp(NamedTuple):
    order: int
    entity: Entity
    origin: Cell
    orientation: int

    def chunks(self) -> list[ChunkKey]:
        return Placement(self.entity.model, self.origin, self.orientation).chunks()


def _cells(record: ChunkRecord | None) -> Cells:
    return np.zeros((CHUNK,) * 3, np.uint16, "F") if record is None else record.to_array()


def new_ground(settings: Mapping[str, Values]) -> tuple[BrickWorld, Terrain | None]:
    """Return a world that holds a scene's ground, and the generator if that is endless."""
    if "world" in settings:
        return load_world(settings["world"]["source"]), None
    voxels = BrickWorld()
    if "terrain" not in settings:
        return voxels, None
    given = {**DEFAULTS["terrain"], **settings["terrain"]}
    options = {key: given[key] for key in ("seed", "sea_level", "relief", "hill_width", "caves")}
    terrain = Terrain(voxels.palette, scatter=None if given["scatter"] else (), **options)
    if given["radius"] is not None:
        return voxels, terrain
    (wide, deep), sea = given["size"], given["sea_level"]
    lo = (-(wide // 2), sea - given["depth"], -(deep // 2))
    area = Box(lo, (lo[0] + wide, sea + given["relief"] + _TREETOPS, lo[2] + deep))
    for x, z in product(range(lo[0], area.hi[0], 128), range(lo[2], area.hi[2], 128)):
        part = area.intersection(Box((x, lo[1], z), (x + 128, area.hi[1], z + 128)))
        assert part is not None
        voxels.write(part.lo, terrain(part))
    return voxels, None


def read_edits(path: str | os.PathLike[str]) -> BrickWorld:
    """Read a file of hand edits. Any world file will do; its air leaves cells alone."""
    edits = load_world(path)
    records = filter(None, map(edits.export_chunk, edits.chunk_keys()))
    if max((record.highest_value() for record in records), default=0) > len(edits.palette):
        raise AssetError(f"{path}: some of its cells have no colour")
    return edits


class Layers:
    """Keeps `voxels` equal to the three layers. What it holds at first is the ground."""

    def __init__(self, voxels: BrickWorld, endless: Terrain | None, *, editable: bool) -> None:
        self.voxels, self.endless, self.colors = voxels, endless, Colors(voxels.palette)
        self.edits: dict[ChunkKey, ChunkRecord] = {}
        self.paints = {ERASED: 1}  # only grows, so that old edits keep their meaning
        self._ground = {key: voxels.export_chunk(key) for key in editable * voxels.chunk_keys()}
        self._stamps: dict[int, Stamp] = {}
        self._covering: dict[ChunkKey, set[int]] = {}
        self._top, self._editable = 0, editable

    def put_stamps(self, stamps: Mapping[int, Stamp | None]) -> None:
        """Add, change or (with None) remove stamps, by number."""
        stale: set[ChunkKey] = set()
        new = sorted(
            (s.order, id, s) for id, s in stamps.items() if s and s != self._stamps.get(id)
        )
        for _, _, stamp in new:
            self.colors.value_of(stamp.entity)  # a full palette raises before any change
        for id, given in stamps.items():
            if id in self._stamps and given != self._stamps[id]:
                for key in self._stamps.pop(id).chunks():
                    self._covering[key].discard(id)
                    stale.add(key)
        for order, id, stamp in new:
            self._stamps[id], keys = stamp, stamp.chunks() if self._editable else []
            for key in keys:
                self._ground_of(key)
                self._covering.setdefault(key, set()).add(id)
            if order > self._top:
                self._top = order
                self.voxels.stamp(stamp.entity, stamp.origin, stamp.orientation)
                stale.update(self.edits.keys() & keys)
            else:
                stale.update(keys)
        self.remake(stale)

    def put_edits(self, edits: Edits) -> None:
        for key, record in edits.items():
            if record is None:
                self.edits.pop(key, None)
            else:
                self.edits[key] = record
        self.remake(edits)

    def remake(self, keys: Iterable[ChunkKey]) -> None:
        for key in sorted(keys):
            box = chunk_box(key)
            cells = self._beneath(key) if self._editable else self._streamed_in(key)
            if key in self.edits:
                marks = self.edits[key].to_array()
                cells = np.where(marks != 0, self._values_of(marks)[marks], cells)
            self.voxels.write(box.lo, cells)

    def _streamed_in(self, key: ChunkKey) -> Cells:
        self.voxels.ensure_loaded(chunk_box(key))
        return self.voxels.read(chunk_box(key))

    def _ground_of(self, key: ChunkKey) -> ChunkRecord | None:
        """Where a game streams the world, a chunk's ground is what it holds when first touched."""
        if key not in self._ground and self.voxels.pager and not self.endless:
            self._ground[key] = ChunkRecord.from_array(self._streamed_in(key))
        return self._ground.get(key)

    def _values_of(self, marks: Cells) -> Cells:
        roles, values = list(self.paints), np.zeros(len(self.paints) + 1, np.uint16)
        for mark in np.flatnonzero(np.bincount(marks.ravel("K"))[2:]) + 2:
            values[mark] = self.colors.value_of(roles[mark - 1])
        return values

    def _stamps_in(self, key: ChunkKey) -> list[int]:
        return sorted(self._covering.get(key, ()), key=lambda id: self._stamps[id].order)

    def _beneath(self, key: ChunkKey) -> Cells:
        box = chunk_box(key)
        cells = self.endless(box) if self.endless else _cells(self._ground_of(key))
        for id in self._stamps_in(key):
            _, entity, origin, o = self._stamps[id]
            at = np.subtract(origin, box.lo).tolist()
            blit_model(cells, entity.model, at, self.colors.value_of(entity), o)
        return cells

    def stamp_at(self, cell: Iterable[int]) -> int | None:
        """Return the topmost stamp that has a voxel in a cell."""
        x, y, z = cell
        for id in reversed(self._stamps_in((x // CHUNK, y // CHUNK, z // CHUNK))):
            _, entity, origin, o = self._stamps[id]
            at = np.subtract(origin, (x, y, z)).tolist()
            if blit_model(np.zeros((1, 1, 1), np.uint16), entity.model, at, 1, o):
                return id
        return None

    def brushed(self, box: Box, value: int, *, only: str = "", ball: bool = False) -> Edits:
        """Return the edits that set a box, or the ball in it, to a value. Nothing changes yet.

        `only` is "open" to spare solid cells, or "filled" to spare air.
        """
        check_box(box)
        if count_touched(box, CHUNK) > _MOST_CHUNKS:
            raise ValueError(f"{box} is too large to edit by hand")
        self.colors.catch_up()
        if not 0 <= value <= len(self.colors.originals):
            raise ValueError(f"The palette has no value {value}")
        role = self.colors.originals[value - 1] if value else ERASED
        mark, found = self.paints.setdefault(role, len(self.paints) + 1), {}
        for key in chunks_in(box) if box.volume else ():
            area, marks, beneath = chunk_box(key), _cells(self.edits.get(key)), self._beneath(key)
            shown = np.where(marks != 0, self._values_of(marks)[marks], beneath)
            # Each cell's middle, from -1 to 1 across the box.
            x, y, z = np.ix_(*[
                (np.arange(CHUNK) + (start - lo) + 0.5) * 2 / size - 1
                for start, lo, size in zip(area.lo, box.lo, box.size, strict=True)
            ])  # fmt: skip
            hit = (abs(x) < 1) & (abs(y) < 1) & (abs(z) < 1) & (shown != value)
            if ball:
                hit &= x * x + y * y + z * z <= 1 - 1 / (2 * box.size[0])
            if only:
                hit &= shown != 0 if only == "filled" else ~self.voxels.palette.solid[shown]
            if hit.any():
                marks[hit] = np.where(beneath[hit] == value, 0, mark)
                found[key] = ChunkRecord.from_array(marks)
        return found

    def edits_from(self, world: BrickWorld) -> Edits:
        """Return the edits in a world that `read_edits` gave."""
        marks = [self.paints.setdefault(role, len(self.paints) + 1) for role in world.palette]
        table = np.array([0, *marks], np.uint16)
        return {
            key: ChunkRecord.from_array(table[world.read(chunk_box(key))])
            for key in world.chunk_keys()
        }

    def save_edits(self, path: str | os.PathLike[str]) -> None:
        world, roles = BrickWorld(), list(self.paints)
        table = np.zeros(len(roles) + 1, np.uint16)
        for key, record in sorted(self.edits.items()):
            marks = record.to_array()
            for mark in np.flatnonzero(np.bincount(marks.ravel("K"))[1:]) + 1:
                table[mark] = world.palette.add(roles[mark - 1])
            world.import_chunk(key, ChunkRecord.from_array(table[marks]))
        save_world(path, world)
