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
def _add(grid: Grid, row: int, other: int, squared: float) -> None:
    """Give an agent a neighbor. If it has no room, this one replaces any that is further."""
    k = grid.counts[row]
    if k < MOST_NEIGHBORS:
        grid.counts[row] += 1
    else:
        k = 0
        for later in range(1, MOST_NEIGHBORS):
            k = later if grid.nearness[row, later] > grid.nearness[row, k] else k
        if squared >= grid.nearness[row, k]:
            return
    grid.neighbors[row, k], grid.nearness[row, k] = other, squared


@helper
def _meet(grid: Grid, n: int, first: int, end: int) -> None:
    """Pair a spot with those in a range that it reaches. The larger of two makes their pair."""
    one = grid.spots[n]
    for k in range(first, end):
        other = grid.spots[k]
        dx, dz, reach = other.x - one.x, other.z - one.z, one.reach + other.reach
        squared = dx * dx + dz * dz
        near = (squared < reach * reach) & (other.bottom < one.top) & (one.bottom < other.top)
        if near & ((other.reach < one.reach) | ((other.reach == one.reach) & (k > n))):
            _add(grid, one.row, other.row, squared)
            _add(grid, other.row, one.row, squared)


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
        most = _MOST_LOOKS * columns // 3 + 1
        for row in range(north, min(floor(z + reach) + 1, north + side)):
            base = (row & side - 1) * side
            left, right = west, west + columns
            while right > 0:  # twice where the grid wraps
                first, end = starts[base + left], starts[base + min(right, side)]
                first = max(first, min(n - most // 2, end - most))
                _meet(grid, n, first, min(end, first + most))
                left, right = 0, right - side
