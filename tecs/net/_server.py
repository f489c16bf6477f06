"""`Server`: lets clients in, hears them out, and sends them its world."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ..ecs import HasWorld, Time, World
from ..support import log
from . import _protocol as protocol
from ._admission import Admission
from ._bytes import ProtocolError, Reader, Refused, blob, printable, varint
from ._endpoint import Endpoint, checked_classes
from ._events import PeerJoined, PeerLeft
from ._identity import Folder, KeyStore
from ._limits import Limits
from ._link import Link
from ._mapping import Mapping
from ._messages import encode_message
from ._peer import Peer, checked_radius
from ._schemas import Context
from ._sockets import Clock, Socket, UdpSocket, bind_address, checked_port
from .replication import Precision, Replicated, Sender

if TYPE_CHECKING:
    from .quic import Connection, Listener

M = TypeVar("M")

_LINGER = 2.0  # seconds for which a goodbye is sent again until it arrives
_HANDSHAKE_TIME = 10.0
_BUSY = 2**15  # bytes waiting on the first stream, at which updates are held back and merged

# Acknowledgements wait this long for the next send, which saves a packet to each client.
_ACKNOWLEDGEMENT_WAIT = 0.02


class Server(Endpoint):
    """Serves a world, from the systems "tecs.net.receive" and "tecs.net.send". No call blocks.

    It listens on loopback unless `bind` says otherwise, and `port` 0 takes any free one. `identity`
    is a folder for its key, without which it has a new `fingerprint` each time. Clients must have
    the same `version`. `replicate`, `shared` and `precision` say what is sent of `Replicated`
    entities within `radius`, `send_rate` times a second: see docs/net-protocol.md.

    Raises ImportError without the extra `net`, and OSError if it cannot listen.
    """

    peer_type: type[Peer] = Peer
    _listener: "Listener"

    def __init__(
        self,
        app: World | HasWorld,
        *,
        port: int = 0,
        bind: str | None = None,
        password: str | None = None,
        identity: Folder | None = None,
        version: str = "",
        replicate: Iterable[type] = (),
        radius: float = 128.0,
        send_rate: float = 30,
        max_peers: int = 32,
        limits: Limits = Limits(),  # noqa: B008 (it is frozen)
        link: Link | None = None,
        mappings: Iterable[Mapping] = (),
        shared: Iterable[type] = (),
        precision: Precision | None = None,
    ) -> None:
        from . import quic

        super().__init__(app, limits, link, mappings)
        if not isinstance(send_rate, int | float | np.number) or not 1 <= send_rate <= 240:
            raise ValueError(f"send_rate runs from 1 to 240 a second, not {send_rate!r:.60}")
        if not isinstance(max_peers, int) or max_peers < 1:
            raise ValueError(f"max_peers is a whole number, one or more, not {max_peers!r:.60}")
        self.radius = checked_radius(radius)  # what each new peer starts with
        self.max_peers = max_peers
        self.before_send: list[Callable[[], object]] = []
        self._interval = 1 / float(send_rate)
        self._admission = Admission(version, password, limits)
        self._sender = Sender(self.world, checked_classes("shared", shared), send_rate, limits)
        self._sender.replicate(checked_classes("replicate", replicate), precision or {})
        self._outgoing = Context(self.world, {m.mark: m.outgoing for m in self._mappings})
        self._peers: list[Peer] = []
        self._lingering: dict[Connection, tuple[float, str]] = {}  # until when, and why
        self._time = self._due = 0.0  # by the frames' own seconds
        self._allowance_time = 0.0
        self._polled_at = 0.0
        secret = KeyStore(identity).secret("server.key")
        socket = self._listen(bind_address(bind), checked_port(port, 0))
        self._listener = quic.Listener(socket, secret, limits)
        self.address = socket.address
        self.fingerprint = self._listener.fingerprint
        self._install(Server)

    @property
    def peers(self) -> list[Peer]:
        """The clients that are in the game, oldest first."""
        return list(self._peers)

    @property
    def bytes_sent(self) -> int:
        """The payload of all UDP packets that it has sent."""
        return self._listener.bytes_sent

    @property
    def bytes_received(self) -> int:
        """The payload of all UDP packets that have reached it."""
        return self._listener.bytes_received

    @property
    def packets_sent(self) -> int:
        """How many UDP packets it has sent."""
        return self._listener.packets_sent

    def replicate(self, *components: type, precision: Precision | None = None) -> None:
        """Send these components too. Raises RuntimeError while there are peers."""
        if self._peers:
            raise RuntimeError("replicate must be called before any client joins")
        self._sender.replicate(components, precision or {})

    def on(self, cls: type[M], callback: Callable[[Peer, M], object]) -> Callable[[], None]:
        """Call back for each such message. Returns a function that ends that.

        If the callback raises, that is logged and the peer is dropped, and the game goes on.
        """
        return self._inbox.on(cls, callback)

    def on_bytes(self, kind: int, callback: Callable[[Peer, bytes], object]) -> Callable[[], None]:
        """Call back for each record and datagram of a kind. It may raise ProtocolError."""
        return self._on_bytes(kind, callback)

    def send(self, message: object, to: Peer | Iterable[Peer] | None = None) -> None:
        """Send a message to one peer, to several, or to all."""
        peers = self.peers if to is None else list(to) if isinstance(to, Iterable) else [to]
        if not all(isinstance(peer, Peer) and peer.server is self for peer in peers):
            raise TypeError(f"to is a peer of this server, or several, not {to!r:.60}")
        data = encode_message(message, self._outgoing)
        protocol.check_size(data, self.limits.server_message)
        for peer in peers:
            peer._post(data)

    def close(self, reason: str = "The server has closed.") -> None:
        """Tell the clients, and free the port. A second call does nothing."""
        if self.closed:
            return
        self.closed = True
        for peer in self._peers:
            peer._flush_outbox()
        self._listener.close(reason)
        self._lingering.clear()
        for peer in self.peers:
            self._remove(peer, reason)

    def admit(self, peer: Peer, greeting: bytes) -> bytes:
        """Return what the client's `welcomed` gets, or raise Refused. For a subclass."""
        return b""

    def joined(self, peer: Peer) -> None:
        """Runs once a peer is among `peers`, before `PeerJoined`. For a subclass."""

    def left(self, peer: Peer, reason: str) -> None:
        """Runs once a peer has gone, before `PeerLeft`. For a subclass."""

    def _listen(self, host: str, port: int) -> Socket:
        try:
            return self._link.open(host, port) if self._link else UdpSocket(host, port, Clock())
        except OSError as error:
            text = f"Cannot listen on {host}, port {port}: {error.strerror}"
            raise OSError(error.errno, text) from error

    def _loaded(self) -> None:
        self._sender.roster.forget()

    def _receive(self, dt: float) -> None:
        now = self._listener.socket.now()
        # Frames that are stepped faster than time passes earn a client its rate just the same.
        self._allowance_time += max(now - self._polled_at, dt)
        self._polled_at = now
        self._listener.receive(now)
        for peer in self.peers:
            self._hear(peer)
        for connection in list(self._listener.waiting):
            if not self.closed and connection not in self._lingering:
                self._greet(connection, now)
        for connection, (until, reason) in list(self._lingering.items()):
            connection.discard_arrivals()
            if now >= until or connection.ended is not None:
                connection.close(reason)
                del self._lingering[connection]

    def _greet(self, connection: "Connection", now: float) -> None:
        if connection.ended is not None:
            return
        if now - connection.opened_at > min(_HANDSHAKE_TIME, self.limits.timeout):
            connection.close("The client took too long to join.")
            return
        try:
            if connection.datagrams:
                raise ProtocolError("it did not wait for the welcome")
            if (record := next(connection.records(1), None)) is None:
                return
            kind, hello = record
            if kind != protocol.HELLO:
                raise ProtocolError("it did not begin with a hello")
            peer, welcome = self._admit(connection, hello, now)
        except ProtocolError as error:
            connection.close(f"The server could not read this game's hello: {error}.")
        except Refused as refusal:
            log.info("Refused %s: %s", connection.address[0], refusal)
            self._say_goodbye(connection, str(refusal))
        else:
            head = varint(round(self._interval * 1e6)) + blob(self._sender.description)
            connection.send_record(protocol.WELCOME, head + welcome)
            self._listener.waiting.pop(connection, None)
            self._peers.append(peer)
            peer.connected = True
            try:
                self.joined(peer)
            except BaseException:
                self._dismiss(peer, "The server failed as you joined.")
                raise
            if peer.connected:
                self.world.emit(PeerJoined(peer))

    def _admit(self, connection: "Connection", data: bytes, now: float) -> tuple[Peer, bytes]:
        name, identity, greeting = self._admission.check(
            data, self._listener.waiting[connection], now
        )
        others = [peer for peer in self._peers if peer.identity != identity]
        if any(peer.name.casefold() == name.casefold() for peer in others):
            raise Refused(f"Somebody called {name} is already playing.")
        if len(others) >= self.max_peers:
            raise Refused("The server is full.")
        for old in set(self._peers) - set(others):
            self._dismiss(old, "You have joined from somewhere else.")
        peer = self.peer_type(self, connection, name, identity)
        return peer, self.admit(peer, greeting)

    def _hear(self, peer: Peer) -> None:
        connection = peer._connection
        try:
            for kind, data in connection.records():
                if peer.connected:
                    self._charge(peer, data)
                    self._dispatch(peer, kind, data)
            while connection.datagrams and peer.connected:
                datagram = connection.datagrams.popleft()
                self._charge(peer, datagram)
                if not datagram or datagram[0] == protocol.MESSAGE:
                    raise ProtocolError("a datagram has no kind")
                self._dispatch(peer, datagram[0], datagram[1:])
        except ProtocolError as error:
            log.warning("Dropped %s: %s", peer.name, printable(str(error)))
            connection.close(f"The server dropped this client: {printable(str(error), 200)}.")
        if connection.ended is not None:
            self._remove(peer, connection.ended or "The connection timed out.")

    def _charge(self, peer: Peer, data: bytes) -> None:
        now = self._allowance_time
        if not (peer._messages.take(1, now) and peer._bytes.take(len(data), now)):
            raise ProtocolError("it sent too much, too fast")

    def _dispatch(self, peer: Peer, kind: int, data: bytes) -> None:
        if kind == protocol.MOTION_ACK:
            peer._view.frames.confirm(Reader(data).varint())
        elif kind == protocol.MESSAGE:
            message = self._inbox.decode(data, peer._incoming)
            try:
                for callback in self._inbox.callbacks.of(type(message)):
                    callback(peer, message)
            except Exception:
                name = type(message).__name__
                log.exception("The callback for %s failed on what %s sent", name, peer.name)
                peer.kick(f"The server failed on the message {name}.")
        elif callbacks := self._byte_callbacks.of(kind):
            for callback in callbacks:
                callback(peer, data)
        else:
            raise ProtocolError(f"it sent something of the unknown kind {kind}")

    def _send(self, dt: float) -> None:
        self._time += dt
        self._due += dt
        is_due = self._due >= self._interval - 1e-6
        if is_due:
            self._due = math.fmod(max(self._due - self._interval, 0.0), self._interval)
            if self._peers:
                self._replicate()
                for callback in list(self.before_send):
                    callback()
        if not self.closed:
            can_wait = not is_due and self._interval - self._due < _ACKNOWLEDGEMENT_WAIT
            self._listener.transmit(self._listener.socket.now(), skip_idle=can_wait)

    def _replicate(self) -> None:
        sender, world = self._sender, self.world
        own = np.array([peer.entity for peer in self._peers], np.int64)
        for archetype, _, places in world.locate(own):
            if not archetype.has(Replicated):
                world.batch_set(np.unique(own[places]), Replicated)
        if not self._peers:  # a callback has just kicked the last
            return
        peers = self.peers
        sender.begin(self._state_time(), [peer._view for peer in peers])
        for peer in peers:
            connection, view = peer._connection, peer._view
            records, despawns = sender.forgettable(view), False
            if peer._outbox or connection.backlog(0) < _BUSY:
                update, despawns = sender.update(view)
                records += update
            if view.entity != peer._told_entity and view.tick == sender.tick:
                peer._told_entity = view.entity
                records.append((protocol.PLAYER, varint(view.entity)))
            if records and not peer._has_room():
                continue
            for kind, data in records:
                connection.send_record(kind, data)
            if peer._outbox:
                peer._flush_outbox()
            if despawns:
                connection.send_record(protocol.DESPAWN, b"")
            if not connection.is_backed_up and (pieces := sender.frame(view, connection.rtt)):
                connection.send_datagrams(pieces)

    def _state_time(self) -> float:
        """Most that moves does so in fixed steps, so the world is as old as the last of those."""
        time = self.world.resources[Time]
        if time.scale == 1 and time.fixed_step <= self._interval:
            return self._time - time.fraction * time.fixed_step
        return self._time

    def _say_goodbye(self, connection: "Connection", reason: str) -> None:
        reason = printable(reason) or "The connection was closed."
        connection.send_record(protocol.GOODBYE, reason.encode())
        self._lingering[connection] = self._listener.socket.now() + _LINGER, reason

    def _dismiss(self, peer: Peer, reason: str) -> None:
        if peer.connected:
            peer._flush_outbox()
            self._say_goodbye(peer._connection, reason)
            self._remove(peer, reason)

    def _remove(self, peer: Peer, reason: str) -> None:
        if peer.connected:
            peer.connected = False
            self._peers.remove(peer)
            peer._outbox.clear()
            peer._view.release()
            self.left(peer, reason)
            self.world.emit(PeerLeft(peer, reason))
