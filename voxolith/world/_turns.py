"""Has threads take turns at changing a world, and keeps its generator out."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from time import perf_counter

_LONGEST_WAIT = 0.012  # seconds


class RightOfWay:
    """Keeps workers from starting their next chunk while a frame's Python is running.

    The frame lets go of the GIL in every kernel and many NumPy calls, and each time it would have
    to wait for a worker to give it back. The workers lose little, as most of a frame is drawing.
    """

    __slots__ = ("_is_free", "_thread", "_until")

    def __init__(self) -> None:
        self._is_free = threading.Event()
        self._thread, self._until = 0, 0.0

    def claim(self) -> None:
        """It lapses within a frame's time, so it can hold nobody up for longer."""
        self._is_free.clear()
        self._thread, self._until = threading.get_ident(), perf_counter() + _LONGEST_WAIT

    def release(self) -> None:
        if self._until:
            self._until = 0.0
            self._is_free.set()

    def give_way(self) -> None:
        """Wait while another thread has the claim. Hold no lock that a frame may need."""
        if (left := self._until - perf_counter()) > 0 and self._thread != threading.get_ident():
            self._is_free.wait(left)


class Turns:
    """An edit may wait for the generator, so the generator must never wait for an edit."""

    __slots__ = ("_file_lock", "_file_thread", "frame", "generating", "lock")

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.frame = RightOfWay()
        self.generating = 0  # the thread that is in the generator
        self._file_lock, self._file_thread = threading.Lock(), 0

    def take(self) -> AbstractContextManager[object]:
        """Return the lock, for `with`. Raises RuntimeError in the generator."""
        if self.generating and self.generating == threading.get_ident():
            raise RuntimeError(
                "A generator must not touch the world that it fills: it only returns the cells of "
                "its box. For what crosses a chunk's edge, return each chunk's part of it, or edit "
                "the world from an observer of ChunksLoaded."
            )
        return self.lock

    def begin_file_work(self, *, background: bool = False) -> None:
        """Wait until the last save is written, so that saves and loads happen in their order.

        Do not call it within a turn. With `background`, another thread will end the work.
        """
        self.take()  # only to refuse a generator
        if self._file_thread == threading.get_ident():
            raise RuntimeError("A world cannot be saved or loaded in the middle of a save or load")
        self._file_lock.acquire()
        self._file_thread = 0 if background else threading.get_ident()

    def end_file_work(self) -> None:
        self._file_thread = 0
        self._file_lock.release()

    @contextmanager
    def generator_running(self) -> Iterator[None]:
        try:
            self.generating = threading.get_ident()
            yield
        finally:
            self.generating = 0
