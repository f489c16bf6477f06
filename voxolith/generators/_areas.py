"""Remembers what the chunks above one another share."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from ..world import CHUNK

T = TypeVar("T")
Footprint = tuple[int, int, int, int]  # x, z, cells along x, cells along z


class Areas(Generic[T]):
    """The latest surveys of footprints no larger than a chunk's. Threads may share it."""

    def __init__(self, kept: int = 1024) -> None:  # a radius of 512 has about 800 columns
        self._kept = kept
        self._known: dict[Footprint, T] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return type(self), (self._kept,)

    def get(self, footprint: Footprint, survey: Callable[[int, int, int, int], T]) -> T:
        area = self._known.get(footprint)
        if area is None:
            area = survey(*footprint)
            if footprint[2] * footprint[3] <= CHUNK * CHUNK:
                with self._lock:
                    self._known[footprint] = area
                    if len(self._known) > self._kept:
                        del self._known[next(iter(self._known))]
        return area
