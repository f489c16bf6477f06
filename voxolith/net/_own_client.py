"""The person who plays at the server, alone or as the host. Their messages skip the network."""

from collections import deque
from collections.abc import Callable
from functools import partial

from tecs import Phase, World

from ._accounts import LOCAL
from ._client import Client
from ._events import Connected, Disconnected
from ._handlers import check_message
from ._peer import KICKED, Peer
from ._peer_input import OwnInput
from ._roster import Roster

_RADIUS = 32.0  # the streamer's own focus loads the rest


class _OwnPeer(Peer):
    is_local = True

    def __init__(self, client: "OwnClient") -> None:
        super().__init__(client.world, client.name, LOCAL, OwnInput(client.world), _RADIUS)
        self._client = client

    def send(self, message: object) -> None:
        check_message(message)
        self._client._post(partial(self._client._handlers.call, message))

    def kick(self, reason: str = KICKED) -> None:
        self._client._end(reason)


class OwnClient(Client):
    """It joins in the next frame, so that a saved game can be loaded first."""

    def __init__(self, world: World, name: str, roster: Roster) -> None:
        super().__init__(world, name)
        self._roster = roster
        self._peer = _OwnPeer(self)
        self._error: str | None = None
        self._has_joined = False
        self._mail: deque[Callable[[], None]] = deque()
        world.add_system(self._update, phase=Phase.FIRST, name="voxolith.net.own", late=True)

    @property
    def connected(self) -> bool:
        return self._has_joined and self._peer.connected

    @property
    def error(self) -> str | None:
        return self._error

    @property
    def player(self) -> int | None:
        entity = self._peer.entity
        return entity if self.connected and self.world.is_alive(entity) else None

    def send(self, message: object) -> None:
        check_message(message)
        self._post(partial(self._roster.handlers.call, self._peer, message))

    def close(self) -> None:
        self._end(None)

    def _post(self, delivery: Callable[[], None]) -> None:
        if self._peer.connected:
            self._mail.append(delivery)

    def _update(self, dt: float) -> None:
        if not self._has_joined:
            self._has_joined = True
            self._roster.add(self._peer)
            if self.connected:
                self._aim_camera()
                self.world.emit(Connected(self))
        for _ in range(len(self._mail)):  # answers wait for the next frame
            if self._mail:
                self._mail.popleft()()
        self._aim_camera()

    def _end(self, error: str | None) -> None:
        if not self._peer.connected:
            return
        self._peer.connected, self._error = False, error
        self._mail.clear()
        self.world.remove_system(self._update)
        reason = error or "The player left."
        if self._has_joined:
            self._roster.remove(self._peer, reason)
        self.world.emit(Disconnected(self, reason))
