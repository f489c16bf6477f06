"""How a snapshot names an asset's file, and how that file is found again once a game has moved."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from ._errors import AssetError

_clock = count()
# The files that have been read, by name and then by path, each with the `_clock` of its last read.
_read: dict[str, dict[str, int]] = {}


class AssetFolder:
    """A resource: where a game's files are. With no folder given, it follows the working one."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        if folder is not None and not isinstance(folder, str | os.PathLike):
            raise TypeError(f"assets is the path of a folder, not {folder!r:.80}")
        if folder is not None and not os.path.isdir(folder):
            raise ValueError(f"assets is the path of a folder, and {os.fspath(folder)!r} is none")
        self.given = None if folder is None else Path(folder).absolute()
        self.opened = next(_clock)

    @property
    def path(self) -> Path:
        return self.given or Path.cwd()

    def locate(self, path: str | os.PathLike[str]) -> Path:
        """Return the absolute path of a file that may be given relative to the folder."""
        return Path(self.given or "", path).absolute()


class _Places(NamedTuple):
    assets: Path | None = None
    opened: int = 0
    save: Path | None = None  # the folder of the file that is being loaded
    confined: bool = False
    named: dict[str, dict[str, str]] | None = None  # so that many users of a file ask the disk once


_NOWHERE = _Places()
_places = ContextVar("asset_places", default=_NOWHERE)


@contextmanager
def assets_in(folder: AssetFolder | None, save: Path | None = None) -> Iterator[None]:
    """Say where `saved_paths` starts from, and where `found_path` looks."""
    places = _Places(folder.given, folder.opened, save) if folder else _Places(save=save)
    token = _places.set(places._replace(named={}))
    try:
        yield
    finally:
        _places.reset(token)


@contextmanager
def assets_only_in(folder: AssetFolder | None) -> Iterator[None]:
    """Like `assets_in`, for what goes to or comes from another machine.

    A path then tells nothing of where the game is, and can lead only to a file within its assets.
    """
    token = _places.set(_Places((folder or AssetFolder()).path, confined=True, named={}))
    try:
        yield
    finally:
        _places.reset(token)


def assets_confined() -> bool:
    """Say whether this is within `assets_only_in`."""
    return _places.get().confined


def note_asset(path: str | os.PathLike[str]) -> None:
    """Remember that a file was read, since a save from before a move may want it."""
    absolute = os.path.abspath(path)
    _read.setdefault(os.path.basename(absolute), {})[absolute] = next(_clock)


def saved_paths(source: str) -> dict[str, str]:
    """Name a file absolutely, from the working folder and from the asset folder, if one is set."""
    if (named := _places.get().named) is None:
        return _paths_to(source)
    if source not in named:
        named[source] = _paths_to(source)
    return dict(named[source])


def _paths_to(source: str) -> dict[str, str]:
    saved = {"source": source, "path": _relative(source, os.curdir)}
    if (assets := _places.get().assets) is not None:
        # Either may have been reached through a link. Take the way that climbs least.
        real = os.path.join(os.path.realpath(os.path.dirname(source)), os.path.basename(source))
        ways = _relative(source, assets), _relative(real, os.path.realpath(assets))
        saved["asset"] = min(ways, key=lambda way: way.split("/").count(os.pardir))
    if assets_confined():
        if not _stays_within(saved["asset"]):
            raise AssetError(f"{source} lies outside the game's assets, {assets}")
        return dict.fromkeys(saved, saved["asset"])
    return saved


def found_path(saved: dict[str, Any]) -> str:
    """Return where a saved asset is now, or else its old path, for the error to name."""
    if assets_confined():
        return _confined_path(str(saved.get("asset")))
    source = str(saved["source"])
    return next(filter(os.path.isfile, _candidates(saved, source, _places.get())), source)


def _stays_within(relative: str) -> bool:
    """Windows also reads a backslash as a separator, a colon as a drive, and ".. " as ".."."""
    parts = relative.split("/")
    return all(part.strip(". ") and not set(part) & set("\\:\0") for part in parts)


def _confined_path(relative: str) -> str:
    path = os.path.join(str(_places.get().assets), relative)
    if not _stays_within(relative) or not os.path.isfile(path):
        raise AssetError(f"{relative!r:.200} is not among the game's assets")
    return path


def _relative(path: str, start: str | Path) -> str:
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except (ValueError, OSError):  # on another drive, or the working folder is gone
        return Path(path).as_posix()


def _candidates(saved: dict[str, Any], source: str, places: _Places) -> Iterator[str]:
    folders = [str(folder) for folder in (places.assets, places.save) if folder is not None]
    if "asset" in saved and places.assets is not None:
        moved = os.path.join(places.assets, str(saved["asset"]))
        if not str(saved["asset"]).startswith("../"):
            yield moved  # first, so that a copy of a game uses its own files
        yield from (source, moved)
        return
    yield source
    for relative in (str(saved[key]) for key in ("asset", "path") if key in saved):
        yield from (os.path.join(folder, relative) for folder in ("", *folders))
    # The save does not say which folder was the game's, so the longest matching end decides.
    parts = _parts(source)
    loaded = [] if places.save is None else _loaded_like(source, places.opened)
    for length in range(len(parts), 0, -1):
        end = parts[-length:]
        yield from (os.path.join(folder, *end) for folder in folders)
        alike = [path for path in loaded if _parts(path)[-length:] == end]
        if len(set(map(os.path.realpath, alike))) == 1:
            yield alike[0]


def _parts(path: str) -> list[str]:
    """Split a path that may come from another system."""
    return [part for part in path.replace("\\", "/").split("/")[1:] if part]


def _loaded_like(source: str, opened: int) -> list[str]:
    """Return the files of this name that were read since the app opened.

    If there is none, those read earlier count, unless the file has only left a folder that is
    still there: it was then deleted, not moved.
    """
    name = source.replace("\\", "/").rpartition("/")[2]
    known = {path: at for path, at in list(_read.get(name, {}).items()) if os.path.isfile(path)}
    recent = [path for path, at in known.items() if at > opened]
    return recent if recent or os.path.isdir(os.path.dirname(source)) else list(known)
