"""`voxolith view` and `voxolith render`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ._files import game_of

if TYPE_CHECKING:
    from ..app import App

_IMAGES = (".png", ".jpg", ".jpeg", ".webp", ".bmp")
_WITH_ALPHA = (".png", ".webp")
_RENDER_OPTIONS = ("camera", "target", "fov", "center", "angle", "transparent")


def _app(given: argparse.Namespace, *, offscreen: bool) -> "App":
    from ..app import App

    title = ", ".join(path.name for path in given.files) or "Voxolith"
    return App(given.size, offscreen=offscreen, quality=given.quality, title=title)


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in _IMAGES:
        raise ValueError(f"{path}: the output must end in .png, .jpg, .webp or .bmp")


def render(given: argparse.Namespace) -> None:
    from ..scene import build_showcase, checked_scene, play_everywhere
    from ._framing import aim, check_camera_options

    check_picture_name(given.output)
    check_camera_options(given)
    if given.transparent and given.output.suffix.lower() not in _WITH_ALPHA:
        raise ValueError(f"{given.output}: --transparent needs a .png or .webp file")
    scene = checked_scene(given.files, game=game_of(given)) if given.files else None
    with _app(given, offscreen=True) as app:
        if scene is None:
            build_showcase(app)
        else:
            scene.build_voxels()
            scene.install(app, app.lighting)
        play_everywhere(app, given.clip, given.time)
        if scene is not None:
            scene.aim()
        is_framed = scene is not None and "camera" not in scene.settings and not app.streamer
        aim(app, given, is_framed=is_framed)
        if app.streamer:
            app.streamer.settle()
        if given.transparent:
            _save_transparent(app, given.output)
        else:
            app.capture().save(given.output)


def _save_transparent(app: "App", path: Path) -> None:
    from PIL import Image

    from ._transparent import capture_rgba

    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(capture_rgba(app)).save(path)


def view(given: argparse.Namespace) -> None:
    from tecs.panda import has_display

    if has_display():
        from .. import editor
        from ..scene import kind_of

        for path in given.files:  # fail before a window opens
            kind_of(path)
        if given.game:
            given.game.stat()
        if given.files and not given.game and not any(path.exists() for path in given.files):
            given.files[0].stat()
        with _app(given, offscreen=False) as app:
            editor.run(app, given.files, clip=given.clip, time=given.time, game=given.game)
    else:
        given.output = Path("out", "view.png").resolve()
        render(argparse.Namespace(**vars(given), **dict.fromkeys(_RENDER_OPTIONS)))
        print(f"There is no display, so the picture is in {given.output}")
