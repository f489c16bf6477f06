"""The shape and climate of the land, as pure functions of a seed and a column.

Like the noise that it is made of, it is the same on every processor. Saved worlds rest on it.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tecs.support.jit import helper, kernel

from .._noise_kernels import Floats, centered_noise2, clamp, ease, hash2, mix, noise2
from ._cave_kernels import cave_fields, tunnel
from ._layout import (
    BANK,
    HEIGHT,
    MOISTURE,
    NARROWEST,
    PATCH,
    RAMP,
    SQUARE,
    STEP,
    TEMPERATURE,
    TILE_MARGIN,
    TUNNEL,
    VALLEY,
    Shape,
)

Records = NDArray[np.void]
Integers = NDArray[np.int64]


def _opaque(numbers: Sequence[int]) -> list[int]:
    """numba would compile a callee anew for each plain integer constant that it is given."""
    return list(np.array(numbers, np.int64))


# The first salt of each noise.
_CONTINENT, _RANGES, _CRAGS, _BLUFFS, _HILLS, _MEANDER = _opaque(range(16, 112, 16))
_WARMTH, _RAIN, _PATCHES, _DITHER, _NODES = _opaque([112, 128, 144, 176, 192])
_COARSE, _MEDIUM, _FINE = _opaque([2, 3, 6])  # counts of octaves
_BLEND = 0.16  # of a climate's range, over which hills blend
_RIVER_DEPTH = 5


@kernel
def _octaves(seed: int, salt: int, count: int, x: float, z: float) -> float:
    total, strength = 0.0, 1.0
    for octave in range(count):
        total += strength * noise2(seed, salt + octave, x, z)
        x, z = x * 1.7 + z * 1.3, z * 1.7 - x * 1.3  # finer, and turned so that no grid shows
        strength *= 0.5
    return total


@kernel
def _continent(shape: Shape, x: float, z: float) -> tuple[float, float]:
    """Return how far inland a point is, from about -1 to 1, and how mountainous, from 0 to 1."""
    u, v = x / shape.scale, z / shape.scale
    home = 1 - ease(math.sqrt(u * u + v * v) * 4)  # lowland at x = z = 0
    broad = centered_noise2(shape.seed, _CONTINENT, u * 0.6, v * 0.6)  # or home could be an islet
    shores = _octaves(shape.seed, _CONTINENT + 1, _FINE, u * 1.2 + v * 0.9, v * 1.2 - u * 0.9)
    inland = mix(shape.land + broad + shores * 0.55, 0.2, home)
    if inland < -0.15:
        return inland, 0.0
    spine = _octaves(shape.seed, _RANGES, _COARSE, u * 0.5, v * 0.5)
    ranges = ease(1.1 - abs(spine) * 2.2) * ease((inland + 0.15) * 1.7)
    return inland, ranges * (1 - home)


@helper
def _crags(seed: int, x: float, z: float) -> float:
    """Ridges from 0 to about 1. Each octave is strongest on the crests of those before it."""
    total, strength, crest = 0.0, 0.56, 1.0
    for octave in range(7):
        value = noise2(seed, _CRAGS + octave, x, z)
        fold = 1 - abs(value)
        total += strength * crest * fold * fold
        crest = mix(crest, fold * fold * 1.3, 0.5)
        x, z = x * 1.65 + z * 1.25 + value * 0.35, z * 1.65 - x * 1.25
        strength *= 0.47
    return total


@helper
def _lowland(shape: Shape, inland: float) -> float:
    if inland < 0:
        return shape.relief * (0.06 * inland - 0.14 * ease(-inland * 1.6))
    return shape.relief * 0.1 * inland


@helper
def _landform(shape: Shape, x: float, z: float) -> float:
    """Return the height before hills and rivers."""
    inland, ranges = _continent(shape, x, z)
    u, v = x / shape.scale, z / shape.scale
    height = _lowland(shape, inland)
    if inland > 0:  # some coasts are cliffs
        bluffs = ease(noise2(shape.seed, _BLUFFS, u * 2.2, v * 2.2) * 3 - 0.2)
        height += shape.relief * 0.07 * bluffs * ease(inland * 45)
    if ranges > 0:
        crags = _crags(shape.seed, u * 2.3, v * 2.3)
        height += shape.relief * ranges * (0.02 + crags * (0.5 + 0.28 * ranges))
        height += (
            min(shape.relief * 0.015, 6.0) * ranges * noise2(shape.seed, _CRAGS + 8, x / 19, z / 19)
        )
    share = height / shape.relief
    if share > 0.9:  # summits near the relief and never pass it
        height = shape.relief * (1 - 0.01 / (share - 0.8))
    return height


@helper
def _cooled(shape: Shape, warmth: float, height: float) -> float:
    """Return the temperature at a height. At the relief it is freezing in any climate."""
    return warmth - max(height, 0.0) / max(shape.relief, 100.0) * (0.4 + 0.7 * max(warmth, 0.0))


@helper
def _within(value: float, low: float, high: float, blend: float) -> float:
    return ease((value - low) / blend + 0.5) * ease((high - value) / blend + 0.5)


@helper
def _hill_height(biomes: Records, height: float, warmth: float, moisture: float) -> float:
    """Blend the biomes' hills, each over those that come after it."""
    hills = tallest = 0.0
    for index in range(len(biomes)):
        tallest = max(tallest, biomes[index].hills)
    left = 1.0
    for index in range(len(biomes)):
        biome = biomes[index]
        weight = left * _within(warmth, biome.coldest, biome.hottest, _BLEND)
        if weight:
            weight *= _within(moisture, biome.driest, biome.wettest, _BLEND)
            weight *= _within(height, biome.lowest, biome.highest, 8 + tallest)
            hills += weight * biome.hills
            left -= weight
        if not left:
            break
    return hills / (1 - left)


