"""Puts chunks into the world and takes them out, keeping their edits and telling the game."""

from collections.abc import Iterable
from itertools import compress, filterfalse, groupby, repeat
from operator import attrgetter, itemgetter, ne

import numpy as np

from tecs import World
from tecs.support import uninterrupted

from ..world import (
    BrickWorld,
    ChunkKey,
    ChunkRecord,
    Generated,
    Keys,
    as_array,
    laid_over,
    page_in,
    page_out,
)
from ._components import ChunksLoaded, ChunksUnloaded
from ._source import Made, Source

News = tuple[type[ChunksLoaded] | type[ChunksUnloaded], Keys]

_NOT_MADE = Made(b"", 0, packed=b"")  # which no edits pack to
_AT_ONCE = 64  # chunks that are made before any is taken in, when they cannot wait


class Residency:
    """The `pager` of a streamed world. Events wait for `announce`, so that no edit emits one."""

    def __init__(
        self, world: World, voxels: BrickWorld, generated: Generated, source: Source, keep: bool
    ) -> None:
        self.voxels, self.generated, self.source = voxels, generated, source
        self.loaded, self.revision = generated.loaded, 0
        self.strays: list[Keys] = []  # chunks that may have been loaded outside every area
        self.unlit_news: list[News] | None = None  # for the lighter, while there is one
        self.keep_edits, self._world = keep, world
        self._news: list[News] = []

    @uninterrupted
    def take_over(self) -> None:
        """Start on a world that may hold cells. What was only generated is made again."""
        voxels, generated, loaded = self.voxels, self.generated, self.loaded
        stale = loaded - generated.packed.keys() - generated.edited
        merged = {
            key: laid_over(built, self.source.make(key, generated.packed.get(key)))
            for key in voxels.stored_chunks() - loaded
            if (built := voxels.export_chunk(key))
        }
        if generated.announced:
            self._note(ChunksUnloaded, as_array(sorted(loaded)))
        if stale:
            page_out(voxels, sorted(stale))
        for key, record in merged.items():
            voxels.import_chunk(key, record)
        loaded.update(merged)
        generated.edited.intersection_update(loaded)
        generated.edited.update(merged)
        generated.announced = True
        self.strays.append(as_array(sorted(loaded)))
        self._note(ChunksLoaded, self.strays[-1])

    def packed_for(self, keys: list[ChunkKey]) -> list[bytes | None]:
        return list(map(self.generated.packed.get, keys))

    def missing(self, keys: Iterable[ChunkKey]) -> list[ChunkKey]:
        return list(filterfalse(self.loaded.__contains__, keys))

    def out_of_date(self, keys: list[ChunkKey], made: dict[ChunkKey, Made]) -> list[ChunkKey]:
        """Return those that have not been made, or whose edits have changed since."""
        then = map(attrgetter("packed"), map(made.get, keys, repeat(_NOT_MADE)))
        return list(compress(keys, map(ne, then, self.packed_for(keys))))

    def load(self, keys: Iterable[ChunkKey]) -> None:
        """Make chunks now, on this thread."""
        missing = list(dict.fromkeys(self.missing(keys)))
        for start in range(0, len(missing), _AT_ONCE):
            some = missing[start : start + _AT_ONCE]
            self.strays.append(as_array(some))
            self.take_in(some, self.source.make_all(some, self.packed_for(some)))

    @uninterrupted
    def take_in(self, keys: list[ChunkKey], made: dict[ChunkKey, Made]) -> list[ChunkKey]:
        """Load those that are not loaded. Return any whose edits changed since they were made."""
        with self.voxels.turns.take():
            keys = self.missing(keys)
            if stale := self.out_of_date(keys, made):
                keys = list(filterfalse(set(stale).__contains__, keys))
            if keys:
                records, highest, _ = zip(*map(made.__getitem__, keys), strict=True)
                self._note(ChunksLoaded, page_in(self.voxels, keys, records, max(highest)))
        return stale

    @uninterrupted
    def unload(self, keys: Iterable[ChunkKey]) -> None:
        """Unload those of some chunks that are loaded."""
        generated = self.generated
        with self.voxels.turns.take():
            if not (keys := list(dict.fromkeys(filter(self.loaded.__contains__, keys)))):
                return
            edited = generated.edited.intersection(keys)
            if self.keep_edits:
                for key in edited:
                    generated.put_away(self.voxels, key)
            else:
                for key in edited.union(filter(generated.packed.__contains__, keys)):
                    generated.forget(key)
            self._note(ChunksUnloaded, page_out(self.voxels, keys))

    def take_strays(self) -> list[Keys]:
        if not self.strays:
            return []
        with self.voxels.turns.take():
            strays, self.strays = self.strays, []
        return strays

    def announce(self) -> None:
        """Emit the events that are waiting, in order."""
        if not self._news:
            return
        with self.voxels.turns.take():
            news, self._news = self._news, []
        with self._world.defer():  # an observer's error waits until all have been told
            for kind, run in groupby(news, itemgetter(0)):
                if self._world.has_observers(kind):
                    keys = np.concatenate([part for _, part in run])
                    keys.flags.writeable = False
                    self._world.emit(kind(keys))

    def differences(self, packed: dict[ChunkKey, bytes]) -> dict[ChunkKey, ChunkRecord | None]:
        """Return what loaded chunks would become under other edits. It changes nothing."""
        old, edited = self.generated.packed, self.generated.edited
        suspects = sorted(self.loaded & edited.union(old, packed))
        keys = [key for key in suspects if key in edited or old.get(key) != packed.get(key)]
        return {key: self.source.make(key, packed.get(key)) for key in keys}

    def _note(self, kind: type[ChunksLoaded] | type[ChunksUnloaded], keys: Keys) -> None:
        if len(keys):
            self.revision += 1
            self._news.append((kind, keys))
            if self.unlit_news is not None:
                self.unlit_news.append((kind, keys))
