"""A voxel rig as a model with no geometry, which tecs poses along with all its other models."""

from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from tecs import component
from tecs.gfx import ModelNode
from tecs.gfx.animation import IDENTITY, Animation, Channel, Model, Skeleton, Skin

from ..model import Entity, Rig, Track
from ._flipbooks import FlipbookModel


@component(eq=False, transient=True)
class VoxelSkeleton(ModelNode):
    """What the engine puts beside a `VoxelAnimation` to have it posed."""

    def set_up(self, setup: dict[str, Any] | None) -> Self:
        """Return one like this with these layers and the like. Raises if they do not fit."""
        if setup is None:
            return self
        other = self.restarted(self.playback()._replace(setup=setup))
        other.instance.update(0)
        return other


class SkeletonModel(Model):
    """Its one skin has a joint for each bone. Bind space has the anchor at the origin."""

    def __init__(self, entity: Entity, rig: Rig) -> None:
        pivots = rig.pivots - entity.model.anchor
        rest = np.tile(IDENTITY, (len(pivots), 1))
        rest[:, :3] = pivots - np.where(rig.parents[:, None] < 0, 0, pivots[rig.parents])
        binds = np.tile(np.eye(4)[:3], (len(pivots), 1, 1))
        binds[..., 3] = -pivots
        skin = Skin(np.arange(len(pivots)), binds)
        self.played_once = frozenset(i for i, clip in enumerate(entity.clips) if not clip.loop)

        def channel(track: Track) -> Channel:
            bone = rig.index(track.bone)
            values = track.values + rest[bone, :3] if track.path == "translation" else track.values
            return Channel(bone, track.path, track.interpolation.upper(), track.times, values)

        clips = [Animation(c.name, c.duration, [*map(channel, c.tracks)]) for c in entity.clips]
        skeleton = Skeleton([bone.name for bone in rig.bones], rig.parents, rest)
        super().__init__(skeleton, clips, path=repr(entity.id), skins=[skin])


_MODELS: WeakKeyDictionary[Entity, Model] = WeakKeyDictionary()


def model_for(entity: Entity) -> Model | None:
    """Return the model that all instances of an entity share, or None if it cannot be animated."""
    if entity not in _MODELS:
        if entity.rig is not None:
            _MODELS[entity] = SkeletonModel(entity, entity.rig)
        elif entity.clips:
            _MODELS[entity] = FlipbookModel(entity)
    return _MODELS.get(entity)
