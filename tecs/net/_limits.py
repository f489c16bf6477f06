"""What a peer may cost, and the token buckets that hold it to that."""

import dataclasses
import math
from dataclasses import dataclass

MAX_DATAGRAM = 1100  # bytes, so that it fits in one packet on any path that QUIC accepts
STREAMS = 4


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The bounds on a connection. Sizes are in bytes, and times in seconds.

    A client may use two seconds' worth of each rate at once. `backlog` is what may wait to be sent
    to one peer. `handshakes` counts the connections that have not joined yet, of which one address
    may have a quarter. An address may get the password wrong `password_tries` times, and then
    once more every `password_wait`. `objects` bounds the object components and assets that a
    client holds, as they were sent.
    """

    name_length: int = 32
    client_message: int = 2**18
    server_message: int = 2**24
    client_bytes_per_second: int = 2**18
    client_messages_per_second: int = 1000
    backlog: int = 2**24
    timeout: float = 15.0
    handshakes: int = 64
    password_tries: int = 5
    password_wait: float = 10.0
    entities: int = 2**17
    objects: int = 2**28

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, bool) or not isinstance(value, int | field.type):
                kind = "whole number" if field.type is int else "number"
                raise TypeError(f"Limits.{field.name} is a {kind}, not {value!r:.60}")
            if not 0 < value < math.inf:
                raise ValueError(f"Limits.{field.name} must be above zero and finite, not {value}")


class Bucket:
    """Holds up to `size` tokens, and gains `rate` of them a second."""

    def __init__(self, rate: float, size: float, now: float) -> None:
        self._rate = rate
        self._size = size
        self._tokens = size
        self._time = now

    def has(self, amount: float, now: float) -> bool:
        self._tokens = min(self._tokens + (now - self._time) * self._rate, self._size)
        self._time = now
        return self._tokens >= amount

    def take(self, amount: float, now: float) -> bool:
        if now == self._time and self._tokens >= amount:  # as for all but a frame's first
            self._tokens -= amount
            return True
        if not self.has(amount, now):
            return False
        self._tokens -= amount
        return True


class Buckets:
    """A bucket for each of the keys that were last used, so that their number is bounded."""

    _MOST = 4096

    def __init__(self, rate: float, size: float) -> None:
        self._rate = rate
        self._size = size
        self._buckets: dict[str, Bucket] = {}

    def of(self, key: str, now: float) -> Bucket:
        bucket = self._buckets.pop(key, None) or Bucket(self._rate, self._size, now)
        self._buckets[key] = bucket
        if len(self._buckets) > self._MOST:
            del self._buckets[next(iter(self._buckets))]
        return bucket
