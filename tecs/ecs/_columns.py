"""The storage of one component within one archetype."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._component import ComponentInfo, Storage

_set = object.__setattr__


class Column:
    """A tag's column: it stores nothing. The other kinds add arrays to it.

    `read(raw, row)`, `write(raw, row, packed)` and `copy_row(raw, row, source_raw, source_row)`
    are plain functions, generated for each numeric component.
    """

    __slots__ = (
        "addresses", "arrays", "copy_row", "frozen", "info", "raw", "read", "write", "writes",
    )  # fmt: skip

    def __init__(self, info: ComponentInfo) -> None:
        self.info = info
        self.writes = 0
        self.arrays: list[NDArray[Any]] = []
        self.addresses = b""  # of numeric arrays, as int64s
        self.frozen: list[NDArray[Any]] = []
        self.raw: Any = None
        self.read: Callable[[Any, int], Any] = lambda raw, row: info.cls()
        self.write: Callable[[Any, int, Any], None] = lambda raw, row, packed: None
        self.copy_row: Callable[[Any, int, Any, int], None] = lambda raw, row, source, at: None

    def resize(self, capacity: int, length: int) -> None:
        for i, old in enumerate(self.arrays):
            self.arrays[i] = np.empty((capacity, *old.shape[1:]), old.dtype)
            self.arrays[i][:length] = old[:length]
        self.frozen = [array.view() for array in self.arrays]
        for array in self.frozen:
            array.flags.writeable = False

    def release(self, start: int, stop: int) -> None:
        """Forget rows that are no longer in use."""

    def view(self, rows: int | slice, writable: bool) -> Any:
        return self.info.cls()


class NumericColumn(Column):
    """One contiguous array a field."""

    __slots__ = ()

    def __init__(self, info: ComponentInfo) -> None:
        super().__init__(info)
        assert info.forms is not None
        self.arrays = [np.empty((0, *field.shape), field.dtype) for field in info.fields]
        self.copy_row = info.forms.copy_row
        self.read, self.write = info.forms.read, info.forms.write
        if info.storage is Storage.SCALAR:
            whole, name = info.forms.read, info.field_names[0]
            self.read = lambda raw, row: getattr(whole(raw, row), name)

    def resize(self, capacity: int, length: int) -> None:
        super().resize(capacity, length)
        self.addresses = np.array([a.ctypes.data for a in self.arrays], np.int64).tobytes()
        self.raw = [array.data.cast("B") for array in self.arrays]
        # Then, for each field, a function from a row to its bytes.
        pairs = list(zip(self.raw, self.info.fields, strict=True))
        self.raw += [np.frombuffer(memory, f"V{field.stride}").item for memory, field in pairs]

    def view(self, rows: int | slice, writable: bool) -> Any:
        arrays, forms = self.arrays if writable else self.frozen, self.info.forms
        if self.info.storage is Storage.SCALAR:
            return arrays[0][rows]
        assert forms is not None
        view = forms.view_mut() if writable else forms.view()
        _set(view, "_arrays", arrays)
        _set(view, "_rows", rows)
        return view


def _copy_reference(raw: Any, row: int, source: Any, source_row: int) -> None:
    raw[row] = source[source_row]


class ObjectColumn(Column):
    """One array of references: to component objects, or to a scalar component's bare values."""

    __slots__ = ()

    def __init__(self, info: ComponentInfo) -> None:
        super().__init__(info)
        self.arrays = [np.empty(0, object)]
        self.read, self.write = operator.getitem, operator.setitem
        self.copy_row = _copy_reference
        if info.many:
            self.read = lambda raw, row: raw[row][0]

    def resize(self, capacity: int, length: int) -> None:
        super().resize(capacity, length)
        self.raw = self.arrays[0]

    def release(self, start: int, stop: int) -> None:
        self.raw[start:stop] = None

    def view(self, rows: int | slice, writable: bool) -> Any:
        return (self.arrays if writable else self.frozen)[0][rows]


def new_column(info: ComponentInfo) -> Column:
    if info.storage is Storage.TAG:
        return Column(info)
    return NumericColumn(info) if info.fields else ObjectColumn(info)
