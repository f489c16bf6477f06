"""Lists the quads that one pass can see, as runs in the order in which they are drawn."""

from typing import Any

import numpy as np

from tecs.support.intrinsics import least
from tecs.support.jit import helper, kernel

from ...meshing import group_layout
from ...world import CHUNK
from . import _layout as at

_COUNT, _FACE, _ROOM = group_layout.GROUP_COUNT, group_layout.GROUP_FACE, group_layout.GROUP_ROOM
_LOW, _HIGH = group_layout.GROUP_LOW, group_layout.GROUP_HIGH
_GAPS = np.array([8859, 3937, 1750, 701, 301, 132, 57, 23, 10, 4, 1], np.int64)
_DEEPEST = 2.0**24
_SLACK = 1e-6  # cells; more than rounding


@helper
def _cutting_planes(part: Any, origin: Any, view: Any) -> int:
    """Return a bit for each plane that goes through a part's chunk, or -1 if it is beyond one."""
    half, cutting = CHUNK / 2 + part[at.MARGIN] / at.MARGIN_STEPS, 0
    for plane in range(6):
        middle, spread = view[plane, 3], _SLACK
        for axis in range(3):
            middle += view[plane, axis] * (part[at.CORNER + axis] - origin[axis] + CHUNK / 2)
            spread += abs(view[plane, axis]) * half
        if middle < -spread:
            return -1
        cutting |= int(middle < spread) << plane
    return cutting


@helper
def _is_seen(part: Any, group: Any, origin: Any, view: Any, planes: int, fronts_only: bool) -> bool:
    margin = part[at.MARGIN] / at.MARGIN_STEPS
    face = group[_FACE]
    if fronts_only and face < 6:
        axis = face >> 1
        eye = view[at.EYE, axis] + origin[axis] - part[at.CORNER + axis]
        behind = eye - group[_HIGH + axis] if face & 1 else group[_LOW + axis] - eye
        if behind > margin:
            return False
    for plane in range(6):
        if not planes >> plane & 1:
            continue
        inside = view[plane, 3]
        for axis in range(3):
            way = view[plane, axis]
            far = group[_HIGH + axis] + margin if way > 0 else group[_LOW + axis] - margin
            inside += way * (part[at.CORNER + axis] - origin[axis] + far)
        if inside < 0:
            return False
    return True


@helper
def _depth(part: Any, origin: Any, view: Any, by_distance: bool) -> float:
    """Return how far ahead a chunk is, or how far from the eye, which leaves less overdraw.

    Each chunk's middle is moved by an amount of its own, so that no two tie. Where their faces
    meet in a pixel, the same one then wins on every run.
    """
    x, y, z = part[at.CORNER] / CHUNK, part[at.CORNER + 1] / CHUNK, part[at.CORNER + 2] / CHUNK
    spare = x * 2**0.5 + y * 3**0.5 + z * 5**0.5
    spare -= np.floor(spare)
    depth = squared = 0.0
    for axis in range(3):
        middle = part[at.CORNER + axis] - origin[axis] + CHUNK / 2 + spare * (0.15 + 0.1 * axis)
        depth += middle * view[at.FORWARD, axis]
        squared += (middle - view[at.EYE, axis]) ** 2
    depth = np.sqrt(squared) if by_distance else depth
    return depth if abs(depth) < _DEEPEST else _DEEPEST


@helper
def _sort(keys: Any, order: Any, count: int) -> None:
    for gap in _GAPS:
        for i in range(gap, count):
            key, slot, j = keys[i], order[i], i
            while j >= gap and keys[j - gap] > key:
                keys[j], order[j] = keys[j - gap], order[j - gap]
                j -= gap
            keys[j], order[j] = key, slot


@helper
def _start_blocks(blocks: Any, started: int, quad: int, runs: int) -> int:
    while started * at.BLOCK <= quad:
        blocks[2 * started], blocks[2 * started + 1] = runs - 1, 0
        started += 1
    return started


