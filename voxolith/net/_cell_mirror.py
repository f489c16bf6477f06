"""A client's copy of the server's cells, with its own edits on top until they are decided."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs import net

from ..world import AIR, CHUNK, BrickWorld, ChunkKey, ChunkRecord, Journal, pack
from ._patches import Kind, Patch, Places, Values, cells_of, decode_patches, record_of

MOST_HELD = 2**15  # chunks; the largest range has fewer


class _Guess(NamedTuple):
    """The cells of one chunk that this client has edited, in order."""

    places: Places
    truth: Values  # what the server last said of each
    batch: NDArray[np.int64]  # the batch of edits that last wrote it


class CellMirror:
    """Making one clears the world, of all but what its generator makes if `generates`."""

    def __init__(self, voxels: BrickWorld, *, generates: bool, batch: int = 0) -> None:
        self.batch = batch  # the number of the last batch of edits
        self._voxels = voxels
        self._generated = voxels.generated if generates else None
        self._held: set[ChunkKey] = set()
        self._guesses: dict[ChunkKey, _Guess] = {}
        self._has_edits = False
        with voxels.turns.take():
            if (generated := self._generated) is None:
                stale = voxels.own_chunks()
            else:
                stale = generated.packed.keys() | generated.edited
        for key in sorted(stale):
            self._drop(key)
        self._journal = Journal(voxels)

    def close(self) -> None:
        """Undo what is undecided, and stop."""
        self.decide(self.batch + 1)
        self._journal.close()

    def end_batch(self) -> bool:
        """Return whether there have been edits since the last call. They are number `batch`."""
        self._notice_edits()
        has_edits, self._has_edits = self._has_edits, False
        if has_edits:
            self.batch += 1
        return has_edits

    def decide(self, batch: int) -> None:
        """Give the cells that were last edited up to this batch the server's values."""
        self._notice_edits()
        for key, guess in list(self._guesses.items()):
            if (over := guess.batch <= batch).any():
                self._write(key, guess.places[over], guess.truth[over])
                self._guesses[key] = _Guess._make(column[~over] for column in guess)
                if over.all():
                    del self._guesses[key]

    def apply(self, data: bytes, table: Values) -> None:
        """Take a record of patches, whose values `table` turns into ours."""
        self._notice_edits()
        for patch in decode_patches(data):
            if patch.kind in (Kind.CHANGE, Kind.DROP) and patch.key not in self._held:
                raise net.ProtocolError(f"it changed chunk {patch.key} before sending it")
            if patch.kind is Kind.DROP:
                self._drop(patch.key)
            elif patch.kind is Kind.CHANGE:
                self._change(patch.key, patch.places, table[patch.values])
            else:
                self._replace(patch, table)

    def _notice_edits(self) -> None:
        journal = self._journal
        if not journal.has_news():
            return
        with self._voxels.turns.take():
            journal.take_imported()
            journal.shelve()
            edits, journal.shelved = journal.shelved, {}
            journal.take_imported()
        for key, (before, after) in edits.items():
            if before != after:
                self._guess(key, cells_of(before), cells_of(after))

    def _guess(self, key: ChunkKey, truth: Values, now: Values) -> None:
        batch = np.where(truth != now, self.batch + 1, 0)
        if (earlier := self._guesses.get(key)) is not None:
            truth[earlier.places] = earlier.truth
            batch[earlier.places] = np.maximum(batch[earlier.places], earlier.batch)
        places = np.flatnonzero(batch)
        self._guesses[key] = _Guess(places, truth[places], batch[places])
        self._has_edits = True

    def _change(self, key: ChunkKey, places: Places, values: Values) -> None:
        if (guess := self._guesses.get(key)) is not None:
            hidden = np.isin(places, guess.places)
            guess.truth[np.searchsorted(guess.places, places[hidden])] = values[hidden]
            places, values = places[~hidden], values[~hidden]
        self._write(key, places, values)

    def _replace(self, patch: Patch, table: Values) -> None:
        key = patch.key
        if key not in self._held and len(self._held) == MOST_HELD:
            raise net.ProtocolError(f"it sent more than {MOST_HELD:,} chunks")
        if patch.record is not None:
            record: ChunkRecord | None = patch.record.renumbered(table)
        else:
            cells = cells_of(self._base(key))
            cells[patch.places] = table[patch.values]
            record = record_of(cells)
        if (guess := self._guesses.get(key)) is not None:
            cells = cells_of(record)
            guess.truth[:] = cells[guess.places]
            cells[guess.places] = cells_of(self._read(key))[guess.places]
            record = record_of(cells)
        self._held.add(key)
        self._store(key, None if record == AIR else record)

    def _base(self, key: ChunkKey, packed: bytes | None = None) -> ChunkRecord | None:
        generated = self._generated
        return generated.make(key, packed) if generated and generated.make else None

    def _read(self, key: ChunkKey) -> ChunkRecord | None:
        if self._generated is None or self._voxels.is_chunk_loaded(key):
            return self._voxels.export_chunk(key)
        return self._base(key, self._generated.packed.get(key))

    def _write(self, key: ChunkKey, places: Places, values: Values) -> None:
        if self._voxels.is_chunk_loaded(key):
            offsets = np.column_stack(np.unravel_index(places, (CHUNK,) * 3, order="F"))
            self._journal.write(np.column_stack([offsets + np.multiply(key, CHUNK), values]))
        else:
            cells = cells_of(self._read(key))
            cells[places] = values
            self._store(key, record_of(cells))

    def _store(self, key: ChunkKey, record: ChunkRecord | None) -> None:
        with self._voxels.turns.take():
            if self._generated is not None:
                self._generated.packed[key] = pack(record)
                self._generated.edited.discard(key)
            if self._voxels.is_chunk_loaded(key):
                self._voxels.import_chunk(key, record)

    def _drop(self, key: ChunkKey) -> None:
        self._held.discard(key)
        self._guesses.pop(key, None)
        if self._voxels.is_chunk_loaded(key):
            self._voxels.import_chunk(key, self._base(key))
        if self._generated is not None:
            with self._voxels.turns.take():
                self._generated.forget(key)
