"""The `Client` of a game that has joined another."""

from collections.abc import Callable
from typing import Any

from tecs import Phase, World, net
from tecs.support import log

from ..physics.characters import Player
from ._client import Client, M
from ._connection import Connection
from ._events import Connected, Disconnected
from ._handlers import check_message


class RemoteClient(Client):
    def __init__(
        self, world: World, address: tuple[str, int] | str, name: str, **options: Any
    ) -> None:
        super().__init__(world, name)
        self._join(address, name, **options)

    def _join(self, address: tuple[str, int] | str, name: str, **options: Any) -> None:
        """Start a connection, with the callbacks that the game gave for any earlier one."""
        world = self.world
        self._connection = Connection(world, address, self._end, name=name, **options)
        self.name = name
        self.has_ended = self._is_connected = False
        self._unsent: list[object] = []  # their values cannot be mapped without the palette
        self._forwarded: set[type] = set()
        self._handlers.carry_over()
        for kind in self._handlers.kinds:
            self._forward(kind)
        world.add_system(
            self._update,
            phase=Phase.FIRST,
            name="voxolith.net.client",
            after="tecs.net.receive",
            late=True,
        )

    @property
    def connected(self) -> bool:
        return self._is_connected

    @property
    def error(self) -> str | None:
        return self._connection.fault or self._connection.error

    @property
    def player(self) -> int | None:
        player = self._connection.player
        return player if self.world.is_alive(player) else None

    @property
    def rtt(self) -> float:
        return self._connection.rtt

    @property
    def fingerprint(self) -> str | None:
        return self._connection.fingerprint

    @property
    def corrections(self) -> int:
        return self._connection.prediction.corrections

    def send(self, message: object) -> None:
        check_message(message)
        if self._is_connected:
            self._connection.send(message)
        elif not self.has_ended:
            self._unsent.append(message)

    def on(self, kind: type[M], callback: Callable[[M], object]) -> Callable[[], None]:
        stop = super().on(kind, callback)
        self._forward(kind)
        return stop

    def close(self) -> None:
        connection = self._connection  # an observer of the end may start another
        connection.close()
        connection.disconnected()

    def _forward(self, kind: type) -> None:
        if kind not in self._forwarded:
            self._forwarded.add(kind)
            self._connection.on(kind, self._handlers.call)

    def _update(self, dt: float) -> None:
        connection = self._connection
        self._aim_camera()
        if self._is_connected or not connection.has_arrived:
            return
        if not connection.expects_player or (self.player and connection.has_state):
            self._is_connected = True
            while self._unsent:
                connection.send(self._unsent.pop(0))
            self.world.emit(Connected(self))
            self._warn_of_own_player()

    def _warn_of_own_player(self) -> None:
        if self.player and self.world.new_query(Player, exclude=[net.Remote]).count():
            log.warning(
                "This client has spawned a Player that the server does not know, and the input "
                "steers it as well as client.player: spawn players in server.on_join alone"
            )

    def _end(self) -> None:
        self.has_ended, self._is_connected = True, False
        self._unsent.clear()
        self.world.remove_system(self._update)
        self.world.emit(Disconnected(self, self.error or "The player left."))
