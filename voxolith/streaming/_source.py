"""Makes chunks on a worker thread, from a game's generator or from packed edits."""

import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import QUICK_SWITCHING, uninterrupted

from ..world import CHUNK, LIMIT, Box, ChunkKey, ChunkRecord, Turns, as_values, chunk_box, unpack

Generator = Callable[[Box], ArrayLike]
Order = tuple[ChunkKey, bytes | None]  # a chunk, and its packed edits if it has any


class Made(NamedTuple):
    key: ChunkKey
    packed: bytes | None
    record: ChunkRecord | None


@lru_cache(64)
def _uniform(value: int) -> ChunkRecord | None:
    return ChunkRecord.from_array(np.full((CHUNK,) * 3, value, np.uint16))


def _checked(result: ArrayLike, shape: tuple[int, ...], who: str) -> NDArray[np.uint16]:
    if np.shape(result) != shape:
        found = f"shape {np.shape(result)}" if np.ndim(result) else repr(result)
        raise ValueError(f"{who} must return an array of shape {shape}, not {found:.80}")
    return as_values(result)


class Source:
    """The generator is never called twice at once, so it may keep state without locks."""

    def __init__(self, generator: Generator, turns: Turns) -> None:
        self._turns = turns
        self.ordered: set[ChunkKey] = set()  # and not yet taken
        self._generator, self._lock = generator, threading.Lock()
        self._pool = ThreadPoolExecutor(1, "voxolith-generator")
        self._tasks: deque[tuple[Future[list[Made]], list[ChunkKey]]] = deque()
        self._made: deque[Made] = deque()
        self._closing = False
        self._height: Any = getattr(generator, "height", None)
        self._sample: Any = getattr(generator, "sample", None)
        self.has_height = callable(self._height)
        self._takes_arrays = True  # until it fails to
        QUICK_SWITCHING.acquire()

    def make(self, key: ChunkKey, packed: bytes | None) -> ChunkRecord | None:
        """Return one chunk, on any thread."""
        if packed is not None:
            return unpack(packed)
        box = chunk_box(key)
        try:
            with self._lock:  # until the array is copied, as the generator may use it again
                with self._turns.generator_running():
                    result = self._generator(box)
                data = _checked(result, box.size, "a generator").tobytes("F")
        except Exception as error:
            error.add_note(f"While generating {box}")
            raise
        if data == data[:2] * box.volume:  # most chunks are sky or rock
            return _uniform(int.from_bytes(data[:2], sys.byteorder))
        return ChunkRecord.from_array(np.frombuffer(data, np.uint16).reshape(box.size, order="F"))

    def sample(self, box: Box, stride: int) -> NDArray[np.uint16]:
        """Return a copy, x fastest, of the generator's `sample`, on any thread."""
        shape = tuple(side // stride for side in box.size)
        try:
            with self._lock:
                with self._turns.generator_running():
                    result = self._sample(box, stride)
                return np.array(_checked(result, shape, "a generator's sample"), order="F")
        except Exception as error:
            error.add_note(f"While sampling {box} at stride {stride}")
            raise

    def heights(self, x: int, z: int) -> NDArray[np.int64]:
        """Return the generator's `height` over a column of chunks, as [z, x], on any thread."""
        cells = np.indices((CHUNK, CHUNK), np.int64) + CHUNK * np.array([z, x])[:, None, None]
        zs, xs = np.clip(cells, -LIMIT, LIMIT - 1)
        try:
            with self._lock, self._turns.generator_running():
                heights = self._call_height(xs, zs)
            if np.isnan(heights).any():
                raise ValueError("a generator's height(x, z) must return a number, not NaN or None")
        except Exception as error:
            error.add_note(f"While asking the generator's height near x={xs[0, 0]}, z={zs[0, 0]}")
            raise
        return np.asarray(np.ceil(np.clip(heights, -LIMIT, LIMIT)), np.int64)

    def _call_height(self, xs: NDArray[np.int64], zs: NDArray[np.int64]) -> NDArray[np.float64]:
        if self._takes_arrays:
            with suppress(Exception):  # a real fault is raised again below
                heights = np.array(self._height(xs.copy(), zs.copy()), np.float64)
                if heights.shape == xs.shape:
                    return heights
        points = zip(xs.ravel().tolist(), zs.ravel().tolist(), strict=True)
        heights = np.array([self._height(x, z) for x, z in points], np.float64).reshape(xs.shape)
        self._takes_arrays = False
        return heights

    @uninterrupted
    def order(self, batch: list[Order]) -> None:
        keys = [key for key, _ in batch]
        self._tasks.append((self._pool.submit(self._make_all, batch), keys))
        self.ordered.update(keys)

    @uninterrupted
    def cancel(self) -> list[ChunkKey]:
        """Withdraw the orders that have not been started, and return their chunks."""
        withdrawn: list[ChunkKey] = []
        while self._tasks and self._tasks[-1][0].cancel():
            withdrawn += self._tasks.pop()[1]
        self.ordered.difference_update(withdrawn)
        return withdrawn

    @uninterrupted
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

    @uninterrupted
    def close(self) -> None:
        self._closing = True
        self._pool.shutdown(cancel_futures=True)
        self._tasks.clear()
        self._made.clear()
        self.ordered.clear()
        QUICK_SWITCHING.release()

    def _make_all(self, batch: list[Order]) -> list[Made]:
        return [Made(*order, self.make(*order)) for order in batch if not self._closing]
