"""The memory of one search, which outlasts edits and the growth of its graph."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from . import _layout as at

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")


def grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    """Return an array itself if it is so long, or else a longer copy that ends in zeros."""
    if len(array) >= length:
        return array
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    # As bytes, because NumPy copies records a field at a time.
    longer[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return longer


class Frontier:
    def __init__(self) -> None:
        self.held_queue = np.zeros(1, at.QUEUE)
        self.queue: Any = self.held_queue[0]
        self._visits = np.zeros(1, at.VISIT)

    @property
    def nbytes(self) -> int:
        return self._visits.nbytes

    def visits(self, nodes: int) -> NDArray[np.void]:
        self._visits = grown(self._visits, nodes)
        return self._visits

    def restart(self) -> None:
        """Give up the search that is under way."""
        self.queue["start"] = 0
        if self.queue["mark"] > 2**30:
            self.queue["mark"] = 0
            self._visits = np.zeros(1, at.VISIT)

    def clear(self) -> None:
        self.queue["start"] = 0
        self._visits = np.zeros(1, at.VISIT)

    def has_seen(self, nodes: NDArray[np.int64]) -> bool:
        visits = self._visits[nodes[nodes < len(self._visits)]]
        return bool((np.maximum(visits["mark"], visits["flood_mark"]) >= self.queue["mark"]).any())

    def forget(self, nodes: NDArray[np.int64]) -> None:
        _kernels.forget(self.held_queue, self._visits, nodes[nodes < len(self._visits)])
