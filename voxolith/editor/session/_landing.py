"""Finds open, walkable ground for play mode to start on."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tecs.gfx import Extent

from ...physics.characters import Character
from ...world import Box, BrickWorld

_REACH = 40, 96  # the least and most cells that are searched each way


def landing(
    voxels: BrickWorld, near: Any, body: Character, avoid: Iterable[Extent]
) -> tuple[float, float, float] | None:
    """Return a place for the feet under the open sky, or None if there is no solid top near.

    Where it can, it keeps clear of ledges, walls, the boxes in `avoid`, roofs and small plateaus.
    """
    if (whole := voxels.bounds()) is None:
        return None
    near = np.clip(near, whole.lo, np.subtract(whole.hi, 1))
    reach = np.array([1, 0, 1]) * int(np.clip(8 * body.height, *_REACH)) + (0, _REACH[1], 0)
    middle = np.floor(near).astype(int)
    box = whole.intersection(Box(middle - reach, middle + reach))
    assert box is not None
    cells = voxels.read(box)
    solid = voxels.palette.solid[cells]
    top = box.size[1] - (cells[:, ::-1] != 0).argmax(axis=1)
    firm = np.take_along_axis(solid, top[:, None] - 1, axis=1)[:, 0]
    roof = solid.sum(axis=1) < top - solid.argmax(axis=1)  # it has a gap beneath it
    x, z = (np.arange(box.lo[axis], box.hi[axis]) + 0.5 for axis in (0, 2))
    heights = np.where(firm, top + box.lo[1], -np.inf)
    margin = math.ceil(body.width)
    highest = _around(heights, margin, np.max)
    level = firm & (_around(heights, margin, np.min) >= highest - body.step_height)
    clear = np.ones_like(firm)
    for lo, hi in avoid:
        if (hi - lo)[::2].max() < reach[0]:  # a wider one is scenery, with room inside
            over = np.ix_(
                *[(c > lo[a] - margin) & (c < hi[a] + margin) for a, c in ((0, x), (2, z))]
            )
            clear[over] &= (heights[over] >= hi[1]) | (heights[over] + body.height <= lo[1])
    areas = np.bincount((regions := _regions(level)).ravel(), (level & ~roof).ravel())
    chosen = firm
    for wanted in (level, ~roof, areas[regions] >= areas.max() / 2, clear):
        chosen = chosen & wanted if (chosen & wanted).any() else chosen
    if not chosen.any():
        return None
    gaps = np.where(chosen, np.hypot(x[:, None] - near[0], z - near[2]), np.inf)
    i, k = np.unravel_index(gaps.argmin(), gaps.shape)
    feet = _around(heights, math.ceil(body.width / 2 - 0.5), np.max)[i, k]
    return float(x[i]), float(feet), float(z[k])


def _around(heights: Any, cells: int, reduce: Any) -> Any:
    """Reduce the square that reaches some cells each way from each column."""
    found = np.pad(heights, cells, constant_values=-np.inf)
    for axis in (0, 1):
        found = reduce(sliding_window_view(found, 2 * cells + 1, axis), axis=-1)
    return found


def _regions(inside: Any) -> Any:
    """Give each connected part of a mask its own number, and the rest 0."""
    labels = np.arange(1, inside.size + 1).reshape(inside.shape) * inside
    while True:
        edged = np.pad(labels, 1)
        sides = edged[2:, 1:-1], edged[:-2, 1:-1], edged[1:-1, 2:], edged[1:-1, :-2]
        grown = np.maximum.reduce([labels, *sides]) * inside
        grown = grown.ravel()[grown - 1] * inside  # a label is a cell, which may know a higher one
        if np.array_equal(grown, labels):
            return labels
        labels = grown
