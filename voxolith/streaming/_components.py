"""Who needs the world, as data on entities, and the events that say when it comes and goes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tecs import Transform3D, component

from ._reach import MAX_RADIUS


@component(requires=[Transform3D], name="voxolith.ChunkViewer", plugin="voxolith.streaming.plugin")
class ChunkViewer:
    """Keeps a streamed world loaded within `radius` cells of the entity, with or without a camera.

    Raises ValueError unless the radius is above 0 and at most 1,024.
    """

    radius: float = 64.0

    def __post_init__(self) -> None:
        radius = np.asarray(self.radius)
        if not ((radius > 0) & (radius <= MAX_RADIUS)).all():
            raise ValueError(
                f"A ChunkViewer's radius is above 0 and at most {MAX_RADIUS} cells, not {radius}"
            )


@dataclass(frozen=True, eq=False)
class ChunksLoaded:
    """These (n, 3) chunks can now be read, air included. Chunk `key` starts at cell `32 * key`."""

    keys: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class ChunksUnloaded:
    """These (n, 3) chunks have left the world, and read as air until they are loaded again."""

    keys: NDArray[np.int64]
