"""Caves as spans of depth in each column, so that they cost columns and not cells."""

import math

from tecs.support.jit import helper

from .._noise_kernels import Floats, clamp, ease, noise2
from ._layout import HALL, RAMP, TUNNEL, Shape

_CAVES = 160  # the first salt, which the land's noises leave free
_TUNNEL_SCALE = 120


@helper
def cave_fields(shape: Shape, levels: int, x: float, z: float, patch: float, out: Floats) -> None:
    along = shape.cave_spacing * 4.5
    out[RAMP] = noise2(shape.seed, _CAVES, x / along, z / along)
    out[HALL] = noise2(shape.seed, _CAVES + 1, x / 90, z / 90)
    for index in range(levels + 1):
        wander = noise2(shape.seed, _CAVES + 2 + index, x / _TUNNEL_SCALE, z / _TUNNEL_SCALE)
        out[TUNNEL + index] = wander * _TUNNEL_SCALE + patch * 7


@helper
def tunnel(
    shape: Shape, level: int, fields: Floats, height: float, x: int, z: int
) -> tuple[int, int]:
    """Return the depths from which and up to which a level of caves is hollow.

    A level follows the lines where either of two noises is zero. It shares one with the level
    below, and the two rise and fall against each other, so that they meet.
    """
    hall = ease(fields[HALL] * 3.5 - 0.9) if level and shape.caverns else 0.0
    off = min(abs(fields[TUNNEL + level]), abs(fields[TUNNEL + level + 1]))
    off /= shape.cave_width * (0.62 + 3 * hall)
    if off >= 1:
        return 0, 0
    radius = (0.9 + shape.cave_width * 0.3) * (1 + 1.8 * hall)
    ramp = fields[RAMP] * (-1.4 if level & 1 else 1.4)
    lift = max(ramp, -0.5) if level == 0 else clamp(ramp, -0.5, 0.5)
    middle = (level + 0.5 - lift) * shape.cave_spacing + 2
    middle -= max(9 - middle, 0.0) * 0.9  # a mouth is steeper, or it would be a long trench
    # The highest level is let up to the surface only on dry land, and not at x = z = 0.
    freedom = min(height - 3, (max(abs(x), abs(z)) - 16) * 0.25) if shape.entrances else 0.0
    middle = max(middle, radius + 7 - 2 * max(freedom, 0.0))
    rough = noise2(shape.seed, _CAVES + 10, x / 9, z / 9)
    half = radius * math.sqrt(1 - off * off)
    top = math.floor(middle - half * (1.3 + 0.5 * rough))
    bottom = math.floor(min(middle + half * 0.6 + rough * 0.7 + 1, shape.cave_depth))
    return (top, bottom) if bottom > max(top + 1, 0) else (0, 0)
