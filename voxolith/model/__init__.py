"""Voxel entities: models, roles, orientations and rigs."""

from tecs.support import add_engine_package

from ._bake import bake_pose
from ._block_state import AXES as AXES
from ._block_state import BUILT_IN_SHAPES as BUILT_IN_SHAPES
from ._block_state import FACINGS as FACINGS
from ._block_state import LOOK as LOOK
from ._block_state import MAX_SHAPE_SIDE as MAX_SHAPE_SIDE
from ._block_state import VERTEX as VERTEX
from ._block_state import BlockShape as BlockShape
from ._block_state import BlockState, Liquid
from ._block_state import State as State
from ._block_state import StateValue as StateValue
from ._checks import MAX_EXTENT as MAX_EXTENT
from ._checks import Anchor as Anchor
from ._checks import Cell as Cell
from ._checks import Point as Point
from ._checks import Voxels as Voxels
from ._checks import as_anchor as as_anchor
from ._checks import as_cell as as_cell
from ._checks import as_point as as_point
from ._checks import frozen as frozen
from ._entity import Entity
from ._flipbook import Flipbook
from ._flipbook import checked_fps as checked_fps
from ._model import MAX_ROLES as MAX_ROLES
from ._model import EntityModel
from ._model import unchecked_model as unchecked_model
from ._orientation import as_orientation as as_orientation
from ._orientation import orient_anchor, orient_voxel, orientation_yaw, oriented_size, swaps_xz
from ._pose import bone_matrices
from ._reading import model_at, role_histogram, role_value, voxel_count
from ._rig import Bone, Clip, Rig, Track
from ._role import PLAIN as PLAIN
from ._role import Role, RoleMaterial, parse_color
from ._role import medium_of as medium_of
from ._role import unchecked_role as unchecked_role
from ._sparse import BRICK as BRICK
from ._sparse import BRICK_SHAPE as BRICK_SHAPE
from ._sparse import SparseVoxels
from ._sparse import as_brick_grid as as_brick_grid
from ._sparse import unchecked_sparse as unchecked_sparse
from ._texture import ImageSource as ImageSource
from ._texture import RoleTexture

__all__ = [
    "BlockState",
    "Bone",
    "Clip",
    "Entity",
    "EntityModel",
    "Flipbook",
    "Liquid",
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

# Every class of ours that a snapshot holds, and every kernel, is built on this folder.
add_engine_package("voxolith", optional=["voxolith.net"])
