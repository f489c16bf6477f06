"""The system that gives off and moves particles, and the resource through which a game meets it."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...ecs import (
    Archetype,
    HasWorld,
    Phase,
    RowTracker,
    SnapshotLoaded,
    Time,
    Transform3D,
    World,
    identities,
    world_of,
)
from ...support import lazy_module, log
from .. import _checks as check
from .._view import Floats, View
from ._emitter import PLUGIN, EmitterProgress, ParticleEmitter
from ._flight import Wall, fly
from ._layout import RULE, SAME_TIME, Flight, Sources
from ._pool import Pool
from ._sprites import Sprites

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")


class _Emitters:
    """The style and id in each row of one archetype. Only rows that change cost any Python."""

    def __init__(self, archetype: Archetype) -> None:
        self._archetype = archetype
        self._tracker = RowTracker(archetype, ParticleEmitter)
        self._entities = np.empty(0, np.int64)
        self.styles = np.empty(0, np.int32)

    def sources(self, pool: Pool) -> Sources:
        archetype = self._archetype
        if self._tracker.is_stale:
            rows = self._tracker.take().rows
            emitters = archetype.objects(ParticleEmitter)[rows]
            _, first, which = np.unique(identities(emitters), True, True)
            numbers = np.array([pool.style_of(emitter) for emitter in emitters[first]], np.int32)
            self.styles = np.resize(self.styles, len(archetype))
            self.styles[rows] = numbers[which]
            self._entities = archetype.entities.copy()
        position, rotation, _ = archetype.arrays(Transform3D)
        archetype.mark_dirty(EmitterProgress)
        progress = archetype.arrays(EmitterProgress)
        return Sources(self.styles, self._entities, position, rotation, *progress)


class Particles:
    """A world's particles, which are not entities. `particles_of(app)` returns it.

    `walls` lists what they bounce off: functions that take (n, 3) points and return which of them
    lie in something solid.
    """

    __plugin__ = PLUGIN

    def __init__(self, world: World) -> None:
        self.walls: list[Wall] = []
        self._world = world
        self._limit = 250_000
        self._query = world.new_query(ParticleEmitter, EmitterProgress, Transform3D)
        self._unready = world.new_query(ParticleEmitter, exclude=[EmitterProgress])
        self._pool: Pool | None = None
        self._emitters: dict[Archetype, _Emitters] = {}
        self._rules = np.zeros(0, RULE)
        self._warned: set[str] = set()
        world.new_query(ParticleEmitter, include_disabled=True, on_removed=self._restart)

    @property
    def limit(self) -> int:
        """The most that live at once, 250,000 at first. Births beyond it are left out."""
        return self._limit

    @limit.setter
    def limit(self, limit: int) -> None:
        self._limit = check.whole("Particles.limit", limit, 50_000_000)

    @property
    def count(self) -> int:
        """The number that are alive."""
        return int(self._alive().sum())

    def positions(self) -> Floats:
        """Return (n, 3) places in the world, as of the last fixed step, in no set order."""
        if self._pool is None:
            return np.empty((0, 3))
        return self._pool.rows.position[: self._pool.count][self._alive()]

    def emit(self, emitter: ParticleEmitter, position: ArrayLike) -> None:
        """Give off an emitter's burst now, at one point or at each of (n, 3), with no entity.

        Raises ValueError for an emitter that has no burst, or has a stream.
        """
        if not isinstance(emitter, ParticleEmitter):
            raise TypeError(f"emit takes a ParticleEmitter, not {emitter!r:.60}")
        if emitter.rate or not emitter.burst:
            raise ValueError("emit takes an emitter with a burst and no rate: spawn a stream")
        places = np.array(position, np.float64, order="C", ndmin=2)
        if places.shape[1:] != (3,) or not np.isfinite(places).all():
            raise ValueError(f"emit takes a finite point or (n, 3) of them, not {position!r:.60}")
        if self._world.is_loading:  # a callback is meeting old entities, whose particles are saved
            return
        pool, count = self._open_pool(), len(places)
        sources = Sources(
            style=np.full(count, pool.style_of(emitter), np.int32),
            identity=-1 - pool.bursts - np.arange(count),  # below every entity's id
            position=places,
            rotation=np.tile(np.array([0, 0, 0, 1], np.float32), (count, 1)),
            key=np.zeros(count, np.int64),
            age=np.zeros(count),
            owed=np.zeros(count),
            born=np.zeros(count, np.int64),
            last_position=places.copy(),
        )
        pool.bursts += count
        self._emit(pool, sources, 0.0)

    def clear(self) -> None:
        """Remove every live particle. Emitters go on."""
        if self._pool is not None:
            self._pool.clear()

    def _alive(self) -> NDArray[np.bool_]:
        if (pool := self._pool) is None:
            return np.zeros(0, bool)
        return pool.rows.age[: pool.count] < pool.rows.life[: pool.count] - SAME_TIME

    def _open_pool(self) -> Pool:
        if self._pool is None:
            self._pool = self._world.resources.add(Pool())
        return self._pool

    def _step(self, dt: float) -> None:
        if self._unready.count():
            self._world.batch_set(self._unready.entities(), EmitterProgress)
        if not self._query.count() and (self._pool is None or not self._pool.count):
            return
        pool, dt = self._open_pool(), float(dt)
        pool.begin_step(dt)
        for archetype in self._query.archetypes:
            if not len(archetype):
                self._emitters.pop(archetype, None)
                continue
            if archetype not in self._emitters:
                self._emitters[archetype] = _Emitters(archetype)
            self._emit(pool, self._emitters[archetype].sources(pool), dt)
        if pool.is_crowded:
            pool.keep_styles([emitters.styles for emitters in self._emitters.values()])
        pool.advance()
        if pool.any_collide:
            self._bounce(pool, dt)

    def _emit(self, pool: Pool, sources: Sources, dt: float) -> None:
        limit = max(self._limit, pool.count)
        limit = min(pool.count + _kernels.count_due(pool.styles, sources, dt), limit)
        pool.reserve(limit)
        wanted = _kernels.emit(pool.styles, sources, dt, pool.rows, pool.count, limit)
        pool.count = min(wanted, limit)
        pool.revision += 1
        if wanted > limit:
            self._warn("Particles are left out, as there are more than particles_of(app).limit")

    def _bounce(self, pool: Pool, dt: float) -> None:
        rows = pool.rows
        if len(self._rules) < pool.count:
            self._rules = np.zeros(len(rows.age), RULE)
        if colliding := _kernels.list_colliding(pool.styles, rows, pool.count, dt, self._rules):
            if not self.walls:
                self._warn("Particles have nothing to hit: add to particles_of(app).walls")
            rules = self._rules[:colliding]
            fly(Flight(rows.position, rows.velocity, rows.spin), rules, self.walls)
            _kernels.land(pool.styles, rows, rules)

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)

    def _restart(self, entities: Any) -> None:
        """An emitter that is taken away and given back begins again."""
        for archetype, rows, _ in self._world.locate(entities):
            if archetype.has(EmitterProgress):
                progress: Any = archetype.get_mut(EmitterProgress)
                progress.key[rows] = 0
                progress.position[rows] = np.nan

    def _loaded(self, event: SnapshotLoaded) -> None:
        """Take the snapshot's pool. If it had none, the one that is there is the old game's."""
        resources = self._world.resources
        if self._pool is not None and resources.get(Pool) is self._pool:
            del resources[Pool]
        self._pool, self._emitters = resources.get(Pool), {}


def plugin(app: World | HasWorld) -> None:
    """Make `ParticleEmitter` work in a world, with the fixed system "tecs.particles"."""
    world_of(app).add_plugin(_install, name=PLUGIN)


def particles_of(app: World | HasWorld) -> Particles:
    """Return the `Particles` of an app or a world, adding the plugin if it is missing."""
    plugin(app)
    return world_of(app).resources[Particles]


def _install(world: World) -> None:
    particles = world.resources.add(Particles(world))
    particles._pool = world.resources.get(Pool)
    world.observe(SnapshotLoaded, particles._loaded)
    world.add_system(particles._step, phase=Phase.FIXED_UPDATE, name="tecs.particles", late=True)
    world.add_warm_up(_warm_up)


def _warm_up() -> None:
    world = World()
    particles_of(world).walls.append(lambda points: points[:, 1] < 0)
    world.spawn(ParticleEmitter(burst=1, bounce=0.5, shape="cube", casts_shadow=True))
    view, sprites = View(np.zeros(3), np.eye(3), 1.0, 0.1, 9.0, (1, 1)), Sprites()
    out, order = np.zeros((4, 4), np.float32), np.zeros(3, np.int32)
    for _ in range(2):  # the second time, there is one to sort
        world.update(1 / 60)
        sprites.gather(world.resources[Pool], world.resources[Time], view, view.eye, out)
        sprites.arrange(order)
        particles_of(world).emit(ParticleEmitter(burst=1), (0, 0, -5))
