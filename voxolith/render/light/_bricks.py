"""Sets of bricks, as a mask of 64 bits for each chunk, and how they are written to a volume."""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from tecs.panda.plugins import LightVolume, volume_layout

from ...light import VoxelLight
from ...world import CHUNK, BrickWorld, ChunkKey, as_array
from . import _kernels

Masks = dict[ChunkKey, int]
Packed = tuple[NDArray[np.int32], NDArray[np.uint16]]  # an entry for each brick, and pages
Packer = Callable[[NDArray[np.int64]], Packed]

BRICKS, SPAN = volume_layout.BRICKS, volume_layout.SPAN
WHOLE = (1 << BRICKS) - 1
_SIDE = CHUNK // volume_layout.BRICK
_PLACES = np.indices((_SIDE,) * 3).reshape(3, -1).T[:, ::-1]  # of each bit's brick
_LOWEST = [sum(1 << int(bit) for bit in np.flatnonzero(part == 0)) for part in _PLACES.T]
_BATCH = 32  # chunks, which bounds the scratch space
_BRICKS_A_TURN = 192


def pages_over(bricks: Iterable[tuple[ChunkKey, int]]) -> Masks:
    """Return the bricks whose pages hold cells of these: they, and those below on any axes."""
    masks = dict(bricks)
    for axis, lowest in enumerate(_LOWEST):
        step, grown = _SIDE**axis, dict(masks)
        for (x, y, z), mask in masks.items():
            grown[x, y, z] |= (mask & ~lowest) >> step
            if mask & lowest:
                below = x - (axis == 0), y - (axis == 1), z - (axis == 2)
                grown[below] = grown.get(below, 0) | (mask & lowest) << step * (_SIDE - 1)
        masks = grown
    return masks


def _flags(masks: Masks) -> NDArray[np.bool_]:
    bits = np.array(list(masks.values()), "<u8").view(np.uint8)
    return np.unpackbits(bits, bitorder="little").reshape(-1, BRICKS).view(np.bool_)


def chosen_entries(entries: NDArray[np.int32], masks: Masks) -> NDArray[np.int32]:
    """Return a row of entries for each chunk, with `UNCHANGED` outside its mask."""
    return np.where(_flags(masks), entries, np.int32(volume_layout.UNCHANGED))


def pack_masks(masks: Masks, pack: Packer) -> Packed:
    """Return a row of entries for each chunk, and their pages."""
    chunk, brick = _flags(masks).nonzero()
    entries = np.full((len(masks), BRICKS), volume_layout.UNCHANGED, np.int32)
    corners = as_array(masks)[chunk] * CHUNK + _PLACES[brick] * volume_layout.BRICK
    entries[chunk, brick], pages = pack(corners)
    return entries, pages


def write(volume: LightVolume, grid: int, masks: Masks, pack: Packer) -> None:
    items = iter(masks.items())
    while batch := dict(islice(items, _BATCH)):
        entries, pages = pack_masks(batch, pack)
        volume.write(grid, as_array(batch), entries, pages.view(np.int32))


def erase(volume: LightVolume, grid: int, keys: Iterable[ChunkKey]) -> None:
    if listed := list(keys):
        volume.erase(grid, as_array(listed))


def _room(bricks: int) -> Packed:
    return np.empty(bricks, np.int32), np.zeros((bricks, 2 * volume_layout.PAGE_WORDS), np.uint16)


def packed_light(voxels: BrickWorld, light: VoxelLight, corners: NDArray[np.int64]) -> Packed:
    """It takes the world's turn for a few bricks at a time, so that no frame waits long for it."""
    entries = np.empty(len(corners), np.int32)
    parts, count = [], 0
    for start in range(0, len(corners), _BRICKS_A_TURN):
        some, found = corners[start:][:_BRICKS_A_TURN], entries[start:][:_BRICKS_A_TURN]
        voxels.turns.frame.give_way()
        levels = np.empty((len(some), SPAN, SPAN, SPAN), np.uint16)
        mixed = np.flatnonzero(~light.gather(some, levels))
        found[:] = ~levels[:, 0, 0, 0].astype(np.int32)
        if len(mixed):
            flat = levels[mixed].reshape(len(mixed), SPAN**3)
            own, pages = packed_levels(voxels, light.optics.closed, some[mixed], flat)
            found[mixed] = np.where(own >= 0, own + count, own)
            parts.append(pages)
            count += len(pages)
    return entries, np.concatenate([_room(0)[1], *parts])


def packed_levels(
    voxels: BrickWorld,
    closed: NDArray[np.uint8],
    corners: NDArray[np.int64],
    levels: NDArray[np.uint16],
) -> Packed:
    out, sides = _room(len(corners)), np.empty(SPAN**3, np.uint8)
    with voxels.turns.take():
        rows, heads = voxels.bricks()[:2]
        count = _kernels.pack_light(rows, heads, closed, corners, levels, sides, out)
    return out[0], out[1][:count]


def packed_cells(
    voxels: BrickWorld, table: NDArray[np.uint16], corners: NDArray[np.int64]
) -> Packed:
    out = _room(len(corners))
    with voxels.turns.take():
        rows, heads = voxels.bricks()[:2]
        count = _kernels.pack_cells(rows, heads, table, corners, out)
    return out[0], out[1][:count]
