"""Births, motion and bounces, and gathering particles for the picture.

A particle's random numbers are a hash of its emitter's seed and its place in that emitter's order
of births, so nothing else that happens can change them.
"""

import math
from typing import Any

import numpy as np

from ...support.jit import fast_kernel, helper, kernel
from . import _layout as at
from ._emitter import MAX_KEYS
from ._layout import DEPTH_BUCKETS, SAME_TIME, Camera, Flight, Rows, Sources

_LONGEST_MOVE = 0.9  # along an axis in one step, so that no wall of one unit is passed
_INSTANT = 1e-300  # the delay of a burst, so that its age too is below zero until a step
_SPIN_KEPT = 0.6  # at a bounce
_LONGEST_TRAIL = 16.0  # an emitter that moves further in one step was put there
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# The bits of a float32 rise with its value. These map depths from 1/256 to 2**24 onto the buckets.
_DEPTH_SHIFT, _NEAREST_DEPTH = 12, (127 - 8) << 11


@helper
def _mixed(bits: Any) -> Any:
    """The output function of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def _random(stream: Any, which: int) -> float:
    return np.int64(_mixed(stream + np.uint64(which) * _GOLDEN) >> np.uint64(40)) / (1 << 24)


@helper
def _between(span: Any, share: float) -> float:
    return span[0] + (span[1] - span[0]) * share


@helper
def _in_cone(cone: float, height: float, turn: float) -> tuple[float, float, float]:
    """Return a unit vector about the first axis. Even shares spread evenly over the cap."""
    along = 1 - cone * height
    across = math.sqrt(max(1 - along * along, 0.0))
    return along, across * math.cos(turn * 2 * math.pi), across * math.sin(turn * 2 * math.pi)


@helper
def _rotated(q: Any, x: float, y: float, z: float) -> tuple[float, float, float]:
    scale = 2 / max(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3], 1e-30)
    tx = scale * (q[1] * z - q[2] * y)
    ty = scale * (q[2] * x - q[0] * z)
    tz = scale * (q[0] * y - q[1] * x)
    return (
        x + q[3] * tx + q[1] * tz - q[2] * ty,
        y + q[3] * ty + q[2] * tx - q[0] * tz,
        z + q[3] * tz + q[0] * ty - q[1] * tx,
    )


@helper
def _bear(rows: Rows, row: int, style: Any, rotation: Any, stream: Any) -> None:
    """Fill a new row, but for its age and style. The position is relative to the emitter."""
    x = style.box[0] * (_random(stream, 1) - 0.5)
    y = style.box[1] * (_random(stream, 2) - 0.5)
    z = style.box[2] * (_random(stream, 3) - 0.5)
    if style.radius:
        reach = style.radius * _random(stream, 4) ** (1 / 3)
        a, b, c = _in_cone(2.0, _random(stream, 5), _random(stream, 6))
        x, y, z = x + a * reach, y + b * reach, z + c * reach
    offset = _rotated(rotation, x, y, z)
    a, b, c = _in_cone(style.cone, _random(stream, 7), _random(stream, 8))
    axes = style.axes
    way = _rotated(
        rotation,
        a * axes[0, 0] + b * axes[1, 0] + c * axes[2, 0],
        a * axes[0, 1] + b * axes[1, 1] + c * axes[2, 1],
        a * axes[0, 2] + b * axes[1, 2] + c * axes[2, 2],
    )
    speed = _between(style.speed, _random(stream, 9))
    for axis in range(3):
        rows.position[row, axis] = offset[axis]
        rows.velocity[row, axis] = way[axis] * speed
        rows.moved[row, axis] = 0
    spin = _between(style.spin, _random(stream, 10))
    rows.spin[row, 0] = spin
    rows.angle[row] = _random(stream, 11) * 2 * math.pi if spin else 0.0
    rows.life[row] = _between(style.life, _random(stream, 12))
    rows.size[row] = _between(style.size, _random(stream, 13))
    rows.random[row] = _random(stream, 14)


@kernel
def count_due(styles: Any, sources: Sources, dt: float) -> int:
    """Return a number of births that the next step will not exceed."""
    total = 0
    for i in range(len(sources.style)):
        style = styles[sources.style[i]]
        if sources.key[i] != style.key:
            total += style.burst
        total += int(style.rate * dt) + 2
    return total


@kernel
def emit(styles: Any, sources: Sources, dt: float, rows: Rows, count: int, limit: int) -> int:
    """Add the births of one step, up to `limit` rows. Returns the count that there would be.

    One that is born within the step has an age below zero, and lies where its emitter then was.
    """
    for i in range(len(sources.style)):
        style = styles[sources.style[i]]
        here, last = sources.position[i], sources.last_position[i]
        rotation = sources.rotation[i]
        turn = rotation[0] + rotation[1] + rotation[2] + rotation[3]
        if not math.isfinite(here[0] + here[1] + here[2] + turn):
            continue
        burst = 0
        if sources.key[i] != style.key:
            sources.key[i], sources.age[i], burst = style.key, 0.0, style.burst
        jump = abs(here[0] - last[0]) + abs(here[1] - last[1]) + abs(here[2] - last[2])
        owed = sources.owed[i] if 0 <= sources.owed[i] < 1 else 0.0
        left = style.duration - sources.age[i]
        due = owed + style.rate * (min(dt, left) if left > 0 else 0.0)
        streamed = int(due + SAME_TIME)
        seed = _mixed(np.uint64(sources.identity[i])) if style.seed < 0 else np.uint64(style.seed)
        seed = _mixed(seed + _GOLDEN)
        for n in range(min(burst + streamed, limit - count)):
            row = count + n
            _bear(rows, row, style, rotation, _mixed(seed + np.uint64(sources.born[i] + n)))
            delay, back = _INSTANT, 0.0
            if n >= burst:
                delay = min((n - burst + 1 - owed) / style.rate, dt)
                back = 1 - delay / dt
            rows.age[row], rows.style[row] = -delay, sources.style[i]
            for axis in range(3):
                rows.position[row, axis] += here[axis]
                if jump < _LONGEST_TRAIL:
                    rows.position[row, axis] += (last[axis] - here[axis]) * back
        count += burst + streamed
        sources.born[i] += burst + streamed
        sources.owed[i] = max(due - streamed, 0.0)
        sources.age[i] += dt
        for axis in range(3):
            last[axis] = here[axis]
    return count


@helper
def _glide(drag: float, seconds: float) -> tuple[float, float, float]:
    """Return the share of velocity that is kept, and its first and second integrals over time."""
    x = drag * seconds
    if x < 1e-4:
        return 1 - x, seconds * (1 - x / 2), seconds * seconds * (0.5 - x / 6)
    lost = -math.expm1(-x)
    return 1 - lost, lost / drag, (seconds - lost / drag) / drag


@helper
def _size_at(style: Any, through: Any) -> float:
    place = np.float32(through) * style.size_spans
    key = np.uint64(np.int32(place) & (MAX_KEYS - 1))  # in range, whatever a file has held
    return style.size_lines[key, 0] + style.size_lines[key, 1] * place


@kernel
def remove_dead(rows: Rows, count: int) -> int:
    """Fill the rows of those whose life is over from the end. Returns the new count."""
    for row in range(count - 1, -1, -1):
        if rows.age[row] < rows.life[row] - SAME_TIME:
            continue
        count -= 1
        for axis in range(3):
            rows.position[row, axis] = rows.position[count, axis]
            rows.velocity[row, axis] = rows.velocity[count, axis]
            rows.moved[row, axis] = rows.moved[count, axis]
        rows.spin[row, 0] = rows.spin[count, 0]
        rows.angle[row] = rows.angle[count]
        rows.age[row] = rows.age[count]
        rows.life[row] = rows.life[count]
        rows.size[row] = rows.size[count]
        rows.random[row] = rows.random[count]
        rows.style[row] = rows.style[count]
    return count


@kernel
def advance(styles: Any, rows: Rows, count: int, dt: float, rules: Any) -> int:
    """Age all, and move those that pass through walls along their exact path.

    The others get one of `rules` each, for `sweep`. Returns their number.
    """
    for i in range(len(styles)):
        glide = styles[i].glide
        glide[0], glide[1], glide[2] = _glide(styles[i].drag, dt)
    colliding = 0
    for i in range(count):
        row = np.uint64(i)  # which spares every index the test for a negative one
        style = styles[np.uint32(rows.style[row])]
        seconds = dt
        kept, glided, fallen = style.glide[0], style.glide[1], style.glide[2]
        if rows.age[row] < 0:
            seconds = max(dt + rows.age[row], 0.0)
            kept, glided, fallen = _glide(style.drag, seconds)
        rows.age[row] += dt
        rows.angle[row] += rows.spin[row, 0] * seconds
        if style.collides:
            rule = rules[colliding]
            colliding += 1
            rule.row, rule.seconds = i, seconds
            rule.bounce, rule.slide = style.bounce, style.slide
            rule.width = rows.size[row] * _size_at(style, min(rows.age[row] / rows.life[row], 1.0))
            for axis in range(3):
                rule.gravity[axis] = style.gravity[axis]
                rows.velocity[row, axis] *= kept
        else:
            for axis in range(3):
                velocity, gravity = rows.velocity[row, axis], style.gravity[axis]
                moved = velocity * glided + gravity * fallen
                rows.position[row, axis] += moved
                rows.moved[row, axis] = moved
                rows.velocity[row, axis] = velocity * kept + gravity * glided
    return colliding


@helper
def _move(velocity: float, seconds: float) -> float:
    return min(max(velocity * seconds, -_LONGEST_MOVE), _LONGEST_MOVE)


@kernel
def sweep(flight: Flight, rules: Any, axis: int, points: Any, blocked: Any) -> None:
    """End the move along the axis before this one, and begin that along this one.

    Beginning writes the point that each would reach with its leading face. Ending takes whether
    those points are `blocked`, and either bounces or moves. So call it for axes 0 to 3.
    """
    position, velocity, spin = flight
    for i in range(len(rules)):
        rule = rules[i]
        row = rule.row
        if axis == 0:
            rule.hit = False
        elif blocked[i]:
            rule.hit = True
            rule.moved[axis - 1] = 0
            for k in range(3):
                velocity[row, k] *= -rule.bounce if k == axis - 1 else rule.slide
            for k in range(spin.shape[1]):
                spin[row, k] *= _SPIN_KEPT
        else:
            move = _move(velocity[row, axis - 1], rule.seconds)
            position[row, axis - 1] += move
            rule.moved[axis - 1] = move
        if axis < 3:
            velocity[row, axis] += rule.gravity[axis] * rule.seconds
            move = _move(velocity[row, axis], rule.seconds)
            for k in range(3):
                points[i, k] = position[row, k]
            points[i, axis] += move + math.copysign(min(rule.width, 1.0) / 2, move)


@kernel
def land(styles: Any, rows: Rows, rules: Any) -> None:
    """Take the outcome of `sweep` back to the rows."""
    for i in range(len(rules)):
        rule = rules[i]
        for axis in range(3):
            rows.moved[rule.row, axis] = rule.moved[axis]
        if rule.hit and styles[rows.style[rule.row]].dies_on_hit:
            rows.life[rule.row] = max(min(rows.life[rule.row], rows.age[rule.row]), SAME_TIME)


@helper
def _along(axis: Any, x: float, y: float, z: float) -> float:
    return axis[0] * x + axis[1] * y + axis[2] * z + axis[3]


@fast_kernel
def gather(
    styles: Any, rows: Rows, count: int, camera: Camera, out: Any, depths: Any, casters: Any
) -> tuple[int, int, int, int]:
    """Write what can be seen, between the last two steps, as eight floats each.

    Opaque ones fill `out` from the start. Blended ones fill it from the end, and `depths` from the
    start. Those that cast shadows are all kept, and the box `casters` grows around them. Returns
    the count of the opaque and all their traits, and then the same for the blended.
    """
    origin, lag = camera.origin, camera.lag
    whole_step_back = lag / max(camera.step, SAME_TIME)
    opaque = blended = opaque_traits = blended_traits = 0
    for i in range(count):
        row = np.uint64(i)
        stepped, life = rows.age[row], rows.life[row]
        age, back = stepped - lag, whole_step_back
        if stepped < camera.step:
            back = lag / max(stepped, SAME_TIME)
            if stepped < 0:  # of a burst that no step has seen yet
                age = 0.0
        if not -SAME_TIME <= age < life - SAME_TIME:
            continue
        style = styles[np.uint32(rows.style[row])]
        x = rows.position[row, 0] - origin[0] - rows.moved[row, 0] * back
        y = rows.position[row, 1] - origin[1] - rows.moved[row, 1] * back
        z = rows.position[row, 2] - origin[2] - rows.moved[row, 2] * back
        through = np.float32(age) / np.float32(life)
        size = rows.size[row] * _size_at(style, through)
        depth, traits = _along(camera.forward, x, y, z), style.traits
        if traits & at.CASTS and math.isfinite(depth):
            for axis, middle in enumerate((x, y, z)):
                casters[0, axis] = min(casters[0, axis], middle - size)
                casters[1, axis] = max(casters[1, axis], middle + size)
        else:
            aside = max(abs(_along(camera.right, x, y, z)), abs(_along(camera.up, x, y, z)))
            if not aside < depth + size * camera.margin:
                continue
        if traits & at.BLENDED:
            depths[np.uint64(blended)] = depth
            blended += 1
            blended_traits |= traits
            slot = np.uint64(len(out) - blended)
        else:
            slot = np.uint64(opaque)
            opaque += 1
            opaque_traits |= traits
        out[slot, 0], out[slot, 1], out[slot, 2], out[slot, 3] = x, y, z, size
        out[slot, 4] = through
        out[slot, 5] = rows.style[row]
        out[slot, 6] = rows.angle[row] - rows.spin[row, 0] * np.float32(stepped - age)
        out[slot, 7] = rows.random[row]
    return opaque, opaque_traits, blended, blended_traits


@kernel
def sort_far_to_near(depth_bits: Any, starts: Any, order: Any) -> None:
    """A counting sort of float32 depths, given as int32, to one part in 2,048.

    `starts` is zero before and after.
    """
    nearest, furthest = DEPTH_BUCKETS - 1, 0
    for i in range(len(depth_bits)):
        bucket = max(0, min((depth_bits[i] >> _DEPTH_SHIFT) - _NEAREST_DEPTH, DEPTH_BUCKETS - 1))
        depth_bits[i] = bucket
        starts[bucket] += 1
        nearest, furthest = min(nearest, bucket), max(furthest, bucket)
    total = 0
    for bucket in range(furthest, nearest - 1, -1):
        starts[bucket], total = total, total + starts[bucket]
    for i in range(len(depth_bits)):
        order[starts[depth_bits[i]]] = i
        starts[depth_bits[i]] += 1
    for bucket in range(nearest, furthest + 1):
        starts[bucket] = 0
