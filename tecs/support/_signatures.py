"""Lets a call that takes a callback refuse one that would fail only when it is called."""

import inspect
from collections.abc import Callable


def accepts(function: Callable[..., object], *arguments: object) -> bool:
    """Return whether a function can be called with these arguments."""
    try:
        inspect.signature(function, follow_wrapped=False).bind(*arguments)
    except ValueError:  # some built-in functions do not say
        return True
    except TypeError:
        return False
    return True
