"""Runs the project's `game.py` as `python game.py` would in its folder."""

import builtins
import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

from ._layout import Build


def run_game(build: Build, name: str = "__main__") -> None:
    """The module stays in `sys.modules`, since a save at exit looks its classes up there."""
    entry = str(build.game / "game.py")
    for ending in ("exit", "quit"):  # `site` adds these, and a frozen program does not run it
        vars(builtins).setdefault(ending, sys.exit)
    os.chdir(build.game)
    sys.path.insert(0, str(build.game))
    module = sys.modules["__main__"] = sys.modules[name] = ModuleType(name)
    module.__file__ = entry
    module.__loader__ = loader = SourceFileLoader(name, entry)
    loader.exec_module(module)
