"""The checks that a scene's values pass.

A check takes a value as a person or a program gives it, and returns its one plain form, so equal
scenes compare equal.
"""

import math
import os
from collections.abc import Callable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ..model import parse_color
from ._color_names import typed_color
from ._problems import raise_any, suggestion, under

Check = Callable[[Any], Any]
REACH = 2**30  # cells from the origin


def shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else f"{value!r:.60}"


def number(low: float = -1e12, high: float = 1e12) -> Check:
    def check(value: Any) -> float:
        if type(value) not in (float, int) and (
            isinstance(value, bool) or not isinstance(value, Real)
        ):
            fix = ": write it without quotes" if isinstance(value, str) else ""
            raise ValueError(f"expected a number, not {shown(value)}{fix}")
        if not low <= value <= high:
            raise ValueError(f"expected a number from {low:g} to {high:g}, not {shown(value)}")
        return float(value) + 0.0

    return check


def whole(low: int = -REACH, high: int = REACH) -> Check:
    real = number(-math.inf, math.inf)

    def check(value: Any) -> int:
        if type(value) is not int and not real(value).is_integer():
            raise ValueError(f"expected a whole number, not {value}")
        if not low <= value <= high:
            raise ValueError(f"expected a whole number from {low} to {high}, not {shown(value)}")
        return int(value)

    return check


def several(count: int, each: Check, example: str) -> Check:
    def check(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple | np.ndarray) or len(value) != count:
            raise ValueError(f"expected {count} values such as {example}, not {shown(value)}")
        return tuple(map(each, value))

    return check


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected text in quotes, not {shown(value)}")
    value.encode()  # refuses half a surrogate pair, which no file can hold
    return value


def flag(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"expected true or false, without quotes, not {shown(value)}")
    return bool(value)


def choice(*names: str) -> Check:
    def check(value: Any) -> str:
        if (name := text(value).strip().lower()) not in names:
            raise ValueError(f"{value!r} is unknown; {suggestion(value, names)}")
        return name

    return check


def hex_color(value: Any) -> str:
    """Return "#rrggbb" for hex digits, a color's name or three sRGB numbers."""
    if isinstance(value, str):
        if len(color := typed_color(value)) > len("#rrggbb"):
            raise ValueError(
                f"{value!r} is see-through, and this color cannot be: write {color[:7]!r}"
            )
        return color
    try:
        return "#" + bytes(round(part * 255) for part in parse_color(value)).hex()
    except TypeError as error:
        raise ValueError(str(error)) from None


point = several(3, number(), "[12, 0, 8]")
_linear = several(3, number(0, 100), '[1, 0.8, 0.5], or "#rrggbb"')


def light_color(value: Any) -> Any:
    if isinstance(value, str):
        return hex_color(value)
    if isinstance(value, list | tuple) and any(type(v) is int and v > 16 for v in value):
        raise ValueError(f'{value} looks like 0 to 255: write "#rrggbb", or numbers from 0 to 1')
    return _linear(value)


def file(*suffixes: str) -> Check:
    def check(value: Any) -> Path:
        if not isinstance(value, os.PathLike) and "\0" in text(value):
            raise ValueError(f"{value!r} is not a path")
        if suffixes and not os.fspath(value).lower().endswith(suffixes):
            raise ValueError(f"expected a {' or '.join(suffixes)} file, not {os.fspath(value)!r}")
        known = isinstance(value, Path) and value.is_absolute() and ".." not in value.parts
        return value if known else absolute(value)

    return check


def absolute(path: str | os.PathLike[str]) -> Path:
    """Follow the links among a path's folders, so that `..` means what it does to the system."""
    given = Path(path)
    return Path(os.path.realpath(given.parent), given.name)


def mapping(key: Check, each: Check, example: str) -> Check:
    def check(value: Any) -> dict[str, Any]:
        found, mistakes = {}, []
        for name, part in table(value, example).items():
            try:
                found[key(name)] = each(part)
            except ValueError as error:
                mistakes += under(name, error)
        raise_any(mistakes)
        return found

    return check


def table(value: Any, example: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"expected a table such as {example}, not {shown(value)}")
    return value


def data(value: Any) -> Any:
    """Return a component's field as the plain data that TOML holds."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [data(part) for part in value]
    if isinstance(value, Mapping):
        return {text(key): data(part) for key, part in value.items()}
    if not isinstance(value, bool | int | float | str) or value != value:
        raise ValueError(f"expected numbers, text, true or false, not {shown(value)}")
    return text(value) if isinstance(value, str) else value
