"""`Client`: the side of a game where a person plays, at the server or far from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from tecs import World
from tecs.cameras import Eye, FirstPersonController, ThirdPersonController
from tecs.ecs import FieldAccess

from ._handlers import Handlers

M = TypeVar("M")

_TARGETS = [
    (kind, FieldAccess(kind, "target")) for kind in (FirstPersonController, ThirdPersonController)
]


class Client(ABC):
    """From `join` or `client_of`. It is a resource of its world."""

    def __init__(self, world: World, name: str) -> None:
        self.world, self.name = world, name
        self._handlers = Handlers("message")
        self._followed = 0

    @property
    @abstractmethod
    def connected(self) -> bool:
        """True once the player's entity and the cells around it are here, and until the end."""

    @property
    @abstractmethod
    def error(self) -> str | None:
        """A sentence for the player that says why it was refused or cut off, or None."""

    @property
    @abstractmethod
    def player(self) -> int | None:
        """The id, in this world, of the entity that the person steers. None while there is none."""

    @property
    def rtt(self) -> float:
        """The seconds that a packet takes to the server and back."""
        return 0.0

    @property
    def fingerprint(self) -> str | None:
        """That of the server, once it has answered."""
        return None

    @property
    def corrections(self) -> int:
        """How often the player has not been where it was predicted."""
        return 0

    @abstractmethod
    def send(self, message: object) -> None:
        """Send the server a message. It waits for `connected`, and after the end it is dropped."""

    def on(self, kind: type[M], callback: Callable[[M], object]) -> Callable[[], None]:
        """Call back for each such message from the server. Returns a function that ends that."""
        return self._handlers.add(kind, callback)

    @abstractmethod
    def close(self) -> None:
        """Leave the game."""

    def _aim_camera(self) -> None:
        """A following camera that has no target, or had the last player, takes the present one."""
        world, player, eye = self.world, self.player or 0, self.world.resources.get(Eye)
        if not player or eye is None:
            return
        camera = eye.find()
        for kind, targets in _TARGETS:
            (target,) = targets.read(world, camera) or (player,)
            if target != player and (target == self._followed or not world.is_alive(target)):
                follower: Any = world.get_mut(camera, kind)
                follower.target = player
        self._followed = player
