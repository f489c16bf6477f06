"""Joins the boxes of shaped blocks, so that a floor of slabs is one box with no seams to catch."""

import numpy as np

from .._components import Floats


def joined_boxes(boxes: Floats) -> Floats:
    """Return (n, 6) boxes (lo, hi), with each run of those that meet face to face made one."""
    for axis in (0, 2, 1) if len(boxes) > 1 else ():
        across = [column for column in range(6) if column % 3 != axis]
        boxes = boxes[np.lexsort(boxes[:, [axis, *across]].T)]
        goes_on = (boxes[1:, across] == boxes[:-1, across]).all(axis=1)
        goes_on &= boxes[1:, axis] == boxes[:-1, axis + 3]
        ends = boxes[np.append(~goes_on, True), axis + 3]
        boxes = boxes[np.append(True, ~goes_on)]
        boxes[:, axis + 3] = ends
    return boxes
