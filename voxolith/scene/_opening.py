"""Any files that a person opens, as one scene."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tecs import AssetError, Name, Transform3D, World
from tecs._errors import log
from tecs.gfx import DrawOptions, Extent, Lighting, MeshInstances, ModelNode

from ..app import App
from ..components import VoxelInstance
from ..formats import entity_to_vox
from ..formats._files import write_atomic
from ..formats.world_file import save_world
from ..model import Entity
from ..world import BrickWorld
from . import _settings, _showcase
from ._assets import rest_extent
from ._components import UnknownComponent
from ._file import Entry, SceneFile
from ._library import Library, placeholder
from ._placing import placed
from ._schema import ASSET_SUFFIXES, absolute
from ._stage import Stage

SUFFIXES = (*ASSET_SUFFIXES, ".toml", ".vxw")
_GAP = 0.12  # between neighbours, as a share of their size


def kind_of(path: str | os.PathLike[str]) -> str:
    """Return a file's suffix in lower case. Raises AssetError unless Voxolith opens those."""
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        cause = "it is a folder; " if os.path.isdir(path) else ""
        raise AssetError(f"{path}: {cause}expected a .vox, .gltf, .glb, .toml or .vxw file")
    return suffix


def open_files(paths: Sequence[str | os.PathLike[str]], *, editable: bool = False) -> Stage:
    """Read a scene, a world, or assets to stand side by side. Raises AssetError for those files.

    If it is `editable`, a broken asset among others that open is only a placeholder.
    """
    kinds = [kind_of(path) for path in paths]
    if len(kinds) > 1 and not set(kinds) <= set(ASSET_SUFFIXES):
        raise ValueError("Only models go side by side: open a scene or a world file by itself")
    if kinds == [".toml"]:
        return Stage(SceneFile.read(paths[0]), editable=editable)
    if kinds == [".vxw"]:
        file = SceneFile(settings={"world": {"source": absolute(paths[0])}})
        if (stage := Stage(file, editable=editable)).unread:
            raise AssetError(str(stage.unread["world"]).partition("source: ")[2])
        return stage
    library, shown, errors = Library(), list[tuple[Path, Extent | None]](), []
    for path in map(absolute, paths):
        try:
            if (extent := library.extent(library.get(path))) is None:
                log.warning("%s has nothing to draw", path)
            else:
                shown.append((path, extent))
        except AssetError as error:
            errors.append(error)
            shown.append((path, None))
    if errors and (not editable or len(errors) == len(paths)):
        raise errors[0]
    if len(shown) == 1:  # as a stamp, brushes work on it
        kind = "stamp" if editable and shown[0][0].suffix.lower() == ".vox" else "instance"
        entries = [Entry(kind, {"source": shown[0][0]})]
    else:
        entries = _side_by_side(shown)
    return Stage(_numbered(entries), editable=editable, library=library)


def checked_stage(paths: Sequence[str | os.PathLike[str]], *, editable: bool = False) -> Stage:
    """Like `open_files`, but any problem raises, except a component that only a game knows."""
    stage = open_files(paths, editable=editable)
    problems = list(stage.problems())
    for message, error in problems:
        if not isinstance(error, UnknownComponent):
            raise AssetError(message)
    if problems:
        log.warning("Components are left out: %s", problems[0][0])
    return stage


def _numbered(entries: Sequence[Entry]) -> SceneFile:
    return SceneFile({id: dataclasses.replace(e, order=id) for id, e in enumerate(entries, 1)})


def _side_by_side(found: list[tuple[Path, Extent | None]]) -> list[Entry]:
    """Return rows on one floor, scaled to the first one's size. A broken one has no extent."""
    cube = rest_extent(placeholder())
    assert cube is not None
    shown = [(path, extent or cube) for path, extent in found]
    sizes = [float((extent.hi - extent.lo).max()) or 1.0 for _, extent in shown]
    first = next((size for size, (_, extent) in zip(sizes, found, strict=True) if extent), 1.0)
    columns, x, entries = max(4, round(len(shown) ** 0.5 * 1.3)), 0.0, []
    for index, ((path, (lo, hi)), size) in enumerate(zip(shown, sizes, strict=True)):
        scale, (row, column) = first / size, divmod(index, columns)
        x = x if column else 0.0
        depth = row * first * 1.5 + (lo[2] + hi[2]) / 2 * scale
        position = x - lo[0] * scale, -lo[1] * scale, -depth
        entries.append(placed(Entry("instance", {"source": path}), None, position, None, scale))
        x += (hi[0] - lo[0]) * scale + first * _GAP
    return entries


def open_showcase(app: App, folder: Path) -> Stage:
    """Return the showcase as a scene whose ground and models are files in `folder`."""
    world, kept = app.world, (app.voxels, app.lighting)
    models = world.new_query(include_any=[VoxelInstance, ModelNode])
    before, entries, sources = set(models.entities().tolist()), [], dict[Entity, Path]()
    folder.mkdir(parents=True, exist_ok=True)
    app.voxels, app.lighting = BrickWorld(), Lighting()
    try:
        _showcase.build(app)
        save_world(ground := absolute(folder / "island.vxw"), app.voxels)
        for entity in sorted(set(models.entities().tolist()) - before):
            entries += _entries_of(world, entity, folder, sources)
        settings = {
            "camera": _settings.camera_values(app),
            "lighting": _settings.lighting_values(app.lighting),
            "world": {"source": ground},
        }
    finally:
        world.batch_despawn(sorted(set(models.entities().tolist()) - before))
        app.voxels, app.lighting = kept
    return Stage(dataclasses.replace(_numbered(entries), settings=settings), editable=True)


def _entries_of(
    world: World, entity: int, folder: Path, sources: dict[Entity, Path]
) -> list[Entry]:
    values: dict[str, Any] = {}
    if node := world.get(entity, ModelNode):
        copy = folder / (source := Path(node.model.path)).name
        write_atomic(copy, source.read_bytes())
        values = {"source": copy, "clip": node.clip, "time": node.instance.time}
    elif voxels := world.get(entity, VoxelInstance):
        if (asset := voxels.entity) not in sources:
            sources[asset] = folder / f"{world.get(entity, Name)}-{len(sources) + 1}.vox"
            write_atomic(sources[asset], entity_to_vox(asset))
        values = {"source": sources[asset], "anchor": asset.model.anchor}
    if (options := world.get(entity, DrawOptions)) and not options.casts_shadow:
        values["components"] = {"DrawOptions": {"casts_shadow": False}}
    entry = Entry("instance", {}).changed(**values)
    at = world.get(entity, MeshInstances) or world.get(entity, Transform3D)
    assert at is not None
    rows = zip(*map(np.atleast_2d, (at.position, at.rotation, at.scale)), strict=True)
    return [placed(entry, None, *row) for row in rows]
