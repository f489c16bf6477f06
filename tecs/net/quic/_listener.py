"""A server's socket: routes packets to their connections, and rations new ones.

A newcomer is first sent a Retry, so nothing is kept, and nothing large is sent, for an address
that has not shown that it is real.
"""

import hmac
import secrets
import struct

from qh3._hazmat import Buffer
from qh3.quic.connection import QuicConnection
from qh3.quic.packet import (
    QuicHeader,
    QuicPacketType,
    QuicProtocolVersion,
    encode_quic_retry,
    pull_quic_header,
)

from .._limits import Buckets, Limits
from .._sockets import Address, Packet, Socket, network_of
from ._certificate import certify
from ._connection import Connection, configuration_for

_ID_SIZE = 8
_LONG_HEADER = 0x80
_SMALLEST_INITIAL = 1200
_ISSUED = struct.Struct("<d")
_SIGNATURE_SIZE = 16
_PACKETS_A_FRAME = 256  # for one connection; QUIC sends again what is passed over
_HANDSHAKES_A_FRAME = 16
_RETRIES_A_FRAME = 128
_HANDSHAKES_A_SECOND = 10  # from one address, after the first `Limits.handshakes`


class Listener:
    """`waiting` holds the connections that count as handshakes, each with its network."""

    def __init__(self, socket: Socket, secret: bytes, limits: Limits) -> None:
        self.socket = socket
        self.waiting: dict[Connection, str] = {}
        self.bytes_sent = self.bytes_received = self.packets_sent = 0
        self._limits = limits
        self._configuration = configuration_for(limits, is_client=False)
        self.fingerprint = certify(self._configuration, secret)
        self._token_key = secrets.token_bytes(32)
        self._routes: dict[bytes, Connection] = {}
        self._routed: dict[Connection, set[bytes]] = {}
        self._arrivals = Buckets(_HANDSHAKES_A_SECOND, limits.handshakes)
        self._retries_left = self._handshakes_left = 0

    def receive(self, now: float) -> None:
        self._retries_left = _RETRIES_A_FRAME
        self._handshakes_left = _HANDSHAKES_A_FRAME
        batches: dict[tuple[Connection, Address], list[bytes]] = {}
        counts: dict[Connection, int] = {}
        for data, address in self.socket.receive():
            self.bytes_received += len(data)
            if data and data[0] & _LONG_HEADER:
                connection = self._route_long(data, address, now)
            else:
                connection = self._routes.get(data[1 : 1 + _ID_SIZE])
            if connection is not None:
                counts[connection] = counts.get(connection, 0) + 1
                if counts[connection] <= _PACKETS_A_FRAME:
                    batches.setdefault((connection, address), []).append(data)
        for (connection, address), packets in batches.items():
            connection.receive(packets, address, now)
            if connection.ids != self._routed[connection]:
                self._reroute(connection, set(connection.ids))

    def transmit(self, now: float, *, skip_idle: bool = False) -> None:
        """Send what is due, and forget the connections that have ended."""
        packets: list[Packet] = []
        for connection in list(self._routed):
            if skip_idle and connection.is_idle:
                continue
            due = connection.transmit(now)
            packets += due
            if connection.ended is not None:
                packets += due * 2  # nobody will be here to repeat a close that is lost
                self._reroute(connection, set())
                del self._routed[connection]
                self.waiting.pop(connection, None)
        self._send(packets)

    def close(self, reason: str) -> None:
        now = self.socket.now()
        self.transmit(now)
        for connection in self._routed:
            connection.close(reason)
        self.transmit(now)
        self.socket.close()

    def _send(self, packets: list[Packet]) -> None:
        self.packets_sent += len(packets)
        self.bytes_sent += sum([len(data) for data, _ in packets])
        self.socket.send(packets)

    def _reroute(self, connection: Connection, ids: set[bytes]) -> None:
        for old in self._routed.get(connection, ()):
            self._routes.pop(old, None)
        self._routed[connection] = ids
        self._routes.update(dict.fromkeys(ids, connection))

    def _route_long(self, data: bytes, address: Address, now: float) -> Connection | None:
        try:
            header = pull_quic_header(Buffer(data=data), _ID_SIZE)
        except ValueError:
            return None
        if (known := self._routes.get(header.destination_cid)) is not None:
            return known
        is_initial = header.packet_type == QuicPacketType.INITIAL and len(data) >= _SMALLEST_INITIAL
        if not is_initial or header.version != QuicProtocolVersion.VERSION_1:
            return None
        if not header.token:
            self._send_retry(header, address, now)
            return None
        original = self._redeem(header, address, now)
        network = network_of(address)
        if original is None or not self._has_room(network, now):
            return None  # a client that is only early sends its packet again
        quic = QuicConnection(
            configuration=self._configuration,
            original_destination_connection_id=original,
            retry_source_connection_id=header.destination_cid,
        )
        connection = Connection(quic, address, self._limits.client_message, now)
        connection.ids.add(header.destination_cid)
        self._reroute(connection, set(connection.ids))
        self.waiting[connection] = network
        self._handshakes_left -= 1
        return connection

    def _has_room(self, network: str, now: float) -> bool:
        most = self._limits.handshakes
        if self._handshakes_left <= 0 or len(self.waiting) >= most:
            return False
        if list(self.waiting.values()).count(network) >= max(most // 4, 1):
            return False
        return self._arrivals.of(network, now).take(1, now)

    def _signature(self, claim: bytes, retry_id: bytes, address: Address) -> bytes:
        signed = repr((claim, retry_id, address[:2])).encode()
        return hmac.digest(self._token_key, signed, "sha256")[:_SIGNATURE_SIZE]

    def _send_retry(self, header: QuicHeader, address: Address, now: float) -> None:
        self._retries_left -= 1
        if self._retries_left < 0:
            return
        retry_id = secrets.token_bytes(_ID_SIZE)
        claim = _ISSUED.pack(now) + header.destination_cid
        retry = encode_quic_retry(
            version=QuicProtocolVersion.VERSION_1,
            source_cid=retry_id,
            destination_cid=header.source_cid,
            original_destination_cid=header.destination_cid,
            retry_token=self._signature(claim, retry_id, address) + claim,
        )
        self._send([(retry, address)])

    def _redeem(self, header: QuicHeader, address: Address, now: float) -> bytes | None:
        """Return the connection id of the client's first packet, if its token is ours and fresh."""
        signature, claim = header.token[:_SIGNATURE_SIZE], header.token[_SIGNATURE_SIZE:]
        expected = self._signature(claim, header.destination_cid, address)
        if not hmac.compare_digest(signature, expected):
            return None
        if now - _ISSUED.unpack_from(claim)[0] > self._limits.timeout:
            return None
        return claim[_ISSUED.size :]
