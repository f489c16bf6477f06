"""glTF models, hand-built meshes and materials, and environments. See docs/models.md."""

from .._authoring import forget_material, forget_mesh, new_material, new_mesh
from .._environment_maps import load_environment
from .._material import MATERIAL_LAMBERT, MATERIAL_METALLIC_ROUGHNESS, MATERIAL_UNLIT
from .._shader_material import new_shader_material
from .._shader_uniforms import ShaderUniforms
from ..animation import Animation, Instance, Light, Model, Primitive
from . import _saving, _saving_nodes  # noqa: F401 (they register the snapshot codecs)
from ._library import MaterialInfo, load, next_upload
from ._library import is_stale as is_stale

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
    "ShaderUniforms",
    "forget_material",
    "forget_mesh",
    "load",
    "load_environment",
    "new_material",
    "new_mesh",
    "new_shader_material",
    "next_upload",
]
