"""Poses every copy of a model in one call: clocks, keys, fades, node matrices and palettes.

A matrix is twelve numbers, the rows of a 3x4. The maths is scalar, where float64 costs no more than
float32, so a pose is exact far from the origin. Tables are unsigned, which spares numba its checks
for negative indices. `_rig.py` has checked them.
"""

import math
from typing import Any

import numpy as np

from ...support import jit
from .._pose import SKIN_HEADER
from . import _layout as at
from ._tables import PoseRows, RigTables

Row = tuple[float, ...]
_signed: Any = np.int64
_unsigned: Any = np.uint32  # an index that has been through this is known not to be negative


@jit.helper
def _advance(state: Any, slot: int, layer: int, dt: float, durations: Any) -> bool:
    """Move a layer's clock. Returns whether it has reached the end of a clip that does not loop."""
    clip = int(state[slot, layer + at.CLIP])
    if clip < 0:
        return False
    time = state[slot, layer + at.TIME] + dt * state[slot, layer + at.SPEED]
    duration, ended = durations[clip], False
    if time >= duration:
        ended = state[slot, layer + at.LOOP] == 0
        time = duration if ended or duration == 0 else np.fmod(time, duration)
    if time != state[slot, layer + at.TIME]:
        state[slot, layer + at.TIME] = time
        state[slot, at.STALE] = 1
    return ended


@jit.helper
def _find_key(times: Any, start: int, last: int, time: float) -> tuple[int, float, float]:
    """Return the key at or before `time`, the fraction of the way to the next, and their gap."""
    if time >= times[start + last]:
        return last, 0.0, 0.0
    first = times[start]
    if not time >= first:
        return 0, 0.0, 0.0
    # Baked clips have evenly spaced keys, so the first guess is nearly always right.
    key = max(min(int((time - first) / (times[start + last] - first) * last), last - 1), 0)
    if not times[start + key] <= time < times[start + key + 1]:
        key, above = 0, _signed(last)
        while above - key > 1:
            middle = (key + above) >> 1
            if times[start + middle] <= time:
                key = middle
            else:
                above = middle
    gap = np.float64(times[start + key + 1]) - times[start + key]
    return key, (time - times[start + key]) / gap, gap


@jit.helper
def _sine_ratio(t: float, y: float) -> float:
    """sin(t a) / sin(a) as a series in y = cos(a) - 1. Within 2e-7 while y > -0.05."""
    s = t * t
    return t * (1 + (s - 1) * (y * (1 / 3)) * (1 + (s - 4) * (y * 0.1) * (1 + (s - 9) * (y / 21))))


@jit.helper
def _slerp(source: Any, a: int, b: int, t: float, pose: Any, to: int) -> None:
    """Turn along the shorter arc between the unit quaternions at `a` and `b`."""
    ax, ay, az, aw = source[a], source[a + 1], source[a + 2], source[a + 3]
    bx, by, bz, bw = source[b], source[b + 1], source[b + 2], source[b + 3]
    dot = np.float64(ax * bx + ay * by + az * bz + aw * bw)
    cosine = abs(dot)
    if cosine > 0.95:
        u, v = _sine_ratio(1 - t, cosine - 1), _sine_ratio(t, cosine - 1)
    else:
        angle = t * math.acos(cosine)
        v = math.sin(angle) / math.sqrt(1 - cosine * cosine)
        u = math.cos(angle) - cosine * v
    v = math.copysign(v, dot)
    pose[to], pose[to + 1] = u * ax + v * bx, u * ay + v * by
    pose[to + 2], pose[to + 3] = u * az + v * bz, u * aw + v * bw


@jit.helper
def _spline(values: Any, a: int, width: int, t: float, gap: float, pose: Any, to: int) -> None:
    """Evaluate the Hermite curve that leaves the value at `a`."""
    if t == 0:
        for i in range(width):
            pose[to + i] = values[a + i]
        return
    arrived = t * t * (3 - 2 * t)
    leaving, arriving = gap * t * (1 - t) * (1 - t), gap * t * t * (t - 1)
    for i in range(width):
        tangents = leaving * values[a + width + i] + arriving * values[a + 2 * width + i]
        pose[to + i] = (
            (1 - arrived) * values[a + i] + arrived * values[a + 3 * width + i] + tangents
        )


