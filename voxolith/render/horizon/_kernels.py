"""Sorts far terrain's runs by their buffers, and packs them for the shader."""

from typing import Any

from tecs.support.jit import helper, kernel

from ...horizon import layout as at
from ._layout import INDEX_STEP, OFFSET_BITS, RECENT


@kernel
def count_runs(runs: Any, starts: Any) -> bool:
    """Give each buffer, and one more, its first run and quad. Return False for a run in none."""
    starts[:] = 0
    for i in range(len(runs)):
        number = runs[i, at.RUN_FIRST] >> OFFSET_BITS
        if not 0 <= number < len(starts) - 1 or runs[i, at.RUN_COUNT] < 0:
            return False
        starts[number + 1, 0] += 1
        starts[number + 1, 1] += runs[i, at.RUN_COUNT]
    for number in range(1, len(starts)):
        starts[number, 0] += starts[number - 1, 0]
        starts[number, 1] += starts[number - 1, 1]
    return True


@helper
def _recent_place(spans: Any, address: int) -> int:
    """Return where a quad lies among the recent ones, or -1."""
    low, high = 0, len(spans)
    while low < high:
        middle = (low + high) // 2
        if spans[middle, 0] <= address:
            low = middle + 1
        else:
            high = middle
    if not low or address >= spans[low - 1, 0] + spans[low - 1, 1]:
        return -1
    return int(spans[low - 1, 2] + address - spans[low - 1, 0])


@kernel
def pack_runs(runs: Any, recent_spans: Any, starts: Any, texels: Any, index: Any) -> None:
    """Write the list and its index. `starts` is from `count_runs`, and is used up.

    A row of `recent_spans` is an address, a number of quads and their place, in order of address.
    """
    for i in range(len(runs)):
        address, stride = runs[i, at.RUN_FIRST], runs[i, at.RUN_STRIDE]
        number = address >> OFFSET_BITS
        row, first = starts[number, 0], starts[number, 1]
        end = first + runs[i, at.RUN_COUNT]
        starts[number, 0], starts[number, 1] = row + 1, end
        record = _recent_place(recent_spans, address)
        if record < 0:
            record = address & (1 << OFFSET_BITS) - 1
        else:
            stride += RECENT
        x, y, z = runs[i, at.RUN_CORNER], runs[i, at.RUN_CORNER + 1], runs[i, at.RUN_CORNER + 2]
        texels[row, 0], texels[row, 1] = end, record - first
        texels[row, 2], texels[row, 3] = x << 16 | z & 0xFFFF, y << 16 | stride
        for entry in range(-(-first // INDEX_STEP), -(-end // INDEX_STEP)):
            index[entry, 0] = row
