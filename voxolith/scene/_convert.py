"""What `voxolith convert` does. It needs no graphics."""

import os
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tecs import Disabled, Transform3D
from tecs.gfx import ModelNode, PointLight3D, SpotLight3D
from tecs.support import log

from ..app import App
from ..components import VoxelInstance
from ..formats import SceneGlb, export_model, export_region, output_suffix, voxelize, write_atomic
from ..model import Entity, voxel_count
from ..world import Box, BrickWorld
from ._assets import read_asset
from ._entry import Entry
from ._live_scene import LiveScene
from ._opening import checked_scene, kind_of
from ._schema import GLTF_SUFFIXES
from .games import Game


def convert(
    source: Path,
    target: Path,
    box: Box | None,
    resolution: int | None,
    filled: bool,
    *,
    voxels_only: bool = False,
    game: Game | None = None,
) -> None:
    """Raises ValueError for an option that does not suit the source."""
    kind = kind_of(source)
    written = output_suffix(target)
    is_world = kind in (".toml", ".vxw")
    is_mesh = kind in GLTF_SUFFIXES
    if box is not None and not is_world:
        raise ValueError(f"--box is for a scene or a world file, not {source}")
    if voxels_only and not is_world:
        raise ValueError(f"--voxels-only is for a scene or a world file, not {source}")
    if (resolution is not None or filled) and not is_mesh:
        raise ValueError(f"--resolution and --filled are for a glTF file, not {source}")
    if source.exists() and target.exists() and os.path.samefile(source, target):
        raise ValueError(f"{target} is the input: give the output another name")
    if is_world:
        _convert_scene(checked_scene([source], editable=True, game=game), target, box, voxels_only)
        return
    if is_mesh and written == ".glb" and resolution is None:
        raise ValueError(f"{source} is glTF already: write a .vox, or voxelise with --resolution")
    asset = read_asset(source)
    if not isinstance(asset, Entity):
        asset = voxelize(asset, resolution=64 if resolution is None else resolution, filled=filled)
    if not voxel_count(asset.model):
        log.warning("%s has no voxels", source)
    target.parent.mkdir(parents=True, exist_ok=True)
    export_model(target, asset)


def _convert_scene(scene: LiveScene, target: Path, box: Box | None, voxels_only: bool) -> None:
    kinds = (entry.kind for entry in scene.file.entries.values())
    counts = Counter(kind for kind in kinds if kind in ("instance", "light"))
    if counts and not voxels_only and output_suffix(target) == ".glb":
        with App(headless=True) as app:
            scene.build_voxels()
            scene.install(app, app.lighting)
            target.parent.mkdir(parents=True, exist_ok=True)
            export_scene(target, scene, box)
        return
    voxels = scene.voxels_alone(box)
    target.parent.mkdir(parents=True, exist_ok=True)
    export_region(target, voxels, box)
    if counts and not voxels_only:
        others = " and ".join(f"{n:,} {kind}{'s' if n > 1 else ''}" for kind, n in counts.items())
        log.warning("A .vox file holds only the world's voxels, which leaves out %s", others)


def export_scene(path: str | os.PathLike[str], scene: LiveScene, box: Box | None) -> None:
    """Write an installed scene's part in a box. Only a .glb holds the instances and lights."""
    voxels = scene.whole(box)
    if output_suffix(path) == ".vox":
        export_region(path, voxels, box)
        return
    glb = SceneGlb()
    _add_entities(
        glb, scene, {id for id in scene.by_entity.values() if _touches(scene, id, box)}, (0, 0, 0)
    )
    write_atomic(path, glb.finish(voxels, box))


def export_group(path: str | os.PathLike[str], scene: LiveScene, group: int) -> None:
    """Write the models and lights that a group shows, with its position as the origin."""
    if output_suffix(path) != ".glb":
        raise ValueError("A group is exported as .glb. For a .vox, export a region of the world")
    glb, origin = SceneGlb(), scene.transform(group).position
    within = set(scene.tree.with_descendants([group]))
    if not any(within.intersection(scene.in_view(kind)) for kind in ("stamp", "instance", "light")):
        raise ValueError("The group shows no model or light to export")
    for id in scene.in_view("stamp"):
        if id in within and isinstance(model := scene.tinted(id), Entity):
            at = _from(origin, scene.transform(id))
            glb.add_voxel_instance(_node_name(scene.entries[id]), model, at)
    _add_entities(glb, scene, within, origin)
    write_atomic(path, glb.finish(BrickWorld(), None))


def _node_name(entry: Entry) -> str:
    return str(entry["name"] or (entry["source"].stem if entry.get("source") else entry.kind))


def _from(origin: ArrayLike, at: Transform3D) -> Transform3D:
    return Transform3D(np.subtract(at.position, origin), at.rotation, at.scale)


def _add_entities(glb: SceneGlb, scene: LiveScene, ids: set[int], origin: ArrayLike) -> None:
    """Add the instances and lights that are shown among some items."""
    world = scene.app.world
    world.refresh()
    for entity, id in scene.by_entity.items():
        at = world.get(entity, Transform3D)
        if at is None or world.has(entity, Disabled) or id not in ids:
            continue
        name, at = _node_name(scene.entries[id]), _from(origin, at)
        if (instance := world.get(entity, VoxelInstance)) is not None:
            glb.add_voxel_instance(name, instance.entity, at)
        elif (node := world.get(entity, ModelNode)) is not None:
            glb.add_model_instance(name, node.instance, at)
        elif light := world.get(entity, PointLight3D) or world.get(entity, SpotLight3D):
            glb.add_light(name, light, at)


def _touches(scene: LiveScene, id: int, box: Box | None) -> bool:
    if box is None:
        return True
    corners = scene.corners(id)
    return bool((corners.max(axis=0) > box.lo).all() and (corners.min(axis=0) < box.hi).all())
