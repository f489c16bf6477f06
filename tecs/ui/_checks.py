"""Checks of what a game hands to a widget. Each takes the argument's name and returns the value."""

import math
from collections.abc import Callable
from functools import lru_cache
from numbers import Real
from typing import Any, TypeVar

from PIL import ImageColor

from ..support import accepts

T = TypeVar("T")
Check = Callable[[str, Any], T]
Rgba = tuple[float, float, float, float]  # sRGB from 0 to 1, multiplied by its alpha

_LONGEST = 100_000  # units
_LARGEST_FONT = 256


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} is a string, not {value!r:.80}")
    return value


def flag(name: str, value: Any) -> bool:
    if value is None or isinstance(value, str) or callable(value):
        raise TypeError(f"{name} is True or False, not {value!r:.80}")
    return bool(value)


def number(name: str, value: Any) -> float:
    if not isinstance(value, (float, int, Real)):  # the first two are far quicker to test
        raise TypeError(f"{name} is a number, not {value!r:.80}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    return value if isinstance(value, int) else float(value)


def length(name: str, value: Any) -> float:
    if not 0 <= number(name, value) <= _LONGEST:
        raise ValueError(f"{name} is from 0 to {_LONGEST:,}, not {value}")
    return number(name, value)


def positive(name: str, value: Any) -> float:
    if not number(name, value) > 0:
        raise ValueError(f"{name} must be above 0, not {value}")
    return number(name, value)


def count(name: str, value: Any) -> int:
    if positive(name, value) != int(value):
        raise ValueError(f"{name} is a whole number, not {value}")
    return int(value)


def font_size(name: str, value: Any) -> float:
    if not 1 <= number(name, value) <= _LARGEST_FONT:
        raise ValueError(f"{name} is from 1 to {_LARGEST_FONT}, not {value}")
    return number(name, value)


def sides(name: str, value: Any) -> tuple[float, float, float, float]:
    """Return left, top, right and bottom from one number, from (x, y), or from all four."""
    given = tuple(value) if isinstance(value, (tuple, list)) else (value,)
    if len(given) not in (1, 2, 4):
        raise ValueError(f"{name} is a number, (x, y) or (left, top, right, bottom), not {value!r}")
    left, top, right, bottom = (length(name, side) for side in given * (4 // len(given)))
    return left, top, right, bottom


@lru_cache(maxsize=1024)
def rgba(color: str) -> Rgba:
    red, green, blue, alpha = ImageColor.getcolor(color, "RGBA")  # type: ignore[misc]
    share = alpha / 255 / 255
    return red * share, green * share, blue * share, alpha / 255


def color(name: str, value: Any) -> str:
    try:
        rgba(text(name, value))
    except ValueError:
        raise ValueError(f'{name} is "#rrggbb", "#rrggbbaa" or a name, not {value!r}') from None
    return value


def optional(check: Check[T]) -> Check[T | None]:
    return lambda name, value: None if value is None else check(name, value)


def one_of(*choices: str) -> Check[str]:
    def check(name: str, value: Any) -> str:
        if value not in choices:
            raise ValueError(f"{name} is one of {', '.join(choices)}, not {value!r}")
        return value

    return check


def callback(*arguments: str) -> Check[Callable[..., Any] | None]:
    """Refuse now a function that could not be called with these, rather than at the click."""

    def check(name: str, value: Any) -> Any:
        if value is not None and not (callable(value) and accepts(value, *arguments)):
            raise TypeError(
                f"{name} is called as {name}({', '.join(arguments)}), and {value!r:.80} cannot be"
            )
        return value

    return check
