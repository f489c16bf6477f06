"""Checks for the fields of effects. Each returns the value in its one stored form."""

import math
import re
from numbers import Real
from typing import Any

import numpy as np

from ..support import srgb_to_linear

Rgba = tuple[float, float, float, float]

LARGEST = 1e9  # keeps every product of two fields within float32
_BRIGHTEST_WHOLE = 16  # a color of larger integers is taken for a mistake
_HEX = re.compile(r"#([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})")


def number(what: str, value: Any, least: float = 0.0, most: float = LARGEST) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{what} takes a number, not {value!r:.60}")
    if not least <= float(value) <= most:
        limits = f"{least:g} or more" if most == math.inf else f"from {least:g} to {most:g}"
        raise ValueError(f"{what} must be {limits}, not {value}")
    return float(value)


def whole(what: str, value: Any, most: int) -> int:
    if not isinstance(value, int | np.integer):
        raise TypeError(f"{what} takes a whole number, not {value!r:.60}")
    if not 0 <= value <= most:
        raise ValueError(f"{what} must be from 0 to {most:,}, not {value}")
    return int(value)


def flag(what: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{what} is True or False, not {value!r:.60}")
    return bool(value)


def choice(what: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{what} is one of {', '.join(map(repr, choices))}, not {value!r:.60}")
    return value


def several(what: str, value: Any, lengths: range, expected: str) -> tuple[Any, ...]:
    if not isinstance(value, tuple | list) and not (isinstance(value, np.ndarray) and value.ndim):
        raise TypeError(f"{what} takes {expected}, not {value!r:.60}")
    if len(value) not in lengths:
        raise ValueError(f"{what} takes {expected}, not {value!r:.60}")
    return tuple(value)


def vector(what: str, value: Any, least: float = -LARGEST) -> tuple[float, float, float]:
    parts = several(what, value, range(3, 4), "three numbers")
    x, y, z = (number(what, part, least) for part in parts)
    return x, y, z


def span(what: str, value: Any, least: float = 0.0) -> tuple[float, float]:
    """One number, or the two between which each particle takes its own."""
    parts = (value, value) if isinstance(value, Real) else value
    parts = several(what, parts, range(2, 3), "a number or (least, most)")
    low, high = (number(what, part, least) for part in parts)
    if low > high:
        raise ValueError(f"{what} takes (least, most), not {value!r}")
    return low, high


def color(what: str, value: Any) -> Rgba:
    """Return linear RGBA for an sRGB "#rrggbb" or "#rrggbbaa", or for linear numbers."""
    expected = '"#rrggbb", "#rrggbbaa", or three or four linear numbers'
    if isinstance(value, str):
        if not _HEX.fullmatch(value):
            raise ValueError(f"{what} takes {expected}, not {value!r:.60}")
        digits = value[1:] if len(value) > 5 else "".join(digit * 2 for digit in value[1:])
        parts = np.array(list(bytes.fromhex(digits))) / 255
        value = (*srgb_to_linear(parts[:3]), *parts[3:])
    red, green, blue, *rest = several(what, value, range(3, 5), expected)
    rgb = red, green, blue
    are_bytes = all(isinstance(part, int | np.integer) and 0 <= part <= 255 for part in rgb)
    if are_bytes and max(rgb) > _BRIGHTEST_WHOLE:
        raise ValueError(
            f"{what} is linear, with white at 1, and {value!r} looks like bytes. "
            f'Write "#{red:02x}{green:02x}{blue:02x}", or floats if it is to be that bright.'
        )
    alpha = number(f"The alpha of {what}", rest[0], 0, 1) if rest else 1.0
    return number(what, red, 0, 1e4), number(what, green, 0, 1e4), number(what, blue, 0, 1e4), alpha
