"""`Server`: the side of a game that decides. It exists whether or not anyone can connect."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from tecs import World, net
from tecs.ecs import info_of
from tecs.support import accepts, log

from ._accounts import LOCAL
from ._handlers import check_message
from ._listener import Listener
from ._peer import Peer
from ._roster import OnJoin, Roster

M = TypeVar("M")


class Server:
    """From `host` or `server_of`. It is a resource of its world."""

    # So that a guess such as `server.on_leave = ...` raises.
    __slots__ = ("__weakref__", "_listener", "_replicated", "_roster", "world")

    def __init__(self, world: World) -> None:
        self.world = world
        self._roster = Roster(world)
        self._listener: Listener | None = None
        self._replicated: list[type] = []
        world.add_warm_up(net.warm_up)  # a game that plays alone may host at any time

    @property
    def listening(self) -> bool:
        """Whether others can join: from `host` until `close`."""
        return self._listener is not None and not self._listener.closed

    @property
    def address(self) -> tuple[str, int]:
        """The host and port that it listens on. Raises RuntimeError before `host`."""
        return self._hosted().address

    @property
    def fingerprint(self) -> str:
        """What a client can pin, to be sure that it has reached this server."""
        return self._hosted().fingerprint

    @property
    def bytes_sent(self) -> int:
        """All that has gone to the clients, as UDP payload."""
        return self._listener.bytes_sent if self._listener else 0

    @property
    def peers(self) -> list[Peer]:
        """The players who are here, in the order that they came, the host's own among them."""
        return list(self._roster.peers)

    @property
    def on_join(self) -> OnJoin | None:
        """Called with each new player, and not with one who returns. It returns their entity."""
        return self._roster.on_join

    @on_join.setter
    def on_join(self, callback: OnJoin | None) -> None:
        if callback is not None and not (callable(callback) and accepts(callback, None)):
            raise TypeError(f"on_join is a function of a Peer, not {callback!r:.80}")
        self._roster.on_join = callback

    def replicate(self, *components: type) -> None:
        """Send these components of `Replicated` entities too. Call it before anyone joins."""
        for kind in components:
            info_of(kind)
        if self._listener is not None and self.listening:
            self._listener.replicate(*components)
        self._replicated += components

    def on(self, kind: type[M], callback: Callable[[Peer, M], object]) -> Callable[[], None]:
        """Call back for each such message from a player. Returns a function that ends that.

        If the callback raises for a remote peer, that is logged and the peer is dropped.
        """
        stop = self._roster.handlers.add(kind, callback)
        if self._listener is not None:
            self._listener.forward(kind)
        return stop

    def send(self, message: object, to: Peer | Iterable[Peer] | None = None) -> None:
        """Send a message to everyone, or to one peer or several. Messages arrive in order."""
        check_message(message)
        peers = self.peers if to is None else list(to) if isinstance(to, Iterable) else [to]
        if not all(isinstance(peer, Peer) for peer in peers):
            raise TypeError(f"to is a Peer, several, or None for all, not {to!r:.80}")
        for peer in peers:
            peer.send(message)

    def close(self, reason: str = "The server has closed.") -> None:
        """Stop listening, and tell the clients why. The host's own player goes on alone."""
        if self._listener is not None:
            self._listener.close(reason)

    def _listen(self, *, replicate: Iterable[type], **options: Any) -> None:
        if self.listening:
            raise RuntimeError("This app is hosting already: close its server first")
        if isinstance(replicate, type):
            raise TypeError(f"replicate takes a list: write replicate=[{replicate.__name__}]")
        kinds = [*self._replicated, *replicate]
        self._listener = Listener(self.world, self._roster, replicate=kinds, **options)
        self._replicated = kinds
        for kind in self._roster.handlers.kinds:
            self._listener.forward(kind)
        if options["identity"] is None and self._roster.accounts.entities().keys() - {LOCAL}:
            log.warning(
                "This server has no identity folder, so it cannot recognize the saved players"
            )

    def _hosted(self) -> Listener:
        if self._listener is None:
            raise RuntimeError("This server is not listening: call net.host(app)")
        return self._listener