@jit.helper
def _make_unit(pose: Any, to: int) -> None:
    x, y, z, w = pose[to], pose[to + 1], pose[to + 2], pose[to + 3]
    length = math.sqrt(x * x + y * y + z * z + w * w)
    if length == 0:
        w = length = 1.0
    pose[to], pose[to + 1], pose[to + 2] = x / length, y / length, z / length
    pose[to + 3] = w / length


@jit.helper
def _sample(
    channels: Any, start: int, stop: int, time: float, times: Any, values: Any, pose: Any, base: int
) -> None:
    """Write a clip's channels over the pose at `base`. They are sorted by their key times."""
    timeline, key, t, gap = -1, 0, 0.0, 0.0
    for c in range(start, stop):
        if channels[c, at.TIMES] != timeline:
            timeline = channels[c, at.TIMES]
            key, t, gap = _find_key(times, timeline, _signed(channels[c, at.LAST]), time)
        width, mode = _signed(channels[c, at.WIDTH]), channels[c, at.MODE]
        to = _signed(_unsigned(base + channels[c, at.TARGET]))
        a = _signed(_unsigned(channels[c, at.VALUES] + key * width))
        if mode == at.CUBICSPLINE:
            _spline(values, a + (2 * key + 1) * width, width, t, gap, pose, to)
            if channels[c, at.TURNS]:
                _make_unit(pose, to)
            continue
        b = a if mode == at.STEP or t == 0 else a + width
        if channels[c, at.TURNS]:
            _slerp(values, a, b, t, pose, to)
        elif width == 3:
            pose[to] = values[a] + t * (values[b] - values[a])
            pose[to + 1] = values[a + 1] + t * (values[b + 1] - values[a + 1])
            pose[to + 2] = values[a + 2] + t * (values[b + 2] - values[a + 2])
        else:
            for i in range(width):
                pose[to + i] = values[a + i] + t * (values[b + i] - values[a + i])


@jit.helper
def _blend(pose: Any, size: int, nodes: int, share: float) -> None:
    """Mix the pose at 0 with the older one at `size`, keeping `share` of the newer."""
    for i in range(size):
        field = i % at.TRS if i < nodes * at.TRS else 0
        if field == 3:
            _slerp(pose, size + i, i, share, pose, i)
        elif field < 3 or field > 6:
            pose[i] = pose[size + i] + share * (pose[i] - pose[size + i])


@jit.helper
def _matrix(trs: Any, i: int) -> Row:
    """Return the matrix of the position, unit rotation and scale that start at `i`."""
    x, y, z, w = trs[i + 3], trs[i + 4], trs[i + 5], trs[i + 6]
    a, b, c = trs[i + 7], trs[i + 8], trs[i + 9]
    x2, y2, z2 = x + x, y + y, z + z
    xx, yy, zz, xy, xz, yz = x * x2, y * y2, z * z2, x * y2, x * z2, y * z2
    wx, wy, wz = w * x2, w * y2, w * z2
    return (
        (1 - yy - zz) * a, (xy - wz) * b, (xz + wy) * c, trs[i],
        (xy + wz) * a, (1 - xx - zz) * b, (yz - wx) * c, trs[i + 1],
        (xz - wy) * a, (yz + wx) * b, (1 - xx - yy) * c, trs[i + 2],
    )  # fmt: skip


@jit.helper
def _load(m: Any, i: int) -> Row:
    i = _signed(_unsigned(i)) * 12
    return (
        m[i], m[i + 1], m[i + 2], m[i + 3], m[i + 4], m[i + 5],
        m[i + 6], m[i + 7], m[i + 8], m[i + 9], m[i + 10], m[i + 11],
    )  # fmt: skip


@jit.helper
def _store(m: Any, i: int, value: Row) -> None:
    i = _signed(_unsigned(i))
    for k in range(12):
        m[i + k] = value[k]


@jit.helper
def _row_times(x: float, y: float, z: float, w: float, m: Row) -> Row:
    return (
        x * m[0] + y * m[4] + z * m[8],
        x * m[1] + y * m[5] + z * m[9],
        x * m[2] + y * m[6] + z * m[10],
        x * m[3] + y * m[7] + z * m[11] + w,
    )


@jit.helper
def _product(a: Row, b: Row, x: float, y: float, z: float) -> Row:
    """Return a times b, with its translation measured from (x, y, z)."""
    top = _row_times(a[0], a[1], a[2], a[3] - x, b)
    middle = _row_times(a[4], a[5], a[6], a[7] - y, b)
    return top + middle + _row_times(a[8], a[9], a[10], a[11] - z, b)


