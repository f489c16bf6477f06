"""A network in one process, with a clock that moves only when it is told to."""

import errno
import heapq
import ipaddress
import itertools
import math
import random
from contextvars import ContextVar
from typing import Self

from ._sockets import Address, Packet

_QUEUE = 4096  # the packets that may wait for one socket, as in a system's buffer
_defaults: ContextVar[tuple["Link", ...]] = ContextVar("links", default=())


class Link:
    """Stands in for the network, under the real QUIC. Give it to a server and its clients.

    Each packet takes `delay` seconds one way and up to `jitter` more, which reorders them, and is
    lost with the probability `loss`. All three may be changed at any time. Call `advance` once for
    each round of frames. Inside `with link:`, servers and clients use it without being told.
    """

    def __init__(
        self, *, delay: float = 0.0, jitter: float = 0.0, loss: float = 0.0, seed: int = 0
    ) -> None:
        self.delay = delay
        self.jitter = jitter
        self.loss = loss
        self._check()
        self.time = 1.0
        self._random = random.Random(seed)
        self._sockets: dict[int, LinkSocket] = {}
        self._cut: set[int] = set()
        self._numbers = itertools.count()
        self._ports = itertools.count(40000)

    def advance(self, dt: float) -> None:
        """Let `dt` seconds pass."""
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be a finite number of seconds, zero or more, not {dt}")
        self._check()
        self.time += dt

    def cut(self, address: tuple[str, int]) -> None:
        """Lose every packet to or from a server's `address` or a client's `local_address`."""
        self._cut.add(address[1])

    def mend(self, address: tuple[str, int]) -> None:
        """Undo `cut`."""
        self._cut.discard(address[1])

    def open(self, host: str | None = None, port: int = 0) -> "LinkSocket":
        """Return a socket. Ports tell them apart, and one with no `host` gets its own."""
        if port in self._sockets:
            raise OSError(errno.EADDRINUSE, "Address already in use")
        port = port or next(free for free in self._ports if free not in self._sockets)
        host = host or str(ipaddress.IPv4Address("127.1.0.0") + port)
        self._sockets[port] = LinkSocket(self, (host, port))
        return self._sockets[port]

    def __enter__(self) -> Self:
        _defaults.set((*_defaults.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _defaults.set(_defaults.get()[:-1])

    def _check(self) -> None:
        if not (0 <= self.delay < math.inf and 0 <= self.jitter < math.inf):
            raise ValueError("A link's delay and jitter are finite seconds, zero or more")
        if not 0 <= self.loss <= 1:
            raise ValueError(f"A link's loss runs from 0 to 1, not {self.loss}")

    def _carry(self, data: bytes, source: Address, target: Address) -> None:
        socket = self._sockets.get(target[1])
        if socket is None or source[1] in self._cut or target[1] in self._cut:
            return
        if self._random.random() >= self.loss and len(socket._arriving) < _QUEUE:
            due = self.time + self.delay + self._random.random() * self.jitter
            heapq.heappush(socket._arriving, (due, next(self._numbers), data, source))


class LinkSocket:
    def __init__(self, link: Link, address: tuple[str, int]) -> None:
        self.address = address
        self._link = link
        self._arriving: list[tuple[float, int, bytes, Address]] = []

    def now(self) -> float:
        return self._link.time

    def receive(self) -> list[Packet]:
        packets = []
        while self._arriving and self._arriving[0][0] <= self._link.time + 1e-9:
            packets.append(heapq.heappop(self._arriving)[2:])
        return packets

    def send(self, packets: list[Packet]) -> None:
        for data, target in packets:
            self._link._carry(data, self.address, target)

    def close(self) -> None:
        if self._link._sockets.get(self.address[1]) is self:
            del self._link._sockets[self.address[1]]


def chosen_link(link: Link | None) -> Link | None:
    if link is not None and not isinstance(link, Link):
        raise TypeError(f"link is a net.Link, not {link!r:.60}")
    return link or next(reversed(_defaults.get()), None)
