"""`Physics`: the settings and commands for an app's rigid bodies, and `blast`.

Neither Bullet nor numba is loaded before the first collider or blast.
"""

import math
import operator
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from tecs import Phase, SnapshotLoaded, Transform3D, World
from tecs.ecs import Query
from tecs.support import lazy_module, quaternion

from ..components import VoxelInstance
from ..model import voxel_count
from ..world import LIMIT, Box, as_point
from ._cells import LowestLayer
from ._collider import Collider
from ._components import Debris, Floats, Ints, Point, RigidBody
from ._mass import Solid, solid_of
from .characters import Character, CharacterStep

if TYPE_CHECKING:
    from .bodies import _simulation
    from .destruction import _blast, _debris_particles, _stamping
else:
    _blast, _debris_particles, _stamping, _simulation = (
        lazy_module(f"{__package__}.{name}")
        for name in (
            "destruction._blast",
            "destruction._debris_particles",
            "destruction._stamping",
            "bodies._simulation",
        )
    )

_COUNTS = ("max_pieces", "max_crumbs", "smallest_piece", "search_limit")


class Physics:
    """`app.physics`, which is also a resource. A bad setting raises when it is set."""

    gravity: Point = (0.0, -28.0, 0.0)  # cells a second squared
    ground_level: int | None = None  # this y and all below is ground; None for the lowest layer
    search_limit: int = 1 << 18  # voxels; anything larger counts as ground
    smallest_piece: int = 3  # voxels; anything smaller crumbles
    max_pieces: int = 512  # bodies with `Debris`; beyond it the smallest crumble
    max_crumbs: int = 2000
    settle_after: float | None = None  # seconds asleep after which debris is stamped back
    fall_limit: float = 128.0  # cells below everything fixed at which a falling body is lost
    character_force: float = 1000.0  # the most with which a character pushes a body

    def __init__(self, app: Any) -> None:
        self._app = app
        self._world: World = app.world
        world = self._world
        self._colliders = world.new_query(Collider, Transform3D, on_added=self._check_places)
        self._bare = world.new_query(RigidBody, VoxelInstance, exclude=(Collider,))
        self._debris = world.new_query(Debris, include_disabled=True)
        self._characters = world.new_query(Character, Transform3D)
        self._crumbs: Query | None = None
        self._simulation: _simulation.Simulation | None = None
        self._lowest: LowestLayer | None = None
        # Spawns and despawns by blasts that are waiting for a scope to close.
        self._staged: list[int] = []
        self._doomed: set[int] = set()
        world.add_system(self._step, phase=Phase.FIXED_UPDATE, name="voxolith.physics", late=True)
        world.add_system(self._fly, phase=Phase.PRE_UPDATE, name="voxolith.crumbs", late=True)
        world.add_system(self._reset, phase=Phase.SHUTDOWN, name="voxolith.physics.close")
        world.observe(SnapshotLoaded, self._reset)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "gravity":
            value = as_point(value, name)
        elif name in _COUNTS:
            if (value := operator.index(value)) < 0:
                raise ValueError(f"{name} must be 0 or more, not {value}")
            value = min(value, 1 << 40)
        elif name == "ground_level":
            value = None if value is None else max(min(operator.index(value), 1 << 40), -1 << 40)
        elif name in ("settle_after", "fall_limit", "character_force"):
            if (value is not None or name != "settle_after") and not value >= 0:
                raise ValueError(f"{name} must be 0 or more, not {value}")
        elif not name.startswith("_"):
            raise AttributeError(f"Physics has no setting {name!r}")
        super().__setattr__(name, value)

    def apply_impulse(
        self, entity: int, impulse: ArrayLike, point: ArrayLike | None = None
    ) -> None:
        """Change a body's velocities at once. `point` is in the world; by default its centre."""
        push = np.array(as_point(impulse, "impulse"))
        place = None if point is None else np.array(as_point(point, "point"))
        at, solid = self._solid(entity)
        arm = np.zeros(3) if place is None else place - _centre(at, solid)
        self._kick(entity, push, np.cross(arm, push))

    def apply_force(self, entity: int, force: ArrayLike, point: ArrayLike | None = None) -> None:
        """Push a body for one fixed step. For a lasting force, call it in `FIXED_UPDATE`."""
        self.apply_impulse(entity, np.multiply(as_point(force, "force"), self._dt()), point)

    def apply_torque(self, entity: int, torque: ArrayLike) -> None:
        """Twist a body about the world's axes for one fixed step."""
        self._kick(entity, np.zeros(3), np.multiply(as_point(torque, "torque"), self._dt()))

    def centre_of_mass(self, entity: int) -> Floats:
        """Return a body's centre of mass in the world."""
        return _centre(*self._solid(entity))

    def is_asleep(self, entity: int) -> bool:
        """Return whether a body was at rest at the end of the last step."""
        self._solid(entity)
        bodies = self._simulation.bodies if self._simulation else None
        row = None if bodies is None else bodies.row_of(entity)
        return bodies is not None and row is not None and not bodies.awake[row]

    def wake(self, entity: int) -> None:
        """Wake a body. Edits, blasts, collisions and changes to its components do so too."""
        self._solid(entity)
        if self._simulation is not None:
            self._simulation.bodies.wake(self._simulation.bodies.ids == entity)

    def settle(self, entity: int) -> Box | None:
        """Stamp a voxel body into the world where it is now, and despawn it.

        It fills only air and liquids. Returns the box around the cells written, or None.
        """
        at, _ = self._solid(entity)
        collider = self._collider(entity)
        if collider.entity is None:
            raise ValueError(f"Only voxels can be stamped, and {entity} has a {collider.kind}")
        box = _stamping.stamp_body(self._app.voxels, collider.entity, at)
        self._doomed.add(entity)
        self._world.despawn(entity)
        return box

    @cached_property
    def _random(self) -> "np.random.Generator":
        return np.random.default_rng(0)

    def _dt(self) -> float:
        return self._world._schedule.time.fixed_step

    def _collider(self, entity: int) -> Collider:
        world = self._world
        if (collider := world.get(entity, Collider)) is not None:
            return collider
        if world.has(entity, RigidBody) and (shown := world.get(entity, VoxelInstance)):
            world.set(entity, collider := Collider.voxels(shown.entity))
            return collider
        raise ValueError(f"Entity {entity} is not a body: it has no Collider")

    def _solid(self, entity: int) -> tuple[Transform3D, Solid]:
        collider, at = self._collider(entity), self._world.get(entity, Transform3D) or Transform3D()
        if not np.isfinite(np.concatenate([at.position, at.rotation, at.scale])).all():
            raise ValueError(f"The transform of body {entity} is not finite: {at}")
        return at, solid_of(collider, at.scale)

    def _kick(self, entity: int, impulse: Floats, moment: Floats) -> None:
        at, solid = self._solid(entity)
        body = self._world.get_mut(entity, RigidBody)
        if body is None or body.kinematic:
            raise ValueError(f"Entity {entity} cannot be pushed: it is fixed or kinematic")
        mass = body.mass or solid.mass
        body.velocity = body.velocity + impulse / mass
        if moment.any():
            body.angular_velocity = body.angular_velocity + solid.spin(at.rotation, moment / mass)

    def _check_places(self, entities: Ints) -> None:
        if self._world._loading:  # a save must open; the next step deals with what is wrong in it
            return
        at = self._world.gather(entities, Transform3D)
        if not math.isfinite(at.position.sum() + at.rotation.sum() + at.scale.sum()):
            bad = ~np.isfinite(np.hstack([at.position, at.rotation, at.scale])).all(axis=1)
            self._world.batch_despawn(entities[bad])
            if bad.any():
                position = at.position[bad][0]
                raise ValueError(f"A collider's transform must be finite; it is at {position}")

    def _give_colliders(self) -> None:
        """Give each voxel instance that has a `RigidBody` and no `Collider` its own voxels."""
        if self._bare.count():
            shared: dict[Any, Collider] = {}
            for entity in self._bare.entities().tolist():
                shown = self._world.get(entity, VoxelInstance)
                assert shown is not None
                if shown.entity not in shared:
                    if not voxel_count(shown.entity.model):
                        self._world.remove(entity, RigidBody)  # so that the next step goes on
                    shared[shown.entity] = Collider.voxels(shown.entity)
                self._world.set(entity, shared[shown.entity])

    def _lowest_level(self) -> int | None:
        if self._lowest is None or self._lowest.voxels is not self._app.voxels:
            self._lowest = LowestLayer(self._app.voxels)
        return self._lowest.level()

    def _step(self, dt: float) -> None:
        self._forget_staged()
        self._give_colliders()
        if not self._colliders.count():
            if self._simulation is not None:
                self._simulation.finish()
                self._simulation = None
            return
        if self._simulation is None:
            self._simulation = _simulation.Simulation(self)
        self._simulation.step(float(dt))
        if self.settle_after is not None and self._debris.count():
            self._stamp_resting(dt, self.settle_after)

    def _stamp_resting(self, dt: float, after: float) -> None:
        assert self._simulation is not None
        self._simulation.follow()
        bodies, due = self._simulation.bodies, []
        for archetype, span in bodies.spans:
            if archetype.has(Debris):
                rested: Any = archetype.get_mut(Debris).rested
                rested[:] = np.where(bodies.awake[span], 0, rested + dt)
                due += archetype.entities[(rested > after) & bodies.attached[span]].tolist()
        for entity in due:
            if self._world.is_alive(entity) and self._collider(entity).entity is not None:
                self.settle(entity)

    def _limit_characters(self, step: CharacterStep) -> None:
        if self._simulation is not None:
            self._simulation.footing.limit(step)

    def _fly(self, dt: float) -> None:
        if self._crumbs is not None and dt and self._crumbs.count():
            _debris_particles.fly(self, dt)

    def _reset(self, _: object) -> None:
        self._forget_staged()
        self._simulation = None

    def _forget_staged(self) -> None:
        self._staged.clear()
        self._doomed.clear()


