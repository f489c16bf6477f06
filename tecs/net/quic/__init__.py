"""QUIC, through qh3. Only a `Server` or a `Client` imports this, as it is made."""

try:
    import qh3  # noqa: F401
except ImportError as error:
    raise ImportError(
        'Multiplayer needs the package qh3. Install the extra "net", or: pip install "qh3<2.2"'
    ) from error

from ._connection import Connection as Connection
from ._connection import connect as connect
from ._listener import Listener as Listener
