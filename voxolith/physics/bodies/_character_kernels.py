"""One step of characters among colliders, after the voxels have had their say.

A character's box, less a strip at the feet, goes up, across and then down onto whatever is below.
So it walks up slopes, and over anything that is lower than the strip.
"""

from math import inf
from typing import Any, NamedTuple

from tecs.support.jit import helper, kernel

from ..characters import TOUCH, Floors, Outcome, Sizes
from ..spatial import DYNAMIC, Colliders
from ..spatial.kernels import (
    ZERO,
    Vector,
    absolute,
    add,
    along,
    dot,
    interacts,
    next_near,
    store,
    sub,
    vector_at,
)
from ._character_cast_kernels import (
    LEAST_FLOOR,
    Probe,
    Touch,
    drop_to_floor,
    first_touch,
    headroom,
    inside_of,
    level_of,
    slide,
    way_out,
)

_SKIN = 1e-3
_STRIP = 0.2  # of its height: what it walks up at any time, without trying to push
_SNAP = 0.15  # how far it follows a body that sinks from under it


class Walkers(NamedTuple):
    """A row for each character."""

    start: Any
    size: Sizes
    layers: Any
    masks: Any


class Steering(NamedTuple):
    walking: Any  # its weight was on the ground as the step began
    walk: Any
    velocity: Any


class Loads(NamedTuple):
    """A row for each collider, and what it takes to push one."""

    mass: Any
    friction: Any
    velocity: Any
    pushed: Any
    gravity: float
    force: float
    dt: float


class Limits(NamedTuple):
    """A row for each character: what the colliders make of its step."""

    motion: Any
    changed: Any
    floor: Any  # the collider that it stands on, or -1
    climbed: Any  # it stepped up onto one


@helper
def _upper_box(walkers: Walkers, i: int, feet: Vector, height: float) -> tuple[Probe, Vector]:
    """Return a character's box without the strip, and its center."""
    width, strip = walkers.size.width[i], walkers.size.height[i] * _STRIP
    skin = min(_SKIN, width / 4, strip)
    half = width / 2 - skin, (height - strip - skin) / 2, width / 2 - skin
    probe = Probe(half, skin, walkers.layers[i], walkers.masks[i])
    return probe, add(feet, (0.0, strip + half[1], 0.0))


@kernel
def find_near(colliders: Colliders, walkers: Walkers, end: Any, moving: Any, near: Any) -> int:
    """List the characters whose step comes near a collider that they meet. Returns how many."""
    count, size = 0, walkers.size
    for i in range(len(end)):
        start, half = vector_at(walkers.start, i, 0), size.width[i] / 2
        way = sub(vector_at(end, i, 0), start)
        middle = add(along(start, way, 0.5), (0.0, size.height[i] / 2, 0.0))
        reach = along((half, size.height[i] / 2 + _SNAP, half), absolute(way), 0.5)
        node = 0
        while moving[i]:
            node, row = next_near(colliders, sub(middle, reach), add(middle, reach), node)
            if row < 0:
                break
            if interacts(colliders, row, walkers.layers[i], walkers.masks[i]):
                near[count] = i
                count += 1
                break
    return count


@helper
def _push(colliders: Colliders, loads: Loads, touch: Touch, walk: Vector) -> bool:
    """Push a body towards walking speed. Returns whether it is light enough to move."""
    row, wall = touch.row, level_of(touch.normal)
    if colliders.motion[row] != DYNAMIC or not loads.mass[row] > 0:
        return False
    velocity = vector_at(loads.velocity, row, 0)
    gain = min(dot(sub(velocity, walk), wall), loads.force * loads.dt / loads.mass[row])
    if gain > 0:
        store(loads.velocity, row, 0, along(velocity, wall, -gain))
        loads.pushed[row] = True
    return bool(loads.mass[row] * loads.friction[row] * loads.gravity < loads.force)


@helper
def _turn_aside(velocity: Any, i: int, away: Vector) -> None:
    """Take from a velocity the level part that goes against a direction."""
    own, wall = vector_at(velocity, i, 0), level_of(away)
    store(velocity, i, 0, along(own, wall, -min(dot(own, wall), 0.0)))


@helper
def _step_up(
    colliders: Colliders, probe: Probe, center: Vector, across: Vector, rise: float
) -> tuple[Vector, Touch]:
    """Return how far a box gets across from higher up, with the rise that there was room for."""
    up = 0.0, headroom(colliders, probe, center, rise), 0.0
    free, touch = slide(colliders, probe, add(center, up), across)
    return add(up, free), touch


@helper
def _get_free(colliders: Colliders, probe: Probe, center: Vector, velocity: Any, i: int) -> Vector:
    """Return the shift out of a body that has moved into a box. One from above passes through."""
    row = inside_of(colliders, probe, center)
    if row < 0:
        return ZERO
    shift = way_out(colliders, probe, center, row)
    if shift[1] < 0:
        velocity[i, 1] = min(velocity[i, 1], 0.0)
        return ZERO
    if shift[1] > 0:
        return shift
    _turn_aside(velocity, i, shift)
    free: Vector = slide(colliders, probe, center, shift)[0]
    return free


