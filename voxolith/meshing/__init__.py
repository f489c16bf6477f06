"""Voxels in, packed quads out."""

from ._batches import mesh_chunk
from ._chunks import ChunkMesher
from ._quads import QuadArrays, Quads, VoxelMesh
from ._volumes import BONE_BIT as BONE_BIT
from ._volumes import mesh_model, mesh_voxels

__all__ = [
    "ChunkMesher",
    "QuadArrays",
    "Quads",
    "VoxelMesh",
    "mesh_chunk",
    "mesh_model",
    "mesh_voxels",
]
