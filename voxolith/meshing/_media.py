"""Which values are see-through, in a form that costs the kernel nothing when none are."""

import numpy as np
from numpy.typing import ArrayLike

MAX_VALUE = 0xFFFF


class Media:
    """A private copy of a table of media, and the range of values in it that are not opaque.

    Values past the table's end are opaque, and the entry for air is ignored.
    """

    def __init__(self, table: ArrayLike) -> None:
        given = np.asarray(table)
        if given.ndim != 1:
            raise ValueError(f"media is a flat table indexed by value, not of shape {given.shape}")
        if given.size and given.dtype != np.uint8:
            if given.dtype.kind not in "biu":
                raise TypeError(f"media holds integers, not {given.dtype}")
            if given.min() < 0 or given.max() > 255:
                raise ValueError(f"A medium is from 0 to 255, not {given.min()} to {given.max()}")
        clear = np.flatnonzero(given[1 : MAX_VALUE + 1] != 0) + 1
        low, high = (int(clear[0]), int(clear[-1])) if len(clear) else (1, 0)
        self._table = given[: high + 1].astype(np.uint8)
        self.arguments = (self._table.ctypes.data, low, high)


ALL_OPAQUE = Media(())
