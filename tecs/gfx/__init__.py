"""What can be drawn, as data: meshes, materials, models, cameras and lights. No Panda3D here."""

from ._components import (
    Camera3D,
    DrawOptions,
    MorphNormals,
    PickTag,
    PointLight3D,
    Renderable3D,
    SpotLight3D,
    Tint,
    UvTransform,
)
from ._material import MeshMaterial
from ._mesh import Bounds3D, Extent, Mesh
from ._pose import MeshMorph, MeshSkin

__all__ = [
    "Bounds3D",
    "Camera3D",
    "DrawOptions",
    "Extent",
    "Mesh",
    "MeshMaterial",
    "MeshMorph",
    "MeshSkin",
    "MorphNormals",
    "PickTag",
    "PointLight3D",
    "Renderable3D",
    "SpotLight3D",
    "Tint",
    "UvTransform",
]
