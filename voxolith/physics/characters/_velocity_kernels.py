"""The parts of a step that need no voxels: checking, steering, and leaving moving ground."""

from math import floor, inf, sqrt
from typing import Any

from tecs.support.jit import helper, kernel

from ...world import CHUNK, LIMIT
from ._columns import Outcome, Sizes, Stance, State, Tuning, Work
from ._components import LARGEST, LOWEST_CROUCH
from ._rules import SINK, TOUCH

_EDGE = float(LIMIT - 4 * LARGEST)


@helper
def _is_sound(position: Any, size: Sizes, stance: Stance, tuning: Tuning, state: State) -> bool:
    """Return whether every row makes sense, and so is safe for the other kernels."""
    (width, _, step_height), (height, crouch_scale, _, _) = size, stance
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
def find_reach(size: Sizes, state: State, work: Work, dt: float) -> None:
    """Fill in the work's `reach` and `boxes`, for a world that may not be all there."""
    position, reach, boxes = work.start, work.reach, work.boxes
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
def begin(
    position: Any, size: Sizes, stance: Stance, tuning: Tuning, state: State, work: Work
) -> tuple[bool, bool]:
    """Set up a step. Returns whether every row makes sense, and whether any of them crouches.

    If one makes no sense, nothing is written. Until one crouches, `size` has standing heights.
    """
    if not _is_sound(position, size, stance, tuning, state):
        return False, False
    crouches = False
    for i in range(len(position)):
        for a in range(3):
            work.start[i, a] = position[i, a]
            work.wanted[i, a] = work.ground_velocity[i, a] = 0.0
        size.height[i], work.reach[i] = stance.height[i], inf
        state.crouching[i] |= stance.crouch[i]
        crouches |= state.crouching[i]
    return True, crouches


@kernel
def set_off(state: State, work: Work, outcome: Outcome) -> None:
    """Say who moves and who walks, once they have accelerated."""
    for i in range(len(work.start)):
        work.moving[i] = work.reach[i] > 0
        is_held = state.in_liquid[i] | state.climbing[i] | state.flying[i]
        is_pressing = state.on_ground[i] & (state.velocity[i, 1] < 0)
        work.walking[i] = work.moving[i] & is_pressing & ~is_held
        outcome.landed[i] = outcome.supported[i] = state.on_ground[i]
        for a in range(3):
            outcome.end[i, a] = work.start[i, a]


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
def finish(position: Any, stance: Stance, state: State, work: Work, outcome: Outcome) -> bool:
    """Write the end of a step into the characters. Returns whether any has moved."""
    has_moved = False
    for i in range(len(position)):
        state.jump[i], stance.waiting[i] = False, not work.moving[i]
        if outcome.landed[i]:
            for a in range(3):
                state.takeoff_velocity[i, a] = 0.0
        elif work.moving[i]:
            _keep_speed(i, state, work.start, work.wanted, outcome.end)
        state.on_ground[i] = outcome.landed[i]
        for a in range(3):
            state.ground_velocity[i, a] = work.ground_velocity[i, a]
            has_moved |= position[i, a] != outcome.end[i, a]
            position[i, a] = outcome.end[i, a]
    return has_moved
