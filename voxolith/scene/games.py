"""A game's Python file, for the tools that are asked to use one. None of it is public.

Only a person's own command names such a file: a scene never does.
"""

import importlib
import os
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from types import ModuleType

from tecs import AssetError
from tecs.ecs import Additions
from tecs.support import log

from ..app import App
from ..world import Palette
from ._colors import Colors, copy_blocks
from ._file import SceneFile, read_leniently
from ._library import signature
from ._live_scene import LiveScene
from ._load import Scene, SceneSource

__all__ = ["Game", "SceneSource", "apart_from_saves", "copy_blocks", "import_game", "read_game"]

_USER_FOLDER = "TECS_USER_FOLDER"
_ENGINE = ("tecs", "voxolith")


def import_game(path: str | os.PathLike[str]) -> ModuleType:
    """Run a game's file, but not as the main program. Raises AssetError with the line at fault."""
    return Game(path).import_anew()


@contextmanager
def apart_from_saves() -> Iterator[None]:
    """Make `user_folder` give empty folders, so that a trial meets no player's saves."""
    before = os.environ.get(_USER_FOLDER)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ[_USER_FOLDER] = folder
        try:
            yield
        finally:
            os.environ.pop(_USER_FOLDER, None)
            if before is not None:
                os.environ[_USER_FOLDER] = before


def read_game(path: str | os.PathLike[str]) -> "Game":
    """Run a game's file for its components and blocks. Raises AssetError if it cannot be imported.

    If its `build` fails, the blocks that it had added by then are kept, with a warning.
    """
    game = Game(path)
    game.read()
    if game.problem:
        log.warning("%s", game.problem)
    return game


class Game:
    """A file that has `build(app)`, as `voxolith new` writes one."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(os.path.realpath(path))
        if self.path.is_dir():
            self.path /= "game.py"
        if self.path.suffix.lower() != ".py" or not self.path.is_file():
            raise AssetError(f"{path}: expected a game's .py file, and there is no such file")
        self.palette = Palette()  # its blocks, and nothing else
        self.scenes: list[Path] = []  # those that its `build` loads
        self.problem: str | None = None  # why its `build` failed
        self._module = ModuleType(self.path.stem)
        self._known = set(sys.modules)  # those that are not its own, wherever they lie
        self._signatures: dict[Path, object] = {}

    def _own_modules(self) -> dict[str, Path]:
        """Return the files of the modules that it has brought in from its folder."""
        files = {
            name: Path(file)
            for name in sys.modules.keys() - self._known
            if isinstance(file := getattr(sys.modules[name], "__file__", None), str)
        }
        return {name: file for name, file in files.items() if self._is_own(file)}

    def _is_own(self, file: Path) -> bool:
        if not file.is_relative_to(self.path.parent) or file.suffix != ".py":
            return False
        parts = file.relative_to(self.path.parent).parts
        return parts[0] not in _ENGINE and "site-packages" not in parts

    def forget_modules(self) -> None:
        for name in self._own_modules():
            del sys.modules[name]
        with suppress(ValueError):
            sys.path.remove(str(self.path.parent))

    def has_changed(self) -> bool:
        """Return whether one of its files has changed since it was last read."""
        return any(signature(file) != seen for file, seen in self._signatures.items())

    def import_anew(self) -> ModuleType:
        """Run its file, and the modules of its folder that it imports. Raises AssetError."""
        self.forget_modules()
        sys.path.insert(0, str(self.path.parent))
        importlib.invalidate_caches()
        name = self.path.stem
        if name in self._known or name in sys.stdlib_module_names:
            name = f"_game_{name}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(self.path)
        try:
            with chdir(self.path.parent):
                exec(compile(self.path.read_bytes(), self.path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise AssetError(self.describe(error)) from error
        if not callable(getattr(module, "build", None)):
            raise AssetError(f"{self.path.name} has no function build(app), to set the game up")
        self._module = module
        return module

    def build(self, app: App) -> None:
        """Set the game up in an app, from its own folder. A trial never autosaves."""
        try:
            with chdir(self.path.parent):
                self._module.build(app)
        finally:
            app.autosave(None)

    def read(self) -> None:
        """Import it, and build it once in an app of its own to see what it adds."""
        files = {self.path, *self._signatures}
        self._signatures = {file: signature(file) for file in files}
        try:
            with apart_from_saves():
                self.import_anew()
                self._try_out()
        finally:
            for file in self._own_modules().values():
                self._signatures.setdefault(file, signature(file))

    def _try_out(self) -> None:
        self.scenes, self.problem = [], None
        colors = Colors(Palette())
        with App(headless=True, assets=self.path.parent) as app:
            first, additions = app.voxels, Additions(app.world)
            app.world.resources.add(SceneSource(lambda path: self._load(app, path)))
            try:
                self.build(app)
            except (Exception, SystemExit) as error:
                self.problem = f"{self.describe(error)} (any blocks that it adds later are missing)"
            additions.remove()  # or what it does on closing would be done
            for voxels in (first, app.voxels):
                copy_blocks(voxels.palette, colors)
        self.palette = colors.palette

    def _load(self, app: App, path: Path) -> Scene:
        """Load what there is of a scene, which may be about to be made or mended."""
        self.scenes.append(path)
        try:
            file = read_leniently(path)[0]
        except AssetError:
            file = SceneFile()
        scene = LiveScene(file)
        scene.build_voxels(app.voxels)
        scene.install(app, app.lighting)
        return Scene(scene)

    def describe(self, error: BaseException) -> str:
        """Return an error as one line, with the innermost place in the game's own files."""
        frames = traceback.extract_tb(error.__traceback__)
        places = [(Path(frame.filename), frame.lineno, frame.name) for frame in frames]
        text = str(error.args[0]) if isinstance(error, KeyError) and error.args else str(error)
        if isinstance(error, SyntaxError) and error.filename:
            places.append((Path(error.filename), error.lineno, "<module>"))
            text = error.msg
        place = self.path.name
        for file, line, function in places:
            if self._is_own(file):
                place = f"{file.relative_to(self.path.parent).as_posix()}, line {line}"
                place += "" if function.startswith("<") else f", in {function}"
                self._signatures.setdefault(file, signature(file))
        return f"{place}: {type(error).__name__}" + (f": {text}" if text else "")
