"""Has chunks made on a worker thread, in batches of about equal work."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from tecs.support import QUICK_SWITCHING, trim_heap, uninterrupted

from ..world import ChunkKey
from ._residency import Residency
from ._source import Made

_WORK = 16  # chunks of a batch that the generator is called for, as far as can be foreseen
_LARGEST = 512  # chunks in a batch, with those that it is not
_AHEAD = 8  # batches
_TRIM_AFTER = 1024  # chunks that were generated: about five seconds of a brisk flight

Batch = dict[ChunkKey, Made]


class Orders:
    def __init__(self, residency: Residency) -> None:
        self.keys: set[ChunkKey] = set()  # that are ordered and not yet taken
        self.batch_size = _WORK
        self._residency, self._source = residency, residency.source
        self._trimmed_at = 0
        self._pool = ThreadPoolExecutor(1, "voxolith-generator")
        self._tasks: deque[tuple[Future[Batch], list[ChunkKey]]] = deque()
        QUICK_SWITCHING.acquire()

    @property
    def has_room(self) -> bool:
        return len(self._tasks) < _AHEAD

    @uninterrupted
    def place(self, keys: list[ChunkKey]) -> None:
        task = self._pool.submit(self._make, keys, self._residency.packed_for(keys))
        self._tasks.append((task, keys))
        self.keys.update(keys)

    @uninterrupted
    def cancel(self) -> list[ChunkKey]:
        """Withdraw the orders that have not been started, and return their chunks."""
        withdrawn: list[ChunkKey] = []
        while self._tasks and self._tasks[-1][0].cancel():
            withdrawn += self._tasks.pop()[1]
        self.keys.difference_update(withdrawn)
        return withdrawn

    @uninterrupted
    def take(self, *, wait: bool) -> Batch | None:
        """Return the next finished batch, or raise what the generator did."""
        if not self._tasks or not (wait or self._tasks[0][0].done()):
            return None
        self._tasks[0][0].exception()
        task, keys = self._tasks.popleft()
        self.keys.difference_update(keys)
        return task.result()

    @uninterrupted
    def close(self) -> None:
        self._source.abandon_batches()
        self._pool.shutdown(cancel_futures=True)
        self._tasks.clear()
        self.keys.clear()
        QUICK_SWITCHING.release()

    def _make(self, keys: list[ChunkKey], packed: list[bytes | None]) -> Batch:
        self._residency.voxels.turns.frame.give_way()
        before = self._source.calls
        batch = self._source.make_all(keys, packed, in_background=True)
        share = len(keys) / max(self._source.calls - before, 1)
        self.batch_size = max(min(int(_WORK * share), 2 * self.batch_size, _LARGEST), _WORK)
        if self._source.calls - self._trimmed_at >= _TRIM_AFTER:
            self._trimmed_at = self._source.calls
            trim_heap()
        return batch
