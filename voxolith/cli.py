"""The `voxolith` command. Panda3D and numba are loaded only by the commands that draw."""

import argparse
import logging
import math
import sys
from collections.abc import Sequence
from pathlib import Path

from tecs import AssetError, GraphicsError

from .app import App
from .scene import _assets, _describe, _showcase


def _size(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, text.lower().split("x"))
    except ValueError:
        width = height = 0
    if min(width, height) < 1:
        raise argparse.ArgumentTypeError(f"expected a size such as 1280x720, not {text!r}")
    return width, height


def _seconds(text: str) -> float:
    if not 0 <= (seconds := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"expected zero or more seconds, not {text!r}")
    return seconds


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> None:  # type: ignore[override]
        raise ValueError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="voxolith", description="View, render and describe voxel and glTF files.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    view = commands.add_parser("view", help="open files in a window")
    render = commands.add_parser("render", help="draw files into an image")
    for command, run in ((view, _view), (render, _render)):
        command.set_defaults(run=run)
        add = command.add_argument
        add("files", nargs="*", type=Path, metavar="FILE", help="with none, the showcase")
        add("--size", type=_size, default=(1280, 720), metavar="WxH", help="default: 1280x720")
        add("--quality", choices=("low", "medium", "high"), default="medium")
        add("--clip", metavar="NAME", help="the animation to play, by name or index")
        add("--time", type=_seconds, default=0.0, metavar="S", help="seconds into the clip")
    render.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.png")
    info = commands.add_parser("info", help="describe a file")
    info.add_argument("file", type=Path, metavar="FILE")
    info.set_defaults(run=lambda given: print(_describe.describe(given.file)))
    return parser


def _open(given: argparse.Namespace, *, offscreen: bool) -> App:
    assets = [_assets.read_asset(path) for path in given.files]  # fail before a window opens
    title = ", ".join(path.name for path in given.files) or "Voxolith"
    app = App(given.size, offscreen=offscreen, quality=given.quality, title=title)
    try:
        if assets:
            _assets.show_side_by_side(app, assets)
        else:
            _showcase.build(app)
        _assets.play_everywhere(app, given.clip, given.time)
        if assets:
            app.frame_all()
    except BaseException:
        app.close()
        raise
    return app


def _render(given: argparse.Namespace) -> None:
    if given.output.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp", ".bmp"):
        raise ValueError(f"{given.output}: the output must end in .png, .jpg, .webp or .bmp")
    with _open(given, offscreen=True) as app:
        app.capture().save(given.output)


def _view(given: argparse.Namespace) -> None:
    from tecs.panda._display import has_display

    if has_display():
        with _open(given, offscreen=False) as app:
            app.run()
    else:
        given.output = Path("out", "view.png").resolve()
        _render(given)
        print(f"There is no display, so the picture is in {given.output}")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input prints one line to standard error and gives 1."""
    logging.basicConfig(format="voxolith: warning: %(message)s")
    try:
        given = _parser().parse_args(arguments)
        given.run(given)
    except (AssetError, GraphicsError, ValueError, OSError) as error:
        print("voxolith:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
