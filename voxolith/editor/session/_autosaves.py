"""Copies of unsaved work, which a later run offers to recover."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from tecs import AssetError

from ...formats import write_atomic
from ...scene.editing import LiveScene, SceneFile
from ._history import History
from ._saving import gathered

Digests = dict[str, str | None]  # of the scene's own files


class Autosaves:
    def __init__(self, history: History, folder: Path) -> None:
        self._history, self._folder = history, folder
        self.recovery: Path | None = None  # an autosave that an earlier run left of what is open

    def follow(self, identity: str) -> None:
        """Turn to the autosave of another scene. `identity` stands for what was opened."""
        self.identity, self._state = identity, self._history.state
        digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:24]
        self._path = self._folder / f"{digest}.json"
        self.recovery = self._path if self._path.is_file() else None

    @property
    def is_behind(self) -> bool:
        return self._state is not self._history.state

    def write(self, digests: Digests) -> None:
        if self.recovery is not None:
            return
        scene = self._history.scene
        if self._history.dirty:
            self._folder.mkdir(parents=True, exist_ok=True)
            folder = scene.file.folder or Path(os.path.realpath(self._folder))
            writer, entries = gathered(scene, scene.entries)
            text = scene.file.rewritten(entries, scene.settings, folder)
            edits = None
            if writer or ("edits" in scene.settings and "edits" not in scene.unread):
                # Each has a name of its own, so the last pair is whole until this one is.
                edits = self._path.with_suffix(f".{writer.checksum()}.vxw")
                if not edits.exists():
                    writer.write(edits)
            saved = {"folder": str(folder), "text": text, "edits": edits and edits.name}
            data = json.dumps({**saved, "files": digests}).encode()
            write_atomic(self._path, data, draft_name=f"{self._path.stem}.tmp")
            self._delete(but=(self._path, edits))
        else:
            self.discard()
        self._state = self._history.state

    def read(self, title: str, digests: Digests) -> tuple[LiveScene, Digests]:
        """Return the scene on offer, and its files' digests if it has those. Raises AssetError."""
        if (autosave := self.recovery) is None:
            raise ValueError("There is no autosave to recover")
        try:
            saved = json.loads(autosave.read_bytes())
            data, folder, edited = saved["text"].encode(), Path(saved["folder"]), saved["edits"]
            digests = {**saved.get("files", digests)}
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise AssetError(f"{autosave}: the autosave is damaged") from None
        file = SceneFile.parse(data, title, folder)
        settings = dict(file.settings)
        if edited:
            name = Path(edited).name if isinstance(edited, str) else f"{autosave.stem}.vxw"
            settings["edits"] = {"source": autosave.with_name(name)}
        scene = LiveScene(dataclasses.replace(file, settings=settings), editable=True)
        scene.file, scene.settings = file, dict(file.settings)
        scene.edits_checksum = file.settings.get("edits", {}).get("checksum")
        return scene, digests

    def discard(self) -> None:
        self.recovery = None
        self._delete()

    def drop(self) -> None:
        """Delete this run's autosave. One that was offered and not answered stays."""
        if self.recovery is None:
            self._delete()

    def _delete(self, but: Container[Path | None] = ()) -> None:
        with suppress(OSError):
            # The list of contents goes first, so that it never names a file which has gone.
            for path in (self._path, *self._folder.glob(f"*{self._path.stem}.*")):
                if path not in but:
                    path.unlink(missing_ok=True)
