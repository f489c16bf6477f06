"""The keys of a scene file: their defaults, and the checks that every value passes.

A check takes a value as a person or a program gives it, and returns its one plain form, so equal
scenes compare equal.
"""

import difflib
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from tecs.gfx import Clouds, Moon, Stars

from ..model import parse_color

VERSION = 2
GLTF_SUFFIXES = (".gltf", ".glb", ".vrm")  # a VRM avatar is a GLB with extensions
ASSET_SUFFIXES = (".vox", *GLTF_SUFFIXES)
Values = Mapping[str, Any]
Check = Callable[[Any], Any]
REQUIRED: Any = object()
_REACH = 2**30


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return the end of a message about a word that is not one of those known."""
    names = list(known)
    lowered = {name.lower(): name for name in names}
    close = difflib.get_close_matches(word.lower(), lowered, 1, 0.7)
    close = close or [name for name in lowered if name.startswith(f"{word.lower()}_")]
    if close:
        return f"did you mean {lowered[close[0]]!r}?"
    return f"expected one of: {', '.join(names)}" if names else "there are none"


def _shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else f"{value!r:.60}"


def number(low: float = -1e12, high: float = 1e12) -> Check:
    def check(value: Any) -> float:
        if type(value) not in (float, int) and (
            isinstance(value, bool) or not isinstance(value, Real)
        ):
            fix = ": write it without quotes" if isinstance(value, str) else ""
            raise ValueError(f"expected a number, not {_shown(value)}{fix}")
        if not low <= value <= high:
            raise ValueError(f"expected a number from {low:g} to {high:g}, not {_shown(value)}")
        return float(value) + 0.0

    return check


def whole(low: int = -_REACH, high: int = _REACH) -> Check:
    real = number(-math.inf, math.inf)

    def check(value: Any) -> int:
        if type(value) is not int and not real(value).is_integer():
            raise ValueError(f"expected a whole number, not {value}")
        if not low <= value <= high:
            raise ValueError(f"expected a whole number from {low} to {high}, not {_shown(value)}")
        return int(value)

    return check


def several(count: int, each: Check, example: str) -> Check:
    def check(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple | np.ndarray) or len(value) != count:
            raise ValueError(f"expected {count} values such as {example}, not {_shown(value)}")
        return tuple(map(each, value))

    return check


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected text in quotes, not {_shown(value)}")
    value.encode()  # refuses half a surrogate pair, which no file can hold
    return value


def flag(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"expected true or false, without quotes, not {_shown(value)}")
    return bool(value)


def choice(*names: str) -> Check:
    def check(value: Any) -> str:
        if (name := text(value).strip().lower()) not in names:
            raise ValueError(f"{value!r} is unknown; {suggestion(value, names)}")
        return name

    return check


def hex_color(value: Any) -> str:
    """Return "#rrggbb" for a string or three sRGB numbers."""
    try:
        return "#" + bytes(round(part * 255) for part in parse_color(value)).hex()
    except TypeError as error:
        raise ValueError(str(error)) from None


point = several(3, number(), "[12, 0, 8]")
_linear = several(3, number(0, 100), '[1, 0.8, 0.5], or "#rrggbb"')
_positive, _size = number(0), number(1e-9)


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


def _stamp_source(value: Any) -> Path:
    if (path := file(*ASSET_SUFFIXES)(value)).suffix.lower() != ".vox":
        raise ValueError(f"only a .vox file can be stamped: make {path.name} an [[instance]]")
    return path


def _scale(value: Any) -> tuple[float, ...]:
    scale = point((value,) * 3 if isinstance(value, Real | str) else value)
    if min(map(abs, scale)) < 1e-9:
        raise ValueError("a scale cannot be zero: use hidden = true")
    return scale


def _direction(value: Any) -> tuple[float, ...]:
    if not any(direction := point(value)):
        raise ValueError("a direction cannot be all zeros")
    return direction


def _anchor(value: Any) -> Any:
    if isinstance(value, str):
        return choice("base", "centre", "center")(value)
    return several(3, number(-1e6, 1e6), "[4.5, 0, 4.5]")(value)


def _hour(value: Any) -> Any:
    if clock := re.match(r"\s*(\d\d?):(\d\d)", str(value)):
        hours = round(int(clock[1]) + int(clock[2]) / 60, 2)
        raise ValueError(f"expected hours as a number: write {hours:g} (18:30 is 18.5)")
    return number(0, 24)(value)


def _clip(value: Any) -> str | int:
    return text(value) if isinstance(value, str) else whole(0)(value)


def mapping(key: Check, each: Check, example: str) -> Check:
    def check(value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise ValueError(f"expected a table such as {example}, not {_shown(value)}")
        found = {}
        for name, part in value.items():
            try:
                found[key(name)] = each(part)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
        return found

    return check


def data(value: Any) -> Any:
    """Return a component's field as the plain data that TOML holds."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [data(part) for part in value]
    if isinstance(value, Mapping):
        return {text(key): data(part) for key, part in value.items()}
    if not isinstance(value, bool | int | float | str) or value != value:
        raise ValueError(f"expected numbers, text, true or false, not {_shown(value)}")
    return text(value) if isinstance(value, str) else value


