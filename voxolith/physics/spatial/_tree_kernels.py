"""A bounding volume hierarchy that is walked with no stack.

The nodes lie depth first, with one box in each leaf. A node's first child follows it, and
`links[node, SIZE]` leads past all that is below it.
"""

from typing import Any, NamedTuple

from tecs.support.jit import helper, kernel

from ._rows import ITEM, SIZE
from ._vectors import Vector

_PAD = 1e-6  # more than a position's rounding anywhere in the world
_STILL = 1e200  # stands for 1 / 0, and gives no NaN


@helper
def _widest_axis(middles: Any, order: Any, first: int, end: int) -> int:
    widest, most = 0, -1.0
    for axis in range(3):
        lo = hi = middles[order[first], axis]
        for i in range(first + 1, end):
            lo = min(lo, middles[order[i], axis])
            hi = max(hi, middles[order[i], axis])
        if hi - lo > most:
            widest, most = axis, hi - lo
    return widest


@helper
def _select(middles: Any, axis: int, order: Any, first: int, last: int, rank: int) -> None:
    """Reorder a range so that nothing before `rank` lies further along an axis than it."""
    while first < last:
        pivot, i, j = middles[order[rank], axis], first, last
        while i <= j:
            while middles[order[i], axis] < pivot:
                i += 1
            while middles[order[j], axis] > pivot:
                j -= 1
            if i <= j:
                order[i], order[j] = order[j], order[i]
                i += 1
                j -= 1
        if j < rank:
            first = i
        if rank < i:
            last = j


@kernel
def split(middles: Any, order: Any, links: Any) -> None:
    """Fill `links`, halving each node's boxes across their widest spread. `order` is a range."""
    links[0, SIZE], links[0, ITEM] = len(links), 0
    for node in range(len(links)):
        first, count = links[node, ITEM], (links[node, SIZE] + 1) // 2
        if count == 1:
            links[node, ITEM] = order[first]
            continue
        half, axis = count // 2, _widest_axis(middles, order, first, first + count)
        _select(middles, axis, order, first, first + count - 1, first + half)
        left, right = node + 1, node + 2 * half
        links[left, SIZE], links[left, ITEM] = 2 * half - 1, first
        links[right, SIZE], links[right, ITEM] = 2 * (count - half) - 1, first + half


@kernel
def refit(boxes: Any, links: Any, nodes: Any, girths: Any) -> float:
    """Fit the nodes to `boxes`. Returns how many times its first girth the average node has.

    `girths` starts as zeros, and keeps those first girths.
    """
    growth = 0.0
    for node in range(len(links) - 1, -1, -1):
        if links[node, SIZE] == 1:
            for column in range(6):
                nodes[node, column] = boxes[links[node, ITEM], column]
            continue
        left, right, girth = node + 1, node + 1 + links[node + 1, SIZE], _PAD
        for axis in range(3):
            nodes[node, axis] = min(nodes[left, axis], nodes[right, axis])
            nodes[node, axis + 3] = max(nodes[left, axis + 3], nodes[right, axis + 3])
            girth += nodes[node, axis + 3] - nodes[node, axis]
        if not girths[node]:
            girths[node] = girth
        growth += girth / girths[node]
    return growth / max(len(links) // 2, 1)


@helper
def next_within(nodes: Any, links: Any, lo: Vector, hi: Vector, node: int) -> tuple[int, int]:
    """Return where to go on from, and the next item that meets a box, or -1. Start at node 0."""
    while node < len(links):
        near = True
        for axis in range(3):
            near &= (nodes[node, axis] - _PAD <= hi[axis]) & (
                lo[axis] <= nodes[node, axis + 3] + _PAD
            )
        if near and links[node, SIZE] == 1:
            return node + 1, links[node, ITEM]
        node += 1 if near else links[node, SIZE]
    return node, -1


class Path(NamedTuple):
    """A box that moves along a line."""

    start: Vector
    slowness: Vector  # 1 / motion
    reach: Vector  # its half sides


@helper
def path(start: Vector, motion: Vector, reach: Vector) -> Path:
    slowness = (
        1 / motion[0] if abs(motion[0]) * _STILL > 1 else _STILL,
        1 / motion[1] if abs(motion[1]) * _STILL > 1 else _STILL,
        1 / motion[2] if abs(motion[2]) * _STILL > 1 else _STILL,
    )
    return Path(start, slowness, (reach[0] + _PAD, reach[1] + _PAD, reach[2] + _PAD))


@helper
def passage(boxes: Any, row: int, way: Path, limit: float) -> tuple[float, float]:
    """Return when a path enters and leaves a box, within 0 to `limit`. In order if it does."""
    enter, leave = 0.0, limit
    for axis in range(3):
        low = (boxes[row, axis] - way.start[axis] - way.reach[axis]) * way.slowness[axis]
        high = (boxes[row, axis + 3] - way.start[axis] + way.reach[axis]) * way.slowness[axis]
        enter = max(enter, min(low, high))
        leave = min(leave, max(low, high))
    return enter, leave


@helper
def next_leaf(nodes: Any, links: Any, way: Path, limit: float, node: int, end: int) -> int:
    """Return the first leaf from `node` on that a path meets by `limit`, or else `end`."""
    while node < end:
        enter, leave = passage(nodes, node, way, limit)
        if enter <= leave and links[node, SIZE] == 1:
            break
        node += 1 if enter <= leave else links[node, SIZE]
    return node


@helper
def next_along(nodes: Any, links: Any, way: Path, limit: float, node: int) -> tuple[int, int]:
    """Like `next_within`, for the items that a path meets by `limit`."""
    leaf = next_leaf(nodes, links, way, limit, node, len(links))
    return leaf + 1, links[leaf, ITEM] if leaf < len(links) else -1
