"""Keeps a world's `ModelNode`s posed: one kernel call for each model in each archetype.

Python visits an entity only in the frame in which its node arrives, leaves or changes row.
"""

import copy
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...ecs import Archetype, Disabled, EntityKey, Query, RowTracker, Transform3D, World, drawn_type
from ...support import log
from .._components import PartOf
from .._instances import LevelsOfDetail, MeshInstances
from .._material import MeshMaterial
from .._mesh import Mesh
from . import _layout as at
from ._events import Event, events_of_step
from ._instance import Instance
from ._looks import restyle
from ._model import Model
from ._node import ModelNode
from ._parts import MIRRORED_VALUES, copy_values, match_components, parts_of, spawn_parts
from ._players import leading
from ._pose_batch import Followers
from ._rig import Array
from ._selection import Selection

# What a model's parts do not take from its entity, and what to use instead.
_NOT_FOR_MODELS = {
    MeshMaterial: "use its instance's set_material",
    MeshInstances: "spawn an entity for each copy",
    LevelsOfDetail: "set another ModelNode for the distance",
}
_RATES = [at.SPEED, at.VALUE]


class _Group:
    """The instances of one model in one archetype, and the counts at which they were last seen."""

    def __init__(self, model: Model, slots: Array, rows: Array) -> None:
        self.model, self.batch = model, model._batch  # others in it may differ in their materials
        self.slots, self.rows = slots, rows
        self.moving = False
        self.posed_at = (-1, -1)
        self.moved_at = self.mirrored_at = self.styled_at = -1
        self.followers: Followers | None = None


class _Home:
    """One archetype's nodes, and where each is posed."""

    def __init__(self, archetype: Archetype, kind: type[ModelNode]) -> None:
        self.archetype, self.kind = archetype, kind
        self.tracker = RowTracker(archetype, kind)
        self.mirrored = [kind for kind in MIRRORED_VALUES if archetype.has(kind)]
        self._has_keys, self.keys_seen = archetype.has(EntityKey), -1
        is_bare = kind is ModelNode and not archetype.has(Mesh)
        self.unused = [other for other in _NOT_FOR_MODELS if is_bare and archetype.has(other)]
        self.places: Array = np.empty((0, 3), np.int64)  # the batch's identity, the slot, the model
        self.groups: list[_Group] = []

    @property
    def nodes(self) -> Array:
        return self.archetype.arrays(self.kind)[0]

    def keys_have_changed(self) -> bool:
        return self._has_keys and self.keys_seen != self.archetype.write_count(EntityKey)

    def put(self, row: int, node: ModelNode) -> None:
        self.tracker.replace(row, self.kind, node)

    def regroup(self, changed: Array) -> None:
        self.places = np.resize(self.places, (len(self.archetype), 3))
        instances = [node.instance for node in self.nodes[changed]]
        places = [(id(i._batch), i._index, i._model.id) for i in instances]
        self.places[changed] = np.reshape(places, (-1, 3))
        order = np.lexsort(self.places.T[::-1])
        runs = np.split(order, np.flatnonzero(np.diff(self.places[order, 0])) + 1)
        self.groups = [
            _Group(self.nodes[rows[0]].model, self.places[rows, 1], rows)
            for rows in runs
            if len(rows)
        ]
        self.groups.sort(key=lambda group: group.rows.min())  # so that events keep their order