def _fog(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"expected a table such as {{start = 50, end = 200}}, not {_shown(value)}")
    return checked("fog", value)


SKY_OPTIONS = {"stars": Stars, "moon": Moon, "clouds": Clouds}


def _sky_option(name: str, example: str) -> Check:
    def check(value: Any) -> Any:
        if isinstance(value, bool | np.bool_):
            return bool(value)
        if not isinstance(value, Mapping):
            expected = f"true, false or a table such as {example}"
            raise ValueError(f"expected {expected}, without quotes, not {_shown(value)}")
        values = checked(name, value)
        SKY_OPTIONS[name](**values)  # which knows the limits
        return values or True

    return check


component_tables = mapping(text, mapping(text, data, "{points = 3}"), "{Health = {points = 3}}")
_ITEM = {"name": (text, "")}
_VOXELS = {"anchor": (_anchor, "base"), "kind": (text, "model"), "edits": (text, None)}
_PLACED = {
    "position": (point, (0.0, 0.0, 0.0)),
    "yaw_degrees": (number(), 0.0),
    "pitch_degrees": (number(), 0.0),
    "roll_degrees": (number(), 0.0),
}
_LAST = {"hidden": (flag, False), "components": (component_tables, {})}

# For each table, each key's check and default.
TABLES: dict[str, dict[str, tuple[Check, Any]]] = {
    "stamp": {
        **_ITEM,
        "source": (_stamp_source, REQUIRED),
        "origin": (several(3, whole(), "[12, 0, 8]"), (0, 0, 0)),
        "orientation": (whole(0, 7), 0),
        **_VOXELS,
        "hidden": (flag, False),
    },
    "instance": {
        **_ITEM,
        "source": (file(*ASSET_SUFFIXES), REQUIRED),
        **_PLACED,
        "scale": (_scale, (1.0, 1.0, 1.0)),
        **_VOXELS,
        "clip": (_clip, None),
        "time": (_positive, 0.0),
        "speed": (_positive, 1.0),
        "loop": (flag, True),
        "playing": (flag, True),
        "morphs": (mapping(text, number(-1e6, 1e6), "{Smile = 1}"), {}),
        **_LAST,
    },
    "light": {
        **_ITEM,
        "type": (choice("point", "spot"), "point"),
        **_PLACED,
        "color": (light_color, "#ffffff"),
        "intensity": (_positive, 30.0),
        "range": (_size, 20.0),
        "inner_degrees": (number(0, 90), 25.0),
        "outer_degrees": (number(0, 90), 35.0),
        "occluded": (flag, False),
        **_LAST,
    },
    "camera": {
        "position": (point, REQUIRED),
        "target": (point, (0.0, 0.0, 0.0)),
        "fov_degrees": (number(1, 179), 60.0),
        "near": (_size, 0.1),
        "far": (_size, 2000.0),
    },
    "lighting": {
        "time_of_day": (_hour, None),
        "sun_direction": (_direction, None),
        **{
            f"{name}_color": (light_color, None)
            for name in ("sun", "ambient", "ground", "sky", "horizon")
        },
        **dict.fromkeys(
            ("sun_intensity", "ambient_intensity", "shadow_distance", "exposure", "bloom"),
            (_positive, None),
        ),
        "tone_mapping": (flag, None),
        "fog": (_fog, None),
        "voxel_light": (flag, None),
        "min_light": (_positive, None),
        "block_light_intensity": (_positive, None),
        "stars": (_sky_option("stars", "{density = 0.8}"), None),
        "moon": (_sky_option("moon", "{phase = 0.25}"), None),
        "clouds": (_sky_option("clouds", "{cover = 0.6}"), None),
        "environment": (several(6, file(), '["px.png", "nx.png", "py.png", ...]'), None),
    },
    "fog": {"start": (_positive, 0.0), "end": (_size, REQUIRED), "color": (light_color, None)},
    "stars": {"brightness": (number(), None), "density": (number(), None), "seed": (whole(), None)},
    "moon": dict.fromkeys(("phase", "light", "size_degrees"), (number(), None)),
    "clouds": {
        "cover": (number(), None),
        "wind": (several(2, number(), "[6, 2]"), None),
        "seed": (whole(), None),
    },
    "terrain": {
        "seed": (whole(-(2**63), 2**63 - 1), 0),
        "size": (several(2, whole(1, 2048), "[128, 128]"), (128, 128)),
        "depth": (whole(1, 512), 32),
        "radius": (whole(32, 4096), None),
        "sea_level": (whole(-(2**29), 2**29), 0),
        "relief": (whole(0, 512), 56),
        "hill_width": (whole(8, 2**16), 112),
        "caves": (flag, True),
        "scatter": (flag, True),
    },
    "world": {"source": (file(".vxw"), REQUIRED)},
    "edits": {"source": (file(".vxw"), REQUIRED), "checksum": (text, None)},
    "material": {
        **dict.fromkeys(("metallic", "roughness", "opacity"), (number(0, 1), None)),
        **dict.fromkeys(("emission", "density"), (number(0, 1e6), None)),
        "hardness": (number(0, math.inf), None),
        **dict.fromkeys(("unlit", "liquid"), (flag, None)),
    },
}
DEFAULTS = {
    table: {key: default for key, (_, default) in keys.items()} for table, keys in TABLES.items()
}
ITEM_KINDS = ("stamp", "instance", "light")
SETTINGS = ("camera", "lighting", "terrain", "world", "edits", "recolor", "materials")
# Keys of [lighting] that people take for tables of their own.
IN_LIGHTING = {"sky": "sky_color", "sun": "sun_direction"}
_MEANT = {
    "position": "origin",
    "origin": "position",
    "rotation": "yaw_degrees",
    "yaw_degrees": "orientation",
    "orientation": "yaw_degrees",
    "animation": "clip",
    **dict.fromkeys(("file", "path", "model", "src"), "source"),
}


