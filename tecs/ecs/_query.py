"""Queries: standing lists of the archetypes that match a set of components."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from ._archetype import Archetype
from ._builtin import Disabled
from ._component import info_of
from ._entities import Ids
from ._scopes import Scopes

Callback = Callable[[Ids], object]
_NO_IDS = np.empty(0, np.int64)


class Query:
    """Iterate it for each matching archetype that has rows. Made by `World.new_query`."""

    def __init__(
        self,
        scopes: Scopes,
        include: Iterable[type],
        exclude: Iterable[type],
        include_any: Iterable[type],
        include_disabled: bool,
    ) -> None:
        for name, given in (("exclude", exclude), ("include_any", include_any)):
            if isinstance(given, type):
                raise TypeError(f"{name} takes a list: write {name}=[{given.__name__}]")
        self._scopes = scopes
        self._include = frozenset(map(info_of, include))
        self._any = frozenset(map(info_of, include_any))
        self._exclude = frozenset(map(info_of, exclude))
        if both := self._include & self._exclude:
            raise ValueError(f"A query cannot include and exclude {next(iter(both)).name}")
        if not include_disabled:
            self._exclude |= {info_of(Disabled)} - self._include - self._any
        self._matching: list[Archetype] = []
        self._on_added: Callback | None = None
        self._on_removed: Callback | None = None

    def __iter__(self) -> Iterator[Archetype]:
        scopes = self._scopes
        token = scopes.new_token()
        try:
            scopes.open_tokens.append(token)
            for archetype in self._matching:
                if archetype._length:
                    yield archetype
        except BaseException:
            try:
                scopes.close(token)
            except BaseException as error:  # Python would discard it, as the loop is abandoned
                scopes.keep(error)
            raise
        scopes.close(token)

    @property
    def archetypes(self) -> Sequence[Archetype]:
        """Every matching archetype, empty ones too. Unlike a loop, reading it opens no scope.

        It is one list for good, which grows as archetypes appear.
        """
        return self._matching

    def count(self) -> int:
        """Return the number of matching entities."""
        total = 0
        for archetype in self._matching:
            total += archetype._length
        return total

    def entities(self) -> Ids:
        """Return a new array of the matching ids, in iteration order."""
        parts = [archetype.entities for archetype in self._matching if archetype._length]
        return parts[0].copy() if len(parts) == 1 else np.concatenate([_NO_IDS, *parts])

    def stop_callbacks(self) -> None:
        """End `on_added` and `on_removed`. Until then the world keeps this query alive."""
        self._on_added = self._on_removed = None
        for archetype in self._matching:
            archetype._watch([query for query in archetype._watchers if query is not self])

    def _consider(self, archetype: Archetype) -> None:
        infos = archetype._infos
        wanted = self._include <= infos and (not self._any or self._any & infos)
        if wanted and not self._exclude & infos:
            self._matching.append(archetype)
            if self._on_added or self._on_removed:
                archetype._watch([*archetype._watchers, self])
