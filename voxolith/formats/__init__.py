"""File formats for voxel models and worlds."""

from tecs._errors import AssetError

from ._export import entity_from_region, entity_to_glb, export_model, export_region, region_to_glb
from ._voxelize import voxelize
from .vox import VoxPart, entities_from_vox, entity_from_vox, entity_to_vox

__all__ = [
    "AssetError",
    "VoxPart",
    "entities_from_vox",
    "entity_from_region",
    "entity_from_vox",
    "entity_to_glb",
    "entity_to_vox",
    "export_model",
    "export_region",
    "region_to_glb",
    "voxelize",
]
