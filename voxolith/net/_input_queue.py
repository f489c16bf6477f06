"""Hands the server one frame of a client's input for each fixed step, however they arrive.

A step never takes two, so no number of inputs makes a player faster.
"""

from collections import deque

from ._frames import MOST_REPEATED, RELEASED, Frame, decode_frames

_SPARE = 2  # frames kept waiting, so that a late or lost datagram leaves no step without one
_WINDOW = 30  # steps for which more must have been waiting before the excess is skipped
_PATIENCE = 20  # steps for which the keys of a silent client stay held


class InputQueue:
    def __init__(self) -> None:
        self.received = 0  # the number of the newest frame that has come
        self.applied = 0  # and of the newest that a step has taken
        self._waiting: deque[tuple[int, Frame]] = deque(maxlen=MOST_REPEATED)
        self._last = Frame()
        self._delay = _SPARE
        self._silent = self._steps = 0
        self._fewest = MOST_REPEATED

    def receive(self, data: bytes) -> None:
        if frames := decode_frames(data, self.received):
            self._waiting += frames
            self.received = frames[-1][0]

    def take(self) -> Frame:
        """Return the frame for this step. With none waiting, the last one's keys stay held."""
        waiting = self._waiting
        if waiting and self._delay:
            self._delay -= 1
        elif waiting:
            self.applied, self._last = waiting.popleft()
            self._silent = 0
            self._catch_up()
            return self._last
        self._silent += 1
        self._fewest = 0
        held = [(action, level) for action, level, _ in self._last.entries() if level]
        if self._silent > _PATIENCE:
            entries = [(action, 0, RELEASED) for action, _ in held]
        else:
            entries = [(action, level, 0) for action, level in held]
        self._last = self._last._replace(actions=b"".join(map(bytes, entries)))
        return self._last

    def _catch_up(self) -> None:
        """After a stall, or with a fast clock, frames pile up and would delay all that follow."""
        self._fewest = min(self._fewest, len(self._waiting))
        self._steps += 1
        if self._steps == _WINDOW:
            for _ in range(self._fewest - _SPARE - 1):
                self.applied, frame = self._waiting.popleft()
                self._last = frame.with_changes_of(self._last)
            self._steps, self._fewest = 0, MOST_REPEATED
