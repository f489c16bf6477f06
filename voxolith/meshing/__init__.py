"""Voxels in, packed quads out."""

from ._quads import QuadArrays, Quads, VoxelMesh
from ._volumes import mesh_model, mesh_voxels

__all__ = ["QuadArrays", "Quads", "VoxelMesh", "mesh_model", "mesh_voxels"]
