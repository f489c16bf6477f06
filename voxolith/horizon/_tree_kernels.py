"""Walks the octree of tiles: to choose which are split, and to list what the camera sees."""

import math
from typing import Any

from tecs.support.jit import helper, kernel

from ..world import CHUNK
from . import _layout as at

_CHUNK_BITS = CHUNK.bit_length() - 1
_HIGH_CHILDREN = (0xAA, 0xCC, 0xF0)  # a bit for each child in the upper half of each axis
_DIAGONAL = math.sqrt(3)
_AHEAD = 1.06  # a factor on the horizon, so that tiles are made before they come within it


@helper
def _distance(tile: Any, place: Any) -> float:
    size, total = CHUNK << tile.level, 0.0
    for axis in range(3):
        gap = max(tile.corner[axis] - place[axis], place[axis] - tile.corner[axis] - size, 0.0)
        total += gap * gap
    return math.sqrt(total)


@helper
def _wrapped(number: int, across: int) -> int:
    """Return `number % across`. A float's division is several times quicker."""
    return number - across * math.floor(number / across)


@helper
def _root_at(tree: Any, x: int, y: int, z: int) -> int:
    """Return the root that holds a cell, or -1."""
    bits, across = _CHUNK_BITS + tree.root_level, tree.across
    index = _wrapped(x >> bits, across) + across * _wrapped(y >> bits, across)
    index += across * across * _wrapped(z >> bits, across)
    corner = tree.tiles[index].corner
    outside = (x - corner[0] | y - corner[1] | z - corner[2]) >> bits
    return -1 if outside else index


@helper
def _child_at(tile: Any, x: float, y: float, z: float) -> int:
    """Return which of a tile's children is nearest to a point, from 0 to 7."""
    half, corner = CHUNK << tile.level >> 1, tile.corner
    high_x, high_y = int(x >= corner[0] + half), int(y >= corner[1] + half)
    return high_x + 2 * high_y + 4 * int(z >= corner[2] + half)


@helper
def _merge(tree: Any, index: int, top: int, freed: Any, counts: Any) -> None:
    """Free all beneath a tile. The stack is in use below `top`."""
    tiles, stack, end = tree.tiles, tree.stack, top + 1
    stack[top] = index
    while end > top:
        end -= 1
        tile = tiles[stack[end]]
        if tile.children:
            freed[counts[at.FREED]] = tile.children
            counts[at.FREED] += 1
            for child in range(tile.children, tile.children + 8):
                tiles[child].serial = 0
                stack[end] = child
                end += 1
            tile.children = 0
    if not tiles[index].ordered:
        tiles[index].stale = 0


@helper
def _place_roots(tree: Any, eye: Any, number: int, freed: Any, counts: Any) -> None:
    size, across = CHUNK << tree.root_level, tree.across
    for index in range(across**3):
        root, rest, moved = tree.tiles[index], index, False
        for axis in range(3):
            lowest = math.floor(eye[axis] / size) - across // 2
            corner = (lowest + (rest - lowest) % across) * size
            moved = moved or corner != root.corner[axis]
            root.corner[axis] = corner
            rest //= across
        if moved or root.serial == 0:
            _merge(tree, index, 0, freed, counts)
            root.serial, root.stale, root.ordered = -number, 0, False


@helper
def _is_drawn(tree: Any, index: int) -> bool:
    return bool(index >= tree.across**3 and tree.contents[index].kind != at.AIR)


@kernel
def mark_near(tree: Any, near: Any, number: int) -> bool:
    """Give `number` to each tile that holds a near chunk. Say if any is drawn over its chunk."""
    overlaps = False
    for i in range(len(near)):
        x, y, z = near[i, 0] * CHUNK, near[i, 1] * CHUNK, near[i, 2] * CHUNK
        index = _root_at(tree, x, y, z)
        while index >= 0:
            tile = tree.tiles[index]
            tile.near = number
            if not tile.children:
                overlaps = overlaps or (tile.level > 0 and _is_drawn(tree, index))
                break
            index = tile.children + _child_at(tile, x, y, z)
    return overlaps


@helper
def _touched_children(tile: Any, changed: Any) -> int:
    """Return a bit for each child that is made from cubes among which a changed chunk lies."""
    half, rim = CHUNK << tile.level >> 1, max(1 << tile.level >> 1, 2)
    touched = 0
    for i in range(len(changed)):
        children = at.ALL_CHILDREN
        for axis in range(3):
            offset = changed[i, axis] * CHUNK - tile.corner[axis]
            if not -CHUNK - rim < offset < half + rim:
                children &= _HIGH_CHILDREN[axis]
            if not -CHUNK - rim < offset - half < half + rim:
                children &= ~_HIGH_CHILDREN[axis]
        touched |= children
    return touched


