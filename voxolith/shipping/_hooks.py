"""What PyInstaller cannot find by itself: lazy imports, shaders and Panda3D's plugins.

The files in `hooks/` hand it these. It finds them through an entry point, so they also serve a
build that is made with PyInstaller directly.
"""

import importlib.util
from pathlib import Path

# A game that imports one of these gets it all the same.
_TOOLS = ("__main__", "_pictures", "cli", "commands", "editor", "shipping", "testing")
_ON_REQUEST = ("net",)  # it has a hook of its own
# Panda3D loads these by name while it runs.
DISPLAY_AND_SOUND = ("pandagl", "p3headlessgl", "p3openal_audio", "pandaegg")
_LIBRARY_SUFFIXES = (".so", ".dll", ".dylib")


def hook_dirs() -> list[str]:
    return [str(Path(__file__).with_name("hooks"))]


def folder_of(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise ValueError(f"The package {package} is not installed")
    return Path(spec.origin).parent


def _files_of(package: str, left_out: tuple[str, ...] = _TOOLS + _ON_REQUEST) -> list[Path]:
    """Return the files that a game may need, from the folder that holds the package."""
    folder = folder_of(package)
    files = [path.relative_to(folder.parent) for path in folder.rglob("*") if path.is_file()]
    return [
        file
        for file in sorted(files)
        if "__pycache__" not in file.parts and Path(file.parts[1]).stem not in left_out
    ]


def modules_of(package: str) -> list[str]:
    return _module_names(_files_of(package))


def net_modules_of(package: str) -> list[str]:
    return _module_names([file for file in _files_of(package, ()) if file.parts[1] == "net"])


def _module_names(files: list[Path]) -> list[str]:
    modules = [file.with_suffix("").parts for file in files if file.suffix == ".py"]
    return [".".join(parts).removesuffix(".__init__") for parts in modules]


def data_of(package: str) -> list[tuple[str, str]]:
    above = folder_of(package).parent
    return [(str(above / f), str(f.parent)) for f in _files_of(package) if f.suffix != ".py"]


def panda_libraries(names: tuple[str, ...]) -> list[tuple[str, str]]:
    """Return those of Panda3D's plugins that this system has."""
    folder = folder_of("panda3d")
    files = [folder / f"lib{name}{suffix}" for name in names for suffix in _LIBRARY_SUFFIXES]
    return [(str(file), "panda3d") for file in files if file.exists()]


def installed(*packages: str) -> list[str]:
    return [name for name in packages if importlib.util.find_spec(name) is not None]
