"""The `voxolith` command. Each command imports what it needs, so that `--help` is immediate."""

import argparse
import logging
import math
import re
import sys
from collections.abc import Callable, Sequence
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


def _numbers(count: int, example: str) -> Callable[[str], tuple[float, ...]]:
    def parse(text: str) -> tuple[float, ...]:
        try:
            numbers = tuple(map(float, text.replace(",", " ").split()))
        except ValueError:
            numbers = ()
        if len(numbers) != count or not all(abs(number) < 1e12 for number in numbers):
            raise argparse.ArgumentTypeError(
                f"expected {count} numbers such as {example}, not {text!r}"
            )
        return numbers

    return parse


def _angle(text: str) -> tuple[float, ...]:
    yaw, pitch = _numbers(2, "45,30")(text)
    if abs(pitch) > 90:
        raise argparse.ArgumentTypeError(f"a pitch is from -90 to 90 degrees, not {pitch:g}")
    return yaw, pitch


def _fov(text: str) -> float:
    try:
        degrees = float(text)
    except ValueError:
        degrees = 0
    if not 1 <= degrees <= 179:
        raise argparse.ArgumentTypeError(f"expected from 1 to 179 degrees, not {text!r}")
    return degrees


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


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *given: object) -> NoReturn:
        from importlib import metadata

        print("voxolith", metadata.version("voxolith"))
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="voxolith", description="View and convert files, and ship games.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> Any:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(command=name)
        return added.add_argument

    game = {"type": Path, "metavar": "GAME.py", "help": "run this for its components and blocks"}
    view = command("view", "open files in the editor")
    render = command("render", "draw files into an image")
    for add in (view, render):
        kinds = ".vox, .gltf, .glb and .vrm files, a .toml scene or a .vxw world; else a showcase"
        add("files", nargs="*", type=Path, metavar="FILE", help=kinds)
        add("--size", type=_size, default=(1280, 720), metavar="WxH", help="default: 1280x720")
        add("--quality", choices=("low", "medium", "high"), default="medium")
        add("--clip", metavar="NAME", help="the animation to play, by name or index")
        add("--time", type=_seconds, default=0.0, metavar="S", help="seconds into the clip")
        add("--game", **game)
    render("-o", "--output", type=Path, required=True, metavar="OUT.png")
    point = {"type": _numbers(3, "20,12,-8"), "metavar": "X,Y,Z"}
    render("--camera", **point, help="where the camera stands")
    render("--target", **point, help="what it looks at; default: the middle of what is shown")
    render("--fov", type=_fov, metavar="DEGREES", help="from the picture's top to its bottom")
    render("--center", "--centre", action="store_true", help="fill the picture, centred")
    render("--angle", type=_angle, metavar="YAW,PITCH", help="the same, from this side, in degrees")
    render("--transparent", action="store_true", help="leave out the sky, in a .png or .webp")
    # Scripts may shorten an option to what was once its unique start.
    render("--c", dest="clip", help=argparse.SUPPRESS)
    render("--t", dest="time", type=_seconds, default=argparse.SUPPRESS, help=argparse.SUPPRESS)
    add = command("info", "describe files")
    add("files", nargs="+", type=Path, metavar="FILE")
    add("--game", **game)
    add("--json", action="store_true", help="print a list with an object for each file")
    add = command("convert", "write a model, a scene or a world as .vox or .glb")
    add("source", type=Path, metavar="IN", help="a .vox, .gltf, .glb, .vrm, .toml or .vxw file")
    add("target", type=Path, metavar="OUT", help="a .vox or .glb file")
    add("--box", type=_box, metavar="X0,Y0,Z0,X1,Y1,Z1", help="the cells of a scene or world")
    add("--resolution", type=int, metavar="N", help="voxels along a glTF's longest side (64)")
    add("--filled", action="store_true", help="fill the inside of a voxelised glTF")
    add("--game", **game)
    add("--voxels-only", action="store_true", help="leave a scene's instances and lights out")
    add = command("new", "start a game project")
    add("name", type=Path, metavar="NAME")
    add(
        "--template", choices=("building", "survival"), default="building", help="default: building"
    )
    add = command("build", "make a game that runs with no Python")
    add("folder", nargs="?", type=Path, default=Path(), metavar="FOLDER", help="holds game.py")
    add("-o", "--output", type=Path, metavar="OUT", help="default: FOLDER/dist")
    add("--name", help="the program's name; default: the folder's")
    add("--icon", type=Path, metavar="IMAGE", help="default: FOLDER/icon.png")
    repeated = {"action": "append", "default": []}
    add("--include", **repeated, metavar="MODULE", help="bundle what no import statement names")
    add("--exclude", **repeated, metavar="PATTERN", help="leave out these files or folders")
    add = command("serve", "run a game as a dedicated server")
    add("game", nargs="?", type=Path, default=Path("game.py"), metavar="GAME.py")
    add("--port", type=int, metavar="N", help="UDP; default: the game's, or 24800")
    add("--bind", metavar="ADDRESS", help="0.0.0.0 lets other machines in; default: loopback")
    add("--password", help="default: $VOXOLITH_PASSWORD, or the game's")
    add("--max-players", type=int, metavar="N", help="default: the game's, or 32")
    add("--data", type=Path, metavar="FOLDER", help="holds the save, the key and the log")
    add("--save", type=Path, metavar="FILE", help="default: world.vxw in that folder")
    add("--autosave", type=_seconds, default=30.0, metavar="S", help="default: 30")
    add("--assets", type=Path, metavar="FOLDER", help="default: the game's folder")
    add = command("doctor", "print the driver and versions, and draw a self-test")
    add("-o", "--output", type=Path, metavar="OUT.png", help="keep the self-test's pictures")
    return parser


def _with_numbers_joined(arguments: Sequence[str]) -> list[str]:
    """Join options to their numbers, as argparse would take a first one of -32,0 for an option."""
    words = list(arguments)
    for option in ("--box", "--camera", "--target", "--angle"):
        if option in words:
            end = start = words.index(option) + 1
            while end < len(words) and re.fullmatch(r"[-\d,. ][-+\d,. ]*", words[end]):
                end += 1
            if end > start:
                words[start - 1 : end] = [f"{option}={' '.join(words[start:end])}"]
    return words


def _lines(error: Exception) -> list[str]:
    """Return a line for each mistake. A `SceneError`, which is slow to import, has several."""
    return str(error).splitlines() if hasattr(error, "problems") else [_one_line(error)]


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        if isinstance(error, FileExistsError | NotADirectoryError):  # from making a folder
            path = Path(error.filename)
            for file in filter(Path.is_file, (path, *path.parents)):
                return f"{file}: it is a file, not a folder"
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines()) or "there is not enough memory"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input prints a line for each mistake to standard error, and gives 1."""
    logging.basicConfig(format="voxolith: warning: %(message)s")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    expected: tuple[type[Exception], ...] = (ValueError, OSError, MemoryError)
    try:
        given = _parser().parse_args(
            _with_numbers_joined(sys.argv[1:] if arguments is None else arguments)
        )
        from tecs import AssetError, GraphicsError

        from . import commands

        expected += (AssetError, GraphicsError)
        getattr(commands, given.command)(given)
    except expected as error:
        for line in _lines(error):
            print("voxolith:", line, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
