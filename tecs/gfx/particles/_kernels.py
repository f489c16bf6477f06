"""Births, motion and bounces.

A particle's random numbers are a hash of its emitter's seed and its place in that emitter's order
of births, so nothing else that happens can change them.

The loops over all particles have no branch and look up no style, so that they compile to SIMD. They
index rows of three through `flat`, which makes the stride a constant.
"""

import math
from typing import Any

import numpy as np

from ...support.jit import helper, kernel
from ._emitter import MAX_KEYS
from ._layout import SAME_TIME, Derived, Flight, Rows, Sources

_LONGEST_MOVE = 0.9  # along an axis in one step, so that no wall of one unit is passed
_INSTANT = 1e-300  # the delay of a burst, so that its age too is below zero until a step
_SPIN_KEPT = 0.6  # at a bounce
_LONGEST_TRAIL = 16.0  # an emitter that moves further in one step was put there
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 32  # rows that are searched for a death at once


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
def _init_row(rows: Rows, row: int, style: Any, rotation: Any, stream: Any) -> None:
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
            _init_row(rows, row, style, rotation, _mixed(seed + np.uint64(sources.born[i] + n)))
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
def derive(styles: Any, rows: Rows, derived: Derived, first: int, count: int, dt: float) -> None:
    """Fill `derived` for a step of `dt`, or for as much of it as follows a row's birth."""
    for row in range(first, count):
        style = styles[rows.style[row]]
        kept, glided, fallen = _glide(style.drag, max(dt + min(rows.age[row], 0.0), 0.0))
        if style.collides:  # `sweep` moves it
            glided = fallen = 0.0
        derived.kept[row], derived.glided[row], derived.fallen[row] = kept, glided, fallen
        for axis in range(3):
            derived.gravity[row, axis] = style.gravity[axis]
        derived.largest[row] = rows.size[row] * style.size_peak
        derived.traits[row] = style.traits


@helper
def _copy_row(rows: Rows, derived: Derived, source: int, row: int) -> None:
    for axis in range(3):
        rows.position[row, axis] = rows.position[source, axis]
        rows.velocity[row, axis] = rows.velocity[source, axis]
        rows.moved[row, axis] = rows.moved[source, axis]
        derived.gravity[row, axis] = derived.gravity[source, axis]
    rows.spin[row, 0] = rows.spin[source, 0]
    rows.angle[row] = rows.angle[source]
    rows.age[row] = rows.age[source]
    rows.life[row] = rows.life[source]
    rows.size[row] = rows.size[source]
    rows.random[row] = rows.random[source]
    rows.style[row] = rows.style[source]
    derived.kept[row] = derived.kept[source]
    derived.glided[row] = derived.glided[source]
    derived.fallen[row] = derived.fallen[source]
    derived.largest[row] = derived.largest[source]
    derived.traits[row] = derived.traits[source]


@helper
def _is_alive(rows: Rows, row: Any) -> Any:
    return rows.age[row] < rows.life[row] - SAME_TIME


@kernel
def remove_dead(rows: Rows, derived: Derived, count: int) -> int:
    """Fill the rows of those whose life is over from the end. Returns the new count."""
    for end in range(count, 0, -_BLOCK):
        start, alive = max(end - _BLOCK, 0), 0
        for row in range(start, end):
            alive += _is_alive(rows, np.uint64(row))
        if alive == end - start:
            continue
        for row in range(end - 1, start - 1, -1):
            if not _is_alive(rows, np.uint64(row)):
                count -= 1
                _copy_row(rows, derived, count, row)
    return count


@kernel
def advance(rows: Rows, derived: Derived, count: int, dt: float) -> None:
    """Age all, and move those that pass through walls along their exact path."""
    ages, angles, spins = rows.age, rows.angle, rows.spin.flat
    for row in range(count):
        age = ages[row] + dt
        ages[row] = age
        angles[row] += spins[row] * np.float32(max(min(age, dt), 0.0))
    positions, velocities, moves = rows.position.flat, rows.velocity.flat, rows.moved.flat
    gravities = derived.gravity.flat
    for row in range(count):
        kept, glided, fallen = derived.kept[row], derived.glided[row], derived.fallen[row]
        for axis in range(3):
            part = 3 * row + axis
            velocity, gravity = velocities[part], gravities[part]
            moved = velocity * glided + gravity * fallen
            positions[part] += moved
            moves[part] = moved
            velocities[part] = velocity * kept + gravity * glided


@kernel
def list_colliding(styles: Any, rows: Rows, count: int, dt: float, rules: Any) -> int:
    """After `advance`, give one of `rules` to each that meets walls. Returns their number."""
    colliding = 0
    for i in range(count):
        row = np.uint64(i)  # which spares every index the test for a negative one
        style = styles[np.uint32(rows.style[row])]
        if style.collides:
            rule = rules[colliding]
            colliding += 1
            rule.row, rule.seconds = i, max(min(rows.age[row], dt), 0.0)
            rule.bounce, rule.slide = style.bounce, style.slide
            rule.width = rows.size[row] * _size_at(style, min(rows.age[row] / rows.life[row], 1.0))
            for axis in range(3):
                rule.gravity[axis] = style.gravity[axis]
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
