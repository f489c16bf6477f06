"""Turns surveyed columns into cells. Voxel arrays are indexed [z, y, x], and the sea is at y = 0.

A cell's depth counts down from 0, which is the top cell of the ground.
"""

import numpy as np
from numpy.typing import NDArray

from tecs.support.jit import helper, kernel

from .._noise_kernels import clamp, hash2
from .._scatter_kernels import crowded, site_in
from .._terrain_layout import FOOTING
from ._layout import BED, CLIFF, SHADE, VEIN_VARIANTS, Shape

Records = NDArray[np.void]
Integers = NDArray[np.int64]
Cells = NDArray[np.uint16]
Depths = NDArray[np.int16]

_PLANTS, _ORES = 1 << 20, 1 << 21  # salts
_ROOF = 2  # cells of rock, at least, between a cave and water


@helper
def _plant(seed: int, plants: Records, first: int, count: int, x: int, z: int) -> int:
    if count:
        chance = (hash2(seed ^ _PLANTS, x, z) & 0xFFFFFF) / 0x1000000
        for index in range(first, first + count):
            if chance < plants[index].upto:
                return int(plants[index].value)
    return 0


@kernel
def cover(
    shape: Shape,
    biomes: Records,
    plants: Records,
    x0: int,
    z0: int,
    stride: int,
    points: Records,
    caves: Depths,
    ground: Records,
) -> None:
    """Choose each column's profile and plant, and keep its caves from water.

    `points` has a margin of one, and `caves` is [z, x, level, (from depth, up to depth)].
    """
    for z in range(ground.shape[0]):
        for x in range(ground.shape[1]):
            point = points[z + 1, x + 1]
            left, right = points[z + 1, x], points[z + 1, x + 2]
            back, front = points[z, x + 1], points[z + 2, x + 1]
            biome, height = biomes[point.biome], point.height
            across, along = right.level - left.level, front.level - back.level
            limit = biome.steep * 2 * stride
            bare = across * across + along * along > limit * limit
            lowest = min(height, left.height, right.height, back.height, front.height)
            for level in range(caves.shape[2]):
                top, bottom = int(caves[z, x, level, 0]), int(caves[z, x, level, 1])
                if lowest < 0 or not shape.entrances:
                    top = max(top, height - lowest + biome.soil + 1 + _ROOF)
                if top >= bottom:
                    top = bottom = 0
                elif top <= biome.soil + 1:
                    bare = True  # or sand would hang over the cave
                caves[z, x, level, 0], caves[z, x, level, 1] = max(top, 0), bottom
            column = ground[z, x]
            column.height, column.plant = height, 0
            if bare:
                column.profile = biome.profile + CLIFF
            elif height < 0:
                column.profile = biome.profile + BED
            else:
                shade = int(clamp(0.5 + point.patch * 0.8, 0.0, 0.999) * biome.shades)
                column.profile = biome.profile + SHADE + shade
                column.plant = _plant(
                    shape.seed, plants, biome.first_plant, biome.plants, x0 + x, z0 + z
                )