@kernel
def _land(
    colliders: Colliders,
    probe: Probe,
    center: Vector,
    shift: Vector,
    strip: float,
    level: float,
    further: float,
) -> tuple[Vector, int, float]:
    """Put the feet of a shifted box at a `level`, or on a floor that is not much `further` down.

    Returns the whole motion, the floor's row or -1, and how much headroom it lacks there.
    """
    above = add(center, shift)
    down, floor = drop_to_floor(colliders, probe, above, shift[1] + strip - level + further)
    cramp = 0.0
    if floor >= 0:
        rise = strip + down[1]
        if rise > TOUCH:
            cramp = rise - headroom(colliders, probe, add(above, (down[0], 0.0, down[2])), rise)
        level = shift[1] + rise - cramp
        level = level if abs(level) > TOUCH else 0.0  # so that one at rest stays exactly put
    motion = shift[0] + down[0], level, shift[2] + down[2]
    if down[0] or down[2]:  # its feet slipped aside, and its head may have no room there
        wall = inside_of(colliders, probe, add(center, motion))
        if wall >= 0:
            return shift, wall, strip
    return motion, floor, cramp


@kernel
def limit(
    colliders: Colliders,
    loads: Loads,
    walkers: Walkers,
    steering: Steering,
    near: Any,
    outcome: Outcome,
    limits: Limits,
) -> None:
    """Work out the `limits` of the `near` rows. It also writes their velocity and footing."""
    size, velocity = walkers.size, steering.velocity
    for i in near:
        wanted, strip = vector_at(limits.motion, i, 0), size.height[i] * _STRIP
        probe, center = _upper_box(walkers, i, vector_at(walkers.start, i, 0), size.height[i])
        across, level = (wanted[0], 0.0, wanted[2]), wanted[1]  # `level` is where the feet are due
        if level > 0:
            level = headroom(colliders, probe, center, level)
            if level < wanted[1]:
                velocity[i, 1] = min(velocity[i, 1], 0.0)
        shift = 0.0, max(level, 0.0), 0.0
        free, touch = slide(colliders, probe, add(center, shift), across)
        if touch.row >= 0 and not _push(colliders, loads, touch, vector_at(steering.walk, i, 0)):
            rise = size.step_height[i] + probe.skin - strip
            if rise > 0 and (steering.walking[i] or outcome.landed[i]):
                over, above = _step_up(colliders, probe, add(center, shift), across, rise)
                if dot(over, across) > dot(free, across) + TOUCH * TOUCH:
                    free, touch, limits.climbed[i] = over, above, True
        if touch.row >= 0:
            _turn_aside(velocity, i, touch.normal)
        shift = add(shift, free)
        shift = add(shift, _get_free(colliders, probe, add(center, shift), velocity, i))
        follows = steering.walking[i] and not outcome.landed[i]
        further = _SNAP if follows else probe.skin if velocity[i, 1] <= 0 else 0.0
        motion, floor, cramp = _land(colliders, probe, center, shift, strip, level, further)
        if cramp > TOUCH:  # between a floor and a ceiling: stay, unless that is no better
            upright = 0.0, max(level, 0.0), 0.0
            stay, under, less = _land(colliders, probe, center, upright, strip, level, further)
            if less < cramp - TOUCH:
                motion, floor = stay, under
        if motion[0] != shift[0] or motion[2] != shift[2]:
            _turn_aside(velocity, i, sub(motion, shift))
        if motion != wanted:
            store(limits.motion, i, 0, motion)
            limits.changed[i], outcome.supported[i] = True, False
        if floor >= 0 and velocity[i, 1] <= 0:
            outcome.landed[i] = outcome.supported[i] = True
            limits.floor[i], velocity[i, 1] = floor, 0.0


@kernel
def raise_floors(
    colliders: Colliders, walkers: Walkers, rows: Any, depths: Any, floors: Floors, found: Any
) -> None:
    """Put in the colliders that are above the voxels' floors, and their rows in `found`."""
    for n in range(len(rows)):
        i, feet = rows[n], vector_at(floors.places, n, 0)
        height = walkers.size.height[i]
        probe, center = _upper_box(walkers, i, feet, height)
        depth = height * _STRIP + min(depths[n], feet[1] - floors.heights[n])
        touch = first_touch(colliders, probe, center, (0.0, -depth, 0.0))
        steep = touch.row >= 0 and touch.normal[1] < LEAST_FLOOR
        if steep or inside_of(colliders, probe, center) >= 0:
            floors.heights[n] = -inf
        elif touch.row >= 0:
            rise = height * _STRIP - depth * touch.share
            floors.heights[n] = max(
                floors.heights[n], feet[1] + (rise if abs(rise) > TOUCH else 0.0)
            )
            found[n] = touch.row


@kernel
def overlap(colliders: Colliders, walkers: Walkers, rows: Any, heights: Any, inside: Any) -> None:
    for n in range(len(rows)):
        feet = vector_at(walkers.start, rows[n], 0)
        probe, center = _upper_box(walkers, rows[n], feet, heights[n])
        inside[n] = inside_of(colliders, probe, center) >= 0
