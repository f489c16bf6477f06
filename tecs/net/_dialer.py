"""A client's way to its server: the look-up, and then each address in turn until one answers."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ._bytes import Refused
from ._limits import Limits
from ._link import Link
from ._sockets import Address, Clock, Lookup, Socket, UdpSocket, local_host_for

if TYPE_CHECKING:
    from .quic import Connection

_PATIENCE = 1.5  # seconds of silence, after which another address is tried
_FRESH_START = 4.0  # seconds, after which a handshake is begun again


class Dialer:
    """`receive` raises Refused, with a sentence, when it gives up."""

    def __init__(self, host: str, port: int, limits: Limits, link: Link | None) -> None:
        self.connection: Connection | None = None
        self.socket: Socket | None = link.open() if link else None
        self._clock = Clock()  # of real sockets; a link has its own
        self._is_simulated = link is not None
        self.now = self.socket.now if self.socket else self._clock.now
        self.silence = f"No server answered at {host}, port {port}."
        self._host = host
        self._limits = limits
        self._lookup = Lookup("127.0.0.1" if link else host, port)
        self._turns: Iterator[Address] | None = None
        self._began: float | None = None
        self._answered = False

    def receive(self) -> None:
        now = self.now()
        if self._began is None:
            self._began = now
        if not self._answered:
            self._dial(now, now - self._began > self._limits.timeout)
        if self.socket is None or self.connection is None:
            return
        # A server with several addresses may answer from another. QUIC knows its own packets.
        if packets := [data for data, _ in self.socket.receive()]:
            self._answered = True
            self.connection.receive(packets, self.connection.address, now)
        # qh3 abandons a handshake if the first packet that it gets is a bare acknowledgement, and
        # after a few losses it waits longer than a new handshake would take.
        is_stuck = self.connection.may_retry or now - self.connection.opened_at > _FRESH_START
        if is_stuck and not self.connection.is_secure:
            self.connection.close("The client is trying again.")
            self.transmit()
            self.connection, self._answered = None, False

    def transmit(self, copies: int = 1) -> None:
        if self.socket is not None and self.connection is not None:
            self.socket.send(self.connection.transmit(self.now()) * copies)

    def close(self, reason: str) -> None:
        if self.connection is not None:
            self.transmit()
            self.connection.close(reason)
            self.transmit(3)  # nobody will be here to repeat a close that is lost
        if self.socket is not None:
            self.socket.close()
        self.connection = self.socket = None

    def _dial(self, now: float, is_late: bool) -> None:
        from .quic import connect

        addresses = self._lookup.addresses
        if addresses == [] or (addresses is None and is_late):
            raise Refused(f"The name {self._host} could not be found.")
        if is_late:
            raise Refused(self.silence)
        if addresses is None:
            return
        trying = self.connection
        if trying is not None and (len(addresses) == 1 or now - trying.opened_at < _PATIENCE):
            return
        self._turns = self._turns or itertools.cycle(addresses)
        for address in itertools.islice(self._turns, len(addresses)):
            if self._open(address):
                host = address[0].partition("%")[0]  # its scope is the fourth item
                self.connection = connect((host, *address[1:]), self._limits, now)
                return
        raise Refused(f"This machine has no way to reach {self._host}.")

    def _open(self, address: Address) -> bool:
        if self._is_simulated:
            return True
        try:
            socket = UdpSocket(local_host_for(address[0]), 0, self._clock)
        except OSError:  # such as for IPv6, where there is none
            return False
        if self.socket is not None:
            self.socket.close()
        self.socket = socket
        return True
