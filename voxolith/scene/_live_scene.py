"""A scene in an app: the entries are the truth, and the voxels and entities follow them."""

import copy
import itertools
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tecs import AssetError, Transform3D
from tecs.gfx import Extent, Lighting, models
from tecs.support import log

from ..app import App
from ..model import Entity
from ..world import Box, BrickWorld, Palette, chunks_in, count_touched
from . import _block_entities, _placing, _settings
from ._assets import Asset
from ._colors import UNCHANGED, Looks, block_value
from ._edits_file import SavedEdits, read_edits
from ._file import Entry, SceneFile
from ._ground import Ground, new_ground, terrain_ground
from ._items import Shown, prepare, show
from ._layers import Layers
from ._library import Library, placeholder
from ._paints import Paint
from ._routing import beneath_stamps
from ._schema import BY_COLOR, Values, absolute, checked, hex_color
from ._stamps import Stamp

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
        self.looks, self._still = Looks.of(self.settings), editable
        self._waiting: _block_entities.WaitingComponents | None = None
        table = self._table("edits")
        self._edits: SavedEdits | None = None
        if table:
            self._edits = self._attempt("edits", lambda: read_edits(table))
        self.edits_checksum = self._edits and self._edits.checksum  # of the file that was read
        self._mistakes = list(_block_entities.mistakes(paint.data for paint in self._paints()))
        self._shown = {id: self._prepare(self._patched(e)) for id, e in file.entries.items()}
        self._ground = self._attempt("world", lambda: new_ground(self.settings))
        self._attempt("lighting", lambda: _settings.lit(Lighting(), self._table("lighting")))

    def _paints(self) -> list[Paint]:
        patches = (self._edits.ground, *self._edits.patches.values()) if self._edits else ()
        return [paint for patch in patches for paint in patch.paints]

    def _patched(self, entry: Entry) -> Entry:
        """Return an entry of the file with the edits that it names, in place of their name."""
        patch = self._edits.patches.get(entry.values.get("edits", "")) if self._edits else None
        return replace(entry.changed(edits=None), patch=patch) if patch else entry

    def mismatch(self) -> str | None:
        """Return a warning if the edits file is not the one that was saved with the scene."""
        table = self._table("edits")
        if "edits" in self.unread or table.get("checksum") in (None, self.edits_checksum):
            return None
        return (
            f"{table['source'].name} is from another save than {Path(self.file.name).name}, "
            "so its hand edits may not fit"
        )

    def _table(self, name: str) -> Values:
        return self.settings.get(name, {})

    def _prepare(self, entry: Entry) -> Shown:
        return prepare(entry, self.library, self.looks, still=self._still)

    def _attempt(self, table: str, read: Any) -> Any:
        try:
            return read()
        except AssetError as error:
            key = "environment" if table == "lighting" else "source"
            self.unread[table] = AssetError(f"{self.file.where(table, 0, key)}: {key}: {error}")

    def problems(self) -> Iterable[tuple[str, Exception]]:
        """Yield a message and the cause for each distinct thing that could not be loaded."""
        yield from ((str(error), error) for error in self.unread.values())
        for mistake in self._mistakes:
            yield f"{self.file.where('edits')}: a block entity's {mistake}", mistake
        seen = set()
        for id, shown in self._shown.items():
            for key, error in shown.problems:
                if str(error) not in seen:
                    seen.add(str(error))
                    place = self.file.places.get(id)
                    yield f"{self.file.where(*place, key)}: {error}" if place else str(error), error

    def problem(self, id: int) -> str | None:
        return "; ".join(str(error) for _, error in self._shown[id].problems) or None

    def build_voxels(self, voxels: BrickWorld | None = None, game: Palette | None = None) -> None:
        """Make `layers` on the scene's own ground, or else on `voxels`. No cell changes yet.

        A ground of its own begins with the values and the blocks of the palette `game`.
        """
        ground = self._ground or Ground(BrickWorld())
        try:
            if voxels is not None and not self.settings.keys() & {"world", "terrain"}:
                ground = Ground(voxels)
            elif game is not None:
                ground = new_ground({} if "world" in self.unread else self.settings, game)
            trial = copy.copy(ground.voxels.palette)
            for entity in {shown.stamp.entity for shown in self._shown.values() if shown.stamp}:
                trial.allocate_for(entity)
            for role in self._edits.blocks if self._edits else ():
                block_value(trial, role)
            for paint in self._paints():
                if paint.role.block is None:
                    trial.add(paint.role)
        except ValueError as error:
            raise AssetError(f"{self.file.name}: {error}") from None
        self.layers = Layers(ground, editable=self.editable)

    def _fill(self) -> None:
        layers, saved = self.layers, self._edits
        self._ground = self._edits = None
        if self.looks != UNCHANGED:
            layers.colors.recolor(self.looks)
        for role in saved.blocks if saved else ():
            layers.colors.value_of(role)
        edits = layers.edits_from(saved.ground) if saved else {}
        on_top = saved is not None and saved.checksum is None
        if not on_top:
            layers.put_edits(edits)
        layers.put_stamps({id: shown.stamp for id, shown in self._shown.items()})
        if on_top and self.editable:
            chunks, patches = beneath_stamps(layers, edits)
            for id, patch in patches.items():
                self._shown[id] = self._prepare(replace(self._shown[id].entry, patch=patch))
            layers.put_stamps({id: self._shown[id].stamp for id in patches})
            layers.put_edits(chunks)
        elif on_top:
            layers.put_edits(edits)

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
            if app.voxels.palette.defined_blocks - self.layers.voxels.palette.defined_blocks:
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
        if not self.editable:
            self.await_block_entities()
        if lighting is not app.lighting or "lighting" in self.settings:
            self.relight()
        self.switch_voxel_light()
        if "camera" in self.settings:
            self.aim()

    def await_block_entities(self) -> None:
        """Have the block entities take the components that the scene holds for their cells."""
        if self._waiting is not None:
            self._waiting.close()
        if data := self.layers.all_data():
            world, voxels = self.app.world, self.layers.voxels
            self._waiting = _block_entities.WaitingComponents(world, voxels, data)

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

    def stamp_of(self, entry: Entry | None) -> Stamp | None:
        """Return what an entry would write into the world's cells."""
        return self._prepare(entry).stamp if entry and entry.kind == "stamp" else None

    def release(self) -> None:
        """Give the items those components that would have moved them while they were edited."""
        self._still = False
        self.put({id: shown.entry for id, shown in self._shown.items() if shown.withheld})
        self.await_block_entities()

    def withheld(self, id: int) -> Mapping[str, Any]:
        return self._shown[id].withheld

    def respawn(self) -> None:
        """Make every item's entity anew from its entry, and hold it still."""
        self._still = True
        if self._waiting is not None:
            self._waiting.close()
            self._waiting = None
        self.clear_entities()
        self.put(dict(self.entries))

    def clear_entities(self) -> None:
        self.app.world.batch_despawn(list(self.by_entity))

    def set_table(self, name: str, values: Values | None) -> None:
        """Replace any table but [world] and [edits]. The view does not move."""
        if name == "terrain":
            self._set_terrain(values)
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
        elif name in BY_COLOR:
            self.looks = Looks.of(self.settings)
            self.layers.colors.recolor(self.looks)
            entries = self.entries.items()
            self.put({id: e for id, e in entries if e.kind == "instance" and self.is_voxel(id)})

    def _set_terrain(self, values: Values | None) -> None:
        """Put new ground beneath the edits and the stamps. It is a new world, with one palette."""
        app, layers = self.app, self.layers
        layers.replace_ground(terrain_ground(values, layers.colors))
        app.voxels = layers.voxels
        if values and layers.endless:
            app.stream(layers.endless, radius=values["radius"])
        layers.remake_all()
        self.switch_voxel_light()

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
        """Return an item's asset with its hand edits, in the scene's colours."""
        asset = self.asset(id)
        if not isinstance(asset, Entity):
            return asset
        return self.library.tinted(self.library.edited(asset, self.entries[id].patch), self.looks)

    def transform(self, id: int) -> Transform3D:
        return _placing.transform_of(self.entries[id], self.asset(id))

    def corners(self, id: int) -> Any:
        """Return the eight corners of an item's box at rest, in the world."""
        asset, matrix = self.asset(id), self.transform(id).matrix()
        extent = (asset and self.library.extent(asset)) or _UNIT
        patch = self.entries[id].patch
        if patch and patch.box and isinstance(asset, Entity):
            lo, hi = np.subtract((patch.box.lo, patch.box.hi), asset.model.anchor)
            extent = Extent(np.minimum(extent.lo, lo), np.maximum(extent.hi, hi))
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
