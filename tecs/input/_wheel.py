"""Tells a wheel's notches from a trackpad's swipe.

A window system reports both as the same event, with no amount. A finger turns a wheel by a few
notches a second, and a swipe sends an event for every frame that it lasts, or more.
"""

from collections import deque

_BURST, _BURST_SECONDS = 4, 0.2  # more events than this, in this time, are a swipe
_SWIPE_NOTCH = 0.125  # seconds of a swipe that count as one notch


class WheelFilter:
    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=_BURST)
        self._last_notch = 0.0

    def is_notch(self, now: float) -> bool:
        """Take in an event at a time in seconds, and return whether it should count."""
        is_swipe = len(self._recent) == _BURST and now - self._recent[0] < _BURST_SECONDS
        self._recent.append(now)
        if is_swipe and now - self._last_notch < _SWIPE_NOTCH:
            return False
        self._last_notch = now
        return True
