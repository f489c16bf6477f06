"""Terrain as a pure function of a seed and a cell, so that any box can be made alone.

Only integer hashes and correctly rounded float64 arithmetic are used, in a fixed order, so every
machine makes the same world. Voxel arrays here are indexed [z, y, x].
"""

import math
from typing import Any

from tecs.support.jit import helper, kernel

from ._noise_kernels import ease, hash2
from ._scatter_kernels import crowded, signed, site_in, soft_noise
from ._terrain_layout import (
    BEACH,
    CAVE_DEPTH,
    DEEPEST,
    DIRT,
    FOOTING,
    GRASS,
    SAND,
    SNOW,
    STONE,
    WATER,
)

_CAVE_ROOF = 4
_TUNNEL = 0.02  # a tunnel is where two noises are both near zero: the sum of their squares


@kernel
def _column(seed: int, relief: int, width: int, x: int, z: int) -> tuple[int, int, int]:
    """Return the height above the sea, the role of the top cell, and the roof over caves."""
    u, v = x / (width * 2.5), z / (width * 2.5)
    land = hills = ridge = fine = patch = 0.0
    for octave in range(6):
        n = soft_noise(seed ^ octave, u + 0.37, v + 0.61)
        if octave == 0:
            land = n
        elif octave == 1:
            hills, ridge = n, 1 - 3 * abs(n)
        elif octave == 2:
            hills += n * 0.5
        elif octave == 3:
            patch = n
        else:
            fine += n * (1.0 if octave == 4 else 0.4)
        u, v = u * 1.7 + v * 1.3, v * 1.7 - u * 1.3  # finer, and turned so that no grid shows
    peaks = ease(land * 3 - 0.15)
    level = 0.17 + land * 0.75 + hills * 0.7 + patch * 0.14 + fine * 0.04
    level += peaks * (ridge * 0.42 + patch * 0.3 + fine * 0.16)
    home = 1 - ease((float(x) * x + float(z) * z) / (width * width * 0.3))  # a meadow at (0, 0)
    level += home * (0.2 + hills * 0.15 - level)
    level *= 0.55 + 0.45 * min(abs(level), 1.0)  # shores shelve gently
    if level > 0.8:
        level = 1 - 0.04 / (level - 0.6)  # summits near 1 and never pass it
    level = max(level, -DEEPEST)
    height = math.floor(level * relief)
    if height <= BEACH:
        return height, SAND + (height < 0), _CAVE_ROOF
    top = GRASS + (patch + fine * 0.5 > -0.14) + (patch + fine * 0.5 > 0.2)
    if level + fine * 0.2 > 0.62:
        top = SNOW if level + fine * 0.2 > 0.76 else STONE + 1
    mouth = patch < -0.3 and home == 0 and height > BEACH + _CAVE_ROOF
    return height, top, 0 if mouth else _CAVE_ROOF


@kernel
def survey(seed: int, relief: int, width: int, xs: Any, zs: Any, columns: Any) -> None:
    """Describe the column at each (x, z) in a row of `columns`."""
    for i in range(len(xs)):
        height, top, roof = _column(seed, relief, width, xs[i], zs[i])
        columns[i, 0], columns[i, 1], columns[i, 2] = height, top, roof


@helper
def _lowest_beside(columns: Any, x: int, z: int) -> int:
    across = min(columns[z + 1, x, 0], columns[z + 1, x + 2, 0])
    return min(across, min(columns[z, x + 1, 0], columns[z + 2, x + 1, 0]))


