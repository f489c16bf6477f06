"""The clock, and how a frame's time is cut into fixed steps that no frame rate can change."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple


@dataclass
class Time:
    """The clock, in seconds. Set `fixed_step`, `max_fixed_steps` and `scale`; it writes the rest.

    In `FIXED_UPDATE`, `dt`, `elapsed` and `fraction` are the step's own, whatever the frame rate.
    """

    fixed_step: float = 1 / 60
    max_fixed_steps: int = 10  # a frame, times any `scale` above 1; time beyond that is dropped
    fraction: float = 0.0  # of a fixed step that has passed and is not simulated yet
    dt: float = 0.0
    elapsed: float = 0.0
    frame: int = 0
    tick: int = 0  # the fixed steps that have begun; snapshots hold it
    scale: float = 1.0  # a factor on the game's time: 0 pauses it
    real_dt: float = 0.0  # the frame's `dt` before `scale`


class Reading(NamedTuple):
    """What a snapshot holds of the clock."""

    elapsed: float
    fraction: float
    tick: int
    stepped: float


class Clock:
    """Advances a `Time`."""

    def __init__(self, time: Time) -> None:
        self.time = time
        # The game's time at the last fixed step. It is summed a step at a time, and so is the same
        # to the last bit however the frames fall.
        self._stepped = 0.0
        self._written = 0.0  # `elapsed` as it was left, to notice that a game has set it
        self._unclaimed = 0.0
        self._restored = False

    def begin_frame(self, real_dt: float) -> float:
        """Return the frame's `dt`."""
        time = self.time
        if not 0 < time.fixed_step < math.inf:
            raise ValueError(f"Time.fixed_step must be positive, not {time.fixed_step}")
        if not 0 <= time.scale * (real_dt if real_dt > 1 else 1) < math.inf:
            raise ValueError(f"Time.scale must be finite, zero or more, not {time.scale}")
        if time.elapsed != self._written:
            self._stepped = time.elapsed - time.fraction * time.fixed_step
        time.real_dt = real_dt
        time.dt = float(real_dt * time.scale)
        time.elapsed += time.dt
        self._written = time.elapsed
        time.frame += 1
        return time.dt

    def steps(self, dt: float) -> Generator[bool, None, None]:
        """Show each step that is due in `time`, and yield whether it is the frame's last."""
        time = self.time
        due = time.fraction + dt / time.fixed_step
        whole = int(due + 1e-6)
        elapsed, fraction = time.elapsed, due - whole if due > whole else 0.0
        count = whole
        if not 0 <= whole <= time.max_fixed_steps:
            count = max(min(whole, time.max_fixed_steps * max(math.ceil(time.scale), 1)), 0)
        dropped = (whole - count) * time.fixed_step
        self._restored = False
        try:
            for left in range(count, 0, -1):
                self._stepped += time.fixed_step
                time.tick += 1
                time.dt = time.fixed_step
                time.elapsed = self._written = self._stepped
                time.fraction = 0.0
                yield left == 1
                if self._restored:  # the steps that were still due were the old game's
                    break
                if time.elapsed != self._written:
                    elapsed += time.elapsed - self._written
                    self._stepped = time.elapsed
        finally:
            time.dt = dt
            if not self._restored:
                self._stepped += dropped
                self._unclaimed += dropped
                time.elapsed = self._written = elapsed
                time.fraction = fraction

    def end_step(self) -> None:
        if not self._restored:
            self._unclaimed += self.time.fixed_step

    def claim_stepped_seconds(self) -> float:
        """Return the time that steps have covered, or dropped, since the last call."""
        seconds, self._unclaimed = self._unclaimed, 0.0
        return seconds

    def read(self) -> Reading:
        time = self.time
        stepped = self._stepped
        if time.elapsed != self._written:
            stepped = time.elapsed - time.fraction * time.fixed_step
        return Reading(time.elapsed, time.fraction, time.tick, stepped)

    def restore(self, reading: Reading) -> None:
        time = self.time
        time.elapsed, time.fraction, time.tick, self._stepped = reading
        self._written = time.elapsed
        self._unclaimed = 0.0
        self._restored = True