@helper
def start_draw(draws: Any, drawn: int, part: Any, origin: Any, quads: int) -> int:
    """Begin a draw at this part, unless the last is of its bank. Return the number of draws."""
    if drawn and draws[drawn - 1, at.DRAW_BANK] == part[at.BANK]:
        return drawn
    draws[drawn, at.DRAW_BANK], draws[drawn, at.DRAW_FIRST] = part[at.BANK], quads
    for axis in range(3):
        draws[drawn, at.DRAW_MIDDLE + axis] = part[at.CORNER + axis] + CHUNK // 2 - origin[axis]
    return drawn + 1


@helper
def start_run(
    blocks: Any, texels: Any, counts: tuple[int, int, int], part: Any, passed: int, origin: Any
) -> int:
    """Begin a run after `passed` of a part's quads. Return the number of blocks that are started.

    `counts` is the list's quads, runs and started blocks so far.
    """
    quads, runs, started = counts
    started = _start_blocks(blocks, started, quads, runs)
    blocks[2 * (quads // at.BLOCK) + 1] |= 1 << (quads & at.BLOCK - 1)
    for axis in range(3):
        texels[4 * runs + axis] = part[at.CORNER + axis] - origin[axis]
    texels[4 * runs + 3] = (part[at.START] + passed - quads << 1) | part[at.RECENT]
    return started


@helper
def end_list(blocks: Any, texels: Any, quads: int, runs: int, started: int) -> int:
    """Put the blocks after the runs, and return the number of texels."""
    started = _start_blocks(blocks, started, quads | 2 * at.BLOCK - 1, runs)
    for word in range(2 * started):
        texels[4 * runs + word] = blocks[word]
    return runs + started // 2


@kernel
def list_quads(
    parts: Any,
    groups: Any,
    sight: Any,
    origin: Any,
    view: Any,
    options: int,
    scratch: Any,
) -> tuple[int, int, int, int]:
    """Fill the scratch's `texels` and `draws`. Return the numbers of runs, texels, draws and parts.

    Opaque parts go by bank and then from near to far, and blended ones from far to near. A part
    shows the rooms that are set in its entry of `sight`, or all if it has none.
    """
    keys, order, seen, blocks, texels, draws = scratch
    count, fronts_only = 0, options & at.FRONTS_ONLY != 0
    for slot in range(len(parts)):
        part = parts[slot]
        if not part[at.GROUPS] or (part[at.BLENDED] and not options & at.WITH_BLENDED):
            continue
        planes = _cutting_planes(part, origin, view)
        if planes < 0:
            continue
        rooms = sight[part[at.SIGHT]] if part[at.SIGHT] < len(sight) else -1
        bits = 0
        for i in range(part[at.GROUPS]):
            group = groups[slot, i]
            if rooms >> group[_ROOM] & 1:
                bits |= _is_seen(part, group, origin, view, planes, fronts_only) << i
        if bits:
            depth = _depth(part, origin, view, options & at.FROM_EYE != 0 and not part[at.BLENDED])
            keys[count] = -depth if part[at.BLENDED] else depth + 4 * _DEEPEST * (part[at.BANK] + 1)
            order[count], seen[slot] = slot, bits
            count += 1
    _sort(keys, order, count)

    quads = runs = started = drawn = 0
    for index in range(count):
        slot = order[index]
        part = parts[slot]
        drawn = start_draw(draws, drawn, part, origin, quads)
        passed, goes_on = 0, False
        for i in range(part[at.GROUPS]):
            length = least(groups[slot, i, _COUNT], part[at.LENGTH] - passed)
            if length <= 0:
                continue
            shown = seen[slot] >> i & 1 != 0
            if shown and not goes_on:
                started = start_run(blocks, texels, (quads, runs, started), part, passed, origin)
                runs += 1
            quads += length if shown else 0
            passed += length
            goes_on = shown
        draws[drawn - 1, at.DRAW_END] = quads
    return runs, end_list(blocks, texels, quads, runs, started), drawn, count
