"""Steers every agent once a fixed step, just before the characters move."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tecs import FlatQuery, Phase, Transform3D, World, world_of
from tecs.ecs import Arrays, FlatColumns, HasWorld
from tecs.support import lazy_module, repeating

from ...components import Mirror
from ...physics import characters
from ...physics.characters import Character
from ...world import Box, BrickWorld
from .._navigation import plugin as navigation_plugin
from . import _layout as at
from ._components import PLUGIN, RULES, NavAgent, bad_rows
from ._ground import GroundTables
from ._layout import Bodies, Flags, Ground, Orders
from ._planner import Planner
from ._table import AgentTable, Floats, Rows

if TYPE_CHECKING:
    from . import (
        _crowd_kernels,
        _ground_kernels,
        _order_kernels,
        _route_kernels,
        _steering_kernels,
    )
else:
    _crowd_kernels = lazy_module(f"{__package__}._crowd_kernels")
    _ground_kernels = lazy_module(f"{__package__}._ground_kernels")
    _order_kernels = lazy_module(f"{__package__}._order_kernels")
    _route_kernels = lazy_module(f"{__package__}._route_kernels")
    _steering_kernels = lazy_module(f"{__package__}._steering_kernels")

_MOST_DOORS = 256  # cells opened in a step


class _Columns:
    """The agents as the kernels take them. It lasts while they do."""

    READ: ClassVar = {
        NavAgent: Orders._fields,
        Character: Bodies._fields,
        Transform3D: ["position"],
    }
    WRITTEN: ClassVar = {
        NavAgent: Flags._fields,
        Character: ("walk", "jump"),
        Transform3D: ["rotation"],
    }

    def __init__(self, agent: Arrays, character: Arrays, transform: Arrays) -> None:
        self.orders = Orders(*[agent[name] for name in Orders._fields])
        self.flags = Flags(*[agent[name] for name in Flags._fields])
        self.bodies = Bodies(*[character[name] for name in Bodies._fields])
        self.walk, self.jump = character["walk"], character["jump"]
        self.position, self.rotation = transform["position"], transform["rotation"]
        self.asking = np.empty(len(self.position), np.int64)


class _Crowd:
    """What is kept about a world's agents. It comes with the first and goes with the last."""

    def __init__(self, world: World, flat: FlatQuery) -> None:
        self._world, self._flat = world, flat
        self._columns = FlatColumns(flat, _Columns, read=_Columns.READ, written=_Columns.WRITTEN)
        self.voxels = world.resources[BrickWorld]
        self.table = AgentTable()
        self._planner = Planner(world, self.table)
        self._ground = GroundTables()
        self._order, self._route = repeating(_order_kernels), repeating(_route_kernels)
        self._steering, self._crowd = repeating(_steering_kernels), repeating(_crowd_kernels)
        self._matched: _Columns | None = None  # that the table's rows are those of

    def step(self, dt: float) -> None:
        table, planner, columns = self.table, self._planner, self._columns.load()
        self._read(columns)
        agents, asking = table.agents, columns.asking
        planner.graphs.sync(table)
        revisions = planner.graphs.revisions
        count = self._route.track(agents, table.points, planner.groups, revisions, asking, dt)
        planner.plan(asking[:count], dt)
        ground = self._ground.of(self.voxels, planner.graphs.graphs.values())
        self._steering.steer(agents, table.points, ground, dt)
        table.update_neighbors(dt)
        self._crowd.keep_apart(agents, table.points, table.grid, planner.groups, ground, dt)
        turned = self._order.write_columns(
            agents, columns.flags, columns.walk, columns.jump, columns.rotation, dt
        )
        self._columns.store(unchanged=None if turned else Transform3D)
        self._open_doors(ground)

    def _read(self, columns: _Columns) -> None:
        table, planner = self.table, self._planner
        moved = columns is not self._matched
        if moved:
            self._matched = columns
            table.match(self._flat.entities)
        found = self._order.read_columns(
            table.agents, columns.orders, columns.bodies, columns.position
        )
        if found & at.FAULT:
            self._matched = None  # so that the next step makes up for what this one skips
            raise ValueError(f"{'; '.join(_repair(self._flat))}. It has been reset")
        if found & at.NEW_BUILD:
            planner.graphs.assign(table)
        elif moved:
            planner.graphs.release(table)
        if found or moved:
            planner.regroup()
        else:
            planner.find_targets()

    def _open_doors(self, ground: Ground) -> None:
        for graph in self._planner.graphs.graphs.values():
            if graph.profile.opens_doors:
                cells = np.empty((_MOST_DOORS, 3), np.int64)
                count = _ground_kernels.find_doors(self.table.agents, ground, graph.opened, cells)
                if count:
                    self._open(np.unique(cells[:count], axis=0), graph.opened)
                return

    def _open(self, cells: Rows, opened: Any) -> None:
        """Open the doors in these cells, and their other halves, which a short agent misses."""
        blocks, values = self.voxels.blocks, self.voxels.get_many(cells)
        upper = {v: blocks.state(v).get("half") == "top" for v in np.unique(values).tolist()}
        others = cells.copy()
        others[:, 1] += np.where(np.isin(values, [v for v in upper if upper[v]]), -1, 1)
        cells = np.unique(np.concatenate([cells, others]), axis=0)
        values = opened[self.voxels.get_many(cells)]
        self.voxels.set_many(cells[values > 0], values[values > 0])


