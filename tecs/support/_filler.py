"""A small array that is filled from plain numbers, for what changes in every frame.

Code that runs once a frame runs with cold caches, and then each of NumPy's calls costs about as
much as ten lines of Python.
"""

import struct
from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import NDArray


def filler(array: NDArray[Any]) -> Callable[..., None]:
    """Return a function that writes all of a contiguous array, from one argument a number."""
    layout = struct.Struct(f"{array.size}{array.dtype.char}")
    return partial(layout.pack_into, array.data.cast("B"), 0)
