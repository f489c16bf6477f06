"""What a generated world has that its generator would not make, loaded or not.

It belongs to the world and not to a streamer, so edits are safe before streaming starts and after
it ends, and every way of saving finds them.
"""

from typing import NamedTuple, Protocol

from tecs.support import log

from ._box import Box, ChunkKey, check_box, chunks_in, count_touched
from ._layout import CHUNK
from ._record import ChunkRecord, laid_over, pack, unpack
from ._watch import Watcher


class GeneratorInfo(NamedTuple):
    """What makes the chunks that a file does not hold."""

    name: str
    seed: int

    def described(self) -> str:
        return f"generator {self.name!r} with seed {self.seed}"


class _Chunks(Protocol):
    def export_chunk(self, key: ChunkKey) -> ChunkRecord | None: ...
    def has_chunk(self, key: ChunkKey) -> bool: ...


class Generated:
    """A chunk that is not `loaded` is its entry in `packed`, or else the generator's."""

    def __init__(self, generator: GeneratorInfo, edits: Watcher) -> None:
        self.generator = generator
        self.loaded: set[ChunkKey] = set()  # the world holds their true cells, air included
        self.packed: dict[ChunkKey, bytes] = {}
        self.from_file = False
        self.announced = False  # whether a streamer has told the game of what is `loaded`
        self.held_values = 0  # the generator may hold palette values up to this one
        self._watcher = edits
        self._edited: set[ChunkKey] = set()

    @property
    def edited(self) -> set[ChunkKey]:
        """The chunks that have changed since they were generated or packed."""
        self._edited |= self._watcher.take()
        return self._edited

    def holds(self, box: Box) -> bool:
        """Return whether all of a box is loaded."""
        check_box(box)
        if not box.volume:
            return True
        loaded = self.loaded
        return count_touched(box, CHUNK) <= len(loaded) and loaded.issuperset(chunks_in(box))

    def put_away(self, voxels: _Chunks, key: ChunkKey) -> None:
        """Pack a loaded chunk's edits, if it has any."""
        if key in self.edited:
            self.packed[key] = pack(voxels.export_chunk(key))
            self._edited.remove(key)

    def gather(self, voxels: _Chunks) -> dict[ChunkKey, bytes]:
        """Return the rows of a save. An unchanged one is the same object as last time."""
        for key in self.edited & self.loaded:
            self.put_away(voxels, key)
        rows = dict(self.packed)
        if bare := [key for key in self.edited - rows.keys() if voxels.has_chunk(key)]:
            log.warning(
                "%d chunks were written without the terrain of the generator %r, which this save "
                "leaves out of them. To keep it, stream that generator and save again.",
                len(bare),
                self.generator.name,
            )
        for key in self.edited:  # written while nothing was streaming
            if cells := voxels.export_chunk(key):
                rows[key] = pack(laid_over(cells, unpack(rows[key]) if key in rows else None))
        return rows

    def restore(self, packed: dict[ChunkKey, bytes]) -> None:
        self.edited.clear()
        self.packed, self.from_file = dict(packed), True
