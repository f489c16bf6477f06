"""An archetype holds the rows of all entities that have one exact set of components."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ._columns import Column, ObjectColumn, new_column
from ._component import ComponentInfo, Scalar, info_of
from ._rows import fill

if TYPE_CHECKING:
    from ._query import Query

C = TypeVar("C")


class Archetype:
    """The entities that share one set of components, as columns. Queries yield these."""

    def __init__(self, index: int, infos: frozenset[ComponentInfo]) -> None:
        self._index = index
        self._infos = infos
        self._columns: dict[Any, Column] = {info.cls: new_column(info) for info in infos}
        self._stored = [column for column in self._columns.values() if column.arrays]
        self._objects = [column for column in self._stored if isinstance(column, ObjectColumn)]
        self._length = self._capacity = 0
        self._moves = 0  # counts rows arriving and leaving
        self._ids: NDArray[np.int64] = np.empty(0, np.int64)
        self._reserve(8)
        self._additions: dict[tuple[ComponentInfo, ...], tuple[Archetype, list[Any]]] = {}
        self._removals: dict[ComponentInfo, Archetype] = {}
        self._relations = sorted((info for info in infos if info.relation), key=lambda i: i.name)
        self._watch([])

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"<Archetype of {len(self)}: {', '.join(sorted(i.name for i in self._infos))}>"

    @property
    def entities(self) -> NDArray[np.int64]:
        """The id in each row, read-only."""
        return self._frozen_ids[: self._length]

    @property
    def structure_count(self) -> int:
        """A number that grows whenever rows arrive or leave."""
        return self._moves

    def has(self, component: type) -> bool:
        return component in self._columns

    @overload
    def get(self, component: type[Scalar[Any]]) -> NDArray[Any]: ...
    @overload
    def get(self, component: type[C]) -> C: ...
    def get(self, component: Any) -> Any:
        """Return read-only views: an array a field, or one array of objects or scalars."""
        return self._column(component).view(slice(self._length), False)

    @overload
    def get_mut(self, component: type[Scalar[Any]]) -> NDArray[Any]: ...
    @overload
    def get_mut(self, component: type[C]) -> C: ...
    def get_mut(self, component: Any) -> Any:
        """Return writable views and mark the column. Good until the next structural change."""
        column = self._column(component)
        column.info.check_writable()
        column.writes += 1
        return column.view(slice(self._length), True)

    def objects(self, component: type, *, writable: bool = False) -> NDArray[Any]:
        """`get` or `get_mut` for an object or scalar component, typed as the array that it is."""
        rows: Any = self.get_mut(component) if writable else self.get(component)
        if not isinstance(rows, np.ndarray):
            raise TypeError(f"{component.__name__} is not an object or scalar component")
        return rows

    def arrays(self, component: type) -> Sequence[NDArray[Any]]:
        """Return the column's own arrays, one a field, for a kernel. Writing marks nothing.

        They may have spare rows beyond `len(self)`, and are good until the next structural change.
        """
        return (self._columns.get(component) or self._column(component)).arrays

    def mark_dirty(self, component: type) -> None:
        """Say that a column was written through `arrays`."""
        self._column(component).writes += 1

    def write_count(self, component: type) -> int:
        """A number that grows whenever the column may have changed, its rows included."""
        return (self._columns.get(component) or self._column(component)).writes + self._moves

    def _column(self, component: type) -> Column:
        try:
            return self._columns[component]
        except KeyError:
            raise KeyError(f"{self!r} has no {info_of(component).name}") from None

    def _watch(self, watchers: "list[Query]") -> None:
        self._watchers = watchers
        self._hooked: bool = bool(watchers) or any(info.indexed for info in self._infos)

    def _clear(self) -> None:
        for column in self._objects:
            column.release(0, self._length)
        self._length = 0
        self._moves += 1

    def _reserve(self, length: int) -> None:
        if length <= self._capacity:
            return
        self._capacity = max(length, self._capacity * 2)
        self._moves += 1  # for those who keep the arrays' addresses
        old, self._ids = self._ids, np.empty(self._capacity, np.int64)
        self._ids[: self._length] = old[: self._length]
        self._id_at = self._ids.data
        self._frozen_ids = self._ids.view()
        self._frozen_ids.flags.writeable = False
        for column in self._stored:
            column.resize(self._capacity, self._length)

    def _append(self, entity: int) -> int:
        row = self._length
        if row == self._capacity:
            self._reserve(row + 1)
        self._id_at[row] = entity
        self._length = row + 1
        self._moves += 1
        return row

    def _extend(self, entities: NDArray[np.int64]) -> slice:
        rows = slice(self._length, self._length + len(entities))
        self._reserve(rows.stop)
        self._ids[rows] = entities
        self._length = rows.stop
        self._moves += 1
        return rows

    def _swap_out(self, row: int) -> int:
        """Fill `row` with the last one. Returns the entity that moved, or 0."""
        last = self._length = self._length - 1
        self._moves += 1
        moved = 0
        if row != last:
            moved = self._id_at[row] = self._id_at[last]
            for column in self._stored:
                column.copy_row(column.raw, row, column.raw, last)
        for column in self._objects:
            column.release(last, last + 1)
        return moved

    def _swap_out_rows(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Fill the distinct `rows` from the end. Returns the rows that hold another entity now."""
        old, length = self._length, self._length - len(rows)
        holes = rows[rows < length]
        staying = np.ones(old - length, bool)
        staying[rows[rows >= length] - length] = False
        tail = np.flatnonzero(staying) + length
        self._ids[holes] = self._ids[tail]
        for column in self._stored:
            for array in column.arrays:
                fill(array, holes, array.take(tail, 0))
            column.release(length, old)
        self._length = length
        self._moves += 1
        return holes
