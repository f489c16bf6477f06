"""Terrain as a pure function of a seed and a cell, so that any box can be made alone.

Only integer hashes and correctly rounded float64 arithmetic are used, in a fixed order, so every
machine makes the same world. Voxel arrays here are indexed [z, y, x].
"""

import math
from typing import Any

import numpy as np

from tecs.support.jit import helper, kernel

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

_MIX = np.uint64(0x9E3779B97F4A7C15)
_X, _Z = np.uint64(0xD1B54A32D192ED03), np.uint64(0xAEF17502108EF2D9)
_HALF = np.uint64(32)
_CAVE_ROOF = 4
_CLEARING = 6  # nothing scattered comes this near to x = z = 0
_TUNNEL = 0.02  # a tunnel is where two noises are both near zero: the sum of their squares


@helper
def _hash(seed: int, x: int, z: int) -> Any:
    """Return 63 random bits."""
    h = np.uint64(seed) + np.uint64(x) * _X + np.uint64(z) * _Z
    h = (h ^ (h >> _HALF)) * _MIX
    h = (h ^ (h >> _HALF)) * _X
    return np.int64((h ^ (h >> _HALF)) >> np.uint64(1))


@helper
def _signed(bits: int) -> float:
    return (bits & 0xFFFF) * (2 / 0xFFFF) - 1


@helper
def _ease(t: float) -> float:
    t = min(max(t, 0.0), 1.0)
    return t * t * (3 - 2 * t)


@helper
def _noise(seed: int, x: float, z: float) -> float:
    """Gradient noise, mostly within -0.5 to 0.5."""
    column, row = math.floor(x), math.floor(z)
    x, z = x - column, z - row
    across, along = _ease(x), _ease(z)
    total = 0.0
    for corner in range(4):
        i, k = corner & 1, corner >> 1
        bits = _hash(seed, column + i, row + k)
        slope = _signed(bits) * (x - i) + _signed(bits >> 16) * (z - k)
        total += slope * (across if i else 1 - across) * (along if k else 1 - along)
    return total


@kernel
def _column(seed: int, relief: int, width: int, x: int, z: int) -> tuple[int, int, int]:
    """Return the height above the sea, the role of the top cell, and the roof over caves."""
    u, v = x / (width * 2.5), z / (width * 2.5)
    land = hills = ridge = fine = patch = 0.0
    for octave in range(6):
        n = _noise(seed ^ octave, u + 0.37, v + 0.61)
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
    peaks = _ease(land * 3 - 0.15)
    level = 0.17 + land * 0.75 + hills * 0.7 + patch * 0.14 + fine * 0.04
    level += peaks * (ridge * 0.42 + patch * 0.3 + fine * 0.16)
    home = 1 - _ease((float(x) * x + float(z) * z) / (width * width * 0.3))  # a meadow at (0, 0)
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
    up, along = _ease((y & 15) / 16), _ease((z & 31) / 32)
    total = 0.0
    for corner in range(4):
        j, k = corner & 1, corner >> 1
        value = _signed(_hash(seed ^ (((y >> 4) + j) << 8), column, (z >> 5) + k))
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
            limit = _TUNNEL * _ease((level + CAVE_DEPTH) / 8)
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
def _site(seed: int, layer: Any, column: int, row: int) -> tuple[int, int, int]:
    """Return where in a square of a layer's grid its entity stands, and random bits or -1."""
    bits = _hash(seed ^ layer.salt, column, row)
    play = max(1, layer.spacing - 2 * layer.foot - 1)
    x = column * layer.spacing + (bits & 0xFFFF) % play
    z = row * layer.spacing + (bits >> 16 & 0xFFFF) % play
    grove = _ease(0.5 + 4 * _noise(seed ^ layer.salt ^ 1, x / layer.grove, z / layer.grove))
    chance = layer.chance * (1 - layer.clumping * (1 - grove))
    return x, z, bits >> 44 if (bits >> 32 & 0xFFF) < chance * 0x1000 else -1


