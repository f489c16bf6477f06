"""`voxolith new`: writes a small game to start from, with a test and all that ships it."""

import argparse
import io
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from tecs.support import checked_file_name, choose_freetype

_TEMPLATES = Path(__file__).parent / "templates"
_EXTRAS = {"building": "build,codecs", "survival": "build,codecs,net"}
# Besides the files in its own folder, every template has these.
_SHARED = {
    "requirements.txt": "requirements.txt.tmpl",
    ".gitignore": "gitignore.tmpl",
    ".github/workflows/build.yml": "build.yml.tmpl",
}
# A block of grassy earth on a square of 16: polygons and their colours.
_ICON = (
    (((8, 0), (15, 4), (8, 8), (1, 4)), "#7cb858"),
    (((1, 4), (8, 8), (8, 16), (1, 12)), "#96683e"),
    (((8, 8), (15, 4), (15, 12), (8, 16)), "#73502f"),
    (((1, 4), (8, 8), (8, 10), (1, 6)), "#639c44"),
    (((8, 8), (15, 4), (15, 6), (8, 10)), "#4d7d35"),
)


def create(path: str | os.PathLike[str], template: str = "building") -> None:
    """Write the project into a folder that is new or empty.

    Raises FileExistsError if anything else is there. After any OSError none of its files is left.
    """
    folder = Path(path)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} already exists and is not an empty folder")
    files = _files(_game_name(folder), template)
    written = []
    try:
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with open(folder / name, "xb") as file:
                written.append(folder / name)
                file.write(data)
    except OSError:
        for made in written:
            made.unlink()
        for within in (parent for name in files for parent in Path(name).parents[:-1]):
            with suppress(OSError):
                (folder / within).rmdir()
        raise


def _game_name(folder: Path) -> str:
    """The folder's name, made fit for a string in the source and for `user_folder`."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]', "_", folder.resolve().name).strip(" .")
    try:
        return checked_file_name(name)
    except ValueError:
        return f"game {name}".strip()


def _files(name: str, template: str) -> dict[str, bytes]:
    from ._wheel import engine_wheel

    wheel_name, wheel = engine_wheel()
    blanks = {
        "{{wheel}}": f"vendor/{wheel_name}",
        "{{python}}": f"{sys.version_info.major}.{sys.version_info.minor}",
        "{{extras}}": _EXTRAS[template],
        "{{name}}": name,
    }
    files = {f"vendor/{wheel_name}": wheel, "icon.png": _icon()}
    sources = {file: _TEMPLATES / source for file, source in _SHARED.items()}
    for source in sorted((_TEMPLATES / template).rglob("*.*")):
        if "__pycache__" not in source.parts:
            sources[source.relative_to(_TEMPLATES / template).as_posix()] = source
    for file, source in sources.items():
        files[file] = source.read_bytes()
        if source.suffix in (".py", ".md", ".tmpl"):
            text = source.read_text(encoding="utf-8")
            for blank, value in blanks.items():
                text = text.replace(blank, value)
            files[file] = text.encode("utf-8", "replace")
    return files


def _icon() -> bytes:
    choose_freetype()
    from PIL import Image, ImageDraw

    large = Image.new("RGBA", (1024, 1024))
    for corners, color in _ICON:
        ImageDraw.Draw(large).polygon([(x * 64, y * 64) for x, y in corners], color)
    file = io.BytesIO()
    large.reduce(4).save(file, "PNG")
    return file.getvalue()


def new(given: argparse.Namespace) -> None:
    create(given.name, given.template)
    print(f"Created {given.name}. Its README.md says how to run, test and build it.")
