"""Finds the cells that are joined to others, as for a flood fill."""

import numpy as np
from numpy.typing import NDArray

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
        raise ValueError(
            "A fill keeps within the selected region: start it there, or deselect that"
        )
    for reach in REACHES:
        box = limit or Box(np.subtract(start, reach), np.add(start, reach + 1))
        if not value:
            box = Box(box.lo, (box.hi[0], start[1] + 1, box.hi[2]))
        mask = nearest_start(layers.read(box) == value, np.array([offset_in(start, box)])) != 0
        sides = mask[0], mask[-1], mask[:, 0], mask[:, :, 0], mask[:, :, -1]
        if limit or not (any(side.any() for side in sides) or (value and mask[:, -1].any())):
            tight = box_around(mask, box.lo)
            assert tight is not None
            return tight, mask[within(tight, box)]
    raise ValueError(
        f"The fill runs on for more than {REACHES[-1]} cells. "
        "Close the gap, or select a region to hold it"
    )


def nearest_start(inside: Mask, starts: NDArray[np.int64]) -> NDArray[np.unsignedinteger]:
    """Give each cell of a mask the number, from 1, of the start that has the shortest way to it.

    `starts` is (n, 3). Cells that none reaches have 0. It searches a whole front at a time.
    """
    unvisited = np.ascontiguousarray(np.pad(inside, 1))
    numbers = np.zeros(unvisited.shape, np.min_scalar_type(len(starts)))
    is_open, number_at = unvisited.reshape(-1), numbers.reshape(-1)
    front = np.ravel_multi_index(tuple(starts.T + 1), unvisited.shape)
    is_open[front], number_at[front] = False, np.arange(1, len(starts) + 1)
    steps = [sign * stride for stride in unvisited.strides for sign in (1, -1)]
    while len(front):
        found = []
        for step in steps:
            sources = front[is_open[front + step]]
            found.append(reached := sources + step)
            is_open[reached], number_at[reached] = False, number_at[sources]
        front = np.concatenate(found)
    return numbers[1:-1, 1:-1, 1:-1]
