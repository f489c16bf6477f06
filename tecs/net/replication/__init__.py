"""Entities from a server's world to its clients'. It deals in bytes, and knows no socket.

What must arrive goes in *updates*, on a stream: spawns, components and exact values. What changes
from send to send goes in *frames*, as datagrams, until it rests and an update has the last word.
"""

from ._components import Remote as Remote
from ._components import Replicated as Replicated
from ._frames import warm_up as warm_up
from ._layout import Precision as Precision
from ._receiver import Receiver as Receiver
from ._sender import Sender as Sender
from ._view import View as View
