"""What a generated world has that its generator would not make, loaded or not.

It belongs to the world and not to a streamer, so edits are safe before streaming starts and after
it ends, and every way of saving finds them.
"""

import weakref
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tecs.support import uninterrupted

from ._box import Box, ChunkKey, check_box, chunks_in, count_touched
from ._layout import CHUNK
from ._record import ChunkRecord, pack, unpack
from ._turns import Turns
from ._watch import Watcher


class GeneratorInfo(NamedTuple):
    """What makes the chunks that a file does not hold."""

    name: str
    seed: int

    def described(self) -> str:
        return f"generator {self.name!r} with seed {self.seed}"


class _Chunks(Protocol):
    turns: Turns

    def export_chunk(self, key: ChunkKey) -> ChunkRecord | None: ...


class EditWatcher:
    """Made by `Generated.watch`, which holds it weakly."""

    def __init__(self, generated: "Generated", turns: Turns) -> None:
        self._generated, self._turns = generated, turns
        self._changed = generated.edited | generated.packed.keys()

    def take(self) -> set[ChunkKey]:
        """Return the chunks, loaded or not, whose edits may have changed since the last call.

        The first call gives every chunk that has any.
        """
        if not (self._changed or self._generated._watcher.has_news):
            return set()
        with self._turns.take():
            self._generated._catch_up()
            keys, self._changed = self._changed, set()
        return keys


Watchers = weakref.WeakSet[EditWatcher]


def _tell(watchers: Watchers, keys: Iterable[ChunkKey]) -> None:
    for watcher in watchers:
        watcher._changed.update(keys)


class _Packed(dict[ChunkKey, bytes]):
    """Packed edits. Assigning an item or deleting one tells the watchers."""

    def __init__(self, watchers: Watchers, packed: dict[ChunkKey, bytes]) -> None:
        super().__init__(packed)
        self._watchers = watchers

    def __setitem__(self, key: ChunkKey, data: bytes) -> None:
        super().__setitem__(key, data)
        _tell(self._watchers, [key])

    def __delitem__(self, key: ChunkKey) -> None:
        super().__delitem__(key)
        _tell(self._watchers, [key])


class Generated:
    """A chunk that is not `loaded` is its entry in `packed`, or else the generator's."""

    def __init__(self, generator: GeneratorInfo, edits: Watcher) -> None:
        self.generator = generator
        self.loaded: set[ChunkKey] = set()  # the world holds their true cells, air included
        self._watchers: Watchers = weakref.WeakSet()
        self.packed: dict[ChunkKey, bytes] = _Packed(self._watchers, {})
        self.from_file = False
        self.announced = False  # whether a streamer has told the game of what is `loaded`
        self.held_values = 0  # the generator may hold palette values up to this one
        # Makes a chunk from its packed edits or None, once a generator has been streamed.
        self.make: Callable[[ChunkKey, bytes | None], ChunkRecord | None] | None = None
        # Gives the generator's height at each [z, x] of a column of chunks, if it has one.
        self.heights: Callable[[int, int], NDArray[np.int64]] | None = None
        self._watcher = edits
        self._edited: set[ChunkKey] = set()

    @property
    def edited(self) -> set[ChunkKey]:
        """The chunks that have changed since they were generated or packed. Use it in a turn."""
        self._catch_up()
        return self._edited

    def watch(self) -> EditWatcher:
        """Return a watcher of edits, of loads of saved games, and of edits that are forgotten."""
        turns = self._watcher._turns
        with turns.take():
            watcher = EditWatcher(self, turns)
            self._watchers.add(watcher)
        return watcher

    def edits_of(self, voxels: _Chunks, key: ChunkKey) -> tuple[bool, ChunkRecord | None]:
        """Return whether a chunk has edits and, if so, its cells, loaded or not. On any thread."""
        with voxels.turns.take():
            packed = self.packed.get(key)
            if key in self.loaded and (packed is not None or key in self.edited):
                return True, voxels.export_chunk(key)
        return (False, None) if packed is None else (True, unpack(packed))

    def holds(self, box: Box) -> bool:
        """Return whether all of a box is loaded."""
        check_box(box)
        if not box.volume:
            return True
        loaded = self.loaded
        return count_touched(box, CHUNK) <= len(loaded) and loaded.issuperset(chunks_in(box))

    @uninterrupted
    def put_away(self, voxels: _Chunks, key: ChunkKey) -> None:
        """Pack a loaded chunk's edits, if it has any."""
        if key in self.edited:
            self.packed[key] = pack(voxels.export_chunk(key))
            self._edited.remove(key)

    def forget(self, key: ChunkKey) -> None:
        """Let a chunk be the generator's again, when it is next loaded."""
        self.edited.discard(key)
        self.packed.pop(key, None)
        _tell(self._watchers, [key])

    def restore(self, packed: dict[ChunkKey, bytes]) -> None:
        _tell(self._watchers, self.edited.union(self.packed, packed))
        self._edited.clear()
        self.packed, self.from_file = _Packed(self._watchers, packed), True

    @uninterrupted
    def _catch_up(self) -> None:
        if keys := self._watcher.take():
            self._edited |= keys
            _tell(self._watchers, keys)
