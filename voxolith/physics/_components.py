"""What the ECS holds about rigid bodies, and the events that they cause."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tecs import EntityRef, Interpolated, Numeric, Transform3D, Vec3, component

from ._collider import Collider

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Point = tuple[float, float, float]
_Bits = Annotated[int, Numeric(np.uint32)]

DEFAULT_LAYERS, ALL_LAYERS = 1, 0xFFFFFFFF
LEAP = 4.0  # cells; a kinematic body or sensor that is put further in one step jumps there
_RANGES = {
    "mass": (0, 1e30),
    "friction": (0, 1e3),
    "restitution": (0, 1),
    "linear_damping": (0, 1),
    "angular_damping": (0, 1),
    "gravity_scale": (-1e6, 1e6),
}


def out_of_range(name: str, value: Any) -> Any:
    least, most = _RANGES[name]
    return np.logical_not((value >= least) & (value <= most))


def check_properties(body: Any) -> None:
    """Raise ValueError for a `RigidBody`, or a column of them, with a number out of range."""
    for name, (least, most) in _RANGES.items():
        value = getattr(body, name)
        good = (value >= least) & (value <= most)
        if good is not True and not np.all(good):
            bad = np.extract(np.logical_not(good), value)[0]
            raise ValueError(f"RigidBody.{name} is from {least:g} to {most:g}, not {bad:g}")


@component(
    requires=[Transform3D, Interpolated],
    name="voxolith.RigidBody",
    plugin="voxolith.physics.plugin",
)
class RigidBody:
    """Makes an entity with a `Collider` move. Every field can be changed at any time.

    Without a `Collider`, a `VoxelInstance` gets one of its own voxels. A number that is not finite
    or is out of range raises ValueError.
    """

    mass: float = 0.0  # 0 asks for the collider's own, which the first step writes here
    velocity: Vec3 = (0, 0, 0)  # of the centre of mass, in cells a second
    angular_velocity: Vec3 = (0, 0, 0)  # radians a second, about the world's axes
    friction: float = 0.7
    restitution: float = 0.0
    linear_damping: float = 0.0  # the part of the speed that is lost each second
    angular_damping: float = 0.05
    gravity_scale: float = 1.0
    kinematic: bool = False  # follows only its velocities and Transform3D, and pushes others

    def __post_init__(self) -> None:
        check_properties(self)
        for name in ("velocity", "angular_velocity"):
            if not np.isfinite(value := getattr(self, name)).all():
                raise ValueError(f"RigidBody.{name} must be finite, not {value}")


@component(name="voxolith.CollisionLayers", plugin="voxolith.physics.plugin")
class CollisionLayers:
    """Says what a collider, sensor or character meets. Each field is a set of 32 bits.

    Two things meet if each is on a layer that is in the other's mask. An entity without this
    component has the defaults. The voxels are on no layer, and stop everything.
    """

    layers: _Bits = DEFAULT_LAYERS  # those that it is on
    mask: _Bits = ALL_LAYERS  # those that it meets

    ALL: ClassVar[int] = ALL_LAYERS


@component(requires=[Collider], name="voxolith.Sensor", plugin="voxolith.physics.plugin")
class Sensor:
    """Makes a `Collider` block nothing, and emit `SensorEntered` and `SensorExited` instead.

    It notices bodies and characters. With a `RigidBody` it still lands on the voxels and on fixed
    colliders. A mesh counts as its hull.
    """

    inside: tuple[EntityRef, ...] = ()  # the ids of what is in it; the engine writes this


@component(name="voxolith.Debris")
class Debris:
    """Marks a piece that a blast made. Remove it to exempt the piece from the cap and settling."""

    voxels: int = 0
    rested: float = 0.0  # seconds asleep, counted while `Physics.settle_after` is set


@dataclass(frozen=True, eq=False)
class Contact:
    """Body `a` began to touch `b`, or struck it anew while touching. `b` is None for the voxels.

    `normal` points from `b` to `a`, and `impulse` is mass times the change in speed.
    """

    a: int
    b: int | None
    position: Floats
    normal: Floats
    impulse: float
    began: bool


@dataclass(frozen=True)
class ContactEnded:
    """Two things that had a `Contact` no longer touch. Either may have been despawned."""

    a: int
    b: int | None


@dataclass(frozen=True)
class SensorEntered:
    """A body or character has come into a `Sensor`, or has passed right through it."""

    sensor: int
    other: int


@dataclass(frozen=True)
class SensorExited:
    """Follows each `SensorEntered` once the two are apart. Either may have been despawned."""

    sensor: int
    other: int


@dataclass(frozen=True)
class BodyLost:
    """A body has left the world. Its components can be read, and then it is despawned."""

    entity: int
    position: Point


@dataclass(frozen=True)
class Blasted:
    """A blast destroyed `removed` voxels. Another `crumbled` came loose and did not become bodies.

    `crumbled` includes older pieces that made way under the cap.
    """

    centre: Point
    radius: float
    pieces: tuple[int, ...]
    removed: int
    crumbled: int
