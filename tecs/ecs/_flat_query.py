"""All the rows of a query as one set of columns, however many archetypes they lie in."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._archetype import Archetype
from ._component import ComponentInfo, Storage, info_of
from ._fields import Field
from ._flat_copy import FlatCopy, Wanted
from ._layout import Layout, structure_of
from ._query import Query

C = TypeVar("C")
_MOST_KEPT_ROWS = 4096  # up to which making room for a copy costs more than filling it


class _NotNamed:
    """Stands in a view for a field that was not asked for."""

    def __init__(self, field: Field) -> None:
        self._field = field

    def __getitem__(self, rows: object) -> Any:
        raise ValueError(f"{self._field.label} is not among the fields that were asked for")


class _Fields:
    """Some fields of a numeric component."""

    def __init__(self, component: type, names: tuple[str, ...]) -> None:
        info = self.info = info_of(component)
        if not info.fields:
            raise TypeError(f"{info.name} is not a numeric component: use objects or has")
        if unknown := [name for name in names if name not in info.field_names]:
            raise ValueError(f"{info.name} has no field {unknown[0]!r}")
        self.numbers = [info.field_names.index(name) for name in names or info.field_names]
        self.fields = [info.fields[number] for number in self.numbers]
        self._gaps: list[Any] = [_NotNamed(field) for field in info.fields]

    def view(self, arrays: list[NDArray[Any]], writable: bool) -> Any:
        if self.info.storage is Storage.SCALAR:
            return arrays[0]
        assert self.info.forms is not None
        view = self.info.forms.view_mut() if writable else self.info.forms.view()
        held = self._gaps.copy()
        for number, array in zip(self.numbers, arrays, strict=True):
            held[number] = array
        vars(view).update(_arrays=held, _rows=slice(None))
        return view


_fields_of: Callable[[type, tuple[str, ...]], _Fields] = cache(_Fields)


def _copy_for(layout: Layout, wanted: _Fields, use: str) -> FlatCopy:
    """Return room for some fields. A small layout keeps it for the next time with the same use."""
    copy: FlatCopy | None = layout.copies.get((wanted, use))
    if copy is None:
        copy = FlatCopy(layout, [Wanted(wanted.info, number, True) for number in wanted.numbers])
        if layout.count <= _MOST_KEPT_ROWS:
            layout.copies[wanted, use] = copy
    return copy


class FlatQuery:
    """A query's rows end to end, in its order, for one pass over many archetypes.

    With one archetype the arrays are its own. With more, one compiled loop copies the fields that
    are named, or all if none is. Either way they are good until the next write or structural
    change. Rows that lack a component read as its defaults, and cannot be written.
    """

    def __init__(self, query: Query) -> None:
        if not isinstance(query, Query):
            raise TypeError(f"A FlatQuery takes a query from world.new_query, not {query!r}")
        self.query = query
        self._last = Layout(())
        self._checked_in = 0  # the outermost scope when `_last` was last found to be right

    def __len__(self) -> int:
        return self._layout().count

    @property
    def entities(self) -> NDArray[np.int64]:
        """The id in each row, read-only."""
        return self._layout().entities

    @property
    def spans(self) -> Sequence[tuple[Archetype, slice]]:
        """Each archetype that has rows, and which rows those are."""
        return self._layout().spans

    @property
    def structure_count(self) -> int:
        """A number that grows whenever rows arrive or leave."""
        return structure_of(self.query._matching)[1]

    def write_count(self, component: type) -> int:
        """A number that grows whenever a component may have changed, the rows included."""
        cls, total = info_of(component).cls, 0
        for archetype in self.query._matching:
            column = archetype._columns.get(cls)
            total += archetype._moves + (column.writes if column else 0)
        return total

    def has(self, component: type) -> NDArray[np.bool_]:
        """Return which rows have a component."""
        layout = self._layout()
        present = [column is not None for column in layout.columns(info_of(component))]
        return np.array(present, bool).repeat(layout.lengths)

    def objects(self, component: type) -> NDArray[Any]:
        """Return a new array of an object component's values, with None for rows that lack it."""
        info, layout = info_of(component), self._layout()
        if info.fields or info.storage is Storage.TAG:
            raise TypeError(f"{info.name} is not an object component: use get or has")
        values = np.full(layout.count, None, object)
        for (archetype, rows), column in zip(layout.spans, layout.columns(info), strict=True):
            if column:
                values[rows] = column.arrays[0][: archetype._length]
        return values

    def arrays(self, component: type, *fields: str) -> list[NDArray[Any]]:
        """Return an array a field, for a kernel to read. They are not flagged as read-only."""
        return _arrays(self._layout(), _fields_of(component, fields))

    def get(self, component: type[C], *fields: str) -> C:
        """Return read-only columns of a numeric component, as `Archetype.get` does."""
        wanted = _fields_of(component, fields)
        arrays = [array.view() for array in _arrays(self._layout(), wanted)]
        for array in arrays:
            array.setflags(write=False)
        view: C = wanted.view(arrays, False)
        return view

    @contextmanager
    def edit(self, component: type[C], *fields: str) -> Iterator[C]:
        """Give writable columns for a `with` block, at whose end they are stored and marked.

        The block is a scope. Within it, reach these fields through nothing else.
        """
        wanted, scopes = _fields_of(component, fields), self.query._scopes
        token = scopes.new_token()
        try:
            scopes.open_tokens.append(token)
            layout = self._layout()
            columns = _writable_columns(layout, wanted.info)
            copy = None if len(columns) == 1 else _copy_for(layout, wanted, "edit")
            arrays = copy.load() if copy else _arrays(layout, wanted)
            try:
                yield wanted.view(arrays, True)
            finally:
                if layout is not self._layout():  # the end of a system closed the scope
                    raise RuntimeError(f"Rows moved while {wanted.info.name} was being edited")
                if copy:
                    copy.store()
                else:
                    columns[0].writes += 1
        finally:
            scopes.close(token)

    def set(self, component: type, **fields: ArrayLike) -> None:
        """Write fields, from one value or one a row. Only archetypes that change are marked."""
        if not fields:
            raise TypeError("set takes fields by name, as in set(Transform3D, position=places)")
        wanted, layout = _fields_of(component, tuple(fields)), self._layout()
        columns = _writable_columns(layout, wanted.info)
        given = [
            field.rows(field.checked(value), layout.count)
            for field, value in zip(wanted.fields, fields.values(), strict=True)
        ]
        if len(columns) == 1:
            for array, values in zip(_arrays(layout, wanted), given, strict=True):
                if np.count_nonzero(array != values):
                    array[:] = values
                    columns[0].writes += 1
            return
        copy = _copy_for(layout, wanted, "set")
        for array, values in zip(copy.arrays, given, strict=True):
            array[:] = values
        copy.store()

    def _layout(self) -> Layout:
        scopes, archetypes = self.query._scopes.open_tokens, self.query._matching
        scope = scopes[0] if scopes else 0
        if not scope or scope != self._checked_in:  # no row moves while a scope is open
            if self._last.structure != structure_of(archetypes):
                self._last = Layout(archetypes)
            self._checked_in = scope
        return self._last


def _arrays(layout: Layout, wanted: _Fields) -> list[NDArray[Any]]:
    columns = layout.columns(wanted.info)
    if len(columns) == 1 and columns[0]:
        own, count = columns[0].arrays, layout.count
        return [own[number][:count] for number in wanted.numbers]
    return list(_copy_for(layout, wanted, "read").load())


def _writable_columns(layout: Layout, info: ComponentInfo) -> list[Any]:
    info.check_writable()
    columns = layout.columns(info)
    if not all(columns):
        raise KeyError(f"{layout.archetypes[columns.index(None)]!r} has no {info.name}")
    return columns
