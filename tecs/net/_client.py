"""`Client`: joins a server, and keeps copies of its entities."""

import hmac
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ..ecs import ENTITY_REF, HasWorld, World, info_of
from ..support import log
from . import _protocol as protocol
from ._admission import write_hello
from ._bytes import ProtocolError, Reader, Refused, printable, varint
from ._dialer import Dialer
from ._endpoint import Endpoint, checked_classes
from ._events import Connected, Disconnected
from ._faults import is_engine_refusing_a_value
from ._identity import Folder, KeyStore, checked_fingerprint, proof_of
from ._limits import STREAMS, Limits
from ._link import Link
from ._mapping import Mapping
from ._messages import encode_message
from ._schemas import Context
from ._sockets import host_and_port
from .replication import Receiver

if TYPE_CHECKING:
    from .quic import Connection

M = TypeVar("M")


class Client(Endpoint):
    """Joins a server over the next frames, from "tecs.net.receive" and "tecs.net.send".

    The server's key must have the `fingerprint`, or else the one that the folder `identity` recalls
    for this address; with neither, any is taken. That folder also keeps the secret by which a
    server knows this player again. Given `replicate`, it takes only those components besides the
    engine's.

    No call blocks. If it cannot join, or is cut off, `error` is a sentence that says why, and its
    copies of the server's entities are despawned. Raises ImportError without the extra `net`.
    """

    def __init__(
        self,
        app: World | HasWorld,
        address: str | tuple[str, int],
        *,
        name: str,
        password: str | None = None,
        fingerprint: str | None = None,
        identity: Folder | None = None,
        version: str = "",
        limits: Limits = Limits(),  # noqa: B008 (it is frozen)
        link: Link | None = None,
        mappings: Iterable[Mapping] = (),
        replicate: Iterable[type] | None = None,
    ) -> None:
        from . import quic  # noqa: F401 (so that a missing qh3 is told here, and not in a frame)

        super().__init__(app, limits, link, mappings)
        self.address = host_and_port(address)
        self.name = protocol.checked_text("name", name, limits.client_message // 8)
        self.connected = False
        self.error: str | None = None
        self.player = 0  # the local id of the entity that it steers
        self.fingerprint: str | None = None  # the server's, once it has been checked
        self._version = protocol.checked_text("version", version, protocol.MAX_VERSION)
        password = "" if password is None else password
        self._password = protocol.checked_text("password", password, protocol.MAX_PASSWORD)
        self._allowed = None if replicate is None else checked_classes("replicate", replicate)
        for component in self._allowed or ():
            info_of(component)
        self._keys = KeyStore(identity)
        self._secret = self._keys.secret("client.key")
        self._given = None if fingerprint is None else checked_fingerprint(fingerprint)
        self._known = None if self._given else self._keys.known(*self.address)
        self._receiver = Receiver(self.world, self._mappings, limits)
        self._player = 0  # the server's id
        self._waiting: list[tuple[int, bytes, int]] = []  # records, until it is connected
        self._waiting_size = 0
        self._incoming = Context(self.world, {m.mark: m.incoming for m in self._mappings})
        self._incoming.converters[ENTITY_REF] = lambda ids: self._receiver.copies.local_ids(ids)
        self._outgoing = Context(self.world, {m.mark: m.outgoing for m in self._mappings})
        self._outgoing.converters[ENTITY_REF] = lambda ids: self._receiver.copies.remote_ids(ids)
        self._dialer = Dialer(*self.address, limits, self._link)
        self._install(Client)
        self._stop_catching = self.world.catch_errors(self._leave_after)

    @property
    def rtt(self) -> float:
        """The seconds there and back, smoothed."""
        return self._dialer.connection.rtt if self._dialer.connection else 0.0

    @property
    def local_address(self) -> tuple[str, int] | None:
        """Its own socket's, while it has one."""
        return self._dialer.socket.address if self._dialer.socket else None

    def local_id(self, server_id: int) -> int:
        """Return the copy of one of the server's entities, or 0."""
        return int(self._receiver.copies.local_ids(np.array([server_id], np.int64))[0])

    def server_id(self, local_id: int) -> int:
        """Return the server's entity that this is a copy of, or 0."""
        return int(self._receiver.copies.remote_ids(np.array([local_id], np.int64))[0])

    def predict(self, entity: int, *components: type) -> None:
        """Leave these components of a copy to this game, once they have arrived. None ends that."""
        self._receiver.predict(entity, components)

    def on(self, cls: type[M], callback: Callable[[M], object]) -> Callable[[], None]:
        """Call back for each such message. Returns a function that ends that."""
        return self._inbox.on(cls, callback)

    def on_bytes(self, kind: int, callback: Callable[[bytes], object]) -> Callable[[], None]:
        """Call back for each record and datagram of a kind. It may raise ProtocolError."""
        return self._on_bytes(kind, callback)

    def send(self, message: object) -> None:
        """Send a message, reliably and in order. Before it is connected, the message waits."""
        data = encode_message(message, self._outgoing)
        protocol.check_size(data, self.limits.client_message)
        self._send_record(protocol.MESSAGE, data, 0)

    def send_bytes(self, kind: int, data: bytes, stream: int = 0) -> None:
        """Send a record to the server's `on_bytes`. Stream 0 is in one order with messages."""
        protocol.check_record(kind, data, stream, self.limits.client_message)
        self._send_record(kind, bytes(data), stream)

    def send_datagram(self, kind: int, data: bytes) -> None:
        """Send bytes to the server's `on_bytes`. They may be lost or overtaken."""
        protocol.check_datagram(kind, data)
        if self.connected and self._dialer.connection:
            self._dialer.connection.send_datagram(bytes((kind,)) + data)

    def close(self) -> None:
        """Leave, with no `error`. A second call does nothing."""
        self._end(None)

    def greeting(self) -> bytes:
        """Return what the server's `admit` gets. For a subclass."""
        return b""

    def welcomed(self, welcome: bytes) -> None:
        """Take what `admit` returned, or raise Refused. For a subclass."""

    def player_changed(self) -> None:
        """Runs when `player` has changed, and has its components. For a subclass."""

    def disconnected(self) -> None:
        """Runs once it has closed, before `Disconnected`. For a subclass."""

    def _send_record(self, kind: int, data: bytes, stream: int) -> None:
        connection = self._dialer.connection
        if self.closed:
            return
        if connection is not None and self.connected:
            connection.send_record(kind, data, stream)
            if connection.backlog() > self.limits.backlog:
                connection.close(protocol.TOO_SLOW)
        elif self._waiting_size > self.limits.client_bytes_per_second:
            raise RuntimeError("Too much waits to be sent: send the rest once client.connected")
        else:
            self._waiting.append((kind, data, stream))
            self._waiting_size += len(data) + 1

    def _leave_after(self, error: Exception) -> bool:
        """A value can be well formed and wrong, which shows only when a system comes to use it."""
        if not self.connected or not is_engine_refusing_a_value(error):
            return False
        log.error("A system failed on this client", exc_info=error)
        reason = printable(f"{error!s:.300}").rstrip(".")
        self._end(f"This game could not show the server's world: {reason}.")
        return True

    def _loaded(self) -> None:
        self._end("A saved game was loaded in place of the server's.")

    def _receive(self, dt: float) -> None:
        self._receiver.clock.tick(dt)
        try:
            self._dialer.receive()
            if (connection := self._dialer.connection) is not None:
                self._hear(connection)
        except Refused as refusal:
            self._end(str(refusal))
        except ProtocolError as error:
            self._end(f"The server sent something unreadable: {printable(str(error))}.")
        if self.connected:
            self._receiver.advance(dt)

    def _send(self, dt: float) -> None:
        self._dialer.transmit()

    def _hear(self, connection: "Connection") -> None:
        if self.fingerprint is None and connection.is_secure and connection.ended is None:
            self._say_hello(connection)
        if self.fingerprint is not None:  # until then, it could be anybody
            if not self.connected and (record := next(connection.records(1), None)):
                self._enter(*record)
            for kind, data in connection.records(STREAMS) if self.connected else ():
                if self.connected:
                    self._take_record(kind, data)
        while connection.datagrams:
            datagram = connection.datagrams.popleft()
            if self.connected:
                self._take_datagram(connection, Reader(datagram))
        if connection.ended is not None:
            silence = "The connection timed out." if self.connected else self._dialer.silence
            raise Refused(connection.ended or silence)
        waited = self._dialer.now() - connection.opened_at
        if not self.connected and waited > 2 * self.limits.timeout:
            raise Refused("The server did not let this client in, or turn it down.")

    def _say_hello(self, connection: "Connection") -> None:
        found, expected = connection.fingerprint, self._given or self._known
        if found is None:
            raise Refused("The server showed no key.")
        if expected is not None and not hmac.compare_digest(found, expected):
            advice = "Somebody may be posing as the server."
            if self._known:
                advice += f" If its key has changed, delete {self._keys.known_path(*self.address)}."
            raise Refused(f"The server's fingerprint is {found}, and not {expected}. {advice}")
        if self._known is None:
            try:
                self._keys.remember(*self.address, found)
            except OSError as error:
                log.warning("The server's fingerprint could not be stored: %s", error)
        self.fingerprint = found
        proof = proof_of(self._secret, found, self.name)
        hello = write_hello(self._version, self.name, self._password, proof, self.greeting())
        protocol.check_size(hello, self.limits.client_message)
        connection.send_record(protocol.HELLO, hello)

    def _enter(self, kind: int, data: bytes) -> None:
        if kind != protocol.WELCOME:
            self._take_goodbye(kind, data)
        reader = Reader(data)
        interval = max(reader.varint(10**6), 1) / 1e6
        self._receiver.begin(Reader(reader.blob()), interval, self._allowed)
        self.welcomed(reader.rest())
        if self.closed:
            return
        self.connected = True
        waiting, self._waiting = self._waiting, []
        for record in waiting:
            self._send_record(*record)
        self.world.emit(Connected(self))

    def _take_goodbye(self, kind: int, data: bytes) -> None:
        if kind != protocol.GOODBYE:
            raise ProtocolError(f"something of the unknown kind {kind}")
        raise Refused(printable(data[:2000].decode(errors="replace")) or "The server said goodbye.")

    def _take_record(self, kind: int, data: bytes) -> None:
        if kind == protocol.MESSAGE:
            message = self._inbox.decode(data, self._incoming)
            for callback in self._inbox.callbacks.of(type(message)):
                callback(message)
        elif callbacks := self._byte_callbacks.of(kind):
            for callback in callbacks:
                callback(data)
        else:
            try:
                self._replicate(kind, data)
            except ValueError as error:  # the world's own checks, and its callbacks', count too
                raise ProtocolError(error) from error
            player = self.local_id(self._player)
            if player != self.player and self.connected:
                self.player = player
                self.player_changed()

    def _replicate(self, kind: int, data: bytes) -> None:
        if kind == protocol.UPDATE:
            self._receiver.update(data)
        elif kind == protocol.DESPAWN:
            self._receiver.despawn()
        elif kind == protocol.PLAYER:
            self._player = Reader(data).varint(2**63 - 1)
        elif kind == protocol.ASSET:
            self._receiver.copies.add_asset(data)
        elif kind == protocol.FORGET:
            self._receiver.copies.forget_assets(data)
        else:
            self._take_goodbye(kind, data)

    def _take_datagram(self, connection: "Connection", reader: Reader) -> None:
        kind, data = reader.take(1)[0], reader.rest()
        if kind == protocol.MOTION:
            try:
                tick = self._receiver.motion(data)
            except ValueError as error:
                raise ProtocolError(error) from error
            if tick is not None:
                connection.send_datagram(bytes((protocol.MOTION_ACK,)) + varint(tick))
        elif callbacks := self._byte_callbacks.of(kind):
            for callback in callbacks:
                callback(data)
        else:
            raise ProtocolError(f"a datagram of the unknown kind {kind}")

    def _end(self, error: str | None) -> None:
        if self.closed:
            return
        self.closed = True
        self.connected = False
        self.error = error
        self.player = 0
        self._waiting.clear()
        self._stop_catching()
        self._dialer.close("The player left.")
        if error is not None:
            log.warning("Not connected to %s, port %d: %s", *self.address, error)
        try:
            self._receiver.close()
        finally:
            self.disconnected()
            self.world.emit(Disconnected(self, error or "You left."))
