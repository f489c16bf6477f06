"""Merges cells into boxes."""

from typing import Any

from tecs.support.jit import helper, kernel


@kernel
def merge_boxes(filled: Any, boxes: Any) -> int:
    """Cover `filled[z, y, x]` with boxes (lo, hi), clearing it. Returns -1 if they do not fit."""
    depth, height, width = filled.shape
    count = 0
    for y in range(height):
        for z in range(depth):
            for x in range(width):
                if not filled[z, y, x]:
                    continue
                if count == len(boxes):
                    return -1
                x1, y1, z1 = x + 1, y + 1, z + 1
                while x1 < width and filled[z, y, x1]:
                    x1 += 1
                while z1 < depth and _all(filled, x, x1, y, z1, z1 + 1):
                    z1 += 1
                while y1 < height and _all(filled, x, x1, y1, z, z1):
                    y1 += 1
                for k in range(z, z1):
                    for j in range(y, y1):
                        for i in range(x, x1):
                            filled[k, j, i] = False
                boxes[count, 0], boxes[count, 1], boxes[count, 2] = x, y, z
                boxes[count, 3], boxes[count, 4], boxes[count, 5] = x1, y1, z1
                count += 1
    return count


@helper
def _all(filled: Any, x0: int, x1: int, y: int, z0: int, z1: int) -> bool:
    for z in range(z0, z1):
        for x in range(x0, x1):
            if not filled[z, y, x]:
                return False
    return True
