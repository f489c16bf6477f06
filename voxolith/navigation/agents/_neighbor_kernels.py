"""Finds the agents near each agent, through a grid that wraps around."""

from math import floor, sqrt
from typing import Any

from tecs.support.jit import helper, kernel

from ...world import LIMIT
from ._layout import MOST_NEIGHBORS, SOMEWHERE, Grid

FORESIGHT = 0.15  # seconds in which an agent closes the gap to another, at the least
_MOST_LOOKS = 96  # at others, for each cell's width of an agent's reach, so a heap costs no more


@helper
def _takes_part(a: Any) -> bool:
    inside = a.sent == SOMEWHERE or (abs(a.x) < LIMIT and abs(a.y) < LIMIT and abs(a.z) < LIMIT)
    return bool(a.avoids and inside and a.graph >= 0)


@helper
def _reach(a: Any) -> float:
    return float(a.width + a.spacing + min(a.speed * FORESIGHT, 4 * a.width)) / 2


@helper
def _fill(agents: Any, grid: Grid, side: int) -> float:
    """Sort the agents into the buckets. Returns how many cells of the grid fit into one voxel."""
    starts, buckets, spots = grid.starts, grid.buckets, grid.spots
    total, count = 0.0, 0
    for i in range(len(agents)):
        grid.counts[i], buckets[i] = 0, -1
        if _takes_part(agents[i]):
            total, count, buckets[i] = total + _reach(agents[i]), count + 1, 0
    scale = count / (2.001 * total) if count else 1.0
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for i in range(len(agents)):
        if buckets[i] >= 0:
            a = agents[i]
            buckets[i] = (floor(a.z * scale) & side - 1) * side + (floor(a.x * scale) & side - 1)
            starts[buckets[i]] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for i in range(len(agents) - 1, -1, -1):
        if buckets[i] >= 0:
            starts[buckets[i]] -= 1
            a, spot = agents[i], spots[starts[buckets[i]]]
            spot.x, spot.z, spot.bottom, spot.top = a.x, a.z, a.y, a.y + a.height
            spot.reach, spot.row = _reach(a), i
    return scale


@helper
def _meet(grid: Grid, n: int, first: int, end: int) -> None:
    """Pair a spot with those in a range that it reaches. The larger of two makes their pair."""
    one, counts, neighbors = grid.spots[n], grid.counts, grid.neighbors
    for k in range(first, end):
        other = grid.spots[k]
        near = (other.x - one.x) ** 2 + (other.z - one.z) ** 2 < (one.reach + other.reach) ** 2
        near &= (other.reach < one.reach) | ((other.reach == one.reach) & (k > n))
        if near and other.bottom < one.top and one.bottom < other.top:
            if counts[one.row] < MOST_NEIGHBORS:
                neighbors[one.row, counts[one.row]] = other.row
                counts[one.row] += 1
            if counts[other.row] < MOST_NEIGHBORS:
                neighbors[other.row, counts[other.row]] = one.row
                counts[other.row] += 1


@kernel
def find_neighbors(agents: Any, grid: Grid) -> None:
    """Fill `grid.counts` and `grid.neighbors`. `grid.starts` is a power of four long, plus one."""
    starts = grid.starts
    side = int(sqrt(len(starts)))
    scale = _fill(agents, grid, side)
    for n in range(starts[side * side]):
        spot = grid.spots[n]
        x, z, reach = spot.x * scale, spot.z * scale, 2 * spot.reach * scale
        west, north = floor(x - reach), floor(z - reach)
        columns = min(floor(x + reach) - west + 1, side)
        west &= side - 1
        for row in range(north, min(floor(z + reach) + 1, north + side)):
            base = (row & side - 1) * side
            first, end = starts[base + west], starts[base + min(west + columns, side)]
            most = _MOST_LOOKS * columns // 3 + 1
            if end - first > most:
                first = min(max(first, n - most // 2), end - most)
            _meet(grid, n, first, min(end, first + most))
            if west + columns > side:
                first = starts[base]
                _meet(grid, n, first, min(starts[base + west + columns - side], first + most))