@kernel
def list_sites(seed: int, layers: Records, area: Integers, sites: Integers) -> int:
    """List (x, 0, z, pose, layer) for all that might reach into `area`, whatever the ground.

    `area` is (lowest x, lowest z, highest x, highest z), and does not affect the order. Returns how
    many there are.
    """
    count = 0
    for index in range(len(layers)):
        layer = layers[index]
        left, right = area[0] - layer.reach, area[2] + layer.reach
        back, front = area[1] - layer.reach, area[3] + layer.reach
        for row in range(back // layer.spacing, front // layer.spacing + 1):
            for column in range(left // layer.spacing, right // layer.spacing + 1):
                x, z, bits = site_in(seed, layer, column, row)
                near = bits >= 0 and left <= x <= right and back <= z <= front
                if near and not crowded(seed, layers, index, x, z):
                    sites[count, 0], sites[count, 1], sites[count, 2] = x, 0, z
                    sites[count, 3], sites[count, 4] = layer.first_pose + bits % layer.poses, index
                    count += 1
    return count


@helper
def _is_mouth(shape: Shape, biomes: Records, points: Records, caves: Depths, n: int) -> bool:
    """Tell whether a cave comes up into a column's soil."""
    soil = biomes[points[n].biome].soil
    for level in range(caves.shape[1] if shape.entrances else 0):
        if caves[n, level, 0] <= soil + 1 and caves[n, level, 1] > 0:
            return True
    return False


@kernel
def sift_sites(
    shape: Shape,
    biomes: Records,
    layers: Records,
    points: Records,
    caves: Depths,
    sites: Integers,
    bases: Integers,
) -> int:
    """Move the sites that suit their ground to the front, and return how many do.

    With a point for each site, it checks the biome and altitude, writes y, and lists the corners of
    the base in [(x, z), site, corner] `bases`. With a point for each corner, it checks the slope.
    """
    count = 0
    for n in range(len(sites)):
        layer = layers[sites[n, 4]]
        if len(points) == len(sites):
            sites[n, 1] = height = points[n].height
            fits = points[n].biome == layer.biome and layer.lowest <= height <= layer.highest
            fits = fits and not _is_mouth(shape, biomes, points, caves, n)
            for corner in range(4):
                bases[0, count, corner] = sites[n, 0] + ((corner & 1) * 2 - 1) * layer.foot
                bases[1, count, corner] = sites[n, 2] + ((corner & 2) - 1) * layer.foot
        else:
            rising = points[4 * n + 3].level - points[4 * n].level
            crossing = points[4 * n + 2].level - points[4 * n + 1].level
            limit = biomes[layer.biome].steep * layer.foot
            fits = rising * rising + crossing * crossing <= 8 * limit * limit
            for corner in range(4 * n, 4 * n + 4):
                fits = fits and abs(points[corner].height - sites[n, 1]) < FOOTING
                fits = fits and not _is_mouth(shape, biomes, points, caves, corner)
        if fits:
            for field in range(5):
                sites[count, field] = sites[n, field]
            count += 1
    return count


@kernel
def fill(y0: int, ground: Records, caves: Depths, profiles: Cells, water: int, out: Cells) -> None:
    """Write ground over all else, and water and plants over air. A profile ends with the rock."""
    deep, tall, wide = out.shape
    rock_depth = profiles.shape[1] - 1
    rock = profiles[0, rock_depth]
    for z in range(deep):
        solid = tall  # whole rows of rock go first, as they lie together in memory
        for x in range(wide):
            solid = max(0, min(solid, ground[z, x].height - rock_depth - y0))
        for y in range(solid):
            for x in range(wide):
                out[z, y, x] = rock
        for x in range(wide):
            column = ground[z, x]
            surface = column.height - y0
            for y in range(solid, min(tall, surface)):
                out[z, y, x] = profiles[column.profile, min(surface - 1 - y, rock_depth)]
            for y in range(max(0, surface), min(tall, -y0)):
                if not out[z, y, x]:
                    out[z, y, x] = water
            if 0 <= surface < tall and not out[z, surface, x]:
                out[z, surface, x] = column.plant
            for level in range(caves.shape[2]):
                top, bottom = caves[z, x, level, 0], caves[z, x, level, 1]
                for y in range(max(0, surface - bottom), min(tall, surface - top)):
                    out[z, y, x] = 0


@kernel
def lay_ores(
    seed: int, x0: int, y0: int, z0: int, ground: Records, ores: Records, veins: Depths, out: Cells
) -> None:
    """Give each cube of an ore's grid the chance of one vein, which may reach into others."""
    deep, tall, wide = out.shape
    lowest = highest = ground[0, 0].height
    for z in range(deep):
        for x in range(wide):
            lowest, highest = min(lowest, ground[z, x].height), max(highest, ground[z, x].height)
    for index in range(len(ores)):
        ore = ores[index]
        side, reach = ore.side, ore.reach
        bottom = int(max(y0, lowest - 1 - ore.deepest))
        top = int(min(y0 + tall, highest - ore.shallowest))
        for j in range((bottom - reach) // side, (top + reach) // side + 1):
            plane = hash2(seed ^ _ORES, ore.salt, j)
            for k in range((z0 - reach) // side, (z0 + deep + reach) // side + 1):
                for i in range((x0 - reach) // side, (x0 + wide + reach) // side + 1):
                    bits = hash2(plane, i, k)
                    if bits >> 51 >= ore.chance * 0x1000:
                        continue
                    middle_x = i * side + (bits & 0xFFFF) % side - x0
                    middle_y = j * side + (bits >> 16 & 0xFFFF) % side - y0
                    middle_z = k * side + (bits >> 32 & 0xFFFF) % side - z0
                    start = ore.start + (bits >> 48) % VEIN_VARIANTS * ore.size
                    for cell in range(start, start + ore.size):
                        x, y = middle_x + veins[cell, 0], middle_y + veins[cell, 1]
                        z = middle_z + veins[cell, 2]
                        if 0 <= x < wide and 0 <= y < tall and 0 <= z < deep:
                            depth = ground[z, x].height - 1 - y - y0
                            if out[z, y, x] == ore.host and ore.shallowest <= depth <= ore.deepest:
                                out[z, y, x] = ore.value
