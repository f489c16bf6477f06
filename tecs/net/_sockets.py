"""UDP sockets that never block, their clock, and the look-up of names."""

import ipaddress
import operator
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import Any, Protocol

Address = tuple[Any, ...]  # a host and a port, then IPv6's flow and scope
Packet = tuple[bytes, Address]

_LARGEST_PACKET = 2048
_PACKETS_A_FRAME = 2048  # so that a flood cannot hold a frame for ever
_BUFFER = 2**21
_LONGEST_PAUSE = 1.0  # seconds


class Socket(Protocol):
    address: tuple[str, int]

    def now(self) -> float: ...
    def receive(self) -> list[Packet]: ...
    def send(self, packets: list[Packet]) -> None: ...
    def close(self) -> None: ...


class Clock:
    """Real time, less this process's own stalls, for which no peer should be timed out."""

    def __init__(self) -> None:
        self._read_at = time.monotonic()
        self._now = 1.0

    def now(self) -> float:
        before, self._read_at = self._read_at, time.monotonic()
        self._now += min(self._read_at - before, _LONGEST_PAUSE)
        return self._now


class UdpSocket:
    def __init__(self, host: str, port: int, clock: Clock) -> None:
        self.now = clock.now
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._socket = udp = socket.socket(family, socket.SOCK_DGRAM)
        try:
            udp.setblocking(False)
            if sys.platform == "win32":  # where another program could otherwise share the port
                udp.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
            if family == socket.AF_INET6:
                with suppress(OSError):
                    udp.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
            for option in (socket.SO_RCVBUF, socket.SO_SNDBUF):
                with suppress(OSError):
                    udp.setsockopt(socket.SOL_SOCKET, option, _BUFFER)
            udp.bind((host, port))
        except OSError:
            udp.close()
            raise
        self.address: tuple[str, int] = udp.getsockname()[:2]

    def receive(self) -> list[Packet]:
        packets = []
        for _ in range(_PACKETS_A_FRAME):
            try:
                packets.append(self._socket.recvfrom(_LARGEST_PACKET))
            except BlockingIOError:
                break
            except OSError:  # Windows reports here an earlier packet's bounce, or one too large
                continue
        return packets

    def send(self, packets: list[Packet]) -> None:
        for data, address in packets:
            try:
                self._socket.sendto(data, address)
            except OSError:  # a full buffer or a missing route is a lost packet, which QUIC mends
                continue

    def close(self) -> None:
        self._socket.close()


def checked_port(port: int, least: int) -> int:
    if not hasattr(port, "__index__") or isinstance(port, bool):
        raise TypeError(f"A port is a whole number, not {port!r:.60}")
    if not least <= port <= 65535:
        raise ValueError(f"A port runs from {least} to 65535, not {port}")
    return operator.index(port)


def bind_address(bind: str | None) -> str:
    if bind is None or bind == "localhost":
        return "127.0.0.1"
    if not isinstance(bind, str) or _literal(bind) is None:
        raise ValueError(
            f'bind is an address of this machine, or "0.0.0.0" or "::" for all, not {bind!r:.60}'
        )
    return bind


def host_and_port(address: str | tuple[str, int]) -> tuple[str, int]:
    """Read `(host, port)`, "host:port" or "[IPv6]:port"."""
    if isinstance(address, str):
        host, _, digits = address.strip().rpartition(":")
        if host and digits.isdecimal() and (":" not in host or host.startswith("[")):
            return host.strip("[]"), checked_port(int(digits), 1)
    elif isinstance(address, tuple | list) and len(address) == 2:
        host, port = address
        if isinstance(host, str) and host:
            return host, checked_port(port, 1)
    raise ValueError(f'An address is (host, port) or "host:port", not {address!r:.80}')


def network_of(address: Address) -> str:
    """Return what limits count by: an IPv4 address, or the /64 that one IPv6 customer has."""
    found = ipaddress.ip_address(address[0])
    if isinstance(found, ipaddress.IPv4Address):
        return str(found)
    return str(found.ipv4_mapped or found.packed[:8].hex())


def local_host_for(remote: str) -> str:
    """Return where a client binds. For a server on loopback, no other machine can reach it."""
    if ipaddress.ip_address(remote).is_loopback:
        return "::1" if ":" in remote else "127.0.0.1"
    return "::" if ":" in remote else "0.0.0.0"


def _literal(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class Lookup:
    """Finds a host's addresses. The system's resolver blocks, so a name gets a thread."""

    def __init__(self, host: str, port: int) -> None:
        self.addresses: list[Address] | None = None  # empty if the name is unknown
        found = _literal(host)
        if host.lower() == "localhost":
            self.addresses = [("127.0.0.1", port), ("::1", port, 0, 0)]
        elif found is None or "%" in host:
            threading.Thread(target=self._resolve, args=(host, port), daemon=True).start()
        elif found.version == 4:
            self.addresses = [("127.0.0.1" if found.is_unspecified else str(found), port)]
        else:
            self.addresses = [("::1" if found.is_unspecified else str(found), port, 0, 0)]

    def _resolve(self, host: str, port: int) -> None:
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
        except (OSError, ValueError):
            found = []
        self.addresses = list(dict.fromkeys(entry[4] for entry in found))
