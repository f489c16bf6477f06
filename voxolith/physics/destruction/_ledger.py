"""What a world's blasts share: its debris, and their changes that still wait for a scope."""

from tecs import World

from .._components import Debris


class Ledger:
    def __init__(self, world: World) -> None:
        self._world = world
        self.debris = world.new_query(Debris, include_disabled=True)
        self.staged: list[int] = []
        self.doomed: set[int] = set()

    def despawn(self, entity: int) -> None:
        self.doomed.add(entity)
        self._world.despawn(entity)

    def forget(self) -> None:
        self.staged.clear()
        self.doomed.clear()
