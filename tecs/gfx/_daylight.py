"""Where a `Lighting` puts the sun, the moon and the stars, and the light that they give."""

import math
from typing import NamedTuple

import numpy as np

from ._lighting import NIGHTFALL, Lighting, light_direction, sun_at
from ._view import Floats

_DARK_SKY = 0.05  # with no hour, a sky_color below this in every channel makes it night
_HANDOVER = 0.06  # the light fades over this much of the sun's height, each side of nightfall
_FULL_NIGHT = 0.22  # this far below nightfall, the moon has all of its strength
_FULL_MOON = 2.2  # times the night's sun_color
_MOON_AMBIENT = 0.7  # what a full moon adds to the ambient light, as a share of it
_OVERCAST_FROM, _OVERCAST_SUN = 0.6, 0.15


class Daylight(NamedTuple):
    sun: Floats  # of length 1; the moon is opposite
    is_night: bool  # whether the light comes from the moon's side
    above_clouds: Floats  # the color of that light
    on_ground: Floats
    ambient_gain: float
    fullness: float  # the lit share of the moon's disc
    star_axes: Floats  # rows that turn with the day; the last is the pole


def _ramp(value: float) -> float:
    share = min(max(value, 0.0), 1.0)
    return share * share * (3 - 2 * share)


def _unit(vector: tuple[float, float, float] | Floats) -> Floats:
    return np.array(vector) / math.hypot(*vector)


def _star_axes(hour: float) -> Floats:
    sunrise, noon = _unit(sun_at(6)), _unit(sun_at(12))
    angle = (hour - 6) / 12 * math.pi
    cosine, sine = math.cos(angle), math.sin(angle)
    pole = (0, -noon[2], noon[1])
    return np.array([sunrise * cosine + noon * sine, noon * cosine - sunrise * sine, pole])


def daylight_of(lighting: Lighting) -> Daylight:
    hour, moon, clouds = lighting.time_of_day, lighting.moon, lighting.clouds
    if hour is None:
        below = 1.0 if max(lighting.sky_color) < _DARK_SKY else -1.0
    else:
        below = NIGHTFALL - sun_at(hour)[1]
    is_night = below >= 0
    sun = _unit(lighting.sun_direction) * (-1 if is_night else 1)
    if hour is not None and math.dist(lighting.sun_direction, light_direction(hour)) < 1e-6:
        sun = _unit(sun_at(hour))  # which sets, though the light stays above the horizon

    on_ground = np.multiply(lighting.sun_color, lighting.sun_intensity)
    above_clouds = on_ground * _ramp(abs(below) / _HANDOVER)
    ambient_gain, fullness = 1.0, 0.0
    if moon is not None:
        fullness = (1 - math.cos(2 * math.pi * moon.phase)) / 2
        if is_night:
            above_clouds = above_clouds * _FULL_MOON * fullness * moon.light
            ambient_gain += _MOON_AMBIENT * fullness * moon.light * _ramp(below / _FULL_NIGHT)
        on_ground = above_clouds
    if clouds is not None:
        overcast = _ramp((clouds.cover - _OVERCAST_FROM) / (1 - _OVERCAST_FROM))
        on_ground = on_ground * (1 - (1 - _OVERCAST_SUN) * overcast)
    axes = _star_axes(hour or 0.0)
    return Daylight(sun, is_night, above_clouds, on_ground, ambient_gain, fullness, axes)
