"""Turns the arguments of a batch call into arrays: ids, and a value for each row."""

import copy
from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._component import INFOS, ComponentInfo, Storage, info_of
from ._entities import Ids

# For each component, one source for each array of its column, with a row an entity.
Fills = dict[ComponentInfo, list[NDArray[Any]]]


class PerRow:
    """Gives each entity of a batch its own value: `PerRow(Name, ["a", "b"])`.

    `values` are component values or, for a scalar component, bare ones. Numeric components need
    no such thing, as their fields take arrays.
    """

    def __init__(self, component: type, values: Iterable[Any]) -> None:
        info = self._info = info_of(component)
        if info.storage not in (Storage.OBJECT, Storage.SCALAR):
            raise TypeError(f"{info.name} is not an object or scalar component")
        self._values = list(values)
        if info.storage is Storage.SCALAR:
            name = info.field_names[0]
            self._values = [
                getattr(v, name) if isinstance(v, info.cls) else v for v in self._values
            ]
        elif wrong := set(map(type, self._values)) - {info.cls}:
            raise TypeError(f"PerRow({info.name}) cannot hold a {wrong.pop().__qualname__}")
        elif info.many:
            self._values = list(map(info.pack, self._values))

    def _sources(self, count: int) -> list[NDArray[Any]]:
        info, values = self._info, self._values
        if len(values) != count:
            raise ValueError(f"{info.name} has {len(values)} rows for {count} entities")
        if info.fields and count:
            return [info.fields[0].rows(info.fields[0].checked(values), count)]
        return [np.fromiter(values, object, count)]


def spread(value: Any) -> Any:
    """Read a sequence given for a scalar string, as in `Name(["a", "b"])`, as one for each row."""
    info = INFOS.get(type(value))
    if info and info.storage is Storage.SCALAR and str in info.cls.__field_types__.values():
        bare = info.pack(value)
        if isinstance(bare, list | tuple | np.ndarray):
            return PerRow(info.cls, bare.tolist() if isinstance(bare, np.ndarray) else bare)
    return value


def repeated(row: NDArray[Any], count: int) -> NDArray[Any]:
    """Return `count` rows that all are the one in `row`, without copying it."""
    if row.dtype.hasobject:
        return np.broadcast_to(row, count)
    row = np.ascontiguousarray(row)  # np.broadcast_to takes ten times as long as this
    return np.ndarray((count, *row.shape[1:]), row.dtype, row, 0, (0, *row.strides[1:]))


def _sources(info: ComponentInfo, given: Any, count: int, shared: bool) -> list[NDArray[Any]]:
    value = given() if isinstance(given, type) else given
    if info.fields:
        rows = [field.rows(getattr(value, f"_{i}"), count) for i, field in enumerate(info.fields)]
        pairs = zip(rows, info.fields, strict=True)
        return [repeated(r[None], count) if r.shape == f.shape else r for r, f in pairs]
    if info.storage is Storage.TAG:
        return []
    bare = info.pack(value)
    if isinstance(given, type) and not info.frozen:
        return [np.fromiter((info.pack(given()) for _ in range(count)), object, count)]
    if shared or info.frozen or (info.storage is Storage.SCALAR and copy.copy(bare) is bare):
        return [repeated(np.fromiter([bare], object, 1), count)]
    return [np.fromiter(map(copy.copy, repeat(bare, count)), object, count)]


def fills_of(components: Iterable[Any], count: int, *, shared: bool = False) -> Fills:
    """Check the values for `count` rows. Unless `shared`, mutable objects are copied for each."""
    fills: Fills = {}
    for value in map(spread, components):
        info = value._info if isinstance(value, PerRow) else info_of(value)
        if info.many and info in fills:
            raise ValueError(f"A batch takes one {info.name} at a time")
        fills[info] = (
            value._sources(count)
            if isinstance(value, PerRow)
            else _sources(info, value, count, shared)
        )
    return fills


def select(fills: Fills, rows: NDArray[np.intp] | slice) -> Fills:
    if isinstance(rows, slice):
        return fills
    return {
        info: [s.take(rows, 0) if s.strides[0] else s[: len(rows)] for s in sources]
        for info, sources in fills.items()
    }


def detached(fills: Fills) -> Fills:
    """Copy the sources, for a change that is applied after the caller has moved on."""
    return {
        info: [
            s.copy() if s.strides[0] or not len(s) else repeated(s[:1].copy(), len(s))
            for s in sources
        ]
        for info, sources in fills.items()
    }


def fill(array: NDArray[Any], rows: Any, source: NDArray[Any]) -> None:
    """`array[rows] = source`, with each row as one item: NumPy is slow over a short last axis."""
    if isinstance(rows, slice) and source.strides[0]:
        array[rows] = source
    elif isinstance(rows, slice):
        block, done = array[rows], 1  # one row for all: double it, at the speed of memcpy
        block[:1] = source[:1]
        while done < len(block):
            step = min(done, len(block) - done)
            block[done : done + step] = block[:step]
            done += step
    elif array.ndim == 2 and source.dtype == array.dtype and source.strides[1] == source.itemsize:
        item = f"V{array.strides[0]}"
        array.view(item)[:, 0][rows] = source.view(item)[:, 0]
    else:
        array[rows] = source


def ids_of(entities: Any) -> Ids:
    """Return a new flat array of ids. Raises TypeError for anything but whole numbers."""
    given = np.asarray(entities)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise TypeError(f"Expected a query or a flat array of entity ids, not {entities!r:.60}")
    return given.astype(np.int64)


def distinct(entities: Ids) -> Ids:
    """Drop repeats and keep the order."""
    if (entities[1:] > entities[:-1]).all():
        return entities
    return entities[np.sort(np.unique(entities, return_index=True)[1])]
