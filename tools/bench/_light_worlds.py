"""The two worlds that `peers/luanti/light.lua` builds too."""

import numpy as np

from voxolith import Box, BrickWorld

VOLUME = Box((-32, -32, -32), (48, 48, 48))
ROOM = Box((-31, -31, -31), (31, 31, 31))


def _stone_and_torch(voxels: BrickWorld) -> tuple[int, int]:
    return voxels.blocks.add("stone"), voxels.blocks.add("torch", shape="cross", light=14)


def hills_and_caves() -> BrickWorld:
    """Return `VOLUME` in a pit of stone, with 110 torches in its caves."""
    voxels = BrickWorld()
    stone, torch = _stone_and_torch(voxels)
    x, y, z = np.ogrid[tuple(map(slice, VOLUME.lo, VOLUME.hi))]
    underground = y < np.floor(16 + 8 * np.sin(x / 19) * np.cos(z / 13))
    solid = np.sin(x / 7) + np.sin(y / 5) + np.sin(z / 9) < 1.2
    on_grid = (x % 8 == 0) & (y % 8 == 0) & (z % 8 == 0)
    voxels.fill(Box((-48, -48, -48), (64, 48, 64)), stone)
    voxels.write(VOLUME.lo, underground * np.where(solid, stone, on_grid * int(torch)))
    return voxels


def closed_room() -> tuple[BrickWorld, int]:
    """Return a world in which `ROOM` is walled in, and its torch's value."""
    voxels = BrickWorld()
    stone, torch = _stone_and_torch(voxels)
    voxels.fill(Box((-32, -32, -32), (32, 32, 32)), stone)
    voxels.fill(ROOM, 0)
    return voxels, int(torch)
