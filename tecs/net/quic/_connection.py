"""One QUIC connection, as records on a few streams and datagrams, in bounded memory.

qh3 does not publish its congestion window, gathers TLS messages of up to 16 MB, and tells of a
close only after its draining period. So this module alone reads three of its private attributes.
"""

import logging
import ssl
import struct
from collections import deque
from collections.abc import Iterator

from qh3.quic import events
from qh3.quic.configuration import QuicConfiguration
from qh3.quic.connection import QuicConnection
from qh3.tls import SignatureAlgorithm

from .._bytes import ProtocolError, printable
from .._limits import STREAMS, Limits
from .._protocol import ALPN
from .._sockets import Address, Packet
from ._certificate import fingerprint_of
from ._datagrams import DatagramQueue

_HEADER = struct.Struct("<BI")  # a record's kind and length
_FIRST_TLS_ERROR = 0x100
_GOODBYE = 0x1000  # the application's error code, for a close that has a sentence
_LARGEST_PACKET = 1232  # what fits in IPv6's least MTU
_AMPLE_ROOM = 2**14  # in the congestion window, for a frame's datagrams and records to go together
_HANDSHAKE_BYTES = 2**17
_DATAGRAMS_A_FRAME = 2**14
_HELLO_WAIT = 0.1
# Packets arrive between frames. Dating them so makes their acknowledgement due in this frame, in
# which it shares a packet with our own data.
_ARRIVED_BEFORE = 0.002

# We report why a connection ended. qh3 would also warn of each, in a peer's own words.
logging.getLogger("quic").addFilter(lambda record: not str(record.msg).startswith("Native p"))


def configuration_for(limits: Limits, *, is_client: bool) -> QuicConfiguration:
    window = 2**22 if is_client else 2**19
    return QuicConfiguration(
        alpn_protocols=[ALPN],
        is_client=is_client,
        idle_timeout=limits.timeout,
        initial_rtt=0.1,
        max_data=window,
        max_stream_data=window,
        max_datagram_frame_size=1280,
        max_datagram_size=_LARGEST_PACKET,
        probe_datagram_size=False,
    )


def connect(address: Address, limits: Limits, now: float) -> "Connection":
    configuration = configuration_for(limits, is_client=True)
    # No authority vouches for a game's server. TLS still checks the handshake's signature against
    # the certificate's key, and the client compares that key's fingerprint before it says a word.
    configuration.verify_mode = ssl.CERT_NONE
    configuration.signature_algorithms = [SignatureAlgorithm.ED25519]
    quic = QuicConnection(configuration=configuration)
    quic.connect(address, now)
    return Connection(quic, address, limits.server_message, now)