def _centre(at: Transform3D, solid: Solid) -> Floats:
    return at.position + quaternion.to_matrix(at.rotation) @ solid.centre


def physics_of(app: Any) -> Physics:
    return app.world.resources.get(Physics) or app.world.resources.add(Physics(app))


def blast(
    app: Any, centre: ArrayLike, radius: float, *, strength: float = 1.0, push: float = 8.0
) -> list[int]:
    """Blow a sphere out of the world and of voxel bodies. Returns the pieces that came loose.

    A voxel gives way if its middle is within `radius * min(1, strength / hardness)`. Loose matter
    is thrown outwards at `push` cells a second within the radius, fading to nothing at twice that.
    A body that splits keeps its id for its largest part, and that id is among those returned.
    Raises ValueError, changing nothing, for a number that is negative or not finite.
    """
    point = as_point(centre, "centre")
    if max(map(abs, point)) > LIMIT:
        raise ValueError(f"centre must be within {LIMIT:g} cells of the origin, not {point}")
    for name, value in (("radius", radius), ("strength", strength), ("push", push)):
        if not isinstance(value, Real) and np.asarray(value).dtype.kind not in "biuf":
            raise TypeError(f"{name} must be a number, not {value!r}")
        if not 0 <= value < math.inf:
            raise ValueError(f"{name} must be finite and 0 or more, not {value}")
    numbers = min(float(radius), 1e100), float(strength), min(float(push), 1e6)
    return _blast.Blast(physics_of(app), point, *numbers).run()
