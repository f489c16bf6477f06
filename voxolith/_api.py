"""The names that `voxolith` offers."""

from tecs import AssetError

from . import generators
from .animation import VoxelAnimation
from .app import App
from .components import (
    VoxelInstance,
    find_instances,
    hide_instances,
    instance_transform,
    show_instances,
)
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
    RoleTexture,
    Track,
    bake_pose,
    bone_matrices,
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
from .physics import (
    Blasted,
    BodyLost,
    Collider,
    Contact,
    ContactEnded,
    Debris,
    Physics,
    RigidBody,
    blast,
)
from .physics.character import Character, Player, characters_in
from .scene import Scene, load_scene
from .streaming import GameLoaded, GameSaving, Streamer
from .world import Box, BrickWorld, Palette, Stamper, blit_model, blit_model_to_bricks

__all__ = [
    "App",
    "AssetError",
    "Blasted",
    "BodyLost",
    "Bone",
    "Box",
    "BrickWorld",
    "Character",
    "Clip",
    "Collider",
    "Contact",
    "ContactEnded",
    "Debris",
    "Entity",
    "EntityModel",
    "GameLoaded",
    "GameSaving",
    "Palette",
    "Physics",
    "Player",
    "Rig",
    "RigidBody",
    "Role",
    "RoleMaterial",
    "RoleTexture",
    "Scene",
    "Stamper",
    "Streamer",
    "Track",
    "VoxelAnimation",
    "VoxelInstance",
    "bake_pose",
    "blast",
    "blit_model",
    "blit_model_to_bricks",
    "bone_matrices",
    "characters_in",
    "entities_from_vox",
    "entity_from_vox",
    "entity_to_vox",
    "find_instances",
    "generators",
    "hide_instances",
    "instance_transform",
    "load_scene",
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
    "show_instances",
    "swaps_xz",
    "voxel_count",
]