@jit.helper
def _cross(a: Row, b: Row) -> Row:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@jit.helper
def _direction(x: float, y: float, z: float) -> tuple[Row, float]:
    length = math.sqrt(x * x + y * y + z * z)
    k = 1 / length if length else 0.0
    return (x * k, y * k, z * k), length


@jit.helper
def _split(m: Row, out: Any, i: int) -> None:
    """Write a matrix as position, rotation and scale. A mirror becomes a negative x scale."""
    x, sx = _direction(m[0], m[4], m[8])
    y, sy = _direction(m[1], m[5], m[9])
    z, sz = _direction(m[2], m[6], m[10])
    right = _cross(y, z)
    if sx == 0:
        x = right
    elif sy == 0:
        y = _cross(z, x)
    elif sz == 0:
        z = _cross(x, y)
    elif x[0] * right[0] + x[1] * right[1] + x[2] * right[2] < 0:
        x, sx = (-x[0], -x[1], -x[2]), -sx
    if x[0] + y[1] + z[2] > 0:
        q = y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]
    elif x[0] >= y[1] and x[0] >= z[2]:
        q = 1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2], y[2] - z[1]
    elif y[1] >= z[2]:
        q = x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]
    else:
        q = z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]
    out[i], out[i + 1], out[i + 2] = m[3], m[7], m[11]
    out[i + 3], out[i + 4], out[i + 5], out[i + 6] = q
    out[i + 7], out[i + 8], out[i + 9] = sx, sy, sz
    _make_unit(out, i + 3)


@jit.helper
def _read_placement(
    positions: Any, rotations: Any, scales: Any, row: int, out: Any, i: int
) -> None:
    for k in range(3):
        out[i + k], out[i + 7 + k] = positions[row, k], scales[row, k]
    for k in range(4):
        out[i + 3 + k] = rotations[row, k]


@jit.helper
def _tick(state: Any, slot: int, dt: float, durations: Any, counts: Any) -> None:
    playing = state[slot, at.PLAYING]
    if state[slot, at.SPEED] < 0:
        counts[at.BACKWARDS] += 1
    elif playing != at.PAUSED and dt > 0:
        if playing == at.RUNNING and _advance(state, slot, 0, dt, durations):
            state[slot, at.PLAYING] = at.ENDED
        if state[slot, at.FADE]:
            _advance(state, slot, at.LAYER, dt, durations)
            state[slot, at.FADED] += dt
            state[slot, at.STALE] = 1
            if state[slot, at.FADED] >= state[slot, at.FADE]:
                state[slot, at.FADE] = 0
    if state[slot, at.PLAYING] == at.RUNNING or (playing != at.PAUSED and state[slot, at.FADE]):
        counts[at.MOVING] += 1


@jit.helper
def _write_palette(
    world: Any, first: int, joints: Any, binds: Any, start: int, stop: int, to: int, pool: Any
) -> Row:
    """Write a skin's matrices from texel `to`, and return the origin that they are relative to."""
    root = _load(world, first + joints[start])
    for j in range(start, stop):
        m = _product(_load(world, first + joints[j]), _load(binds, j), root[3], root[7], root[11])
        _store(pool, (to + 3 * (j - start)) * 4, m)
    return root[3], root[7], root[11]


