"""Lets a codec change something outside the world, but only if the whole snapshot loads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Effect = Callable[[], object]

_waiting: ContextVar[list[Effect] | None] = ContextVar("waiting", default=None)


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
