"""Gives a damaged file to its reader, and then uses whatever was accepted as a game would."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import voxolith as vx
from tecs import AssetError
from tecs.gfx import Lighting, ModelNode, models
from voxolith.formats.vox._import import describe_vox
from voxolith.scene import load_scene

from . import formats, multiplayer, network, samples
from .cases import Case

# A world may be saved with such values, so it loads. These systems refuse them, whoever wrote them.
_CHECKED_IN_USE = re.compile(r"(The|A) camera|Character \d+ |A VoxelAnimation is left at rest")
_LARGEST_MESHED = 64**3  # cells; more is slow, and reaches nothing new


class Reader(NamedTuple):
    suffix: str
    samples: Callable[[vx.App], list[Case]]
    write: Callable[[Case], bytes]
    read: Callable[[vx.App, Path], Any]
    use: Callable[[vx.App, Any], None]


def _run(app: vx.App, _: object = None) -> None:
    app.world.update(1 / 30)
    app.capture()
    app.pick(8, 4)


def _read_vox(app: vx.App, path: Path) -> list[vx.Entity]:
    parts = vx.entities_from_vox(path, frame=describe_vox(path).frames - 1)
    return [vx.entity_from_vox(path), *(entity for entity, _ in parts[:4])]


def _use_vox(app: vx.App, entities: list[vx.Entity]) -> None:
    for entity in entities:
        vx.EntityModel(**vars(entity.model))  # the constructor checks what the reader vouches for
        if np.prod(entity.model.size, dtype=float) <= _LARGEST_MESHED:
            vx.mesh_voxels(entity.model.to_array())
        vx.BrickWorld().stamp(entity, (0, 0, 0), 5)


def _use_model(app: vx.App, model: models.Model) -> None:
    instance = model.new_instance()
    for clip in range(model.animation_count):
        instance.play(clip, fade=0.2)
        instance.update(0.1)
    instance.posed_triangles()
    app.world.spawn(ModelNode(model, 0 if model.animation_count else None))
    _run(app)


def _use_snapshot(app: vx.App, _: None) -> None:
    try:
        _run(app)
    except ValueError as error:
        if not _CHECKED_IN_USE.match(str(error)):
            raise
    app.world.save_snapshot()


def _replay(app: vx.App, path: Path) -> None:
    try:
        network.replay(app, path)
    except ValueError as error:
        if not _CHECKED_IN_USE.match(str(error)):
            raise


def _use_world(app: vx.App, voxels: vx.BrickWorld) -> None:
    app.voxels = voxels
    voxels.read(vx.Box((-32, -32, -32), (32, 32, 32)))
    voxels.raycast((4.5, 20, 4.5), (0.1, -1, 0), 60)
    voxels.sweep_box((2, 9, 2), (3, 11, 3), (0, -20, 0))
    voxels.fill_sphere((4, 0, 4), 3, 0)
    _run(app)


READERS = {
    "vox": Reader(".vox", lambda _: samples.vox(), formats.vox_bytes, _read_vox, _use_vox),
    "gltf": Reader(
        ".glb", lambda _: samples.gltf(), formats.glb_bytes, lambda _, p: models.load(p), _use_model
    ),
    "snapshot": Reader(
        ".snapshot",
        samples.snapshot,
        formats.snapshot_bytes,
        lambda app, path: app.world.load_snapshot(path.read_bytes()),
        _use_snapshot,
    ),
    "world": Reader(
        ".vxw",
        lambda _: samples.world(),
        formats.world_bytes,
        lambda _, path: vx.load_world(path),
        _use_world,
    ),
    "scene": Reader(".toml", lambda _: samples.scene(), formats.toml_bytes, load_scene, _run),
    "net": Reader(".session", network.sessions, network.session_bytes, _replay, _run),
    "multiplayer": Reader(
        ".session", multiplayer.sessions, multiplayer.session_bytes, multiplayer.replay, _run
    ),
}


def open_app() -> vx.App:
    return vx.App(size=(16, 9), offscreen=True, quality="low")


class Trials:
    """Tries cases on one app. The working folder must be a scratch one."""

    def __init__(self, name: str, app: vx.App) -> None:
        self._reader = READERS[name]
        self._app = app
        self._count = 0
        samples.make_assets()
        self.samples = self._reader.samples(app)
        self._empty = app.world.save_snapshot()

    def attempt(self, case: Case) -> str | None:
        """Return why the case was refused, or None if it was used. Any exception is a fault."""
        try:
            data = self._reader.write(case)
        except formats.UNWRITABLE:
            return "unwritable"
        self._count += 1
        path = Path(f"case{self._count}{self._reader.suffix}")  # a name that no cache has seen
        path.write_bytes(data)
        try:
            found = self._reader.read(self._app, path)
        except AssetError as error:
            return str(error).replace(path.name, "FILE")
        finally:
            path.unlink()
        with np.errstate(all="ignore"):
            self._reader.use(self._app, found)
        self._app.world.load_snapshot(self._empty)
        self._app.voxels, self._app.lighting = vx.BrickWorld(), Lighting()
        return None
