"""Moves every character once a fixed step, and lets other kinds of collision have their say."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs import FlatQuery, Phase, Query, SnapshotLoaded, Transform3D, World, world_of
from tecs import input as tecs_input
from tecs.cameras import Stance, obstacles_of
from tecs.ecs import FieldAccess, FlatColumns, HasWorld

from ... import components
from ...world import LIMIT, Box, BrickWorld
from ._components import PLUGIN, Character, Player, Replica
from ._crowd import Columns, Crowd, Rows, Solids
from ._edges import cross_edges
from ._hooks import CharacterHooks, CharacterStep
from ._player import Players
from ._repair import misplaced, repair
from ._voxels import Floats, Surroundings, corners, warm_up_reach

_CROUCHING, _CROUCH_SCALE, _ON_GROUND = (
    FieldAccess(Character, name) for name in ("crouching", "crouch_scale", "on_ground")
)


def characters_in(world: World, box: Box) -> NDArray[np.int64]:
    """Return the ids of the characters that overlap a box of cells. Touching is not overlapping."""
    if not isinstance(box, Box):
        raise TypeError(f"characters_in takes a Box, not {box!r}")
    mover = world.resources.get(_Mover)
    characters = mover.everyone if mover else FlatQuery(world.new_query(Character, Transform3D))
    sizes = characters.get(Character, "width", "height", "crouch_scale", "crouching")
    position = characters.get(Transform3D, "position").position
    lo, hi = corners(position, sizes.width, sizes.box_height)
    inside = ((lo < box.hi) & (hi > box.lo)).all(axis=1)
    return characters.entities[inside] if box.volume else np.empty(0, np.int64)


def collide_with(world: World, find_solids: Callable[[], Solids | None]) -> None:
    """Have characters meet what a function gives at each step, besides the voxels."""
    world.resources[_Mover].find_solids = find_solids


def mover_of(world: World, query: Query) -> Callable[[float], None]:
    """Return a function that moves a query's `Replica` characters by a step, as the others move."""
    main = world.resources[_Mover]
    mover = _Mover(world, main.hooks, query, main.everyone)
    mover.find_solids = lambda: main.find_solids()
    return mover.move_all


def _check_places(world: World, entities: NDArray[np.int64]) -> None:
    position = world.gather(entities, Transform3D).position
    if (bad := misplaced(position)).any() and not world.is_loading:
        world.batch_despawn(entities[bad])
        raise ValueError(f"A Character's position must be in the world, not {position[bad][0]}")


