"""Tells an error that a server's values may have caused from one in the game's own code."""

import sys
from traceback import walk_tb

from ..support import AssetError, is_engine_module

_OF_VALUES = (ArithmeticError, AssetError, AttributeError, LookupError, TypeError, ValueError)
_LIBRARIES = sys.stdlib_module_names | {"numba", "numpy", "PIL"}


def is_engine_refusing_a_value(error: Exception) -> bool:
    """Return whether it is about a value, and passed through no code of the game's."""
    modules = {frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)}
    return isinstance(error, _OF_VALUES) and all(
        is_engine_module(module) or module.partition(".")[0] in _LIBRARIES for module in modules
    )
