"""Forgets the columns that an edit may have changed, and the links that lead near them."""

from math import ceil
from typing import Any

from tecs.support.jit import helper, kernel

from ..world import CHUNK
from . import _layout as at
from ._box_kernels import slot_of
from ._column_kernels import column_index, find_tile
from ._layout import TILE

_RINGS = 2  # a diagonal, and a list of sources, depend on the links of a node's neighbors


@helper
def _free_tile(rules: Any, tiles: Any, tile_heads: Any, index: int) -> None:
    tile = tiles[index]
    slot = slot_of(tile.x, tile.layer, tile.z, len(tile_heads))
    before = tile_heads[slot]
    if before == index:
        tile_heads[slot] = tile.next
    else:
        while tiles[before].next != index:
            before = tiles[before].next
        tiles[before].next = tile.next
    tile.next = rules.free_tile
    rules.free_tile = index


@helper
def _forget_column(rules: Any, nodes: Any, tile: Any, column: int, drop: bool, fates: Any) -> None:
    index = tile.first[column]
    while index:
        node = nodes[index]
        above = node.above
        rules.closed_cuts &= ~node.cuts
        rules.sealed_cuts &= ~node.cuts
        node.flags &= ~at.LINKS
        fates[index] = max(fates[index], at.FREED if drop else at.UNLINKED)
        if drop:
            node.above = rules.free_node
            rules.free_node = index
        index = above
    if drop:
        tile.built &= ~(1 << column)
        tile.intricate &= ~(1 << column)


@helper
def _forget(
    rules: Any, nodes: Any, tiles: Any, tile_heads: Any, box: Any, drop: bool, fates: Any
) -> bool:
    """Drop or unlink the columns that depend on a box of cells. Return whether there were any."""
    rim = 1 if drop else 1 + _RINGS  # fences join their neighbors
    reach = 0 if drop else _RINGS * ceil(rules.reach_up + rules.reach_down) + CHUNK
    behind, ahead = rim + (rules.span - 1) // 2, rim + rules.span // 2
    west, east, north, south = box[0] - behind, box[3] + ahead, box[2] - behind, box[5] + ahead
    lowest = (box[1] - 1 - rules.headroom - reach) // CHUNK
    found = False
    for layer in range(lowest, (box[4] + reach) // CHUNK + 1):
        for tile_z in range(north // TILE, (south - 1) // TILE + 1):
            for tile_x in range(west // TILE, (east - 1) // TILE + 1):
                index = find_tile(tiles, tile_heads, tile_x, layer, tile_z)
                if not index:
                    continue
                tile = tiles[index]
                for z in range(max(north, tile_z * TILE), min(south, (tile_z + 1) * TILE)):
                    for x in range(max(west, tile_x * TILE), min(east, (tile_x + 1) * TILE)):
                        if tile.built >> column_index(x, z) & 1:
                            _forget_column(rules, nodes, tile, column_index(x, z), drop, fates)
                            found = True
                if not tile.built:
                    _free_tile(rules, tiles, tile_heads, index)
    return found


@kernel
def repair(
    rules: Any, nodes: Any, tiles: Any, tile_heads: Any, boxes: Any, touched: Any, fates: Any
) -> None:
    """Follow edits of some boxes (lo, hi). It notes which of them mattered, and to which nodes."""
    for n in range(len(boxes)):
        for drop in (True, False):
            if drop or touched[n]:
                touched[n] |= _forget(rules, nodes, tiles, tile_heads, boxes[n], drop, fates)


@kernel
def rehash(rules: Any, tiles: Any, tile_heads: Any) -> None:
    """Chain the tiles into an empty table. None may be free."""
    for index in range(1, rules.used_tiles):
        tile = tiles[index]
        slot = slot_of(tile.x, tile.layer, tile.z, len(tile_heads))
        tile.next = tile_heads[slot]
        tile_heads[slot] = index


@kernel
def find_changed(changes: Any, since: Any, starts: Any, ends: Any, changed: Any) -> None:
    """Test lines against `changes`: rows of a revision, west, north, east and south, oldest first."""
    for n in range(len(starts)):
        row = len(changes) - 1
        while row >= 0 and changes[row, 0] > since[n] and not changed[n]:
            enter, leave = 0.0, 1.0
            for axis in range(2):
                start = starts[n, 2 * axis]
                length = ends[n, 2 * axis] - start or 1e-30
                low = (changes[row, 1 + axis] - start) / length
                high = (changes[row, 3 + axis] - start) / length
                enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
            changed[n] = enter <= leave
            row -= 1
