"""How high the liquid is drawn in a flooded block, at a corner that no liquid cell touches."""

from typing import Any

from tecs.support.jit import helper

from ..blocks import SOURCE_HEIGHT
from ._windows import MIDDLE


@helper
def borrowed_height(t: Any, liquids: Any, flooded: int, step_a: int, step_b: int) -> float:
    """Return the mean height of the liquid around the middle cell, or with none a source's.

    `flooded` has a bit for each flooded cell at the corner: the middle, the one at `step_a`, the
    one at `step_b`, and the one at both. Liquid that is next to all of those comes first, so that
    they agree and the surface has no crack.
    """
    liquid = liquids.liquid[t[MIDDLE]]
    for shared in range(1, -1, -1):
        first_a = 0 if shared and flooded & 0b1010 else -1
        first_b = 0 if shared and flooded & 0b1100 else -1
        total, count = 0.0, 0
        for a in range(first_a, 2):
            for b in range(first_b, 2):
                value = t[MIDDLE + a * step_a + b * step_b]
                if liquids.liquid[value] == liquid and not liquids.flooded[value]:
                    total += min(liquids.height[value], SOURCE_HEIGHT)
                    count += 1
        if count:
            return total / count
    return SOURCE_HEIGHT
