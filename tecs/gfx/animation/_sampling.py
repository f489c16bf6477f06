"""The posing kernels' clocks, and their reading and mixing of keys.

Tables are unsigned, which spares numba its checks for negative indices. `_rig.py` has checked them.
"""

import math
from typing import Any

import numpy as np

from ...support import jit
from . import _layout as at
from ._matrices import make_unit, signed, unsigned


@jit.helper
def _advance(players: Any, row: int, track: int, step: float, length: float) -> tuple[float, float]:
    """Move a clock on. Returns how often it wrapped, and how far it overran a final end, or -1."""
    time = players[row, track + at.TIME] + step
    laps, overrun = 0.0, -1.0
    if time >= length:
        if players[row, track + at.LOOP] <= 0:
            time, overrun = length, time - length
        elif length == 0:
            time = 0.0
        else:
            wrapped = np.fmod(time, length)
            time, laps = wrapped, np.rint((time - wrapped) / length)
    if time != players[row, track + at.TIME]:
        players[row, track + at.TIME] = time
        players[row, at.STALE] = 1
    return laps, overrun


@jit.helper
def forget_step(players: Any, row: int) -> None:
    """Note that the last step passed no marker and no end."""
    players[row, at.WAS] = players[row, at.HEARD]
    players[row, at.LAPS] = players[row, at.JUST_ENDED] = 0


@jit.helper
def tick(players: Any, row: int, dt: float, new: Any, old: Any, counts: Any) -> float:
    """Advance a player. Returns the seconds since its clip ended in this step, or -1.

    `new` and `old` give each track's length, and how far its clock goes in a second at speed 1.
    """
    playing, speed, spare = players[row, at.PLAYING], players[row, at.SPEED], -1.0
    if dt > 0:
        forget_step(players, row)
    if speed < 0:
        counts[at.BACKWARDS] += 1
    elif playing != at.PAUSED and dt > 0:
        if playing == at.RUNNING and players[row, at.CLIP] != at.NO_CLIP:
            players[row, at.LAPS], overrun = _advance(players, row, 0, dt * speed * new[1], new[0])
            players[row, at.HEARD] = players[row, at.TIME]
            if overrun >= 0:
                players[row, at.PLAYING], players[row, at.JUST_ENDED] = at.ENDED, 1
                counts[at.ENDS] += 1
                spare = min(overrun / (speed * new[1]), dt) if overrun else 0.0
        if players[row, at.FADE]:
            _advance(players, row, at.OLD, dt * players[row, at.OLD + at.SPEED] * old[1], old[0])
            players[row, at.FADED] += dt
            players[row, at.STALE] = 1
            if players[row, at.FADED] >= players[row, at.FADE]:
                players[row, at.FADE] = 0
    if players[row, at.PLAYING] == at.RUNNING or (playing != at.PAUSED and players[row, at.FADE]):
        counts[at.MOVING] += 1
    return spare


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
        key, above = 0, signed(last)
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
def slerp(source: Any, a: int, b: int, t: float, pose: Any, to: int) -> None:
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
def sample(
    channels: Any, start: int, stop: int, time: float, times: Any, values: Any, pose: Any, base: int
) -> None:
    """Write a clip's channels over the pose at `base`. They are sorted by their key times."""
    timeline, key, t, gap = -1, 0, 0.0, 0.0
    for c in range(start, stop):
        if channels[c, at.TIMES] != timeline:
            timeline = channels[c, at.TIMES]
            key, t, gap = _find_key(times, timeline, signed(channels[c, at.LAST]), time)
        width, mode = signed(channels[c, at.WIDTH]), channels[c, at.MODE]
        to = signed(unsigned(base + channels[c, at.TARGET]))
        a = signed(unsigned(channels[c, at.VALUES] + key * width))
        if mode == at.CUBICSPLINE:
            _spline(values, a + (2 * key + 1) * width, width, t, gap, pose, to)
            if channels[c, at.TURNS]:
                make_unit(pose, to)
            continue
        b = a if mode == at.STEP or t == 0 else a + width
        if channels[c, at.TURNS]:
            slerp(values, a, b, t, pose, to)
        elif width == 3:
            pose[to] = values[a] + t * (values[b] - values[a])
            pose[to + 1] = values[a + 1] + t * (values[b + 1] - values[a + 1])
            pose[to + 2] = values[a + 2] + t * (values[b + 2] - values[a + 2])
        else:
            for i in range(width):
                pose[to + i] = values[a + i] + t * (values[b + i] - values[a + i])


@jit.helper
def mix(pose: Any, to: int, other: int, size: int, nodes: int, share: float, mask: Any) -> None:
    """Move the pose at `to` towards that at `other`, by `share` times each number's `mask`."""
    for i in range(0, nodes * at.TRS, at.TRS):
        t = share * mask[i]
        if t > 0:
            a, b = signed(unsigned(to + i)), signed(unsigned(other + i))
            slerp(pose, a + 3, b + 3, t, pose, a + 3)
            for k in range(3):
                pose[a + k] += t * (pose[b + k] - pose[a + k])
                pose[a + 7 + k] += t * (pose[b + 7 + k] - pose[a + 7 + k])
    for i in range(nodes * at.TRS, size):
        pose[to + i] += share * mask[i] * (pose[other + i] - pose[to + i])
