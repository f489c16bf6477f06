"""The world: entities, their components, and the systems that run on them."""

import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._archetype import Archetype
from ._component import INFOS, Info, closure, info_of
from ._entities import INDEX_MASK, STAGED, EntityTable
from ._query import Query
from ._schedule import Phase, Schedule, System
from ._scopes import Scopes

C = TypeVar("C")
Packed = list[tuple[Info, Any]]


def _pack(components: Iterable[Any]) -> Packed:
    packed = []
    for value in components:
        info = INFOS.get(type(value))
        if info is None:
            info, value = info_of(value), value()
        packed.append((info, info.pack(value)))
    return packed


class World:
    """Entities and systems. Structural changes wait while a query or `defer` scope is open."""

    def __init__(self) -> None:
        self._table = EntityTable()
        self._archetypes = [Archetype(STAGED, frozenset())]
        self._by_infos: dict[frozenset[Info], Archetype] = {}
        self._edges: dict[tuple[Any, ...], tuple[Archetype, list[Any]]] = {}
        self._queries: weakref.WeakSet[Query] = weakref.WeakSet()
        self._scopes = Scopes(lambda: self._table.pending.fill(False))
        self._schedule = Schedule(self._scopes)

    def spawn(self, *components: Any) -> int:
        """Create an entity from component values, or bare types for their defaults."""
        packed = _pack(components)
        target, required = self._edge(self._archetypes[STAGED], packed)
        if required:
            packed += _pack(required)
        entity = self._table.issue()
        if self._scopes.depth:
            self._stage(self._place, entity, target, packed)
        else:
            self._place(entity, target, packed)
        return entity

    def batch_spawn(self, count: int, *components: Any) -> NDArray[np.int64]:
        """Create `count` entities. A field takes one value for all, or one row each."""
        values = [value() if isinstance(value, type) else value for value in components]
        target, required = self._edge(self._archetypes[STAGED], [(info_of(v), v) for v in values])
        fills = {}
        for value in values + [r() if isinstance(r, type) else r for r in required]:
            info = info_of(value)
            fills[info.cls] = [
                field.rows(getattr(value, f"_{i}"), count) for i, field in enumerate(info.fields)
            ] or [np.fromiter([info.pack(value)], object)]
        entities = self._table.issue_many(count)

        def place() -> None:
            rows, indices = target._extend(entities), entities & INDEX_MASK
            self._table.archetypes[indices] = target._index
            self._table.rows[indices] = np.arange(rows.start, rows.stop)
            for cls, sources in fills.items():
                for array, source in zip(target._columns[cls].arrays, sources, strict=False):
                    array[rows] = source

        if self._scopes.depth:
            self._table.pending[entities & INDEX_MASK] = True
            self._scopes.stage(place)
        else:
            place()
        return entities.copy()

    def despawn(self, entity: int) -> None:
        if self._scopes.depth and self.is_alive(entity):
            self._stage(self._despawn, entity)
        else:
            self._despawn(entity)

    def is_alive(self, entity: int) -> bool:
        return self._table.is_alive(entity)

    def has(self, entity: int, component: type) -> bool:
        return info_of(component).cls in self._locate(entity)[0]._columns

    def get(self, entity: int, component: type[C]) -> C | None:
        """Return a read-only copy, an object component itself, or a scalar's bare value."""
        archetype, row = self._locate(entity)
        column = archetype._columns.get(component)
        if column is None:
            info_of(component)
            return None
        return column.read(column.raw, row)

    def get_mut(self, entity: int, component: type[C]) -> C | None:
        """Return a writable view and mark the column. Good until the next structural change."""
        archetype, row = self._locate(entity)
        column = archetype._columns.get(info_of(component).cls)
        if column is None:
            return None
        column.writes += 1
        return column.view(row, True)

    def mark_component_dirty(self, entity: int, component: type) -> None:
        """Say that an object component was changed in place."""
        self.get_mut(entity, component)

    def set(self, entity: int, *components: Any) -> None:
        """Add or replace components. Raises ValueError for a dead entity."""
        packed = _pack(components)
        if not self.is_alive(entity):
            raise ValueError(f"Entity {entity} is not alive")
        archetype = self._locate(entity)[0]
        moves = any(info not in archetype._infos for info, _ in packed)
        if self._scopes.depth and (moves or self._table.pending_at[entity & INDEX_MASK]):
            self._stage(self._set, entity, packed)
        else:
            self._set(entity, packed)

    def remove(self, entity: int, component: type) -> None:
        info = info_of(component)
        if self._scopes.depth and self.is_alive(entity):
            self._stage(self._remove, entity, info)
        else:
            self._remove(entity, info)

    def new_query(
        self, *include: type, exclude: Iterable[type] = (), include_any: Iterable[type] = ()
    ) -> Query:
        query = Query(self._scopes, include, exclude, include_any)
        for archetype in self._by_infos.values():
            query._consider(archetype)
        self._queries.add(query)
        return query

    @contextmanager
    def defer(self) -> Iterator[None]:
        """Hold structural changes back until the outermost scope closes."""
        token = self._scopes.open()
        try:
            yield
        finally:
            self._scopes.close(token)

    def commit(self) -> None:
        if not self._scopes.depth:
            self._scopes.apply()

    def add_system(
        self,
        run: Callable[[float], object],
        *,
        phase: Phase = Phase.UPDATE,
        name: str | None = None,
    ) -> None:
        self._schedule.add(phase, System(run, name or getattr(run, "__qualname__", repr(run))))

    def update(self, dt: float) -> None:
        """Run one frame of `dt` seconds."""
        self._schedule.update(dt)

    def _locate(self, entity: int) -> tuple[Archetype, int]:
        table, index = self._table, entity & INDEX_MASK
        if index < table.used and table.id_at[index] == entity:
            return self._archetypes[table.archetype_at[index]], table.row_at[index]
        return self._archetypes[STAGED], 0

    def _archetype(self, infos: frozenset[Info]) -> Archetype:
        archetype = self._by_infos.get(infos)
        if archetype is None:
            archetype = self._by_infos[infos] = Archetype(len(self._archetypes), infos)
            self._archetypes.append(archetype)
            for query in self._queries:
                query._consider(archetype)
        return archetype

    def _edge(self, source: Archetype, packed: Packed) -> tuple[Archetype, list[Any]]:
        """Return where adding these components leads, and what `requires` brings along."""
        key = (source, *[info for info, _ in packed])
        edge = self._edges.get(key)
        if edge is None:
            new = [info for info, _ in packed if info not in source._infos]
            required = closure(new, source._infos)
            target = self._archetype(source._infos.union(new, required))
            edge = self._edges[key] = target, list(required.values())
        return edge

    def _stage(self, change: Callable[..., object], entity: int, *arguments: Any) -> None:
        self._table.pending_at[entity & INDEX_MASK] = True
        self._scopes.stage(change, entity, *arguments)

    def _place(self, entity: int, target: Archetype, packed: Packed) -> int:
        row, index = target._append(entity), entity & INDEX_MASK
        self._table.archetype_at[index], self._table.row_at[index] = target._index, row
        for info, value in packed:
            column = target._columns[info.cls]
            column.write(column.raw, row, value)
        return row

    def _move(self, entity: int, target: Archetype, packed: Packed) -> None:
        source, old_row = self._locate(entity)
        row = self._place(entity, target, [])
        for column in source._stored:
            if other := target._columns.get(column.info.cls):
                other.copy_row(row, column, old_row)
        self._vacate(source, old_row)
        self._write(target, row, packed)

    def _vacate(self, archetype: Archetype, row: int) -> None:
        if moved := archetype._swap_out(row):
            self._table.row_at[moved & INDEX_MASK] = row

    def _write(self, archetype: Archetype, row: int, packed: Packed) -> None:
        for info, value in packed:
            column = archetype._columns[info.cls]
            column.write(column.raw, row, value)
            column.writes += 1

    def _set(self, entity: int, packed: Packed) -> None:
        source, row = self._locate(entity)
        if source._index == STAGED:
            return
        target, required = self._edge(source, packed)
        if target is source:
            self._write(source, row, packed)
        else:
            self._move(entity, target, packed + _pack(required))

    def _remove(self, entity: int, info: Info) -> None:
        source = self._locate(entity)[0]
        if info in source._infos:
            self._move(entity, self._archetype(source._infos - {info}), [])

    def _despawn(self, entity: int) -> None:
        archetype, row = self._locate(entity)
        if archetype._index != STAGED:
            self._vacate(archetype, row)
            self._table.retire(entity)
