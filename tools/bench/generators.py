"""The cost of a 32-cubed chunk of terrain by what is in it, of far terrain, and of noise."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np

from tools.bench._harness import Row, at_most, race, show
from voxolith.generators import Landscape, Noise, Terrain
from voxolith.world import Box, Palette


def rows() -> Iterator[Row]:
    yield from _terrain()
    yield from _landscape()
    yield from _samples()
    noise, box = Noise(octaves=4), Box((0, 0, 0), (32, 32, 32))
    flat, solid = race(lambda: noise.plane(box), lambda: noise.grid(box), calls=3)
    yield Row("noise of four octaves (a chunk's 1,024 columns)", show(flat))
    yield Row("noise of four octaves (a chunk's 32,768 cells)", show(solid))


def _terrain() -> Iterator[Row]:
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


def _landscape() -> Iterator[Row]:
    land, terrain = Landscape(Palette()), Terrain(Palette())

    def new_columns(generator: Landscape | Terrain) -> Callable[[], None]:
        """Make the chunk at the surface and the one below it, in a column that is new each time."""
        x, z = np.mgrid[-40:40, 0:8].reshape(2, -1) * 32
        y = np.asarray(generator.height(x, z)) // 32 * 32
        corners = np.stack([x, y, z], axis=1).tolist()
        boxes = (
            Box((x, y - down, z), (x + 32, y - down + 32, z + 32))
            for x, y, z in corners
            for down in (0, 32)
        )

        def make() -> None:
            generator(next(boxes))
            generator(next(boxes))

        return make

    ours, theirs = race(new_columns(land), new_columns(terrain), calls=40)
    yield at_most("landscape, two chunks down from the surface", ours, "Terrain", theirs, 1.25)
    heights = {"caves and ores": -64, "sky over a known column": 96, "sky": 512, "bedrock": -512}
    works = [partial(land, Box((0, y, 0), (32, y + 32, 32))) for y in heights.values()]
    for name, seconds in zip(heights, race(*works, calls=20), strict=True):
        yield Row(f"landscape chunk ({name})", show(seconds))


def _samples() -> Iterator[Row]:
    for generator in (Terrain(Palette()), Landscape(Palette())):
        strides = (2, 4, 8, 64)
        works = [
            partial(generator.sample, Box((0, -128, 0), (32 * stride, 128, 32 * stride)), stride)
            for stride in strides
        ]
        for stride, seconds in zip(strides, race(*works, calls=5), strict=True):
            name = type(generator).__name__.lower()
            yield Row(f"{name} from afar (32 by 32 columns at stride {stride})", show(seconds))
