"""One fixed step for a column of characters: get free, accelerate, sweep and step up."""

from math import ceil, floor, inf
from typing import Any

import numpy as np

from tecs.support.jit import helper, kernel

from ...world import Bricks
from ...world import kernels as m
from ...world.kernels import any_solid, sweep_box
from ._columns import Outcome, Sizes, State, Tuning
from ._rules import TOUCH, WAIST
from ._velocity_kernels import steer, write_motion

NEARBY = 2  # cells searched each way for room, before going straight up
_SOLE = 1e-4  # the depth of the layer under its feet in which it feels for the ground


@helper
def below(plane: float, reach: float) -> float:
    """Return a position whose far face, `reach` beyond it, is on a plane and not rounded past."""
    at = plane - reach
    return np.nextafter(at, -inf) if at + reach > plane else at


@helper
def _snapped(at: float, under: float, over: float) -> float:
    """Put a face that is within rounding of a plane exactly on it."""
    low, high = np.rint(at - under), np.rint(at + over)
    if abs(at - under - low) < TOUCH:
        return 0.0 - below(-low, under)
    return below(high, over) if abs(at + over - high) < TOUCH else at


@kernel
def _is_stuck(world: Bricks, x: float, y: float, z: float, half: float, height: float) -> bool:
    rows, heads, solid, spans, _ = world
    span = spans[0]
    span[0], span[3] = floor(x - half + TOUCH), ceil(x + half - TOUCH)
    span[1], span[4] = floor(y + TOUCH), ceil(y + height - TOUCH)
    span[2], span[5] = floor(z - half + TOUCH), ceil(z + half - TOUCH)
    return any_solid(rows, heads, solid, span)


@helper
def shifted(at: float, under: float, over: float, cells: int) -> float:
    """Return the position that just clears so many layers of cells, up or down an axis."""
    if cells > 0:
        return floor(at - under + TOUCH) + cells + under
    return ceil(at + over - TOUCH) + cells - over if cells else at


