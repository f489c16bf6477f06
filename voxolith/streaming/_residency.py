"""Puts chunks into the world and takes them out, keeping their edits and telling the game."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from tecs import World
from tecs.support import uninterrupted

from ..world import BrickWorld, ChunkKey, ChunkRecord, Generated, as_array, laid_over
from ._components import ChunksLoaded, ChunksUnloaded
from ._source import Made, Order, Source


class Residency:
    """The `pager` of a streamed world. Events wait for `announce`, so that no edit emits one."""

    def __init__(
        self, world: World, voxels: BrickWorld, generated: Generated, source: Source, keep: bool
    ) -> None:
        self.voxels, self.generated, self.source = voxels, generated, source
        self.loaded = generated.loaded
        self.strayed = False  # whether a chunk may have been loaded outside every area
        # While the world has light: the chunks that have come, and whether their cells are mixed.
        self.arrivals: list[tuple[ChunkKey, bool]] | None = None
        self.keep_edits, self._world = keep, world
        self._news: list[tuple[type, ChunkKey]] = []

    @uninterrupted
    def take_over(self) -> None:
        """Start on a world that may hold cells. What was only generated is made again."""
        voxels, generated, loaded = self.voxels, self.generated, self.loaded
        stale = loaded - generated.packed.keys() - generated.edited
        merged = {
            key: laid_over(built, self.source.make(*self.order_for(key)))
            for key in voxels.chunk_keys()
            if key not in loaded and (built := voxels.export_chunk(key))
        }
        if generated.announced:
            self._news += [(ChunksUnloaded, key) for key in sorted(loaded)]
        for key in stale:
            voxels.drop_chunk(key)
            loaded.remove(key)
        for key, record in merged.items():
            voxels.import_chunk(key, record)
        loaded.update(merged)
        generated.edited.intersection_update(loaded)
        generated.edited.update(merged)
        generated.announced = self.strayed = True
        self._news += [(ChunksLoaded, key) for key in sorted(loaded)]

    def order_for(self, key: ChunkKey) -> Order:
        return key, self.generated.packed.get(key)

    def is_current(self, made: Made) -> bool:
        """Say whether no edit or saved game has come since a chunk was ordered."""
        return made.packed is self.generated.packed.get(made.key)

    def load(self, keys: Iterable[ChunkKey]) -> None:
        """Make chunks now, on this thread."""
        for key in keys:
            if key not in self.loaded:
                self.take_in(key, self.source.make(*self.order_for(key)))
                self.strayed = True

    @uninterrupted
    def take_in(self, key: ChunkKey, record: ChunkRecord | None) -> None:
        with self.voxels.turns.take():
            if key in self.loaded:  # by an edit on another thread
                return
            if record is not None:
                self.voxels.import_chunk(key, record)
            self.loaded.add(key)
            self.voxels.note_loading(key)
            self._news.append((ChunksLoaded, key))
            if self.arrivals is not None:
                self.arrivals.append((key, record is not None and self.voxels.is_mixed(key)))

    @uninterrupted
    def unload(self, key: ChunkKey) -> None:
        with self.voxels.turns.take():
            if self.keep_edits:
                self.generated.put_away(self.voxels, key)
            else:
                self.generated.forget(key)
            if self.voxels.has_chunk(key):
                self.voxels.drop_chunk(key)
            self.loaded.remove(key)
            self.voxels.note_loading(key)
            self._news.append((ChunksUnloaded, key))

    def announce(self, at_least: int = 1) -> None:
        """Emit the events that are waiting, in order, if they are for so many chunks."""
        if len(self._news) < at_least:
            return
        news, self._news = self._news, []
        with self._world.defer():  # an observer's error waits until all have been told
            for kind, run in groupby(news, itemgetter(0)):
                if self._world.has_observers(kind):
                    keys = as_array([key for _, key in run])
                    keys.flags.writeable = False
                    self._world.emit(kind(keys))

    def differences(self, packed: dict[ChunkKey, bytes]) -> dict[ChunkKey, ChunkRecord | None]:
        """Return what loaded chunks would become under other edits. It changes nothing."""
        old, edited = self.generated.packed, self.generated.edited
        keys = [key for key in self.loaded if key in edited or old.get(key) != packed.get(key)]
        return {key: self.source.make(key, packed.get(key)) for key in keys}
