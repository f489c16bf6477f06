"""Finds the cells that a flood fill reaches."""

import numpy as np

from ...scene.cells import Layers, Mask, box_around, offset_in, within
from ...world import Box, Cell

REACHES = (16, 48, 128)  # cells each way; it looks further only if it must
_MOST_CELLS = 2**26


def flooded(layers: Layers, start: Cell, limit: Box | None) -> tuple[Box, Mask]:
    """Return the cells of one value that are joined to `start` by their faces, and a box for them.

    Air is filled no higher than `start`. Raises ValueError if there is no `limit` and it runs on.
    """
    value = layers.value_at(start)
    if limit is not None and limit.volume > _MOST_CELLS:
        raise ValueError(f"A flood fill takes a region of {_MOST_CELLS:,} cells at most")
    if limit is not None and start not in limit:
        raise ValueError("The fill starts outside the region that limits it")
    for reach in REACHES:
        box = limit or Box(np.subtract(start, reach), np.add(start, reach + 1))
        if not value:
            box = Box(box.lo, (box.hi[0], start[1] + 1, box.hi[2]))
        mask = _connected(layers.read(box) == value, offset_in(start, box))
        sides = mask[0], mask[-1], mask[:, 0], mask[:, :, 0], mask[:, :, -1]
        if limit or not (any(side.any() for side in sides) or (value and mask[:, -1].any())):
            tight = box_around(mask, box.lo)
            assert tight is not None
            return tight, mask[within(tight, box)]
    raise ValueError(
        f"The fill runs on for more than {REACHES[-1]} cells. "
        "Close the gap, or select a region to hold it"
    )


def _connected(inside: Mask, start: Cell) -> Mask:
    """A search in breadth, a whole front at a time."""
    unvisited = np.ascontiguousarray(np.pad(inside, 1))
    flat = unvisited.reshape(-1)
    front = np.array([np.ravel_multi_index(tuple(np.add(start, 1)), unvisited.shape)])
    flat[front] = False
    steps = [sign * stride for stride in unvisited.strides for sign in (1, -1)]
    while len(front):
        found = []
        for step in steps:
            reached = front + step
            reached = reached[flat[reached]]
            flat[reached] = False
            found.append(reached)
        front = np.concatenate(found)
    reached_all: Mask = inside & ~unvisited[1:-1, 1:-1, 1:-1]
    return reached_all
