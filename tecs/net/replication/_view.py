"""What one client has been told."""

import numpy as np
from numpy.typing import NDArray

from ._frames import Frame

MAX_UNCONFIRMED = 32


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
        self.unconfirmed: dict[int, Frame] = {}
        self.base: Frame | None = None  # the last two frames that it has confirmed
        self.older: Frame | None = None
        self.framed_at = 0
        self.was_idle = True

    def confirm(self, tick: int) -> None:
        """The client has this frame. A tick that was not sent, or is stale, changes nothing."""
        if (frame := self.unconfirmed.get(tick)) is not None:
            self.older, self.base = self.base, frame
            self.unconfirmed = {at: kept for at, kept in self.unconfirmed.items() if at > tick}

    def release(self) -> None:
        """Let go of all that is large, since a game may keep a peer that has left."""
        self.mask, self.generations = self.mask[:0].copy(), self.generations[:0].copy()
        self.assets, self.unconfirmed = set(), {}
        self.base = self.older = None

    def note_sent(self, frame: Frame) -> None:
        self.unconfirmed[frame.tick] = frame
        self.framed_at = frame.tick
        if len(self.unconfirmed) > MAX_UNCONFIRMED:  # the client may by now have let the base go
            del self.unconfirmed[next(iter(self.unconfirmed))]
            self.base = self.older = None
