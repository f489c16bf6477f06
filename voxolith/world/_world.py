"""The voxel world as its users see it. Arguments are checked here; `_store` holds the cells."""

from collections.abc import Iterable, Sequence
from ctypes import c_uint16, string_at
from functools import partial
from math import ceil, floor, inf, pi
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import uninterrupted

from ..model import BRICK, Entity, EntityModel
from . import _box, _queries
from . import _layout as at
from ._box import Box, ChunkKey, Point, as_cell, as_point, check_box, chunk_box
from ._chunks import ChunkCalls, Where
from ._copies import deep_copy, parts_of, rebuild
from ._edit import Edit
from ._layout import BRICK_BYTES, CHUNK, LIMIT, VALUES
from ._palette import Palette, model_of
from ._placement import Placement
from ._record import ChunkRecord, as_grid, as_values
from ._scattered import as_cells, chunks_holding, cubes_holding, values_for
from ._store import CHUNK_BYTES, record_piece

if TYPE_CHECKING:
    from ..blocks import Blocks
    from ..light import VoxelLight

_MAX_EDIT_BYTES = 2**31
_MAX_READ_CELLS = 2**31
_LAST_CELL = BRICK_BYTES - 2  # its offset in a brick
_cell_at = c_uint16.from_address


class BrickWorld(ChunkCalls):
    """16-bit voxels in all six directions, from -2**31 to 2**31. Value 0 is air.

    A brick of 8x8x8 cells that holds one value stores no voxels. An operation costs what it
    touches, whatever the size of the world. Threads that edit it take turns.
    """

    @classmethod
    def with_palette(cls, palette: Palette) -> Self:
        """Return an empty world that takes over a palette which no other world uses."""
        voxels = cls()
        voxels._palette = palette
        return voxels

    @property
    def blocks(self) -> "Blocks":
        """The blocks that cells can hold. Each of their states is a value of the palette."""
        return self._palette.blocks.bound_to(self)

    @property
    def nbytes(self) -> int:
        """Memory held for the cells: the pool and the chunk table, with their spare room."""
        covered = sum(len(record.data) for record in self._overlay.beneath.values() if record)
        return self._store.nbytes + covered

    def __repr__(self) -> str:
        return f"<BrickWorld of {len(self._store.row_of)} chunks, {self.nbytes:,} bytes>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy as records, because the tables hold addresses."""
        return rebuild, (BrickWorld, *parts_of(self), self._light is not None)

    def __deepcopy__(self, memo: dict[int, Any]) -> "BrickWorld":
        return deep_copy(BrickWorld, self, memo)

    def get(self, x: int, y: int, z: int) -> int:
        """Return a cell's value."""
        if not (type(x) is type(y) is type(z) is int):
            x, y, z = as_cell((x, y, z), "a cell")
        # Here and in `set`, `find_row`, `brick_of` and `cell_of` are spelled out, for speed.
        row_of, entries = self._store.lookup
        row = row_of.get((x >> 5, y >> 5, z >> 5))
        if row is None:
            if not (-LIMIT <= x < LIMIT and -LIMIT <= y < LIMIT and -LIMIT <= z < LIMIT):
                _box.box_at((x, y, z), (1, 1, 1))  # raises
            return 0
        entry = entries[row * at.ROW + (x >> 3 & 3) + (y >> 1 & 12) + (z << 1 & 48)]
        if entry < VALUES:
            return entry
        return _cell_at(entry + ((x & 7) << 1 | (y & 7) << 4 | (z & 7) << 7)).value

    @uninterrupted
    def set(self, x: int, y: int, z: int, value: int) -> None:
        """Write one cell. For many, `set_many`, `write` and `fill` are far quicker."""
        if not (type(x) is type(y) is type(z) is type(value) is int and 0 <= value < VALUES):
            (x, y, z), value = as_cell((x, y, z), "a cell"), self._palette._own(value)
        store, turns, key = self._store, self.turns, (x >> 5, y >> 5, z >> 5)
        with turns.take() if turns.generating else turns.lock:
            row = store.row_of.get(key, 0)
            entry = store.entries[row * at.ROW + (x >> 3 & 3) + (y >> 1 & 12) + (z << 1 & 48)]
            plain = not self._edit_hooks and (self.pager is None or key in self.pager.loaded)
            if entry >= VALUES and plain and key not in self._overlay.layers:
                # The brick stays in the pool as long as some other cell differs from the value.
                offset = (x & 7) << 1 | (y & 7) << 4 | (z & 7) << 7
                cell = _cell_at(entry + offset)
                if cell.value == value:
                    return
                opposite = _cell_at(entry + (offset ^ _LAST_CELL))
                if opposite.value != value or _two_differ(entry, value):
                    for edit in self._recording:
                        edit._remember(key)
                    self._palette._note_written(value)
                    cell.value = value
                    store.entries[row * at.ROW + at.OCCUPIED] = 0
                    i, j, k = x & 31, y & 31, z & 31
                    seen_by = at.rim_bits(i, j, k, i + 1, j + 1, k + 1)
                    store.announce([(key, seen_by, (x, y, z, x + 1, y + 1, z + 1))], edit=True)
                    return
        box = _box.box_at((x, y, z), (1, 1, 1))
        self._palette._note_written(value)
        self._edit(box, (*box.lo, *box.hi, 0, 0), at.FILL, value)

    def get_many(self, cells: ArrayLike) -> NDArray[np.uint16]:
        """Return the value of each of (n, 3) integer cells."""
        return self._store.get_cells(as_cells(cells))

    @uninterrupted
    def set_many(self, cells: ArrayLike, values: ArrayLike) -> None:
        """Write one value, or one each, to (n, 3) integer cells. Of repeated cells the last wins.

        Raises ValueError, and writes nothing, for a cell or a value out of range.
        """
        places = as_cells(cells)
        numbers = values_for(values, len(places))
        if isinstance(values, int):
            self._palette._own(values)
        if not len(places):
            return
        if len(places) * (BRICK_BYTES + 2 * CHUNK_BYTES) > _MAX_EDIT_BYTES:
            chunks, bricks = len(cubes_holding(places)), len(cubes_holding(places, BRICK))
            _check_bytes("These cells", chunks, bricks)
        self._palette._note_written(int(numbers.max()))
        where = partial(chunks_holding, places)
        if self._edit_hooks:
            self._announce(where)
        with self.turns.take():
            keys = self._prepare(where)
            try:
                self._store.set_cells(places, numbers)
            finally:
                self._overlay.lay(keys)

    def read(self, box: Box, *, load: bool = False) -> NDArray[np.uint16]:
        """Return a copy of a box, indexed [x, y, z] with x fastest. At most 2**31 cells.

        Cells that are not streamed in read as air. With `load` they are loaded first, which is
        what you want if you will write them back. That raises RuntimeError if they are the
        generator's, and nothing is streaming it.
        """
        check_box(box)
        if box.volume > _MAX_READ_CELLS:
            raise ValueError(f"{box} has {box.volume:,} cells, too many to read at once")
        if load and box.volume and self.generated is not None:
            with self.turns.take():
                (self.ensure_loaded if self.pager else self._load_without_streamer)(box)
                return self.read(box)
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
        value = self._palette._own(value)
        if box.volume:
            if value:
                _check_room(box, _box.count_touched(box, BRICK) - _box.count_covered(box, BRICK))
            self._fill(box, at.FILL, value)

    def fill_sphere(self, centre: Iterable[float], radius: float, value: int) -> None:
        """Set the cells whose middles lie within `radius` of a point. Limited like `fill`."""
        point, value = as_point(centre, "centre"), self._palette._own(value)
        if not 0 <= radius < inf:
            raise ValueError(f"radius must be finite and 0 or more, not {radius}")
        radius = float(radius)
        box = Box((floor(c - radius) for c in point), (ceil(c + radius) for c in point))
        check_box(box)
        if box.volume:
            if value:
                _check_room(box, int(6 * pi * (radius / BRICK) ** 2))
            self._fill(box, at.SPHERE, value, (*point, radius * radius))

    def stamp(
        self, entity: Entity | EntityModel, origin: Iterable[int], orientation: int = 0
    ) -> Box | None:
        """Add an entity's roles to the palette and write its cells, with its anchor on `origin`.

        Air is not written. Returns the tight box of the cells written, or None if there are none.
        `orientation` is 0 to 3 quarter turns, clockwise seen from above, plus 4 to mirror x first.
        Blocks become this world's of the same name, turned with the model. If one is missing, it
        raises ValueError and changes nothing.
        """
        placement = Placement(model_of(entity), origin, orientation)
        if not placement.model.has_blocks:
            return self._blit(placement, self._palette.allocate_for(entity).base)
        values = self._palette.values_for(entity, orientation)
        self._palette._note_written(int(values.max()))
        return self._paint(placement, values.ctypes.data)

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
        solid_only: bool = False,
    ) -> _queries.RayHit | None:
        """Return the first cell that is not air along a ray, or None.

        `direction` may have any length; distances are in cells. With `liquids=False` the ray
        passes through liquids, and with `solid_only` through plants and the like too. A block is
        hit where its boxes are. A ray that starts in a cell, or in such a box, hits at distance 0.
        """
        return _queries.raycast(
            self._store, self._palette, origin, direction, max_distance, liquids, solid_only
        )

    def sweep_box(self, lo: Iterable[float], hi: Iterable[float], motion: Iterable[float]) -> Point:
        """Return the part of `motion` that a box can make among solid cells.

        The box follows the straight line. On contact the blocked axis stops and the others slide
        on; an axis that is never blocked comes back unchanged. Liquids do not block, nor do cells
        that the box overlaps at the start, so it can leave them. A block stops it at its boxes.
        """
        return _queries.sweep_box(self._store, self._palette, lo, hi, motion)

    def bounds(self) -> Box | None:
        """Return the tight box around all cells that are not air, or None."""
        return self._store.bounds()

    def light_at(self, x: int, y: int, z: int) -> tuple[int, int, int, int]:
        """Return a cell's sky, red, green and blue light, each from 0 to 15.

        It is up to date with every edit. Raises RuntimeError before `enable_light`.
        """
        return self._enabled_light().at(x, y, z)

    def read_light(self, box: Box) -> NDArray[np.uint8]:
        """Like `light_at` for a box of at most 2**29 cells, indexed [x, y, z, channel]."""
        return self._enabled_light().read(box)

    def _enabled_light(self) -> "VoxelLight":
        if self._light is None:
            raise RuntimeError("This world has no light: call voxels.enable_light() first")
        return self._light

    def _blit(self, placement: Placement, base: int) -> Box | None:
        self._palette._note_written(placement.highest_value(base, VALUES - 1))
        return self._paint(placement, base - 1)

    def _paint(self, placement: Placement, offset_or_table: int) -> Box | None:
        pieces, strides = placement.pieces()
        if not len(pieces):
            return None
        where = placement.box if placement.model.sparse is None else placement.chunks
        return self._edit(where, pieces, at.MODEL, offset_or_table, strides)

    def _fill(self, box: Box, mode: int, value: int, sphere: tuple[float, ...] = ()) -> None:
        self._palette._note_written(value)
        if value or _box.count_touched(box, CHUNK) <= max(len(self._store.row_of), 27):
            self._edit(box, (*box.lo, *box.hi, 0, 0), mode, value, sphere=sphere)
            return
        # Clearing a box larger than the world: visit only what is stored.
        self._announce(box)
        with self.turns.take():
            self.ensure_loaded(box)
            stored = self._store.row_of.keys() | self._overlay.beneath.keys()
        parts = {key: part for key in stored if (part := box.intersection(chunk_box(key)))}
        if parts:
            pieces = np.array([(*part.lo, *part.hi, 0, 0) for part in parts.values()], np.int64)
            self._edit(lambda: parts, pieces, mode, value, sphere=sphere)

    def _swap(self, steps: Sequence[tuple[ChunkKey, ChunkRecord, ChunkRecord]]) -> None:
        """In each chunk, turn the cells that match the first record into those of the second."""
        if steps:
            pieces = np.array([record_piece(key, new, old) for key, old, new in steps], np.int64)
            self._edit(lambda: {key for key, _, _ in steps}, pieces, at.SWAP)

    @uninterrupted
    def _edit(
        self,
        where: Where,
        pieces: NDArray[np.int64] | tuple[int, ...],
        mode: int,
        value: int = 0,
        strides: tuple[int, ...] = (0, 0, 0),
        sphere: tuple[float, ...] = (),
    ) -> Box | None:
        """Make an edit within a box or some chunks. Return the box around a model's cells."""
        if self._edit_hooks:
            self._announce(where)
        with self.turns.take():
            keys = self._prepare(where)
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
    _check_bytes(box, _box.count_touched(box, CHUNK), mixed_bricks)


def _check_bytes(what: object, chunks: int, mixed_bricks: int) -> None:
    need = chunks * CHUNK_BYTES * 2 + mixed_bricks * BRICK_BYTES
    if need > _MAX_EDIT_BYTES:
        raise ValueError(
            f"{what} could need {need / 2**30:,.1f} GiB, and one edit may add 2 GiB at most; "
            "stream a world of this size"
        )


def check_world(voxels: object) -> None:
    if not isinstance(voxels, BrickWorld):
        raise TypeError(f"expected a BrickWorld, not {type(voxels).__name__}")
