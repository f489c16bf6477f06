"""The parts of a step that need no voxels: checking, steering, and leaving moving ground."""

from math import floor, inf, sqrt
from typing import Any

from tecs.support.jit import helper, kernel

from ...world import CHUNK, LIMIT
from ._columns import Outcome, Sizes, State, Tuning
from ._components import LARGEST, LOWEST_CROUCH
from ._rules import SINK, TOUCH

_EDGE = float(LIMIT - 4 * LARGEST)


@kernel
def is_sound(position: Any, size: Sizes, crouch_scale: Any, tuning: Tuning, state: State) -> bool:
    """Return whether every row makes sense, and so is safe for the other kernels."""
    width, height, step_height = size
    for i in range(len(position)):
        total = tuning.gravity[i] + tuning.jump_speed[i] + tuning.swim_speed[i] + 0.0
        for a in range(3):
            total += state.walk[i, a] + state.velocity[i, a] + state.ground_velocity[i, a]
            total += state.takeoff_velocity[i, a]
            total += 0.0 if abs(position[i, a]) <= _EDGE + LARGEST else inf
        sized = 1e-3 <= width[i] <= LARGEST and 1e-3 <= height[i] <= LARGEST
        sized &= (0 <= step_height[i] <= LARGEST) & (LOWEST_CROUCH <= crouch_scale[i] <= 1)
        rates = (tuning.acceleration[i] >= 0) & (tuning.air_acceleration[i] >= 0)
        rates &= (tuning.max_fall_speed[i] >= 0) & (0 <= tuning.crouch_pace[i] < inf)
        rates &= (0 <= tuning.climb_speed[i] < inf) & (0 <= tuning.drift_speed[i] < inf)
        if not (abs(total) < inf and sized and rates):
            return False
    return True


@helper
def _chunk_at(place: float) -> int:
    return floor(min(max(place, -LIMIT), LIMIT - 1) / CHUNK)


@kernel
def find_reach(position: Any, size: Sizes, state: State, dt: float, reach: Any, boxes: Any) -> None:
    """Say how far each row may go on an axis, and give it the box of chunks that it could touch.

    The last of `boxes` is one more, round all of the others.
    """
    whole = boxes[len(position)]
    for a in range(3):
        whole[a], whole[3 + a] = LIMIT, -LIMIT
    for i in range(len(position)):
        speed = 0.0
        for a in range(3):
            carried = state.ground_velocity[i, a] + state.takeoff_velocity[i, a]
            speed = max(speed, abs(state.velocity[i, a]) + abs(state.walk[i, a]) + abs(carried))
        reach[i] = min(speed * dt + 1, CHUNK)
        margin, half = reach[i] + size.step_height[i], size.width[i] / 2
        for a in range(3):
            below, above = (0.0, size.height[i]) if a == 1 else (half, half)
            boxes[i, a] = _chunk_at(position[i, a] - below - margin)
            boxes[i, 3 + a] = _chunk_at(position[i, a] + above + margin) + 1
            whole[a], whole[3 + a] = min(whole[a], boxes[i, a]), max(whole[3 + a], boxes[i, 3 + a])


@kernel
def share_boxes(boxes: Any, table: Any, which: Any) -> int:
    """Move the distinct boxes to the front, say `which` each row has, and return their number.

    `table` is zeros, and longer than `which`.
    """
    count = 0
    for i in range(len(which)):
        slot = 0
        for a in range(6):
            slot = (slot * 8191 + boxes[i, a]) % len(table)
        while table[slot]:
            differs = 0
            for a in range(6):
                differs |= boxes[table[slot] - 1, a] ^ boxes[i, a]
            if not differs:
                break
            slot = (slot + 1) % len(table)
        if not table[slot]:
            for a in range(6):
                boxes[count, a] = boxes[i, a]
            count += 1
            table[slot] = count
        which[i] = table[slot] - 1
    return count


@helper
def _fly(i: int, tuning: Tuning, state: State, dt: float) -> float:
    walk, velocity, before = state.walk, state.velocity, state.velocity[i, 1]
    dx, dy, dz = walk[i, 0] - velocity[i, 0], walk[i, 1] - before, walk[i, 2] - velocity[i, 2]
    gap, most = sqrt(dx * dx + dy * dy + dz * dz), tuning.acceleration[i] * dt
    share = most / gap if gap > most else 1.0
    velocity[i, 0] += dx * share
    velocity[i, 1] += dy * share
    velocity[i, 2] += dz * share
    return float(before + velocity[i, 1]) / 2


