"""Where rows live, and how one entity's row moves between archetypes.

Nothing here validates or defers: each method carries out a change that was accepted earlier.
Callbacks and indexes hang on `Archetype._hooked`, so other archetypes pay one test for them.
"""

import weakref
from typing import Any

import numpy as np

from ._archetype import Archetype
from ._columns import Column
from ._component import INFOS, ComponentInfo, closure, info_of
from ._entities import INDEX_MASK, STAGED, EntityTable, Ids
from ._indexes import Keys, Links
from ._pending_writes import PendingWrites
from ._query import Query
from ._scopes import Scopes

Packed = dict[ComponentInfo, Any]


def pack(components: Any) -> Packed:
    """Check component values or bare types, and turn them into what columns store."""
    packed: Packed = {}
    for value in components:
        info = INFOS.get(type(value))
        if info is None:
            info, value = info_of(value), value()
        if info.many and info in packed:
            packed[info] = merged(info, packed[info], info.pack(value))
        else:
            packed[info] = info.pack(value)
    return packed


def merged(info: ComponentInfo, old: tuple[Any, ...], new: tuple[Any, ...]) -> tuple[Any, ...]:
    """Join the edges of a relationship that is not exclusive: one a target, the newest."""
    return tuple({info.target(edge): edge for edge in old + new}.values())


