"""Passes the stars, the moon and the clouds to the sky's shader."""

import math
from typing import Any

import numpy as np
from panda3d import core as p3d

from ..gfx import Clouds, Daylight, Lighting
from . import _cloud_map

_ROWS = (
    "sun",  # where it truly is; the moon is opposite. w: 1 by day
    "light",  # the color of the sunlight or moonlight, before any cloud
    "star_x",  # the stars' axes; w: brightness
    "star_y",  # w: density
    "star_z",  # w: seed
    "moon",  # the sine of its radius; its lit share; the way to the sun from it, across and out
    "clouds",  # cover
    "drift",  # of the clouds and of their billows, in widths of the map
)
_CLOUD_ALTITUDE = 500.0  # in the units of `Clouds.wind`
_MAP_WIDTH = 9.0  # in altitudes
_BILLOW_REPEATS = 4  # in one width of the map
_BILLOW_PACE = 1.35  # they outrun their clouds, which so change shape
_DEFINES = {
    "SKY_ROWS": len(_ROWS),
    **{f"u_sky_{name}": f"u_sky[{row}]" for row, name in enumerate(_ROWS)},
    "MAP_SIDE": float(_cloud_map.SIDE),
    "MAP_WIDTH": _MAP_WIDTH,
    "BILLOW_REPEATS": float(_BILLOW_REPEATS),
    "STEEPEST": _cloud_map.STEEPEST,
}


def defines_for(lighting: Lighting) -> dict[str, object]:
    """Return the macros of `sky.glsl`: none for a plain sky."""
    options = {"STARS": lighting.stars, "MOON": lighting.moon, "CLOUDS": lighting.clouds}
    chosen = {name: 1 for name, option in options.items() if option is not None}
    return {**_DEFINES, **chosen} if chosen else {}


class SkyOptions:
    """The inputs of the sky's node, written in place."""

    def __init__(self, node: Any) -> None:
        self._node = node
        values = p3d.PTA_LVecBase4f.empty_array(len(_ROWS))
        array = np.asarray(memoryview(values)).reshape(-1, 4)
        array[:] = 0
        self._rows = dict(zip(_ROWS, array, strict=True))
        self._cloud_seed: int | None = None
        node.set_shader_input("u_sky", values)

    def apply(self, lighting: Lighting, daylight: Daylight) -> None:
        rows = self._rows
        rows["sun"][:] = (*daylight.sun, not daylight.is_night)
        rows["light"][:3] = daylight.above_clouds
        if stars := lighting.stars:
            settings = stars.brightness, stars.density, stars.seed
            for name, axis, setting in zip("xyz", daylight.star_axes, settings, strict=True):
                rows[f"star_{name}"][:] = (*axis, setting)
        if moon := lighting.moon:
            radius = math.sin(math.radians(moon.size_degrees / 2))
            angle = 2 * math.pi * moon.phase
            rows["moon"][:] = (radius, daylight.fullness, math.sin(angle), -math.cos(angle))
        if clouds := lighting.clouds:
            rows["clouds"][0] = clouds.cover
            if clouds.seed != self._cloud_seed:
                self._cloud_seed = clouds.seed
                self._node.set_shader_input("u_cloud_map", _cloud_map.cloud_texture(clouds.seed))

    def drift(self, clouds: Clouds, seconds: float) -> None:
        """The map tiles, so the distance is wrapped before it is rounded to a float."""
        x, z = (speed * seconds / (_CLOUD_ALTITUDE * _MAP_WIDTH) for speed in clouds.wind)
        pace = _BILLOW_PACE * _BILLOW_REPEATS
        self._rows["drift"][:] = (x % 1, z % 1, x * pace % 1, z * pace % 1)