def _repair(flat: FlatQuery) -> list[str]:
    """Give bad fields their defaults. Returns what was wrong."""
    faults, defaults = [], NavAgent()
    with flat.edit(NavAgent) as agent:
        for name, rule in RULES.items():
            column = getattr(agent, name)
            if (bad := bad_rows(name, column)).any():
                entity, value = flat.entities[bad][0], column[bad][0]
                faults.append(f"NavAgent {entity} had {name} {value}, which must be {rule}")
                column[bad] = getattr(defaults, name)
    return faults


class Steering:
    def __init__(self, world: World) -> None:
        self._world = world
        self.crowd: _Crowd | None = None
        parts = NavAgent, Character, Transform3D
        query = world.new_query(*parts, on_added=self._added, on_removed=self._removed)
        self._flat = FlatQuery(query)

    def _added(self, entities: Rows) -> None:
        if self._world.is_loading:  # the ids are those of other agents now
            self.crowd = None

    def _removed(self, entities: Rows) -> None:
        """Stop a character whose agent is taken away, so that it does not walk on for ever."""
        if not self._world.is_loading:
            for archetype, rows, _ in self._world.locate(entities):
                archetype.get_mut(Character).walk[rows] = 0

    def step(self, dt: float) -> None:
        if not self._flat.query.count() or Mirror in self._world.resources:
            self.crowd = None
            return
        if self.crowd is None or self.crowd.voxels is not self._world.resources[BrickWorld]:
            self.crowd = _Crowd(self._world, self._flat)
        self.crowd.step(float(dt))


def route_lines(world: World) -> tuple[Floats, Floats, Floats]:
    """Return (n, 2, 3) lines: the routes being walked, those of the stuck, and the unreachable."""
    steering = world.resources.get(Steering)
    if steering is None or steering.crowd is None:
        return np.empty((0, 2, 3)), np.empty((0, 2, 3)), np.empty((0, 2, 3))
    table = steering.crowd.table
    agents = table.agents
    owners, starts, ends = table.legs(np.flatnonzero((agents["cursor"] > 0) & ~agents["arrived"]))
    first = np.diff(owners, prepend=-1) != 0
    starts[first] = table.places[owners[first]]
    legs, stuck = np.stack([starts, ends], axis=1), agents["failures"][owners] >= at.STUCK
    lost = agents["unreachable"] & (agents["sent"] == at.SOMEWHERE)
    return legs[~stuck], legs[stuck], np.stack([table.places[lost], table.destinations[lost]], 1)


def _warm_up() -> None:
    world = World()
    plugin(world)
    world.resources[BrickWorld].fill(Box((-4, -1, -4), (4, 0, 4)), 1)
    world.batch_spawn(4, NavAgent(goal=(3.5, 0, 3.5), opens_doors=True))
    world.spawn(NavAgent(goal=(-3.5, 0, 3.5), opens_doors=True))
    world.update(1 / 10)


def plugin(app: World | HasWorld) -> None:
    """Steer each `NavAgent`, and add the characters and paths that it needs."""
    characters.plugin(app)
    navigation_plugin(app)
    world_of(app).add_plugin(_install, name=PLUGIN)


def _install(world: World) -> None:
    steering = world.resources.add(Steering(world))
    world.add_warm_up(_warm_up)
    world.add_system(
        steering.step,
        phase=Phase.FIXED_UPDATE,
        name="voxolith.agents",
        after="voxolith.players",
        before="voxolith.characters",
        late=True,
    )
