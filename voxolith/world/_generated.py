"""What a generated world has that its generator would not make, loaded or not.

It belongs to the world and not to a streamer, so edits are safe before streaming starts and after
it ends, and every way of saving finds them.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tecs.support import uninterrupted

from ._box import Box, ChunkKey, check_box, chunks_in, count_touched
from ._layout import CHUNK
from ._record import ChunkRecord, pack
from ._watch import Watcher


class GeneratorInfo(NamedTuple):
    """What makes the chunks that a file does not hold."""

    name: str
    seed: int

    def described(self) -> str:
        return f"generator {self.name!r} with seed {self.seed}"


class _Chunks(Protocol):
    def export_chunk(self, key: ChunkKey) -> ChunkRecord | None: ...


class Generated:
    """A chunk that is not `loaded` is its entry in `packed`, or else the generator's."""

    def __init__(self, generator: GeneratorInfo, edits: Watcher) -> None:
        self.generator = generator
        self.loaded: set[ChunkKey] = set()  # the world holds their true cells, air included
        self.packed: dict[ChunkKey, bytes] = {}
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
    @uninterrupted
    def edited(self) -> set[ChunkKey]:
        """The chunks that have changed since they were generated or packed. Use it in a turn."""
        self._edited |= self._watcher.take()
        return self._edited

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

    def restore(self, packed: dict[ChunkKey, bytes]) -> None:
        self.edited.clear()
        self.packed, self.from_file = dict(packed), True
