"""Which entity is whose. It is all in components, so saves hold it."""

from collections.abc import Iterator

from tecs import Disabled, World, component
from tecs.net import Replicated

LOCAL = "local"  # the identity of whoever plays at the server; all others are hexadecimal


@component(name="voxolith.Account", frozen=True)
class Account:
    """On the entity of a player, present or not. Only the engine writes it."""

    identity: str = ""
    name: str = ""


@component(name="voxolith.Away")
class Away:
    """On an absent player's entity and its descendants, with what they were before."""

    was_disabled: bool = False
    was_replicated: bool = False


class Accounts:
    def __init__(self, world: World) -> None:
        self._world = world
        self._query = world.new_query(Account, include_disabled=True)

    def __len__(self) -> int:
        return self._query.count()

    def entities(self) -> dict[str, int]:
        """Return the entity of each identity."""
        return {
            account.identity: entity
            for archetype in self._query.archetypes
            for account, entity in zip(
                archetype.objects(Account), archetype.entities.tolist(), strict=True
            )
        }

    def put_away(self, player: int) -> None:
        """Hide an entity from every system and from the clients."""
        world = self._world
        for entity in list(self._family(player)):
            if not world.has(entity, Away):
                was = world.has(entity, Disabled), world.has(entity, Replicated)
                world.set(entity, Away(*was), Disabled)
                world.remove(entity, Replicated)

    def bring_back(self, player: int) -> None:
        world = self._world
        for entity in list(self._family(player)):
            if (away := world.get(entity, Away)) is not None:
                was_disabled, was_replicated = away.was_disabled, away.was_replicated
                world.remove(entity, Away)
                if not was_disabled:
                    world.remove(entity, Disabled)
                if was_replicated:
                    world.set(entity, Replicated)

    def _family(self, entity: int) -> Iterator[int]:
        if self._world.is_alive(entity):
            yield entity
            for child in self._world.children(entity):
                yield from self._family(int(child))
