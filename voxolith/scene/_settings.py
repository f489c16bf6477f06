"""The [lighting] and [camera] tables, to and from an app."""

import copy
import dataclasses
import math
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from tecs import Transform3D
from tecs.cameras import OrbitController
from tecs.gfx import Camera3D, Fog, Lighting, models
from tecs.support import srgb_to_linear

from ..app import App
from ..model import parse_color
from ._library import signature
from ._schema import DEFAULTS, SKY_OPTIONS, Values, checked

_NOT_IN_LIGHTING = "voxel_light"  # the voxels have it


def linear(color: Any) -> tuple[float, float, float]:
    """Return a light's colour, which is sRGB if it is a string."""
    return tuple(srgb_to_linear(parse_color(color)).tolist()) if isinstance(color, str) else color


@lru_cache(8)
def _environment(faces: tuple[Path, ...], signatures: object) -> str:
    return models.load_environment("|".join(map(str, faces)), faces)


def lit(base: Lighting, values: Values) -> Lighting:
    """Return a copy of `base` with a table's values. Raises AssetError for a bad environment."""
    lighting = copy.copy(base)
    for key in DEFAULTS["lighting"]:  # the time of day first, so that the others override it
        if (value := values.get(key)) is None or key == _NOT_IN_LIGHTING:
            continue
        if key == "fog":
            color = linear(value["color"]) if "color" in value else None
            value = Fog(value.get("start", 0.0), value["end"], color)
        elif kind := SKY_OPTIONS.get(key):
            value = kind(**value) if isinstance(value, Mapping) else kind() if value else None
        elif key == "environment":
            value = _environment(value, tuple(map(signature, value)))
        setattr(lighting, key, linear(value) if key.endswith("_color") else value)
    return lighting


def plain_value(value: Any) -> Any:
    """Return a `Fog` or an option of the sky as its shortest table, and anything else as it is."""
    if isinstance(value, Fog):
        return dataclasses.asdict(value)
    if type(value) in SKY_OPTIONS.values():
        usual = vars(type(value)())
        return {key: part for key, part in vars(value).items() if part != usual[key]}
    return value


def lighting_values(lighting: Lighting) -> dict[str, Any]:
    """Return the shortest table that gives this lighting, but for its environment."""
    values: dict[str, Any] = {"time_of_day": lighting.time_of_day}
    plain = lit(Lighting(), values)
    for key in DEFAULTS["lighting"]:
        if key in ("time_of_day", "environment", _NOT_IN_LIGHTING):
            continue
        if (value := getattr(lighting, key)) != getattr(plain, key):
            values[key] = plain_value(value)
    return checked("lighting", values)


def aim(app: App, values: Values) -> None:
    given, world, camera = {**DEFAULTS["camera"], **values}, app.world, app.camera
    lens = Camera3D(math.radians(given["fov_degrees"]), given["near"], given["far"])
    world.set(camera, Transform3D.looking_at(given["position"], given["target"]), lens)
    if orbit := world.get_mut(camera, OrbitController):
        orbit.target = given["target"]


def camera_values(app: App) -> dict[str, Any]:
    """Return the table for the present view."""
    world, camera = app.world, app.camera
    at, lens = world.get(camera, Transform3D) or Transform3D(), world.get(camera, Camera3D)
    lens, orbit = lens or Camera3D(), world.get(camera, OrbitController)
    reach = np.linalg.norm(at.position - (orbit.target if orbit else 0)) or 1.0
    target = at.position - at.matrix()[:3, 2] * reach
    digits = 4 - min(0, math.floor(math.log10(reach)))
    given = {"fov_degrees": math.degrees(lens.fov), "near": lens.near, "far": lens.far}
    values: dict[str, Any] = {
        "position": at.position.round(digits),
        "target": target.round(digits),
    }
    for key, value in given.items():
        if (short := float(f"{value:.5g}")) != DEFAULTS["camera"][key]:
            values[key] = short
    return checked("camera", values)
