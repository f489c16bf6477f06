"""Groups many colours into few."""

import heapq
from typing import Any

import numpy as np
from numpy.typing import NDArray


def quantize(points: NDArray[Any], weights: NDArray[Any], most: int) -> NDArray[np.intp]:
    """Return a group number for each row. The group with the most spread is halved, repeatedly."""
    heap: list[tuple[float, int, NDArray[np.intp], Any]] = []

    def push(rows: NDArray[np.intp]) -> None:
        offsets = points[rows] - np.average(points[rows], axis=0, weights=weights[rows])
        spread = weights[rows] @ offsets**2
        side = offsets[:, spread.argmax()] > 0
        error = float(spread.sum()) if side.any() and not side.all() else 0.0
        heapq.heappush(heap, (-error, int(rows[0]), rows, side))

    push(np.arange(len(points)))
    while len(heap) < most and heap[0][0]:
        _, _, rows, side = heapq.heappop(heap)
        push(rows[side])
        push(rows[~side])
    groups = np.empty(len(points), np.intp)
    for number, (_, _, rows, _) in enumerate(sorted(heap, key=lambda group: group[1])):
        groups[rows] = number
    return groups
