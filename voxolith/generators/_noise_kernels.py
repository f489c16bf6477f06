"""Gradient noise that is the same on every processor.

Only integer hashes and correctly rounded float64 arithmetic are used, in a fixed order: no fused
multiply-add, and nothing from the system's math library. Saved worlds rest on every bit of it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from tecs.support.jit import helper, kernel

Floats = NDArray[np.float64]

_MIX = np.uint64(0x9E3779B97F4A7C15)
_X, _Z = np.uint64(0xD1B54A32D192ED03), np.uint64(0xAEF17502108EF2D9)
_HALF = np.uint64(32)

# Sixteen directions, off the axes so that no grid shows. At this length noise just reaches 1.
_QUARTER = (1.387, 1.1758, 0.7856, 0.2758)
_COSINES = np.array([*_QUARTER, *(-c for c in _QUARTER[::-1])] * 2) * np.repeat([1, -1], 8)
_SINES = np.roll(_COSINES, 4)
# To the twelve edges of a cube, and four of them again.
_EDGES = np.array(
    [np.roll((a, b, 0), turn) for turn in range(3) for a in (1, -1) for b in (1, -1)]
    + [(1, 1, 0), (-1, 1, 0), (0, -1, 1), (0, -1, -1)],
    np.float64,
)


@helper
def hash2(seed: int, x: int, z: int) -> int:
    """Return 63 random bits."""
    h = np.uint64(seed) + np.uint64(x) * _X + np.uint64(z) * _Z
    h = (h ^ (h >> _HALF)) * _MIX
    h = (h ^ (h >> _HALF)) * _X
    return np.int64((h ^ (h >> _HALF)) >> np.uint64(1))  # type: ignore[return-value]


@helper
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@helper
def ease(t: float) -> float:
    t = min(max(t, 0.0), 1.0)
    return t * t * (3 - 2 * t)


@helper
def mix(a: float, b: float, t: float) -> float:
    return a + (b - a) * t


@helper
def _fade(t: float) -> float:
    return t * t * t * (t * (t * 6 - 15) + 10)


@helper
def _shift(seed: int, axis: int) -> float:
    """Move the lattice, as noise is zero on it. Seeds are hashes, so their bits will do."""
    return (seed >> 16 * axis & 0xFFFF) / 0x10000


@helper
def _slope2(bits: int, x: float, z: float) -> float:
    return float(_COSINES[bits & 15] * x + _SINES[bits & 15] * z)


@kernel
def _gradient2(seed: int, x: float, z: float) -> float:
    x += _shift(seed, 0)
    z += _shift(seed, 2)
    i, k = math.floor(x), math.floor(z)
    x, z = x - i, z - k
    across = _fade(x)
    near = mix(_slope2(hash2(seed, i, k), x, z), _slope2(hash2(seed, i + 1, k), x - 1, z), across)
    far_left = _slope2(hash2(seed, i, k + 1), x, z - 1)
    far = mix(far_left, _slope2(hash2(seed, i + 1, k + 1), x - 1, z - 1), across)
    return mix(near, far, _fade(z))


@kernel
def _gradient3(seed: int, x: float, y: float, z: float) -> float:
    x += _shift(seed, 0)
    y += _shift(seed, 1)
    z += _shift(seed, 2)
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    x, y, z = x - i, y - j, z - k
    across, up, along = _fade(x), _fade(y), _fade(z)
    total = 0.0
    for b in range(2):
        plane = hash2(seed, j + b, 0)
        for corner in range(4):
            a, c = corner & 1, corner >> 1
            edge = hash2(plane, i + a, k + c) & 15
            slope = (
                _EDGES[edge, 0] * (x - a) + _EDGES[edge, 1] * (y - b) + _EDGES[edge, 2] * (z - c)
            )
            weight = (across if a else 1 - across) * (up if b else 1 - up)
            total += slope * weight * (along if c else 1 - along)
    return clamp(total, -1.0, 1.0)


@helper
def noise2(seed: int, salt: int, x: float, z: float) -> float:
    """Return noise from -1 to 1, on a lattice of unit squares. Each salt gives another."""
    return _gradient2(hash2(seed, salt, 0), x, z)


@helper
def centered_noise2(seed: int, salt: int, x: float, z: float) -> float:
    """Like `noise2`, and zero at (0, 0)."""
    key = hash2(seed, salt, 0)
    return _gradient2(key, x - _shift(key, 0), z - _shift(key, 2))


@helper
def _noise(seed: int, salt: int, solid: bool, x: float, y: float, z: float) -> float:
    return _gradient3(hash2(seed, salt, 0), x, y, z) if solid else noise2(seed, salt, x, z)


@kernel
def fractal(
    seed: int,
    scale: float,
    weights: Floats,
    lacunarity: float,
    ridged: bool,
    warp: float,
    points: Floats,
    out: Floats,
) -> None:
    """Sum an octave for each weight at `points`, whose rows are x and z, or x, y and z."""
    solid = len(points) == 3
    for i in range(len(out)):
        x, z = points[0, i] / scale, points[-1, i] / scale
        y = points[1, i] / scale if solid else 0.0
        if warp:
            push_x = _noise(seed, -1, solid, x, y, z)
            push_y = _noise(seed, -2, solid, x, y, z) if solid else 0.0
            push_z = _noise(seed, -3, solid, x, y, z)
            x, y, z = x + push_x * warp, y + push_y * warp, z + push_z * warp
        total = 0.0
        for octave in range(len(weights)):
            value = _noise(seed, octave, solid, x, y, z)
            if ridged:
                crest = 1 - abs(value)
                value = 2 * crest * crest - 1
            total += value * weights[octave]
            x, z = (x * 0.8 + z * 0.6) * lacunarity, (z * 0.8 - x * 0.6) * lacunarity
            y *= lacunarity
        out[i] = clamp(total, -1.0, 1.0)
