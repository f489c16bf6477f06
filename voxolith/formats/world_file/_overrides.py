"""What a generated world has that its generator would not make, loaded or not.

It belongs to the world and not to a streamer, so edits are safe before streaming starts and after
it ends, and every way of saving finds them.
"""

from weakref import WeakKeyDictionary

import numpy as np

from tecs.support import log

from ...world import BrickWorld, ChunkKey, ChunkRecord
from ._file import GeneratorInfo, pack, unpack


class Overrides:
    """A chunk that is not `loaded` is its entry in `packed`, or else the generator's."""

    def __init__(self, voxels: BrickWorld, generator: GeneratorInfo) -> None:
        self.generator = generator
        self.loaded: set[ChunkKey] = set()  # the world holds their true cells, air included
        self.packed: dict[ChunkKey, bytes] = {}
        self.from_file = False
        self.held_values = 0  # the generator may hold palette values up to this one
        self._watcher = voxels.watch(edits_only=True)
        self._edited: set[ChunkKey] = set()

    @property
    def edited(self) -> set[ChunkKey]:
        """The chunks that have changed since they were generated or packed."""
        self._edited |= self._watcher.take()
        return self._edited

    def put_away(self, voxels: BrickWorld, key: ChunkKey) -> None:
        """Pack a loaded chunk's edits, if it has any."""
        if key in self.edited:
            self.packed[key] = pack(voxels._export_chunk(key))
            self._edited.remove(key)

    def gather(self, voxels: BrickWorld) -> dict[ChunkKey, bytes]:
        """Return the rows of a save. An unchanged one is the same object as last time."""
        for key in self.edited & self.loaded:
            self.put_away(voxels, key)
        rows = dict(self.packed)
        if bare := [key for key in self.edited - rows.keys() if voxels._has_chunk(key)]:
            log.warning(
                "%d chunks were written without the terrain of the generator %r, which this save "
                "leaves out of them. To keep it, stream that generator and save again.",
                len(bare),
                self.generator.name,
            )
        for key in self.edited:  # written while nothing was streaming
            if cells := voxels._export_chunk(key):
                rows[key] = pack(laid_over(cells, unpack(rows[key]) if key in rows else None))
        return rows

    def restore(self, packed: dict[ChunkKey, bytes]) -> None:
        self.edited.clear()
        self.packed, self.from_file = dict(packed), True


def laid_over(top: ChunkRecord, bottom: ChunkRecord | None) -> ChunkRecord | None:
    """Return `top`, with `bottom` showing through its air."""
    if bottom is None:
        return top
    cells = top.to_array()
    return ChunkRecord.from_array(np.where(cells, cells, bottom.to_array()))


OVERRIDES: WeakKeyDictionary[BrickWorld, Overrides] = WeakKeyDictionary()
