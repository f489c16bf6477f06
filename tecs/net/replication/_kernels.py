"""Packs one table of a frame into bits. `_frames` reads it; docs/net-protocol.md has the form."""

import numpy as np
from numpy.typing import NDArray

from ...support.intrinsics import bit_length
from ...support.jit import helper, kernel
from ._frames import PREDICTED, RATIO_BITS

Ints = NDArray[np.int64]
Bytes = NDArray[np.uint8]

_KNOWN, _FORESEEN, _NEW = range(3)  # the rows of `totals`


@helper
def _folded(number: int) -> int:
    return (number << 1) ^ (number >> 63)


@helper
def _put(prefixes: Bytes, suffixes: Bytes, ends: Ints, number: int, order: int) -> None:
    """Append an Exp-Golomb code: its length in unary to one string, its bits to the other."""
    shifted = number + (1 << order)
    width = bit_length(shifted) - 1
    one = ends[0] + width - order
    prefixes[one >> 3] |= 1 << (one & 7)
    ends[0] = one + 1
    bits = (shifted - (1 << width)) << (ends[1] & 7)
    byte = ends[1] >> 3
    while bits:
        suffixes[byte] |= bits & 255
        bits >>= 8
        byte += 1
    ends[1] += width


@helper
def _find(slots: Ints, others: Ints, places: Ints) -> None:
    at = 0
    for row in range(len(slots)):
        while at < len(others) and others[at] < slots[row]:
            at += 1
        places[row] = at if at < len(others) and others[at] == slots[row] else -1


@helper
def _put_toggles(slots: Ints, base: Ints, prefixes: Bytes, suffixes: Bytes, ends: Ints) -> int:
    """Write the gaps between the slots that only one of the two has. Returns their number."""
    mine = theirs = count = 0
    last = -1
    while mine < len(slots) or theirs < len(base):
        if theirs == len(base) or (mine < len(slots) and slots[mine] < base[theirs]):
            slot = slots[mine]
            mine += 1
        elif mine == len(slots) or base[theirs] < slots[mine]:
            slot = base[theirs]
            theirs += 1
        else:
            mine += 1
            theirs += 1
            continue
        _put(prefixes, suffixes, ends, slot - last - 1, 0)
        last = slot
        count += 1
    return count


@kernel
def pack_table(
    slots: Ints,
    lanes: Ints,
    base_slots: Ints,
    base: Ints,
    older_slots: Ints,
    older: Ints,
    ratio: int,
    places: Ints,
    totals: Ints,
    residues: Ints,
    modes: Bytes,
    prefixes: Bytes,
    suffixes: Bytes,
    ends: Ints,
) -> tuple[int, int]:
    """Return how many slots have come or gone since the base, and how many have come.

    For n rows of w lanes, `places` is (2, n), `totals` (3, w), `residues` (2, n * w) and `modes`
    (2, w). Both strings are zeroed, with 8 bytes for each lane and each slot of both frames.
    `ends` gets their lengths in bits.
    """
    count, width = lanes.shape
    ends[0] = ends[1] = 0
    toggles = _put_toggles(slots, base_slots, prefixes, suffixes, ends)
    _find(slots, base_slots, places[0])
    _find(slots, older_slots, places[1])
    for lane in range(width):
        totals[_KNOWN, lane] = totals[_FORESEEN, lane] = totals[_NEW, lane] = 0
    new = 0
    last_new = -1
    for row in range(count):
        then, before = places[0, row], places[1, row]
        for lane in range(width):
            if then < 0:
                plain = _folded(lanes[row, lane] - (lanes[last_new, lane] if new else 0))
                foreseen = plain
                totals[_NEW, lane] += bit_length(plain)
            else:
                change = lanes[row, lane] - base[then, lane]
                pace = base[then, lane] - older[before, lane] if before >= 0 else 0
                plain = _folded(change)
                foreseen = _folded(change - ((pace * ratio + (1 << RATIO_BITS - 1)) >> RATIO_BITS))
                totals[_KNOWN, lane] += bit_length(plain)
                totals[_FORESEEN, lane] += bit_length(foreseen)
            residues[0, row * width + lane] = plain
            residues[1, row * width + lane] = foreseen
        if then < 0:
            last_new = row
            new += 1
    for lane in range(width):
        best = min(totals[_KNOWN, lane], totals[_FORESEEN, lane])
        modes[0, lane] = 1 + best // (count - new) if best else 0
        if best < totals[_KNOWN, lane]:
            modes[0, lane] |= PREDICTED
        modes[1, lane] = 1 + totals[_NEW, lane] // new if totals[_NEW, lane] else 0
    for group in range(2):
        for lane in range(width):
            order = (modes[group, lane] & (PREDICTED - 1)) - 1
            source = 1 if modes[group, lane] & PREDICTED else 0
            for row in range(count if order >= 0 else 0):
                if (places[0, row] < 0) == (group == 1):
                    _put(prefixes, suffixes, ends, residues[source, row * width + lane], order)
    return toggles, new