class Connection:
    """`ended` is None while it is open, and then a sentence, which is empty for a time-out."""

    def __init__(self, quic: QuicConnection, address: Address, largest: int, now: float) -> None:
        self.address = address
        self.opened_at = now
        self.is_secure = False  # the handshake is complete
        self.ended: str | None = None
        self.may_retry = False  # it ended for a fault of the transport, and not of TLS or the game
        self.ids = {quic.host_cid}  # that its packets may be addressed to
        self.datagrams: deque[bytes] = deque()  # that have arrived
        self._quic = quic
        self._largest = largest
        self._ping_after = min(1.0, quic.configuration.idle_timeout / 4)
        is_client = quic.configuration.is_client
        # A qh3 client abandons a handshake that is answered first by a bare acknowledgement, so a
        # server waits a moment for the second of the two packets of the client's hello.
        self._silent_until = now if is_client else now + _HELLO_WAIT
        self._first_stream = 2 if is_client else 3  # QUIC's numbers for streams that go one way
        theirs = 3 if is_client else 2
        self._arrived = {theirs + 4 * number: bytearray() for number in range(STREAMS)}
        self._has_records = False
        self._handshake_bytes = 0
        self._queue = DatagramQueue()
        self._unsent = 0  # bytes of the streams
        self._streams_wait = False
        self._sent_at = self._polled_at = now

    @property
    def fingerprint(self) -> str | None:
        """Of the key that signed the handshake."""
        certificate = self._quic.get_peercert() if self.is_secure else None
        return None if certificate is None else fingerprint_of(certificate.public_key())

    @property
    def rtt(self) -> float:
        core = self._quic._core
        return (core and core.smoothed_rtt) or 0.0

    @property
    def is_backed_up(self) -> bool:
        """Whether earlier datagrams still wait for room on the path."""
        return bool(self._queue.pieces)

    def backlog(self, stream: int | None = None) -> int:
        if stream is None or not self._unsent or self.ended is not None:
            return self._unsent
        return self._quic.get_send_buffer_size(self._first_stream + 4 * stream)

    def receive(self, packets: list[bytes], address: Address, now: float) -> None:
        if self.ended is not None:
            return
        try:
            if not self.is_secure:
                self._handshake_bytes += sum(map(len, packets))
                if self._handshake_bytes > _HANDSHAKE_BYTES:
                    raise ProtocolError("the handshake is too long")
            arrived = max(now - _ARRIVED_BEFORE, self._polled_at)
            self._quic.receive_many_datagrams(packets, address, arrived)
            self._take_events()
            tls = self._quic.tls
            if tls is not None and len(tls._receive_buffer) > _HANDSHAKE_BYTES:
                raise ProtocolError("a TLS message is too long")
            if len(self.datagrams) > _DATAGRAMS_A_FRAME:
                raise ProtocolError("it sent too much, too fast")
        except Exception as error:  # qh3's parsers raise many kinds, and each is the peer's doing
            self._fail(error)

    def records(self, streams: int = STREAMS) -> Iterator[tuple[int, bytes]]:
        """Yield the kind and body of each whole record that has arrived on the first streams."""
        if not self._has_records:
            return
        for buffer in list(self._arrived.values())[:streams]:
            while len(buffer) >= _HEADER.size:
                kind, length = _HEADER.unpack_from(buffer)
                if length > self._largest:
                    raise ProtocolError(f"a message is larger than {self._largest} bytes")
                end = _HEADER.size + length
                if len(buffer) < end:
                    break
                body = bytes(buffer[_HEADER.size : end])
                del buffer[:end]
                yield kind, body
        self._has_records = streams < STREAMS

    def discard_arrivals(self) -> None:
        self.datagrams.clear()
        for buffer in self._arrived.values():
            buffer.clear()

    def send_record(self, kind: int, body: bytes, stream: int = 0) -> None:
        if self.ended is not None:
            return
        try:
            record = _HEADER.pack(kind, len(body)) + body
            self._quic.send_stream_data(self._first_stream + 4 * stream, record)
            self._unsent += len(record)
        except Exception as error:  # the peer has stopped the stream, or never allowed it
            self._fail(error)

    def send_datagram(self, datagram: bytes) -> None:
        """Queue one. While the path is full, newer ones push out the oldest."""
        self._queue.single.append(datagram)

    def send_datagrams(self, datagrams: list[bytes]) -> None:
        """Queue some that belong together, in place of any such that still wait."""
        self._queue.pieces = deque(datagrams)

    def close(self, reason: str) -> None:
        """End it. The next `transmit` tells the other side."""
        if self.ended is None:
            self.ended = reason
            self._quic.close(_GOODBYE, None, reason[:250])

    @property
    def is_idle(self) -> bool:
        """Whether it has nothing to send but acknowledgements, and what a timer may ask for."""
        has_news = self._unsent or self._queue.single or self._queue.pieces
        return self.is_secure and self.ended is None and not has_news

    def transmit(self, now: float) -> list[Packet]:
        """Run the timers, and return the packets that are due."""
        try:
            return self._transmit(now)
        except Exception as error:
            self._fail(error)
            return []

    def _transmit(self, now: float) -> list[Packet]:
        quic, core = self._quic, self._quic._core
        if core is None:
            return []
        self._polled_at = now
        timer = quic.get_timer()
        if timer is not None and timer <= now:
            quic.handle_timer(now)
            self._take_events()
        if not self.is_secure or self.ended is not None:
            is_held = now < self._silent_until and self.ended is None
            return [] if is_held else quic.datagrams_to_send(now)
        if now - self._sent_at > self._ping_after:
            self._sent_at = now
            if not core.bytes_in_flight:
                quic.send_ping(0)
        packets: list[Packet] = []
        in_flight = core.bytes_in_flight
        if self._unsent and core.congestion_window - in_flight < _AMPLE_ROOM:
            packets += quic.datagrams_to_send(now)  # first, or datagrams would take their room
            self._unsent = quic.get_send_buffer_size()
            self._streams_wait = self._unsent > 0
        if self._queue.single or self._queue.pieces:
            path = self.rtt, core.congestion_window, core.bytes_in_flight, self._streams_wait
            for datagram in self._queue.take(now, *path):
                quic.send_datagram_frame(datagram)
        packets += quic.datagrams_to_send(now)
        if self._unsent:
            self._unsent = quic.get_send_buffer_size()
        self._streams_wait = self._unsent > 0
        if core.bytes_in_flight > in_flight:  # more has gone than a bare acknowledgement
            self._sent_at = now
        return packets

    def _take_events(self) -> None:
        while (event := self._quic.next_event()) is not None:
            if isinstance(event, events.DatagramFrameReceived):
                self.datagrams.append(event.data)
            elif isinstance(event, events.StreamDataReceived):
                buffer = self._arrived.get(event.stream_id)
                if buffer is None or event.end_stream:
                    raise ProtocolError("it used a stream that the protocol does not have")
                buffer += event.data
                self._has_records = True
                if len(buffer) > self._largest + 2 * self._quic.configuration.max_data:
                    raise ProtocolError("it sent more than can be held")
            elif isinstance(event, events.ProtocolNegotiated):
                self._silent_until = 0.0
            elif isinstance(event, events.HandshakeCompleted):
                self.is_secure = True
            elif isinstance(event, events.ConnectionIdIssued):
                self.ids.add(event.connection_id)
            elif isinstance(event, events.ConnectionIdRetired):
                self.ids.discard(event.connection_id)
            elif isinstance(event, events.StreamReset | events.StopSendingReceived):
                raise ProtocolError("it stopped a stream")
        closed = self._quic._close_event
        if closed is not None and self.ended is None:
            reason = printable(closed.reason_phrase)
            self.may_retry = closed.error_code < _FIRST_TLS_ERROR
            if closed.error_code == _GOODBYE:
                self.ended = reason or "The connection was closed."
            elif "idle" in reason.lower():
                self.ended = ""
            else:
                self.ended = f"The connection failed: {reason or closed.error_code}."

    def _fail(self, error: Exception) -> None:
        reason = f"The connection failed: {printable(str(error), 200) or type(error).__name__}."
        try:
            self.close(reason)
        except Exception:  # it is past even saying goodbye
            self.ended = reason
