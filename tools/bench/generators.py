"""The cost of one 32-cubed chunk of terrain, by what is in it."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from tools.bench._harness import Row, race, show
from voxolith.generators import Terrain
from voxolith.world import Box, Palette


def rows() -> Iterator[Row]:
    terrain = Terrain(Palette())

    def chunk(column: int, y: int) -> np.ndarray:
        return terrain(Box((column * 32, y, 0), (column * 32 + 32, y + 32, 32)))

    whole = terrain(Box((0, 0, 0), (64, 32, 32)))
    assert np.array_equal(whole, np.concatenate([chunk(0, 0), chunk(1, 0)]))
    unseen = count(2)
    works = {
        "surface, in a new column": lambda: chunk(next(unseen), 0),
        "caves, in a known column": lambda: chunk(0, -32),
        "sky": lambda: chunk(0, 96),
        "bedrock": lambda: chunk(0, -96),
    }
    for name, seconds in zip(works, race(*works.values(), calls=20), strict=True):
        yield Row(f"terrain chunk ({name})", show(seconds))
