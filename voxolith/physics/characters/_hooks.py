"""How a game adds a kind of collision of its own."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ._components import PLUGIN
from ._voxels import Floats


@dataclass(frozen=True)
class CharacterStep:
    """One step of the characters, a row each, after they have met the voxels and colliders.

    A hook changes the last three arrays in place. A changed motion is swept again, so a hook cannot
    put a character inside a voxel, and velocity stops on each axis where it was shortened.
    """

    dt: float
    entities: NDArray[np.int64]
    position: Floats  # (n, 3), the feet before the step
    width: Floats
    height: Floats  # of the box, which is lower while it crouches
    step_height: Floats
    velocity: Floats  # (n, 3)
    motion: Floats  # (n, 3), what is left free
    on_ground: NDArray[np.bool_]
    ground_velocity: Floats  # (n, 3), zero on voxels; the next step adds it to the motion


@dataclass
class CharacterHooks:
    """A resource. Each function in `limits` gets every `CharacterStep`, in order."""

    __plugin__ = PLUGIN

    limits: list[Callable[[CharacterStep], object]] = field(default_factory=list)
