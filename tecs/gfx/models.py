"""glTF models, hand-built meshes and materials, and environments. See docs/models.md."""

from ._authoring import new_material, new_mesh
from ._environment_maps import load_environment
from ._material import MATERIAL_LAMBERT, MATERIAL_METALLIC_ROUGHNESS, MATERIAL_UNLIT
from .animation._instance import Instance, Primitive
from .animation._library import MaterialInfo, load, next_upload
from .animation._model import Light, Model
from .animation._rig import Animation

__all__ = [
    "MATERIAL_LAMBERT",
    "MATERIAL_METALLIC_ROUGHNESS",
    "MATERIAL_UNLIT",
    "Animation",
    "Instance",
    "Light",
    "MaterialInfo",
    "Model",
    "Primitive",
    "load",
    "load_environment",
    "new_material",
    "new_mesh",
    "next_upload",
]
