"""MagicaVoxel's .vox files, read and written."""

from ._export import entity_to_vox
from ._import import VoxPart, entities_from_vox, entity_from_vox
from ._import import describe_vox as describe_vox

__all__ = ["VoxPart", "entities_from_vox", "entity_from_vox", "entity_to_vox"]
