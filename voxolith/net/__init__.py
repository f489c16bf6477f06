"""Multiplayer: one game that runs alone, as a host or as a server. See docs/multiplayer.md."""

from tecs.net import Limits, Replicated, message

from ._accounts import Account
from ._client import Client
from ._events import Connected, Disconnected, PeerJoined, PeerLeft
from ._peer import Peer
from ._peer_input import PeerInput
from ._server import Server
from ._sessions import Dedicated as Dedicated
from ._sessions import client_of, host, is_server, join, leave, role, server_of

__all__ = [
    "Account",
    "Client",
    "Connected",
    "Disconnected",
    "Limits",
    "Peer",
    "PeerInput",
    "PeerJoined",
    "PeerLeft",
    "Replicated",
    "Server",
    "client_of",
    "host",
    "is_server",
    "join",
    "leave",
    "message",
    "role",
    "server_of",
]
