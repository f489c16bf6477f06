"""The names that `voxolith` offers."""

from tecs import AssetError

from . import generators
from .app import App
from .components import VoxelInstance, instance_transform
from .formats import entities_from_vox, entity_from_vox, entity_to_vox
from .formats.world_file import load_world, save_world
from .meshing import mesh_voxels
from .model import (
    Bone,
    Clip,
    Entity,
    EntityModel,
    Rig,
    Role,
    RoleMaterial,
    Track,
    bake_pose,
    model_at,
    orient_anchor,
    orient_voxel,
    orientation_yaw,
    oriented_size,
    role_histogram,
    role_value,
    swaps_xz,
    voxel_count,
)
from .world import Box, BrickWorld, Palette, Stamper, blit_model, blit_model_to_bricks

__all__ = [
    "App",
    "AssetError",
    "Bone",
    "Box",
    "BrickWorld",
    "Clip",
    "Entity",
    "EntityModel",
    "Palette",
    "Rig",
    "Role",
    "RoleMaterial",
    "Stamper",
    "Track",
    "VoxelInstance",
    "bake_pose",
    "blit_model",
    "blit_model_to_bricks",
    "entities_from_vox",
    "generators",
    "entity_from_vox",
    "entity_to_vox",
    "instance_transform",
    "load_world",
    "mesh_voxels",
    "model_at",
    "orient_anchor",
    "orient_voxel",
    "orientation_yaw",
    "oriented_size",
    "role_histogram",
    "role_value",
    "save_world",
    "swaps_xz",
    "voxel_count",
]
