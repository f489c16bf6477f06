"""Finds the nodes of a column, the first time that something asks for them."""

from math import floor, inf
from typing import Any

import numpy as np
from numba.types import UniTuple

from tecs.support.jit import helper

from ..world import CHUNK
from . import _layout as at
from ._box_kernels import ceiling_over, footing, footprint, gather, slot_of
from ._layout import EPSILON, STOPPED, TILE, Land
from ._memory import (
    FLOAT,
    INT,
    POINT,
    box_at,
    node_at,
    routine,
    tile_at,
    tile_heads,
)


@helper
def find_tile(land: Land, x: int, layer: int, z: int) -> int:
    tile = np.int64(tile_heads(land)[slot_of(x, layer, z, land.tile_heads_length)])
    while tile and (
        tile_at(land, tile).x != x
        or tile_at(land, tile).layer != layer
        or tile_at(land, tile).z != z
    ):
        tile = tile_at(land, tile).next
    return int(tile)


@helper
def column_index(x: int, z: int) -> int:
    return x % TILE + z % TILE * TILE


@helper
def layer_of(y: float) -> int:
    return floor(y) // CHUNK


@helper
def _new_tile(land: Land, x: int, layer: int, z: int) -> int:
    index = int(land.free_tile)
    if index:
        land.free_tile = tile_at(land, index).next
    elif land.used_tiles < land.tiles_length:
        index = int(land.used_tiles)
        land.used_tiles += 1
    else:
        land.need = at.NEEDS_TILES
        return STOPPED
    tile, slot = tile_at(land, index), slot_of(x, layer, z, land.tile_heads_length)
    tile.x, tile.layer, tile.z, tile.built, tile.intricate = x, layer, z, 0, 0
    tile.next = tile_heads(land)[slot]
    tile_heads(land)[slot] = index
    return index


@helper
def _next_height(land: Land, count: int, after: float) -> float:
    """Return the lowest height above another at which there may be a node."""
    least, found = after + EPSILON, inf
    for n in range(count):
        box = box_at(land, n)
        if box.kind & at.SOLID and box.top > least:
            found = min(found, box.top)
        if box.kind & (at.LIQUID | at.LADDER):
            whole = max(floor(least) + 1.0, floor(box.bottom - land.height) + 1.0)
            if whole < box.top:
                found = min(found, whole)
        if box.kind & at.LIQUID and box.top - land.waist - at.FLOAT_DEPTH > least:
            surface = True
            for k in range(count):
                other = box_at(land, k)
                if other.kind & at.LIQUID and other.bottom == box.top:
                    surface &= other.west != box.west or other.north != box.north
            if surface:
                found = min(found, box.top - land.waist - at.FLOAT_DEPTH)
    return found


@helper
def _has_hole(land: Land, count: int, y: float) -> bool:
    """Return whether some cell beneath a body has no ground within a step of its feet."""
    cells, west, north = 0, inf, inf
    for n in range(count):
        box = box_at(land, n)
        if box.kind & at.SOLID and y - land.step - EPSILON < box.top < y + EPSILON:
            cells += box.west != west or box.north != north
            west, north = box.west, box.north
    return bool(cells < land.span**2)


@helper
def _describe(land: Land, count: int, y: float, node: Any) -> bool:
    """Fill in a node at a height, if a body can stay there.

    Where a door's leaf or a ladder is in its way, it may stand a little to one side.
    """
    for way in range(-1, at.SIDES if land.seen & at.PARTIAL and land.nudge else 0):
        x = at.WAY_X[way] * land.nudge if way >= 0 else 0.0
        z = at.WAY_Z[way] * land.nudge if way >= 0 else 0.0
        ceiling = ceiling_over(land, count, x, y, z)
        if ceiling < y + land.height - EPSILON:
            continue
        flags, cost = footing(land, count, (x, y, z))
        if flags & at.WET and not land.swims:
            return False
        if flags & at.HANGING and not flags & (at.WET | at.ON_LADDER):
            return False
        if land.is_snug and not flags & at.WET and _has_hole(land, count, y):
            flags |= at.RAGGED
        node.flags = flags | at.NUDGED if way >= 0 else flags
        node.y, node.ceiling, node.cost, node.cuts = y, ceiling, cost, 0
        node.nudge_x, node.nudge_z = x, z
        return True
    return False


@routine(INT, INT, INT, INT)
def build_column(land: Land, x: int, layer: int, z: int) -> int:
    """Return the tile in which the column has been built."""
    bottom = layer * CHUNK
    count = gather(land, (x, z), footprint(land), (bottom - 1, bottom + CHUNK + land.headroom))
    if count < 0:
        return STOPPED
    if land.used_nodes + 2 * count + CHUNK > land.nodes_length:  # the most that it could have
        land.need = at.NEEDS_NODES
        return STOPPED
    index = find_tile(land, x // TILE, layer, z // TILE)
    index = index or _new_tile(land, x // TILE, layer, z // TILE)
    if index < 0:
        return STOPPED
    tile, column, last = tile_at(land, index), column_index(x, z), 0
    tile.first[column] = 0
    y = bottom - 2 * EPSILON
    while True:
        y = _next_height(land, count, y)
        if y >= bottom + CHUNK:
            break
        new = land.free_node or land.used_nodes
        node = node_at(land, new)
        if y < bottom or not _describe(land, count, y, node):
            continue
        if land.free_node:
            land.free_node = node.above
        else:
            land.used_nodes += 1
        node.x, node.z, node.above = x, z, 0
        if last:
            node_at(land, last).above = new
        else:
            tile.first[column] = new
        last = new
    tile.built |= 1 << column
    if land.seen & at.INTRICATE:
        tile.intricate |= 1 << column
    return index


@routine(INT, INT, INT, UniTuple(FLOAT, 2))
def build_columns(land: Land, x: int, z: int, heights: Any) -> int:
    """Make sure of a place's nodes between two heights. Return 1 if the land there is intricate."""
    (low, high), column, intricate = heights, column_index(x, z), 0
    for layer in range(layer_of(low), layer_of(high) + 1):
        tile = find_tile(land, x // TILE, layer, z // TILE)
        if not tile_at(land, tile).built >> column & 1:
            tile = build_column(land, x, layer, z)
            if tile < 0:
                return STOPPED
        intricate |= tile_at(land, tile).intricate >> column & 1
    return intricate


@routine(UniTuple(INT, 2), INT, INT, POINT)
def nodes_around(land: Land, x: int, z: int, heights: Any) -> tuple[int, int]:
    """Return a place's highest node from `low` to `y`, and its lowest above that up to `high`.

    `heights` are `y`, `low` and `high`. The columns must have been built.
    """
    (y, low, high), under = heights, 0
    for layer in range(layer_of(low), layer_of(high) + 1):
        tile = find_tile(land, x // TILE, layer, z // TILE)
        node: Any = np.int64(tile_at(land, tile).first[column_index(x, z)])
        while node:
            height = node_at(land, node).y
            if height > y:
                return under, node if height <= high else 0
            if height >= low:
                under = node
            node = int(node_at(land, node).above)
    return under, 0
