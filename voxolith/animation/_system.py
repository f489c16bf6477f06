"""Gives each animated voxel instance a skeleton and a skin. Only arrivals cost any Python."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs import Phase, World, gfx
from tecs.ecs import Archetype, PerRow
from tecs.gfx import BoundSkin
from tecs.gfx.animation import NodeSystem

from ..components import VoxelInstance
from ._component import VoxelAnimation
from ._skeleton import VoxelSkeleton, model_for

_WATCHED = (VoxelAnimation, VoxelInstance)


def plugin(world: World) -> None:
    """Make `VoxelAnimation` work in a world. A voxolith `App` does this.

    It adds the derived `POST_UPDATE` system "voxolith.animation". A second call does nothing.
    """
    world.add_plugin(_install)


def _install(world: World) -> None:
    gfx.plugin(world)
    world.resources[NodeSystem].include(VoxelSkeleton)
    world.add_system(
        _Rigger(world).run,
        phase=Phase.POST_UPDATE,
        name="voxolith.animation",
        before="tecs.models",
        derived=True,
    )


class _Rigger:
    def __init__(self, world: World) -> None:
        self._world = world
        self._query = world.new_query(
            include_any=(VoxelAnimation, VoxelSkeleton), include_disabled=True
        )
        # For each archetype: its write count, then its entities and watched columns at that count.
        self._seen: dict[Archetype, tuple[int, list[NDArray[Any]]]] = {}

    def run(self, dt: float) -> None:
        before, self._seen = self._seen, {}
        faults: set[str] = set()
        for archetype in self._query:
            if not all(map(archetype.has, _WATCHED)):
                if archetype.has(VoxelSkeleton):
                    self._strip(archetype.entities.copy())
                continue
            seen, old = before.get(archetype, (-1, []))
            if (count := sum(map(archetype.write_count, _WATCHED))) != seen:
                new = [archetype.entities.copy(), *(archetype.objects(c).copy() for c in _WATCHED)]
                changed = _changed(old, new)
                self._rig(*(column[changed] for column in new), faults=faults)
                old = new
            self._seen[archetype] = count, old
        if faults:
            raise ValueError(f"A VoxelAnimation is left at rest: {'; '.join(sorted(faults))}")

    def _strip(self, entities: Any) -> None:
        self._world.batch_remove(entities, VoxelSkeleton)
        self._world.batch_remove(entities, BoundSkin)

    def _rig(self, *columns: NDArray[Any], faults: set[str]) -> None:
        world, rigged = self._world, {}
        for entity, animation, instance in zip(*(c.tolist() for c in columns), strict=True):
            own = self._own(entity, animation)
            model = model_for(instance.entity)
            if (not own._owner or model is not own._model) and (lost := own._move_to(model)):
                known = ", ".join(clip.name for clip in instance.entity.clips) or "none"
                faults.add(f"{instance.entity.id!r} has no clip {lost!r} (it has {known})")
            own._owner = entity
            if own._skeleton is not world.get(entity, VoxelSkeleton):
                if own._skeleton is None:
                    self._strip([entity])
                else:
                    rigged[entity] = own._skeleton
        if rigged:
            skeletons = list(rigged.values())
            skins = [BoundSkin(None, skeleton.instance._slot.skins[0]) for skeleton in skeletons]
            world.batch_set(
                list(rigged), PerRow(VoxelSkeleton, skeletons), PerRow(BoundSkin, skins)
            )

    def _own(self, entity: int, animation: VoxelAnimation) -> VoxelAnimation:
        """Return the entity's own playback, and put it in the entity's row if it is not there."""
        own, source, animation._copy_of = animation, animation._copy_of, None
        if source is not None and source._owner == entity and not animation._owner:
            worn = self._world.get(entity, VoxelSkeleton)
            if worn is not None and worn is source._skeleton and own._asked == own._start:
                own = source  # the entity was given its own value again
        elif animation._owner not in (0, entity):
            own = copy.copy(animation)  # a batch or a snapshot gave one value to several
        own._start = own._start or own._asked
        if own is not animation:
            archetype, row = self._world._locate(entity)
            archetype._columns[VoxelAnimation].arrays[0][row] = own
        return own


def _changed(old: list[NDArray[Any]], new: list[NDArray[Any]]) -> NDArray[np.bool_]:
    changed = np.ones(len(new[0]), bool)
    if old:
        common = min(len(old[0]), len(changed))
        pairs = zip(old, new, strict=True)
        changed[:common] = np.any([a[:common] != b[:common] for a, b in pairs], axis=0)
    return changed
