"""`voxolith new`: writes a small game, with a README and a test, to start from."""

import argparse
import os
from importlib import resources
from pathlib import Path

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
                file.write(text.replace("{{name}}", folder.resolve().name))
    except OSError:
        for made in written:
            made.unlink()
        raise


def new(given: argparse.Namespace) -> None:
    create(given.name)
    print(f"Created {given.name}. Its README.md says how to run and test it.")
