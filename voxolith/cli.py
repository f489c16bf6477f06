"""The `voxolith` command. Each command imports what it needs, so that `--help` is immediate."""

import argparse
import logging
import math
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

__all__ = ["main"]


def _size(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, re.split("[x,\u00d7]", text.lower()))
    except ValueError:
        width = height = 0
    if min(width, height) < 1 or max(width, height) > 16384:
        raise argparse.ArgumentTypeError(f"expected a size such as 1280x720, not {text!r}")
    return width, height


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = -1
    if not 0 <= seconds < math.inf:
        raise argparse.ArgumentTypeError(f"expected zero or more seconds, not {text!r}")
    return seconds


def _box(text: str) -> tuple[list[int], list[int]]:
    try:
        x0, y0, z0, x1, y1, z1 = map(int, text.replace(",", " ").split())
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected six whole numbers such as -32,0,-32,32,64,32, not {text!r}"
        ) from None
    spans = [sorted(pair) for pair in ((x0, x1), (y0, y1), (z0, z1))]
    return [lo for lo, _ in spans], [hi for _, hi in spans]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="voxolith", description="View and convert files, and ship games.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> Any:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(command=name)
        return added.add_argument

    view = command("view", "open files in the editor")
    render = command("render", "draw files into an image")
    for add in (view, render):
        kinds = ".vox, .gltf, .glb and .vrm files, a .toml scene or a .vxw world; else a showcase"
        add("files", nargs="*", type=Path, metavar="FILE", help=kinds)
        add("--size", type=_size, default=(1280, 720), metavar="WxH", help="default: 1280x720")
        add("--quality", choices=("low", "medium", "high"), default="medium")
        add("--clip", metavar="NAME", help="the animation to play, by name or index")
        add("--time", type=_seconds, default=0.0, metavar="S", help="seconds into the clip")
    render("-o", "--output", type=Path, required=True, metavar="OUT.png")
    command("info", "describe files")("files", nargs="+", type=Path, metavar="FILE")
    add = command("convert", "write a model, a scene or a world as .vox or .glb")
    add("source", type=Path, metavar="IN", help="a .vox, .gltf, .glb, .vrm, .toml or .vxw file")
    add("target", type=Path, metavar="OUT", help="a .vox or .glb file")
    add("--box", type=_box, metavar="X0,Y0,Z0,X1,Y1,Z1", help="the cells of a scene or world")
    add("--resolution", type=int, metavar="N", help="voxels along a glTF's longest side (64)")
    add("--filled", action="store_true", help="fill the inside of a voxelised glTF")
    command("new", "start a game project")("name", type=Path, metavar="NAME")
    add = command("build", "make a game that runs with no Python")
    add("folder", nargs="?", type=Path, default=Path(), metavar="FOLDER", help="holds game.py")
    add("-o", "--output", type=Path, metavar="OUT", help="default: FOLDER/dist")
    add("--name", help="the program's name; default: the folder's")
    add("--icon", type=Path, metavar="IMAGE", help="default: FOLDER/icon.png")
    repeated = {"action": "append", "default": []}
    add("--include", **repeated, metavar="MODULE", help="bundle what no import statement names")
    add("--exclude", **repeated, metavar="PATTERN", help="leave out these files or folders")
    add = command("doctor", "print the driver and versions, and draw a self-test")
    add("-o", "--output", type=Path, metavar="OUT.png", help="keep the self-test's pictures")
    return parser


def _with_box_joined(arguments: Sequence[str]) -> list[str]:
    """Join --box to its numbers, as argparse would take a first one of -32,0 for an option."""
    words = list(arguments)
    if "--box" in words:
        end = start = words.index("--box") + 1
        while end < len(words) and re.fullmatch(r"[-\d,. ]+", words[end]):
            end += 1
        words[start - 1 : end] = [f"--box={' '.join(words[start:end])}"]
    return words


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        if isinstance(error, FileExistsError | NotADirectoryError):  # from making a folder
            path = Path(error.filename)
            for file in filter(Path.is_file, (path, *path.parents)):
                return f"{file}: it is a file, not a folder"
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines()) or "there is not enough memory"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input prints one line to standard error and gives 1."""
    logging.basicConfig(format="voxolith: warning: %(message)s")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    expected: tuple[type[Exception], ...] = (ValueError, OSError, MemoryError)
    try:
        given = _parser().parse_args(
            _with_box_joined(sys.argv[1:] if arguments is None else arguments)
        )
        from tecs import AssetError, GraphicsError

        from . import commands

        expected += (AssetError, GraphicsError)
        getattr(commands, given.command)(given)
    except expected as error:
        print("voxolith:", _one_line(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