class _Mover:
    def __init__(
        self, world: World, hooks: CharacterHooks, moved: Query, everyone: FlatQuery
    ) -> None:
        self._world, self.hooks = world, hooks
        self.characters, self.everyone = FlatQuery(moved), everyone
        self.columns = FlatColumns(
            self.characters, Columns, read=Columns.READ, written=Columns.WRITTEN
        )
        self._surroundings = Surroundings()
        self.find_solids: Callable[[], Solids | None] = lambda: None
        self._last = np.empty(0, np.int64), np.empty((0, 3))  # ids and feet, after a good step

    def move_all(self, dt: float) -> None:
        if not self.characters.query.count():
            return
        solids = self.find_solids()
        if solids is None and not self.hooks.limits:
            self._move(None, dt)
        else:
            with self._world.defer():  # since what they call may spawn or despawn
                self._move(solids, dt)

    def _repair(self) -> None:
        faults = [fault for each in self.characters.query for fault in repair(each, self._last)]
        raise ValueError(f"{'; '.join(faults)}. That is out of range, and has been reset")

    def _move(self, solids: Solids | None, dt: float) -> None:
        characters, columns = self.characters, self.columns.load()
        if is_hooked := bool(self.hooks.limits):
            columns.renew_room()  # since a hook may keep what it is given
        voxels = self._world.resources[BrickWorld]
        crowd = Crowd(voxels, self._surroundings, solids, characters, columns, dt)
        if not crowd.sweep():
            self._repair()
        if solids is not None:
            solids.limit(crowd)
        lowered = cross_edges(crowd)
        if is_hooked:
            self._apply_hooks(crowd, lowered)
        self.columns.store(unchanged=None if crowd.finish() else Transform3D)
        self._last = characters.entities, crowd.outcome.end

    def _apply_hooks(self, crowd: Crowd, lowered: Rows) -> None:
        free: Floats = crowd.outcome.end - crowd.start
        velocity = crowd.state.velocity
        before = velocity.copy()
        results = before.copy(), free.copy(), crowd.outcome.landed, crowd.ground_velocity
        width, height, step_height = crowd.size
        step = CharacterStep(
            crowd.dt, self.characters.entities, crowd.start, width, height, step_height, *results
        )
        self.columns.store(unchanged=Transform3D)  # a hook may reach a character through the world
        for hook in self.hooks.limits:
            hook(step)
        self.columns.load()
        np.copyto(velocity, step.velocity, where=step.velocity != before)
        if (changed := (step.motion != free).any(axis=1) & crowd.moving).any():
            if not (np.abs(step.motion) < LIMIT).all():
                raise ValueError(
                    f"A character hook gave a motion that is not finite: {step.motion}"
                )
            velocity[((free - step.motion) * velocity > 1e-9) & changed[:, None]] = 0
            crowd.sweep_again(step.motion, changed, lowered)

    def stance_of(self, entity: int) -> Stance | None:
        """Tell a camera how the entity that it follows stands."""
        world = self._world
        crouching, on_ground = _CROUCHING.read(world, entity), _ON_GROUND.read(world, entity)
        if crouching is None or on_ground is None:
            return None
        scale = _CROUCH_SCALE.read(world, entity) if crouching[0] else None
        return Stance(1.0 if scale is None else scale[0], on_ground[0])

    def free_share(self, centre: Any, half: float, motion: Any) -> float:
        """Return how much of a camera's motion comes before the first solid voxel."""
        free = self._world.resources[BrickWorld].sweep_box(centre - half, centre + half, motion)
        return min([1.0] + [got / asked for got, asked in zip(free, motion, strict=True) if asked])


def plugin(app: World | HasWorld) -> None:
    """Move characters and players, and keep third-person cameras out of the voxels.

    In a world with no camera, a player's forward is -Z.
    """
    components.plugin(app)
    world_of(app).add_plugin(_install, name=PLUGIN)


def _warm_up() -> None:
    """Stand up and walk off a step, among plain voxels and then among blocks."""
    world = World()
    plugin(world)
    voxels = world.resources[BrickWorld]
    voxels.set(0, -1, 0, 1)
    for _ in range(2):
        walker = Character(walk=(9, 0, 0), on_ground=True, crouching=True)
        world.spawn(walker, Transform3D((1.299, 0, 0.5)))
        world.update(1 / 60)
        if voxels.palette.block_tables is None:
            voxels.blocks.add("slab", shape="slab")
    columns = world.resources[_Mover].columns.load()
    warm_up_reach(columns.size, columns.state, columns.work)
    world.spawn(Player)
    world.resources[tecs_input.Input].press("move_forward")
    world.update(1 / 60)


def _install(world: World) -> None:
    tecs_input.plugin(world)
    if CharacterHooks not in world.resources:
        world.resources.add(CharacterHooks())
    everyone = world.new_query(Character, Transform3D, on_added=partial(_check_places, world))
    moved = world.new_query(Character, Transform3D, exclude=[Replica])
    hooks = world.resources[CharacterHooks]
    mover = world.resources.add(_Mover(world, hooks, moved, FlatQuery(everyone)))
    obstacles_of(world).tests.append(mover.free_share)
    obstacles_of(world).stance_of = mover.stance_of
    players = Players(world)
    world.observe(SnapshotLoaded, lambda event: players.steering.forget())
    world.add_warm_up(_warm_up)
    phase = Phase.FIXED_UPDATE
    world.add_system(players.steer, phase=phase, name="voxolith.players", late=True)
    world.add_system(mover.move_all, phase=phase, name="voxolith.characters", late=True)
