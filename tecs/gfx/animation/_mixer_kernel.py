"""`pose_all` for a model that has a `Mixer`: with blends, layers and joints that code turns.

It is a kernel of its own so that games without those neither compile it nor pay for it.
"""

import math
from typing import Any

import numpy as np

from ...support import jit
from . import _layout as at
from ._kernels import keep_if_asked, publish, stand
from ._matrices import Row, cross, load, make_unit, matrix_at, product, read_placement, store
from ._sampling import forget_step, mix, sample, tick
from ._tables import MixerTables, PoseRows, RigTables


@jit.helper
def _neighbors(clip: int, value: float, starts: Any, points: Any) -> tuple[int, int, float]:
    """Return the two clips of a blend that `value` lies between, and the second one's share."""
    blend = at.FIRST_BLEND - clip
    k, last = starts[blend], starts[blend + 1] - 1
    while k < last and points[k + 1, 1] <= value:
        k += 1
    if k == last or value <= points[k, 1]:
        return int(points[k, 0]), int(points[k, 0]), 0.0
    share = (value - points[k, 1]) / (points[k + 1, 1] - points[k, 1])
    return int(points[k, 0]), int(points[k + 1, 0]), share


@jit.helper
def _clock(players: Any, row: int, track: int, durations: Any, starts: Any, points: Any) -> Row:
    """Return a track's length and pace. A blend's cycle lasts the mean of its clips' durations."""
    clip = int(players[row, track + at.CLIP])
    if clip > at.FIRST_BLEND:
        return durations[clip] if clip >= 0 else 0.0, 1.0
    a, b, share = _neighbors(clip, players[row, track + at.VALUE], starts, points)
    seconds = durations[a] + share * (durations[b] - durations[a])
    return (1.0, 1 / seconds) if seconds > 0 else (0.0, 1.0)


@jit.helper
def _ease(layers: Any, row: int, dt: float) -> None:
    level, goal, seconds = layers[row, at.LEVEL], layers[row, at.GOAL], layers[row, at.EASE]
    if level != goal:
        step = dt / seconds if seconds else 1.0
        layers[row, at.LEVEL] = min(level + step, 1.0) if goal else max(level - step, 0.0)
        layers[row, at.STALE] = 1


@jit.helper
def _tick_level(layers: Any, row: int, dt: float, since_end: float, counts: Any) -> None:
    """Fade a layer in or out. It starts to leave at the very time at which its clip ends."""
    if dt > 0:
        if not layers[row, at.GOAL]:
            forget_step(layers, row)  # one that was stopped has no more events
        elif since_end >= 0 and not layers[row, at.HOLD]:
            _ease(layers, row, dt - since_end)
            layers[row, at.GOAL], dt = 0, since_end
        _ease(layers, row, dt)
    if layers[row, at.LEVEL] != layers[row, at.GOAL]:
        counts[at.MOVING] += 1
    elif not layers[row, at.GOAL]:
        layers[row, at.PLAYING], layers[row, at.FADE] = at.PAUSED, 0


@jit.helper
def _play(players: Any, row: int, held: Any, rig: Any, mixer: Any, pose: Any, to: int) -> None:
    """Write a player's pose at `to`. The space of two more poses after it is scratch."""
    rest, clips, durations = rig.rest, rig.clip_starts, rig.durations
    size, fade = len(rest), players[row, at.FADE]
    # Each track's first clip, then its second if it is a blend, and last the fade between them.
    for step in range(4 if fade else 2):
        track, second = (step >> 1) * at.TRACK, step & 1
        clip, time = int(players[row, track + at.CLIP]), players[row, track + at.TIME]
        start, share = to + ((step >> 1) + second) * size, 0.0
        if clip <= at.FIRST_BLEND:
            value = players[row, track + at.VALUE]
            a, b, share = _neighbors(clip, value, mixer.blend_starts, mixer.blend_points)
            clip = b if second else a
            time *= durations[clip]
        if second and not share:
            continue
        for k in range(size):
            pose[np.uint64(start + k)] = held[row, k] if clip == at.HELD_POSE else rest[k]
        if clip >= 0:
            first, last = clips[clip], clips[clip + 1]
            sample(rig.channels, first, last, time, rig.times, rig.values, pose, start)
        if second:
            mix(pose, start - size, start, size, len(rig.parents), share, rig.whole)
    if fade:
        share = 1 - players[row, at.FADED] / fade
        mix(pose, to, to + size, size, len(rig.parents), share, rig.whole)
    keep_if_asked(players, row, held, pose, to)


@jit.helper
def _quaternion(numbers: Any, i: int) -> Row:
    return numbers[i], numbers[i + 1], numbers[i + 2], numbers[i + 3]


@jit.helper
def _then(a: Row, b: Row) -> Row:
    """Return the product of two quaternions: `a`, and then `b` about the axes that it leaves."""
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2],
        a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@jit.helper
