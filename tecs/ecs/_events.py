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
    """A world's single values, each found by its type: `world.resources[Time]`.

    A class may name the plugin that adds it in `__plugin__`, for the error when it is missing.
    """

    def __init__(self) -> None:
        self._values: dict[type, Any] = {}

    def add(self, value: R, kind: type | None = None) -> R:
        """Store `value` under its own type or the base `kind`, in place of any other. Return it."""
        if isinstance(value, type):
            raise TypeError(f"A resource is a value, not the class {value.__qualname__}")
        if kind is not None and not isinstance(value, kind):
            raise TypeError(f"{value!r:.60} is not a {kind.__qualname__}")
        self._values[kind or type(value)] = value
        return value

    def get(self, kind: type[R]) -> R | None:
        return self._values.get(kind)

    def __getitem__(self, kind: type[R]) -> R:
        try:
            return self._values[kind]
        except KeyError:
            plugin = getattr(kind, "__plugin__", None)
            advice = f": it comes with {plugin}" if plugin else ""
            raise KeyError(f"The world has no {kind.__qualname__} resource{advice}") from None

    def __delitem__(self, kind: type) -> None:
        del self._values[kind]

    def __contains__(self, kind: type) -> bool:
        return kind in self._values
