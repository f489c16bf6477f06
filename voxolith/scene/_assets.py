"""Reads a model of either kind, measures it, and plays its clips."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tecs import AssetError
from tecs.gfx import Extent, ModelNode, models

from ..app import App
from ..formats import entity_from_vox
from ..model import Entity, voxel_count
from ._schema import GLTF_SUFFIXES

Asset = Entity | models.Model


def read_asset(path: str | os.PathLike[str]) -> Asset:
    """Read a .vox, .gltf, .glb or .vrm file. Raises AssetError."""
    suffix = Path(path).suffix.lower()
    if suffix == ".vox":
        return entity_from_vox(path)
    if suffix in GLTF_SUFFIXES:
        return models.load(path)
    raise AssetError(f"{path}: expected a .vox, .gltf, .glb or .vrm file")


def rest_extent(asset: Asset, hidden: Sequence[str] = ()) -> Extent | None:
    """Return the box around an asset at rest, about its anchor or origin. None if it is empty."""
    if isinstance(asset, Entity):
        anchor = np.array(asset.model.anchor, float)
        return Extent(-anchor, asset.model.size - anchor) if voxel_count(asset.model) else None
    instance = asset.new_instance()
    if hidden:
        instance.hide(*hidden)
    points = [instance.posed_triangles().reshape(-1, 3)]
    for primitive in instance.primitives:
        if primitive.mesh.mode != "triangles" and (primitive.visible or not hidden):
            matrix = primitive.transform.matrix()
            points.append(primitive.mesh.positions @ matrix[:3, :3].T + matrix[:3, 3])
    corners = np.concatenate(points)
    return Extent(corners.min(axis=0), corners.max(axis=0)) if len(corners) else None


def clip_number(names: Sequence[str], clip: str | int) -> int | None:
    """Find a clip by its number or its name, in another case if only one is so spelled."""
    if not isinstance(clip, str):
        return clip if 0 <= clip < len(names) else None
    if clip in names:
        return names.index(clip)
    alike = {name for name in names if name.casefold() == clip.casefold()}
    return names.index(alike.pop()) if len(alike) == 1 else None


def play_everywhere(app: App, clip: str | None, time: float) -> None:
    """Play `clip`, a name or an index, from `time` on every model that has it.

    With no clip, a time above zero moves each model on in the clip that it plays, or its first.
    """
    nodes = [node for rows in app.world.new_query(ModelNode) for node in rows.objects(ModelNode)]
    played = False
    for node in nodes:
        names = [animation.name for animation in node.model.animations]
        if clip is None:
            index = (node.instance.animation or 0) if time and names else None
        elif (index := clip_number(names, clip)) is None and clip.isdecimal():
            index = clip_number(names, int(clip))
        if index is not None:
            node.instance.play(index)
            node.instance.sample(index, time, loop=time != node.model.animations[index].duration)
            played = True
    if clip is not None and not played:
        known = dict.fromkeys(a.name for node in nodes for a in node.model.animations)
        raise ValueError(
            f"No model has a clip called {clip!r}. Clips: {', '.join(known) or 'none'}"
        )
