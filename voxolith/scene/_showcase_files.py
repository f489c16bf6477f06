"""The showcase as an ordinary scene, which can be edited and saved."""

import dataclasses
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from tecs import Name, Transform3D, World
from tecs.gfx import DrawOptions, Lighting, MeshInstances, ModelNode

from ..animation import VoxelAnimation
from ..app import App
from ..components import VoxelInstance
from ..formats import entity_to_vox, rig_to_glb, write_atomic
from ..formats.world_file import save_world
from ..model import Entity, EntityModel
from ..world import BrickWorld
from . import _settings, _showcase
from ._checks import absolute
from ._entry import Entry
from ._live_scene import LiveScene
from ._opening import numbered
from ._placing import placed


def open_showcase(app: App, folder: Path) -> LiveScene:
    """Return the showcase as a scene whose ground and models are files in `folder`."""
    world = app.world
    kept = app.voxels, app.lighting
    items = _Items(folder)
    models = world.new_query(include_any=[VoxelInstance, ModelNode])
    before = set(models.entities().tolist())
    folder.mkdir(parents=True, exist_ok=True)
    app.voxels, app.lighting = BrickWorld(), Lighting()
    try:
        _showcase.build_showcase(app, items.add_stamp)
        save_world(ground := absolute(folder / "island.vxw"), app.voxels)
        for entity in sorted(set(models.entities().tolist()) - before):
            items.add_instance(world, entity)
        settings = {
            "camera": _settings.camera_values(app),
            "lighting": _settings.lighting_values(app.lighting),
            "world": {"source": ground},
        }
    finally:
        world.batch_despawn(sorted(set(models.entities().tolist()) - before))
        app.voxels, app.lighting = kept
    entries = sorted(items.entries, key=lambda e: (e.get("clip") is None, e.kind != "stamp"))
    return LiveScene(dataclasses.replace(numbered(entries), settings=settings), editable=True)


class _Items:
    def __init__(self, folder: Path) -> None:
        self.entries: list[Entry] = []
        self._folder = folder
        self._counts: Counter[str] = Counter()
        self._files: dict[Entity, Path] = {}

    def _name(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"{kind} {self._counts[kind]}" if self._counts[kind] > 1 else kind

    def _write(self, name: str, data: bytes) -> Path:
        write_atomic(path := self._folder / name.replace(" ", "-"), data)
        return path

    def _voxels(self, name: str, asset: Entity) -> dict[str, Any]:
        if asset not in self._files:
            self._files[asset] = self._write(f"{name}.vox", entity_to_vox(asset, split=True))
        return {"name": name, "source": self._files[asset], "anchor": asset.model.anchor}

    def add_stamp(self, asset: Entity, origin: tuple[int, int, int]) -> None:
        values = self._voxels(self._name(asset.kind.rpartition(".")[2]), asset)
        self.entries.append(Entry("stamp", {}).changed(origin=origin, **values))

    def add_instance(self, world: World, entity: int) -> None:
        name, at = self._name(str(world.get(entity, Name))), world.get(entity, Transform3D)
        voxels, values = world.get(entity, VoxelInstance), dict[str, Any](name=name)
        if voxels is None:
            node = world.get(entity, ModelNode)
            assert node is not None
            source = self._write(f"{name}.glb", Path(node.model.path).read_bytes())
            values |= {"source": source, "clip": node.clip, "time": node.instance.time}
        elif motion := world.get(entity, VoxelAnimation):  # a .vox file holds no rig
            source = self._write(f"{name}.glb", rig_to_glb(voxels.entity))
            values |= {"source": source, "clip": motion.clip, "time": motion.time}
        elif copies := world.get(entity, MeshInstances):
            asset, at = _merged(voxels.entity, copies)
            values = self._voxels(name, asset)
        else:
            values = self._voxels(name, voxels.entity)
        if (options := world.get(entity, DrawOptions)) and not options.casts_shadow:
            values["components"] = {"DrawOptions": {"casts_shadow": False}}
        assert at is not None
        entry = Entry("instance", {}).changed(**values)
        self.entries.append(placed(entry, None, at.position, at.rotation, at.scale))


def _merged(asset: Entity, copies: MeshInstances) -> tuple[Entity, Transform3D]:
    """Return upright copies of one size as a single model, and where that stands."""
    one, scale = asset.model.to_array(), float(copies.scale[0, 0])
    corners = np.floor(copies.position / scale - asset.model.anchor).astype(int)
    low, filled = corners.min(axis=0), np.argwhere(one)
    cells = np.zeros(corners.max(axis=0) - low + one.shape, np.uint8)
    x, y, z = np.moveaxis((corners - low)[:, None] + filled, 2, 0)
    cells[x, y, z] = one[one != 0]
    model = EntityModel.from_array(cells, asset.model.roles)
    at = Transform3D((low + model.anchor) * scale, scale=(scale,) * 3)
    return dataclasses.replace(asset, model=model), at
