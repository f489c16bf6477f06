"""The `voxolith` command. Each command imports what it needs, so that `--help` is immediate."""

import argparse
import logging
import math
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from .app import App

_IMAGES = (".png", ".jpg", ".jpeg", ".webp", ".bmp")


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
    parser = _Parser(prog="voxolith", description="View, edit and convert voxel and glTF files.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Any, summary: str) -> Any:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=run)
        return added.add_argument

    view = command("view", _view, "open files in the editor")
    render = command("render", _render, "draw files into an image")
    for add in (view, render):
        kinds = ".vox, .gltf and .glb files, a .toml scene or a .vxw world; with none, a showcase"
        add("files", nargs="*", type=Path, metavar="FILE", help=kinds)
        add("--size", type=_size, default=(1280, 720), metavar="WxH", help="default: 1280x720")
        add("--quality", choices=("low", "medium", "high"), default="medium")
        add("--clip", metavar="NAME", help="the animation to play, by name or index")
        add("--time", type=_seconds, default=0.0, metavar="S", help="seconds into the clip")
    render("-o", "--output", type=Path, required=True, metavar="OUT.png")
    command("info", _info, "describe files")("files", nargs="+", type=Path, metavar="FILE")
    add = command("convert", _convert, "write a model, a scene or a world as .vox or .glb")
    add("source", type=Path, metavar="IN", help="a .vox, .gltf, .glb, .toml or .vxw file")
    add("target", type=Path, metavar="OUT", help="a .vox or .glb file")
    add("--box", type=_box, metavar="X0,Y0,Z0,X1,Y1,Z1", help="the cells of a scene or world")
    add("--resolution", type=int, metavar="N", help="voxels along a glTF's longest side (64)")
    add("--filled", action="store_true", help="fill the inside of a voxelised glTF")
    command("new", _new, "start a game project")("name", type=Path, metavar="NAME")
    return parser


def _app(given: argparse.Namespace, *, offscreen: bool) -> "App":
    from .app import App

    title = ", ".join(path.name for path in given.files) or "Voxolith"
    return App(given.size, offscreen=offscreen, quality=given.quality, title=title)


def _render(given: argparse.Namespace) -> None:
    from .scene import _assets, _opening, _showcase

    if given.output.suffix.lower() not in _IMAGES:
        raise ValueError(f"{given.output}: the output must end in .png, .jpg, .webp or .bmp")
    stage = _opening.checked_stage(given.files) if given.files else None
    with _app(given, offscreen=True) as app:
        if stage is None:
            _showcase.build(app)
        else:
            stage.build_voxels()
            stage.install(app, app.lighting)
        _assets.play_everywhere(app, given.clip, given.time)
        if stage is not None:
            stage.aim()
        if app.streamer:
            app.streamer.settle()
        app.capture().save(given.output)


def _view(given: argparse.Namespace) -> None:
    from tecs.panda import has_display

    if has_display():
        from . import editor
        from .scene import _opening

        for path in given.files:  # fail before a window opens
            _opening.kind_of(path)
        if given.files and not any(path.exists() for path in given.files):
            given.files[0].stat()
        with _app(given, offscreen=False) as app:
            editor.run(app, given.files, clip=given.clip, time=given.time)
    else:
        given.output = Path("out", "view.png").resolve()
        _render(given)
        print(f"There is no display, so the picture is in {given.output}")


def _info(given: argparse.Namespace) -> None:
    from .scene import describe

    print("\n\n".join(map(describe, given.files)))


def _convert(given: argparse.Namespace) -> None:
    from .scene import convert
    from .world import Box

    box = Box(*given.box) if given.box else None
    convert(given.source, given.target, box, given.resolution, given.filled)
    print(f"Wrote {given.target} ({given.target.stat().st_size:,} bytes)")


def _new(given: argparse.Namespace) -> None:
    from .commands import create

    create(given.name)
    print(f"Created {given.name}. Its README.md says how to run and test it.")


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

        expected += (AssetError, GraphicsError)
        given.run(given)
    except expected as error:
        print("voxolith:", _one_line(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