class Store:
    def __init__(self) -> None:
        self._table = EntityTable()
        self._nowhere = Archetype(STAGED, frozenset())
        self._archetypes = [self._nowhere]
        self._by_infos: dict[frozenset[ComponentInfo], Archetype] = {}
        self._queries: weakref.WeakSet[Query] = weakref.WeakSet()
        self._watchers: list[Query] = []
        self._pending = PendingWrites()
        self._scopes = Scopes(self._pending.clear)
        self._deferring = self._scopes.open_tokens  # true while any scope is open
        self._loading = False  # true while callbacks meet a snapshot's entities
        self._keys = Keys()
        self._links = Links()
        self._newly_used: list[ComponentInfo] = []  # those that need a plugin, until it is checked

    def _locate(self, entity: int) -> tuple[Archetype, int]:
        """Return an entity's archetype and row. Dead and staged ones are in `_nowhere`."""
        table, index = self._table, entity & INDEX_MASK
        if index < table.used and table.id_at[index] == entity:
            return self._archetypes[table.archetype_at[index]], table.row_at[index]
        return self._nowhere, 0

    def _archetype(self, infos: frozenset[ComponentInfo]) -> Archetype:
        archetype = self._by_infos.get(infos)
        if archetype is None:
            archetype = self._by_infos[infos] = Archetype(len(self._archetypes), infos)
            self._archetypes.append(archetype)
            self._newly_used += [info for info in infos if info.plugin]
            for query in self._watchers:
                query._consider(archetype)
            for query in self._queries:
                query._consider(archetype)
        return archetype

    def _adding(
        self, source: Archetype, infos: tuple[ComponentInfo, ...]
    ) -> tuple[Archetype, list[Any]]:
        """Return where adding these components leads, and what `requires` brings along."""
        edge = source._additions.get(infos)
        if edge is None:
            new = [info for info in infos if info not in source._infos]
            required = closure(new, source._infos)
            target = self._archetype(source._infos.union(new, required))
            edge = source._additions[infos] = target, list(required.values())
        return edge

    def _removing(self, source: Archetype, info: ComponentInfo) -> Archetype:
        target = source._removals.get(info)
        if target is None:
            target = source._removals[info] = self._archetype(source._infos - {info})
        return target

    def _leaving(self, source: Archetype, target: Archetype, entities: Ids) -> None:
        """Run the hooks of rows that are about to move."""
        entities.flags.writeable = False
        for query in source._watchers:
            if query._on_removed and query not in target._watchers:
                self._scopes.notify(query._on_removed, entities)
        for info in source._relations:
            if info not in target._infos:
                for entity in entities.tolist():
                    self._links.point(info, entity, ())

    def _arrived(self, source: Archetype, target: Archetype, entities: Ids, written: Any) -> None:
        """Run the hooks of rows that have moved, or whose `written` components have changed."""
        entities.flags.writeable = False
        for info in target._relations:
            if info in written:
                self._index_links(info, target, entities)
        for query in target._watchers:
            if query._on_added and query not in source._watchers:
                self._scopes.notify(query._on_added, entities)

    def _index_links(self, info: ComponentInfo, archetype: Archetype, entities: Ids) -> None:
        stored = archetype._columns[info.cls].arrays[0][self._table.rows[entities & INDEX_MASK]]
        for entity, value in zip(entities.tolist(), stored.tolist(), strict=True):
            targets = (value,) if info.fields else info.targets(value)
            self._links.point(info, entity, targets)
            for target in targets:
                if not self._table.is_alive(target):  # it died while this change was staged
                    self._scopes.stage(self._lose_target, entity, info, target)

    def _lose_target(self, entity: int, info: ComponentInfo, target: int) -> None:
        if info.cascade and target in self._links.of(info, entity):
            self._despawn_rows(np.array([entity]))
        else:
            self._unlink(entity, info, target)

    def _despawn_rows(self, entities: Ids) -> None:
        raise NotImplementedError

    def _place(self, entity: int, target: Archetype, packed: Packed) -> None:
        row, index = target._append(entity), entity & INDEX_MASK
        self._table.archetype_at[index], self._table.row_at[index] = target._index, row
        for info, value in packed.items():
            column = target._columns[info.cls]
            column.write(column.raw, row, value)
        if target._hooked:
            self._arrived(self._nowhere, target, np.array([entity]), packed)

    def _move(self, entity: int, source: Archetype, old_row: int, target: Archetype) -> int:
        if source._hooked:
            self._leaving(source, target, np.array([entity]))
        table, row, index = self._table, target._append(entity), entity & INDEX_MASK
        table.archetype_at[index], table.row_at[index] = target._index, row
        for column in source._stored:
            if other := target._columns.get(column.info.cls):
                other.copy_row(other.raw, row, column.raw, old_row)
        if moved := source._swap_out(old_row):
            table.row_at[moved & INDEX_MASK] = old_row
        return row

    def _set(self, entity: int, packed: Packed) -> None:
        source, row = self._locate(entity)
        if source is self._nowhere:
            if self._table.is_alive(entity):
                self._scopes.postpone(self._set, entity, packed)
            return
        target, required = self._adding(source, tuple(packed))
        if required:
            packed = packed | pack(required)
        for info in target._relations:
            if info in packed and info.many and info in source._infos:
                old = source._columns[info.cls].raw[row]
                packed = packed | {info: merged(info, old, packed[info])}
            elif info in packed and info.acyclic:
                self._links.check_acyclic(info, {entity: info.targets(packed[info])[0]})
        if target is not source:
            row = self._move(entity, source, row, target)
        for info, value in packed.items():
            column = target._columns[info.cls]
            column.write(column.raw, row, value)
            column.writes += 1
        if target._hooked and (target is not source or any(i.relation for i in packed)):
            self._arrived(source, target, np.array([entity]), packed)

    def _write_back(self, entity: int, scratch: Column) -> None:
        archetype, row = self._locate(entity)
        if column := archetype._columns.get(scratch.info.cls):
            column.copy_row(column.raw, row, scratch.raw, 0)
            column.writes += 1

    def _remove(self, entity: int, info: ComponentInfo) -> None:
        source, row = self._locate(entity)
        if info in source._infos:
            target = self._removing(source, info)
            self._move(entity, source, row, target)
            if target._watchers:
                self._arrived(source, target, np.array([entity]), ())
        elif source is self._nowhere and self._table.is_alive(entity):
            self._scopes.postpone(self._remove, entity, info)

    def _unlink(self, entity: int, info: ComponentInfo, target: int) -> None:
        targets = self._links.of(info, entity)
        if targets == (target,):
            self._remove(entity, info)
        elif target in targets:
            archetype, row = self._locate(entity)
            column = archetype._columns[info.cls]
            column.raw[row] = tuple(edge for edge in column.raw[row] if info.target(edge) != target)
            column.writes += 1
            self._links.point(info, entity, info.targets(column.raw[row]))

    def _despawn(self, entity: int) -> None:
        archetype, row = self._locate(entity)
        if archetype._hooked or archetype is self._nowhere or entity in self._links.sources:
            if self._table.is_alive(entity):
                self._despawn_rows(np.array([entity]))
            return
        if moved := archetype._swap_out(row):
            self._table.row_at[moved & INDEX_MASK] = row
        self._table.retire(entity)
        if entity in self._keys.key_of:
            self._keys.release([entity])
