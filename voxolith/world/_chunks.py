"""The world a chunk at a time: what streaming, saving, meshing and plugins are built on."""

from collections.abc import Callable, Iterable, KeysView, Sequence
from functools import partial
from itertools import filterfalse
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module, uninterrupted

from ._box import Box, Cell, ChunkKey, as_cell, check_box, chunk_box, chunks_in, count_touched
from ._change_log import ChangeLog
from ._generated import Generated
from ._layout import CHUNK, LIMIT
from ._overlay import Overlay
from ._palette import Palette
from ._record import AIR, ChunkRecord, unpack
from ._store import QUERY_SCRATCH, Bricks, Store
from ._watch import Watcher

if TYPE_CHECKING:
    from .. import light as _light
else:
    _light = lazy_module("voxolith.light")

_MOST_LOADED = 2**15  # chunks at once

Where = Box | Callable[[], Iterable[ChunkKey]]  # what an edit touches


class Pager(Protocol):
    """What a streamed world asks which chunks it holds, and has fetch the others."""

    loaded: set[ChunkKey]
    revision: int  # grows whenever that changes

    def load(self, keys: Iterable[ChunkKey]) -> None: ...


class Recording(Protocol):
    def _remember(self, key: ChunkKey) -> None: ...
    def _close_chunks(self, keys: Sequence[ChunkKey]) -> None: ...


def slices(box: Box, corner: Iterable[int]) -> tuple[slice, ...]:
    """Return where a box lies in an [x, y, z] array that starts at `corner`."""
    return tuple(slice(lo - c, hi - c) for lo, hi, c in zip(box.lo, box.hi, corner, strict=True))


