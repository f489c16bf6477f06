"""Gives each animated instance a skeleton, and a skin or a frame. Only arrivals cost Python."""

import copy
from operator import attrgetter
from typing import Any

from tecs import Archetype, FlatQuery, PerRow, Phase, RowTracker, World, gfx, world_of
from tecs.ecs import HasWorld
from tecs.gfx import BoundSkin, ModelNode, extents_of
from tecs.gfx.animation import NodeSystem
from tecs.support import log

from ..components import VoxelInstance
from ..model import Entity
from ._component import VoxelAnimation
from ._flipbooks import FlipbookModel, Flipbooks, ShownFrame, frame_extents
from ._skeleton import VoxelSkeleton, model_for

_WATCHED = (VoxelAnimation, VoxelInstance)
_IS_STALE = attrgetter("is_stale")


def plugin(world: World | HasWorld) -> None:
    """Make `VoxelAnimation` work in a world. A voxolith `App` does this.

    It adds the derived `POST_UPDATE` systems "voxolith.animation" and "voxolith.flipbooks". A
    second call does nothing.
    """
    world_of(world).add_plugin(_install, name="voxolith.animation.plugin")


def _install(world: World) -> None:
    gfx.plugin(world)
    rigger = _Rigger(world)
    world.resources[NodeSystem].include(VoxelSkeleton, lambda: rigger.run(0.0))
    extents_of(world).sources.append(frame_extents)
    world.add_system(
        Flipbooks(world).run,
        phase=Phase.POST_UPDATE,
        name="voxolith.flipbooks",
        after="tecs.models",
        derived=True,
    )
    for phase, suffix in ((Phase.POST_UPDATE, ""), (Phase.FIXED_UPDATE, ".fixed")):
        world.add_system(
            rigger.run,
            phase=phase,
            name=f"voxolith.animation{suffix}",
            before=f"tecs.models{suffix}",
            derived=True,
        )


def _fault(entity: Entity, lost: str) -> str:
    still = not entity.clips and entity.meta.get("frames") not in (None, 1)
    return f"{entity.id!r} {lost}" + (", as entity_from_vox was given no fps" if still else "")


class _Rigger:
    def __init__(self, world: World) -> None:
        self._world = world
        self._query = world.new_query(
            include_any=(VoxelAnimation, VoxelSkeleton), include_disabled=True
        )
        self._trackers: dict[Archetype, RowTracker] = {}
        self._flat = FlatQuery(self._query)
        self._rigged_at = -1  # its `structure_count`
        self._has_warned = False

    def run(self, dt: float) -> None:
        if not (self._trackers or self._query.count()):
            return
        structure = self._flat.structure_count
        if structure == self._rigged_at and not any(map(_IS_STALE, self._trackers.values())):
            return
        before, self._trackers = self._trackers, {}
        faults: set[str] = set()
        for archetype in self._query:
            if all(map(archetype.has, _WATCHED)):
                tracker = before.get(archetype) or RowTracker(archetype, *_WATCHED)
                self._trackers[archetype] = tracker
                if tracker.is_stale:
                    self._rig(tracker, faults)
            elif archetype.has(VoxelSkeleton):
                self._strip(archetype.entities.copy())
            elif archetype.has(ModelNode) and not self._has_warned:
                self._has_warned = True
                log.warning(
                    "A VoxelAnimation does nothing for the ModelNode of entity %d: "
                    "play clips on the node's instance",
                    archetype.entities[0],
                )
        self._rigged_at = structure
        if faults:
            raise ValueError(f"A VoxelAnimation is left at rest: {'; '.join(sorted(faults))}")

    def _strip(self, entities: Any) -> None:
        for kind in (VoxelSkeleton, BoundSkin, ShownFrame):
            self._world.batch_remove(entities, kind)

    def _rig(self, tracker: RowTracker, faults: set[str]) -> None:
        world, archetype, rigged = self._world, tracker.archetype, {}
        rows = tracker.take().rows
        columns = rows, archetype.entities[rows], *(archetype.objects(c)[rows] for c in _WATCHED)
        for row, entity, animation, instance in zip(*(c.tolist() for c in columns), strict=True):
            own = self._own(entity, animation)
            if own is not animation:
                tracker.replace(row, VoxelAnimation, own)
            model = model_for(instance.entity)
            if not own._owner or model is not own._model:
                faults.update(_fault(instance.entity, lost) for lost in own._move_to(model))
            own._owner = entity
            if own._skeleton is not world.get(entity, VoxelSkeleton):
                if own._skeleton is None:
                    self._strip([entity])
                else:
                    rigged[entity] = own._skeleton
        posed = {e: s for e, s in rigged.items() if not isinstance(s.model, FlipbookModel)}
        skins = [BoundSkin(None, skeleton.instance.bound_skin(0)) for skeleton in posed.values()]
        self._give(posed, PerRow(BoundSkin, skins), ShownFrame)
        frames = {
            e: s.model.at_rest for e, s in rigged.items() if isinstance(s.model, FlipbookModel)
        }
        flipped = {entity: rigged[entity] for entity in frames}
        self._give(flipped, PerRow(ShownFrame, list(frames.values())), BoundSkin)

    def _give(self, skeletons: dict[int, VoxelSkeleton], drawn: Any, outdated: type) -> None:
        if entities := list(skeletons):
            self._world.batch_remove(entities, outdated)
            self._world.batch_set(entities, PerRow(VoxelSkeleton, list(skeletons.values())), drawn)

    def _own(self, entity: int, animation: VoxelAnimation) -> VoxelAnimation:
        """Return the entity's own playback, given what its row holds."""
        own, source = animation, animation.copy_of
        animation.copy_of = None
        if source is not None and source._owner == entity and not animation._owner:
            worn = self._world.get(entity, VoxelSkeleton)
            untouched = own.playback() == own.first_playback
            if worn is not None and worn is source._skeleton and untouched:
                own = source  # the entity was given its own value again
        elif animation._owner not in (0, entity):
            own = copy.copy(animation)  # a batch or a snapshot gave one value to several
        own.note_given()
        return own
