"""Voxels in, packed quads out."""

from . import group_layout as group_layout
from ._batches import mesh_chunk
from ._chunks import ChunkMesher
from ._faces import FULL_HEIGHT as FULL_HEIGHT
from ._faces import LIQUID_BIT as LIQUID_BIT
from ._faces import OCCLUSION_STEP as OCCLUSION_STEP
from ._faces import FaceArrays
from ._faces import Faces as Faces
from ._faces import cube_images as cube_images
from ._faces import cube_uvs as cube_uvs
from ._mesh import VoxelMesh
from ._quads import FACE_BIT as FACE_BIT
from ._quads import FIELD_BITS as FIELD_BITS
from ._quads import U_AXES as U_AXES
from ._quads import V_AXES as V_AXES
from ._quads import X_BIT as X_BIT
from ._quads import Y_BIT as Y_BIT
from ._quads import Z_BIT as Z_BIT
from ._quads import QuadArrays, Quads
from ._volumes import BONE_BIT as BONE_BIT
from ._volumes import mesh_model, mesh_voxels
from ._warm_up import warm_up as warm_up
from ._warm_up import warm_up_blocks as warm_up_blocks

__all__ = [
    "ChunkMesher",
    "FaceArrays",
    "QuadArrays",
    "Quads",
    "VoxelMesh",
    "mesh_chunk",
    "mesh_model",
    "mesh_voxels",
]