@kernel
def fill(y0: int, columns: Any, values: Any, out: Any) -> None:
    """Write ground and water over air. `columns` has a margin of one, and the sea is at y = 0."""
    depth, tall, wide = out.shape
    for z in range(depth):
        for x in range(wide):
            height, top = columns[z + 1, x + 1, 0], int(columns[z + 1, x + 1, 1])
            if height - _lowest_beside(columns, x, z) > 2 and top != SNOW:
                top = STONE + 1  # too steep for soil
            under = DIRT if GRASS <= top < GRASS + 3 else STONE + 1 if top == SNOW else top
            bend = height >> 2  # strata follow the hills a little
            for y in range(min(tall, max(height, 0) - y0)):
                level = y0 + y
                role = STONE + (level >= -CAVE_DEPTH and (level - bend) & 15 < 5)
                if level >= height - 4:
                    role = WATER if level >= height else top if level == height - 1 else under
                out[z, y, x] = values[role]


@helper
def _cave_noise(seed: int, column: int, y: int, z: int) -> float:
    """Value noise on a lattice 32 cells wide and 16 tall, in the plane of one of its columns."""
    up, along = ease((y & 15) / 16), ease((z & 31) / 32)
    total = 0.0
    for corner in range(4):
        j, k = corner & 1, corner >> 1
        value = signed(hash2(seed ^ (((y >> 4) + j) << 8), column, (z >> 5) + k))
        total += value * (up if j else 1 - up) * (along if k else 1 - along)
    return total


@kernel
def carve(seed: int, x0: int, y0: int, z0: int, columns: Any, out: Any) -> None:
    """Hollow out tunnels, but never next to water."""
    depth, tall, wide = out.shape
    for z in range(depth):
        highest = -CAVE_DEPTH
        for x in range(wide):
            highest = max(highest, columns[z + 1, x + 1, 0])
        for y in range(max(0, -CAVE_DEPTH - y0), min(tall, highest - y0)):
            level = y0 + y
            limit = _TUNNEL * ease((level + CAVE_DEPTH) / 8)
            for column in range(x0 >> 5, (x0 + wide + 31) >> 5):
                a0 = a1 = b0 = b1 = 0.0
                for end in range(2):
                    a0, b0 = a1, b1
                    a1 = _cave_noise(seed ^ 16, column + end, level, z0 + z)
                    b1 = _cave_noise(seed ^ 17, column + end, level + 8, z0 + z + 16)
                if a0 * a1 > 0 and min(a0 * a0, a1 * a1) > limit:
                    continue
                for x in range(max(0, column * 32 - x0), min(wide, column * 32 + 32 - x0)):
                    t = ((x0 + x) & 31) / 32
                    a, b = a0 + (a1 - a0) * t, b0 + (b1 - b0) * t
                    if a * a + b * b >= limit:
                        continue
                    ceiling = columns[z + 1, x + 1, 0] - columns[z + 1, x + 1, 2]
                    if level < ceiling and not _lowest_beside(columns, x, z) <= level < 0:
                        out[z, y, x] = 0


@kernel
def choose_sites(
    seed: int, relief: int, width: int, layers: Any, area: Any, placements: Any
) -> int:
    """List (x, y, z, pose) for all that may reach into `area`, in an order that it does not affect.

    `area` is (lowest x, lowest z, highest x, highest z). Returns how many there are.
    """
    count = 0
    for index in range(len(layers)):
        layer = layers[index]
        step, reach, foot = layer.spacing, layer.reach, layer.foot
        for row in range((area[1] - reach) // step, (area[3] + reach) // step + 1):
            for column in range((area[0] - reach) // step, (area[2] + reach) // step + 1):
                x, z, bits = site_in(seed, layer, column, row)
                if bits < 0:
                    continue
                y, _, roof = _column(seed, relief, width, x, z)
                fit = layer.lowest <= y <= layer.highest and roof > 0
                for corner in range(4 if fit else 0):
                    i, k = (corner & 1) * 2 - 1, (corner & 2) - 1
                    beside, _, roof = _column(seed, relief, width, x + i * foot, z + k * foot)
                    fit = fit and abs(beside - y) < FOOTING and roof > 0
                if fit and not crowded(seed, layers, index, x, z):
                    placements[count, 0], placements[count, 1], placements[count, 2] = x, y, z
                    placements[count, 3] = layer.first_pose + bits % layer.poses
                    count += 1
    return count
