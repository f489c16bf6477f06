"""Shows others' transforms a little in the past, between two values that have arrived."""

import bisect
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._layout import Rows, Slots, grown

Poses = NDArray[np.float64]  # position, rotation and scale in each row

_POSITION, _ROTATION, _SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
_LONGEST_DELAY = 0.75  # seconds behind the quickest of the frames
_OUT_OF_STEP = 1.0  # seconds of error at which the clock jumps, and does not drift
_DRIFT = 0.1  # by how much the clock may run fast or slow
_MARGIN = 0.005
_FRAMES_REMEMBERED = 90
_WAITING_SAMPLES = 128
_TELEPORT = 10.0  # units, beyond what `_TOP_SPEED` covers
_TOP_SPEED = 100.0


class PlaybackClock:
    """Runs on the server's time, just late enough for the next frame to have arrived."""

    def __init__(self, interval: float) -> None:
        self.interval = interval  # between the server's sends
        self.spacing = interval  # and between two that have the same entity
        self.time = -np.inf
        self._local = 0.0
        self._lag: float | None = None
        self._target = 0.0
        self._newest = -np.inf
        self._transits: deque[float] = deque(maxlen=_FRAMES_REMEMBERED)
        self._needs: deque[float] = deque(maxlen=_FRAMES_REMEMBERED)

    def note_update(self, time: float) -> None:
        if self._lag is None or time > self._local - self._lag + _OUT_OF_STEP:
            self.note_frame(time, True, 1)

    def note_frame(self, time: float, resumed: bool, sections: int) -> None:
        self.spacing = sections * self.interval
        transit = self._local - time
        if self._lag is None or abs(transit - self._lag) > _OUT_OF_STEP:
            self._transits.clear()
            self._needs.clear()
            self._lag = transit + 2 * self.interval
            resumed = True
        self._transits.append(transit)
        waited = transit + self.interval if resumed else self._local - self._newest
        self._needs.append(waited + self.spacing - self.interval)
        self._newest = time
        needs = sorted(self._needs)
        need = needs[-1 - len(needs) // 45] + _MARGIN  # a lone hiccup is not worth a longer delay
        self._target = min(need, min(self._transits) + _LONGEST_DELAY)

    def tick(self, dt: float) -> None:
        """Let the client's own time pass, before what has arrived is noted."""
        self._local += dt

    def advance(self, dt: float) -> None:
        if self._lag is not None:
            self._lag += min(max(self._target - self._lag, -_DRIFT * dt), 2 * _DRIFT * dt)
            self.time = self._local - self._lag


class _Sample(NamedTuple):
    time: float
    slots: Slots
    poses: Poses
    is_exact: bool


def _poses_of(rows: Rows) -> Poses:
    with np.errstate(all="ignore"):
        return np.concatenate([rows["position"], rows["rotation"], rows["scale"]], 1, dtype=float)


def _normalize(poses: Poses) -> None:
    with np.errstate(all="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->i", poses[:, _ROTATION], poses[:, _ROTATION]))
        poses[:, _ROTATION] /= np.where(np.abs(lengths - 1) > 1e-6, lengths + 1e-30, 1)[:, None]


class Smoother:
    """Each slot is on its way from one pose to the next, and later ones wait in `_samples`."""

    def __init__(self, clock: PlaybackClock) -> None:
        self._clock = clock
        self._samples: list[_Sample] = []
        self._start: Poses = np.zeros((0, _SCALE.stop))
        self._end: Poses = np.zeros((0, _SCALE.stop))
        self._start_time = np.zeros(0)
        self._end_time = np.zeros(0)
        self._rests = np.zeros(0, bool)  # at its end
        self._under_way = np.zeros(0, bool)
        self._shown_at = -np.inf

    def grow(self, length: int) -> None:
        for name in ("_start", "_end", "_start_time", "_end_time", "_rests", "_under_way"):
            setattr(self, name, grown(getattr(self, name), length))

    def place(self, slots: Slots, rows: Rows, time: float) -> None:
        """Put slots somewhere at once. Earlier samples no longer count."""
        self._end[slots] = _poses_of(rows)
        self._end_time[slots] = time
        self._rests[slots] = True
        self._under_way[slots] = False

    def start_from(self, slots: Slots, poses: Poses) -> None:
        """Say where resting slots are. A parent may have carried them elsewhere."""
        resting = self._rests[slots] & ~self._under_way[slots]
        self._end[slots[resting]] = poses[resting]

    def add(self, slots: Slots, rows: Rows, time: float, is_exact: bool) -> None:
        poses = _poses_of(rows)
        if not is_exact:
            _normalize(poses)
        sample = _Sample(time, slots, poses, is_exact)
        bisect.insort(self._samples, sample, key=lambda each: each.time)
        if len(self._samples) > _WAITING_SAMPLES:
            self._begin(self._samples.pop(0), np.inf)

    def advance(self) -> tuple[Slots, dict[str, Poses]] | None:
        """Return the slots that have moved since the last call, and their fields."""
        now = self._clock.time
        for sample in self._samples:
            self._begin(sample, now)
        self._samples = [sample for sample in self._samples if sample.time > now]
        self._shown_at = now
        slots = np.flatnonzero(self._under_way)
        if not len(slots):
            return None
        poses = self._end.take(slots, 0)
        between = self._end_time[slots] > now
        self._under_way[slots[~between]] = False
        poses[between] = self._blend(slots[between], now)
        return slots, {
            "position": poses[:, _POSITION],
            "rotation": poses[:, _ROTATION],
            "scale": poses[:, _SCALE],
        }

    def _begin(self, sample: _Sample, now: float) -> None:
        """Make a sample the end of each of its slots that has reached its own."""
        ends = self._end_time[sample.slots]
        is_next = ends <= sample.time if sample.is_exact else ends < sample.time
        rows = np.flatnonzero(is_next & (ends <= now))
        if not len(rows):
            return
        slots, starts = sample.slots[rows], ends[rows]
        # One that has had to wait goes on from now, and one that rested has only just set out.
        starts = np.where(self._under_way[slots], starts, np.maximum(starts, self._shown_at))
        set_out = np.maximum(starts, sample.time - self._clock.spacing)
        self._start_time[slots] = np.where(self._rests[slots], set_out, starts)
        self._start[slots] = self._end.take(slots, 0)
        self._end[slots] = sample.poses.take(rows, 0)
        self._end_time[slots] = sample.time
        self._rests[slots] = sample.is_exact
        self._under_way[slots] = True

    def _blend(self, slots: Slots, now: float) -> Poses:
        start, end = self._start.take(slots, 0), self._end.take(slots, 0)
        began = self._start_time[slots]
        span = self._end_time[slots] - began
        with np.errstate(all="ignore"):
            is_flipped = np.einsum("ij,ij->i", start[:, _ROTATION], end[:, _ROTATION]) < 0
            end[is_flipped, _ROTATION] *= -1
            step = end - start
            poses = start + step * np.clip((now - began) / span, 0, 1)[:, None]
            distance = np.sqrt(np.einsum("ij,ij->i", step[:, _POSITION], step[:, _POSITION]))
            jumps = ~(distance <= _TELEPORT + _TOP_SPEED * span) | ~np.isfinite(poses).all(axis=1)
        _normalize(poses)
        poses[jumps] = start[jumps]
        return poses
