"""Voxels in, packed quads out."""

from ._batches import mesh_chunk
from ._chunks import ChunkMesher
from ._quads import FACE_BIT as FACE_BIT
from ._quads import FIELD_BITS as FIELD_BITS
from ._quads import U_AXES as U_AXES
from ._quads import V_AXES as V_AXES
from ._quads import X_BIT as X_BIT
from ._quads import Y_BIT as Y_BIT
from ._quads import Z_BIT as Z_BIT
from ._quads import QuadArrays, Quads, VoxelMesh
from ._volumes import BONE_BIT as BONE_BIT
from ._volumes import mesh_model, mesh_voxels
from ._warm_up import warm_up as warm_up

__all__ = [
    "ChunkMesher",
    "QuadArrays",
    "Quads",
    "VoxelMesh",
    "mesh_chunk",
    "mesh_model",
    "mesh_voxels",
]
