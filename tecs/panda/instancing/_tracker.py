"""Watches the write counters of one source's archetypes, and keeps their runs up to date."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...ecs import Archetype, Transform3D, World, drawn_type
from ...gfx import Floats, MeshInstances, ShaderValue, Tint
from ...support.quaternion import affine
from ._kinds import Kinds
from ._run import LOOKS, Placements, Run
from ._shape import Source
from ._table import Table

_ZERO = np.zeros(3)


@dataclass
class _Seen:
    """One archetype: the counts last seen, and its run, or a run for each `MeshInstances`."""

    at: type
    looks: list[type]
    run: Run | None
    looks_count: int = -1
    at_count: int = -1
    sets_count: int = -1
    origin: Floats | None = None
    sets: dict[int, tuple[Run, MeshInstances, Any]] = field(default_factory=dict)


class _Row:
    """One row of a numeric column, as columns of length one."""

    def __init__(self, column: Any, row: int) -> None:
        self._column, self._row = column, row

    def __getattr__(self, name: str) -> Any:
        return getattr(self._column, name)[self._row : self._row + 1]


def _columns(position: Floats, rotation: Floats, scale: Floats) -> Placements:
    """Return a set's arrays as an archetype's are: writable and dense, and of the same types."""
    return (
        np.require(position, np.float64, ("C", "W")),
        np.require(rotation, np.float32, ("C", "W")),
        np.require(scale, np.float32, ("C", "W")),
    )


class Tracker:
    def __init__(self, world: World, source: Source, table: Table, kinds: Kinds) -> None:
        self._source, self._table, self._kinds = source, table, kinds
        self._query = world.new_query(Transform3D, *source.include)
        self._seen: dict[Archetype, _Seen] = {}

    def sync(self, origin: Floats) -> None:
        archetypes = list(filter(len, self._query.archetypes))
        if len(archetypes) != len(self._seen) or not all(map(self._seen.__contains__, archetypes)):
            for archetype in self._seen.keys() - set(archetypes):
                gone = self._seen.pop(archetype)
                for run in [gone.run] if gone.run else [entry[0] for entry in gone.sets.values()]:
                    run.resize(0)
        for archetype in archetypes:
            seen = self._seen.get(archetype) or self._meet(archetype)
            looks_count = sum(map(archetype.write_count, seen.looks))
            at_count = archetype.write_count(seen.at)
            restyled, rebased = looks_count != seen.looks_count, origin is not seen.origin
            moved = restyled or rebased or at_count != seen.at_count
            if seen.run is None:
                if moved or seen.sets_count != MeshInstances.all_revisions:
                    self._sync_sets(archetype, seen, origin, restyled)
            elif moved:
                if restyled:
                    seen.run.resize(len(archetype))
                    seen.run.write_looks(
                        archetype.entities, {c: archetype.get(c) for c in seen.looks}
                    )
                position, rotation, scale = archetype.arrays(seen.at)
                seen.run.place((position, rotation, scale), origin, force=rebased)
            seen.looks_count, seen.at_count, seen.origin = looks_count, at_count, origin

    def _meet(self, archetype: Archetype) -> _Seen:
        looks = [
            c
            for c in dict.fromkeys((*self._source.keys, *LOOKS, MeshInstances))
            if archetype.has(c)
        ]
        run = None if archetype.has(MeshInstances) else Run(self._table, self._kinds, self._source)
        seen = self._seen[archetype] = _Seen(drawn_type(archetype), looks, run)
        return seen

    def _sync_sets(self, archetype: Archetype, seen: _Seen, origin: Floats, restyled: bool) -> None:
        entities, columns = archetype.entities, {c: archetype.get(c) for c in seen.looks}
        at: Any = archetype.get(seen.at)
        parents = affine(at.position - origin, at.rotation, at.scale)[:, :3].astype(np.float32)
        marks = archetype.write_count(MeshInstances)
        for entity in seen.sets.keys() - set(entities.tolist()):
            seen.sets.pop(entity)[0].resize(0)
        for row, (entity, copies) in enumerate(
            zip(entities.tolist(), columns[MeshInstances], strict=True)
        ):
            run, held, last = seen.sets.get(entity) or (None, None, (None, None, None, None))
            state = (parents[row].tobytes(), origin.tobytes(), copies.revision, marks)
            if held is copies and state == last and not restyled:
                continue
            if run is None or held is not copies:
                if run is not None:
                    run.resize(0)
                run, last = Run(self._table, self._kinds, self._source, is_set=True), (None,) * 4
                run.resize(len(copies))
            seen.sets[entity] = run, copies, last
            if len(copies):
                own = {
                    c: v[row : row + 1] if isinstance(v, np.ndarray) else _Row(v, row)
                    for c, v in columns.items()
                }
                self._sync_set(
                    run,
                    copies,
                    entities[row : row + 1],
                    own,
                    parents[row],
                    origin,
                    state[:2] != last[:2],
                )
            seen.sets[entity] = run, copies, state
        seen.sets_count = MeshInstances.all_revisions

    def _sync_set(
        self,
        run: Run,
        copies: MeshInstances,
        entity: Any,
        columns: dict[type, Any],
        parent: Any,
        origin: Floats,
        force: bool,
    ) -> None:
        run.write_looks(entity, columns)
        run.write_tints(copies.tint * columns[Tint].color if Tint in columns else copies.tint)
        if copies.has_values or ShaderValue in columns:
            shared = columns[ShaderValue].value if ShaderValue in columns else 0
            run.write_values(copies.value + shared)
        if not run.is_skinned:
            own = copies.position, copies.rotation, copies.scale
            run.place(_columns(*own), _ZERO, parent=np.ascontiguousarray(parent), force=force)
            return
        # The skin has already put the mesh in the world, and each copy moves it from there.
        matrices = affine(copies.position, copies.rotation, copies.scale)
        position = matrices[:, :3, :3] @ origin + copies.position
        run.place(_columns(position, copies.rotation, copies.scale), origin, force=True)
