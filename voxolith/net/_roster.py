"""Who is playing, and what happens to their entities as they come and go."""

from collections.abc import Callable

from tecs import SnapshotLoaded, World
from tecs.support import log

from ._accounts import Accounts
from ._events import PeerJoined, PeerLeft
from ._handlers import Handlers
from ._peer import Peer

OnJoin = Callable[[Peer], int | None]


class Roster:
    def __init__(self, world: World) -> None:
        self.peers: list[Peer] = []
        self.on_join: OnJoin | None = None
        self.handlers = Handlers("peer", "message")
        self.accounts = Accounts(world)
        self._world = world
        self._has_warned = False
        world.observe(SnapshotLoaded, lambda event: self._reseat())
        self._reseat()

    def add(self, peer: Peer) -> None:
        self.peers.append(peer)
        returning = self._seat(peer)
        if peer.connected:
            self._world.emit(PeerJoined(peer, returning))

    def remove(self, peer: Peer, reason: str) -> None:
        peer.connected = False
        self.peers.remove(peer)
        try:
            self._world.emit(PeerLeft(peer, reason))
        finally:
            self._world.after_changes(lambda: self.accounts.put_away(peer.entity))

    def _seat(self, peer: Peer) -> bool:
        """Give a peer its entity. Return whether it had one already."""
        if own := self.accounts.entities().get(peer.identity, 0):
            self.accounts.bring_back(own)
            peer.entity = own
            return True
        peer.entity = 0
        if self.on_join is None:
            return False
        try:
            if (entity := self.on_join(peer)) is not None:
                peer.entity = entity
            elif peer.connected and not peer.entity and not self._has_warned:
                self._has_warned = True
                log.warning(
                    "on_join returned None, so %r has nothing to steer: return their entity, "
                    "or 0 for none",
                    peer.name,
                )
        except Exception:
            if peer.is_local:
                raise
            log.exception("on_join failed for %r", peer.name)
            peer.kick("The server could not make a place for you.")
        if not peer.connected:  # it was kicked meanwhile
            self._world.after_changes(lambda: self.accounts.put_away(peer.entity))
        return False

    def _reseat(self) -> None:
        """A save holds whoever was playing then, and they need not be those who are now."""
        present = {peer.identity for peer in self.peers}
        for identity, entity in self.accounts.entities().items():
            if identity not in present:
                self.accounts.put_away(entity)
        for peer in list(self.peers):
            self._seat(peer)
