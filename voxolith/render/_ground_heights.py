"""A generator's heights, asked for on a thread, since the generator may be busy with chunks."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from tecs.support import log

Column = tuple[int, int]  # of chunks
_KEPT_COLUMNS = 256


class NotYet(Exception):
    """The heights have been asked for, and will be there in a later frame."""


class GroundHeights:
    def __init__(self, survey: Callable[[int, int], NDArray[np.int64]] | None) -> None:
        self._survey = survey
        self._pool = ThreadPoolExecutor(1, "voxolith-heights")
        self._columns: dict[Column, Future[NDArray[np.int64]]] = {}  # the last used is last

    def of(self, column: Column, *, wait: bool) -> NDArray[np.int64] | None:
        """Return them by x and z, or None if the generator has none. Raises NotYet."""
        if self._survey is None:
            return None
        task = self._columns.pop(column, None) or self._pool.submit(self._survey, *column)
        self._columns[column] = task
        if len(self._columns) > _KEPT_COLUMNS:
            self._columns.pop(next(iter(self._columns))).cancel()
        if not (wait or task.done()):
            raise NotYet
        if (error := task.exception()) is not None:
            # A generator may have a `height` that means something else, and must still be drawn.
            log.warning("Shadows do without the generator's height(x, z), which raised %r", error)
            self._survey = None
            return None
        return task.result().T

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