@helper
def _nearest_room(world: Bricks, x: float, y: float, z: float, half: float, height: float) -> Any:
    best, room, side = inf, (x, y, z), 2 * NEARBY + 1
    for n in range(side**3):
        nx = shifted(x, half, half, n % side - NEARBY)
        ny = shifted(y, 0.0, height, n // side % side - NEARBY)
        nz = shifted(z, half, half, n // side // side - NEARBY)
        cost = (nx - x) ** 2 + (nz - z) ** 2 + (ny - y) ** 2 * (1.0 if ny > y else 4.0)
        if cost < best and not _is_stuck(world, nx, ny, nz, half, height):
            best, room = cost, (nx, ny, nz)
    while best == inf:
        y = floor(y) + 1.0
        if not _is_stuck(world, x, y, z, half, height):
            return x, y, z
    return room


@kernel
def _sweep(world: Bricks, at: Any, half: float, height: float, motion: Any) -> Any:
    """Return where the box ends, and the part of the motion that was free."""
    rows, heads, solid, spans, moves = world
    x, y, z = at
    lo, hi = (x - half, y, z - half), (x + half, y + height, z + half)
    free = sweep_box(rows, heads, solid, lo, hi, motion, spans, moves)
    x, z = _snapped(x + free[0], half, half), _snapped(z + free[2], half, half)
    return (x, _snapped(y + free[1], 0.0, height), z), free


@helper
def _is_submerged(world: Bricks, x: float, y: float, z: float) -> bool:
    rows, heads, solid, _, _ = world
    cx, cy, cz = floor(x), floor(y), floor(z)
    row = m.find_row(rows, heads, cx >> 5, cy >> 5, cz >> 5)
    value = m.cell_of(rows[row, m.brick_of(cx, cy, cz)], cx, cy, cz)
    return bool(value != 0 and not solid[value])


@kernel
def accelerate(
    world: Bricks,
    position: Any,
    size: Sizes,
    tuning: Tuning,
    state: State,
    reach: Any,
    motion: Any,
    dt: float,
) -> None:
    """Push each character out of solids and write the `motion` that it wants.

    A `reach` of 0 holds a row still.
    """
    width, height, _ = size
    for i in range(len(position)):
        if not reach[i]:
            continue
        x, y, z, half = position[i, 0], position[i, 1], position[i, 2], width[i] / 2
        if _is_stuck(world, x, y, z, half, height[i]):
            x, y, z = _nearest_room(world, x, y, z, half, height[i])
            position[i, 0], position[i, 1], position[i, 2] = x, y, z
        state.in_liquid[i] = _is_submerged(world, x, y + height[i] * WAIST, z)
        state.climbing[i] = False
        rise = steer(i, tuning, state, (0.0, 0.0, 0.0), 0.0, dt)
        write_motion(i, position, state, rise, reach[i], dt, motion)


@helper
def _step_up(world: Bricks, origin: Any, half: float, height: float, way: Any, lift: float) -> Any:
    """Return the raised place that gets furthest, and the level motion that is free from it.

    It tries the ledges from the lowest up, since there may be headroom for one and no more.
    """
    x, feet, z = origin
    best, furthest, level = origin, (0.0, 0.0, 0.0), floor(feet + TOUCH) + 1.0
    while level <= feet + lift + TOUCH and (furthest[0] != way[0] or furthest[2] != way[2]):
        if _is_stuck(world, x, level, z, half, height):
            break
        across, ahead = _sweep(world, (x, level, z), half, height, way)
        if abs(ahead[0]) + abs(ahead[2]) > abs(furthest[0]) + abs(furthest[2]):
            best, furthest = across, ahead
        level += 1.0
    return best, furthest


@helper
def _over_same_cells(before: Any, after: Any, half: float) -> bool:
    """Return whether a box at the same height is still over all the cells that it was."""
    same = before[1] == after[1]
    for a in range(0, 3, 2):
        same &= floor(after[a] - half + TOUCH) <= floor(before[a] - half)
        same &= ceil(after[a] + half - TOUCH) >= ceil(before[a] + half)
    return bool(same)


@kernel
def move(
    world: Bricks, start: Any, size: Sizes, state: State, chosen: Any, motion: Any, out: Outcome
) -> None:
    """Sweep the chosen rows from `start`, and stop their velocity where they are blocked."""
    width, height, step_height = size
    jump, on_ground, in_liquid = state.jump, state.on_ground, state.in_liquid
    for i in range(len(start)):
        if not chosen[i]:
            continue
        half, tall = width[i] / 2, height[i]
        origin = start[i, 0], start[i, 1], start[i, 2]
        dx, dy, dz = motion[i, 0], motion[i, 1], motion[i, 2]
        at, free = _sweep(world, origin, half, tall, (dx, dy, dz))
        ground = dy < 0 and free[1] != dy
        stopped = free[1] != dy
        swimming = in_liquid[i] and not state.flying[i]
        footing = ground or swimming or (on_ground[i] and dy <= 0)
        if (free[0] != dx or free[2] != dz) and footing and step_height[i] > 0:
            # A swimmer's feet hang below the surface, and the bank is measured from there.
            lift = step_height[i] + (tall / 2 if swimming and jump[i] else 0.0)
            lift += free[1] if ground else 0.0
            across, ahead = _step_up(world, origin, half, tall, (dx, 0.0, dz), lift)
            if abs(ahead[0]) + abs(ahead[2]) > abs(free[0]) + abs(free[2]) + TOUCH:
                drop = origin[1] - across[1] - 4 * TOUCH
                at, down = _sweep(world, across, half, tall, (0.0, drop, 0.0))
                free, ground, stopped = ahead, down[1] != drop, True
        for a in range(3):
            out.end[i, a] = at[a]
            if stopped if a == 1 else free[a] != motion[i, a]:
                state.velocity[i, a] = 0.0
        out.landed[i] = out.supported[i] = ground
        if ground and not _over_same_cells(origin, at, half):
            out.supported[i] = _is_stuck(world, at[0], at[1] - _SOLE, at[2], half, _SOLE)


@kernel
def find_floors(
    world: Bricks, places: Any, width: Any, height: Any, motion: Any, floors: Any
) -> None:
    """Move boxes by the level part of `motion`, and find the floor within its downward part.

    `floors` gets the height of each, or -inf.
    """
    for i in range(len(places)):
        half, at = width[i] / 2, (places[i, 0], places[i, 1], places[i, 2])
        at, _ = _sweep(world, at, half, height[i], (motion[i, 0], 0.0, motion[i, 2]))
        low, free = _sweep(world, at, half, height[i], (0.0, motion[i, 1], 0.0))
        places[i, 0], places[i, 2] = at[0], at[2]
        floors[i] = low[1] if free[1] != motion[i, 1] else -inf


@kernel
def survey(world: Bricks, places: Any, width: Any, height: Any, stuck: Any, wet: Any) -> None:
    """Say which boxes are inside a solid, and which are in a liquid up to the waist."""
    for i in range(len(places)):
        x, y, z = places[i, 0], places[i, 1], places[i, 2]
        stuck[i] = _is_stuck(world, x, y, z, width[i] / 2, height[i])
        wet[i] = _is_submerged(world, x, y + height[i] * WAIST, z)
