"""Keeps writes in order with staged changes.

Inside a scope, a write to a component that is present happens at once. That is wrong when a staged
change will remove or overwrite the same component, so those are noted here, each with the value
that it will leave.
"""

from itertools import repeat
from typing import Any

from numpy.typing import NDArray

from ._columns import Column, new_column
from ._component import ComponentInfo

# None for a removal, a column of one row, or a row of a batch's arrays.
PendingWrite = Column | tuple[list[NDArray[Any]], int] | None


def single_row(info: ComponentInfo) -> Column:
    column = new_column(info)
    column.resize(1, 0)
    return column


class PendingWrites:
    def __init__(self) -> None:
        self.values: dict[ComponentInfo, dict[int, PendingWrite]] = {}
        # Staged for a query, whose entities are not known yet.
        self.everywhere: set[ComponentInfo] = set()

    def clear(self) -> None:
        self.values.clear()
        self.everywhere.clear()

    def covers(self, info: ComponentInfo, entity: int) -> bool:
        return info in self.everywhere or entity in self.values.get(info, ())

    def is_removed(self, info: ComponentInfo, entity: int) -> bool:
        return info in self.values and self.values[info].get(entity, True) is None

    def removals_among(self, entities: NDArray[Any]) -> set[int]:
        given = entities.tolist() if self.values else []
        return {e for known in self.values.values() for e in known.keys() & given if not known[e]}

    def note_removal(self, info: ComponentInfo, entities: list[int]) -> None:
        self.values.setdefault(info, {}).update(dict.fromkeys(entities))

    def note_value(self, info: ComponentInfo, entity: int, packed: Any) -> None:
        column = single_row(info)
        column.write(column.raw, 0, packed)
        self.values.setdefault(info, {})[entity] = (column.arrays, 0)

    def note_rows(
        self, info: ComponentInfo, entities: list[int], arrays: list[NDArray[Any]]
    ) -> None:
        rows = zip(repeat(arrays), range(len(entities)))
        self.values.setdefault(info, {}).update(zip(entities, rows, strict=True))
