"""Servers and clients over QUIC: sessions, typed messages and replicated entities.

It needs the extra `net`, which is loaded as the first `Server` or `Client` is made.
"""

from ._bytes import ProtocolError
from ._bytes import Reader as Reader
from ._bytes import Refused as Refused
from ._bytes import blob as blob
from ._bytes import inflate as inflate
from ._bytes import varint as varint
from ._client import Client
from ._events import Connected, Disconnected, PeerJoined, PeerLeft
from ._limits import MAX_DATAGRAM as MAX_DATAGRAM
from ._limits import Limits
from ._link import Link
from ._mapping import Mapping as Mapping
from ._messages import is_message as is_message
from ._messages import message
from ._peer import Peer
from ._schemas import register_field
from ._server import Server
from .replication import Precision as Precision
from .replication import Remote, Replicated
from .replication import warm_up as warm_up

__all__ = [
    "Client",
    "Connected",
    "Disconnected",
    "Limits",
    "Link",
    "Peer",
    "PeerJoined",
    "PeerLeft",
    "ProtocolError",
    "Remote",
    "Replicated",
    "Server",
    "message",
    "register_field",
]
