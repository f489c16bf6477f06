"""Makes chunks on a worker thread, from a game's generator or from packed edits."""

import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..world import CHUNK, Box, ChunkKey, ChunkRecord, as_values, chunk_box, unpack

Generator = Callable[[Box], ArrayLike]
Order = tuple[ChunkKey, bytes | None]  # a chunk, and its packed edits if it has any

# How long a thread waits for the GIL before it asks for it. A frame calls dozens of kernels, and
# at Python's 5 ms each return could wait that long for a generator that is running Python code.
_SWITCH_SECONDS = 2**-12


class _QuickSwitching:
    """The interpreter has one such setting, which is put back when the last source closes."""

    def __init__(self) -> None:
        self._lock, self._users, self._before = threading.Lock(), 0, 0.0

    def acquire(self) -> None:
        with self._lock:
            if not self._users:
                self._before = sys.getswitchinterval()
                sys.setswitchinterval(min(self._before, _SWITCH_SECONDS))
            self._users += 1

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setswitchinterval(self._before)


_QUICK_SWITCHING = _QuickSwitching()


class Made(NamedTuple):
    key: ChunkKey
    packed: bytes | None
    record: ChunkRecord | None


@lru_cache(64)
def _uniform(value: int) -> ChunkRecord | None:
    return ChunkRecord.from_array(np.full((CHUNK,) * 3, value, np.uint16))


class Source:
    """The generator is never called twice at once, so it may keep state without locks."""

    def __init__(self, generator: Generator) -> None:
        self.ordered: set[ChunkKey] = set()  # and not yet taken
        self._generator, self._lock = generator, threading.Lock()
        self._pool = ThreadPoolExecutor(1, "voxolith-generator")
        self._tasks: deque[tuple[Future[list[Made]], list[ChunkKey]]] = deque()
        self._made: deque[Made] = deque()
        self._closing = False
        _QUICK_SWITCHING.acquire()

    def make(self, key: ChunkKey, packed: bytes | None) -> ChunkRecord | None:
        """Return one chunk, on any thread."""
        if packed is not None:
            return unpack(packed)
        box = chunk_box(key)
        try:
            with self._lock:  # until the array is copied, as the generator may use it again
                result = self._generator(box)
                if np.shape(result) != box.size:
                    found = f"shape {np.shape(result)}" if np.ndim(result) else repr(result)
                    raise ValueError(
                        f"a generator must return an array of shape {box.size}, not {found:.80}"
                    )
                data = as_values(result).tobytes("F")
        except Exception as error:
            error.add_note(f"While generating {box}")
            raise
        if data == data[:2] * box.volume:  # most chunks are sky or rock
            return _uniform(int.from_bytes(data[:2], sys.byteorder))
        return ChunkRecord.from_array(np.frombuffer(data, np.uint16).reshape(box.size, order="F"))

    def order(self, batch: list[Order]) -> None:
        keys = [key for key, _ in batch]
        self._tasks.append((self._pool.submit(self._make_all, batch), keys))
        self.ordered.update(keys)

    def cancel(self) -> list[ChunkKey]:
        """Withdraw the orders that have not been started, and return their chunks."""
        withdrawn: list[ChunkKey] = []
        while self._tasks and self._tasks[-1][0].cancel():
            withdrawn += self._tasks.pop()[1]
        self.ordered.difference_update(withdrawn)
        return withdrawn

    def take(self, *, wait: bool) -> Made | None:
        """Return the next finished chunk, or raise what the generator did."""
        if not self._made:
            if not self._tasks or not (wait or self._tasks[0][0].done()):
                return None
            error = self._tasks[0][0].exception()
            task, keys = self._tasks.popleft()
            if error is not None:
                self.ordered.difference_update(keys)
                raise error
            self._made.extend(task.result())
        self.ordered.remove(self._made[0].key)
        return self._made.popleft()

    def close(self) -> None:
        self._closing = True
        self._pool.shutdown(cancel_futures=True)
        self._tasks.clear()
        self._made.clear()
        self.ordered.clear()
        _QUICK_SWITCHING.release()

    def _make_all(self, batch: list[Order]) -> list[Made]:
        return [Made(*order, self.make(*order)) for order in batch if not self._closing]