@helper
def _crowded(seed: int, layers: Any, index: int, x: int, z: int) -> bool:
    """Tell whether an earlier layer has a site under this one."""
    for earlier in range(index):
        other = layers[earlier]
        gap = other.foot + layers[index].foot
        for row in range((z - gap) // other.spacing, (z + gap) // other.spacing + 1):
            for column in range((x - gap) // other.spacing, (x + gap) // other.spacing + 1):
                other_x, other_z, bits = _site(seed, other, column, row)
                if bits >= 0 and max(abs(other_x - x), abs(other_z - z)) <= gap:
                    return True
    return False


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
                x, z, bits = _site(seed, layer, column, row)
                if bits < 0 or max(abs(x), abs(z)) <= reach + _CLEARING:
                    continue
                y, _, roof = _column(seed, relief, width, x, z)
                fit = layer.lowest <= y <= layer.highest and roof > 0
                for corner in range(4 if fit else 0):
                    i, k = (corner & 1) * 2 - 1, (corner & 2) - 1
                    beside, _, roof = _column(seed, relief, width, x + i * foot, z + k * foot)
                    fit = fit and abs(beside - y) < FOOTING and roof > 0
                if fit and not _crowded(seed, layers, index, x, z):
                    placements[count, 0], placements[count, 1], placements[count, 2] = x, y, z
                    placements[count, 3] = layer.first_pose + bits % layer.poses
                    count += 1
    return count


@kernel
def plant(
    x0: int, y0: int, z0: int, stride: int, sites: Any, poses: Any, atlas: Any, water: int, out: Any
) -> None:
    """Write entities into air and water, repeating their lowest layer down to meet a slope.

    A cube of `stride` cells shows one upright line of them, in step with the anchor so that trunks
    stay. The highest that is not air wins.
    """
    depth, tall, wide = out.shape
    for i in range(len(sites)):
        pose = poses[sites[i, 3]]
        # The model's corner, in cells from the first that the first cube takes.
        left = (sites[i, 0] - x0) // stride * stride + pose.corner[0]
        bottom = _cubes(sites[i, 1] - y0, stride) * stride + pose.corner[1]
        back = (sites[i, 2] - z0) // stride * stride + pose.corner[2]
        x_from, x_to = _span(left, left + pose.size[0], stride, wide)
        lowest = bottom - pose.footing
        y_from, y_to = _span(lowest - stride + 1, bottom + pose.size[1], stride, tall)
        z_from, z_to = _span(back, back + pose.size[2], stride, depth)
        for z in range(z_from, z_to):
            for y in range(y_from, y_to):
                highest = min((y + 1) * stride, bottom + pose.size[1]) - 1
                for level in range(highest, max(y * stride, lowest) - 1, -1):
                    row = pose.start + (z * stride - back) * pose.step[2]
                    row += max(level - bottom, 0) * pose.step[1]
                    for x in range(x_from, x_to):
                        value = atlas[row + (x * stride - left) * pose.step[0]]
                        if value and (out[z, y, x] == 0 or out[z, y, x] == water):
                            out[z, y, x] = value


@helper
def _span(low: int, high: int, stride: int, count: int) -> tuple[int, int]:
    """Return the range of the first `count` multiples of `stride` that are from low up to high."""
    return max(0, -(-low // stride)), min(count, -(-high // stride))


@helper
def _cubes(cells: int, stride: int) -> int:
    """Return the nearest whole number of cubes."""
    return (cells + stride // 2) // stride


@helper
def _canopy(seed: int, layers: Any, poses: Any, column: Any, x: int, z: int, stride: int) -> int:
    """Return the pose of what hides a column of cubes from above, or -1."""
    for index in range(len(layers)):
        layer = layers[index]
        if layer.biome != column.biome or not layer.lowest <= column.height <= layer.highest:
            continue
        site_x, site_z, bits = _site(seed, layer, x // layer.spacing, z // layer.spacing)
        if bits < 0 or max(abs(site_x), abs(site_z)) <= layer.reach + _CLEARING:
            continue
        pose = layer.first_pose + bits % layer.poses
        area, tall = poses[pose].area, poses[pose].size[1]
        if layer.spacing > 2 * stride:  # sparse enough to be shown where it stands
            across = max(math.sqrt(area), stride)
            near = 2 * max(abs(site_x - x), abs(site_z - z)) <= across
            if near and 2 * area >= stride * stride:
                return int(pose)
        else:  # seen at a slant, a tall thing hides more ground than it stands over
            hidden = area + tall * math.sqrt(area) / 2
            if (_hash(seed ^ layer.salt ^ 2, x, z) & 0xFFF) < 0x1000 * hidden / layer.spacing**2:
                return int(pose)
    return -1


@kernel
def stack(
    seed: int,
    x0: int,
    y0: int,
    z0: int,
    stride: int,
    columns: Any,
    layers: Any,
    poses: Any,
    water: int,
    out: Any,
) -> None:
    """Write `COARSE` columns over air as cubes of `stride` cells, under a canopy of `layers`."""
    depth, tall, wide = out.shape
    for z in range(depth):
        for x in range(wide):
            column = columns[z, x]
            ground = _cubes(column.height - y0, stride)
            top, cover, covered = column.top, water, ground
            if column.height < column.level:
                covered = _cubes(column.level - y0, stride)
                ground = min(ground, covered - 1)  # the shallowest sea is still a sea
            else:
                middle_x, middle_z = x0 + x * stride + stride // 2, z0 + z * stride + stride // 2
                pose = _canopy(seed, layers, poses, column, middle_x, middle_z, stride)
                if pose >= 0:
                    rise = (poses[pose].corner[1] + poses[pose].size[1]) * 3 // 4
                    covered = _cubes(column.height + rise - y0, stride)
                    cover = poses[pose].crown
                    if covered <= ground:
                        top = cover
            soil = ground - 1 - column.depth // stride
            for y in range(min(tall, max(ground, covered))):
                if y < soil:
                    out[z, y, x] = column.rock
                elif y < ground - 1:
                    out[z, y, x] = column.soil
                elif y < ground:
                    out[z, y, x] = top
                else:
                    out[z, y, x] = cover
