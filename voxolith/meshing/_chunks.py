"""Keeping the meshes of a changing world up to date without stalling a frame.

Edits to what is on screen are meshed at once, so they appear whole. Bulk work goes to threads. All
bookkeeping stays on the caller's thread: a worker only turns keys into meshes.
"""

import math
import operator
import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import filterfalse, islice
from typing import Self

import numpy as np

from tecs.support import uninterrupted
from voxolith.world import CHUNK, BrickWorld, Keys, as_array

from ._batches import BATCH, Key, Meshed, mesh_batch
from ._buried import SIDES, find_buried
from ._finished import Finished
from ._media import Media, media_of
from ._mesh import VoxelMesh

SMALL_EDIT = 64  # chunks
PER_UPDATE = 32  # background meshes handed back by one update
PER_UPDATE_STREAMED = 16  # fewer, as the frame also has chunks to take in
LEAST_PER_UPDATE = 4
SPREAD = 10  # updates, over which a burst of streamed meshes is handed back
LOOK_AHEAD = 256  # chunks given to workers or finished, but not yet handed back
MAX_THREADS = 4


class ChunkMesher:
    """Turns a world's changes into chunk meshes. Call its methods from one thread.

    `threads` is the number of workers: by default one a core, up to four.
    """

    def __init__(self, voxels: BrickWorld, *, threads: int | None = None) -> None:
        threads = min(os.cpu_count() or 1, MAX_THREADS) if threads is None else threads
        if operator.index(threads) < 1:
            raise ValueError(f"threads is at least 1, not {threads}")
        self._voxels = voxels
        self._pool: ThreadPoolExecutor | None = ThreadPoolExecutor(threads, "voxolith-mesher")
        self._watch = voxels.watch(margin=1)
        # What block rules changed. It joins the backlog once its last mesh has been handed back.
        self._later = self._watch.take_background()
        self._revision: int | None = None  # The first update takes every chunk.
        # A chunk that is out of date is in exactly one of these three.
        self._backlog: set[Key] = set()
        self._running: dict[Key, Future[list[Meshed]]] = {}
        self._ready: dict[Key, VoxelMesh | None] = {}
        self._tasks: deque[tuple[Future[list[Meshed]], list[Key]]] = deque()
        self._order: list[Key] = []  # the backlog, nearest last; may list chunks that have left it
        self._ordered_from: Key | None = None
        self._shown: set[Key] = set()
        self._buried: set[Key] = set()  # solid, but with no faces
        self._allowed: set[Key] | None = None
        self._newly_allowed: set[Key] = set()
        # A worker calls it with the chunks that it found a surface in, before handing them back.
        self.on_meshed: Callable[[list[Key]], None] | None = None
        # Each mesh goes through it, on the thread that made it.
        self.pack: Callable[[VoxelMesh], VoxelMesh] | None = None
        # While restricted: the chunks whose mesh, or lack of one, has been handed back.
        self.finished = Finished()

    @property
    def pending(self) -> int:
        """The chunks that `update` has seen and not yet finished with."""
        return len(self._backlog) + len(self._running) + len(self._ready) + len(self._later)

    def shown_keys(self) -> Keys:
        """Return, while restricted, the chunks that have a mesh or are known to need none.

        A chunk leaves with the update that removes its mesh. The array is the same until then.
        """
        return self.finished.array()

    def is_allowed(self, key: Key) -> bool:
        return self._allowed is None or key in self._allowed

    def follow_paging(self, follows: bool) -> None:
        """Say whether a chunk that a streamer loads or unloads has its neighbors meshed again."""
        self._watch.follows_paging = follows

    def restrict(self, keys: Iterable[Key] | None) -> None:
        """Mesh only these chunks from now on, and remove the meshes of others. None allows all.

        `allow` and `forbid` change the set. Chunks outside it cost nothing.
        """
        self._allowed = None if keys is None else set(keys)
        self._newly_allowed.clear()
        if self._allowed is not None:
            known = self._shown.union(self._backlog, self._running, self._ready)
            self.forbid((known | self._buried) - self._allowed)
        empty = set() if self._allowed is None else self._allowed - self._voxels.stored_chunks()
        finished = set() if self._allowed is None else self._shown | self._buried | empty
        self.finished.keep(finished)
        self.finished.add(finished)
        self._revision = None

    def allow(self, keys: Iterable[Key]) -> None:
        """Add chunks to those of `restrict`. They are meshed in the background."""
        if self._allowed is not None:
            added = set(keys) - self._allowed
            self._allowed |= added
            self._newly_allowed |= added

    def forbid(self, keys: Iterable[Key]) -> None:
        """Take chunks out of those of `restrict`. `update` then removes their meshes."""
        if self._allowed is None:
            return
        gone = set(keys)
        for group in (self._allowed, self._newly_allowed, self._backlog, self._buried):
            group.difference_update(gone)
        self._withdraw(gone)
        self._ready.update(dict.fromkeys(gone & self._shown))
        self.finished.remove(gone - self._shown)

    @uninterrupted
    def update(
        self, eye: Iterable[float], *, wait: bool = False
    ) -> list[tuple[Key, VoxelMesh | None]]:
        """Take the world's changes and return new meshes by key. None removes a chunk's mesh.

        Small edits, and edits to chunks already meshed, come back from this very call. The rest
        are meshed in the background, nearest to `eye` (in cells) first, and come back 32 at most
        a call. With `wait`, everything does. If meshing raises, so does this, and the chunks stay
        pending.
        """
        if self._pool is None:
            raise RuntimeError("This ChunkMesher is closed")
        dirty = self._watch.take()
        self._later |= self._watch.take_background()
        if self._later:
            dirty |= self._take_later(wait)
        outdated: list[Key] = []
        if self._allowed is not None:
            outdated = self._outdated(dirty - self._allowed)
            dirty = self._take_allowed(dirty & self._allowed)
        revision = self._voxels.palette.media_revision
        urgent: list[Key] = []
        if dirty or revision != self._revision:
            urgent = self._admit(dirty, revision)
        elif not (self._backlog or self._tasks or self._ready):
            return []
        if len(urgent) > SMALL_EDIT:
            self._start(urgent)
            self._collect(wait=True)
        else:
            media = media_of(self._voxels.palette)
            for start in range(0, len(urgent), BATCH):
                self._finish(self._mesh(urgent[start : start + BATCH], media))
            self._collect(wait=False)
        if wait:
            self._start(self._nearest(eye, len(self._backlog)))
            self._collect(wait=True)
        else:
            self._start(self._nearest(eye, LOOK_AHEAD - len(self._running) - len(self._ready)))
        meshes = self._hand_back(urgent + outdated)
        return meshes + self._hand_back(list(islice(self._ready, None if wait else self._share())))

    def close(self) -> None:
        """End the threads and drop what is pending. Closing twice is harmless."""
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None
            del self._watch
            for store in (self._backlog, self._running, self._ready, self._tasks, self._later):
                store.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _withdraw(self, keys: set[Key]) -> None:
        """Disown the meshes of these chunks that are being made, or wait to be handed back."""
        for store in (self._running, self._ready):
            for key in store.keys() & keys:
                del store[key]

    def _outdated(self, changed: set[Key]) -> list[Key]:
        """Return the chunks whose removal cannot wait, as their cells have changed or gone."""
        gone = filterfalse(self._voxels.stored_chunks().__contains__, self._ready)
        return [*gone, *(self._ready.keys() & changed)]

    def _share(self) -> int:
        """Return how many finished meshes this update may hand back."""
        if self._allowed is None:
            return PER_UPDATE
        return min(max(self.pending // SPREAD, LEAST_PER_UPDATE), PER_UPDATE_STREAMED)

    def _take_later(self, wait: bool) -> set[Key]:
        """Move what rules changed to the backlog. With `wait`, return it as changed instead."""
        later = self._later if self._allowed is None else self._later & self._allowed
        if wait:
            self._later = set()
            return later
        self._later = {key for key in later if key in self._running or key in self._ready}
        self._backlog |= later - self._later
        self._ordered_from = None
        return set()

    def _take_allowed(self, dirty: set[Key]) -> set[Key]:
        """Put newly allowed chunks in the backlog, and return the other changed ones."""
        added, self._newly_allowed = self._newly_allowed, set()
        if not added:
            return dirty
        stored = self._voxels.stored_chunks() & added
        self._withdraw(stored)
        self._backlog |= self._without_buried(stored)
        self._ordered_from = None
        self.finished.add(added - stored)
        return dirty - added

    def _without_buried(self, keys: set[Key]) -> set[Key]:
        """Finish with those that lie deep in one value, such as bedrock, and return the others."""
        buried = find_buried(self._voxels, keys - self._shown)
        self._buried |= buried
        self._backlog -= buried
        if self._allowed is not None:
            self.finished.add(buried)
        return keys - buried

    def _admit(self, dirty: set[Key], revision: int) -> list[Key]:
        """Put changed chunks in the backlog, and return those that cannot wait."""
        stale = set(dirty)
        if revision != self._revision:
            stale.update(self._voxels.chunk_keys(), self._shown)
            if self._allowed is not None:
                stale &= self._allowed
            self._revision = revision
        self._withdraw(stale)
        self._backlog |= self._without_buried(stale - dirty) | (stale & dirty)
        self._ordered_from = None
        if len(stale) <= SMALL_EDIT:
            return list(stale & self._backlog)
        edited = stale & dirty
        if len(edited) <= SMALL_EDIT:
            return list(edited)
        seen = (edited & self._shown) | (edited & self._buried)
        # A face that an edit covers may be replaced by one in the next chunk.
        beside = {(x + i, y + j, z + k) for x, y, z in seen for i, j, k in SIDES}
        return list(seen | (beside & edited))

    def _nearest(self, eye: Iterable[float], count: int) -> list[Key]:
        if count <= 0 or not self._backlog:
            return []
        x, y, z = (float(value) / CHUNK for value in eye)
        if not math.isfinite(x + y + z):
            raise ValueError(f"eye is three finite numbers, not {eye!r}")
        if (place := (math.floor(x), math.floor(y), math.floor(z))) != self._ordered_from:
            keys = list(self._backlog)
            offsets = as_array(keys) + 0.5 - (x, y, z)
            order = np.argsort(-(offsets * offsets).sum(axis=1)).tolist()
            self._order, self._ordered_from = list(map(keys.__getitem__, order)), place
        chosen: list[Key] = []
        while self._order and len(chosen) < count:
            if (key := self._order.pop()) in self._backlog:
                chosen.append(key)
        return chosen

    def _start(self, keys: list[Key]) -> None:
        assert self._pool is not None
        media = media_of(self._voxels.palette)
        for start in range(0, len(keys), BATCH):
            batch = keys[start : start + BATCH]
            task = self._pool.submit(self._mesh_aside, batch, media)
            self._tasks.append((task, batch))
            self._running.update(dict.fromkeys(batch, task))
            self._backlog.difference_update(batch)

    def _mesh(self, keys: list[Key], media: Media) -> list[Meshed]:
        results = mesh_batch(self._voxels, keys, media)
        if (pack := self.pack) is None:
            return results
        packed: list[Meshed] = []
        for key, mesh, solid in results:
            self._voxels.turns.frame.give_way()  # packing is mostly Python
            packed.append((key, None if mesh is None else pack(mesh), solid))
        return packed

    def _mesh_aside(self, keys: list[Key], media: Media) -> list[Meshed]:
        self._voxels.turns.frame.give_way()
        results = self._mesh(keys, media)
        self._voxels.turns.frame.give_way()
        if (on_meshed := self.on_meshed) is not None:
            on_meshed([key for key, mesh, _ in results if mesh is not None])
        return results

    def _collect(self, *, wait: bool) -> None:
        """Take in finished tasks, leaving out chunks that have changed since they started."""
        if wait and self._tasks:
            self._voxels.turns.frame.release()
            self._tasks[-1][0].exception()  # Waking for each task would take the GIL from workers.
        while self._tasks and (wait or self._tasks[0][0].done()):
            error = self._tasks[0][0].exception()
            task, batch = self._tasks.popleft()
            current = {key for key in batch if self._running.get(key) is task}
            for key in current:
                del self._running[key]
            if error is not None:
                self._backlog |= current
                self._ordered_from = None
                raise error
            self._finish([result for result in task.result() if result[0] in current])

    def _finish(self, results: list[Meshed]) -> None:
        for key, mesh, solid in results:
            self._backlog.discard(key)
            if mesh is not None or key in self._shown:
                self._ready[key] = mesh
            if mesh is None and solid:
                self._buried.add(key)
            else:
                self._buried.discard(key)
        if self._allowed is not None:
            self.finished.add({key for key, mesh, _ in results if mesh is None})

    def _hand_back(self, keys: list[Key]) -> list[tuple[Key, VoxelMesh | None]]:
        meshes = [(key, self._ready.pop(key)) for key in keys if key in self._ready]
        for key, mesh in meshes:
            if mesh is None:
                self._shown.discard(key)
            else:
                self._shown.add(key)
        if meshes and self._allowed is not None:
            handed = set(dict(meshes))
            self.finished.add(handed & self._allowed)
            self.finished.remove(handed - self._allowed)
        return meshes
