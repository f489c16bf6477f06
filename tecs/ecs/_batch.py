"""The calls that act on many entities, at a few NumPy calls for each archetype."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ..support import uninterrupted
from ._archetype import Archetype
from ._component import ComponentInfo, Scalar, Storage, info_of
from ._entities import INDEX_MASK, STAGED, Ids
from ._query import Query
from ._rows import Fills, PerRow, detached, distinct, fill, fills_of, ids_of, select, spread
from ._single import KEY, SingleCalls
from ._store import merged

C = TypeVar("C")
Selection = Query | NDArray[np.integer[Any]] | Sequence[int]
# An archetype, some of its rows, and where their entities stand in the array asked about.
Group = tuple[Archetype, NDArray[np.intp], NDArray[np.intp] | slice]


class Located(NamedTuple):
    """Some entities' archetype, their `rows` in it, and their `places` in the ids asked about."""

    archetype: Archetype
    rows: NDArray[np.intp]
    places: NDArray[np.intp]


def _targets(info: ComponentInfo, sources: list[NDArray[Any]]) -> list[int]:
    stored = sources[0].tolist()
    return stored if info.fields else [info.targets(value)[0] for value in stored]


class BatchCalls(SingleCalls):
    @uninterrupted
    def batch_spawn(self, count: int, *components: Any) -> Ids:
        """Create `count` entities. Each field is shared by all, or given row by row.

        Each gets its own shallow copy of an object component, unless that is frozen.
        """
        count = operator.index(count)
        if not 0 <= count < 2**31 - self._table.used:
            raise ValueError(f"Cannot spawn {count} entities")
        fills = fills_of(components, count)
        target, required = self._adding(self._nowhere, tuple(fills))
        fills |= fills_of(required, count, shared=True)
        self._check_fills(fills, None)
        if not self._deferring:  # in a scope, arrays that are in use must stay where they are
            target._reserve(len(target) + count)  # so that a lack of memory uses up no ids
        entities = self._table.issue_many(count)
        if KEY in fills:
            self._keys.claim(fills[KEY][0].tolist(), entities.tolist())
        if count:
            fills = detached(fills) if self._deferring else fills
            kept = entities.copy() if self._deferring or target._hooked else entities
            self._scopes.stage(self._place_rows, kept, target, fills)
            self._scopes.flush()
        return entities

    @uninterrupted
    def batch_set(self, entities: Selection, *components: Any) -> None:
        """Add or replace components. Raises ValueError for an id that is dead or repeated."""
        ids = self._ids(entities)
        if not isinstance(entities, Query):
            if not (alive := self._table.are_alive(ids)).all():
                raise ValueError(f"Entity {ids[~alive][0]} is not alive")
            if self._table.has_repeats(ids):
                raise ValueError("batch_set was given one entity twice")
        fills = fills_of(components, len(ids))
        self._check_fills(fills, ids)
        if KEY in fills:
            self._keys.claim(fills[KEY][0].tolist(), ids.tolist())
        if not self._deferring:
            self._set_rows(ids, fills)
            self._scopes.flush()
        elif self._resolves_later(entities) and KEY not in fills and _uniform(components):
            values = [v if isinstance(v, type) else info_of(v).copied(v) for v in components]
            self._scopes.stage(self._set_matching, entities, values)
            self._pending.everywhere.update(fills)
            self._note_rows(ids, detached(fills))
        else:
            self._set_rows_in_scope(ids, fills)

    @uninterrupted
    def batch_remove(self, entities: Selection, component: type) -> None:
        """Remove a component type from those of the entities that have it."""
        info, ids = info_of(component), self._ids(entities)
        if info.relation and not isinstance(component, type):
            raise TypeError(f"batch_remove takes the class {info.name}, not one target")
        later = self._resolves_later(entities) and info is not KEY
        if info is KEY:
            self._keys.release(ids.tolist())
        if self._deferring:
            self._pending.note_removal(info, ids.tolist())
        if later:
            self._pending.everywhere.add(info)
        self._scopes.stage(self._remove_rows, entities if later else ids, info)
        self._scopes.flush()

    @uninterrupted
    def batch_despawn(self, entities: Selection) -> None:
        """Destroy entities and their descendants. Dead ids are ignored."""
        ids = self._ids(entities)
        if self._resolves_later(entities):
            self._scopes.stage(lambda: self._despawn_rows(self._ids(entities)))
        else:
            self._scopes.stage(self._despawn_rows, ids)
        if self._deferring and self._keys.key_of:
            self._offer_keys(ids.tolist())
        self._scopes.flush()

    @overload
    def gather(self, entities: Selection, component: type[Scalar[Any]]) -> NDArray[Any]: ...
    @overload
    def gather(self, entities: Selection, component: type[C]) -> C: ...
    def gather(self, entities: Selection, component: Any) -> Any:
        """Return a copy with a row for each entity, in the form that `Archetype.get` has.

        It is yours to change and pass to `batch_set`. Raises KeyError if an entity lacks it.
        """
        info, ids = info_of(component), self._ids(entities)
        groups = self._groups(ids)
        if sum(len(rows) for a, rows, _ in groups if info in a._infos) != len(ids):
            lacking = next(entity for entity in ids.tolist() if not self.has(entity, info.cls))
            raise KeyError(f"Entity {lacking} has no {info.name}")
        if info.storage is Storage.TAG:
            return info.cls()
        if len(groups) == 1:
            archetype, rows, _ = groups[0]
            arrays = [array.take(rows, 0) for array in archetype._columns[info.cls].arrays]
        else:
            arrays = [np.empty((len(ids), *field.shape), field.dtype) for field in info.fields]
            arrays = arrays or [np.empty(len(ids), object)]
            for archetype, rows, places in groups:
                for out, array in zip(arrays, archetype._columns[info.cls].arrays, strict=True):
                    fill(out, places, array.take(rows, 0))
        return info.from_held(arrays) if info.storage is Storage.NUMERIC else arrays[0]

    def are_alive(self, entities: Selection) -> NDArray[np.bool_]:
        """`is_alive` for an array of ids."""
        return self._table.are_alive(self._ids(entities))

    def locate(self, entities: Selection) -> list[Located]:
        """Turn ids into rows, an archetype at a time. Dead and staged ones are left out."""
        return [
            Located(archetype, rows, np.arange(len(rows)) if isinstance(places, slice) else places)
            for archetype, rows, places in self._groups(self._ids(entities))
        ]

    def _ids(self, entities: Selection) -> Ids:
        if not isinstance(entities, Query):
            return ids_of(entities)
        if entities._scopes is not self._scopes:
            raise ValueError("This query belongs to another world")
        return entities.entities()

    def _resolves_later(self, entities: Selection) -> bool:
        """Staged changes may alter what a query matches, so it is read after them."""
        return isinstance(entities, Query) and bool(self._scopes.staged)

    def _groups(self, entities: Ids) -> list[Group]:
        """Sort int64 ids by archetype, leaving out dead and staged ones."""
        if not len(entities):
            return []
        table, indices = self._table, entities & INDEX_MASK
        homes = table.archetypes.take(indices, mode="clip")
        homes[table.ids.take(indices, mode="clip") != entities] = STAGED
        rows = table.rows.take(indices, mode="clip").astype(np.intp)
        if (homes == homes[0]).all():
            return [] if homes[0] == STAGED else [(self._archetypes[homes[0]], rows, slice(None))]
        narrow = homes.astype(np.uint16) if len(self._archetypes) < 2**16 else homes  # radix sort
        order, counts = np.argsort(narrow, kind="stable"), np.bincount(homes)
        ends = counts.cumsum()
        groups: list[Group] = []
        for home in np.flatnonzero(counts[1:]) + 1:
            places = order[ends[home - 1] : ends[home]]
            groups.append((self._archetypes[home], rows[places], places))
        return groups

    def _check_fills(self, fills: Fills, entities: Ids | None) -> None:
        for info, sources in fills.items():
            if info.indexed:
                takers = [] if entities is None else entities.tolist()
                if info is KEY:
                    self._keys.check(sources[0].tolist(), takers)
                else:
                    self._check_links(info, takers, _targets(info, sources))

    def _unplaced(self, entities: Ids) -> bool:
        """Say whether any of these waits for a spawn that is later in the queue being applied."""
        if not self._scopes.queue:
            return False
        homes = self._table.archetypes[entities[self._table.are_alive(entities)] & INDEX_MASK]
        return not homes.all()

    def _set_rows_in_scope(self, entities: Ids, fills: Fills) -> None:
        groups, pending = self._groups(entities), self._pending
        waiting = sum(len(rows) for _, rows, _ in groups) != len(entities)
        for info in fills:
            waiting = waiting or any(info not in archetype._infos for archetype, _, _ in groups)
            waiting = waiting or info.indexed or info in pending.everywhere
            if info in pending.values and not waiting:
                waiting = not pending.values[info].keys().isdisjoint(entities.tolist())
        if not waiting:
            self._set_rows(entities, fills, groups)
            return
        fills = detached(fills)
        self._scopes.stage(self._set_rows, entities, fills)
        self._note_rows(entities, fills)

    def _note_rows(self, entities: Ids, fills: Fills) -> None:
        for entity in self._pending.removals_among(entities):
            self._note_requirements(entity, list(fills))
        groups = self._groups(entities)
        for info, sources in fills.items():
            if any(info in archetype._infos for archetype, _, _ in groups):
                self._pending.note_rows(info, entities.tolist(), sources)

    def _set_matching(self, query: Query, components: list[Any]) -> None:
        entities = query.entities()
        self._set_rows(entities, fills_of(components, len(entities)))

    def _append_rows(self, entities: Ids, target: Archetype) -> slice:
        rows = target._extend(entities)
        self._table.assign(entities, target._index, rows)
        return rows

    def _write_rows(self, archetype: Archetype, rows: Any, fills: Fills) -> None:
        for info, sources in fills.items():
            column = archetype._columns[info.cls]
            column.writes += 1
            for array, source in zip(column.arrays, sources, strict=True):
                fill(array, rows, source)

    def _place_rows(self, entities: Ids, target: Archetype, fills: Fills) -> None:
        self._write_rows(target, self._append_rows(entities, target), fills)
        if target._hooked:
            self._arrived(self._nowhere, target, entities, fills)

    def _vacate_rows(self, archetype: Archetype, rows: NDArray[np.intp]) -> None:
        holes = archetype._swap_out_rows(rows)
        self._table.rows[archetype._ids[holes] & INDEX_MASK] = holes

    def _move_rows(self, source: Archetype, rows: NDArray[np.intp], target: Archetype) -> slice:
        entities = source._ids[rows]
        if source._hooked:
            self._leaving(source, target, entities)
        new_rows = self._append_rows(entities, target)
        for column in source._stored:
            if other := target._columns.get(column.info.cls):
                for array, old in zip(other.arrays, column.arrays, strict=True):
                    old.take(rows, 0, array[new_rows], "clip")
        self._vacate_rows(source, rows)
        return new_rows

    def _set_rows(self, entities: Ids, fills: Fills, groups: list[Group] | None = None) -> None:
        if groups is None and self._unplaced(entities):
            self._scopes.postpone(self._set_rows, entities, fills)
            return
        for info, sources in fills.items():
            if info.acyclic:
                edges = zip(entities.tolist(), _targets(info, sources), strict=True)
                self._links.check_acyclic(info, dict(edges))
        groups = self._groups(entities) if groups is None else groups
        # Every value is taken before any row moves, as a source may be a view of a column.
        plans = []
        for source, rows, places in groups:
            target, required = self._adding(source, tuple(fills))
            part = select(fills, places) | fills_of(required, len(rows), shared=True)
            if isinstance(places, slice) and (target is not source or _borrowed(part)):
                part = detached(part)
            for info in source._relations:
                if info.many and info in part:
                    pairs = zip(source._columns[info.cls].raw[rows], part[info][0], strict=True)
                    part[info] = [np.fromiter((merged(info, *pair) for pair in pairs), object)]
            plans.append((source, rows, target, part, entities[places]))
        for source, rows, target, part, ids in plans:
            moved = rows if target is source else self._move_rows(source, rows, target)
            self._write_rows(target, moved, part)
            if target._hooked:
                self._arrived(source, target, ids, part)

    def _remove_rows(self, entities: Selection, info: ComponentInfo) -> None:
        ids = distinct(self._ids(entities))
        if self._unplaced(ids):
            self._scopes.postpone(self._remove_rows, ids, info)
            return
        for source, rows, places in self._groups(ids):
            if info in source._infos:
                target = self._removing(source, info)
                self._move_rows(source, rows, target)
                if target._hooked:
                    self._arrived(source, target, ids[places], ())

    def _despawn_rows(self, entities: Ids) -> None:
        entities = distinct(entities[self._table.are_alive(entities)])
        if self._unplaced(entities):
            self._scopes.postpone(self._despawn_rows, entities)
            return
        links = self._links
        if links.sources and (others := links.dependants(entities.tolist())):
            entities = np.concatenate([entities, others])
        groups = self._groups(entities)
        for archetype, _, places in groups:
            if archetype._hooked:
                self._leaving(archetype, self._nowhere, entities[places])
        for archetype, rows, _ in groups:
            self._vacate_rows(archetype, rows)
        self._table.retire_many(entities)
        if self._keys.key_of:
            self._keys.release(entities.tolist())
        for target in sorted(links.sources.keys() & entities.tolist()) if links.sources else ():
            for info, source in list(links.sources[target]):
                self._unlink(source, info, target)


def _borrowed(fills: Fills) -> bool:
    """Say whether a source may be a view of a column, which writing another field would spoil."""
    return any(s.strides[0] and s.base is not None for sources in fills.values() for s in sources)


def _uniform(components: Sequence[Any]) -> bool:
    """Say whether these values suit any number of rows."""
    return not any(
        isinstance(value, PerRow)
        or (
            not isinstance(value, type)
            and any(np.shape(getattr(value, f.name)) != f.shape for f in info_of(value).fields)
        )
        for value in map(spread, components)
    )
