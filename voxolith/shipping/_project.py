"""A game's project folder, and which of its files are shipped."""

import errno
import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tecs.support import checked_file_name

from ._output import CONTENTS, LICENSES, is_built

ENTRY = "game.py"
_NEVER_SHIPPED = (
    *(".*", "__pycache__", "*.pyc", "*.egg-info", "*.whl", "requirements.txt"),
    *("tests", "test_*.py", "conftest.py"),
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class Project(NamedTuple):
    folder: Path
    name: str
    files: list[PurePosixPath]  # from the folder
    icon: Path | None
    empty_folders: list[PurePosixPath]  # which the game may list


def read_project(
    folder: Path, name: str | None = None, icon: Path | None = None, exclude: Sequence[str] = ()
) -> Project:
    if not folder.is_dir():
        hint = f": give its folder, {folder.parent}" if folder.is_file() else ""
        raise ValueError(f"{folder} is not a project's folder{hint}")
    if not (folder / ENTRY).is_file():
        raise ValueError(f"{folder / ENTRY} is missing: it is where a game starts")
    folder = folder.resolve()
    name = checked_file_name(folder.name if name is None else name)
    if name.lower() in (CONTENTS, LICENSES):
        raise ValueError(f"A game cannot be called {name}: choose another name with --name")
    if icon is None and (folder / "icon.png").is_file():
        icon = folder / "icon.png"
    if icon is not None and not icon.is_file():
        raise FileNotFoundError(errno.ENOENT, "there is no such icon", str(icon))
    found = list(_shipped(folder, PurePosixPath(), exclude, (folder,)))
    files = [path for path in found if (folder / path).is_file()]
    if PurePosixPath(ENTRY) not in files:
        raise ValueError(f"--exclude leaves out {ENTRY}, where the game starts")
    return Project(folder, name, files, icon, sorted(set(found) - set(files)))


def _shipped(
    root: Path, within: PurePosixPath, exclude: Sequence[str], above: tuple[Path, ...]
) -> Iterator[PurePosixPath]:
    """Yield files and empty folders. Links are followed, so that shared assets come along."""
    for name in sorted(os.listdir(root / within)):
        relative = within / name
        path = root / relative
        if any(fnmatch(name, pattern) for pattern in _NEVER_SHIPPED):
            continue
        if any(relative.match(pattern) for pattern in exclude) or is_built(path):
            continue
        if path.is_file():
            yield relative
        elif not path.exists():
            raise FileNotFoundError(errno.ENOENT, "it links to something missing", str(path))
        elif path.is_dir() and not any((path / mark).exists() for mark in _ENVIRONMENT_MARKS):
            if path.resolve() in above:
                raise ValueError(f"{path} links back to a folder that holds it")
            if all(inside.startswith(".") for inside in os.listdir(path)):  # such as .gitkeep
                yield relative
            yield from _shipped(root, relative, exclude, (*above, path.resolve()))
