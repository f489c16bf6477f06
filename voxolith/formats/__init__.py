"""File formats for voxel models and worlds."""

from tecs.support import AssetError

from ._export import entity_from_region, entity_to_glb, export_model, export_region, region_to_glb
from ._export import output_suffix as output_suffix
from ._export import rig_to_glb as rig_to_glb
from ._files import Unreadable as Unreadable
from ._files import move_over as move_over
from ._files import read_source as read_source
from ._files import reading as reading
from ._files import write_atomic as write_atomic
from ._glb_scene import SceneGlb as SceneGlb
from ._voxelize import voxelize
from ._voxelize import warm_up as warm_up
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
