"""Tells the engine's own modules from a game's."""

_packages = {"tecs"}


def add_engine_package(name: str) -> None:
    """Count a package that is built on tecs as part of the engine.

    Snapshots then find its classes by name alone, so that they may move between its modules.
    """
    _packages.add(name)


def is_engine_module(module: str) -> bool:
    package, _, rest = module.partition(".")
    return bool(rest) and package in _packages
