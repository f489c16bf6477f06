"""Voxel entities: models, roles, orientations and rigs."""

from ._bake import bake_pose
from ._entity import Entity
from ._model import EntityModel
from ._orientation import orient_anchor, orient_voxel, orientation_yaw, oriented_size, swaps_xz
from ._pose import bone_matrices
from ._reading import model_at, role_histogram, role_value, voxel_count
from ._rig import Bone, Clip, Rig, Track
from ._role import Role, RoleMaterial, parse_color
from ._sparse import SparseVoxels
from ._texture import RoleTexture

__all__ = [
    "Bone",
    "Clip",
    "Entity",
    "EntityModel",
    "Rig",
    "Role",
    "RoleMaterial",
    "RoleTexture",
    "SparseVoxels",
    "Track",
    "bake_pose",
    "bone_matrices",
    "model_at",
    "orient_anchor",
    "orient_voxel",
    "orientation_yaw",
    "oriented_size",
    "parse_color",
    "role_histogram",
    "role_value",
    "swaps_xz",
    "voxel_count",
]
