"""Where the rows of a query's archetypes lie in memory, until the next structural change."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._archetype import Archetype
from ._columns import Column
from ._component import ComponentInfo


def structure_of(archetypes: Sequence[Archetype]) -> tuple[int, int]:
    """Return a value that changes whenever a `Layout` of these archetypes becomes wrong."""
    moves = 0
    for archetype in archetypes:
        moves += archetype._moves
    return len(archetypes), moves


class Layout:
    """The archetypes that have rows, laid end to end."""

    def __init__(self, archetypes: Sequence[Archetype]) -> None:
        self.structure = structure_of(archetypes)
        self.archetypes = [archetype for archetype in archetypes if archetype._length]
        lengths = [archetype._length for archetype in self.archetypes]
        self.lengths = np.array(lengths, np.int64)
        self.count = sum(lengths)
        self.copies: dict[object, Any] = {}  # room for flat copies of columns
        self._columns: dict[ComponentInfo, list[Column | None]] = {}
        self._addresses: dict[ComponentInfo, NDArray[np.int64]] = {}

    @cached_property
    def entities(self) -> NDArray[np.int64]:
        ids = np.concatenate([np.empty(0, np.int64), *(a.entities for a in self.archetypes)])
        ids.flags.writeable = False
        return ids

    @cached_property
    def spans(self) -> list[tuple[Archetype, slice]]:
        pairs = zip(self.archetypes, self.lengths.cumsum().tolist(), strict=True)
        return [(archetype, slice(end - archetype._length, end)) for archetype, end in pairs]

    def columns(self, info: ComponentInfo) -> list[Column | None]:
        """Return each archetype's column of a component, or None where it has none."""
        if (found := self._columns.get(info)) is None:
            found = self._columns[info] = [a._columns.get(info.cls) for a in self.archetypes]
        return found

    def addresses(self, info: ComponentInfo) -> NDArray[np.int64]:
        """Return the address of each field's array, a row an archetype: 0 where it has none."""
        if (found := self._addresses.get(info)) is None:
            lacking = bytes(8 * len(info.fields))
            rows = [column.addresses if column else lacking for column in self.columns(info)]
            table = np.frombuffer(bytearray().join(rows), np.int64)
            found = self._addresses[info] = table.reshape(len(rows), len(info.fields))
        return found
