"""`voxolith view` and `voxolith render`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..app import App

_IMAGES = (".png", ".jpg", ".jpeg", ".webp", ".bmp")


def _app(given: argparse.Namespace, *, offscreen: bool) -> "App":
    from ..app import App

    title = ", ".join(path.name for path in given.files) or "Voxolith"
    return App(given.size, offscreen=offscreen, quality=given.quality, title=title)


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in _IMAGES:
        raise ValueError(f"{path}: the output must end in .png, .jpg, .webp or .bmp")


def render(given: argparse.Namespace) -> None:
    from ..scene import build_showcase, checked_stage, play_everywhere

    check_picture_name(given.output)
    stage = checked_stage(given.files) if given.files else None
    with _app(given, offscreen=True) as app:
        if stage is None:
            build_showcase(app)
        else:
            stage.build_voxels()
            stage.install(app, app.lighting)
        play_everywhere(app, given.clip, given.time)
        if stage is not None:
            stage.aim()
        if app.streamer:
            app.streamer.settle()
        app.capture().save(given.output)


def view(given: argparse.Namespace) -> None:
    from tecs.panda import has_display

    if has_display():
        from .. import editor
        from ..scene import kind_of

        for path in given.files:  # fail before a window opens
            kind_of(path)
        if given.files and not any(path.exists() for path in given.files):
            given.files[0].stat()
        with _app(given, offscreen=False) as app:
            editor.run(app, given.files, clip=given.clip, time=given.time)
    else:
        given.output = Path("out", "view.png").resolve()
        render(given)
        print(f"There is no display, so the picture is in {given.output}")
