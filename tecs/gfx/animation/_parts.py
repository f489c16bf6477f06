"""Spawns the entities that draw a `ModelNode`, and keeps them looking like their owner."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ecs import Archetype, ChildOf, Disabled, Ephemeral, PerRow, World
from .._components import (
    DrawOptions,
    MorphNormals,
    PartOf,
    PickTag,
    PointLight3D,
    Renderable3D,
    ShaderValue,
    SpotLight3D,
    Tint,
    UvTransform,
)
from .._material import MeshMaterial
from .._mesh import Bounds3D, Mesh
from .._pose import MeshMorph, MeshSkin
from ._instance import Instance
from ._looks import forget_entities
from ._pose_batch import Followers
from ._rig import Array

MIRRORED_VALUES = (Tint, DrawOptions, UvTransform, PickTag, ShaderValue)
_MIRRORED = (*MIRRORED_VALUES, MorphNormals, Disabled)


def spawn_parts(
    world: World, home: Archetype, owners: Array, instances: Sequence[Instance]
) -> None:
    """Spawn and bind the parts of instances of one model, whose owners lie in `home`."""
    model, count = instances[0].model, len(instances)
    slots = np.array([instance._index for instance in instances])
    forget_entities(model, slots)
    shared = [Ephemeral, *(kind for kind in _MIRRORED if home.has(kind))]

    def spawn(anchors: list[int], *components: Any) -> None:
        parents = np.repeat(owners, len(anchors))
        links = PartOf(parents), ChildOf(parents)  # type: ignore[arg-type]
        ids = world.batch_spawn(len(parents), *components, *links, *shared)
        model._batch.bound[slots[:, None], anchors] = ids.reshape(count, -1)

    kinds: defaultdict[tuple[bool, bool], list[int]] = defaultdict(list)
    for index, part in enumerate(model.parts):
        kinds[model._forms[index].skin is not None, part.morph is not None].append(index)
    stretched = any(instance._stretched for instance in instances)
    for (skinned, morphed), indices in kinds.items():
        drawn = [instance._drawn(index) for instance in instances for index in indices]
        meshes, skins, morphs = zip(*drawn, strict=True)
        spheres = [model._bounds_of(index) for index in indices]
        radii: Any = np.tile([sphere.radius for sphere in spheres], count)
        spawn(
            indices,
            Renderable3D,
            PerRow(Mesh, meshes),
            PerRow(MeshMaterial, [model.parts[index].material for index in indices] * count),
            Bounds3D(np.tile([sphere.center for sphere in spheres], (count, 1)), radii),
            *([PerRow(MeshSkin, skins)] if skinned or stretched else []),
            *([PerRow(MeshMorph, morphs)] if morphed else []),
        )
    for anchor, lamp in enumerate(model._lamps, len(model.parts)):
        glow = lamp.color, lamp.intensity, lamp.range
        cone = lamp.inner_angle, lamp.outer_angle
        spawn([anchor], SpotLight3D(*glow, *cone) if lamp.kind == "spot" else PointLight3D(*glow))


def parts_of(world: World, instances: Sequence[Instance]) -> Array:
    ids = np.concatenate([instance._batch.bound[instance._index] for instance in instances])
    return ids[world.are_alive(ids)]


def match_components(world: World, old: Archetype, new: Archetype, parts: Array) -> None:
    """Add and remove the mirrored components that owners gained and lost by moving."""
    for kind in _MIRRORED:
        if new.has(kind) and not old.has(kind):
            world.batch_set(parts, kind)
        elif old.has(kind) and not new.has(kind):
            world.batch_remove(parts, kind)


def copy_values(home: Archetype, kind: type, rows: Array, followers: Followers) -> None:
    """Copy one component from the owners in `rows` to their parts, marking only what differs."""
    for archetype, part_rows, _, owners in followers.runs:
        if archetype.has(kind):
            for target, source in zip(archetype.arrays(kind), home.arrays(kind), strict=True):
                values = source.take(rows[owners], 0)
                if values.tobytes() != target.take(part_rows, 0).tobytes():
                    target[part_rows] = values
                    archetype.mark_dirty(kind)
