"""Finds the nodes of a column, the first time that something asks for them."""

from math import floor, inf
from typing import Any

from tecs.support.jit import helper, kernel

from ..world import CHUNK
from . import _layout as at
from ._box_kernels import ceiling_over, footing, footprint, gather, slot_of
from ._layout import EPSILON, STOPPED, TILE, Land


@helper
def find_tile(tiles: Any, tile_heads: Any, x: int, layer: int, z: int) -> int:
    tile = tile_heads[slot_of(x, layer, z, len(tile_heads))]
    while tile and (tiles[tile].x != x or tiles[tile].layer != layer or tiles[tile].z != z):
        tile = tiles[tile].next
    return int(tile)


@helper
def column_index(x: int, z: int) -> int:
    return x % TILE + z % TILE * TILE


@helper
def layer_of(y: float) -> int:
    return floor(y) // CHUNK


@helper
def _new_tile(land: Land, x: int, layer: int, z: int) -> int:
    rules = land.rules
    index = int(rules.free_tile)
    if index:
        rules.free_tile = land.tiles[index].next
    elif rules.used_tiles < len(land.tiles):
        index = int(rules.used_tiles)
        rules.used_tiles += 1
    else:
        rules.need = at.NEEDS_TILES
        return STOPPED
    tile, slot = land.tiles[index], slot_of(x, layer, z, len(land.tile_heads))
    tile.x, tile.layer, tile.z, tile.built, tile.intricate = x, layer, z, 0, 0
    tile.next = land.tile_heads[slot]
    land.tile_heads[slot] = index
    return index


@helper
def _next_height(rules: Any, boxes: Any, count: int, after: float) -> float:
    """Return the lowest height above another at which there may be a node."""
    least, found = after + EPSILON, inf
    for box in boxes[:count]:
        if box.kind & at.SOLID and box.top > least:
            found = min(found, box.top)
        if box.kind & (at.LIQUID | at.LADDER):
            whole = max(floor(least) + 1.0, floor(box.bottom - rules.height) + 1.0)
            if whole < box.top:
                found = min(found, whole)
        if box.kind & at.LIQUID and box.top - rules.waist - at.FLOAT_DEPTH > least:
            surface = True
            for other in boxes[:count]:
                if other.kind & at.LIQUID and other.bottom == box.top:
                    surface &= other.west != box.west or other.north != box.north
            if surface:
                found = min(found, box.top - rules.waist - at.FLOAT_DEPTH)
    return found


@helper
def _describe(rules: Any, boxes: Any, count: int, y: float, node: Any) -> bool:
    """Fill in a node at a height, if a body can stay there.

    Where a door's leaf or a ladder is in its way, it may stand a little to one side.
    """
    for way in range(-1, at.SIDES if rules.seen & at.PARTIAL and rules.nudge else 0):
        x = at.WAY_X[way] * rules.nudge if way >= 0 else 0.0
        z = at.WAY_Z[way] * rules.nudge if way >= 0 else 0.0
        ceiling = ceiling_over(rules, boxes, count, x, y, z)
        if ceiling < y + rules.height - EPSILON:
            continue
        flags, cost = footing(rules, boxes, count, x, y, z)
        if flags & at.WET and not rules.swims:
            return False
        if flags & at.HANGING and not flags & (at.WET | at.ON_LADDER):
            return False
        node.flags = flags | at.NUDGED if way >= 0 else flags
        node.y, node.ceiling, node.cost, node.cuts = y, ceiling, cost, 0
        node.nudge_x, node.nudge_z = x, z
        return True
    return False


@kernel
def _build_column(land: Land, x: int, layer: int, z: int) -> int:
    """Return the tile in which the column has been built."""
    rules, nodes, bottom = land.rules, land.nodes, layer * CHUNK
    count = gather(land, x, z, footprint(rules), bottom - 1, bottom + CHUNK + rules.headroom)
    if count < 0:
        return STOPPED
    if rules.used_nodes + 2 * count + CHUNK > len(nodes):  # the most that it could have
        rules.need = at.NEEDS_NODES
        return STOPPED
    index = find_tile(land.tiles, land.tile_heads, x // TILE, layer, z // TILE)
    index = index or _new_tile(land, x // TILE, layer, z // TILE)
    if index < 0:
        return STOPPED
    tile, column, last = land.tiles[index], column_index(x, z), 0
    tile.first[column] = 0
    y = bottom - 2 * EPSILON
    while True:
        y = _next_height(rules, land.boxes, count, y)
        if y >= bottom + CHUNK:
            break
        new = rules.free_node or rules.used_nodes
        node = nodes[new]
        if y < bottom or not _describe(rules, land.boxes, count, y, node):
            continue
        if rules.free_node:
            rules.free_node = node.above
        else:
            rules.used_nodes += 1
        node.x, node.z, node.above = x, z, 0
        if last:
            nodes[last].above = new
        else:
            tile.first[column] = new
        last = new
    tile.built |= 1 << column
    if rules.seen & at.INTRICATE:
        tile.intricate |= 1 << column
    return index


@kernel
def build_columns(land: Land, x: int, z: int, low: float, high: float) -> int:
    """Make sure of a place's nodes between two heights. Return 1 if the land there is intricate."""
    column, intricate = column_index(x, z), 0
    for layer in range(layer_of(low), layer_of(high) + 1):
        tile = find_tile(land.tiles, land.tile_heads, x // TILE, layer, z // TILE)
        if not land.tiles[tile].built >> column & 1:
            tile = _build_column(land, x, layer, z)
            if tile < 0:
                return STOPPED
        intricate |= land.tiles[tile].intricate >> column & 1
    return intricate


@helper
def nodes_around(land: Land, x: int, z: int, y: float, low: float, high: float) -> tuple[int, int]:
    """Return a place's highest node from `low` to `y`, and its lowest above that up to `high`.

    Its columns must have been built.
    """
    under = 0
    for layer in range(layer_of(low), layer_of(high) + 1):
        tile = find_tile(land.tiles, land.tile_heads, x // TILE, layer, z // TILE)
        node = int(land.tiles[tile].first[column_index(x, z)])
        while node:
            height = land.nodes[node].y
            if height > y:
                return under, node if height <= high else 0
            if height >= low:
                under = node
            node = int(land.nodes[node].above)
    return under, 0
