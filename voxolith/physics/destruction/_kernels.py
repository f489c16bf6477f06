"""Cutting a hole, and searching outwards from it for what no longer reaches the ground."""

from typing import Any

from tecs.support.jit import helper, kernel

# The search pages the world in as blocks of 16 cubed. An address is block << 12 | z, y, x.
UNREAD, UNLOADED = -1, -2  # in place of a neighbouring block's number
FINISHED, NEEDS_BLOCK, NEEDS_ROOM = range(3)
SEED, DEPTH, START, END, PIECES, LABEL, GROUNDED, WANTED, LOW, HIGH, STATE = (*range(9), 11, 14)
LONGEST = 1024  # cells on an axis; anything longer is ground


@helper
def _gives_way(hardness: float, squared: float, blast: Any) -> bool:
    if hardness <= blast[7]:
        return squared <= blast[6]
    ratio = blast[7] / hardness
    return ratio > 0 and squared <= blast[6] * ratio * ratio


@helper
def _squared(x: int, y: int, z: int, blast: Any) -> float:
    dx, dy = (x + 0.5 - blast[0]) * blast[3], (y + 0.5 - blast[1]) * blast[4]
    dz = (z + 0.5 - blast[2]) * blast[5]
    return dx * dx + dy * dy + dz * dz


@kernel
def carve(
    cells: Any, corner: Any, blast: Any, hardness: Any, solid: Any, gone: Any, edge: Any
) -> tuple[int, int]:
    """Mark in `gone` the cells that give way, and in `edge` the solid ones that they held.

    `cells[z, y, x]` has a rim of one, which is not carved. `blast` is the centre, the size of a
    cell, the radius squared and the strength. Returns the number gone, and the lowest solid y.
    """
    count, lowest = 0, 1 << 40
    for k in range(1, cells.shape[0] - 1):
        for j in range(1, cells.shape[1] - 1):
            for i in range(1, cells.shape[2] - 1):
                value = cells[k, j, i]
                if value:
                    squared = _squared(corner[0] + i, corner[1] + j, corner[2] + k, blast)
                    if _gives_way(hardness[value], squared, blast):
                        gone[k, j, i] = True
                        count += 1
                        if solid[value]:
                            lowest = min(lowest, corner[1] + j)
    for k in range(1, cells.shape[0] - 1):
        for j in range(1, cells.shape[1] - 1):
            for i in range(1, cells.shape[2] - 1):
                if not (gone[k, j, i] and solid[cells[k, j, i]]):
                    continue
                for face in range(6):
                    step, axis = (face & 1) * 2 - 1, face >> 1
                    x, y, z = i + step * (axis == 0), j + step * (axis == 1), k + step * (axis == 2)
                    if not gone[z, y, x] and solid[cells[z, y, x]]:
                        squared = _squared(corner[0] + x, corner[1] + y, corner[2] + z, blast)
                        edge[z, y, x] = not _gives_way(hardness[cells[z, y, x]], squared, blast)
    return count, lowest


@kernel
def search(
    seeds: Any,
    cells: Any,
    labels: Any,
    links: Any,
    corners: Any,
    solid: Any,
    anchors: Any,
    level: int,
    limit: int,
    stack: Any,
    found: Any,
    ends: Any,
    state: Any,
) -> int:
    """Flood from each seed, downwards first, until it meets ground or runs out of cells.

    Ground is `level` and below, a value whose `anchors` is infinite, an unloaded block, more than
    `limit` cells, or a cell that an earlier flood left. The addresses of each loose piece are
    appended to `found`, and its end to `ends`. It returns when it needs something, and goes on from
    `state` when called again. Faces run +y, +x, -x, +z, -z, -y, so that down is popped first.
    """
    while True:
        if state[DEPTH] == 0:
            if state[END] > state[START]:
                ends[state[PIECES]] = state[START] = state[END]
                state[PIECES] += 1
            while state[SEED] < len(seeds) and (
                labels[seeds[state[SEED]]] or not solid[cells[seeds[state[SEED]]]]
            ):
                state[SEED] += 1
            if state[SEED] == len(seeds):
                return FINISHED
            seed = seeds[state[SEED]]
            state[LABEL] += 1
            labels[seed], stack[0], state[DEPTH] = state[LABEL], seed, 1
            for axis in range(3):
                state[LOW + axis], state[HIGH + axis] = 1 << 40, -1 << 40
        if state[END] == len(found) or state[DEPTH] + 6 > len(stack):
            return NEEDS_ROOM
        at = stack[state[DEPTH] - 1]
        block = at >> 12
        ground = corners[block, 1] + (at >> 4 & 15) <= level or anchors[cells[at]] > 3.5e38
        ground |= state[END] - state[START] + state[DEPTH] > limit
        for axis in range(3):
            place = corners[block, axis] + (at >> 4 * axis & 15)
            state[LOW + axis] = min(state[LOW + axis], place)
            state[HIGH + axis] = max(state[HIGH + axis], place)
            ground |= state[HIGH + axis] - state[LOW + axis] >= LONGEST
        depth = state[DEPTH] - 1
        for face in range(0 if ground else 12):  # first see that no block is missing, then push
            side = face % 6
            shift, step = 0x488004 >> 4 * side & 15, 1 if 0b001011 >> side & 1 else -1
            other = at + (step << shift)
            if (at >> shift & 15) == (15 if step > 0 else 0):
                beyond = links[block, side]
                if beyond == UNREAD:
                    state[WANTED] = block * 6 + side
                    return NEEDS_BLOCK
                if beyond == UNLOADED:
                    ground = True
                    break
                other = beyond << 12 | (at & 4095) ^ 15 << shift
            if labels[other]:
                if labels[other] != state[LABEL]:
                    ground = True
                    break
            elif face >= 6 and solid[cells[other]]:
                labels[other], stack[depth] = state[LABEL], other
                depth += 1
        if ground:
            state[DEPTH], state[END], state[GROUNDED] = 0, state[START], 1
        else:
            found[state[END]] = at
            state[DEPTH] = depth
            state[END] += 1
