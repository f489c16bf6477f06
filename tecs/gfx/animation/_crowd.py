"""`Crowd`: drives the models of many entities with one call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...ecs import HasWorld, Query, World, world_of
from ._controls import MeshControls
from ._node_system import NodeSystem
from ._players import Blend
from ._rig import Array
from ._selection import Selection


class Crowd(MeshControls):
    """Gives many entities the calls of an `Instance`, with no Python for each entity.

    `entities` are ids or a query, each with a `ModelNode` or a plugin's own animated component.
    Their models may differ, and the dead are skipped. `crowd[mask]` is a part of it. It holds no
    state, so make one whenever you need it. Changes show at the next update.
    """

    def __init__(self, world: World | HasWorld, entities: ArrayLike | Query) -> None:
        self._world = world_of(world)
        if NodeSystem not in self._world.resources:
            raise ValueError("A Crowd needs a world that has tecs.gfx.plugin")
        self._members = entities if isinstance(entities, Query) else _checked_ids(entities)

    @property
    def entities(self) -> Array:
        """The ids, in the order that an array of values follows. A query's are as of now."""
        return self._members.entities() if isinstance(self._members, Query) else self._members

    def __len__(self) -> int:
        return len(self.entities)

    def __getitem__(self, chosen: Any) -> "Crowd":
        return Crowd(self._world, self.entities[chosen])

    def is_playing(
        self, clip: str | int | Blend | None = None, *, layer: str | None = None
    ) -> Array:
        """Return for each entity whether this clip, or with None any, is running on a layer."""
        return self._are_playing(clip, layer)

    def _selections(self) -> tuple[Sequence[Selection], int | None]:
        entities = self.entities
        return self._world.resources[NodeSystem].select(entities), len(entities)


def _checked_ids(entities: ArrayLike) -> Array:
    given = np.atleast_1d(entities)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise TypeError(f"A Crowd takes entity ids or a query, not {entities!r:.60}")
    ids = given.astype(np.int64)
    ids.flags.writeable = False
    return ids
