"""What the ECS holds about rigid bodies, and the events that they cause."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs import Interpolated, Transform3D, Vec3, component

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Point = tuple[float, float, float]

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
