"""The voxel world as its users see it. Arguments are checked here; `_store` holds the cells."""

from collections.abc import Callable, Iterable, Sequence
from ctypes import c_uint16, string_at
from math import ceil, floor, inf, pi
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..model import Entity, EntityModel
from . import _box, _queries
from . import _layout as at
from ._box import Box, ChunkKey, Point, as_cell, as_point, as_value, check_box, chunk_box
from ._edit import Edit
from ._layout import BRICK_BYTES, CHUNK, LIMIT, VALUES
from ._overlay import Overlay
from ._palette import Palette, model_of
from ._placement import Placement
from ._record import AIR, ChunkRecord, as_grid, as_values
from ._store import CHUNK_BYTES, Store, record_piece
from ._watch import Watcher

_MAX_EDIT_BYTES = 2**31
_MAX_READ_CELLS = 2**31
_cell_at = c_uint16.from_address


class BrickWorld:
    """16-bit voxels in all six directions, from -2**31 to 2**31. Value 0 is air.

    A brick of 8x8x8 cells that holds one value stores no voxels. An operation costs what it
    touches, whatever the size of the world. Use a world from one thread.
    """

    def __init__(self) -> None:
        # Called with a box around the cells that an edit is about to write. It may import chunks,
        # and if it raises the edit does not happen.
        self._before_edit: Callable[[Box], None] | None = None
        self._palette = Palette()
        self._store = Store()
        self._overlay = Overlay(self._store)
        self._recording: list[Edit] = []

    @property
    def palette(self) -> Palette:
        """What the values mean."""
        return self._palette

    @property
    def nbytes(self) -> int:
        """Memory held for the cells: the pool and the chunk table, with their spare room."""
        covered = sum(len(record.data) for record in self._overlay.beneath.values() if record)
        return self._store.nbytes + covered

    def __repr__(self) -> str:
        return f"<BrickWorld of {len(self._store.row_of)} chunks, {self.nbytes:,} bytes>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy as records, because the tables hold addresses."""
        chunks = [(key, self._export_chunk(key)) for key in self.chunk_keys()]
        return _rebuild, (self._palette, chunks)

    def get(self, x: int, y: int, z: int) -> int:
        """Return a cell's value."""
        if not (type(x) is type(y) is type(z) is int):
            x, y, z = as_cell((x, y, z), "a cell")
        store = self._store
        row = store.row_of.get((x >> 5, y >> 5, z >> 5))
        if row is None:
            if not (-LIMIT <= x < LIMIT and -LIMIT <= y < LIMIT and -LIMIT <= z < LIMIT):
                _box.box_at((x, y, z), (1, 1, 1))
            return 0
        entry = store.entries[row * at.ROW + (x >> 3 & 3) + (y >> 1 & 12) + (z << 1 & 48)]
        if entry < VALUES:
            return entry
        return _cell_at(entry + ((x & 7) << 1 | (y & 7) << 4 | (z & 7) << 7)).value

    def set(self, x: int, y: int, z: int, value: int) -> None:
        """Write one cell. For many, `write` and `fill` are far quicker."""
        if not (type(x) is type(y) is type(z) is type(value) is int and 0 <= value < VALUES):
            (x, y, z), value = as_cell((x, y, z), "a cell"), as_value(value)
        store, key = self._store, (x >> 5, y >> 5, z >> 5)
        row = store.row_of.get(key, 0)
        entry = store.entries[row * at.ROW + (x >> 3 & 3) + (y >> 1 & 12) + (z << 1 & 48)]
        if entry >= VALUES and not (self._before_edit or key in self._overlay.layers):
            # The brick stays in the pool as long as some other cell differs from the value.
            offset = (x & 7) << 1 | (y & 7) << 4 | (z & 7) << 7
            cell = _cell_at(entry + offset)
            if cell.value == value:
                return
            if _cell_at(entry + (offset ^ 1022)).value != value or _two_differ(entry, value):
                for edit in self._recording:
                    edit._remember(key)
                self._palette._note_written(value)
                cell.value = value
                store.entries[row * at.ROW + at.OCCUPIED] = 0
                x, y, z = x & 31, y & 31, z & 31
                store.announce([(key, at.rim_bits(x, y, z, x + 1, y + 1, z + 1))], True)
                return
        box = _box.box_at((x, y, z), (1, 1, 1))
        self._palette._note_written(value)
        self._edit(box, (*box.lo, *box.hi, 0, 0), at.FILL, value)

    def read(self, box: Box) -> NDArray[np.uint16]:
        """Return a copy of a box, indexed [x, y, z] with x fastest. At most 2**31 cells."""
        check_box(box)
        if box.volume > _MAX_READ_CELLS:
            raise ValueError(f"{box} has {box.volume:,} cells, too many to read at once")
        out = np.empty(box.size[::-1], np.uint16)
        if out.size:
            self._store.read(box.lo, out)
        return out.T

    def write(self, origin: Iterable[int], array: ArrayLike) -> None:
        """Copy an [x, y, z] integer array, air included, with its first cell on `origin`."""
        cells = as_grid(array)
        box = _box.box_at(as_cell(origin, "origin"), cells.shape)
        if cells.size:
            _check_room(box, 0)
            cells = as_values(cells)
            self._palette._note_written(int(cells.max()))
            self._edit(box, (*box.lo, *box.hi, cells.ctypes.data, 0), at.ARRAY, 0, cells.strides)

    def update_voxels(self, array: ArrayLike, box: Box | None) -> None:
        """Copy `box` from a dense world whose corner is cell (0, 0, 0).

        The part of the box outside the array is left alone. None, which `blit_model` returns when
        it wrote nothing, does nothing.
        """
        cells = as_grid(array)
        if box is not None:
            check_box(box)
            if part := box.intersection(Box((0, 0, 0), cells.shape)):
                self.write(part.lo, cells[tuple(map(slice, part.lo, part.hi))])

    def fill(self, box: Box, value: int) -> None:
        """Set a box to one value, at a cost per brick. Raises ValueError if it may need 2 GiB."""
        check_box(box)
        value = as_value(value)
        if box.volume:
            if value:
                _check_room(box, _box.count_touched(box, 8) - _box.count_covered(box, 8))
            self._fill(box, at.FILL, value)

    def fill_sphere(self, centre: Iterable[float], radius: float, value: int) -> None:
        """Set the cells whose middles lie within `radius` of a point. Limited like `fill`."""
        point, value = as_point(centre, "centre"), as_value(value)
        if not 0 <= radius < inf:
            raise ValueError(f"radius must be finite and 0 or more, not {radius}")
        radius = float(radius)
        box = Box((floor(c - radius) for c in point), (ceil(c + radius) for c in point))
        check_box(box)
        if box.volume:
            if value:
                _check_room(box, int(6 * pi * (radius / 8) ** 2))
            self._fill(box, at.SPHERE, value, (*point, radius * radius))

    def stamp(
        self, entity: Entity | EntityModel, origin: Iterable[int], orientation: int = 0
    ) -> Box | None:
        """Add an entity's roles to the palette and write its cells, with its anchor on `origin`.

        Air is not written. Returns the tight box of the cells written, or None if there are none.
        """
        placement = Placement(model_of(entity), origin, orientation)
        return self._blit(placement, self._palette.allocate_for(entity).base)

    def record(self) -> Edit:
        """Collect the edits of a `with` block, for `undo()` and `redo()` afterwards."""
        return Edit(self)

    def raycast(
        self,
        origin: Iterable[float],
        direction: Iterable[float],
        max_distance: float = inf,
        *,
        liquids: bool = True,
    ) -> _queries.RayHit | None:
        """Return the first cell that is not air along a ray, or None.

        `direction` may have any length; distances are in cells. With `liquids=False` the ray
        passes through liquids. A ray that starts in a cell hits it at distance 0.
        """
        return _queries.raycast(
            self._store, self._palette, origin, direction, max_distance, liquids
        )

    def sweep_box(self, lo: Iterable[float], hi: Iterable[float], motion: Iterable[float]) -> Point:
        """Return the part of `motion` that a box can make among solid cells.

        The box follows the straight line. On contact the blocked axis stops and the others slide
        on; an axis that is never blocked comes back unchanged. Liquids do not block, nor do cells
        that the box overlaps at the start, so it can leave them.
        """
        return _queries.sweep_box(self._store, self._palette, lo, hi, motion)

    def bounds(self) -> Box | None:
        """Return the tight box around all cells that are not air, or None."""
        return self._store.bounds()

    def chunk_keys(self) -> list[ChunkKey]:
        """Return the chunks that hold anything. Chunk `key` starts at cell `32 * key`."""
        return list(self._store.row_of)

    def _has_chunk(self, key: ChunkKey) -> bool:
        """Return whether a chunk holds anything. Safe on any thread."""
        return key in self._store.row_of

    def watch(self, *, margin: int = 0, edits_only: bool = False) -> Watcher:
        """Return a watcher of the chunks that change from now on.

        `margin=1` adds the neighbours whose one-cell rim was touched, stored or not. With
        `edits_only`, it ignores streaming, loading and stampers.
        """
        if margin not in (0, 1):
            raise ValueError(f"margin is 0 or 1, not {margin!r}")
        watcher = Watcher(margin, edits_only)
        self._store.watch(watcher)
        return watcher

    def _gather_chunks(self, keys: Sequence[ChunkKey], out: NDArray[np.uint16]) -> list[bool]:
        """Return which chunks may have faces, and fill `out[0]`, `out[1]`, ... with those.

        Each is indexed [z, y, x] and has a rim of one cell. `out` needs room for all of the keys.
        It releases the GIL and may run on any thread. Beside an edit it may see part of that edit,
        and a `margin=1` watcher then reports the chunk.
        """
        if out.shape[1:] != (CHUNK + 2,) * 3 or out.dtype != np.uint16 or not out.flags.carray:
            raise ValueError("out must be a writable C-order uint16 array of shape (n, 34, 34, 34)")
        if len(out) < len(keys):
            raise ValueError(f"out has room for {len(out)} chunks, not {len(keys)}")
        wanted = np.array(keys, np.int64).reshape(len(keys), 3)
        if (
            len(keys)
            and not -LIMIT <= CHUNK * int(wanted.min()) <= CHUNK * int(wanted.max()) < LIMIT
        ):
            raise ValueError("a chunk is beyond the world, which runs from -2**31 to 2**31")
        return self._store.gather(wanted, out)

    def _export_chunk(self, key: ChunkKey) -> ChunkRecord | None:
        """Return a chunk's cells, without stampers, or None if they are all air."""
        beneath = self._overlay.beneath
        return beneath[key] if key in beneath else self._store.export(key)

    def _import_chunk(self, key: ChunkKey, record: ChunkRecord | None) -> None:
        """Replace a chunk's cells; None is air. It is not an edit, so it is not recorded."""
        key = as_cell(key, "a chunk key")
        chunk_box(key)
        if record is not None:
            if not isinstance(record, ChunkRecord):
                raise TypeError(f"expected a ChunkRecord or None, not {type(record).__name__}")
            self._palette._note_written(record._highest())
        for edit in self._recording:
            edit._close_chunk(key)
        self._overlay.beneath.pop(key, None)
        if record is not None or key in self._store.row_of:
            self._store.replace(key, record or AIR)
        self._overlay.lay((key,))

    def _drop_chunk(self, key: ChunkKey) -> None:
        """Unload a chunk, which then reads as air. It is not an edit."""
        self._import_chunk(key, None)

    def _blit(self, placement: Placement, base: int) -> Box | None:
        self._palette._note_written(placement.highest_value(base, VALUES - 1))
        pieces, strides = placement.pieces()
        if not len(pieces):
            return None
        where = placement.box if placement.model.sparse is None else placement.chunks
        return self._edit(where, pieces, at.MODEL, base - 1, strides)

    def _fill(self, box: Box, mode: int, value: int, sphere: tuple[float, ...] = ()) -> None:
        self._palette._note_written(value)
        if value or _box.count_touched(box, CHUNK) <= max(len(self._store.row_of), 27):
            self._edit(box, (*box.lo, *box.hi, 0, 0), mode, value, sphere=sphere)
            return
        # Clearing a box larger than the world: visit only what is stored.
        if self._before_edit:
            self._before_edit(box)
        stored = self._store.row_of.keys() | self._overlay.beneath.keys()
        parts = {key: part for key in stored if (part := box.intersection(chunk_box(key)))}
        if parts:
            pieces = np.array([(*part.lo, *part.hi, 0, 0) for part in parts.values()], np.int64)
            self._edit(lambda: parts, pieces, mode, value, sphere=sphere)

    def _swap(self, steps: Sequence[tuple[ChunkKey, ChunkRecord, ChunkRecord]]) -> None:
        """In each chunk, turn the cells that match the first record into those of the second."""
        if steps:
            pieces = np.array([record_piece(key, new, old) for key, old, new in steps], np.int64)
            self._edit(lambda: {step[0] for step in steps}, pieces, at.SWAP)

    def _edit(
        self,
        where: Box | Callable[[], Iterable[ChunkKey]],
        pieces: NDArray[np.int64] | tuple[int, ...],
        mode: int,
        value: int = 0,
        strides: tuple[int, ...] = (0, 0, 0),
        sphere: tuple[float, ...] = (),
    ) -> Box | None:
        """Make an edit within a box or some chunks. Return the box around a model's cells."""
        keys: list[ChunkKey] = []
        if self._before_edit or self._recording or self._overlay.layers:
            if self._before_edit and isinstance(where, Box):
                self._before_edit(where)
            keys = list(_box.chunks_in(where) if isinstance(where, Box) else where())
            if self._before_edit and not isinstance(where, Box):
                for key in keys:
                    self._before_edit(chunk_box(key))
            for edit in self._recording:
                for key in keys:
                    edit._remember(key)
            self._overlay.lift(keys)
        try:
            if sphere:
                self._store.sphere[:] = sphere
            self._store.apply(pieces, mode, value, strides)
            return self._store.written() if mode == at.MODEL else None
        finally:
            self._overlay.lay(keys)


def _two_differ(entry: int, value: int) -> bool:
    """Return True only if a pool brick has at least two cells that do not hold the value."""
    cells, rows = string_at(entry, BRICK_BYTES), value.to_bytes(2, "little") * 256
    return not (cells.startswith(rows) or cells.endswith(rows))


def _check_room(box: Box, mixed_bricks: int) -> None:
    need = _box.count_touched(box, CHUNK) * CHUNK_BYTES * 2 + mixed_bricks * BRICK_BYTES
    if need > _MAX_EDIT_BYTES:
        raise ValueError(
            f"{box} could need {need / 2**30:,.1f} GiB, and one edit may add 2 GiB at most; "
            "stream a world of this size"
        )


def check_world(voxels: object) -> None:
    if not isinstance(voxels, BrickWorld):
        raise TypeError(f"expected a BrickWorld, not {type(voxels).__name__}")


def _rebuild(palette: Palette, chunks: list[tuple[ChunkKey, ChunkRecord | None]]) -> BrickWorld:
    voxels = BrickWorld()
    voxels._palette = palette
    for key, record in chunks:
        voxels._import_chunk(key, record)
    return voxels
