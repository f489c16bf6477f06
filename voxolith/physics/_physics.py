"""`Physics`: the settings and commands for a world's rigid bodies, and `blast`.

Neither Bullet nor numba is loaded before the first collider or blast.
"""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from tecs import Phase, SnapshotLoaded, Time, World, world_of
from tecs.ecs import HasWorld

from .. import components
from ..world import LIMIT, Box, as_point
from . import characters
from ._components import Floats
from ._pushing import center_of_mass, kick, placed_solid
from ._settings import Settings
from .bodies import RigidBodies
from .destruction import Destruction
from .spatial import Queries, Sensors, SpatialIndex


class Physics(Settings, Queries):
    """`app.physics`, which is also a resource. A bad setting raises when it is set."""

    __plugin__ = "voxolith.physics.plugin"

    def __init__(self, world: World) -> None:
        self._world = world
        self._index = world.resources.add(SpatialIndex(world))
        super().__init__(self._index)
        self._sensors = Sensors(world, self._index)
        self._bodies = RigidBodies(world, self, self._index)
        self._destruction = Destruction(world, self, self._bodies)

    def apply_impulse(
        self, entity: int, impulse: ArrayLike, point: ArrayLike | None = None
    ) -> None:
        """Change a body's velocities at once. `point` is in the world; by default its centre."""
        self._refuse_character(entity)
        push = np.array(as_point(impulse, "impulse"))
        arm: Floats = np.zeros(3)
        if point is not None:
            arm = as_point(point, "point") - center_of_mass(self._world, entity)
        kick(self._world, entity, push, np.cross(arm, push))

    def apply_force(self, entity: int, force: ArrayLike, point: ArrayLike | None = None) -> None:
        """Push a body for one fixed step. For a lasting force, call it in `FIXED_UPDATE`."""
        self.apply_impulse(entity, np.multiply(as_point(force, "force"), self._dt()), point)

    def apply_torque(self, entity: int, torque: ArrayLike) -> None:
        """Twist a body about the world's axes for one fixed step."""
        self._refuse_character(entity)
        kick(self._world, entity, np.zeros(3), np.multiply(as_point(torque, "torque"), self._dt()))

    def centre_of_mass(self, entity: int) -> Floats:
        """Return a body's centre of mass in the world."""
        return center_of_mass(self._world, entity)

    def is_asleep(self, entity: int) -> bool:
        """Return whether a body was at rest at the end of the last step."""
        placed_solid(self._world, entity)
        return self._bodies.is_asleep(entity)

    def wake(self, entity: int) -> None:
        """Wake a body. Edits, blasts, collisions and changes to its components do so too."""
        placed_solid(self._world, entity)
        self._bodies.wake(entity)

    def settle(self, entity: int) -> Box | None:
        """Stamp a voxel body into the world where it is now, and despawn it.

        It fills only cells that are not solid. Returns the box around those written, or None.
        Raises ValueError, changing nothing, if it holds a block that the world lacks.
        """
        return self._destruction.stamp(entity)

    def _refuse_character(self, entity: int) -> None:
        if self._world.has(entity, characters.Character):
            raise ValueError(
                f"Entity {entity} is not a body: to throw a Character, set its velocity"
            )

    def _dt(self) -> float:
        return self._world.resources[Time].fixed_step

    def _step(self, dt: float) -> None:
        self._destruction.forget_staged()
        self._index.give_colliders()
        if components.Mirror in self._world.resources:
            self._bodies.reset()
            return
        self._sensors.begin()
        contacts = self._bodies.step(dt)
        self._sensors.sense_bodies()
        for event in contacts:
            self._world.emit(event)
        self._destruction.stamp_resting(dt)

    def _sense_characters(self, dt: float) -> None:
        if components.Mirror not in self._world.resources:
            self._sensors.sense_characters()

    def _reset(self, _: object) -> None:
        self._destruction.forget_staged()
        self._bodies.reset()
        self._sensors.reset()


def install(world: World) -> None:
    """Add rigid bodies, and then characters, which see the bodies where their step left them."""
    components.plugin(world)
    physics = world.resources.add(Physics(world))
    add = world.add_system
    add(physics._step, phase=Phase.FIXED_UPDATE, name="voxolith.physics", late=True)
    add(physics._destruction.fly, phase=Phase.PRE_UPDATE, name="voxolith.crumbs", late=True)
    add(physics._reset, phase=Phase.SHUTDOWN, name="voxolith.physics.close")
    world.observe(SnapshotLoaded, physics._reset)
    characters.plugin(world)
    add(
        physics._sense_characters,
        phase=Phase.FIXED_UPDATE,
        name="voxolith.sensors",
        after="voxolith.characters",
        late=True,
    )
    characters.collide_with(world, physics._bodies.solids_for_characters)


def blast(
    app: World | HasWorld,
    centre: ArrayLike,
    radius: float,
    *,
    strength: float = 1.0,
    push: float = 8.0,
) -> list[int]:
    """Blow a sphere out of the world and of voxel bodies. Returns the pieces that came loose.

    A voxel gives way if its middle is within `radius * min(1, strength / hardness)`. Loose matter
    is thrown outwards at `push` cells a second within the radius, fading to nothing at twice that.
    A body that splits keeps its id for its largest part, and that id is among those returned.
    Raises ValueError, changing nothing, for a number that is negative or not finite, and
    RuntimeError in a world with no physics or on a multiplayer client.
    """
    point = as_point(centre, "centre")
    if max(map(abs, point)) > LIMIT:
        raise ValueError(f"centre must be within {LIMIT:g} cells of the origin, not {point}")
    for name, value in (("radius", radius), ("strength", strength), ("push", push)):
        if not isinstance(value, Real) and np.asarray(value).dtype.kind not in "biuf":
            raise TypeError(f"{name} must be a number, not {value!r}")
        if not 0 <= value < math.inf:
            raise ValueError(f"{name} must be finite and 0 or more, not {value}")
    world = world_of(app)
    if components.Mirror in world.resources:
        raise RuntimeError("A client cannot blast: send the server a message, and blast there")
    if Physics not in world.resources:
        if not hasattr(app, "voxels"):
            raise RuntimeError(
                f"blast needs the plugin {Physics.__plugin__}, which this world lacks"
            )
        components.plugin(app)
        world.add_plugin(install, name=Physics.__plugin__)
    numbers = min(float(radius), 1e100), float(strength), min(float(push), 1e6)
    return world.resources[Physics]._destruction.blast(point, *numbers)
