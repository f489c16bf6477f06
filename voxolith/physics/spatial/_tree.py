"""A tree over boxes that follows them as they move."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from .._components import Floats

if TYPE_CHECKING:
    from . import _tree_kernels
else:
    _tree_kernels = lazy_module(f"{__package__}._tree_kernels")

_LOOSEST = 1.5  # times its first girth that the average node may reach


class Tree:
    """`nodes` and `links` are for `next_within` and `next_along`. Items are the rows of boxes."""

    def __init__(self) -> None:
        self.nodes: NDArray[np.float64] = np.empty((0, 6))
        self.links: NDArray[np.int64] = np.empty((0, 2), np.int64)
        self._girths: NDArray[np.float64] = np.empty(0)

    def fit(self, boxes: Floats) -> None:
        """Take (n, 6) finite boxes. It is built anew only if n changes or it has grown loose."""
        size = max(2 * len(boxes) - 1, 0)
        if size == len(self.links) and self._refit(boxes) <= _LOOSEST:
            return
        self.nodes = np.empty((size, 6))
        self.links = np.empty((size, 2), np.int64)
        self._girths = np.zeros(size)
        if size:
            order = np.arange(len(boxes), dtype=np.int64)
            _tree_kernels.split(boxes[:, :3] + boxes[:, 3:], order, self.links)
            self._refit(boxes)

    def _refit(self, boxes: Floats) -> float:
        return _tree_kernels.refit(boxes, self.links, self.nodes, self._girths)