def _dot(a: Row, b: Row) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@jit.helper
def _toward(m: Row, turn: Any) -> Row:
    """Return the yaw and then pitch that bring a frame's +Z round to the point to look at."""
    x, y, z = (m[0], m[4], m[8]), (m[1], m[5], m[9]), (m[2], m[6], m[10])
    way = turn[at.AIM] - m[3], turn[at.AIM + 1] - m[7], turn[at.AIM + 2] - m[11]
    sign = math.copysign(1.0, _dot(x, cross(y, z)))  # with these, the inverse but for its scale
    side, up = sign * _dot(way, cross(y, z)), sign * _dot(way, cross(z, x))
    ahead = sign * _dot(way, cross(x, y))
    level, limit, half = math.sqrt(side * side + ahead * ahead), turn[at.LIMIT], turn[at.SHARE] / 2
    yaw = half * max(min(math.atan2(side, ahead), limit), -limit) if level else 0.0
    pitch = half * max(min(math.atan2(up, level), limit), -limit)
    nod = -math.sin(pitch), 0.0, 0.0, math.cos(pitch)
    return _then((0.0, math.sin(yaw), 0.0, math.cos(yaw)), nod)


@jit.helper
def _turn(parent: Row, turn: Any, pose: Any, i: int, scratch: int) -> None:
    """Add a turn to the rotation of the node at `i`."""
    basis, aim = _quaternion(turn, at.BASIS), _quaternion(turn, at.AIM)
    facing = _then(_quaternion(pose, i + 3), basis)
    if turn[at.KIND] == at.LOOKING:
        for k in range(3):
            pose[scratch + k], pose[scratch + 7 + k] = pose[i + k], 1.0
        for k in range(4):
            pose[scratch + 3 + k] = facing[k]
        aim = _toward(product(parent, matrix_at(pose, scratch), 0.0, 0.0, 0.0), turn)
    turned = _then(_then(facing, aim), (-basis[0], -basis[1], -basis[2], basis[3]))
    for k in range(4):
        pose[i + 3 + k] = turned[k]
    make_unit(pose, i + 3)


@jit.fast_kernel
def mix_all(
    slots: Any,
    rows: Any,
    placements: Any,
    dt: float,
    rig_tables: Any,
    pose_rows: Any,
    mixer_tables: Any,
    pool: Any,
    origins: Any,
) -> None:
    """Advance the instances in `slots`, stand them at `rows`, and pose those that changed."""
    rig, batch, mixer = RigTables(*rig_tables), PoseRows(*pose_rows), MixerTables(*mixer_tables)
    positions, rotations, scales = placements
    state, world, pose, counts = batch.state, batch.world, batch.pose, batch.counts
    layers, turns, starts, points = (
        mixer.layers,
        mixer.turns,
        mixer.blend_starts,
        mixer.blend_points,
    )
    nodes, size, depth = len(rig.parents), len(rig.rest), len(layers) // len(state)
    spare = len(pose) - at.TRS
    for k in range(len(counts)):
        counts[k] = 0
    for i in range(len(slots)):
        slot, used = slots[i], 0
        while used < depth and layers[slot * depth + used, at.NAME]:
            used += 1
        for k in range(-1, used):  # the base, and then the layers
            players, row = (state, slot) if k < 0 else (layers, slot * depth + k)
            new = _clock(players, row, 0, rig.durations, starts, points)
            old = _clock(players, row, at.OLD, rig.durations, starts, points)
            since_end = tick(players, row, dt, new, old, counts)
            if k >= 0:
                _tick_level(layers, row, dt, since_end, counts)
                if layers[row, at.STALE]:
                    layers[row, at.STALE], state[slot, at.STALE] = 0, 1
        read_placement(positions, rotations, scales, rows[i], pose, spare)
        if not stand(state, slot, pose, spare, counts):
            continue

        for k in range(-1, used):
            players, row = (state, slot) if k < 0 else (layers, slot * depth + k)
            held, to = (batch.held, 0) if k < 0 else (mixer.held, size)
            share = 1.0 if k < 0 else layers[row, at.WEIGHT] * layers[row, at.LEVEL]
            if share or players[row, at.KEEP]:
                _play(players, row, held, rig, mixer, pose, to)
                if k >= 0:
                    mix(pose, 0, size, size, nodes, share, mixer.masks[int(layers[row, at.MASK])])

        first = slot * (nodes + 1)
        store(world, (first + nodes) * 12, matrix_at(pose, spare))
        for n in range(nodes):
            parent, column = load(world, first + rig.parents[n]), mixer.turn_columns[n]
            if column >= 0 and turns[slot, column, at.KIND]:
                _turn(parent, turns[slot, column], pose, n * at.TRS, size)
            m = product(parent, matrix_at(pose, n * at.TRS), 0.0, 0.0, 0.0)
            store(world, (first + n) * 12, m)
        publish(rig, batch, slot, pool, origins)
