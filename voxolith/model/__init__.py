"""Voxel entities: models, roles, orientations and rigs."""

from ._entity import Entity
from ._model import EntityModel
from ._orientation import orient_anchor, orient_voxel, orientation_yaw, oriented_size, swaps_xz
from ._reading import model_at, role_histogram, role_value, voxel_count
from ._role import Role, RoleMaterial, parse_color
from ._sparse import SparseVoxels

__all__ = [
    "Entity",
    "EntityModel",
    "Role",
    "RoleMaterial",
    "SparseVoxels",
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
