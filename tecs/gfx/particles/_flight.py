"""Bouncing off walls that other plugins know of. It serves particles and the debris of blasts."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...support import lazy_module
from ._layout import RULE
from ._layout import Flight as Flight

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

Wall = Callable[[NDArray[np.float64]], NDArray[np.bool_]]


def flight_rules(
    widths: NDArray[np.float64], seconds: float, gravity: ArrayLike, bounce: float, slide: float
) -> NDArray[Any]:
    """Return the rules for all rows of a flight, which differ only in their widths."""
    rules = np.zeros(len(widths), RULE)
    rules["row"], rules["width"] = np.arange(len(widths)), widths
    rules["seconds"], rules["gravity"] = seconds, gravity
    rules["bounce"], rules["slide"] = bounce, slide
    return rules


def fly(flight: Flight, rules: NDArray[Any], walls: Sequence[Wall]) -> None:
    """Move the rows that `rules` name an axis at a time, asking each wall once an axis."""
    points, blocked = np.empty((len(rules), 3)), np.zeros(len(rules), bool)
    for axis in range(3):
        _kernels.sweep(flight, rules, axis, points, blocked)
        blocked[:] = False
        for wall in walls:
            inside = np.asarray(wall(points))
            if inside.shape != blocked.shape or inside.dtype != bool:
                raise TypeError(
                    f"A wall returns one bool for each of its {len(points)} points, and {wall!r} "
                    f"returned {inside.dtype} of shape {inside.shape}"
                )
            blocked |= inside
    _kernels.sweep(flight, rules, 3, points, blocked)
