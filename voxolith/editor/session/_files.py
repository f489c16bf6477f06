"""Opening, saving, autosaves, and assets that change on disk."""

import dataclasses
import hashlib
import itertools
import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tecs import AssetError
from tecs.gfx import Lighting

from ...formats import export_model, export_region, voxelize
from ...model import Entity
from ...scene.editing import Entry, LiveScene, SceneFile, open_files, open_showcase, write_atomic
from ...world import Box
from ._history import History
from ._items import Items, Source
from ._play import PlayMode
from ._watch import Watch

_POLL_SECONDS, _AUTOSAVE_SECONDS = 0.5, 15.0


def state_folder() -> Path:
    given = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(given or Path.home() / ".local" / "state", "voxolith")


class Files:
    def __init__(self, history: History, items: Items, play: PlayMode, folder: Path) -> None:
        self._history, self._items, self._play, self._state_folder = history, items, play, folder
        self.path: Path | None = None
        self.recovery: Path | None = None  # an autosave that an earlier run left of what is open
        self._autosave: Path | None = None

    @property
    def title(self) -> str:
        return self.path.name if self.path else self._title

    def new(self) -> None:
        self._install(LiveScene(SceneFile(), editable=True), None, "Untitled", "new")

    def open(self, *paths: Source) -> None:
        """Open a scene, a world or some assets; with none, the showcase. Unsaved work is lost."""
        watch = Watch()
        if paths:
            if Path(paths[0]).suffix.lower() == ".toml":  # first, so that no change is missed
                watch.note(Path(os.path.realpath(paths[0])))
            stage = open_files(paths, editable=True)
        else:
            stage = open_showcase(self._history.app, self._state_folder / "showcase")
        path = Path(os.path.realpath(paths[0])) if stage.file.folder else None
        title = ", ".join(Path(each).name for each in paths) or "Showcase"
        self._install(stage, path, title, "\n".join(map(os.path.realpath, paths)))
        watch.note(stage.settings.get("edits", {}).get("source"))
        self._watch = watch
        if path is None and len(self._items.ids) == 1 and not stage.is_voxel(self._items.ids[0]):
            self._items.select(*self._items.ids)  # so that its clips show
        stage.aim()

    def revert(self) -> None:
        """Read the scene's file again, keeping the view. Unsaved work and the history are lost."""
        if self.path is None:
            raise ValueError("This scene has no file yet")
        self._play.stop()
        (camera, parts), old, selection = (
            self._play.camera_state(),
            self._history.stage,
            self._history.selection,
        )
        self.open(self.path)
        if old.settings.get("camera") == self._history.stage.settings.get("camera"):
            self._history.app.world.set(camera, *parts)
        if old.entries.keys() == self._history.stage.entries.keys():
            self._history.selection = selection

    @property
    def changed_on_disk(self) -> list[str]:
        """The names of the scene's file and edits file, if another program has changed them."""
        return self._watch.changed()

    def _install(self, stage: LiveScene, path: Path | None, title: str, identity: str) -> None:
        first = self._autosave is None  # a session starts on the app as it stands
        old_path = None if first else self.path
        self._over_a_game = first and bool(
            self._history.app.streamer or self._history.app.voxels.bounds()
        )
        stage.build_voxels(self._history.app.voxels if first else None)
        if not first:
            self._play.stop()
            self.close()
            self._history.stage.clear_entities()
        stage.install(self._history.app, self._history.app.lighting if first else Lighting())
        self.path, self._title = path, title
        if path is None or path != old_path:
            self._play.player_height = None
        self._items.last_id = max(stage.entries, default=0)
        self._edits_on_disk: object = dict(stage.layers.edits)
        self._edits_file: Path | None = stage.settings.get("edits", {}).get("source")
        if "edits" in stage.unread:
            self._edits_file = None  # so that it is never written over
        self._watch = Watch()
        self._history.restart(stage)
        self._name_autosave(identity)
        assert self._autosave is not None
        self.recovery = self._autosave if self._autosave.is_file() else None
        self._polled = self._unsaved_for = 0.0
        for message, _ in stage.problems():
            self._history.report(message, error=True)

    def _name_autosave(self, identity: str) -> None:
        self._identity, self._autosaved = identity, self._history.state
        digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:24]
        self._autosave = self._state_folder / "autosave" / f"{digest}.json"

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
            self._edits_on_disk = None
        self._history.end()
        stage, edits = self._history.stage, self._history.stage.layers.edits
        for file in filter(Path.is_file, target.parents):
            raise NotADirectoryError(f"{file}: it is a file, not a folder")
        target.parent.mkdir(parents=True, exist_ok=True)
        entries, settings = self._with_own_copies(target)
        edits_file = self._edits_file if target == self.path else None
        ground = settings.get("world", {}).get("source")
        if edits_file and (edits_file == ground or not _belongs(edits_file, target)):
            edits_file = None
        if edits or (edits_file and "edits" in settings) or self._edits_file_is_read():
            if edits_file is None or edits != self._edits_on_disk or not edits_file.exists():
                edits_file = edits_file or _new_edits_file(target)
                stage.layers.save_edits(edits_file)
                if edits_file == self._edits_file:  # even if writing the scene then fails
                    self._watch.note(edits_file)
                    self._edits_on_disk = dict(edits)
            settings["edits"] = {"source": edits_file}
        write_atomic(target, stage.file.rewritten(entries, settings, target.parent).encode())
        self._edits_file, self._edits_on_disk = edits_file, dict(edits) if edits_file else None
        self._watch = Watch()
        self._watch.note(target)
        self._watch.note(settings.get("edits", {}).get("source"))
        self.close()
        self.path, self._history.saved = target, self._history.state
        self._name_autosave(str(target))
        self.discard_recovery()
        return target

    def _edits_file_is_read(self) -> bool:
        return "edits" in self._history.stage.settings and "edits" not in self._history.stage.unread

    def _with_own_copies(self, target: Path) -> tuple[dict[int, Entry], dict[str, Any]]:
        """Copy the showcase's files, which are only scratch, into a folder beside the scene."""
        scratch = Path(os.path.realpath(self._state_folder), "showcase")

        def own(values: Mapping[str, Any]) -> Mapping[str, Any]:
            if (source := values.get("source")) is None or source.parent != scratch:
                return values
            copy = target.with_suffix(".assets") / source.name
            if not copy.exists():
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(source, copy)
            return {**values, "source": copy}

        entries = self._history.stage.entries.items()
        return (
            {id: Entry(entry.kind, own(entry.values), entry.order) for id, entry in entries},
            {name: own(values) for name, values in self._history.stage.settings.items()},
        )

    def update(self, dt: float) -> None:
        """Call every frame. It reloads changed files and autosaves, each now and then."""
        if self._history.playing or self._history.is_in_step:
            return
        self._polled += dt
        if self._polled >= _POLL_SECONDS:
            self._polled = 0.0
            self._follow_file()
            self.reload()
        if self._autosaved is not self._history.state:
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
        if self._history.dirty or self._over_a_game:  # a reload would lose what is not in the file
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
            changed = self._history.stage.reload()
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
        if self.recovery is not None:
            return
        assert self._autosave is not None
        stage, edits = self._history.stage, self._autosave.with_suffix(".vxw")
        if self._history.dirty:
            self._autosave.parent.mkdir(parents=True, exist_ok=True)
            folder = stage.file.folder or Path(os.path.realpath(self._autosave.parent))
            text = stage.file.rewritten(stage.entries, stage.settings, folder)
            if edited := bool(stage.layers.edits) or self._edits_file_is_read():
                stage.layers.save_edits(edits)
            saved: dict[str, Any] = {"folder": str(folder), "text": text, "edits": edited}
            saved["files"] = self._watch.digests
            write_atomic(self._autosave, json.dumps(saved).encode())
        else:
            self.discard_recovery()
        self._autosaved = self._history.state

    def recover(self) -> None:
        """Open the autosave in place of the scene. It is then unsaved. Raises AssetError."""
        if (autosave := self.recovery) is None:
            raise ValueError("There is no autosave to recover")
        try:
            saved = json.loads(autosave.read_bytes())
            data, folder, edited = saved["text"].encode(), Path(saved["folder"]), saved["edits"]
            digests = {**saved.get("files", self._watch.digests)}
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise AssetError(f"{autosave}: the autosave is damaged") from None
        file, edits_file = SceneFile.parse(data, self.title, folder), self._edits_file
        settings = dict(file.settings)
        if edited:
            settings["edits"] = {"source": autosave.with_suffix(".vxw")}
        stage = LiveScene(dataclasses.replace(file, settings=settings), editable=True)
        stage.file, stage.settings = file, dict(file.settings)
        self._install(stage, self.path, self._title, self._identity)
        self.recovery, self._history.saved, self._watch.digests = None, object(), digests
        self._edits_file, self._edits_on_disk = edits_file, None

    def discard_recovery(self) -> None:
        assert self._autosave is not None
        self.recovery = None
        for path in (self._autosave, self._autosave.with_suffix(".vxw")):
            with suppress(OSError):
                path.unlink()

    def close(self) -> None:
        """Delete this run's autosave. One that was offered and not answered stays."""
        self._play.close()
        if self.recovery is None:
            self.discard_recovery()

    def export(
        self,
        path: Source,
        *,
        box: Box | None = None,
        item: int | None = None,
        resolution: int = 64,
        filled: bool = False,
    ) -> None:
        """Write an item's model, or else the world's voxels in `box`, as .vox or .glb."""
        if item is None:
            export_region(path, self._history.stage.whole(box), box)
            return
        asset, problem = self._history.stage.tinted(item), self._items.item(item).problem
        if asset is None or (problem or "").startswith("source"):
            raise ValueError(problem or "A light has no model to export")
        if not isinstance(asset, Entity):
            asset = voxelize(asset, resolution=resolution, filled=filled)
        export_model(path, asset)


def _belongs(edits: Path, scene: Path) -> bool:
    """Whether an edits file is named after a scene. No name suits two scenes."""
    real, names = Path(os.path.realpath(edits)), re.escape(scene.stem) + r"\.edits(-\d+)?\.vxw"
    return real.parent == scene.parent and bool(re.fullmatch(names, real.name))


def _new_edits_file(scene: Path) -> Path:
    names = (f"{scene.stem}.edits{f'-{n}' if n > 1 else ''}.vxw" for n in itertools.count(1))
    return next(path for name in names if not os.path.lexists(path := scene.with_name(name)))
