import hashlib

import numpy as np
import pytest

from voxolith.generators import Noise
from voxolith.world import Box

QUARTER = [1.387, 1.1758, 0.7856, 0.2758]
HALF = QUARTER + [-c for c in QUARTER[::-1]]
COSINES = np.array(HALF + [-c for c in HALF])
EDGES = np.array(
    [(a, b, 0) for a in (1, -1) for b in (1, -1)]
    + [(0, a, b) for a in (1, -1) for b in (1, -1)]
    + [(b, 0, a) for a in (1, -1) for b in (1, -1)]
    + [(1, 1, 0), (-1, 1, 0), (0, -1, 1), (0, -1, -1)]
)


def hashed(seed, x, z):
    seed, x, z = (np.atleast_1d(a).astype(np.int64).view(np.uint64) for a in (seed, x, z))
    h = seed + x * np.uint64(0xD1B54A32D192ED03) + z * np.uint64(0xAEF17502108EF2D9)
    for factor in (0x9E3779B97F4A7C15, 0xD1B54A32D192ED03):
        h = (h ^ h >> 32) * np.uint64(factor)
    return ((h ^ h >> 32) >> 1).view(np.int64)


def gradient(seed, salt, x, y, z):
    """NumPy rounds after every operation, so a fused or reordered one in a kernel would show."""
    key = hashed(seed, salt, 0)

    def split(at, axis):
        at = at + (key >> 16 * axis & 0xFFFF) / 65536
        t = at - np.floor(at)
        return np.floor(at), t, t * t * t * (t * (t * 6 - 15) + 10)

    (i, x, u), (k, z, w) = split(x, 0), split(z, 2)
    if y is None:
        rows = []
        for c in (0, 1):
            turns = [hashed(key, i + a, k + c) & 15 for a in (0, 1)]
            ends = [COSINES[t] * (x - a) + COSINES[t - 4] * (z - c) for a, t in enumerate(turns)]
            rows.append(ends[0] + (ends[1] - ends[0]) * u)
        return rows[0] + (rows[1] - rows[0]) * w
    j, y, v = split(y, 1)
    total = 0
    for b, c, a in np.ndindex(2, 2, 2):
        edge = EDGES[hashed(hashed(key, j + b, 0), i + a, k + c) & 15].T
        slope = edge[0] * (x - a) + edge[1] * (y - b) + edge[2] * (z - c)
        total = total + slope * ((1 - u, u)[a] * (1 - v, v)[b]) * (1 - w, w)[c]
    return total.clip(-1, 1)


def twin(noise, points):
    digest = hashlib.blake2b(str(noise.seed).encode(), digest_size=8).digest()
    seed = int.from_bytes(digest, "little", signed=True)
    x, z = points[0] / noise.scale, points[-1] / noise.scale
    y = points[1] / noise.scale if len(points) == 3 else None
    push = [gradient(seed, salt, x, y, z) * (noise.warp / noise.scale) for salt in (-1, -2, -3)]
    x, y, z = x + push[0], None if y is None else y + push[1], z + push[2]
    strengths = noise.gain ** np.arange(noise.octaves)  # exact, for the gains below
    total = 0
    for octave, weight in enumerate(strengths / strengths.sum()):
        value = gradient(seed, octave, x, y, z)
        if noise.ridged:
            value = 2 * (1 - abs(value)) * (1 - abs(value)) - 1
        total = total + value * weight
        x, z = (x * 0.8 + z * 0.6) * noise.lacunarity, (z * 0.8 - x * 0.6) * noise.lacunarity
        y = None if y is None else y * noise.lacunarity
    return total.clip(-1, 1)


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize(
    "noise",
    [
        Noise(),
        Noise(-5, scale=7.3, octaves=5, lacunarity=2.17),
        Noise(2**64 - 1, scale=300, octaves=3, gain=0.25, ridged=True, warp=45),
    ],
)
def test_every_bit_equals_plain_arithmetic(noise, axes):
    rng = np.random.default_rng(axes)
    points = rng.uniform(-1, 1, (axes, 3000)) * 2.0 ** rng.integers(0, 33, 3000)
    assert np.array_equal(noise(*points), twin(noise, points))


@pytest.mark.parametrize("axes", [2, 3])
def test_it_is_as_smooth_and_as_varied_at_the_edge_of_the_world(axes):
    noise = Noise(3, scale=16)
    spreads = []
    for corner in (0, 2**31, -(2**31)):
        points = np.random.default_rng(1).uniform(0, 4000, (axes, 20_000)) + corner
        values = noise(*points)
        change = np.abs(noise(*(points + 0.001)) - values)
        assert change.max() < 0.001 * 6 / 16 and (change > 0).mean() > 0.999
        assert abs(values.mean()) < 0.01 and 0.8 < np.abs(values).max() <= 1
        assert abs(np.corrcoef(values, Noise(4, scale=16)(*points))[0, 1]) < 0.03
        spreads.append(values.std())
    assert np.ptp(spreads) < 0.01


def test_grids_are_the_points_of_a_box():
    noise, box = Noise(1, scale=9, octaves=2), Box((-7, 3, 100), (2, 8, 111))
    assert noise.grid(box).shape == box.size and noise.plane(box).shape == (9, 1, 11)
    assert noise.grid(box)[2, 4, 7] == noise(-5, 7, 107)
    assert noise.plane(box)[2, 0, 7] == noise(-5, 107)
    assert np.array_equal(noise.grid(box, 3), noise.grid(box)[::3, ::3, ::3])
    assert isinstance(noise(1, 2), float) and noise([], 0).shape == (0,)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Noise(1.5), TypeError, "seed is an integer"),
        (lambda: Noise(scale=0), ValueError, "scale is from"),
        (lambda: Noise(gain=np.nan), ValueError, "gain is from"),
        (lambda: Noise(scale=1, octaves=12), ValueError, "fewer octaves"),
        (lambda: Noise(ridged="yes"), TypeError, "True or False"),
        (lambda: Noise()(1), TypeError, "x and z, or x, y and z"),
        (lambda: Noise()([0, np.inf], 0), ValueError, "finite"),
        (lambda: Noise().grid((0, 8)), TypeError, "Box"),
    ],
)
def test_bad_arguments(make, error, message):
    with pytest.raises(error, match=message):
        make()
