"""The components that say what is drawn, and how."""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..ecs import Numeric, Transform3D, Vec2, Vec4, component
from ._checks import color as rgba_of
from ._mesh import Mesh
from ._pose import MeshSkin


def _rgb_of(what: str, text: str) -> tuple[float, float, float]:
    red, green, blue, alpha = rgba_of(what, text)
    if alpha != 1:
        raise ValueError(f'{what} has no alpha, so it takes "#rrggbb", not {text!r}')
    return red, green, blue


# Linear numbers, which may be given as an sRGB "#rrggbb".
Rgb: TypeAlias = Annotated[NDArray[np.float32] | Any, Numeric(np.float32, (3,), _rgb_of)]
Rgba: TypeAlias = Annotated[NDArray[np.float32] | Any, Numeric(np.float32, (4,), rgba_of)]


@component(requires=[Transform3D])
class Renderable3D:
    """Draws the entity's `Mesh`."""


@component
class Tint:
    """Linear RGBA, multiplied into the base colour. Alpha needs a blended or masked material.

    `color` also takes an sRGB "#rrggbb" or "#rrggbbaa".
    """

    color: Rgba = (1, 1, 1, 1)


@component
class DrawOptions:
    """Switches for a mesh, a model or a plugin's shape.

    Something that casts no shadow still receives them. `max_draw_distance` is measured from the
    camera to the centre of each copy's bounds, and does not limit its shadow.
    """

    casts_shadow: bool = True
    is_pickable: bool = True
    max_draw_distance: float = math.inf


@component
class UvTransform:
    """Scales, turns (radians) and slides texture coordinates after the material's own transform."""

    offset: Vec2 = (0, 0)
    rotation: float = 0.0
    scale: Vec2 = (1, 1)


@component
class ShaderValue:
    """Four numbers that a shader material reads as `VALUE`. They cost no draws."""

    value: Vec4 = (0, 0, 0, 0)


@component
class MorphNormals:
    """Shades a morphed mesh by its morphed shape, if its targets bring no normals of their own."""


@component(scalar=True)
class PickTag:
    """Any value, handed back by a pick."""

    value: Any = None


@component(transient=True)
class PartOf:
    """Marks a primitive that the engine spawned. Captures and picks report `owner` for it."""

    owner: int = 0


@component(frozen=True, eq=False, transient=True)
class BoundSkin:
    """What a `SkinBinding` draws in place of the entity's own mesh and skin. No mesh hides it."""

    mesh: Mesh | None = None
    skin: MeshSkin | None = None


@component(requires=[Transform3D])
class Camera3D:
    """A perspective camera that looks down its -Z. `fov` is vertical, in radians."""

    fov: float = math.radians(60)
    near: float = 0.1
    far: float = 2000.0

    def __post_init__(self) -> None:
        fov, near, far = self.fov, self.near, self.far
        if not np.all(
            (fov > 1e-6) & (fov < math.pi) & (near > 1e-9) & (near < far) & (far < math.inf)
        ):
            raise ValueError(f"A camera needs 0 < fov < pi and 0 < near < far < inf, not {self}")


def _check_light(light: "PointLight3D | SpotLight3D") -> None:
    for name in ("color", "intensity", "range"):
        if not np.all(getattr(light, name) >= 0):
            raise ValueError(f"A light's {name} must be zero or more, not {getattr(light, name)}")


@component(requires=[Transform3D])
class PointLight3D:
    """Light from a point. It falls with the square of the distance and ends at `range`.

    `intensity` is on the sun's scale at a distance of one unit. `color` is linear, or an sRGB
    "#rrggbb". Meshes never shadow it. If it is `occluded`, a world's solid cells do.
    """

    color: Rgb = (1, 1, 1)
    intensity: float = 30.0
    range: float = 20.0
    occluded: bool = False

    def __post_init__(self) -> None:
        _check_light(self)


@component(requires=[Transform3D])
class SpotLight3D:
    """A `PointLight3D` in a cone down the entity's -Z. The angles are from the axis, in radians."""

    color: Rgb = (1, 1, 1)
    intensity: float = 30.0
    range: float = 20.0
    inner_angle: float = 0.4
    outer_angle: float = 0.6
    occluded: bool = False

    def __post_init__(self) -> None:
        _check_light(self)
