"""The components that every world has."""

from math import nan
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..support import quaternion
from ._archetype import Archetype
from ._component import Scalar, component, info_of, relationship
from ._fields import DVec3, Numeric, Quat, Vec3
from ._turning import Axes, Turning


@component(scalar=True)
class Name(Scalar[str]):
    """A label for people. It need not be unique."""

    value: str = ""

    def __post_init__(self) -> None:
        given: object = self.value
        if type(given) is not str:  # a batch may give one for each row
            for name in given if isinstance(given, list | tuple | np.ndarray) else [given]:
                if not isinstance(name, str):
                    raise TypeError(f"A Name is a string, not {name!r:.60}")


@component
class Disabled:
    """Hides an entity from every query that does not name this tag, and so from drawing."""


@component
class Transform3D(Turning):
    """A placement in world space: scale, then rotation (x, y, z, w), then position."""

    position: DVec3 = (0, 0, 0)
    rotation: Quat = (0, 0, 0, 1)
    scale: Vec3 = (1, 1, 1)

    @classmethod
    def looking_at(cls, eye: ArrayLike, target: ArrayLike, up: ArrayLike = (0, 1, 0)) -> Self:
        """Stand at `eye` with -Z towards `target`. Looking along `up`, the top faces -Z or +Z."""
        back = np.subtract(eye, target, dtype=np.float64)
        if back.shape != (3,) or not np.isfinite(back).all() or not back.any():
            raise ValueError(
                f"looking_at needs two different finite points, not {eye!r}, {target!r}"
            )
        if np.shape(up) != (3,) or not np.isfinite(up).all():
            raise ValueError(f"looking_at needs three finite numbers for up, not {up!r}")
        back /= np.linalg.norm(back)
        right = np.cross(np.asarray(up, np.float64), back)
        if np.linalg.norm(right) < 1e-9:
            right = np.cross(back, np.cross((1, 0, 0) if abs(back[0]) < 0.9 else (0, 0, 1), back))
        right /= np.linalg.norm(right)
        axes = np.column_stack([right, np.cross(back, right), back])
        return cls(eye, quaternion.from_matrix(axes))

    def matrix(self) -> NDArray[np.floating]:
        """Return the 4x4 matrix for column vectors, or one for each row of a column."""
        return quaternion.affine(self.position, self.rotation, self.scale)


@component(transient=True)
class DrawnTransform3D(Axes):
    """Where an entity is drawn between two fixed steps. Only the engine writes it."""

    position: DVec3 = (0, 0, 0)
    rotation: Quat = (0, 0, 0, 1)
    scale: Vec3 = (1, 1, 1)


def drawn_type(archetype: Archetype) -> type[Transform3D] | type[DrawnTransform3D]:
    """Return the component that says where this archetype's entities are drawn."""
    return DrawnTransform3D if DrawnTransform3D in archetype._columns else Transform3D


@component(requires=[Transform3D])
class RelativeTransform3D(Turning):
    """A placement in the space of the `ChildOf` parent. The engine writes `Transform3D` from it."""

    position: DVec3 = (0, 0, 0)
    rotation: Quat = (0, 0, 0, 1)
    scale: Vec3 = (1, 1, 1)


@relationship(exclusive=True, cascade=True)
class ChildOf:
    """Ties an entity to a parent, with which it despawns. It does not split archetypes."""

    parent: int


@component(scalar=True)
class EntityKey(Scalar[str]):
    """A string that one entity at most has. `World.by_key` finds it."""

    value: str


info_of(EntityKey).indexed = True


@component
class TTL:
    """Despawns an entity after this many seconds of the game's time, counted in fixed steps."""

    remaining: Annotated[float, Numeric(np.float64)]


@component(transient=True)
class Ephemeral:
    """Marks an entity that is never saved. Snapshots leave it out, with its descendants."""


@component(transient=True)
class LastStep:
    """A transform before (0) and after (1) the last fixed step. NaN until there has been one."""

    position0: DVec3 = (nan, nan, nan)
    rotation0: Quat = (nan, nan, nan, nan)
    scale0: Vec3 = (nan, nan, nan)
    position1: DVec3 = (nan, nan, nan)
    rotation1: Quat = (nan, nan, nan, nan)
    scale1: Vec3 = (nan, nan, nan)


@component(requires=[Transform3D, DrawnTransform3D, LastStep])
class Interpolated:
    """Draws an entity that moves in `FIXED_UPDATE` between its last two steps."""


@component(transient=True, requires=[DrawnTransform3D])
class Carried:
    """Marks a child whose `DrawnTransform3D` follows from an interpolated ancestor's."""
