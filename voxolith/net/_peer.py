"""`Peer`: a player, as the server knows them."""

from abc import ABC, abstractmethod
from numbers import Integral

from tecs import World
from tecs.net import Replicated

from ..physics.characters import Driven
from ..streaming import ChunkViewer
from ._accounts import Account
from ._peer_input import PeerInput

KICKED = "You were removed from the server."


class Peer(ABC):
    """A player who has joined. `identity` is the same whenever they return, and is theirs alone."""

    is_local = False  # whether this is the person at the server's own keyboard

    def __init__(
        self, world: World, name: str, identity: str, input: PeerInput, radius: float
    ) -> None:
        self.name, self.identity, self.input = name, identity, input
        self.connected = True
        self._world, self._radius = world, radius
        self._entity = 0

    def __repr__(self) -> str:
        return f"<Peer {self.name!r}>"

    @property
    def entity(self) -> int:
        """What they steer, and get back when they return; 0 for nothing. Assign to change it.

        It is made `Replicated`, and gets a `ChunkViewer` unless it has one.
        """
        return self._entity

    @entity.setter
    def entity(self, entity: int) -> None:
        world = self._world
        if not isinstance(entity, (int, Integral)):
            raise TypeError(f"A peer's entity is an id, or 0 for none, not {entity!r:.80}")
        if entity and not (world.is_alive(entity) or world.is_staged(entity)):
            raise ValueError(f"{self.name!r} cannot have entity {entity}, which is not alive")
        owner = world.get(entity, Account) if entity else None
        if owner is not None and owner.identity != self.identity:
            raise ValueError(f"{self.name!r} cannot have entity {entity}: it is {owner.name!r}'s")
        former = world.get(self._entity, Account)
        if self._entity != entity and former is not None and former.identity == self.identity:
            world.remove(self._entity, Account)  # it stays `Driven`, so it stands still
        self._entity = int(entity)
        if entity:
            world.set(entity, Account(self.identity, self.name), Replicated)
            if self.is_local:
                world.remove(entity, Driven)
            else:
                world.set(entity, Driven)
        world.after_changes(self._equip)

    @property
    def rtt(self) -> float:
        """The seconds that a packet takes there and back."""
        return 0.0

    @abstractmethod
    def send(self, message: object) -> None:
        """Send a message to this player alone. One who has left gets nothing."""

    @abstractmethod
    def kick(self, reason: str = KICKED) -> None:
        """End the connection. The reason becomes their `client.error`."""

    def _equip(self) -> None:
        """The entity may only now have been spawned."""
        if self._world.is_alive(self._entity) and not self._world.has(self._entity, ChunkViewer):
            self._world.set(self._entity, ChunkViewer(self._radius))