@kernel
def meander(seed: int, x: float, z: float) -> tuple[float, float]:
    """Bend the plane, in which rivers are straight, by at most 81 cells along each axis."""
    u, v = x / 250, z / 250
    bent_x = x + 54 * _octaves(seed, _MEANDER, _COARSE, u, v)
    bent_z = z + 54 * _octaves(seed, _MEANDER + 2, _COARSE, u, v)
    return bent_x, bent_z


@kernel
def river_nodes(shape: Shape, column: int, row: int, nodes: Floats) -> None:
    """Write [(x, z, bent x, bent z, smooth height), z, x] for squares from (column, row) on."""
    for k in range(nodes.shape[1]):
        for i in range(nodes.shape[2]):
            bits = hash2(shape.seed ^ _NODES, column + i, row + k)
            x = float((column + i) * SQUARE + SQUARE // 5 + (bits & 0xFFFF) % (SQUARE * 3 // 5))
            z = float((row + k) * SQUARE + SQUARE // 5 + (bits >> 16 & 0xFFFF) % (SQUARE * 3 // 5))
            inland, ranges = _continent(shape, x, z)
            nodes[0, k, i], nodes[1, k, i] = x, z
            nodes[2, k, i], nodes[3, k, i] = meander(shape.seed, x, z)
            nodes[4, k, i] = _lowland(shape, inland) + shape.relief * ranges


@helper
def _bank(seed: int, links: Records, left: int, back: int, x: int, z: int) -> float:
    """Return how far it is to a river's edge, which is negative in the water."""
    nearest = float(VALLEY)
    if not links.size:
        return nearest
    bent_x, bent_z = meander(seed, float(x), float(z))
    column, row = x // SQUARE - left + TILE_MARGIN, z // SQUARE - back + TILE_MARGIN
    for k in range(row - 2, row + 3):
        for i in range(column - 2, column + 3):
            link = links[k, i]
            if link.inverse_length2:
                u, v = bent_x - link.x, bent_z - link.z
                t = clamp((u * link.dx + v * link.dz) * link.inverse_length2, 0.0, 1.0)
                u, v = u - link.dx * t, v - link.dz * t
                half_width = link.half_width + link.widening * t
                distance = math.sqrt(u * u + v * v)
                if half_width < NARROWEST:  # cut the spring short, or it would thin into puddles
                    half_width -= 9 * ease(NARROWEST - half_width) * ease(1.2 - distance / 40)
                nearest = min(nearest, distance - half_width)
    return nearest


@kernel
def _fields(shape: Shape, biomes: Records, levels: int, x: float, z: float, out: Floats) -> None:
    """Write all the smooth fields but the river's."""
    seed = shape.seed
    u, v = x / shape.scale, z / shape.scale
    patch = _octaves(seed, _PATCHES, _MEDIUM, x / 70, z / 70)
    warmth = 0.58 + 0.55 * _octaves(seed, _WARMTH, _MEDIUM, u * 0.6, v * 0.6)
    moisture = 0.5 + 0.6 * _octaves(seed, _RAIN, _MEDIUM, u * 1.1, v * 1.1)
    height = 0.0
    if not shape.own_height:
        height = _landform(shape, x, z)
        hills = _hill_height(biomes, height, _cooled(shape, warmth, height), moisture)
        width = 110 + 0.03 * shape.scale
        rolling = _octaves(seed, _HILLS, _MEDIUM, x / width, z / width) * 0.9 + patch * 0.12
        # Hills fade towards the shore, so they make no pond and dam no river's mouth.
        height += hills * clamp(rolling, -1.0, 1.0) * abs(height) / (abs(height) + hills + 1)
    out[HEIGHT], out[PATCH] = height, patch
    out[TEMPERATURE], out[MOISTURE] = warmth + patch * 0.035, moisture - patch * 0.03
    if levels:
        cave_fields(shape, levels, x, z, patch, out)


@helper
def _valley(height: float, bank: float) -> float:
    """Lower the land towards a river, whose water is level with the sea."""
    if bank < 0:
        return min(height, max(bank * 0.6, -_RIVER_DEPTH))
    if height <= 0:
        return height
    t = min(bank / min(36 + 2 * height, VALLEY), 1.0)
    return height if t == 1 else height * mix(ease(t), t * (2 - t), 0.4)


@helper
def _biome(biomes: Records, height: int, warmth: float, moisture: float) -> int:
    for index in range(len(biomes) - 1):
        biome = biomes[index]
        fits = biome.lowest <= height <= biome.highest and biome.coldest <= warmth <= biome.hottest
        if fits and biome.driest <= moisture <= biome.wettest:
            return index
    return len(biomes) - 1


@kernel
def survey(
    shape: Shape,
    biomes: Records,
    links: Records,
    left: int,
    back: int,
    row_length: int,
    keys: Integers,
    lattice: Floats,
    columns: Integers,
    points: Records,
    caves: NDArray[np.int16],
) -> None:
    """Describe `columns`, which are [(x, z), n], in `points` and in [n, level, 2] `caves`.

    They lie in the tile of `links`, whose first square is (left, back). `keys` and `lattice`
    remember nodes, in a power of two of slots; the lattice has a last row for scratch. If the shape
    has its own height, that comes in each point's `level`.
    """
    levels = caves.shape[1]
    count = TUNNEL + levels + 1 if levels else RAMP
    fields = lattice[len(keys)]
    for n in range(len(points)):
        x, z = columns[0, n], columns[1, n]
        across, along = x % STEP / STEP, z % STEP / STEP
        for field in range(count):
            fields[field] = 0.0
        for corner in range(4):
            a, b = corner & 1, corner >> 1
            weight = (across if a else 1 - across) * (along if b else 1 - along)
            if not weight:
                continue
            i, k = x // STEP + a, z // STEP + b
            slot, key = (i + k * row_length) & (len(keys) - 1), (k << 32) + i
            if keys[slot] != key:
                keys[slot] = key
                _fields(shape, biomes, levels, float(i * STEP), float(k * STEP), lattice[slot])
                lattice[slot, BANK] = VALLEY
                if lattice[slot, HEIGHT] > -3 * _RIVER_DEPTH:  # no river shows in deep water
                    lattice[slot, BANK] = _bank(shape.seed, links, left, back, i * STEP, k * STEP)
            for field in range(count):
                fields[field] += weight * lattice[slot, field]
        point = points[n]
        level = point.level if shape.own_height else fields[HEIGHT]
        if fields[BANK] < VALLEY:
            level = _valley(level, fields[BANK])
        point.level, point.height, point.patch = level, math.floor(level), fields[PATCH]
        dither = ((hash2(shape.seed ^ _DITHER, x, z) & 0xFF) - 127.5) / 64_000
        warmth = _cooled(shape, fields[TEMPERATURE], level) + dither
        point.biome = _biome(biomes, point.height, warmth, fields[MOISTURE] + dither)
        for index in range(levels):
            caves[n, index, 0], caves[n, index, 1] = tunnel(shape, index, fields, level, x, z)
