"""What one client has been told."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._frames import HISTORY, MAX_SECTIONS, Frame

_MAX_UNCONFIRMED = 32
_PROBE_TICKS = 15  # between frames for a client that confirms none
_WINDOW = 16  # ticks, and two round trips, over which a path is judged
_FAILING, _SOUND = 0.45, 0.75  # shares of frames that arrive whole
_STUCK = 5  # frames of one section in a row, besides those under way
_LONGEST_PATIENCE = 32  # windows
_SECTIONS_FOR_LOSS = 16


class _Sent(NamedTuple):
    frame: Frame
    serial: int
    section: int


class FrameLog:
    """The frames that a client has been sent, and those that it has confirmed.

    A frame is lost with any one of its pieces. So on a path that loses most, the slots are dealt
    into `sections`, and each frame has one in turn: it is smaller, and each entity is in fewer.
    """

    def __init__(self) -> None:
        self.sections = 1
        self.section = 0  # whose turn it is
        self.was_idle = True
        self.unconfirmed: dict[int, _Sent] = {}
        self._confirmed: list[tuple[_Sent, ...]] = [()]  # each section's last two, newest first
        self._unheard = [0]  # each section's frames since its last confirmation
        self._serial = self._sent_at = self._pieces = 0
        self._judged_at = self._sent = self._arrived = 0  # since then
        self._patience = self._waited = 1  # sound windows before larger frames are tried

    def is_due(self, tick: int) -> bool:
        return len(self.unconfirmed) < _MAX_UNCONFIRMED or tick >= self._sent_at + _PROBE_TICKS

    def bases(self) -> tuple[Frame | None, Frame | None]:
        """Return two frames that the client is sure to have, for this section to build on."""
        oldest = self._serial - HISTORY
        frames = [sent.frame for sent in self._confirmed[self.section] if sent.serial > oldest]
        return frames[0] if frames else None, frames[1] if len(frames) > 1 else None

    def note_sent(self, frame: Frame, pieces: int) -> None:
        self._serial += 1
        self._sent += 1
        self._unheard[self.section] += 1
        self._sent_at = frame.tick
        self._pieces = max(self._pieces, pieces)
        self.unconfirmed[frame.tick] = _Sent(frame, self._serial, self.section)
        if len(self.unconfirmed) > _MAX_UNCONFIRMED:
            del self.unconfirmed[next(iter(self.unconfirmed))]

    def confirm(self, tick: int) -> None:
        """The client has this frame. A tick that was not sent, or is stale, changes nothing."""
        if (sent := self.unconfirmed.get(tick)) is not None:
            self._arrived += 1
            section = sent.section % self.sections
            self._unheard[section] = 0
            self._confirmed[section] = (sent, *self._confirmed[section][:1])
            self.unconfirmed = {at: kept for at, kept in self.unconfirmed.items() if at > tick}

    def next_turn(self, tick: int, round_trip: float) -> None:
        """`round_trip` is in ticks."""
        if tick - self._judged_at >= _WINDOW + 2 * round_trip:
            overdue = next(iter(self.unconfirmed), tick) < tick - _WINDOW - round_trip
            if self._sent > 2 * round_trip + 1 or (self._sent and overdue):  # not just under way
                is_stuck = max(self._unheard) > _STUCK + round_trip / self.sections
                self._judge(0.0 if is_stuck else self._arrived / self._sent)
            self._judged_at = tick
            self._sent = self._arrived = self._pieces = 0
        self.section = (self.section + 1) % self.sections

    def split(self) -> bool:
        """Halve the frames, if they can be."""
        if self.sections == MAX_SECTIONS:
            return False
        self.sections *= 2
        self._confirmed = self._confirmed * 2
        self._unheard = [0] * self.sections
        return True

    def _judge(self, arrived: float) -> None:
        if arrived < _FAILING and self._pieces > 1 and self.sections < _SECTIONS_FOR_LOSS:
            if not self._waited:  # larger frames were tried just now
                self._patience = min(2 * self._patience, _LONGEST_PATIENCE)
            self.split()
            self.unconfirmed.clear()
            self._waited = 1
        elif arrived >= _SOUND or self._pieces == 1:
            self._waited += 1
            if self.sections > 1 and self._waited > self._patience + 1:
                self.sections //= 2
                del self._confirmed[self.sections :], self._unheard[self.sections :]
                self._waited = 0


class View:
    """Set `entity` and `radius` before each send. Arrays are shared between views: never write."""

    def __init__(self) -> None:
        self.entity = 0
        self.radius = 0.0
        self.eye = np.zeros(3)  # where its entity last was
        # As of the update at `tick`: the slots that it has, packed and not, and their generations.
        self.tick = 0
        self.key = b""
        self.mask: NDArray[np.bool_] = np.zeros(0, bool)
        self.generations: NDArray[np.int64] = np.zeros(0, np.int64)
        self.assets: set[int] = set()
        self.frames = FrameLog()

    def release(self) -> None:
        """Let go of all that is large, since a game may keep a peer that has left."""
        self.key = b""
        self.mask = self.mask[:0].copy()
        self.generations = self.generations[:0].copy()
        self.assets = set()
        self.frames = FrameLog()
