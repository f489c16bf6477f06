"""What can be drawn, as data: meshes, materials, models, cameras and lights. No Panda3D here."""

from typing import Any

from ..aliases import old_name
from . import (
    _saving,  # noqa: F401 (it registers the snapshot codecs)
    models,
    shapes,
)
from ._components import BoundSkin as BoundSkin
from ._components import (
    Camera3D,
    DrawOptions,
    MorphNormals,
    PickTag,
    PointLight3D,
    Renderable3D,
    ShaderValue,
    SpotLight3D,
    Tint,
    UvTransform,
)
from ._components import PartOf as PartOf
from ._daylight import Daylight as Daylight
from ._daylight import daylight_of as daylight_of
from ._environment import ENVIRONMENTS as ENVIRONMENTS
from ._environment import Environment as Environment
from ._extents import enclosing as enclosing
from ._extents import extents_of as extents_of
from ._extents import shapes_extent as shapes_extent
from ._frame import Frame, Stats
from ._glsl import Glsl as Glsl
from ._glsl import code_of as code_of
from ._glsl import glsl_lines as glsl_lines
from ._glsl import line_at as line_at
from ._glsl import read_glsl as read_glsl
from ._instances import LevelsOfDetail, MeshInstances
from ._lighting import Fog, Lighting
from ._material import DEFAULT_MATERIAL as DEFAULT_MATERIAL
from ._material import MATERIAL_LAMBERT as MATERIAL_LAMBERT
from ._material import MATERIAL_UNLIT as MATERIAL_UNLIT
from ._material import Image as Image
from ._material import MaterialShader as MaterialShader
from ._material import MeshMaterial
from ._material import TextureMap as TextureMap
from ._mesh import Bounds3D, Extent, Mesh
from ._mesh_node import MeshNode
from ._pose import POOL as POOL
from ._pose import SKIN_HEADER as SKIN_HEADER
from ._pose import MeshMorph, MeshSkin
from ._quality import MAX_CASCADES as MAX_CASCADES
from ._quality import QUALITIES as QUALITIES
from ._quality import checked_quality as checked_quality
from ._sky import Clouds, Moon, Stars
from ._view import Floats as Floats
from ._view import Hit
from ._view import Ray as Ray
from ._view import View as View
from ._view import frustum_planes as frustum_planes
from .animation import (
    ClipEnded,
    Crowd,
    JointAttachment,
    MarkerReached,
    ModelNode,
    SkinBinding,
    SkinBindingDropped,
    plugin,
)
from .labels import HealthBar, Label3D
from .particles import ParticleEmitter, Particles, particles_of

__all__ = [
    "Bounds3D",
    "Camera3D",
    "ClipEnded",
    "Clouds",
    "Crowd",
    "DrawOptions",
    "Extent",
    "Fog",
    "Frame",
    "HealthBar",
    "Hit",
    "JointAttachment",
    "Label3D",
    "LevelsOfDetail",
    "Lighting",
    "MarkerReached",
    "Mesh",
    "MeshInstances",
    "MeshMaterial",
    "MeshMorph",
    "MeshNode",
    "MeshSkin",
    "ModelNode",
    "Moon",
    "MorphNormals",
    "ParticleEmitter",
    "Particles",
    "PickTag",
    "PointLight3D",
    "Renderable3D",
    "ShaderValue",
    "SkinBinding",
    "SkinBindingDropped",
    "SpotLight3D",
    "Stars",
    "Stats",
    "Tint",
    "UvTransform",
    "models",
    "particles_of",
    "plugin",
    "shapes",
]


def __getattr__(name: str) -> Any:
    return old_name(__name__, name)
