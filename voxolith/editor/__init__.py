"""The scene viewer and editor behind `voxolith view`.

The panels need imgui-bundle (the `editor` extra). This package and `session` import without it.
"""

import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .. import App
    from ._editor import Editor

__all__ = ["attach", "run"]

_ADVICE = "For the editor's panels and tools: pip install imgui-bundle (the editor extra)"


def _has_panels() -> bool:
    try:
        importlib.import_module("imgui_bundle")
    except ImportError:
        return False
    return True


def attach(app: "App") -> "Editor":
    """Open the editor over an app as it stands. It lasts until its `close`, or the app's.

    Raises ImportError without the `editor` extra, and RuntimeError if an editor is open already.
    """
    if not _has_panels():
        raise ImportError(_ADVICE)
    from ._editor import Editor
    from .session import Session

    return Editor(app, Session(app))


def run(
    app: "App",
    files: Sequence[str | os.PathLike[str]] = (),
    *,
    clip: str | None = None,
    time: float = 0.0,
    game: str | os.PathLike[str] | None = None,
) -> None:
    """Open files (with none, the showcase) in an empty app, and edit until the user quits.

    `game` is a game.py, whose components and blocks the scene may use, and whose systems run in
    play mode. With no files, the scene that it loads is opened.

    Without the `editor` extra it is an orbit viewer. Raises AssetError for a file it cannot read.
    """
    from .session import Session

    session = Session(app)
    if game is not None:
        session.load_game(game)
    if files or game is None:
        session.open(*map(Path, files))
    elif session.game_scene is not None and session.game_scene.exists():
        session.open(session.game_scene)
    else:
        session.new()
    session.play_clip(clip, time)
    if _has_panels():
        from ._editor import Editor

        editor = Editor(app, session)
        editor.gui.make_room()
        editor.files.opened()
    else:
        print(f"Drag to orbit, right-drag to pan, scroll to zoom. {_ADVICE}", file=sys.stderr)
        for message in session.messages:
            print(message.text, file=sys.stderr)

        def reload(task: Any) -> Any:
            session.update(app.base.real_dt)
            return task.cont

        app.base.task_mgr.add(reload, "reload")
    session.run()
