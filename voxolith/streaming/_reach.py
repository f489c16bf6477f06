"""Which chunks belong around a point."""

import math
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..world import CHUNK, ChunkKey, Keys

MAX_RADIUS = 1024
MAX_HORIZON = 8192
# Layers of chunks beyond the radius. The first gives those within it their neighbours, and the
# second keeps pacing over a border from loading anything.
WANTED, KEPT = 1, 2


class Reach(NamedTuple):
    """Offsets from a point's chunk."""

    radius: float
    nearest_first: Keys  # those that are wanted
    rim: Keys  # the outermost layer of those
    beyond: Keys  # those that are only kept, nearest first


def checked_radius(radius: float) -> float:
    if not isinstance(radius, (float, Real)):
        raise TypeError(f"radius is a number of cells, not {radius!r}")
    if not 0 < radius <= MAX_RADIUS:
        raise ValueError(f"radius is above 0 and at most {MAX_RADIUS} cells, not {radius}")
    return float(radius)


def checked_horizon(horizon: float, radius: float) -> float:
    if isinstance(horizon, bool) or not isinstance(horizon, (float, Real)):
        raise TypeError(f"horizon is a number of cells, not {horizon!r}")
    if not radius < horizon <= MAX_HORIZON:
        raise ValueError(
            f"horizon is above the radius, {radius:g}, and at most {MAX_HORIZON:,} cells, "
            f"not {horizon}"
        )
    return float(horizon)


def within(offsets: NDArray[np.int64], radius: float, layers: int) -> NDArray[np.bool_]:
    """Say which chunks are within the radius, and some layers more, of any point of chunk 0."""
    gaps = np.maximum(np.abs(offsets) - 1.0 - layers, 0) * CHUNK
    return np.einsum("ij,ij->i", gaps, gaps) < radius**2


@lru_cache(16)
def reach_of(radius: float) -> Reach:
    most = math.ceil(radius / CHUNK) + KEPT
    offsets = np.indices((2 * most + 1,) * 3).reshape(3, -1).T - most
    offsets = offsets[np.argsort((offsets**2).sum(axis=1), kind="stable")]
    wanted, kept = within(offsets, radius, WANTED), within(offsets, radius, KEPT)
    rim = wanted & ~within(offsets, radius, WANTED - 1)
    return Reach(radius, offsets[wanted], offsets[rim], offsets[kept & ~wanted])


@lru_cache(64)
def shells_of(radius: float, step: ChunkKey) -> tuple[Keys, Keys]:
    """Return what a step to a neighboring chunk brings into reach, and what it leaves behind.

    The first are offsets from the new chunk, nearest first, and the second from the old one.
    """
    reach = reach_of(radius)
    gained = reach.rim[~within(reach.rim + step, radius, WANTED)]
    return gained, reach.beyond[~within(reach.beyond - step, radius, KEPT)]
