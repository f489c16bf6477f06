"""The tables of a scene file: their keys, each with its check and its default."""

import math
import re
from collections.abc import Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from tecs.gfx import Camera3D, Clouds, Moon, Stars

from ..streaming import MAX_RADIUS
from . import _checks
from ._checks import (
    Check,
    choice,
    data,
    file,
    flag,
    hex_color,
    light_color,
    mapping,
    number,
    point,
    several,
    shown,
    text,
    whole,
)
from ._problems import Mistake, raise_any, suggestion, under

VERSION = 3
GLTF_SUFFIXES = (".gltf", ".glb", ".vrm")  # a VRM avatar is a GLB with extensions
ASSET_SUFFIXES = (".vox", *GLTF_SUFFIXES)
Values = Mapping[str, Any]
REQUIRED: Any = object()
_positive, _size = number(0), number(1e-9)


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


def _sides(value: Any) -> tuple[float, ...]:
    sides = (value,) * 3 if isinstance(value, Real | str) else value
    found: tuple[float, ...] = several(3, number(1e-3, 1e6), "[4, 3, 4]")(sides)
    return found


def _names(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list | tuple | str):
        raise ValueError(f'expected names such as ["Sword", "Shield"], not {shown(value)}')
    return tuple(dict.fromkeys(map(text, [value] if isinstance(value, str) else value)))


def _fog(value: Any) -> dict[str, Any]:
    return checked("fog", _checks.table(value, "{start = 50, end = 200}"))


SKY_OPTIONS = {"stars": Stars, "moon": Moon, "clouds": Clouds}


def _sky_option(name: str, example: str) -> Check:
    def check(value: Any) -> Any:
        if isinstance(value, bool | np.bool_):
            return bool(value)
        if not isinstance(value, Mapping):
            expected = f"true, false or a table such as {example}"
            raise ValueError(f"expected {expected}, without quotes, not {shown(value)}")
        values = checked(name, value)
        SKY_OPTIONS[name](**values)  # which knows the limits
        return values or True

    return check


component_tables = mapping(text, mapping(text, data, "{points = 3}"), "{Health = {points = 3}}")
_ITEM = {"name": (text, ""), "parent": (text, None)}
_VOXELS = {
    "part": (text, None),
    "frame": (whole(0), 0),
    "anchor": (_anchor, "base"),
    "kind": (text, "model"),
    "edits": (text, None),
}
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
        "height": (number(1e-6, 1e6), None),
        **_VOXELS,
        "hidden_meshes": (_names, ()),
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
    "group": {**_ITEM, **_PLACED, "scale": (_scale, (1.0, 1.0, 1.0)), **_LAST},
    "marker": {**_ITEM, "tag": (text, ""), **_PLACED, **_LAST},
    "sensor": {
        **_ITEM,
        "tag": (text, ""),
        "shape": (choice("box", "sphere"), "box"),
        **_PLACED,
        "size": (_sides, (4.0, 4.0, 4.0)),
        **_LAST,
    },
    "player_start": {**_ITEM, "tag": (text, ""), **_PLACED, **_LAST},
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
        "radius": (whole(32, MAX_RADIUS), None),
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
ITEM_KINDS = ("stamp", "instance", "light", "group", "marker", "sensor", "player_start")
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
    "group": "parent",
    "scale": "size",
    "hide": "hidden_meshes",
    **dict.fromkeys(("file", "path", "model", "src"), "source"),
}


def _material(value: Any) -> dict[str, Any]:
    return checked("material", _checks.table(value, "{emission = 4}"))


# The tables whose keys are colors, and the check of their values.
BY_COLOR: dict[str, Check] = {"recolor": hex_color, "materials": _material}


def checked(table: str, given: Values) -> dict[str, Any]:
    """Return a table's values in their plain form, without those that are None.

    Raises ValueError, with all that is wrong.
    """
    values, mistakes = checked_leniently(table, given)
    raise_any(mistakes)
    return values


def checked_leniently(table: str, given: Values) -> tuple[dict[str, Any], list[Mistake]]:
    """Return the values that pass, and what is wrong with the others."""
    values: dict[str, Any] = {}
    mistakes: list[Mistake] = []
    keys = TABLES.get(table, {})
    for key, value in given.items():
        try:
            if table in BY_COLOR:
                values[hex_color(key)] = BY_COLOR[table](value)
            elif key not in keys:
                meant = _MEANT.get(key)
                fix = f"did you mean {meant!r}?" if meant in keys else suggestion(key, keys)
                raise ValueError(f"{table} has no such key; {fix}")
            elif value is not None:
                check, _ = keys[key]
                values[key] = check(value)
        except (ValueError, OverflowError) as error:
            mistakes += under(key, error)
    for key in ("source", "position", "end"):
        if key in keys and DEFAULTS[table][key] is REQUIRED and given.get(key) is None:
            mistakes.append(Mistake(key, f"it is missing, and {table} needs it"))
    if table in ("camera", "fog", "terrain"):
        mistakes += _conflicts(table, values, {mistake.key for mistake in mistakes})
    return values, mistakes


def _conflicts(table: str, values: Values, wrong: set[str]) -> Iterator[Mistake]:
    """Yield what is wrong between keys, unless one of them is `wrong` by itself."""
    full = {**DEFAULTS[table], **values}
    for low, high in (("near", "far"), ("start", "end")):
        if low in full and not wrong & {low, high} and full[low] >= full[high]:
            yield Mistake(high, f"it must be more than {low}, which is {full[low]:g}")
        elif low == "near" and table == "camera" and not wrong & {low, high}:
            try:
                Camera3D(near=full[low], far=full[high])  # which holds them in float32
            except ValueError:
                yield Mistake(low, f"{full[low]:g} is too close to zero, or to far")
    is_aimed = table == "camera" and not wrong & {"position", "target"}
    if is_aimed and math.dist(full["position"], full["target"]) < 1e-150:  # its square would be 0
        yield Mistake("target", "it must differ from position")
    if table == "terrain" and "radius" in values and values.keys() & {"size", "depth"}:
        yield Mistake("radius", "endless terrain has no size or depth: remove one or the other")
