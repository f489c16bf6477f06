"""Moves every character once a fixed step, and lets other kinds of collision have their say."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs import Archetype, Phase, Transform3D, World, world_of
from tecs import input as tecs_input
from tecs.cameras import Eye, obstacles_of
from tecs.ecs import HasWorld
from tecs.support import lazy_module

from ... import components
from ...world import CHUNK, LIMIT, Box, BrickWorld
from ._columns import BlockWorld, Sizes, State, Tuning
from ._components import PLUGIN, Character, Player
from ._player import steer
from ._repair import misplaced, repair

if TYPE_CHECKING:
    from . import _block_kernels, _kernels
else:
    _block_kernels = lazy_module(f"{__package__}._block_kernels")
    _kernels = lazy_module(f"{__package__}._kernels")

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class CharacterStep:
    """One step of some characters, a row each, after the sweep through the voxels.

    A hook changes the last three arrays in place. A changed motion is swept again, so a hook cannot
    put a character inside a voxel, and velocity stops on each axis where it was shortened.
    """

    dt: float
    entities: NDArray[np.int64]
    position: Floats  # (n, 3), the feet before the step
    width: Floats
    height: Floats
    step_height: Floats
    velocity: Floats  # (n, 3)
    motion: Floats  # (n, 3), what the voxels leave free
    on_ground: NDArray[np.bool_]
    ground_velocity: Floats  # (n, 3), zero; the next step adds it to the motion


@dataclass
class CharacterHooks:
    """A resource. Each function in `limits` gets every `CharacterStep`, in order."""

    __plugin__ = PLUGIN

    limits: list[Callable[[CharacterStep], object]] = field(default_factory=list)


def characters_in(world: World, box: Box) -> NDArray[np.int64]:
    """Return the ids of the characters that overlap a box of cells. Touching is not overlapping."""
    if not isinstance(box, Box):
        raise TypeError(f"characters_in takes a Box, not {box!r}")
    found = [np.empty(0, np.int64)]
    mover = world.resources.get(_Mover)
    for archetype in mover.characters if mover else world.new_query(Character, Transform3D):
        lo, hi = _corners(archetype.get(Transform3D).position, archetype.get(Character))
        found.append(archetype.entities[((lo < box.hi) & (hi > box.lo)).all(axis=1)])
    return np.concatenate(found) if box.volume else found[0]


def _corners(position: Any, character: Any) -> tuple[Floats, Floats]:
    half = character.width[:, None] * (0.5, 0, 0.5)
    hi = position + half
    hi[:, 1] += character.height
    return position - half, hi


def _streamed_reach(voxels: BrickWorld, position: Floats, character: Any, dt: float) -> Floats:
    """Return how far each character may go on an axis: 0 if any of that is not loaded yet."""
    speed = np.abs(character.velocity) + np.abs(character.walk) + np.abs(character.ground_velocity)
    reach = np.fmin(speed.max(axis=1) * dt + 1, CHUNK)
    lo, hi = _corners(position, character)
    margin = (reach + character.step_height)[:, None]
    cells = np.fmax(np.fmin(np.hstack([lo - margin, hi + margin]), LIMIT - 1), -LIMIT)
    chunks = (cells // CHUNK).astype(np.int64)
    chunks[:, 3:] += 1
    if voxels.is_loaded(Box(chunks[:, :3].min(axis=0) * CHUNK, chunks[:, 3:].max(axis=0) * CHUNK)):
        return reach
    chunks, which = np.unique(chunks, axis=0, return_inverse=True)  # neighbours share a question
    loaded = [voxels.is_loaded(Box(box[:3], box[3:])) for box in (chunks * CHUNK).tolist()]
    return reach * np.array(loaded)[which.ravel()]


def _kernels_for(voxels: BrickWorld) -> tuple[Any, Any]:
    """Return the module that moves characters among these voxels, and what it takes for them."""
    tables = voxels.palette.block_tables
    if tables is None:
        return _kernels, voxels.bricks()
    return _block_kernels, BlockWorld(voxels.bricks(), tables.shapes, tables.liquids, tables.block)


class _Mover:
    def __init__(self, world: World, hooks: CharacterHooks) -> None:
        self._world, self._hooks = world, hooks
        self.characters = world.new_query(Character, Transform3D, on_added=self._check_places)
        self._last: list[tuple[NDArray[np.int64], Floats]] = []  # ids and feet, after a good step
        self._players = world.new_query(Player, Character, Transform3D)

    def _check_places(self, entities: NDArray[np.int64]) -> None:
        position = self._world.gather(entities, Transform3D).position
        if (bad := misplaced(position)).any() and not self._world.is_loading:
            self._world.batch_despawn(entities[bad])
            raise ValueError(f"A Character's position must be in the world, not {position[bad][0]}")

    def steer_players(self, dt: float) -> None:
        if self._players.count():
            world, eye = self._world, self._world.resources.get(Eye)
            camera = world.get(eye.find(), Transform3D) if eye else None
            steer(self._players, camera or Transform3D(), world.resources[tecs_input.Input], dt)

    def move_all(self, dt: float) -> None:
        if self.characters.count():
            self._last = [self._move(archetype, dt) for archetype in self.characters]

    def _move(self, archetype: Archetype, dt: float) -> tuple[NDArray[np.int64], Floats]:
        c: Any = archetype.get_mut(Character)
        standing, count = archetype.get(Transform3D).position, len(archetype)
        position = standing.copy()
        size = Sizes(c.width, c.height, c.step_height)
        speeds = c.jump_speed, c.swim_speed, c.max_fall_speed
        rates = c.acceleration, c.air_acceleration
        tuning = Tuning(c.gravity, *speeds, *rates, c.climb_speed, c.drift_speed)
        flags = c.on_ground, c.in_liquid, c.climbing
        state = State(c.walk, c.jump, c.velocity, c.ground_velocity, *flags)
        voxels = self._world.resources[BrickWorld]
        reach = _streamed_reach(voxels, position, c, dt) if voxels.pager else np.full(count, np.inf)
        motion, (kernels, world) = np.zeros((count, 3)), _kernels_for(voxels)
        bad = kernels.accelerate(world, position, size, tuning, state, reach, motion, float(dt))
        if bad >= 0:
            faults = [fault for each in self.characters for fault in repair(each, self._last)]
            raise ValueError(f"{'; '.join(faults)}. That is out of range, and has been reset")
        moving, end, landed = reach > 0, position.copy(), c.on_ground.copy()
        kernels.move(world, position, size, state, moving, motion, end, landed)
        c.ground_velocity.fill(0)
        if self._hooks.limits:
            step = CharacterStep(
                dt,
                archetype.entities,
                position,
                *size,
                c.velocity,
                end - position,
                landed,
                c.ground_velocity,
            )
            self._apply_hooks(step, state, moving, end)
        if (end != standing).any():  # so that a crowd at rest is not uploaded again
            archetype.get_mut(Transform3D).position[:] = end
        c.on_ground[:] = landed
        np.logical_not(moving, out=c.waiting)
        c.jump.fill(False)
        return archetype.entities.copy(), end

    def _apply_hooks(self, step: CharacterStep, state: State, moving: Any, end: Floats) -> None:
        free = step.motion.copy()
        for hook in self._hooks.limits:
            hook(step)
        changed = (step.motion != free).any(axis=1) & moving
        if not changed.any():
            return
        if not (np.abs(step.motion) < LIMIT).all():
            raise ValueError(f"A character hook gave a motion that is not finite: {step.motion}")
        opposed = (free - step.motion) * step.velocity > 1e-9
        step.velocity[opposed & changed[:, None]] = 0
        size, landed = Sizes(step.width, step.height, step.step_height), np.zeros_like(changed)
        kernels, world = _kernels_for(self._world.resources[BrickWorld])
        kernels.move(world, step.position, size, state, changed, step.motion, end, landed)
        step.on_ground[landed] = True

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
    world = World()
    plugin(world)
    world.spawn(Character)
    world.update(1 / 60)
    world.resources[BrickWorld].blocks.add("slab", shape="slab")
    world.update(1 / 60)


def _install(world: World) -> None:
    tecs_input.plugin(world)
    if CharacterHooks not in world.resources:
        world.resources.add(CharacterHooks())
    mover = world.resources.add(_Mover(world, world.resources[CharacterHooks]))
    obstacles_of(world).tests.append(mover.free_share)
    world.add_warm_up(_warm_up)
    phase = Phase.FIXED_UPDATE
    world.add_system(mover.steer_players, phase=phase, name="voxolith.players", late=True)
    world.add_system(mover.move_all, phase=phase, name="voxolith.characters", late=True)