def _material(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"expected a table such as {{emission = 4}}, not {_shown(value)}")
    return checked("material", value)


# The tables whose keys are colors.
BY_COLOR = {
    "recolor": mapping(hex_color, hex_color, '"#6a9f4b" = "#d08030"'),
    "materials": mapping(hex_color, _material, '"#ffcc88" = {emission = 4}'),
}


class Mistake(ValueError):
    """What is wrong with one key of a table."""

    def __init__(self, key: str, cause: object) -> None:
        super().__init__(f"{key}: {cause}")
        self.key = key


def checked(table: str, given: Values) -> dict[str, Any]:
    """Return a table's values in their plain form, without those that are None."""
    if table in BY_COLOR:
        by_color: dict[str, Any] = BY_COLOR[table](given)
        return by_color
    keys, values = TABLES[table], {}
    for key, value in given.items():
        if key not in keys:
            meant = _MEANT.get(key)
            fix = f"did you mean {meant!r}?" if meant in keys else suggestion(key, keys)
            raise Mistake(key, f"{table} has no such key; {fix}")
        if value is not None:
            try:
                values[key] = keys[key][0](value)
            except (ValueError, OverflowError) as error:
                raise Mistake(key, error) from None
    for key in ("source", "position", "end"):
        if key not in values and DEFAULTS[table].get(key) is REQUIRED:
            raise Mistake(key, f"it is missing, and {table} needs it")
    if table not in ("stamp", "instance"):
        _check_together(table, values)
    return values


def _check_together(table: str, values: Values) -> None:
    full = {**DEFAULTS[table], **values}
    for low, high in (("near", "far"), ("start", "end")):
        if low in full and full[low] >= full[high]:
            raise Mistake(high, f"it must be more than {low}, which is {full[low]:g}")
    if table == "camera" and full["position"] == full["target"]:
        raise Mistake("target", "it must differ from position")
    if table == "terrain" and "radius" in values and values.keys() & {"size", "depth"}:
        raise Mistake("radius", "endless terrain has no size or depth: remove one or the other")
