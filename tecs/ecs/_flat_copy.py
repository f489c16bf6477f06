"""A copy of some fields of many archetypes, laid end to end in one block of memory."""

from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support import lazy_module, repeating
from ._component import ComponentInfo
from ._layout import Layout
from ._numeric import REQUIRED

if TYPE_CHECKING:
    from . import _address_kernels
else:
    _address_kernels = lazy_module(f"{__package__}._address_kernels")

_ALIGNMENT = 64  # bytes, between the fields of one copy


class Wanted(NamedTuple):
    info: ComponentInfo
    number: int  # of the field
    is_written: bool


class FlatCopy:
    """`arrays` has one for each wanted field. It is good for as long as its layout is."""

    def __init__(self, layout: Layout, wanted: Sequence[Wanted]) -> None:
        infos = list(dict.fromkeys(it.info for it in wanted))
        tables = [layout.addresses(info) for info in infos]
        self._addresses = tables[0] if len(tables) == 1 else np.concatenate(tables, axis=1)
        self._kernels = repeating(_address_kernels)
        self._lengths, count = layout.lengths, layout.count
        self._columns: list[Any] = [column for info in infos for column in layout.columns(info)]
        self._marks = bytearray(len(self._columns))  # for each of those, whether a store changed it
        self._changed = np.frombuffer(self._marks, bool)
        places, first = {}, 0  # of each component's addresses and marks
        for i, info in enumerate(infos):
            places[info] = first, i * len(layout.archetypes)
            first += len(info.fields)
        plan, size = [], 0
        for info, number, is_written in wanted:
            (first, marks), stride = places[info], info.fields[number].stride
            plan.append((first + number, stride, size, marks if is_written else -1))
            size += -(-count * stride // _ALIGNMENT) * _ALIGNMENT
        self._plan, self._memory = np.array(plan, np.int64), np.empty(size, np.uint8)
        self.arrays: list[NDArray[Any]] = []
        self._defaults: list[tuple[NDArray[Any], Any]] = []  # of fields that some rows lack
        is_complete = all(self._columns)
        for (info, number, _), (_, _, offset, _) in zip(wanted, plan, strict=True):
            field = info.fields[number]
            array: NDArray[Any] = np.ndarray(
                (count, *field.shape), field.dtype, self._memory, offset
            )
            self.arrays.append(array)
            if not is_complete:
                default = info.cls.__field_defaults__[field.name]
                self._defaults.append((array, 0 if default is REQUIRED else default))

    def load(self) -> list[NDArray[Any]]:
        for array, default in self._defaults:
            array[:] = default
        self._exchange(store=False)
        return self.arrays

    def store(self) -> None:
        """Write back the fields that are written, and mark the columns that this changes."""
        self._exchange(store=True)
        for column in compress(self._columns, self._marks):
            column.writes += 1

    def _exchange(self, *, store: bool) -> None:
        if self._columns:
            self._kernels.exchange(
                self._addresses, self._lengths, self._plan, self._memory, store, self._changed
            )
