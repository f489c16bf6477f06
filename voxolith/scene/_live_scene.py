"""A scene in an app: its voxels, its tables, and (in `LiveItems`) its items."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from tecs import AssetError
from tecs.gfx import Lighting
from tecs.support import log

from ..app import App
from ..formats.world_file import load_world
from ..world import CHUNK, Box, BrickWorld, Palette, chunks_in, count_touched
from . import _block_entities, _settings
from ._colors import UNCHANGED, Colors, Looks, block_value, copy_blocks
from ._edits_file import SavedEdits, read_edits
from ._entry import Entry
from ._file import SceneFile
from ._ground import Ground, new_ground, terrain_ground
from ._items import prepare
from ._layers import Layers
from ._library import Library
from ._live_items import LiveItems
from ._located import UnreadFile
from ._paints import Paint, Patch
from ._problems import Problem, summary
from ._reading import problem_at
from ._routing import beneath_stamps
from ._schema import BY_COLOR, Values, checked

T = TypeVar("T")
_ALONG_ROWS = {"position": (2, 4, 12), "fov_degrees": 30}  # so that none hides its neighbour
_MOST_CHUNKS = 2**14


class LiveScene(LiveItems):
    """Reads all that a scene needs, and changes nothing until `install`.

    Nothing raises for a bad asset: `problems` lists them. An `editable` scene has a world of its
    own, and remembers what its stamps cover.
    """

    def __init__(
        self, file: SceneFile, *, editable: bool = False, library: Library | None = None
    ) -> None:
        super().__init__(library or Library(), Looks.of(file.settings), still=editable)
        self.file, self.settings, self.editable = file, dict(file.settings), editable
        self.unread: dict[str, AssetError] = {}  # the tables whose files cannot be read
        self.games_palette: Palette | None = None  # what `build_voxels` takes if it is given none
        self._faults: list[tuple[Problem, Exception]] = []  # of the tables
        self._waiting: _block_entities.WaitingComponents | None = None
        self._edits: SavedEdits | None = None
        self._world: BrickWorld | None = None
        if edits := self._table("edits"):
            self._edits = self._attempt("edits", lambda: read_edits(edits))
        self.edits_checksum = self._edits and self._edits.checksum  # of the file that was read
        for mistake in _block_entities.mistakes(paint.data for paint in self._paints()):
            problem = problem_at(file.name, file.text, "edits", 0, mistake)
            self._faults.append((problem._replace(message=f"a block entity's {mistake}"), mistake))
        ready = self._prepared({id: self._patched(entry) for id, entry in file.entries.items()})
        self._shown = {id: shown for id, shown in ready.items() if shown}
        if world := self._table("world"):
            self._world = self._attempt("world", lambda: load_world(world["source"]))
        self._attempt("lighting", lambda: _settings.lit(Lighting(), self._table("lighting")))

    def for_a_game(self) -> "LiveScene":
        """Return an edited scene as it is now, saved or not, as a game would load it."""
        layers = self.layers
        settings = {name: table for name, table in self.settings.items() if name != "edits"}
        file = replace(self.file, entries=dict(self.entries), settings=settings)
        other = LiveScene(file, library=self.library)
        patch = Patch(dict(layers.edits), tuple(layers.paints.listed))
        patches = [patch, *(entry.patch for entry in self.entries.values() if entry.patch)]
        blocks = layers.colors.states_of(paint.role for each in patches for paint in each.paints)
        other._edits = SavedEdits(patch, {}, blocks, "")
        return other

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

    @property
    def has_ground(self) -> bool:
        return bool(self.settings.keys() & {"terrain", "world"})

    def _table(self, name: str) -> Values:
        return self.settings.get(name, {})

    def _attempt(self, table: str, read: Callable[[], T]) -> T | None:
        try:
            return read()
        except AssetError as error:
            mistake = UnreadFile("environment" if table == "lighting" else "source", error)
            problem = problem_at(self.file.name, self.file.text, table, 0, mistake)
            self.unread[table] = AssetError(str(problem))
            self._faults.append((problem, self.unread[table]))
            return None

    def faults(self) -> Iterator[tuple[Problem, Exception]]:
        """Yield the place and the cause of each thing that could not be loaded."""
        yield from self._faults
        file = self.file
        for id, shown in self._shown.items():
            for mistake in shown.problems:
                if id in file.places:
                    yield problem_at(file.name, file.text, *file.places[id], mistake), mistake
                else:
                    yield Problem("", None, "", None, mistake.key, str(mistake)), mistake

    def problems(self) -> Iterable[tuple[str, Exception]]:
        """Yield a message and the cause for each distinct thing that could not be loaded."""
        faults = list(self.faults())
        causes = {problem.message: cause for problem, cause in faults}
        return zip(summary(problem for problem, _ in faults), causes.values(), strict=True)

    def component_problems(self) -> list[str]:
        """Return a message for each way in which items and block entities misfit their components.

        A game's source may have changed since they were set.
        """
        places: dict[str, list[str]] = {}
        for shown in self._shown.values():
            for mistake in shown.problems:
                if mistake.key == "components":
                    place = (
                        shown.entry["name"] or f"An unnamed {shown.entry.kind.replace('_', ' ')}"
                    )
                    places.setdefault(str(mistake), []).append(place)
        cells: dict[str, list[str]] = {}
        for cell, text in self.layers.all_data().items():
            cells.setdefault(text, []).append(f"The block at {cell}")
        for text, alike in cells.items():
            for error in _block_entities.mistakes([text]):
                places.setdefault(str(error), []).extend(alike)
        return [
            f"{first} and {len(others):,} more: {cause}" if others else f"{first}: {cause}"
            for cause, (first, *others) in places.items()
        ]

    def build_voxels(self, voxels: BrickWorld | None = None, game: Palette | None = None) -> None:
        """Make `layers` on the scene's own ground, or else on `voxels`. No cell changes yet.

        A ground of its own begins with the values and the blocks of the palette `game`.
        """
        try:
            if voxels is not None and not self.has_ground:
                ground = Ground(voxels)
                if self.games_palette is not None:
                    copy_blocks(self.games_palette, Colors(voxels.palette))
            else:
                palette = self.games_palette if game is None else game
                ground = new_ground(self.settings.get("terrain"), self._world, palette)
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
        self._world = self._edits = None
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
                place = self.place(id)._replace(entry=replace(self.place(id).entry, patch=patch))
                self._shown[id] = prepare(place, self.library, self.looks, still=True)
            layers.put_stamps({id: self._shown[id].stamp for id in patches})
            layers.put_edits(chunks)
        elif on_top:
            layers.put_edits(edits)

    def voxels_alone(self, box: Box | None) -> BrickWorld:
        """Return the voxels of an editable scene in place of installing it; at least `box`."""
        self.build_voxels()
        self._fill()
        return self.whole(box)

    def whole(self, box: Box | None) -> BrickWorld:
        """Return the world, with all of `box` in it even if the terrain is endless."""
        if self.layers.endless:
            if box is None or count_touched(box, CHUNK) > _MOST_CHUNKS:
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
        self.stream()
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

    def stream(self) -> None:
        """Start the streaming of endless terrain, in an app that has the scene's voxels."""
        if self.layers.endless:
            self.app.stream(self.layers.endless, radius=self.settings["terrain"]["radius"])

    def await_block_entities(self) -> None:
        """Have the block entities take the components that the scene holds for their cells."""
        self.stop_waiting()
        if data := self.layers.all_data():
            world, voxels = self.app.world, self.layers.voxels
            self._waiting = _block_entities.WaitingComponents(world, voxels, data)

    def stop_waiting(self) -> None:
        if self._waiting is not None:
            self._waiting.close()
            self._waiting = None

    def release(self) -> None:
        """Give the items those components that would have moved them while they were edited."""
        self._release_items()
        self.await_block_entities()

    def respawn(self) -> None:
        """Make every item's entity anew from its entry, and hold it still."""
        self._still = True
        self.stop_waiting()
        self.clear_entities()
        self.put(dict(self.entries))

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

    def _environment(self) -> object:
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
