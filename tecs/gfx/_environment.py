"""`Environment`: a cube of images that lights a scene, shows in its reflections and is its sky."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Environment:
    """Each cube is (6, side, side, 3) linear RGB: +X, -X, +Y, -Y, +Z, -Z, as OpenGL lays them out.

    `mips[0]` is the sharp image and each later level has half the side (rounded down), to one
    texel. Level `i` is blurred for roughness `min(i / rough_level, 1)`. `irradiance` is a small
    cube of the cosine-weighted mean radiance about each direction.
    """

    name: str
    mips: tuple[NDArray[np.float32], ...]
    rough_level: int
    irradiance: NDArray[np.float32]


ENVIRONMENTS: dict[str, Environment] = {}