@helper
def steer(i: int, tuning: Tuning, state: State, drift: Any, climb: float, dt: float) -> float:
    """Bring a row's velocity towards what it wants. Returns its mean upward speed in the step.

    `drift` is the velocity of the current, and `climb` the speed that it wants if it is climbing.
    """
    if state.flying[i]:
        return _fly(i, tuning, state, dt)
    walk, velocity, swim_speed = state.walk, state.velocity, tuning.swim_speed[i]
    wet, climbing, on_ground = state.in_liquid[i], state.climbing[i], state.on_ground[i]
    wish_x, wish_z = walk[i, 0], walk[i, 2]
    speed = sqrt(wish_x * wish_x + wish_z * wish_z)
    pace = swim_speed / speed if wet and speed > abs(swim_speed) else 1.0
    if state.crouching[i] and not wet:
        pace = tuning.crouch_pace[i]
    held = on_ground or wet or climbing
    most = (tuning.acceleration[i] if held else tuning.air_acceleration[i]) * dt
    dx = wish_x * pace + drift[0] - velocity[i, 0]
    dz = wish_z * pace + drift[2] - velocity[i, 2]
    gap = sqrt(dx * dx + dz * dz)
    share = most / gap if gap > most else 1.0
    velocity[i, 0] += dx * share
    velocity[i, 2] += dz * share

    before = velocity[i, 1]
    if climbing:
        after = before + min(max(climb - before, -most), most)
    elif wet:
        wish = swim_speed if state.jump[i] else walk[i, 1] or -SINK * swim_speed
        wish = min(max(wish, -swim_speed), swim_speed) + drift[1]
        after = before + min(max(wish - before, -most), most)
    else:
        if state.jump[i] and on_ground:
            before = max(before, tuning.jump_speed[i])
        after = max(before - tuning.gravity[i] * dt, min(before, -tuning.max_fall_speed[i]))
    velocity[i, 1] = after
    return float(before + after) / 2  # the mean makes a jump's height exact at any step


@helper
def write_motion(
    i: int, position: Any, state: State, rise: float, reach: float, dt: float, motion: Any
) -> None:
    """Write how far a row wants to go: within its reach on each axis, and within the world."""
    for a in range(3):
        carried = state.ground_velocity[i, a] + state.takeoff_velocity[i, a]
        wanted = ((rise if a == 1 else state.velocity[i, a]) + carried) * dt
        wanted = min(max(wanted, -reach), reach)
        motion[i, a] = min(max(wanted, -_EDGE - position[i, a]), _EDGE - position[i, a])


@helper
def _keep_speed(i: int, state: State, start: Any, wanted: Any, end: Any) -> None:
    """Have a row that is off the ground keep the speed of what it last stood on."""
    velocity, left, kept = state.velocity, state.ground_velocity, state.takeoff_velocity
    if state.on_ground[i]:
        kept[i, 0], kept[i, 2] = left[i, 0], left[i, 2]
        if left[i, 1] > 0 or velocity[i, 1] <= 0:  # a sinking lift takes nothing from a jump
            velocity[i, 1] += left[i, 1]
    for a in range(3):
        short = wanted[i, a] - (end[i, a] - start[i, a])
        if abs(short) > TOUCH and short * kept[i, a] > 0:
            kept[i, a] = 0.0
        elif state.in_liquid[i] or state.climbing[i] or state.flying[i]:
            velocity[i, a] += kept[i, a]  # from where its own steering takes it away
            kept[i, a] = 0.0


@kernel
def finish(
    state: State,
    start: Any,
    wanted: Any,
    outcome: Outcome,
    ground_velocity: Any,
    moving: Any,
    waiting: Any,
) -> None:
    """Write the end of a step into the characters."""
    for i in range(len(start)):
        state.jump[i], waiting[i] = False, not moving[i]
        if outcome.landed[i]:
            for a in range(3):
                state.takeoff_velocity[i, a] = 0.0
        elif moving[i]:
            _keep_speed(i, state, start, wanted, outcome.end)
        state.on_ground[i] = outcome.landed[i]
        for a in range(3):
            state.ground_velocity[i, a] = ground_velocity[i, a]
