"""What can be drawn, as data: meshes, materials, models, cameras and lights. No Panda3D here."""

from . import _saving, models, shapes  # noqa: F401  (_saving registers the codecs)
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
from ._frame import Frame, Stats
from ._instances import LevelsOfDetail, MeshInstances
from ._lighting import Fog, Lighting
from ._material import MeshMaterial
from ._mesh import Bounds3D, Extent, Mesh
from ._mesh_node import MeshNode
from ._pose import MeshMorph, MeshSkin
from ._view import Hit
from .animation._attachments import JointAttachment
from .animation._binding import SkinBinding, SkinBindingDropped
from .animation._node import ModelNode
from .animation._plugin import plugin

__all__ = [
    "Bounds3D",
    "Camera3D",
    "DrawOptions",
    "Extent",
    "Fog",
    "Frame",
    "Hit",
    "JointAttachment",
    "LevelsOfDetail",
    "Lighting",
    "Mesh",
    "MeshInstances",
    "MeshMaterial",
    "MeshMorph",
    "MeshNode",
    "MeshSkin",
    "ModelNode",
    "MorphNormals",
    "PickTag",
    "PointLight3D",
    "Renderable3D",
    "SkinBinding",
    "SkinBindingDropped",
    "SpotLight3D",
    "Stats",
    "Tint",
    "UvTransform",
    "models",
    "plugin",
    "shapes",
]
