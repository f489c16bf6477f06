"""The run that `voxolith build` gives a program, to compile its kernels and see what it lacks.

A game's kernels get their types only by being called. So the game is played for a second with no
window, after `warm_up`.
"""

import contextlib
import faulthandler
import gc
import importlib
import json
import os
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from tecs.support import choose_freetype

from ._game import run_game
from ._kernel_cache import pack, point_numba_at
from ._layout import Build

FRAMES = 60
PATIENCE = 300  # seconds that the game gets for them


class _Played(BaseException):
    """Ends the game from inside `step`, past any `except Exception`."""


class Trial:
    """Writes what it finds, as JSON, to the file `report`."""

    def __init__(self, build: Build, target: str, report: str, suffixes: list[str]) -> None:
        self._build, self._target, self._report = build, target, Path(report)
        self._suffixes = tuple(suffixes)
        self._cache = self._report.with_name("kernels")
        self._frames = 0
        self._written: set[str] = set()
        self._missing: list[str] = []
        self._warnings: list[str] = []
        self._called: list[Any] = []

    def run(self) -> None:
        if sys.stderr is not None:
            faulthandler.enable(all_threads=False)
        try:
            self._cache.mkdir(exist_ok=True)
            point_numba_at(self._build, self._target, self._cache)
            _compile_engine()
            self._play()
            self._warnings += self._uncompiled()
        except BaseException:  # a windowed program would show it in a dialog, and wait
            self._report.write_text(json.dumps({"failure": traceback.format_exc()}))
            os._exit(1)
        self._write()
        os._exit(0)  # the game may have left threads running

    def _write(self) -> None:
        pack(self._cache, self._build.packed_kernels(self._target))
        found = {"missing": self._missing, "warnings": self._warnings}
        self._report.write_text(json.dumps(found))

    def _play(self) -> None:
        from tecs import AssetError

        self._take_over_apps()
        self._note_calls()
        sys.addaudithook(self._audit)
        self._watch_native_readers()
        watchdog = threading.Timer(PATIENCE, self._give_up)
        watchdog.start()
        try:
            with contextlib.suppress(_Played):
                run_game(self._build)
        except SystemExit as end:
            if end.code:
                self._warnings.append(f"in its trial run the game exited with {end.code!r}")
        except (AssetError, ImportError) as error:
            self._missing.append(self._describe(error))
        except Exception as error:
            if isinstance(error, FileNotFoundError) and self._is_in_game(error.filename):
                self._missing.append(self._describe(error))
            else:
                self._warnings.append(f"the trial run crashed: {self._describe(error)}")
        finally:
            watchdog.cancel()

    def _give_up(self) -> None:
        self._warnings.append(f"the game did not get through {FRAMES} frames of its trial run")
        self._write()
        os._exit(0)

    def _take_over_apps(self) -> None:
        """Make every app open with no window, warm up at its first step, and end the game."""
        import tecs

        app_class: Any = tecs.App
        open_app, step = app_class.__init__, app_class.step
        hidden = {"offscreen": True} if _can_draw() else {"headless": True}

        def open_hidden(app: Any, *arguments: Any, **options: Any) -> None:
            open_app(app, *arguments, **(options | hidden))

        def step_awhile(app: Any, dt: float = 1 / 60) -> None:
            self._frames += 1
            if self._frames in (1, FRAMES):  # by the last, `STARTUP` systems have added theirs
                app.warm_up()
            step(app, dt and 1 / 60)
            if self._frames >= FRAMES:
                raise _Played

        app_class.__init__ = open_hidden
        app_class.step = step_awhile

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | os.PathLike):
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self._written.add(os.path.realpath(arguments[0]))
            else:
                self._on_read(arguments[0])

    def _watch_native_readers(self) -> None:
        """Sounds and fonts are opened by C libraries, which no audit hook sees."""
        choose_freetype()
        from PIL import ImageFont

        from tecs.audio import Audio

        audio_class: Any = Audio
        fonts: Any = ImageFont
        play, truetype = audio_class.play, fonts.truetype

        def play_watched(*arguments: Any, **options: Any) -> Any:
            sound = play(*arguments, **options)
            self._on_read(sound.path)
            return sound

        def truetype_watched(font: Any, *arguments: Any, **options: Any) -> Any:
            if isinstance(font, str | os.PathLike):
                self._on_read(font)
            return truetype(font, *arguments, **options)

        audio_class.play, fonts.truetype = play_watched, truetype_watched

    def _on_read(self, file: str | os.PathLike[str]) -> None:
        path = os.path.realpath(file)
        if path.lower().endswith(self._suffixes) and self._is_left_behind(path):
            self._missing.append(f"{path} is outside the project, so a player would lack it")

    def _is_left_behind(self, path: str) -> bool:
        ours = (self._build.root.resolve(), self._report.parent.resolve())
        if path in self._written or any(Path(path).is_relative_to(folder) for folder in ours):
            return False
        return os.path.isfile(path)

    def _is_in_game(self, file: object) -> bool:
        if not isinstance(file, str | os.PathLike):
            return False
        return Path(file).resolve().is_relative_to(self._build.root.resolve())

    def _describe(self, error: Exception) -> str:
        game = str(self._build.game) + os.sep
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"{f.filename}, line {f.lineno}: " for f in frames if f.filename.startswith(game)]
        text = f"{''.join(places[-1:])}{type(error).__name__}: {error}"
        return text.replace(repr(game)[1:-1], "").replace(game, "")

    def _note_calls(self) -> None:
        """Keep the functions that Python calls, as opposed to those that only kernels do."""
        from numba.core import event

        called = self._called

        class Outermost(event.Listener):
            depth = 0

            def on_start(self, compiling: Any) -> None:
                if not self.depth:
                    called.append(compiling.data["dispatcher"])
                self.depth += 1

            def on_end(self, compiling: Any) -> None:
                self.depth -= 1

        event.register("numba:compile", Outermost())

    def _uncompiled(self) -> list[str]:
        """Name the game's kernels that a player would have to wait for."""
        from numba.core.dispatcher import Dispatcher

        found = []
        for kernel in [each for each in gc.get_objects() if issubclass(type(each), Dispatcher)]:
            file = Path(kernel.py_func.__code__.co_filename)
            if not file.is_relative_to(self._build.game):
                continue
            name = f"the kernel {kernel.__name__} in {file.relative_to(self._build.game)}"
            if kernel in self._called and kernel.stats.cache_path is None:
                found.append(f"{name} will compile at every start: give it cache=True")
            elif not kernel.signatures and not kernel.targetoptions.get("no_cpython_wrapper"):
                found.append(
                    f"{name} did not run, so a player will wait for it: "
                    "call it in a job given to world.add_warm_up"
                )
        return sorted(found)


def _compile_engine() -> None:
    """Compile all of it, with no need of OpenGL, whatever the game uses in its first second."""
    from tecs import panda

    from .. import generators
    from ..app import App

    with App(headless=True) as app:
        app.warm_up()
    generators.warm_up(everything=True)
    panda.warm_up()
    with contextlib.suppress(ImportError):  # only a game that imports it has it
        importlib.import_module("tecs.net").warm_up()


def _can_draw() -> bool:
    from tecs import App, GraphicsError

    try:
        App((1, 1), offscreen=True, quality="low").close()
    except GraphicsError:
        return False
    return True
