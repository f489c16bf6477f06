"""File formats for voxel models and worlds."""

from .vox import VoxPart, entities_from_vox, entity_from_vox, entity_to_vox

__all__ = ["VoxPart", "entities_from_vox", "entity_from_vox", "entity_to_vox"]
