"""Tells a codec which world is being loaded.

It also lets one change something outside the world, but only if the whole snapshot loads.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._world import World

Effect = Callable[[], object]

_waiting: ContextVar[list[Effect] | None] = ContextVar("waiting", default=None)
_world: "ContextVar[World | None]" = ContextVar("world", default=None)


def loading_world() -> "World | None":
    """From a `deserialize`: return the world that the snapshot is read for. Do not change it."""
    return _world.get()


@contextmanager
def loading_for(world: "World") -> Iterator[None]:
    token = _world.set(world)
    try:
        yield
    finally:
        _world.reset(token)


def on_snapshot_accepted(effect: Effect) -> None:
    """From a `deserialize`: call `effect` once all of the snapshot has been read and checked."""
    waiting = _waiting.get()
    if waiting is None:
        effect()
    else:
        waiting.append(effect)


@contextmanager
def held_effects() -> Iterator[list[Effect]]:
    """Collect the effects that are asked for within. Call them as the world is replaced."""
    waiting: list[Effect] = []
    token = _waiting.set(waiting)
    try:
        yield waiting
    finally:
        _waiting.reset(token)
