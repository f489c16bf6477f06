"""Voxels in, packed quads out."""

from ._chunks import ChunkMesher, mesh_chunk
from ._quads import QuadArrays, Quads, VoxelMesh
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
