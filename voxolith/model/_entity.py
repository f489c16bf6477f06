"""The unit that is placed in a world, whether a file or a generator made it."""

from dataclasses import dataclass, field
from typing import Any

from ._model import EntityModel


@dataclass(frozen=True, eq=False)
class Entity:
    """A model with its identity and provenance. It is an asset, not an ECS entity."""

    id: str
    kind: str
    model: EntityModel
    meta: dict[str, Any] = field(default_factory=dict)
    rig: Any = None
    clips: tuple[Any, ...] = ()