@helper
def _should_split(tree: Any, index: int, reach: Any, distance: float, slack: float) -> bool:
    tile = tree.tiles[index]
    if distance >= reach.horizon * _AHEAD * slack:
        return False
    if tile.level == tree.root_level:
        return True
    for place in range(len(reach.places)):
        if _distance(tile, reach.places[place]) < (reach.radius + at.NEAR_MARGIN) * slack:
            return True
    if tile.level == 1 or tree.contents[index].kind == at.ROCK:
        return False
    return bool(distance < reach.detail * (1 << tile.level) * slack)


@helper
def _hides_changes(tree: Any, parent: Any, reach: Any, number: int) -> bool:
    """Say whether finer tiles or near chunks stand in for each stale child, and will stay."""
    for child in range(8):
        if parent.stale >> child & 1:
            index = parent.children + child
            tile = tree.tiles[index]
            distance = _distance(tile, reach.places[0])
            if tile.level == 0:
                # One of air draws nothing, and a near chunk will stand in for it if it gains any.
                is_unseen = tile.near == number or tree.contents[index].kind == at.AIR
                is_hidden = is_unseen and distance < reach.radius
            else:
                is_hidden = tile.children != 0 and _should_split(tree, index, reach, distance, 1.0)
            if not is_hidden:
                return False
    return True


@kernel
def mark_changed(tree: Any, reach: Any, number: int, changed: Any) -> bool:
    """Make stale the tiles that are made from these chunks. Say if any of those may show."""
    stack, top, shows = tree.stack, tree.across**3, False
    for index in range(top):
        stack[index] = index
    while top:
        top -= 1
        tile = tree.tiles[stack[top]]
        touched = _touched_children(tile, changed) if tile.children or tile.ordered else 0
        if not touched:
            continue
        tile.stale |= touched
        shows = shows or not (tile.children and _hides_changes(tree, tile, reach, number))
        for child in range(8 if tile.children else 0):
            if touched >> child & 1:
                stack[top] = tile.children + child
                top += 1
    return shows


@kernel
def plan(
    tree: Any, reach: Any, number: int, near: Any, wishes: Any, ranks: Any, freed: Any, counts: Any
) -> None:
    """Merge the tiles that are too fine, and list those whose children should be made.

    `near` is chunk keys. A wish of low rank comes first. One below zero is urgent,
    as its tile is drawn over a near chunk. `freed` gets the first row of each eight that went.
    """
    tiles, stack, eye = tree.tiles, tree.stack, reach.places[0]
    counts[:] = 0
    _place_roots(tree, eye, number, freed, counts)
    counts[at.URGENT] = mark_near(tree, near, number)
    top = tree.across**3
    for index in range(top):
        stack[index] = index
    while top:
        top -= 1
        index = stack[top]
        tile = tiles[index]
        distance, holds_near = _distance(tile, eye), tile.near == number
        slack = reach.slack if tile.children else 1.0
        if not (holds_near or _should_split(tree, index, reach, distance, slack)):
            if tile.children:
                _merge(tree, index, top, freed, counts)
            continue
        rank = (distance + CHUNK) / (CHUNK << tile.level)
        if tile.children:
            for child in range(8 if tile.level > 1 else 0):
                stack[top] = tile.children + child
                top += 1
            if not tile.stale:
                continue
            if reach.rebuilds != at.ALL_STALE and _hides_changes(tree, tile, reach, number):
                continue
            if reach.rebuilds == at.NO_STALE:
                counts[at.WAITING] += 1
                continue
            rank = 0.0
        elif holds_near and _is_drawn(tree, index):
            rank = -1.0
        if not tile.ordered:
            wishes[counts[at.WISHES]], ranks[counts[at.WISHES]] = index, rank
            counts[at.WISHES] += 1


@helper
def _is_in_view(tile: Any, planes: Any, origin: Any, margin: float) -> bool:
    size = CHUNK << tile.level
    for plane in range(len(planes)):
        furthest = planes[plane, 3]
        for axis in range(3):
            along = planes[plane, axis]
            furthest += along * (tile.corner[axis] - origin[axis]) + max(along, 0.0) * size
        if furthest < -margin:
            return False
    return True


