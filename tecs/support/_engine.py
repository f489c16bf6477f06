"""Tells the engine's own modules from a game's."""

import importlib
from collections.abc import Iterable

_packages = {"tecs"}
_optional = {"tecs.net"}  # folders with saved classes, which a game may not have imported


def add_engine_package(name: str, optional: Iterable[str] = ()) -> None:
    """Count a package that is built on tecs as part of the engine.

    Snapshots then find its classes by name alone, so that they may move between its modules.
    Its `optional` folders are imported when a snapshot holds a class of theirs.
    """
    _packages.add(name)
    _optional.update(optional)


def import_optional(modules: Iterable[object]) -> None:
    """Import the optional folders in which any of these lie. A file can name no other."""
    names = [f"{module}." for module in modules]
    for folder in sorted(_optional):
        if any(name.startswith(f"{folder}.") for name in names):
            importlib.import_module(folder)


def is_engine_module(module: str) -> bool:
    package, _, rest = module.partition(".")
    return bool(rest) and package in _packages