class NodeSystem:
    """`revision` grows whenever a node comes, goes, is disabled or may have changed its key."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._queries: dict[type[ModelNode], Query] = {}
        self.matches: list[Sequence[Archetype]] = []  # each query's archetypes, as they grow
        self.wakers: list[Sequence[Archetype]] = []  # those, and others that need its systems
        self._homes: dict[Archetype, _Home] = {}
        self._shown: dict[int, tuple[ModelNode, Archetype]] = {}
        self.revision = 0
        self.backwards = False  # whether the last pose met a negative speed
        self._missing_parts: set[int] = set()  # owners that have lost a part
        self._warned: set[type] = set()
        self._arrivals: list[Callable[[], None]] = []
        self._events: deque[Event] = deque()
        world.new_query(PartOf, include_disabled=True, on_removed=self._note_loss)
        self.include(ModelNode)
        world.resources.add(self)

    def include(self, kind: type[ModelNode], provide: Callable[[], None] | None = None) -> None:
        """Pose a plugin's own kind of node as well, on the entities that have no earlier kind.

        `provide` puts such nodes on the entities that are due one, for a crowd that cannot wait.
        """
        if provide is not None:
            self._arrivals.append(provide)
        self._queries[kind] = self._world.new_query(
            kind, Transform3D, exclude=tuple(self._queries), include_disabled=True
        )
        self.matches.append(self._queries[kind].archetypes)
        self.wakers.append(self._queries[kind].archetypes)

    def forget(self) -> None:
        """Start again, as the ids of the parts mean nothing after a snapshot has been loaded."""
        for node, _ in self._shown.values():
            _release(node.instance)
        self._homes.clear()
        self._shown.clear()
        self._missing_parts.clear()
        self._events.clear()
        self.revision += 1

    def find(self, node: int | str) -> tuple[int, Instance] | None:
        """Return the entity with this id or key and its instance, if it shows a model."""
        entity = (self._world.by_key(node) or 0) if isinstance(node, str) else node
        shown = self._shown.get(entity)
        return None if shown is None else (entity, shown[0].instance)

    def select(self, entities: Array) -> list[Selection]:
        """Return the instances of the living entities, by model. Raises if one has none."""
        places = self._places(entities)
        if len(lacking := entities[(places[:, 2] == 0) & self._world.are_alive(entities)]):
            waits = ", or one that waits for the scope to close" if self._world.is_deferring else ""
            raise ValueError(f"Entity {lacking[0]} of the crowd has no animated model{waits}")
        return self._by_model(entities, places)

    def revisions_and_rates(self, entities: Array) -> tuple[Array, Array]:
        """Return for each entity a number that changes with each control, or 0 if it has no model.

        The exceptions are its rates, which may change in every frame: its base's speed and blend.
        """
        revisions, rates = np.zeros(len(entities), np.int64), np.zeros((len(entities), 2))
        for chosen in self._by_model(entities, self._places(entities)):
            revisions[chosen.places] = (
                chosen.batch.revisions[chosen.slots] + 1 << 32
            ) + chosen.slots
            rates[chosen.places] = chosen.batch.state[chosen.slots[:, None], _RATES]
        return revisions, rates

    def set_rates(self, entities: Array, rates: Array) -> None:
        """Give a speed and a blend value to each of the entities that has a model."""
        for chosen in self._by_model(entities, self._places(entities)):
            chosen.batch.state[chosen.slots[:, None], _RATES] = rates[chosen.places]
            chosen.touch()

    def _places(self, entities: Array) -> Array:
        for provide in self._arrivals:
            provide()
        self.sync()
        places = np.zeros((len(entities), 3), np.int64)
        for archetype, rows, found in self._world.locate(entities):
            if (home := self._homes.get(archetype)) and not home.tracker.is_stale:
                places[found] = home.places[rows]
        return places

    def _by_model(self, entities: Array, places: Array) -> list[Selection]:
        ids = places[:, 2]
        runs = [np.flatnonzero(ids == number) for number in np.unique(ids[ids > 0])]
        return [Selection(self._shown[entities[r[0]]][0].model, places[r, 1], r) for r in runs]

    def clocks(self, archetype: Archetype) -> Iterator[tuple[Model, Array, Array, Array]]:
        """Yield an archetype's models, each with its rows, their clips or -1, and their seconds."""
        home = self._homes.get(archetype)
        for group in home.groups if home and not home.tracker.is_stale else ():
            players = group.batch.state[group.slots]
            clips, seconds = leading(group.batch, players)
            yield group.model, group.rows, clips, players[:, at.TIME] * seconds

    def emit_events(self) -> bool:
        """Tell the observers what the clips have done. Returns whether there was anything."""
        any_events = bool(self._events)
        while self._events:  # if an observer raises, the rest wait for the next frame
            event = self._events.popleft()
            if len(alive := event.entities[self._world.are_alive(event.entities)]):
                self._world.emit(replace(event, entities=np.sort(alive)))
        return any_events

    def sync(self) -> None:
        """Spawn parts for the nodes that have arrived, and despawn those of nodes that are gone."""
        if any(self.matches) and self._has_news():
            self._follow_nodes()
        if self._missing_parts:
            self._restore_parts()

    def _has_news(self) -> bool:
        if sum(map(len, self.matches)) != len(self._homes):
            return True
        for home in self._homes.values():
            if home.tracker.is_stale or home.keys_have_changed():
                return True
        return False

    def _note_loss(self, parts: Array) -> None:
        self._missing_parts.update(np.ravel(self._world.gather(parts, PartOf).owner).tolist())

    def _restore_parts(self) -> None:
        """Respawn the parts that a game has despawned along with a model's other children."""
        owners, self._missing_parts = sorted(self._missing_parts & self._shown.keys()), set()
        for owner in owners:
            node, archetype = self._shown[owner]
            left = parts_of(self._world, [node.instance])
            if len(left) < len(node.model.parts) + len(node.model._lamps):
                self._world.batch_despawn(left)
                spawn_parts(self._world, archetype, np.array([owner]), [node.instance])

    def _follow_nodes(self) -> None:
        left: set[int] = set()
        changes = []
        for kind, archetype in [(k, a) for k, q in self._queries.items() for a in q.archetypes]:
            if (home := self._homes.get(archetype)) is None:
                home = self._homes[archetype] = _Home(archetype, kind)
            if home.tracker.is_stale:
                rows, gone = home.tracker.take()
                left.update(gone.tolist())
                if len(gone) or len(rows):
                    changes.append((home, rows))
                if len(rows):
                    self._warn_of_unused(home)
            if home.keys_have_changed():
                home.keys_seen = archetype.write_count(EntityKey)
                self.revision += 1
        if not changes:
            return
        self.revision += 1
        with self._world.defer():
            new = [(home, self._follow_moved(home, rows, left)) for home, rows in changes]
            if old := [self._shown.pop(entity)[0].instance for entity in sorted(left)]:
                self._world.batch_despawn(parts_of(self._world, old))
                for instance in old:
                    _release(instance)
            for home, arrivals in new:
                self._add_arrivals(home, arrivals)
            for home, rows in changes:
                home.regroup(rows)

    def _warn_of_unused(self, home: _Home) -> None:
        for kind in home.unused:
            if kind not in self._warned:
                self._warned.add(kind)
                log.warning(
                    "%s does nothing for the ModelNode of entity %d: %s",
                    kind.__name__,
                    home.archetype.entities[0],
                    _NOT_FOR_MODELS[kind],
                )

    def _follow_moved(self, home: _Home, rows: Array, left: set[int]) -> list[int]:
        """Deal with the nodes that have only moved. Returns the rows of the others."""
        arrivals = []
        moved: defaultdict[Archetype, list[Instance]] = defaultdict(list)
        for row, entity in zip(rows.tolist(), home.archetype.entities[rows].tolist(), strict=True):
            node: ModelNode = home.nodes[row]
            old, came_from = self._shown.get(entity, (None, None))
            if old is not None and node.copy_of is old and node._instance is None:
                home.put(row, node := old)  # the entity was given its own node again
            if node is not old or came_from is None:
                arrivals.append(row)
                continue
            left.discard(entity)
            if came_from is not home.archetype:
                self._shown[entity] = node, home.archetype
                moved[came_from].append(node.instance)
        for source, instances in moved.items():
            match_components(self._world, source, home.archetype, parts_of(self._world, instances))
            if source.has(Disabled) and not home.archetype.has(Disabled):
                for instance in instances:
                    if (looks := instance._batch.looks) is not None:
                        looks.disabled[instance._index] = False  # so the hidden are hidden again
        return arrivals

    def _add_arrivals(self, home: _Home, rows: list[int]) -> None:
        by_model: defaultdict[Model, list[int]] = defaultdict(list)
        for row in rows:
            node = home.nodes[row]
            if node.instance._world is not None:  # a batch gave one value to several entities
                home.put(row, node := copy.copy(node))
            node.note_given()
            node.copy_of = None
            node.instance._world = self._world
            self._shown[int(home.archetype.entities[row])] = node, home.archetype
            by_model[node.model].append(row)
        for chosen in by_model.values():
            instances = [node.instance for node in home.nodes[chosen]]
            spawn_parts(self._world, home.archetype, home.archetype.entities[chosen], instances)

    def pose(self, dt: float) -> None:
        self.backwards = False
        for archetype, home in self._homes.items():
            if not home.groups or home.tracker.is_stale:
                continue  # a callback has moved rows since `sync`, so they wait for the next one
            kind = drawn_type(archetype)
            writes, placements = archetype.write_count(kind), archetype.arrays(kind)
            mirrored = sum(map(archetype.write_count, home.mirrored))
            step = 0.0 if archetype.has(Disabled) else dt
            for group in home.groups:
                if (step and group.moving) or group.posed_at != (writes, group.batch.touches):
                    self._pose_group(home, group, placements, step)
                    group.posed_at = writes, group.batch.touches
                self._move_parts(home, group, mirrored)

    def _pose_group(
        self, home: _Home, group: _Group, placements: Sequence[Array], dt: float
    ) -> None:
        batch = group.batch
        counts = batch.run(group.slots, group.rows, placements, dt)
        group.moving = counts[at.MOVING] + counts[at.BACKWARDS] > 0
        self.backwards |= counts[at.BACKWARDS] > 0
        if dt and (counts[at.ENDS] or batch.markers is not None):
            entities, wanted = home.archetype.entities[group.rows], self._world.has_observers
            self._events += events_of_step(batch, group.slots, entities, wanted)
        if counts[at.STRETCHED]:
            sizes = np.abs(placements[2][group.rows])
            uneven = np.ptp(sizes, axis=1) > 0
            with self._world.defer():
                for row in group.rows[uneven & (batch.state[group.slots, at.SHEARPROOF] == 0)]:
                    home.nodes[row].instance._stretch()
                batch.run(group.slots, group.rows, placements, 0.0)

    def _move_parts(self, home: _Home, group: _Group, mirrored: int) -> None:
        if group.batch.looks is not None and group.styled_at != group.batch.restyles:
            group.styled_at = group.batch.restyles
            restyle(self._world, group.model, group.slots, disabled=home.archetype.has(Disabled))
        if group.followers is None or not group.followers.is_current():
            group.followers = Followers(self._world, group.batch, group.slots)
            group.moved_at = group.mirrored_at = -1
        if group.moved_at != group.batch.posings:
            group.moved_at = group.batch.posings
            group.followers.move()
        if group.mirrored_at != mirrored:
            group.mirrored_at = mirrored
            for kind in home.mirrored:
                copy_values(home.archetype, kind, group.rows, group.followers)


def _release(instance: Instance) -> None:
    instance._batch.bound[instance._index] = 0
    instance._world = None
