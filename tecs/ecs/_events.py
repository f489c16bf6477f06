"""The events that a world emits, and its typed resources."""

from dataclasses import dataclass
from typing import Any, TypeVar

from ._entities import Ids

R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Spawned:
    """These entities have just been given their components."""

    entities: Ids


@dataclass(frozen=True, eq=False)
class Despawned:
    """These entities are about to go. Their components can still be read."""

    entities: Ids


@dataclass(frozen=True)
class SnapshotLoaded:
    """A snapshot has replaced every entity. This is the time to rebuild transient components."""


class Resources:
    """A world's single values, each found by its type: `world.resources[Time]`."""

    def __init__(self) -> None:
        self._values: dict[type, Any] = {}

    def add(self, value: R) -> R:
        """Store `value` under its own type, in place of any other, and return it."""
        if isinstance(value, type):
            raise TypeError(f"A resource is a value, not the class {value.__qualname__}")
        self._values[type(value)] = value
        return value

    def get(self, kind: type[R]) -> R | None:
        return self._values.get(kind)

    def __getitem__(self, kind: type[R]) -> R:
        try:
            return self._values[kind]
        except KeyError:
            raise KeyError(f"The world has no {kind.__qualname__} resource") from None

    def __delitem__(self, kind: type) -> None:
        del self._values[kind]

    def __contains__(self, kind: type) -> bool:
        return kind in self._values
