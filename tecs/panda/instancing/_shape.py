"""What the instancer draws copies of, and where it finds them. Plugins supply both."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...gfx import Extent, Floats
from .._programs import Program


@dataclass(frozen=True, eq=False)
class Part:
    """One draw of a shape. Its program includes `instancing.glsl` and has `COPY_DEFINES`."""

    geom: Any
    program: Program
    inputs: Any  # a ShaderAttrib
    blended: bool = False
    double_sided: bool = False

    def finish_node(self, node: Any, *, for_camera: bool) -> None:
        """Set any further state on a new node, which is for the camera or else for a cascade."""


@dataclass(frozen=True, eq=False)
class Placed:
    """One copy on the CPU. Matrices are for column vectors."""

    matrix: Floats  # 4x4
    joints: Floats | None  # (joints, 4, 4), which then replace `matrix`
    weights: Floats
    alpha: float
    uv: Floats  # offset (2), scale (2), rotation


class Shape:
    """Geometry with its material."""

    parts: Sequence[Part] = ()
    extent: Extent
    sphere: tuple[float, ...]  # centre and radius
    glows = False
    # For each joint in use: a sphere around its vertices in bind space, and its index.
    joint_spheres: NDArray[np.float32] = np.empty((0, 5), np.float32)
    joint_count = 0
    morph_reaches: NDArray[np.float32] = np.empty(0, np.float32)  # the longest offset a target
    vertex_reach = 0.0  # how far its shader may move a vertex, in world units
    reads_backdrop = False
    # Drawn before the blended parts, while a copy in view has a tint whose alpha is `solid_tint`
    # or more.
    solid_parts: Sequence[Part] = ()
    solid_tint = -math.inf
    is_scripted = False  # whether it runs a game's GLSL, which needs the clock and `sync_script`

    def sync_script(self) -> None:
        """Bring its shader inputs up to date."""

    def cast(
        self, copy: Placed, origin: Floats, direction: Floats, near: float, far: float
    ) -> tuple[float, Floats] | None:
        """Return the distance and unit normal of the nearest drawn surface along a ray."""
        raise NotImplementedError

    def posed_points(self, copy: Placed) -> Floats:
        """Return points whose box is that of a skinned or morphed copy."""
        raise NotImplementedError


# A shape's identity, how to make it, and the camera distance from which it is drawn.
Level = tuple[Hashable, Callable[[], Shape], float]


@dataclass(frozen=True)
class Source:
    """Entities with all of `include` and a `Transform3D` are drawn as copies.

    `levels` gets an entity's value of each of the `keys` (None if absent), which must be object
    components or tags that are replaced and never changed. It returns the full shape, then any
    coarser ones; nothing hides the entity. `warm_up` compiles the programs of the `usual` shapes.
    """

    include: tuple[type, ...]
    keys: tuple[type, ...]
    levels: Callable[..., Sequence[Level]]
    usual: tuple[Callable[[], Shape], ...] = ()
