"""One fixed step for characters in a world with blocks: `_kernels`, by boxes instead of cells."""

from math import floor, inf, sqrt
from typing import Any

from tecs.support.jit import helper, kernel

from ...world.block_kernels import sweep_shapes
from .._components import Point
from ._columns import BlockWorld, Outcome, Sizes, State, Tuning
from ._contact_kernels import _overlap, _surroundings, box_at, is_submerged, stuck_in
from ._kernels import NEARBY, below, shifted
from ._rules import RAILING, SINK, TOUCH, WAIST
from ._velocity_kernels import steer, write_motion

_FEEL = 0.01  # cells ahead at which it feels what it walks against
_STEEP = 0.8  # `walk`'s y over its level speed, past which it means up or down and not ahead


@helper
def _moved(at: Point, axis: int, to: float) -> Point:
    return to if axis == 0 else at[0], to if axis == 1 else at[1], to if axis == 2 else at[2]


@helper
def _clear_of(met: Any, at: Point, half: float, height: float, axis: int, upwards: bool) -> Point:
    """Return the place, up or down an axis, at which a character just touches an `Overlap`."""
    if upwards:
        return _moved(at, axis, 0.0 - below(-met.hi[axis], 0.0 if axis == 1 else half))
    return _moved(at, axis, below(met.lo[axis], height if axis == 1 else half))


