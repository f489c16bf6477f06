"""Reads a file of any supported kind, and shows several of them together."""

import os
from pathlib import Path

import numpy as np

from tecs import AssetError, Name, Transform3D
from tecs._errors import log
from tecs.gfx import Extent, ModelNode, models

from ..app import App
from ..components import VoxelInstance
from ..formats import entity_from_vox
from ..model import Entity, voxel_count

Asset = Entity | models.Model
_GAP = 0.12  # between neighbours, as a share of their size


def read_asset(path: str | os.PathLike[str]) -> Asset:
    """Read a .vox, .gltf or .glb file. Raises AssetError."""
    suffix = Path(path).suffix.lower()
    if suffix == ".vox":
        return entity_from_vox(path)
    if suffix in (".gltf", ".glb"):
        return models.load(path)
    raise AssetError(f"{path}: expected a .vox, .gltf or .glb file")


def rest_extent(asset: Asset) -> Extent | None:
    """Return the box around an asset at rest, about its anchor or origin. None if it is empty."""
    if isinstance(asset, Entity):
        anchor = np.array(asset.model.anchor, float)
        return Extent(-anchor, asset.model.size - anchor) if voxel_count(asset.model) else None
    instance = asset.new_instance()
    points = [instance.posed_triangles().reshape(-1, 3)]
    for primitive in instance.primitives:
        if primitive.mesh.mode != "triangles":
            matrix = primitive.transform.matrix()
            points.append(primitive.mesh.positions @ matrix[:3, :3].T + matrix[:3, 3])
    corners = np.concatenate(points)
    return Extent(corners.min(axis=0), corners.max(axis=0)) if len(corners) else None


def spawn_asset(app: App, asset: Asset, transform: Transform3D) -> int:
    if isinstance(asset, Entity):
        return app.world.spawn(VoxelInstance(asset), transform, Name(asset.id))
    return app.world.spawn(ModelNode(asset), transform, Name(Path(asset.path).stem))


def show_side_by_side(app: App, assets: list[Asset]) -> None:
    """Spawn one asset as it is, or several in rows on one floor, scaled to the first one's size."""
    shown = []
    for asset in assets:
        if (extent := rest_extent(asset)) is None:
            log.warning(
                "%s has nothing to draw", asset.id if isinstance(asset, Entity) else asset.path
            )
        else:
            shown.append((asset, extent))
    if len(shown) == 1:
        spawn_asset(app, shown[0][0], Transform3D())
        return
    sizes = [float((extent.hi - extent.lo).max()) or 1.0 for _, extent in shown]
    columns, x = max(4, round(len(shown) ** 0.5 * 1.3)), 0.0
    for index, ((asset, extent), size) in enumerate(zip(shown, sizes, strict=True)):
        scale, (row, column) = sizes[0] / size, divmod(index, columns)
        x = x if column else 0.0
        corner = np.array([extent.lo[0], extent.lo[1], extent.center[2]])
        position = (x, 0, -row * sizes[0] * 1.5) - corner * scale
        spawn_asset(app, asset, Transform3D(position, scale=(scale,) * 3))
        x += (extent.hi[0] - extent.lo[0]) * scale + sizes[0] * _GAP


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
        elif clip in names:
            index = names.index(clip)
        else:
            index = int(clip) if clip.isdecimal() and int(clip) < len(names) else None
        if index is not None:
            node.instance.play(index)
            node.instance.sample(index, time, loop=time != node.model.animations[index].duration)
            played = True
    if clip is not None and not played:
        known = dict.fromkeys(a.name for node in nodes for a in node.model.animations)
        raise ValueError(
            f"No model has a clip called {clip!r}. Clips: {', '.join(known) or 'none'}"
        )
