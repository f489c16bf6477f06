"""Gives the heap's free pages back to the system, which glibc does not do of its own accord.

A flight frees and allocates buffers of every size, ours and the driver's, among small objects that
live on. glibc returns only the top of its heap, so the holes stay resident, and grow in number.
"""

import ctypes
import sys
from collections.abc import Callable
from functools import cache


@cache
def _malloc_trim() -> Callable[[ctypes.c_size_t], int] | None:
    return getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def trim_heap() -> None:
    """It releases the GIL. With another C library it does nothing."""
    if (trim := _malloc_trim()) is not None:
        trim(ctypes.c_size_t(0))
