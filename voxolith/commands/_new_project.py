"""`voxolith new`: writes a small game, with a README and a test, to start from."""

import argparse
import os
import re
from importlib import resources
from pathlib import Path

from tecs.support import checked_file_name

_FILES = {
    "game.py": "game.py.tmpl",
    "test_game.py": "test_game.py.tmpl",
    "README.md": "README.md.tmpl",
    ".gitignore": "gitignore.tmpl",
}


def create(path: str | os.PathLike[str]) -> None:
    """Write the project into a folder that is new or empty.

    Raises FileExistsError if anything else is there. After any OSError none of its files is left.
    """
    folder, templates = Path(path), resources.files(__package__) / "templates"
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} already exists and is not an empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    try:
        for name, template in _FILES.items():
            text = (templates / template).read_text(encoding="utf-8")
            with open(folder / name, "x", encoding="utf-8", errors="replace") as file:
                written.append(folder / name)
                file.write(text.replace("{{name}}", _game_name(folder)))
    except OSError:
        for made in written:
            made.unlink()
        raise


def _game_name(folder: Path) -> str:
    """The folder's name, made fit for a string in the source and for `user_folder`."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]', "_", folder.resolve().name).strip(" .")
    try:
        return checked_file_name(name)
    except ValueError:
        return f"game {name}".strip()


def new(given: argparse.Namespace) -> None:
    create(given.name)
    print(f"Created {given.name}. Its README.md says how to run and test it.")
