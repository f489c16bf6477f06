"""Cutting a hole, searching outwards from it for what no longer reaches the ground, and crumbs."""

from typing import Any, NamedTuple

from tecs.support.jit import helper, kernel

from .._rotations import product, quaternion_at

# The search pages the world in as blocks of 16 cubed. An address is block << 12 | z, y, x.
UNREAD, UNLOADED = -1, -2  # in place of a neighbouring block's number
FINISHED, NEEDS_BLOCK, NEEDS_ROOM = range(3)
SEED, DEPTH, START, END, PIECES, LABEL, GROUNDED, WANTED, LOW, HIGH, STATE = (*range(9), 11, 14)
LONGEST = 1024  # cells on an axis; anything longer is ground


class Reach(NamedTuple):
    """A blast, in the cells of what it cuts."""

    x: float
    y: float
    z: float
    cell_x: float  # the size of a cell
    cell_y: float
    cell_z: float
    radius_squared: float
    strength: float


class Blocks(NamedTuple):
    """The blocks that a search has paged in."""

    cells: Any
    labels: Any
    links: Any
    corners: Any


class Ground(NamedTuple):
    solid: Any
    anchors: Any
    level: int
    limit: int


class Flood(NamedTuple):
    stack: Any
    found: Any
    ends: Any
    state: Any


@helper
def _gives_way(hardness: float, squared: float, blast: Reach) -> bool:
    if hardness <= blast.strength:
        return squared <= blast.radius_squared
    ratio = blast.strength / hardness
    return ratio > 0 and squared <= blast.radius_squared * ratio * ratio


@helper
def _squared(x: int, y: int, z: int, blast: Reach) -> float:
    dx = (x + 0.5 - blast.x) * blast.cell_x
    dy = (y + 0.5 - blast.y) * blast.cell_y
    dz = (z + 0.5 - blast.z) * blast.cell_z
    return dx * dx + dy * dy + dz * dz


@kernel
def carve(
    cells: Any, corner: Any, blast: Reach, hardness: Any, solid: Any, gone: Any, edge: Any
) -> tuple[int, int]:
    """Mark in `gone` the cells that give way, and in `edge` the solid ones that they held.

    `cells[z, y, x]` has a rim of one, which is not carved. Returns the number gone, and the
    lowest solid y.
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
def search(seeds: Any, blocks: Blocks, rules: Ground, flood: Flood) -> int:
    """Flood from each seed, downwards first, until it meets ground or runs out of cells.

    Ground is `level` and below, a value whose `anchors` is infinite, an unloaded block, more than
    `limit` cells, or a cell that an earlier flood left. The addresses of each loose piece are
    appended to `found`, and its end to `ends`. It returns when it needs something, and goes on from
    `state` when called again. Faces run +y, +x, -x, +z, -z, -y, so that down is popped first.
    """
    cells, labels, links, corners = blocks
    solid, anchors, level, limit = rules
    stack, found, ends, state = flood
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


@kernel
def tumble(rotation: Any, spin: Any, dt: float) -> None:
    for i in range(len(spin)):
        turn = (spin[i, 0] * dt / 2, spin[i, 1] * dt / 2, spin[i, 2] * dt / 2, 1.0)
        q = product(turn, quaternion_at(rotation, i, 0))
        for j in range(4):
            rotation[i, j] = q[j]
