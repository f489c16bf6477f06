"""Many copies of one entity's mesh, and coarser meshes for far copies."""

import math
import operator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..ecs import component


class _Rows:
    """An array attribute that assignment fills, so that its shape and type never change."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instances: Any, owner: type | None = None) -> NDArray[Any]:
        return instances._array(self._name) if instances is not None else self  # type: ignore[return-value]

    def __set__(self, instances: Any, value: ArrayLike) -> None:
        array, given = instances._array(self._name), np.asarray(value)
        if given.shape not in (array.shape, array.shape[1:]):
            raise ValueError(f"MeshInstances.{self._name} is {array.shape}, not {given.shape}")
        array[:] = given
        instances.invalidate()


@component(eq=False)
class MeshInstances:
    """`count` copies of the entity's mesh, or other shape, in one draw, under its own transform.

    Write into the arrays, then call `invalidate` here or `MeshNode.invalidate_instances`.
    A copy is not an entity: a pick reports the entity that holds it.
    """

    position = _Rows()
    rotation = _Rows()
    scale = _Rows()
    tint = _Rows()
    value = _Rows()  # for a shader material; it takes no memory until it is used
    # Invalidations of all sets together, so that a still frame need not look at each one.
    all_revisions: ClassVar[int] = 0

    def __init__(self, count: int) -> None:
        if operator.index(count) < 0:
            raise ValueError(f"MeshInstances needs a count of zero or more, not {count}")
        self._arrays: dict[str, NDArray[Any]] = {
            "position": np.zeros((count, 3), np.float32),
            "rotation": np.tile(np.array([0, 0, 0, 1], np.float32), (count, 1)),
            "scale": np.ones((count, 3), np.float32),
            "tint": np.ones((count, 4), np.float32),
        }
        self.revision = 0

    def _array(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            self._arrays[name] = np.zeros((len(self), 4), np.float32)
        return self._arrays[name]

    @property
    def has_values(self) -> bool:
        return "value" in self._arrays

    def invalidate(self) -> None:
        """Say that the arrays were written, so that they are uploaded again."""
        self.revision += 1
        MeshInstances.all_revisions += 1

    def __copy__(self) -> "MeshInstances":
        twin = MeshInstances(0)
        twin._arrays = {name: array.copy() for name, array in self._arrays.items()}
        return twin

    def __len__(self) -> int:
        return len(self.position)

    def __repr__(self) -> str:
        return f"MeshInstances({len(self)})"


@component(frozen=True, eq=False)
class LevelsOfDetail:
    """Pairs of a coarser shape and the camera distance from which it is drawn instead.

    A shape is a `Mesh`, or whatever a plugin draws on that entity. Each copy is measured to the
    centre of its bounds. Levels are neither skinned nor morphed, and never cast the shadow.
    """

    levels: tuple[tuple[Any, float], ...] = ()

    def __post_init__(self) -> None:
        levels = sorted(
            ((shape, float(far)) for shape, far in self.levels), key=operator.itemgetter(1)
        )
        for shape, distance in levels:
            if not hasattr(shape, "positions") and not hasattr(shape, "model"):
                raise TypeError(f"A level of detail is a Mesh or has a model, unlike {shape!r}")
            if not 0 <= distance < math.inf:
                raise ValueError(f"A level's distance must be finite, zero or more, not {distance}")
        object.__setattr__(self, "levels", tuple(levels))
