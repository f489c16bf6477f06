"""Refuses a function when it is given, if it could not be called later."""

import inspect
from collections.abc import Callable
from typing import Any


def check_call(function: Callable[..., Any], count: int, lead: str) -> None:
    """Raise TypeError, starting with `lead`, unless the function takes `count` arguments."""
    if not callable(function):
        raise TypeError(f"{lead}, not {function!r}")
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):  # some built-in functions do not say
        return
    try:
        signature.bind(*[None] * count)
    except TypeError:
        name = getattr(function, "__name__", type(function).__name__)
        raise TypeError(f"{lead}, not {name}{signature}") from None