class ChunkCalls:
    def __init__(self) -> None:
        self.pager: Pager | None = None  # while it is streamed
        self.generated: Generated | None = None  # if a generator makes what it does not hold
        self.saves: dict[str, Any] = {}  # by file, what has changed since that was written
        self._edit_hooks: tuple[Callable[[Box], object], ...] = ()
        self._palette = Palette()
        self._store = Store()
        self.turns = self._store.turns
        self._overlay = Overlay(self._store)
        self._recording: list[Recording] = []
        self._light: _light.VoxelLight | None = None

    @property
    def palette(self) -> Palette:
        """What the values mean."""
        return self._palette

    @property
    def light(self) -> "_light.VoxelLight | None":
        """The world's light, or None while it is off."""
        return self._light

    @uninterrupted
    def enable_light(self) -> None:
        """Turn on sky light and colored block light. Copies have it; saves do not.

        Light is worked out where it is first read, so this is quick. A second call does nothing.
        """
        with self.turns.take():
            if self._light is None:
                self._light = _light.VoxelLight(self)

    @uninterrupted
    def disable_light(self) -> None:
        """Turn light off and free its memory. The `light` that it had can no longer be read."""
        with self.turns.take():
            if self._store.log is not None:
                self._store.log.is_open = False
            self._light = self._store.log = None

    def chunk_keys(self) -> list[ChunkKey]:
        """Return the chunks that hold anything. Chunk `key` starts at cell `32 * key`."""
        return list(self._store.row_of)

    def has_chunk(self, key: ChunkKey) -> bool:
        """Return whether a chunk holds anything. Safe on any thread."""
        return key in self._store.row_of

    def watch(self, *, margin: int = 0, edits_only: bool = False, boxes: bool = False) -> Watcher:
        """Return a watcher of the chunks that change from now on.

        `margin=1` adds the neighbours whose one-cell rim was touched, stored or not. With
        `edits_only`, it ignores streaming, loading and stampers. With `boxes`, it can say where
        in the chunks.
        """
        if margin not in (0, 1):
            raise ValueError(f"margin is 0 or 1, not {margin!r}")
        watcher = Watcher(margin, edits_only, boxes, self.turns)
        self._store.watch(watcher)
        return watcher

    def log_changes(self) -> ChangeLog:
        """Start the one log of a world, which is its light's. Use a turn."""
        self._store.log = ChangeLog(self._store)
        return self._store.log

    def note_loading(self, key: ChunkKey) -> None:
        """Say, in the same turn, that a chunk has joined or left those that are loaded."""
        if self._store.log is not None:
            self._store.log.note_replaced(key)

    def gather_chunks(self, keys: Sequence[ChunkKey], out: NDArray[np.uint16]) -> list[bool]:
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
        parts = wanted.ravel().tolist()  # for so few, quicker than NumPy's reductions
        if parts and not -LIMIT <= CHUNK * min(parts) <= CHUNK * max(parts) < LIMIT:
            raise ValueError("a chunk is beyond the world, which runs from -2**31 to 2**31")
        return self._store.gather(wanted, out)

    def export_chunk(self, key: ChunkKey) -> ChunkRecord | None:
        """Return a chunk's cells, without stampers, or None if they are all air."""
        beneath = self._overlay.beneath
        with self.turns.take():
            return beneath[key] if key in beneath else self._store.export(key)

    @uninterrupted
    def import_chunk(self, key: ChunkKey, record: ChunkRecord | None) -> None:
        """Replace a chunk's cells; None is air. It is not an edit, so it is not recorded."""
        key = as_cell(key, "a chunk key")
        chunk_box(key)  # only to refuse a chunk beyond the world
        if record is not None:
            if not isinstance(record, ChunkRecord):
                raise TypeError(f"expected a ChunkRecord or None, not {type(record).__name__}")
            self._palette._note_written(record.highest_value())
        with self.turns.take():
            for edit in self._recording:
                edit._close_chunks((key,))
            self._overlay.beneath.pop(key, None)
            if record is not None or key in self._store.row_of:
                self._store.replace(key, record or AIR)
            self._overlay.lay((key,))

    def drop_chunk(self, key: ChunkKey) -> None:
        """Unload a chunk, which then reads as air. It is not an edit."""
        self.import_chunk(key, None)

    def before_edit(self, callback: Callable[[Box], object]) -> Callable[[], None]:
        """Call back with boxes around the cells that each edit is about to write.

        If the callback raises, the edit does not happen. Returns a function that ends this.
        """
        if not callable(callback):
            raise TypeError(f"before_edit takes a function of a Box, not {callback!r}")
        hook = partial(callback)  # distinct, should one function be given twice
        self._edit_hooks += (hook,)

        def stop() -> None:
            self._edit_hooks = tuple(other for other in self._edit_hooks if other is not hook)

        return stop

    def is_loaded(self, box: Box) -> bool:
        """Return whether all of a box is loaded, as it always is unless the world is streamed."""
        if self.pager is not None and self.generated is not None:
            return self.generated.holds(box)
        check_box(box)
        return True

    def is_chunk_loaded(self, key: ChunkKey) -> bool:
        """Like `is_loaded` for one chunk, at the cost of one look-up."""
        return self.pager is None or key in self.pager.loaded

    def ensure_loaded(self, box: Box) -> None:
        """Stream in a box now, to read it. Raises ValueError for over 32,768 chunks."""
        check_box(box)
        if self.pager is not None and box.volume:
            _check_load(box, count_touched(box, CHUNK))
            with self.turns.take():
                self.pager.load(chunks_in(box))

    def has_own_cells(self, key: ChunkKey) -> bool:
        """Like `has_chunk`, without stampers."""
        beneath = self._overlay.beneath
        return beneath[key] is not None if key in beneath else key in self._store.row_of

    def read_cells(self, corner: Cell, size: Cell, *, stampers: bool) -> NDArray[np.uint16]:
        """Like `read`, unchecked, so the box may have a rim beyond the world's end.

        Without `stampers`, the cells are those that edits see, and writing them back is harmless.
        """
        cells = np.empty(size[::-1], np.uint16)
        self._store.read(corner, cells)
        if not stampers and (covered := self._overlay.beneath):
            box = Box(corner, (c + s for c, s in zip(corner, size, strict=True)))
            for key in covered.keys() & chunks_in(box):
                chunk, record = chunk_box(key), covered[key]
                if part := box.intersection(chunk):
                    values = record.to_array()[slices(part, chunk.lo)] if record else 0
                    cells.T[slices(part, corner)] = values
        return cells.T

    def own_chunks(self) -> set[ChunkKey]:
        """Like `chunk_keys`, without stampers."""
        with self.turns.take():
            covered = self._overlay.beneath.items()
            return set(self._store.row_of).difference(key for key, own in covered if own is None)

    def stored_chunks(self) -> KeysView[ChunkKey]:
        """Like `chunk_keys`, but a view, which is good until the next change."""
        return self._store.row_of.keys()

    def bricks(self) -> Bricks:
        """Return the tables through which a kernel reads the cells."""
        tables = self._store.tables
        return Bricks(tables.rows, tables.heads, self._palette.solid, *QUERY_SCRATCH.arrays)

    def _announce(self, where: Where) -> None:
        """Call the hooks of an edit. They are the game's code, so they run before its turn."""
        self.turns.take()  # only to refuse a generator
        boxes = [where] if isinstance(where, Box) else [chunk_box(key) for key in where()]
        for hook in self._edit_hooks:
            for box in boxes:
                hook(box)

    def _prepare(self, where: Where) -> list[ChunkKey]:
        """Make ready for an edit, in its turn. Returns the chunks to lay stampers on."""
        if not (self.pager or self._recording or self._overlay.layers):
            return []
        if isinstance(where, Box):
            if not self._is_in_a_loaded_chunk(where):
                self.ensure_loaded(where)
            if not (self._recording or self._overlay.layers):
                return []
            keys = list(chunks_in(where))
        else:
            keys = list(where())
            if self.pager is not None:
                missing = list(filterfalse(self.pager.loaded.__contains__, keys))
                _check_load("This edit", len(missing))
                self.pager.load(missing)
        for edit in self._recording:
            for key in keys:
                edit._remember(key)
        self._overlay.lift(keys)
        return keys

    def _is_in_a_loaded_chunk(self, box: Box) -> bool:
        (x, y, z), (x1, y1, z1) = box.lo, box.hi
        first = x // CHUNK, y // CHUNK, z // CHUNK
        last = (x1 - 1) // CHUNK, (y1 - 1) // CHUNK, (z1 - 1) // CHUNK
        return first == last and self.is_chunk_loaded(first)

    @uninterrupted
    def _load_without_streamer(self, box: Box) -> None:
        """Bring in a box's edited chunks. The others need the generator, which is not at hand."""
        assert self.generated is not None
        generated = self.generated
        _check_load(box, count_touched(box, CHUNK))
        missing = [key for key in chunks_in(box) if key not in generated.loaded]
        if any(key not in generated.packed or key in generated.edited for key in missing):
            raise RuntimeError(
                f"{box} needs the {generated.generator.described()}, which is not being "
                "streamed: call app.stream first"
            )
        for key in missing:
            self.import_chunk(key, unpack(generated.packed[key]))
            generated.loaded.add(key)
            self.note_loading(key)


def _check_load(what: object, count: int) -> None:
    if count > _MOST_LOADED:
        raise ValueError(
            f"{what} touches {count:,} chunks, and a streamed world loads at most "
            f"{_MOST_LOADED:,} at once"
        )
