"""Writes a scene's TOML and its hand edits, so that the two are always from one save."""

import glob
import itertools
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tecs import AssetError

from ...formats import write_atomic
from ...scene.cells import (
    PENDING,
    EditsWriter,
    Patch,
    checksum_of,
    commit_pending,
    pending_path,
    read_edits,
)
from ...scene.editing import Entry, LiveScene, SceneFile

Entries = Mapping[int, Entry]


def gathered(scene: LiveScene, entries: Entries) -> tuple[EditsWriter, dict[int, Entry]]:
    """Return a scene's edits as a file will hold them, and its items with their edits' names."""
    layers = scene.layers
    writer = EditsWriter(Patch(layers.edits, tuple(layers.paints.listed)), layers.colors)
    named = {
        id: entry.changed(edits=writer.name(entry.patch)) if entry.patch else entry
        for id, entry in entries.items()
    }
    return writer, named


class Saver:
    """Knows which edits file a scene was read from, and whether that is the scene's to replace."""

    def __init__(self, scene: LiveScene, path: Path | None) -> None:
        self._scene, self._path = scene, path
        # One that could not be read is never written over.
        self.table = None if "edits" in scene.unread else scene.settings.get("edits")
        # Edits that lie on top of the stamps stay as they are, until either changes.
        self._on_top = self._cells() if scene.edits_checksum is None else None
        self._trusts_checksum = True

    def forget_contents(self) -> None:
        """Note that the edits file may hold anything."""
        self._on_top, self._trusts_checksum = None, False

    def _cells(self) -> object:
        scene = self._scene
        patches = {id: entry.patch for id, entry in scene.entries.items() if entry.patch}
        places = {id: e.values for id, e in scene.entries.items() if e.kind == "stamp"}
        return dict(scene.layers.edits), patches, places

    def finish_last_save(self, target: Path) -> bool:
        """Clear up after a save that was stopped. Return whether that replaced an edits file."""
        pattern = f"{glob.escape(target.stem)}.edits*{PENDING}"
        left = [path for path in target.parent.glob(pattern) if _is_pending_for(path, target)]
        moved = [commit_pending(path, target) for path in left]
        for draft in target.parent.glob(f".{glob.escape(target.stem)}.edits*{PENDING}.*.tmp*"):
            draft.unlink(missing_ok=True)
        return any(moved)

    def save(self, target: Path, entries: Entries, settings: dict[str, Any]) -> None:
        """If it raises or the process dies, the scene on disk is the old one or the new."""
        own = self._own_file(target, settings)
        if own and target == self._path and own.exists() and self._on_top == self._cells():
            self._write_scene(target, entries, settings)
            return
        writer, entries = gathered(self._scene, entries)
        table: dict[str, Any] | None = None
        if writer or ("edits" in settings and "edits" not in self._scene.unread):
            table = {"source": own or _unused_name(target), "checksum": writer.checksum()}
            settings["edits"] = table
        on_disk = checksum_of(table["source"]) if table and self._trusts_checksum else None
        if table and on_disk != table["checksum"]:
            self._write_both(target, entries, settings, writer, pending_path(table["source"]))
        else:
            self._write_scene(target, entries, settings)
        if own and "edits" not in settings:
            with suppress(OSError):
                own.unlink()
        self.table, self._path, self._on_top = table, target, None
        self._trusts_checksum = True

    def _write_both(
        self,
        target: Path,
        entries: Entries,
        settings: Mapping[str, Any],
        writer: EditsWriter,
        pending: Path,
    ) -> None:
        try:
            writer.write(pending)
            self._write_scene(target, entries, settings)
        finally:
            with suppress(OSError):  # readers find them under the pending name too
                commit_pending(pending, target)

    def _write_scene(self, target: Path, entries: Entries, settings: Mapping[str, Any]) -> None:
        text = self._scene.file.rewritten(entries, settings, target.parent)
        write_atomic(target, text.encode(), draft_name=f".{target.stem}.tmp")

    def _own_file(self, target: Path, settings: Mapping[str, Any]) -> Path | None:
        """Return the edits file that the scene at `target` has now, if it may be replaced."""
        table = self.table if target == self._path else _readable_edits_of(target)
        path: Path | None = table["source"] if table else None
        if path is None or path == settings.get("world", {}).get("source"):
            return None
        return path if _belongs(path, target) else None


def with_own_copies(
    scene: LiveScene, scratch: Path, target: Path
) -> tuple[dict[int, Entry], dict[str, Any]]:
    """Copy the files in a scratch folder into one beside the scene, and refer to those."""

    def own(values: Mapping[str, Any]) -> Mapping[str, Any]:
        if (source := values.get("source")) is None or source.parent != scratch:
            return values
        copy = target.with_suffix(".assets") / source.name
        if not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            write_atomic(copy, source.read_bytes(), draft_name=".copy.tmp")
        return {**values, "source": copy}

    return (
        {id: replace(entry, values=own(entry.values)) for id, entry in scene.entries.items()},
        {name: own(values) for name, values in scene.settings.items()},
    )


def _readable_edits_of(scene: Path) -> Mapping[str, Any] | None:
    with suppress(AssetError):
        if table := SceneFile.read(scene).settings.get("edits"):
            read_edits(table)
            return table
    return None


def _names_of(scene: Path) -> str:
    """Return a pattern for the stems of a scene's edits files. No name suits two scenes."""
    return re.escape(scene.stem) + r"\.edits(-\d+)?"


def _belongs(edits: Path, scene: Path) -> bool:
    real = Path(os.path.realpath(edits))
    return real.parent == scene.parent and bool(
        re.fullmatch(rf"{_names_of(scene)}\.vxw", real.name)
    )


def _is_pending_for(path: Path, scene: Path) -> bool:
    return bool(re.fullmatch(_names_of(scene) + re.escape(PENDING), path.name))


def _unused_name(scene: Path) -> Path:
    names = (f"{scene.stem}.edits{f'-{n}' if n > 1 else ''}.vxw" for n in itertools.count(1))
    return next(path for name in names if not os.path.lexists(path := scene.with_name(name)))
