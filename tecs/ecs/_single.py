"""The calls that act on one entity. They compete with plain Python objects for speed."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

import numpy as np

from ..support import uninterrupted
from ._builtin import ChildOf, EntityKey
from ._columns import Column
from ._component import INFOS, ComponentInfo, Scalar, Storage, closure, info_of
from ._entities import INDEX_MASK, Ids
from ._indexes import Links
from ._numeric import spawner
from ._pending_writes import single_row
from ._store import Packed, Store, pack

C = TypeVar("C")
T = TypeVar("T")
KEY = info_of(EntityKey)


def relation_info(relationship: type) -> ComponentInfo:
    info = info_of(relationship)
    if not info.relation:
        raise TypeError(f"{info.name} is not a relationship")
    return info


class SingleCalls(Store):
    def __init__(self) -> None:
        super().__init__()
        self._spawners: dict[tuple[type, ...], Callable[[Any], int]] = {}

    @uninterrupted
    def spawn(self, *components: Any) -> int:
        """Create an entity from component values, or bare types for their defaults."""
        kinds = tuple(map(type, components))
        quick = self._spawners.get(kinds)
        if quick is not None and not self._deferring and (entity := quick(components)):
            return entity
        packed = pack(components)
        target, required = self._adding(self._nowhere, tuple(packed))
        if required:
            packed |= pack(required)
        elif quick is None and len(packed) == len(kinds) and all(k in INFOS for k in kinds):
            self._spawners[kinds] = spawner(self._table, target, list(packed))
        if target._hooked:
            self._check_indexed(packed, ())
        entity = self._table.issue()
        if KEY in packed:
            self._keys.claim([packed[KEY]], [entity])
        if self._deferring:
            self._scopes.stage(self._place, entity, target, packed)
        else:
            self._place(entity, target, packed)
            self._scopes.flush()
        return entity

    @uninterrupted
    def despawn(self, entity: int) -> None:
        """Destroy an entity and its descendants. A dead id is ignored."""
        entity = operator.index(entity)
        if not self._deferring:
            self._despawn(entity)
            self._scopes.flush()
        elif self._table.is_alive(entity):
            self._scopes.stage(self._despawn, entity)
            if self._keys.key_of:
                self._offer_keys([entity])

    def is_alive(self, entity: int) -> bool:
        """Say whether this id is in use. That of a staged spawn is."""
        return self._table.is_alive(operator.index(entity))

    def is_staged(self, entity: int) -> bool:
        """Say whether this entity's spawn is waiting for a scope to close."""
        return self.is_alive(entity) and self._locate(operator.index(entity))[0] is self._nowhere

    def components_of(self, entity: int) -> list[type]:
        """Return the classes of an entity's components, sorted by name. A dead one has none."""
        infos = self._locate(operator.index(entity))[0]._infos
        return [info.cls for info in sorted(infos, key=operator.attrgetter("name"))]

    def has(self, entity: int, component: Any) -> bool:
        """Test for a component type. A relationship value tests for that one target."""
        if type(component) is type and (known := INFOS.get(component)) is not None:
            return known in self._locate(operator.index(entity))[0]._infos
        info, entity = info_of(component), operator.index(entity)
        if info.relation and not isinstance(component, type):
            return info.target(component) in self._links.of(info, entity)
        return info in self._locate(entity)[0]._infos

    @overload
    def get(self, entity: int, component: type[Scalar[T]]) -> T | None: ...
    @overload
    def get(self, entity: int, component: type[C]) -> C | None: ...
    def get(self, entity: int, component: Any) -> Any:
        """Return a read-only copy, an object component itself, a scalar's bare value, or None."""
        table = self._table
        try:
            index = entity & INDEX_MASK
            if table.id_at[index] == entity:
                column = self._archetypes[table.archetype_at[index]]._columns.get(component)
                if column is not None:
                    return column.read(column.raw, table.row_at[index])
        except IndexError:
            pass
        except OverflowError:  # a narrow NumPy integer
            return self.get(operator.index(entity), component)
        except TypeError:
            raise TypeError(
                f"get takes an entity id and a component class, not {entity!r}, {component!r}"
            ) from None
        cls = info_of(component).cls
        return None if cls is component else self.get(entity, cls)

    @overload
    def get_mut(self, entity: int, component: type[Scalar[T]]) -> T | None: ...
    @overload
    def get_mut(self, entity: int, component: type[C]) -> C | None: ...
    def get_mut(self, entity: int, component: Any) -> Any:
        """Return a writable view and mark the column. Good until the next structural change."""
        info, entity = info_of(component), operator.index(entity)
        info.check_writable()
        archetype, row = self._locate(entity)
        column = archetype._columns.get(info.cls)
        if column is None:
            return None
        column.writes += 1
        if info in self._pending.values and (staged := self._staged_value(entity, info)):
            column, row = staged, 0
        if info.storage is Storage.NUMERIC:
            return column.view(row, True)
        return column.read(column.raw, row)

    def mark_component_dirty(self, entity: int, component: type) -> None:
        """Say that an object component was changed in place."""
        if column := self._locate(operator.index(entity))[0]._columns.get(info_of(component).cls):
            column.writes += 1

    @uninterrupted
    def set(self, entity: int, *components: Any) -> None:
        """Add or replace components. Raises ValueError for a dead entity."""
        packed, entity = pack(components), operator.index(entity)
        if not self._table.is_alive(entity):
            raise ValueError(f"Entity {entity} is not alive")
        for info in packed:
            if info.indexed:
                self._check_indexed(packed, [entity])
                if KEY in packed:
                    self._keys.claim([packed[KEY]], [entity])
                break
        if self._deferring:
            self._set_in_scope(entity, packed)
        else:
            self._set(entity, packed)
            self._scopes.flush()

    @uninterrupted
    def remove(self, entity: int, component: Any) -> None:
        """Remove a component type, if present. A relationship value removes that one target."""
        info, entity = info_of(component), operator.index(entity)
        if info is KEY:
            self._keys.release([entity])
        if info.relation and not isinstance(component, type):
            self._scopes.stage(self._unlink, entity, info, info.target(component))
        elif self._deferring:
            self._pending.note_removal(info, [entity])
            self._scopes.stage(self._remove, entity, info)
        else:
            self._remove(entity, info)
        self._scopes.flush()

    def by_key(self, key: str) -> int | None:
        """Return the entity with this `EntityKey`. Staged changes count already."""
        return self._keys.owner.get(key)

    def targets(self, entity: int, relationship: type) -> tuple[int, ...]:
        """Return the entities that this one points at, oldest edge first."""
        return self._links.of(relation_info(relationship), entity)

    def edges(self, entity: int, relationship: type[C]) -> tuple[C, ...]:
        """Return the relationship's value for each of `targets`."""
        info = relation_info(relationship)
        archetype, row = self._locate(operator.index(entity))
        column = archetype._columns.get(info.cls)
        if column is None:
            return ()
        return column.raw[row] if info.many else (column.read(column.raw, row),)

    def sources(self, target: int, relationship: type) -> Ids:
        """Return the entities that point at `target`, in ascending order."""
        info = relation_info(relationship)
        if not (edges := self._links.sources.get(target)):
            return np.empty(0, np.int64)
        return np.array(sorted(source for kind, source in edges if kind is info), np.int64)

    def children(self, parent: int) -> Ids:
        """Return the entities that are `ChildOf(parent)`, in ascending order."""
        return self.sources(parent, ChildOf)

    def _check_indexed(self, packed: Packed, entities: Sequence[int]) -> None:
        for info, value in packed.items():
            if info is KEY:
                self._keys.check([value], entities)
            elif info.relation:
                self._check_links(info, entities, info.targets(value))

    def _check_links(
        self, info: ComponentInfo, entities: Sequence[int], targets: Sequence[int]
    ) -> None:
        for target in dict.fromkeys(targets):
            if not self._table.is_alive(target):
                raise ValueError(f"{info.name} points at entity {target}, which is not alive")
        if info.acyclic and entities:
            # Staged changes may undo any known edge, so then the full check waits for them.
            links = Links() if self._scopes.staged else self._links
            links.check_acyclic(info, dict(zip(entities, targets, strict=True)))

    def _offer_keys(self, despawning: list[int]) -> None:
        """Let later calls in this scope take the keys of entities that are staged to despawn."""
        keys = self._keys
        doomed = despawning + self._links.dependants(despawning)
        if offered := {entity: keys.key_of[entity] for entity in keys.key_of.keys() & doomed}:
            keys.leaving.update(offered)
            self._scopes.stage(self._withdraw_keys, offered)

    def _withdraw_keys(self, offered: dict[int, str]) -> None:
        self._keys.leaving.difference_update(offered)
        owner = self._keys.owner
        kept = {e: key for e, key in offered.items() if self.get(e, EntityKey) == key}
        taken = {e: key for e, key in kept.items() if owner.get(key, e) != e}
        taken = {e: key for e, key in taken.items() if e not in self._keys.key_of}
        for entity in taken:
            self._remove(entity, KEY)
        if taken:
            raise ValueError(f"These entities did not despawn, and lost their EntityKey: {taken}")

    def _set_in_scope(self, entity: int, packed: Packed) -> None:
        (archetype, row), pending = self._locate(entity), self._pending
        later: Packed = {}
        for info, value in packed.items():
            column = archetype._columns.get(info.cls)
            if column is None or info.indexed or pending.covers(info, entity):
                later[info] = value
            else:
                column.write(column.raw, row, value)
                column.writes += 1
        if not later:
            return
        self._scopes.stage(self._set, entity, later)
        if pending.values or pending.everywhere:
            self._note_requirements(entity, list(later))
            for info, value in later.items():
                if info in archetype._infos:
                    pending.note_value(info, entity, value)

    def _note_requirements(self, entity: int, given: list[ComponentInfo]) -> None:
        """Note the components that are staged to go, and that adding `given` will bring back."""
        present = self._locate(entity)[0]._infos
        gone = [info for info in present if self._pending.is_removed(info, entity)]
        if gone:
            staying = present.difference(gone)
            required = closure([info for info in given if info not in staying], staying)
            for info, value in pack(required[info] for info in gone if info in required).items():
                self._pending.note_value(info, entity, value)

    @uninterrupted
    def _staged_value(self, entity: int, info: ComponentInfo) -> Column | None:
        """Return a row that holds the value staged for this component, and that will replace it."""
        write = self._pending.values[info].get(entity)
        if not isinstance(write, tuple):
            return write
        scratch = self._pending.values[info][entity] = single_row(info)
        sources, row = write
        for array, source in zip(scratch.arrays, sources, strict=True):
            array[:] = source[row : row + 1]
        self._scopes.stage(self._write_back, entity, scratch)
        return scratch
