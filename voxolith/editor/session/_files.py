"""Opening, saving, autosaves, and assets that change on disk."""

import copy
import os
from pathlib import Path

from tecs import AssetError
from tecs.gfx import Lighting
from tecs.support import Alias

from ...formats import export_model, voxelize
from ...model import Entity
from ...scene import export_group, export_scene
from ...scene.editing import LiveScene, SceneFile, open_files, open_showcase
from ...world import Box, Palette
from ._autosaves import Autosaves
from ._games import Games
from ._history import History
from ._items import Items, Source
from ._play import PlayMode
from ._saving import Saver, with_own_copies
from ._watch import Watch

_POLL_SECONDS, _AUTOSAVE_SECONDS = 0.5, 15.0


def state_folder() -> Path:
    given = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(given or Path.home() / ".local" / "state", "voxolith")


class Files:
    path: Alias[Path | None] = Alias("_history.path")
    recovery: Alias[Path | None] = Alias("_autosaves.recovery")

    def __init__(
        self, history: History, items: Items, play: PlayMode, games: Games, folder: Path
    ) -> None:
        self._history, self._items, self._play, self._games = history, items, play, games
        self._state_folder = folder
        play.before_a_game = self.autosave
        self._autosaves = Autosaves(history, folder / "autosave")
        self._is_first = True  # a session starts on the app as it stands
        palette = history.app.voxels.palette
        self._games_values = len(palette) if palette.defined_blocks else 0

    @property
    def title(self) -> str:
        return self.path.name if self.path else self._title

    def new(self) -> None:
        """Start an empty scene. Unsaved work is lost."""
        self._install(LiveScene(SceneFile(), editable=True), None, "Untitled", "new")

    def open(self, *paths: Source) -> None:
        """Open a scene, a world or some assets; with none, the showcase. Unsaved work is lost."""
        watch = Watch()
        if paths:
            if Path(paths[0]).suffix.lower() == ".toml":  # first, so that no change is missed
                watch.note(Path(os.path.realpath(paths[0])))
            scene = open_files(paths, editable=True)
        else:
            scene = open_showcase(self._history.app, self._state_folder / "showcase")
        path = Path(os.path.realpath(paths[0])) if scene.file.folder else None
        title = ", ".join(Path(each).name for each in paths) or "Showcase"
        self._install(scene, path, title, "\n".join(map(os.path.realpath, paths)))
        watch.note(scene.settings.get("edits", {}).get("source"))
        self._watch = watch
        if path is None and len(self._items.ids) == 1 and not scene.is_voxel(self._items.ids[0]):
            self._items.select(*self._items.ids)  # so that its clips show
        scene.aim()

    def revert(self) -> None:
        """Read the scene's file again, keeping the view. Unsaved work and the history are lost."""
        if self.path is None:
            raise ValueError("This scene has no file yet")
        self._play.stop()
        camera, parts = self._play.camera_state()
        old = self._history.scene
        selection = self._history.selection
        self.open(self.path)
        if old.settings.get("camera") == self._history.scene.settings.get("camera"):
            self._history.app.world.set(camera, *parts)
        if old.entries.keys() == self._history.scene.entries.keys():
            self._history.selection = selection

    @property
    def changed_on_disk(self) -> list[str]:
        """The names of the scene's file and edits file, if another program has changed them."""
        return self._watch.changed()

    def _install(self, scene: LiveScene, path: Path | None, title: str, identity: str) -> None:
        first, self._is_first = self._is_first, False
        old_path = None if first else self.path
        over_a_game = first and bool(
            self._history.app.streamer or self._history.app.voxels.bounds()
        )
        if first:
            scene.build_voxels(self._history.app.voxels)
        else:
            scene.build_voxels(None, self._games_palette())
            self._play.stop()
            self._autosaves.drop()
            self._history.scene.clear_entities()
        scene.install(self._history.app, self._history.app.lighting if first else Lighting())
        self.path, self._title = path, title
        if path is None or path != old_path:
            self._play.avatar.player_height = None
        self._items.last_id = max(scene.entries, default=0)
        self._history.over_a_game = over_a_game
        self._saver = Saver(scene, path)
        self._watch = Watch()
        self._history.restart(scene)
        self._autosaves.follow(identity)
        self._polled = self._unsaved_for = 0.0
        for message, _ in scene.problems():
            self._history.report(message, error=True)
        if warning := scene.mismatch():
            self._history.report(warning, error=True)

    def _games_palette(self) -> Palette | None:
        """Return the values that the game's blocks need, so that the next scene has them too."""
        if self._games.palette is not None:
            return self._games.palette
        colors = self._history.scene.layers.colors
        names = [name for name in colors.palette.defined_blocks if name in colors.palette.blocks]
        if not names:
            return None
        palette = copy.deepcopy(colors.palette)
        palette.truncate(max(self._games_values, *(max(palette.blocks[n].values) for n in names)))
        for value in range(1, len(palette) + 1):
            palette.set_role(value, colors.role_of(value))
        return palette

    def save(self, path: Source | None = None, *, overwrite: bool = False) -> Path:
        """Write the scene, and its hand edits beside it. A failure leaves the old file whole.

        Raises ValueError, unless `overwrite`, if it would replace what is `changed_on_disk`.
        """
        if path is None and self.path is None:
            raise ValueError("This scene has no file yet: give a path")
        given = Path(path or self.path or "")
        if given.suffix and given.suffix.lower() != ".toml":
            raise ValueError(f"A scene is saved as a .toml file, not {given.name}")
        target = Path(os.path.realpath(given if given.suffix else given.with_suffix(".toml")))
        if changed := self.changed_on_disk if target == self.path else []:
            if not overwrite:
                raise ValueError(
                    f"Another program has changed {' and '.join(changed)}: "
                    "save under another name, revert, or pass overwrite=True"
                )
            self._saver.forget_contents()
        self._history.end()
        for file in filter(Path.is_file, target.parents):
            raise NotADirectoryError(f"{file}: it is a file, not a folder")
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(os.path.realpath(self._state_folder), "showcase")
        entries, settings = with_own_copies(self._history.scene, scratch, target)
        if self._saver.finish_last_save(target) and self._saver.table:
            self._watch.note(self._saver.table["source"])  # even if this save then fails
        self._saver.save(target, entries, settings)
        self._watch = Watch()
        self._watch.note(target)
        self._watch.note(settings.get("edits", {}).get("source"))
        self._autosaves.drop()
        self.path, self._history.saved = target, self._history.state
        self._autosaves.follow(str(target))
        self.discard_recovery()
        return target

    def update(self, dt: float) -> None:
        """Call every frame. It reloads changed files and autosaves, each now and then."""
        if self._history.playing or self._history.is_in_step:
            return
        self._polled += dt
        if self._polled >= _POLL_SECONDS:
            self._polled = 0.0
            self._follow_file()
            self.reload()
            self._games.follow_files()
        if self._autosaves.is_behind:
            self._unsaved_for += dt
            if self._unsaved_for >= _AUTOSAVE_SECONDS:
                self._unsaved_for = 0.0
                try:
                    self.autosave()
                except (OSError, AssetError) as error:
                    self._history.report(f"The autosave failed: {error}", error=True)

    def _follow_file(self) -> None:
        if not (names := " and ".join(self._watch.news())):
            return
        if self._history.dirty or self._history.over_a_game:  # a reload would lose something
            self._history.report(
                f"Another program has changed {names}. Saving will ask what to keep.", True
            )
            return
        try:
            self.revert()
            self._history.report(f"Reloaded {names}")
        except AssetError as error:
            self._history.report(str(error), error=True)

    def reload(self) -> None:
        """Show the assets whose files changed. It is not a step."""
        try:
            changed = self._history.scene.reload()
        except ValueError as error:  # the palette is full
            self._history.report(str(error), error=True)
            return
        for path in sorted(changed):
            try:
                self._items.asset(path)
                self._history.report(f"Reloaded {path.name}")
            except AssetError as error:
                self._history.report(str(error), error=True)
        if changed:
            self._history.changed(listed=True)

    def autosave(self) -> None:
        """Keep the unsaved scene where `recovery` finds it, unless an offer is still open."""
        self._autosaves.write(self._watch.digests)

    def recover(self) -> None:
        """Open the autosave in place of the scene. It is then unsaved. Raises AssetError."""
        saver = self._saver
        scene, digests = self._autosaves.read(self.title, self._watch.digests)
        self._install(scene, self.path, self._title, self._autosaves.identity)
        self.recovery = None
        self._history.saved = object()  # no state is, so the scene is dirty
        self._watch.digests = digests
        self._saver.table = saver.table
        self._saver.forget_contents()

    def discard_recovery(self) -> None:
        """Delete the autosave that `recovery` offers."""
        self._autosaves.discard()

    def close(self) -> None:
        """Delete this run's autosave. One that was offered and not answered stays."""
        self._play.close()
        self._games.close()
        self._history.scene.await_block_entities()
        self._autosaves.drop()

    def export(
        self,
        path: Source,
        *,
        box: Box | None = None,
        item: int | None = None,
        resolution: int = 64,
        filled: bool = False,
    ) -> None:
        """Write an item's model, or else the world's voxels in `box`, as .vox or .glb.

        A group is written as a .glb of the models and lights within it.
        """
        if item is None:
            export_scene(path, self._history.scene, box)
            return
        if self._items.item(item).kind == "group":
            export_group(path, self._history.scene, item)
            return
        asset, problem = self._history.scene.tinted(item), self._items.item(item).problem
        if asset is None or (problem or "").startswith("source"):
            kind = self._items.item(item).kind
            raise ValueError(problem or f"A {kind.replace('_', ' ')} has no model to export")
        if not isinstance(asset, Entity):
            asset = voxelize(asset, resolution=resolution, filled=filled)
        export_model(path, asset)
