"""Kernels that both generators use: sites for scatter, planting, and columns seen from afar.

Like the noise, they give the same result on every machine. Voxel arrays are indexed [z, y, x].
"""

import math
from typing import Any

from tecs.support.jit import helper, kernel

from ._noise_kernels import ease, hash2

_CLEARING = 6  # nothing scattered comes this near to x = z = 0


@helper
def signed(bits: int) -> float:
    return (bits & 0xFFFF) * (2 / 0xFFFF) - 1


@helper
def soft_noise(seed: int, x: float, z: float) -> float:
    """Gradient noise, mostly within -0.5 to 0.5."""
    column, row = math.floor(x), math.floor(z)
    x, z = x - column, z - row
    across, along = ease(x), ease(z)
    total = 0.0
    for corner in range(4):
        i, k = corner & 1, corner >> 1
        bits = hash2(seed, column + i, row + k)
        slope = signed(bits) * (x - i) + signed(bits >> 16) * (z - k)
        total += slope * (across if i else 1 - across) * (along if k else 1 - along)
    return total


@kernel
def _site(seed: int, layer: Any, column: int, row: int) -> tuple[int, int, int]:
    """Return where in a square of a layer's grid its entity stands, and random bits or -1."""
    bits = hash2(seed ^ layer.salt, column, row)
    play = max(1, layer.spacing - 2 * layer.foot - 1)
    x = column * layer.spacing + (bits & 0xFFFF) % play
    z = row * layer.spacing + (bits >> 16 & 0xFFFF) % play
    grove = ease(0.5 + 4 * soft_noise(seed ^ layer.salt ^ 1, x / layer.grove, z / layer.grove))
    chance = layer.chance * (1 - layer.clumping * (1 - grove))
    return x, z, bits >> 44 if (bits >> 32 & 0xFFF) < chance * 0x1000 else -1


@helper
def site_in(seed: int, layer: Any, column: int, row: int) -> tuple[int, int, int]:
    """Like `_site`, and there is none in the clearing."""
    x, z, bits = _site(seed, layer, column, row)
    return x, z, bits if max(abs(x), abs(z)) > layer.reach + _CLEARING else -1


@helper
def crowded(seed: int, layers: Any, index: int, x: int, z: int) -> bool:
    """Tell whether an earlier layer has a site under this one."""
    for earlier in range(index):
        other = layers[earlier]
        if other.biome != layers[index].biome:
            continue
        gap = other.foot + layers[index].foot
        for row in range((z - gap) // other.spacing, (z + gap) // other.spacing + 1):
            for column in range((x - gap) // other.spacing, (x + gap) // other.spacing + 1):
                other_x, other_z, bits = _site(seed, other, column, row)
                if bits >= 0 and max(abs(other_x - x), abs(other_z - z)) <= gap:
                    return True
    return False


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
        if 4 * pose.area < stride * stride:  # a cactus would swell to a cube
            continue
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
        site_x, site_z, bits = site_in(seed, layer, x // layer.spacing, z // layer.spacing)
        if bits < 0:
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
            if (hash2(seed ^ layer.salt ^ 2, x, z) & 0xFFF) < 0x1000 * hidden / layer.spacing**2:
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
            if column.height < 0:
                covered = _cubes(-y0, stride)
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
