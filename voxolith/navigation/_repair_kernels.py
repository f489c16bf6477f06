"""Forgets the columns that an edit may have changed, and the links that lead near them."""

from math import ceil
from typing import Any

from tecs.support.jit import helper, kernel

from ..world import CHUNK
from . import _layout as at
from ._box_kernels import slot_of
from ._column_kernels import column_index, find_tile
from ._layout import TILE, Held, Land
from ._memory import node_at, tile_at, tile_heads

_RINGS = 2  # a diagonal, and a list of sources, depend on the links of a node's neighbors


@helper
def _free_tile(land: Land, index: int) -> None:
    tile = tile_at(land, index)
    slot = slot_of(tile.x, tile.layer, tile.z, land.tile_heads_length)
    before = tile_heads(land)[slot]
    if before == index:
        tile_heads(land)[slot] = tile.next
    else:
        while tile_at(land, before).next != index:
            before = tile_at(land, before).next
        tile_at(land, before).next = tile.next
    tile.next = land.free_tile
    land.free_tile = index


@helper
def _forget_column(land: Land, tile: Any, column: int, drop: bool, fates: Any) -> None:
    index = tile.first[column]
    if not drop and fates[index]:  # beside an earlier edit too
        return
    while index:
        node = node_at(land, index)
        above = node.above
        land.closed_cuts &= ~node.cuts
        land.sealed_cuts &= ~node.cuts
        node.flags &= ~at.LINKS
        fates[index] = max(fates[index], at.FREED if drop else at.UNLINKED)
        if drop:
            node.above = land.free_node
            land.free_node = index
        index = above
    if drop:
        tile.built &= ~(1 << column)
        tile.intricate &= ~(1 << column)


@helper
def _forget(land: Land, box: Any, drop: bool, fates: Any) -> bool:
    """Drop or unlink the columns that depend on a box of cells. Return whether there were any."""
    rim = 1 if drop else 1 + _RINGS  # fences join their neighbors
    reach = 0 if drop else _RINGS * ceil(land.reach_up + land.reach_down) + CHUNK
    behind, ahead = rim + (land.span - 1) // 2, rim + land.span // 2
    west, east, north, south = box[0] - behind, box[3] + ahead, box[2] - behind, box[5] + ahead
    lowest = (box[1] - 1 - land.headroom - reach) // CHUNK
    found = False
    for layer in range(lowest, (box[4] + reach) // CHUNK + 1):
        for tile_z in range(north // TILE, (south - 1) // TILE + 1):
            for tile_x in range(west // TILE, (east - 1) // TILE + 1):
                index = find_tile(land, tile_x, layer, tile_z)
                if not index:
                    continue
                tile = tile_at(land, index)
                for z in range(max(north, tile_z * TILE), min(south, (tile_z + 1) * TILE)):
                    for x in range(max(west, tile_x * TILE), min(east, (tile_x + 1) * TILE)):
                        if tile.built >> column_index(x, z) & 1:
                            _forget_column(land, tile, column_index(x, z), drop, fates)
                            found = True
                if not tile.built:
                    _free_tile(land, index)
    return found


@kernel
def repair(held: Held, edits: Any, touched: Any, fates: Any) -> None:
    """Follow edited boxes of cells (lo, hi). Note which of them mattered, and to which nodes."""
    land = held[0]
    for n in range(len(edits)):
        for drop in (True, False):
            if drop or touched[n]:
                touched[n] |= _forget(land, edits[n], drop, fates)


@kernel
def rehash(held: Held) -> None:
    """Chain the tiles into an empty table. None may be free."""
    land = held[0]
    for index in range(1, land.used_tiles):
        tile = tile_at(land, index)
        slot = slot_of(tile.x, tile.layer, tile.z, land.tile_heads_length)
        tile.next = tile_heads(land)[slot]
        tile_heads(land)[slot] = index


@kernel
def index_chunks(chunks: Any, keys: Any, state: int) -> None:
    """Enter new keys in the hash table of chunks, which must have room for them."""
    for n in range(len(keys)):
        slot = slot_of(keys[n, 0], keys[n, 1], keys[n, 2], len(chunks))
        while chunks[slot, 3]:
            slot = (slot + 1) % len(chunks)
        for axis in range(3):
            chunks[slot, axis] = keys[n, axis]
        chunks[slot, 3] = state


@kernel
def find_changed(changes: Any, since: Any, starts: Any, ends: Any, changed: Any) -> None:
    """Test lines against rows of a revision, west, north, east and south, the oldest first."""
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