@helper
def _nearest_room(world: BlockWorld, at: Point, half: float, height: float) -> Point:
    """Try past the boxes along each axis, then whole cells away, and then straight up."""
    (x, y, z), best, room, side = at, inf, at, 2 * NEARBY + 1
    for n in range(-6, side**3):
        place, axis = at, n % 3
        if n >= 0:
            place = (
                shifted(x, half, half, n % side - NEARBY),
                shifted(y, 0.0, height, n // side % side - NEARBY),
                shifted(z, half, half, n // side // side - NEARBY),
            )
        while True:
            rise = place[1] - y
            cost = (place[0] - x) ** 2 + (place[2] - z) ** 2 + rise**2 * (1.0 if rise > 0 else 4.0)
            if cost >= best or (n < 0 and abs(place[axis] - at[axis]) > NEARBY):
                break
            met = stuck_in(world, place, half, height)
            if not met.found:
                best, room = cost, place
            if not met.found or n >= 0:
                break
            place = _clear_of(met, place, half, height, axis, n < -3)
    while best == inf:
        room = x, floor(room[1]) + 1.0, z
        if not stuck_in(world, room, half, height).found:
            break
    return room


@kernel
def _sweep(world: BlockWorld, at: Point, half: float, height: float, motion: Point) -> Any:
    """Return where the box ends, the part of the motion that was free, and if it is on a floor."""
    lo, hi = box_at(at, half, height, 0.0)
    rows, heads, _, spans, moves = world.bricks
    free = sweep_shapes(rows, heads, world.shapes, lo, hi, motion, spans, moves)
    at = at[0] + free[0], at[1] + free[1], at[2] + free[2]
    floored = False
    for axis in range(3):  # put a face that was stopped exactly on what stopped it
        if free[axis] != motion[axis]:
            backwards = motion[axis] < 0
            pressed = _moved(at, axis, at[axis] + (-2 * TOUCH if backwards else 2 * TOUCH))
            met = stuck_in(world, pressed, half, height)
            exact = _clear_of(met, at, half, height, axis, backwards) if met.found else at
            if abs(exact[axis] - at[axis]) < TOUCH:
                at = exact
            floored |= met.found and backwards and axis == 1
    return at, free, floored


@helper
def _climb_wish(
    world: BlockWorld, at: Point, half: float, height: float, state: State, i: int
) -> float:
    """Return the upward speed that a character by a ladder asks for: inf for its most."""
    if state.jump[i]:
        return inf
    x, y, z = state.walk[i, 0], state.walk[i, 1], state.walk[i, 2]
    level = sqrt(x * x + z * z)
    if level and y >= -_STEEP * level:
        for axis in range(0, 3, 2):  # walking against it climbs, and brushing along it does not
            way = state.walk[i, axis] / level
            ahead = _moved(at, axis, at[axis] + _FEEL * way)
            if abs(way) >= 0.5 and stuck_in(world, ahead, half, height).found:
                return inf
    return float(y) if abs(y) > _STEEP * level else 0.0


@kernel
def accelerate(
    world: BlockWorld,
    position: Any,
    size: Sizes,
    tuning: Tuning,
    state: State,
    reach: Any,
    motion: Any,
    dt: float,
) -> None:
    """As `_kernels.accelerate`, with ladders, the levels of liquids and their currents."""
    for i in range(len(position)):
        if not reach[i]:
            continue
        at = position[i, 0], position[i, 1], position[i, 2]
        half, height = size.width[i] / 2, size.height[i]
        if stuck_in(world, at, half, height).found:
            at = _nearest_room(world, at, half, height)
            position[i, 0], position[i, 1], position[i, 2] = at
        state.in_liquid[i] = wet = is_submerged(world, at[0], at[1] + height * WAIST, at[2])
        ladder, (x, y, z) = _surroundings(world, at, half, height)
        climb, most, holds = 0.0, float(tuning.climb_speed[i]), False
        if ladder and most and not state.flying[i]:
            wish = _climb_wish(world, at, half, height, state, i)
            climb = min(max(wish or -SINK * most, -most), most)
            holds = wish > 0 or not (wet or state.on_ground[i])
        state.climbing[i] = holds
        drift = 0.0 if holds else float(tuning.drift_speed[i])
        rise = steer(i, tuning, state, (x * drift, y * drift, z * drift), climb, dt)
        write_motion(i, position, state, rise, reach[i], dt, motion)


@helper
def _step_up(
    world: BlockWorld, origin: Point, half: float, height: float, motion: Point, lift: float
) -> Any:
    """Return the raised place that gets furthest, and the level motion that is free from it.

    It tries the ledges from the lowest up, since there may be headroom for a slab and no more.
    """
    (x, feet, z), (dx, _, dz) = origin, motion
    west, east = x + min(dx, 0.0) - half + TOUCH, x + max(dx, 0.0) + half - TOUCH
    north, south = z + min(dz, 0.0) - half + TOUCH, z + max(dz, 0.0) + half - TOUCH
    best, furthest, level, limit = origin, (0.0, 0.0, 0.0), feet, feet + lift + TOUCH
    while level < limit and (furthest[0] != dx or furthest[2] != dz):
        met = _overlap(world, (west, level + TOUCH, north), (east, limit, south))
        level = met.ledge
        if (met.railing - feet) * RAILING <= lift + TOUCH:
            level = min(level, met.railing)
        if level > limit or stuck_in(world, origin, half, height + level - feet).found:
            break
        across, ahead, _ = _sweep(world, (x, level, z), half, height, (dx, 0.0, dz))
        if abs(ahead[0]) + abs(ahead[2]) > abs(furthest[0]) + abs(furthest[2]):
            best, furthest = across, ahead
    return best, furthest


@helper
def _is_adrift(
    world: BlockWorld, at: Point, half: float, height: float, state: State, i: int
) -> bool:
    """Return whether a character stands idle in a current."""
    if state.walk[i, 0] or state.walk[i, 2] or state.jump[i]:
        return False
    x, _, z = _surroundings(world, at, half, height)[1]
    return x != 0 or z != 0


@kernel
def move(
    world: BlockWorld, start: Any, size: Sizes, state: State, chosen: Any, motion: Any, out: Outcome
) -> None:
    """Sweep the chosen rows from `start`, and stop their velocity where they are blocked."""
    width, height, step_height = size
    jump, on_ground, climbing = state.jump, state.on_ground, state.climbing
    for i in range(len(start)):
        if not chosen[i]:
            continue
        half, tall = width[i] / 2, height[i]
        origin = start[i, 0], start[i, 1], start[i, 2]
        dx, dy, dz = wanted = motion[i, 0], motion[i, 1], motion[i, 2]
        at, free, floored = _sweep(world, origin, half, tall, wanted)
        ground = dy < 0 and free[1] != dy
        stopped = free[1] != dy
        if (free[0] != dx or free[2] != dz) and step_height[i] > 0:
            # The top of a ladder is a footing too, for a wall that ends a step above it.
            topped = climbing[i] and dy > 0 and not _surroundings(world, at, half, tall)[0]
            swimming = state.in_liquid[i] and not (climbing[i] or state.flying[i])
            footing = ground or topped or swimming or (on_ground[i] and dy <= 0)
            # A current lifts nobody up a ledge, or another could wash them off it again, for ever.
            if footing and not _is_adrift(world, origin, half, tall, state, i):
                lift = step_height[i] + (tall / 2 if swimming and jump[i] else 0.0)
                lift += free[1] if ground or topped else 0.0
                across, ahead = _step_up(world, origin, half, tall, wanted, lift)
                if abs(ahead[0]) + abs(ahead[2]) > abs(free[0]) + abs(free[2]) + TOUCH:
                    drop = origin[1] - across[1] - 4 * TOUCH
                    at, down, floored = _sweep(world, across, half, tall, (0.0, drop, 0.0))
                    free, ground, stopped = ahead, down[1] != drop, True
        for a in range(3):
            out.end[i, a] = at[a]
            if stopped if a == 1 else free[a] != motion[i, a]:
                state.velocity[i, a] = 0.0
        out.landed[i], out.supported[i] = ground, floored


@kernel
def find_floors(
    world: BlockWorld, places: Any, width: Any, height: Any, motion: Any, floors: Any
) -> None:
    """Move boxes by the level part of `motion`, and find the floor within its downward part.

    `floors` gets the height of each, or -inf.
    """
    for i in range(len(places)):
        half, at = width[i] / 2, (places[i, 0], places[i, 1], places[i, 2])
        at, _, _ = _sweep(world, at, half, height[i], (motion[i, 0], 0.0, motion[i, 2]))
        low, free, _ = _sweep(world, at, half, height[i], (0.0, motion[i, 1], 0.0))
        places[i, 0], places[i, 2] = at[0], at[2]
        floors[i] = low[1] if free[1] != motion[i, 1] else -inf


@kernel
def survey(world: BlockWorld, places: Any, width: Any, height: Any, stuck: Any, wet: Any) -> None:
    """Say which boxes are inside a solid, and which are in a liquid up to the waist."""
    for i in range(len(places)):
        x, y, z = places[i, 0], places[i, 1], places[i, 2]
        stuck[i] = stuck_in(world, (x, y, z), width[i] / 2, height[i]).found
        wet[i] = is_submerged(world, x, y + height[i] * WAIST, z)
