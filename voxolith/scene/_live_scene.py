"""A scene in an app: the entries are the truth, and the voxels and entities follow them."""

import copy
import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tecs import AssetError, Transform3D
from tecs.gfx import Extent, Lighting, models
from tecs.support import log

from ..app import App
from ..model import Entity
from ..world import Box, BrickWorld, chunks_in, count_touched
from . import _placing, _settings
from ._assets import Asset
from ._file import Entry, SceneFile
from ._items import Shown, prepare, show
from ._layers import Layers, new_ground, read_edits
from ._library import Library, placeholder
from ._schema import Values, absolute, checked, hex_color

Changes = Mapping[int, Entry | None]
_UNIT = Extent(np.full(3, -0.5), np.full(3, 0.5))
_ALONG_ROWS = {"position": (2, 4, 12), "fov_degrees": 30}  # so that none hides its neighbour
_MOST_CHUNKS = 2**14


class LiveScene:
    """Reads all that a scene needs, and changes nothing until `install`.

    Nothing raises for a bad asset: `problems` lists them. An `editable` stage has a world of its
    own, and remembers what its stamps cover.
    """

    def __init__(
        self, file: SceneFile, *, editable: bool = False, library: Library | None = None
    ) -> None:
        self.file, self.settings, self.editable = file, dict(file.settings), editable
        self.library = library or Library()
        self.entries: dict[int, Entry] = {}
        self.names: dict[str, int] = {}
        self.by_entity: dict[int, int] = {}
        self.unread: dict[str, AssetError] = {}  # the tables whose files cannot be read
        self._recolor, self._still = self.settings.get("recolor", {}), editable
        self._shown = {id: self._prepare(entry) for id, entry in file.entries.items()}
        self._ground = self._attempt("world", lambda: new_ground(self.settings))
        self._attempt("lighting", lambda: _settings.lit(Lighting(), self._table("lighting")))
        source = self._table("edits").get("source")
        self._edits = source and self._attempt("edits", lambda: read_edits(source))

    def _table(self, name: str) -> Values:
        return self.settings.get(name, {})

    def _prepare(self, entry: Entry) -> Shown:
        return prepare(entry, self.library, self._recolor, still=self._still)

    def _attempt(self, table: str, read: Any) -> Any:
        try:
            return read()
        except AssetError as error:
            key = "environment" if table == "lighting" else "source"
            self.unread[table] = AssetError(f"{self.file.where(table, 0, key)}: {key}: {error}")

    def problems(self) -> Iterable[tuple[str, Exception]]:
        """Yield a message and the cause for each distinct thing that could not be loaded."""
        yield from ((str(error), error) for error in self.unread.values())
        seen = set()
        for id, shown in self._shown.items():
            for key, error in shown.problems:
                if str(error) not in seen:
                    seen.add(str(error))
                    place = self.file.places.get(id)
                    yield f"{self.file.where(*place, key)}: {error}" if place else str(error), error

    def problem(self, id: int) -> str | None:
        return "; ".join(str(error) for _, error in self._shown[id].problems) or None

    def build_voxels(self, voxels: BrickWorld | None = None) -> None:
        """Make `layers` on the scene's own ground, or else on `voxels`. No cell changes yet."""
        ground, endless = self._ground or (BrickWorld(), None)
        if voxels is not None and not self.settings.keys() & {"world", "terrain"}:
            ground = voxels
        trial = copy.copy(ground.palette)
        try:
            for entity in {shown.stamp.entity for shown in self._shown.values() if shown.stamp}:
                trial.allocate_for(entity)
            for role in self._edits.palette if self._edits else ():
                trial.add(role)
        except ValueError as error:
            raise AssetError(f"{self.file.name}: {error}") from None
        self.layers = Layers(ground, endless, editable=self.editable)

    def _fill(self) -> None:
        if self._recolor:
            self.layers.colors.recolor(self._recolor)
        self.layers.put_stamps({id: shown.stamp for id, shown in self._shown.items()})
        if self._edits:
            self.layers.put_edits(self.layers.edits_from(self._edits))
        self._ground = self._edits = None

    def voxels_alone(self, box: Box | None) -> BrickWorld:
        """Return the voxels of an editable stage in place of installing it; at least `box`."""
        self.build_voxels()
        self._fill()
        return self.whole(box)

    def whole(self, box: Box | None) -> BrickWorld:
        """Return the world, with all of `box` in it even if the terrain is endless."""
        if self.layers.endless:
            if box is None or count_touched(box, 32) > _MOST_CHUNKS:
                raise ValueError("The terrain is endless: give a box, up to about 800 cells a side")
            self.layers.remake(chunks_in(box))
        return self.layers.voxels

    def install(self, app: App, lighting: Lighting) -> None:
        """Put the scene into an app, after `build_voxels`. Its light builds on `lighting`."""
        self.app, self._daylight = app, copy.copy(lighting)
        self._had_voxel_light = lighting is app.lighting and app.voxels.light is not None
        if app.voxels is not self.layers.voxels:
            if app.voxels.palette.defined_blocks:
                log.warning(
                    "%s has voxels of its own, so the blocks that were added before it are gone. "
                    "Add them to app.blocks after loading it",
                    self.file.name,
                )
            app.voxels = self.layers.voxels
        if self.layers.endless:
            app.stream(self.layers.endless, radius=self.settings["terrain"]["radius"])
        self._fill()
        shown, self._shown = self._shown, {}
        self._show(shown)
        if lighting is not app.lighting or "lighting" in self.settings:
            self.relight()
        self.switch_voxel_light()
        if "camera" in self.settings:
            self.aim()

    def _show(self, changes: Mapping[int, Shown | None]) -> None:
        for id in changes:
            if old := self._shown.get(id):
                self.names.pop(old.entry["name"], None)
                self.by_entity.pop(old.entity or 0, None)
        for id, new in changes.items():
            show(self.app.world, self._shown.get(id), new)
            if new is None:
                self._shown.pop(id, None)
                self.entries.pop(id, None)
                continue
            self._shown[id], self.entries[id] = new, new.entry
            if new.entry["name"]:
                self.names[new.entry["name"]] = id
            if new.entity:
                self.by_entity[new.entity] = id

    def put(self, changes: Changes, *, check: bool = False) -> None:
        """Add, replace or (with None) remove items. With `check`, a new problem raises."""
        ready = {id: self._prepare(entry) if entry else None for id, entry in changes.items()}
        for id, shown in ready.items() if check else ():
            if shown and self.names.get(name := shown.entry["name"], id) != id:
                raise ValueError(f"Another item is already called {name!r}")
            known = {str(e) for _, e in self._shown[id].problems} if id in self._shown else set()
            for _, error in shown.problems if shown else ():
                if str(error) not in known:
                    raise error
        self.layers.put_stamps({id: new.stamp if new else None for id, new in ready.items()})
        self._show(ready)

    def release(self) -> None:
        """Give the items those components that would have moved them while they were edited."""
        self._still = False
        self.put({id: shown.entry for id, shown in self._shown.items() if shown.withheld})

    def withheld(self, id: int) -> Mapping[str, Any]:
        return self._shown[id].withheld

    def respawn(self) -> None:
        """Make every item's entity anew from its entry, and hold it still."""
        self._still = True
        self.clear_entities()
        self.put(dict(self.entries))

    def clear_entities(self) -> None:
        self.app.world.batch_despawn(list(self.by_entity))

    def set_table(self, name: str, values: Values | None) -> None:
        """Replace the camera, lighting or recolor table. The view does not move."""
        if values and name == "lighting" and values.get("environment") != self._environment():
            _settings.lit(Lighting(), values)
        framed = "shadow_distance" not in {**self._table(name), **(values or {})}
        self.settings.pop(name, None)
        if values is not None:
            self.settings[name] = values
        if name == "lighting":
            if framed:
                self._daylight.shadow_distance = self.app.lighting.shadow_distance
            self.relight()
            self.switch_voxel_light()
        elif name == "recolor":
            self._recolor = values or {}
            self.layers.colors.recolor(self._recolor)
            entries = self.entries.items()
            self.put({id: e for id, e in entries if e.kind == "instance" and self.is_voxel(id)})

    def _environment(self) -> Any:
        return self.file.settings.get("lighting", {}).get("environment")

    def relight(self) -> None:
        values = self._table("lighting")
        try:
            self.app.lighting = _settings.lit(self._daylight, values)
        except AssetError:
            self.app.lighting = _settings.lit(self._daylight, {**values, "environment": None})

    def switch_voxel_light(self) -> None:
        """Turn it on or off as the scene says, or else as the app had it."""
        voxels = self.layers.voxels
        if self._table("lighting").get("voxel_light", self._had_voxel_light):
            voxels.enable_light()
        elif voxels.light is not None:
            voxels.disable_light()

    def inherits(self, key: str) -> bool:
        """Return whether voxel light, or an option of the sky, is on unless the scene says not."""
        return self._had_voxel_light if key == "voxel_light" else bool(getattr(self._daylight, key))

    def aim(self) -> None:
        """Look as the file's camera does, or else at everything."""
        if "camera" in self.settings:
            _settings.aim(self.app, self.settings["camera"])
        elif terrain := self.layers.endless:
            ground = terrain.height(0, 0)
            _settings.aim(self.app, {"position": (30, ground + 60, 60), "target": (0, ground, 0)})
        else:
            if self.file.folder is None and len(self.file.entries) > 1:
                _settings.aim(self.app, _ALONG_ROWS)
            self.app.frame_all()
            self._daylight.shadow_distance = self.app.lighting.shadow_distance
            self.relight()

    def view(self) -> Values:
        """Return the camera table for what the app now shows."""
        return _settings.camera_values(self.app)

    checked = staticmethod(checked)
    plain_value = staticmethod(_settings.plain_value)

    def reload(self) -> set[Path]:
        """Show the asset files that changed on disk as they are now, and return them."""
        if changed := self.library.forget_changed():
            self.put({id: e for id, e in self.entries.items() if e.get("source") in changed})
            self.layers.colors.keep()
        return changed

    def read(self, path: Any) -> Asset:
        return self.library.get(absolute(path))

    def asset(self, id: int) -> Asset | None:
        return self._shown[id].asset

    def is_voxel(self, id: int) -> bool:
        source = self.entries[id].get("source")
        return source is not None and source.suffix.lower() == ".vox"

    def entity(self, id: int) -> int | None:
        return self._shown[id].entity

    def morph_names(self, id: int) -> list[str]:
        asset = self.asset(id)
        return list(self.library.morphs(asset)) if isinstance(asset, models.Model) else []

    def first_skinned(self) -> int | None:
        """Return the first item in view whose model has a skin, as a character's does."""
        for id in sorted(self._shown):
            asset = self.asset(id)
            skinned = isinstance(asset, models.Model) and any(p.skin for p in asset.parts)
            if skinned and not self.entries[id]["hidden"]:
                return id
        return None

    def instance_colors(self) -> list[str]:
        """Return the colours of the voxel instances, as their files have them."""
        shown = (s for id, s in sorted(self._shown.items()) if s.entry.kind == "instance")
        assets = dict.fromkeys(s.asset for s in shown if isinstance(s.asset, Entity))
        roles = (role for a in assets if a is not placeholder() for role in a.model.roles)
        return list(dict.fromkeys(hex_color(role.color) for role in roles))

    def tinted(self, id: int) -> Asset | None:
        """Return an item's asset in the scene's colours."""
        asset = self.asset(id)
        return self.library.tinted(asset, self._recolor) if isinstance(asset, Entity) else asset

    def transform(self, id: int) -> Transform3D:
        return _placing.transform_of(self.entries[id], self.asset(id))

    def corners(self, id: int) -> Any:
        """Return the eight corners of an item's box at rest, in the world."""
        asset, matrix = self.asset(id), self.transform(id).matrix()
        extent = (asset and self.library.extent(asset)) or _UNIT
        local = np.array(list(itertools.product(*zip(*extent, strict=True))))
        return local @ matrix[:3, :3].T + matrix[:3, 3]

    def placed(self, id: int, position: Any, rotation: Any = None, scale: Any = None) -> Entry:
        return _placing.placed(self.entries[id], self.asset(id), position, rotation, scale)

    def lacking(self, entry: Entry) -> dict[str, Any]:
        """Return the changes that drop the clip and morphs which an entry's asset does not have."""
        shown = self._prepare(entry)
        changes: dict[str, Any] = {key: None for key, _ in shown.problems if key == "clip"}
        known = self.library.morphs(shown.asset) if isinstance(shown.asset, models.Model) else {}
        return changes | {
            "morphs": {k: v for k, v in entry["morphs"].items() if k in known} or None
        }

    def switched(self, id: int, order: int) -> Entry:
        if self.entries[id].kind == "light" or not self.is_voxel(id):
            raise ValueError("Only a .vox model can be a stamp")
        return _placing.switched(self.entries[id], self.asset(id), order)
