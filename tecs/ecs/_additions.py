"""Takes a game's code out of a world again, for a tool that runs it more than once."""

import functools
from typing import TYPE_CHECKING

from ..support import is_engine_module

if TYPE_CHECKING:
    from ._world import World


def _is_engines(code: object) -> bool:
    """Say whether a function, a class or an object's class is part of the engine."""
    while isinstance(code, functools.partial):
        code = code.func
    return is_engine_module(getattr(code, "__module__", None) or "")


class Additions:
    """Notes a world's systems, observers, callbacks, plugins and resources.

    `remove` takes away those that have come since. What the engine installs on first use stays.
    """

    def __init__(self, world: "World") -> None:
        self._world = world
        observers = [each for listed in world._observers.values() for each in listed]
        known = *world._schedule._systems, *world._watchers, *world._plugins, *world._warm_ups
        self._known = {id(each): each for each in (*known, *observers)}
        self._handlers = set(world._schedule.error_handlers)
        self._resources = set(world.resources._values)

    def _is_new(self, thing: object, *code: object) -> bool:
        return id(thing) not in self._known and not all(_is_engines(c) for c in code if c)

    def remove(self) -> None:
        world, is_new = self._world, self._is_new
        for system in [each for each in world._schedule._systems if is_new(each, each.run)]:
            world._schedule.remove(system)
        for kind, observers in world._observers.items():
            world._observers[kind] = [each for each in observers if not is_new(each, each)]
            if not world._observers[kind] and kind in world._lifetime_queries:
                world._lifetime_queries.pop(kind).stop_callbacks()
        for query in world._watchers:
            if is_new(query, query._on_added, query._on_removed):
                query.stop_callbacks()
        handlers = world._schedule.error_handlers
        for token in handlers.keys() - self._handlers:
            if not _is_engines(handlers[token]):
                del handlers[token]
        world._plugins[:] = [each for each in world._plugins if not is_new(each, each)]
        world._warm_ups[:] = [each for each in world._warm_ups if not is_new(each, each)]
        for kind in world.resources._values.keys() - self._resources:
            if not _is_engines(kind):
                del world.resources[kind]
