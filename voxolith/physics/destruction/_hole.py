"""Takes a sphere out of a brick world, as far as each role's hardness allows."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...world import CHUNK, Box, BrickWorld, chunk_box, chunks_in, count_touched, slices
from .._cells import WHOLE_WORLD
from .._components import Ints, Point
from . import _kernels

_AT_ONCE = 80**3  # cells; a larger hole is cut chunk by chunk, in the chunks that are stored
_SAMPLE = 240  # removed voxels that are shown as crumbs


@dataclass
class Hole:
    removed: int
    lowest: int  # the least y of a solid voxel that went
    edge: Ints  # the solid cells that lost a solid neighbour
    sample: Ints  # some of the cells that went
    sample_values: NDArray[np.uint16]
    joints: list[tuple[Box, NDArray[np.bool_]]]  # [z, y, x]: the solid that went, and the edge


def cut_hole(
    voxels: BrickWorld,
    hardness: NDArray[np.float32],
    solid: NDArray[np.bool_],
    centre: Point,
    radius: float,
    strength: float,
    cell_size: Point = (1.0, 1.0, 1.0),
) -> Hole | None:
    """Clear the cells that give way. Returns None if none does."""
    spans = [(c, min(radius / s, 1e300)) for c, s in zip(centre, cell_size, strict=True)]
    box = Box((math.floor(c - r) for c, r in spans), (math.ceil(c + r) for c, r in spans))
    within = box.intersection(WHOLE_WORLD)
    if within is None:
        return None
    tiles = _tiles(voxels, within)
    blast = _kernels.Reach(*map(float, (*centre, *cell_size, radius * radius, strength)))
    removed, lowest, edges, samples, values = 0, 1 << 40, [], [], []
    joints = []
    for tile in tiles:
        (x, y, z), (sx, sy, sz) = tile.lo, tile.size
        corner = np.array([x - 1, y - 1, z - 1])
        cells = voxels.read_cells((x - 1, y - 1, z - 1), (sx + 2, sy + 2, sz + 2), stampers=False).T
        gone, edge = np.zeros((2, *cells.shape), bool)
        count, low = _kernels.carve(cells, corner, blast, hardness, solid, gone, edge)
        if not count:
            continue
        removed, lowest = removed + count, min(lowest, low)
        edges.append(_cells_at(np.flatnonzero(edge), cells.shape) + corner)
        went = np.flatnonzero(gone)
        share = -(-_SAMPLE // len(tiles))
        shown = went[np.arange(share) * 2654435761 % count] if count > share else went
        samples.append(_cells_at(shown, cells.shape) + corner)
        values.append(cells.take(shown))
        edge.put(went[solid[cells.take(went)]], True)
        rim = Box(corner, corner + cells.shape[::-1])
        if part := rim.intersection(WHOLE_WORLD):
            joints.append((part, edge[slices(part, rim.lo)[::-1]]))
        cells.put(went, 0)
        voxels.write(tile.lo, cells[1:-1, 1:-1, 1:-1].T)
    if not removed:
        return None
    edge, sample, sample_values = map(np.concatenate, (edges, samples, values))
    return Hole(removed, lowest, edge, sample, sample_values, joints)


def _tiles(voxels: BrickWorld, box: Box) -> list[Box]:
    if box.volume <= _AT_ONCE:
        voxels.ensure_loaded(box)
        return [box]
    stored = voxels.stored_chunks()
    if count_touched(box, CHUNK) < len(stored):
        keys = [key for key in chunks_in(box) if key in stored]
    else:
        keys = list(stored)
    return [part for key in keys if (part := box.intersection(chunk_box(key)))]


def _cells_at(flat: Ints, shape: tuple[int, ...]) -> Ints:
    return np.column_stack(np.unravel_index(flat, shape)[::-1])