@helper
def _beside(tree: Any, tile: Any, side: int) -> int:
    """Return the smallest tile that holds all of the space beside this one, or -1."""
    step = -(CHUNK << tile.level) if side & 1 else CHUNK << tile.level
    x = tile.corner[0] + (step if side >> 1 == 0 else 0)
    y = tile.corner[1] + (step if side >> 1 == 1 else 0)
    z = tile.corner[2] + (step if side >> 1 == 2 else 0)
    index = _root_at(tree, x, y, z)
    while index >= 0 and tree.tiles[index].children and tree.tiles[index].level > tile.level:
        index = tree.tiles[index].children + _child_at(tree.tiles[index], x, y, z)
    return index


@helper
def _is_current(tree: Any, parents: Any, index: int) -> bool:
    """Say whether a tile was made from the cells as they are, so that its rim can be trusted."""
    number = index - tree.across**3
    parent = tree.tiles[parents[number >> 3]]
    is_stale = parent.stale >> (number & 7) & 1
    return bool(tree.contents[index].sampled and not (is_stale or parent.ordered))


@helper
def _is_near(tree: Any, index: int, number: int) -> bool:
    """Say whether a near chunk is drawn in place of a tile."""
    return bool(index >= 0 and tree.tiles[index].level == 0 and tree.tiles[index].near == number)


@helper
def _needs_wall(tree: Any, parents: Any, index: int, other: int) -> bool:
    if other < tree.across**3 or tree.tiles[other].children:
        return True
    if tree.contents[other].kind == at.ROCK:
        return False
    is_twin = tree.tiles[other].level == tree.tiles[index].level
    return not (is_twin and _is_current(tree, parents, index) and _is_current(tree, parents, other))


@helper
def _is_open(tree: Any, tile: Any, side: int, number: int) -> bool:
    """Say whether far terrain may leave a near chunk's side bare."""
    other = _beside(tree, tile, side)
    if other < tree.across**3:
        return False
    return bool(not _is_near(tree, other, number) and tree.contents[other].kind != at.ROCK)


@kernel
def list_runs(
    tree: Any, parents: Any, roots: Any, number: int, sight: Any, runs: Any, seams: Any
) -> tuple[int, int]:
    """List the runs that may be seen, nearest first, and the near chunks' sides that need a cap.

    `roots` is in order, furthest first. A row of `seams` is a chunk's key and a side. Returns how
    many of each there are, which may be more than were written.
    """
    tiles, stack, eye, origin = tree.tiles, tree.stack, sight.eye, sight.origin
    top, run_count, seam_count = len(roots), 0, 0
    for i in range(top):
        stack[i] = roots[i]
    while top:
        top -= 1
        index = stack[top]
        tile, content = tiles[index], tree.contents[index]
        if not tile.children and (content.kind == at.AIR or tile.level == tree.root_level):
            continue
        size, distance = CHUNK << tile.level, _distance(tile, sight.center)
        if distance > sight.horizon + sight.leeway:
            continue
        margin = sight.leeway + sight.swing * (distance + _DIAGONAL * size + sight.leeway)
        if not _is_in_view(tile, sight.planes, origin, margin):
            continue
        if tile.children:
            nearest = _child_at(tile, eye[0], eye[1], eye[2])
            for turn in range(7, -1, -1):
                stack[top] = tile.children + (turn ^ nearest)
                top += 1
            continue
        is_near = _is_near(tree, index, number)
        for run in range(at.SIDES if is_near else 0, at.RUNS):
            side = run % at.SIDES
            offset = eye[side >> 1] - tile.corner[side >> 1]
            before = size - offset if side & 1 else offset  # from the tile's back
            if before + sight.leeway <= (size if run >= at.SIDES else 0):
                continue
            if is_near:
                if _is_open(tree, tile, side, number):
                    if seam_count < len(seams):
                        for axis in range(3):
                            seams[seam_count, axis] = tile.corner[axis] // CHUNK
                        seams[seam_count, 3] = side
                    seam_count += 1
                continue
            first = content.ends[run - 1] if run else 0
            if content.ends[run] == first:
                continue
            stride = max(1 << tile.level, 2)
            if run >= at.SIDES:
                other = _beside(tree, tile, side)
                if _is_near(tree, other, number):
                    stride += at.BESIDE_NEAR
                elif not _needs_wall(tree, parents, index, other):
                    continue
            if run_count < len(runs):
                runs[run_count, at.RUN_FIRST] = content.first + first
                runs[run_count, at.RUN_COUNT] = content.ends[run] - first
                for axis in range(3):
                    runs[run_count, at.RUN_CORNER + axis] = tile.corner[axis] - origin[axis]
                runs[run_count, at.RUN_STRIDE] = stride
            run_count += 1
    return run_count, seam_count
