"""What a world emits as players come and go."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._client import Client
    from ._peer import Peer


@dataclass(frozen=True)
class PeerJoined:
    """On the server. The peer has its entity, which it had before if it is `returning`."""

    peer: "Peer"
    returning: bool


@dataclass(frozen=True)
class PeerLeft:
    """On the server. After this the peer's entity is put away, unless you despawn it."""

    peer: "Peer"
    reason: str


@dataclass(frozen=True)
class Connected:
    """Where a person plays: their entity and the cells around it are here."""

    client: "Client"


@dataclass(frozen=True)
class Disconnected:
    """On a client, once it has been refused, has lost the server, or is closed."""

    client: "Client"
    reason: str