@jit.fast_kernel
def pose_all(
    slots: Any,
    rows: Any,
    placements: Any,
    dt: float,
    rig_tables: Any,
    pose_rows: Any,
    pool: Any,
    origins: Any,
) -> None:
    """Advance the instances in `slots`, stand them at `rows`, and pose those that changed."""
    rig, batch = RigTables(*rig_tables), PoseRows(*pose_rows)
    positions, rotations, scales = placements
    parents, rest, clips, durations = rig.parents, rig.rest, rig.clip_starts, rig.durations
    channels, times, values, morphs = rig.channels, rig.times, rig.values, rig.morph_starts
    skins, joints, binds, anchors = rig.skin_starts, rig.joints, rig.binds, rig.anchors
    state, held, shown, offsets, world, placed, pose, counts = batch
    nodes, size = len(parents), len(rest)
    spare = 2 * size
    for k in range(len(counts)):
        counts[k] = 0
    for i in range(len(slots)):
        slot, row = slots[i], rows[i]
        _tick(state, slot, dt, durations, counts)
        _read_placement(positions, rotations, scales, row, pose, spare)
        stale = state[slot, at.STALE] != 0
        for k in range(at.TRS):
            stale |= state[slot, at.PLACEMENT + k] != pose[spare + k]
            state[slot, at.PLACEMENT + k] = pose[spare + k]
        if not stale:
            continue
        state[slot, at.STALE] = 0
        counts[at.POSED] += 1
        if not state[slot, at.SHEARPROOF]:
            x, y, z = abs(pose[spare + 7]), abs(pose[spare + 8]), abs(pose[spare + 9])
            counts[at.STRETCHED] += abs(x - y) + abs(x - z) > 1e-4 * x

        fade = state[slot, at.FADE]
        for layer in range(2 if fade else 1):
            clip, base = int(state[slot, layer * at.LAYER + at.CLIP]), layer * size
            for k in range(size):
                pose[np.uint64(base + k)] = held[slot, k] if clip == at.HELD_POSE else rest[k]
            if clip >= 0:
                time = state[slot, layer * at.LAYER + at.TIME]
                _sample(channels, clips[clip], clips[clip + 1], time, times, values, pose, base)
        if fade:
            _blend(pose, size, nodes, state[slot, at.FADED] / fade)

        first = slot * (nodes + 1)
        _make_unit(pose, spare + 3)
        _store(world, (first + nodes) * 12, _matrix(pose, spare))
        for n in range(nodes):
            m = _product(_load(world, first + parents[n]), _matrix(pose, n * at.TRS), 0.0, 0.0, 0.0)
            _store(world, (first + n) * 12, m)
        for k in range(len(anchors)):
            _split(_load(world, first + anchors[k]), placed, (slot * len(anchors) + k) * at.TRS)
        for k in range(len(skins) - 1):
            to = offsets[slot, k]
            if to >= 0:
                origins[2 * to], origins[2 * to + 1], origins[2 * to + 2] = _write_palette(
                    world, first, joints, binds, skins[k], skins[k + 1], to + SKIN_HEADER, pool
                )
        for k in range(len(morphs) - 1):
            to = offsets[slot, len(skins) - 1 + k] * 4 - morphs[k]
            for w in range(morphs[k], morphs[k + 1]):
                weight = pose[nodes * at.TRS + _signed(w)]
                if weight != shown[slot, w]:  # a weight set by hand stays until a clip moves it
                    pool[to + _signed(w)] = shown[slot, w] = weight


@jit.fast_kernel
def scatter(
    placed: Any, sources: Any, rows: Any, positions: Any, rotations: Any, scales: Any
) -> bool:
    """Copy placements into a column of transforms. Returns whether any of them changed."""
    changed = False
    for i in range(len(rows)):
        start, row = sources[i] * at.TRS, rows[i]
        for k in range(3):
            position, scale = placed[start + k], np.float32(placed[start + 7 + k])
            changed |= (positions[row, k] != position) | (scales[row, k] != scale)
            positions[row, k], scales[row, k] = position, scale
        for k in range(4):
            part = np.float32(placed[start + 3 + k])
            changed |= rotations[row, k] != part
            rotations[row, k] = part
    return changed


@jit.fast_kernel
def attach(
    world: Any, joints: Any, rows: Any, positions: Any, rotations: Any, scales: Any, placed: Any
) -> None:
    """Place the offsets in `rows` under the node matrices numbered by `joints`."""
    for i in range(len(rows)):
        start = i * at.TRS
        _read_placement(positions, rotations, scales, rows[i], placed, start)
        _make_unit(placed, start + 3)
        m = _product(_load(world, joints[i]), _matrix(placed, start), 0.0, 0.0, 0.0)
        _split(m, placed, start)


@jit.fast_kernel
def write_palettes(
    world: Any, firsts: Any, offsets: Any, joints: Any, binds: Any, pool: Any, origins: Any
) -> None:
    """Write one skin's palette for each instance whose node matrices start at `firsts`."""
    for i in range(len(firsts)):
        to = offsets[i]
        origins[2 * to], origins[2 * to + 1], origins[2 * to + 2] = _write_palette(
            world, firsts[i], joints, binds, 0, len(joints), to + SKIN_HEADER, pool
        )
