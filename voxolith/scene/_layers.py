"""A scene's voxels as layers: the ground, its hand edits, and the stamps in order with theirs.

The world holds only the result. When a layer changes, its chunks are made again from all of them,
so a stamp can leave at any time and give back what it covered. `_routing` puts each new edit into
the layer where it is seen.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from ..world import Box, Cell, ChunkKey, ChunkRecord, chunk_box, chunks_in
from ._colors import Colors
from ._ground import Ground
from ._paints import (
    CellData,
    Cells,
    Paints,
    Patch,
    cell_box,
    data_of,
    mapped,
    offset_in,
    read_chunks,
)
from ._stamps import Stamp

Edits = Mapping[ChunkKey, ChunkRecord | None]


class Layers:
    """Keeps `voxels` equal to the layers. One that is not `editable` only writes them, once."""

    def __init__(self, ground: Ground, *, editable: bool) -> None:
        self.colors = Colors(ground.voxels.palette)
        self.edits: dict[ChunkKey, ChunkRecord] = {}  # marks, of `paints`
        self.paints = Paints()
        self.stamps: dict[int, Stamp] = {}
        self._covering: dict[ChunkKey, set[int]] = {}
        self._top, self._editable = 0, editable
        self.replace_ground(ground)

    def replace_ground(self, ground: Ground) -> None:
        """Move into another world with the same palette. Call `remake_all` once it streams."""
        self.voxels, self.endless, self.scenery, self.sea = ground
        keys = self.voxels.chunk_keys() if self._editable else ()
        self._ground = {key: self.voxels.export_chunk(key) for key in keys}

    def remake_all(self) -> None:
        self.remake(self.edits.keys() | {key for key, ids in self._covering.items() if ids})

    def allocate(self, stamps: Iterable[Stamp]) -> None:
        """Give the stamps' roles their values. Raises ValueError if the palette is full."""
        for stamp in sorted(stamps, key=lambda stamp: stamp.order):
            self.colors.value_of(stamp.entity)
            for paint in stamp.patch.paints if stamp.patch else ():
                self.colors.painted(paint)

    def put_stamps(self, stamps: Mapping[int, Stamp | None]) -> None:
        """Add, change or (with None) remove stamps, by number."""
        new = {id: s for id, s in stamps.items() if s and s != self.stamps.get(id)}
        self.allocate(new.values())  # before any change
        stale: set[ChunkKey] = set()
        for id, given in stamps.items():
            if id in self.stamps and given != self.stamps[id]:
                old = self.stamps.pop(id)
                for key in old.chunks():
                    self._covering.get(key, set()).discard(id)
                if given and given._replace(patch=old.patch) == old:
                    stale |= _repainted(old, given)
                    self._enter(id, new.pop(id))
                else:
                    stale |= old.chunks()
        for id, stamp in sorted(new.items(), key=lambda pair: pair[1].order):
            keys = self._enter(id, stamp)
            if stamp.order > self._top:
                self._top = stamp.order
                self._write_on_top(stamp)
            else:
                stale |= keys
        self.remake(stale)

    def _enter(self, id: int, stamp: Stamp) -> set[ChunkKey]:
        self.stamps[id] = stamp
        keys = stamp.chunks() if self._editable else set()
        for key in keys:
            self._ground_of(key)
            self._covering.setdefault(key, set()).add(id)
        return keys

    def _write_on_top(self, stamp: Stamp) -> None:
        if stamp.patch is None:
            self.voxels.stamp(stamp.entity, stamp.origin, stamp.orientation)
            return
        for key in sorted(stamp.chunks()):
            cells = self._streamed_in(key)
            stamp.lay_on(cells, chunk_box(key), self.colors)
            self.voxels.write(chunk_box(key).lo, cells)

    def put_edits(self, edits: Edits) -> None:
        for key, record in edits.items():
            if record is None:
                self.edits.pop(key, None)
            else:
                self.edits[key] = record
        self.remake(edits)

    def edits_from(self, patch: Patch) -> dict[ChunkKey, ChunkRecord]:
        """Return the chunks of a patch that lies in the world's own cells, as marks of `paints`."""
        table = np.array([0, *map(self.paints.mark_of, patch.paints)], np.uint16)
        return {key: record.renumbered(table) for key, record in patch.chunks.items()}

    def remake(self, keys: Iterable[ChunkKey]) -> None:
        for key in sorted(keys):
            box = chunk_box(key)
            cells = self.read(box) if self._editable else self._edited(self._streamed_in(key), box)
            self.voxels.write(box.lo, cells)

    def _streamed_in(self, key: ChunkKey) -> Cells:
        self.voxels.ensure_loaded(chunk_box(key))
        return self.voxels.read(chunk_box(key))

    def _ground_of(self, key: ChunkKey) -> ChunkRecord | None:
        """Where a game streams the world, a chunk's ground is what it holds when first touched."""
        if key not in self._ground and self.voxels.pager and not self.endless:
            self._ground[key] = ChunkRecord.from_array(self._streamed_in(key))
        return self._ground.get(key)

    def read_bare(self, box: Box) -> Cells:
        """Return the ground as it was generated or loaded."""
        return self.endless(box) if self.endless else read_chunks(self._ground_of, box)

    def read_ground(self, box: Box) -> Cells:
        """Return the ground with its hand edits, and no stamps."""
        return self._edited(self.read_bare(box), box)

    def read(self, box: Box) -> Cells:
        """Return what all the layers show, whether or not it is streamed in."""
        cells = self.read_ground(box)
        for id in self.stamps_in(box):
            self.stamps[id].lay_on(cells, box, self.colors)
        return cells

    def value_at(self, cell: Cell) -> int:
        return int(self.read(cell_box(cell))[0, 0, 0])

    def _edited(self, cells: Cells, box: Box) -> Cells:
        if any(key in self.edits for key in chunks_in(box)):
            marks, listed = read_chunks(self.edits.get, box), self.paints.listed
            values = mapped(marks, lambda mark: self.colors.painted(listed[mark - 1]))
            np.copyto(cells, values, where=marks != 0)
        return cells

    def stamps_in(self, box: Box) -> list[int]:
        """Return the stamps that touch the chunks of a box, the lowest first."""
        ids = set[int]().union(*(self._covering.get(key, ()) for key in chunks_in(box)))
        return sorted(ids, key=lambda id: self.stamps[id].order)

    def stamp_at(self, cell: Iterable[int]) -> int | None:
        """Return the topmost stamp that has a voxel in a cell."""
        box = cell_box(cell)
        found = (id for id in self.stamps_in(box)[::-1] if self.stamps[id].cells(box, self.colors))
        return next(found, None)

    def data_in(self, box: Box, *, stamps: bool = True) -> CellData:
        """Return the saved components of the block entities that are seen in a box."""
        found: CellData = {}
        if self.paints.has_data:
            found.update(data_of(read_chunks(self.edits.get, box), self.paints.listed, box))
        for stamp in map(self.stamps.__getitem__, self.stamps_in(box) if stamps else ()):
            if found:
                own = stamp.cells(box, self.colors)
                found = {
                    cell: data for cell, data in found.items() if not own[offset_in(cell, box)]
                }
            if stamp.patch and stamp.patch.has_data:
                found.update(data_of(stamp.marks(box), stamp.patch.paints, box))
        return found

    def all_data(self) -> dict[Cell, str]:
        keys = set(self.edits) if self.paints.has_data else set()
        for stamp in self.stamps.values():
            if stamp.patch and stamp.patch.has_data:
                keys |= stamp.chunks()
        for id, stamp in self.stamps.items() if keys and not self._editable else ():
            for key in stamp.chunks() & keys:
                self._covering.setdefault(key, set()).add(id)
        return {c: data for key in sorted(keys) for c, data in self.data_in(chunk_box(key)).items()}


def _repainted(old: Stamp, new: Stamp) -> set[ChunkKey]:
    """Return the chunks that may differ between two stamps, which differ only in their edits."""
    if old.patch and new.patch:
        shared = min(len(old.patch.paints), len(new.patch.paints))
        if old.patch.paints[:shared] != new.patch.paints[:shared]:
            return old.chunks() | new.chunks()
    before, after = (stamp.patch.chunks if stamp.patch else {} for stamp in (old, new))
    changed = (key for key in {*before, *after} if before.get(key) != after.get(key))
    near = {key for own in changed for key in chunks_in(new.to_world(chunk_box(own)))}
    return near & (old.chunks() | new.chunks())
