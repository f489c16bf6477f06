"""Has threads take turns at changing a world, and keeps its generator out."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager


class Turns:
    """An edit may wait for the generator, so the generator must never wait for an edit."""

    __slots__ = ("_file_lock", "_file_thread", "generating", "lock")

    def __init__(self) -> None:
        self.lock = threading.RLock()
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
