"""`Peer`: one client, as its server sees it."""

import operator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..ecs import ENTITY_REF
from ._limits import Bucket
from ._protocol import MESSAGE, TOO_SLOW, check_datagram, check_record
from ._schemas import Context
from .replication import View

if TYPE_CHECKING:
    from ._server import Server
    from .quic import Connection

_BURST = 2  # seconds' worth of a rate that may come at once


def checked_radius(radius: float) -> float:
    if not isinstance(radius, int | float | np.number) or not radius >= 0:
        raise ValueError(f"radius is a distance, zero or more, not {radius!r:.60}")
    return float(radius)


class Peer:
    """A client that has joined. The server makes these.

    `identity` is the same whenever this player returns, and nobody else can show it. It is safe to
    save. Once the peer has left, what is sent to it is discarded.
    """

    def __init__(
        self, server: "Server", connection: "Connection", name: str, identity: str
    ) -> None:
        self.server = server
        self.name = name
        self.identity = identity
        self.address: tuple[str, int] = connection.address[:2]
        self.connected = False
        self._connection = connection
        self._view = View()
        self._view.radius = server.radius
        self._told_entity = 0
        self._outbox: list[bytes] = []  # messages, which follow the next update
        self._outbox_size = 0
        limits, now = server.limits, server._allowance_time
        rate = limits.client_bytes_per_second
        self._bytes = Bucket(rate, _BURST * rate + limits.client_message, now)
        rate = limits.client_messages_per_second
        self._messages = Bucket(rate, _BURST * rate, now)
        converters = {mapping.mark: mapping.incoming for mapping in server._mappings}
        self._incoming = Context(server.world, converters | {ENTITY_REF: self._only_known})

    def __repr__(self) -> str:
        return f"<Peer {self.name!r}>"

    @property
    def entity(self) -> int:
        """The entity that it steers and sees from, or 0. It is `Replicated` from the next send."""
        return self._view.entity

    @entity.setter
    def entity(self, entity: int) -> None:
        entity = operator.index(entity)
        if entity and not self.server.world.is_alive(entity):
            raise ValueError(f"Entity {entity} is not alive")
        self._view.entity = entity

    @property
    def radius(self) -> float:
        """How near an entity must come to be sent. It goes again a tenth further out."""
        return self._view.radius

    @radius.setter
    def radius(self, radius: float) -> None:
        self._view.radius = checked_radius(radius)

    @property
    def rtt(self) -> float:
        """The seconds there and back, smoothed."""
        return self._connection.rtt

    def knows(self, entity: int) -> bool:
        """Say whether this client has been sent an entity, and still has it."""
        return bool(self._only_known(np.array([entity], np.int64))[0])

    def kick(self, reason: str = "The server removed you.") -> None:
        """End the connection. The client gets what was sent before, and then this sentence."""
        if not isinstance(reason, str):
            raise TypeError(f"A reason is a sentence, not {reason!r:.60}")
        self.server._dismiss(self, reason)

    def send(self, message: object) -> None:
        """Send a message, reliably and in order, after the entities that it may name."""
        self.server.send(message, self)

    def send_bytes(self, kind: int, data: bytes, stream: int = 0) -> None:
        """Send a record to the client's `on_bytes`, reliably and in order within its stream."""
        check_record(kind, data, stream, self.server.limits.server_message)
        if self.connected and self._has_room():
            self._connection.send_record(kind, data, stream)

    def send_datagram(self, kind: int, data: bytes) -> None:
        """Send bytes to the client's `on_bytes`. They may be lost or overtaken."""
        check_datagram(kind, data)
        if self.connected:
            self._connection.send_datagram(bytes((kind,)) + data)

    def backlog(self, stream: int | None = None) -> int:
        """Return the reliable bytes that wait to be sent, on one stream or on all."""
        return self._connection.backlog(stream) + (0 if stream else self._outbox_size)

    def _post(self, data: bytes) -> None:
        if self.connected and self._has_room():
            self._outbox.append(data)
            self._outbox_size += len(data)

    def _flush_outbox(self) -> None:
        for data in self._outbox:
            self._connection.send_record(MESSAGE, data)
        self._outbox.clear()
        self._outbox_size = 0

    def _has_room(self) -> bool:
        if self.backlog() > self.server.limits.backlog:
            self._connection.close(TOO_SLOW)
        return self._connection.ended is None

    def _only_known(self, entities: NDArray[np.int64]) -> NDArray[np.int64]:
        """Put 0 in place of each entity that the client has no copy of."""
        roster, had = self.server._sender.roster, self._view.generations
        if not len(had):
            return np.zeros_like(entities)
        slots = roster.slots_of(entities)
        known = (slots >= 0) & (slots < len(had)) & self.server.world.are_alive(entities)
        known[known] = had[slots[known]] == roster.generations[slots[known]]
        return np.where(known, entities, 0)
