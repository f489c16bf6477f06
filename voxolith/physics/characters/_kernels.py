"""One fixed step for a column of characters: get free, accelerate, sweep and step up."""

from math import ceil, floor, inf, sqrt
from typing import Any

import numpy as np

from tecs.support.jit import helper, kernel

from ...world import LIMIT, Bricks
from ...world import kernels as m
from ...world.kernels import any_solid, sweep_box
from ._columns import Sizes, State, Tuning
from ._components import LARGEST

TOUCH = 2e-6  # a face this near a plane is on it; more than rounding, even at the world's edge
_EDGE = float(LIMIT - 4 * LARGEST)
WAIST = 0.4  # of the height
SINK = 0.3  # of the swimming speed
NEARBY = 2  # cells searched each way for room, before going straight up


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
def first_fault(position: Any, size: Sizes, tuning: Tuning, state: State) -> int:
    """Return the first row that makes no sense, or -1."""
    width, height, step_height = size
    for i in range(len(position)):
        total = tuning.gravity[i] + tuning.jump_speed[i] + tuning.swim_speed[i] + 0.0
        for a in range(3):
            total += state.walk[i, a] + state.velocity[i, a] + state.ground_velocity[i, a]
            total += 0.0 if abs(position[i, a]) <= _EDGE + LARGEST else inf
        sized = 1e-3 <= width[i] <= LARGEST and 1e-3 <= height[i] <= LARGEST
        sized &= 0 <= step_height[i] <= LARGEST
        rates = (tuning.acceleration[i] >= 0) & (tuning.air_acceleration[i] >= 0)
        rates &= tuning.max_fall_speed[i] >= 0
        rates &= (0 <= tuning.climb_speed[i] < inf) & (0 <= tuning.drift_speed[i] < inf)
        if not (abs(total) < inf and sized and rates):
            return i
    return -1


@helper
def steer(i: int, tuning: Tuning, state: State, drift: Any, climb: float, dt: float) -> float:
    """Bring a row's velocity towards what it wants. Returns its mean upward speed in the step.

    `drift` is the velocity of the current, and `climb` the speed that it wants if it is climbing.
    """
    gravity, jump_speed, swim_speed, max_fall_speed, acceleration, air_acceleration, _, _ = tuning
    walk, jump, velocity, _, on_ground, in_liquid, climbing = state
    wet = in_liquid[i]
    wish_x, wish_z = walk[i, 0], walk[i, 2]
    speed = sqrt(wish_x * wish_x + wish_z * wish_z)
    pace = swim_speed[i] / speed if wet and speed > abs(swim_speed[i]) else 1.0
    most = (acceleration[i] if on_ground[i] or wet or climbing[i] else air_acceleration[i]) * dt
    dx = wish_x * pace + drift[0] - velocity[i, 0]
    dz = wish_z * pace + drift[2] - velocity[i, 2]
    gap = sqrt(dx * dx + dz * dz)
    share = most / gap if gap > most else 1.0
    velocity[i, 0] += dx * share
    velocity[i, 2] += dz * share

    before = velocity[i, 1]
    if climbing[i]:
        after = before + min(max(climb - before, -most), most)
    elif wet:
        wish = swim_speed[i] if jump[i] else walk[i, 1] or -SINK * swim_speed[i]
        wish = min(max(wish, -swim_speed[i]), swim_speed[i]) + drift[1]
        after = before + min(max(wish - before, -most), most)
    else:
        if jump[i] and on_ground[i]:
            before = max(before, jump_speed[i])
        after = max(before - gravity[i] * dt, min(before, -max_fall_speed[i]))
    velocity[i, 1] = after
    return float(before + after) / 2  # the mean makes a jump's height exact at any step


@helper
def limited(motion: float, position: float, reach: float) -> float:
    """Keep a motion along one axis within a reach, and within the world."""
    motion = min(max(motion, -reach), reach)
    return min(max(motion, -_EDGE - position), _EDGE - position)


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
) -> int:
    """Push each character out of solids and write the `motion` that it wants.

    A `reach` of 0 holds a row still. Returns the first row that makes no sense, or -1.
    """
    rows, heads, solid, _, _ = world
    width, height, _ = size
    fault = first_fault(position, size, tuning, state)
    if fault >= 0:
        return fault
    for i in range(len(position)):
        if not reach[i]:
            continue
        x, y, z, half = position[i, 0], position[i, 1], position[i, 2], width[i] / 2
        if _is_stuck(world, x, y, z, half, height[i]):
            x, y, z = _nearest_room(world, x, y, z, half, height[i])
            position[i, 0], position[i, 1], position[i, 2] = x, y, z
        cx, cy, cz = floor(x), floor(y + height[i] * WAIST), floor(z)
        row = m.find_row(rows, heads, cx >> 5, cy >> 5, cz >> 5)
        value = m.cell_of(rows[row, m.brick_of(cx, cy, cz)], cx, cy, cz)
        state.in_liquid[i], state.climbing[i] = value != 0 and not solid[value], False
        rise = steer(i, tuning, state, (0.0, 0.0, 0.0), 0.0, dt)
        for a in range(3):
            speed = (rise if a == 1 else state.velocity[i, a]) + state.ground_velocity[i, a]
            motion[i, a] = limited(speed * dt, position[i, a], reach[i])
    return -1


@kernel
def move(
    world: Bricks,
    start: Any,
    size: Sizes,
    state: State,
    chosen: Any,
    motion: Any,
    end: Any,
    landed: Any,
) -> None:
    """Sweep the chosen rows from `start` to `end`, and stop their velocity where blocked."""
    width, height, step_height = size
    _, jump, velocity, _, on_ground, in_liquid, _ = state
    for i in range(len(start)):
        if not chosen[i]:
            continue
        half, tall = width[i] / 2, height[i]
        origin = start[i, 0], start[i, 1], start[i, 2]
        dx, dy, dz = motion[i, 0], motion[i, 1], motion[i, 2]
        at, free = _sweep(world, origin, half, tall, (dx, dy, dz))
        ground = dy < 0 and free[1] != dy
        stopped = free[1] != dy
        footing = ground or in_liquid[i] or (on_ground[i] and dy <= 0)
        if (free[0] != dx or free[2] != dz) and footing and step_height[i] > 0:
            # A swimmer's feet hang below the surface, and the bank is measured from there.
            lift = step_height[i] + (tall / 2 if in_liquid[i] and jump[i] else 0.0)
            lift += free[1] if ground else 0.0
            raised, up = _sweep(world, origin, half, tall, (0.0, lift, 0.0))
            across, ahead = _sweep(world, raised, half, tall, (dx, 0.0, dz))
            if up[1] > 0 and abs(ahead[0]) + abs(ahead[2]) > abs(free[0]) + abs(free[2]) + TOUCH:
                drop = -up[1] - 4 * TOUCH
                at, down = _sweep(world, across, half, tall, (0.0, drop, 0.0))
                free, ground, stopped = ahead, down[1] != drop, True
        for a in range(3):
            end[i, a] = at[a]
            if stopped if a == 1 else free[a] != motion[i, a]:
                velocity[i, a] = 0.0
        landed[i] = ground
