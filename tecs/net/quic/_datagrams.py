"""Decides when datagrams may go, since qh3 sends each at once, whatever its congestion window."""

from collections import deque

# Reno takes every loss for congestion, and on a poor link would leave a game two packets a round
# trip. Datagrams may always have what QUIC allows a new connection.
_LEAST_WINDOW = 12_000
_STREAM_ROOM = 1300  # qh3 sends no stream data until a whole packet would fit in its window
_STREAM_SHARE = 0.4
_OVERHEAD = 30  # bytes a datagram, if it has a packet to itself
_MOST_WAITING = 64


class DatagramQueue:
    def __init__(self) -> None:
        self.single: deque[bytes] = deque(maxlen=_MOST_WAITING)  # newer ones push out the oldest
        self.pieces: deque[bytes] = deque()  # of one whole, which go after those
        self._recent: deque[tuple[float, int]] = deque()  # when bytes went, for a round trip
        self._recent_bytes = 0

    def take(
        self, now: float, rtt: float, window: int, in_flight: int, streams_wait: bool
    ) -> list[bytes]:
        """Return those that there is room for."""
        while self._recent and self._recent[0][0] <= now - rtt:
            self._recent_bytes -= self._recent.popleft()[1]
        allowed = max(window, _LEAST_WINDOW)
        if in_flight >= 2 * allowed:  # nothing is being acknowledged
            return []
        if streams_wait:
            allowed = window - max(_STREAM_ROOM, int(_STREAM_SHARE * window))
        used = before = min(self._recent_bytes, in_flight)
        taken = []
        for waiting in (self.single, self.pieces):
            while waiting and (not used or used + len(waiting[0]) + _OVERHEAD <= allowed):
                used += len(waiting[0]) + _OVERHEAD
                taken.append(waiting.popleft())
        if taken:
            self._recent.append((now, used - before))
            self._recent_bytes += used - before
        return taken
