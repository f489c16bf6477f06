"""The events that a server or a client emits on its world."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._client import Client
    from ._peer import Peer


@dataclass(frozen=True)
class PeerJoined:
    """A client has joined this server."""

    peer: "Peer"


@dataclass(frozen=True)
class PeerLeft:
    """A client has left this server, or was dropped. `reason` is a sentence."""

    peer: "Peer"
    reason: str


@dataclass(frozen=True)
class Connected:
    """The server has let this client in."""

    client: "Client"


@dataclass(frozen=True)
class Disconnected:
    """This client's connection has ended, or could not be made. `reason` is a sentence."""

    client: "Client"
    reason: str
