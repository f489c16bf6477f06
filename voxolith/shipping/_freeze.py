"""Drives PyInstaller. Its spec file calls `freeze`, in a process of its own."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis

from ._hooks import folder_of, hook_dirs, panda_libraries
from ._output import CONTENTS

# What our dependencies import only for tools, tests or demonstrations.
_UNNEEDED = (
    *("tkinter", "_tkinter", "Pmw", "wx", "direct.tkpanels", "direct.dist"),
    *("setuptools", "pkg_resources", "distutils", "pytest", "_pytest", "hypothesis", "mypy"),
    *("IPython", "pygments", "rich", "readline", "curses", "pydoc_data", "numpy.f2py"),
    *(
        "PIL._avif",
        "PIL.AvifImagePlugin",
        "PIL.ImageQt",
        "numba.np.ufunc.tbbpool",
        "numba.np.ufunc.omppool",
    ),
)
# OpenSSL is left out of a game that imports none of these, and no package but ours.
_OPENSSL = ("ssl", "_ssl", "_hashlib")
_NEED_OPENSSL = {"ssl", "hashlib", "asyncio", "urllib", "http", "ftplib", "smtplib", "xmlrpc"}
_NETWORKING = ("tecs.net", "voxolith.net")
_OURS = {"tecs", "voxolith", "numpy", "numba", "panda3d", "direct", "PIL", "platformdirs"}
# Panda3D's larger plugins, and the files that call for them.
_PLUGINS = {
    "p3ffmpeg": (".mp3", ".m4a", ".aac", ".wma", ".aiff", ".mp4", ".webm", ".ogv", ".avi", ".mkv"),
    "p3assimp": (".obj", ".dae", ".fbx", ".stl", ".ply", ".3ds"),
}
# Every Linux desktop has these, and its graphics driver needs its own, often newer, copies.
_SYSTEM_LIBRARY = re.compile(
    r"lib(stdc\+\+|gcc_s|z|expat|X11|Xau|Xdmcp|Xext|xcb|bsd|md|GL|GLX|EGL|GLdispatch)\.so[.\d]*"
)
_WORTH_STRIPPING = 100_000  # bytes


def freeze(work: Path) -> None:
    """Follow `plan.json`, and list the files that were bundled in `bundled.json`."""
    plan = json.loads((work / "plan.json").read_text(encoding="utf-8"))
    wanted: list[str] = plan["imports"]
    plugins = tuple(name for name, kinds in _PLUGINS.items() if set(kinds) & set(plan["suffixes"]))
    found = Analysis(
        [str(work / "launch.py")],
        pathex=_checkouts(),
        binaries=panda_libraries(plugins),
        datas=_panda_data(wanted),
        hookspath=hook_dirs(),
        excludes=_left_out(wanted),
    )
    binaries = [entry for entry in found.binaries if not _is_system_library(entry[0])]
    program = EXE(
        PYZ(found.pure),
        found.scripts,
        [("X utf8", None, "OPTION")] if sys.platform != "win32" else [],
        exclude_binaries=True,
        name=plan["name"],
        console=sys.platform != "win32",
        icon=plan["icon"],
        contents_directory=CONTENTS,
        upx=False,
    )
    folder = Path(COLLECT(program, binaries, found.datas, name=plan["name"], upx=False).name)
    _strip(folder / CONTENTS)
    everything = (*found.pure, *binaries, *found.datas)
    sources = {source for _, source, kind in everything if source and kind != "SYMLINK"}
    (work / "bundled.json").write_text(json.dumps(sorted(sources)), encoding="utf-8")


def _checkouts() -> list[str]:
    """PyInstaller cannot follow an editable install by itself."""
    folders = {folder_of(package).parent for package in ("tecs", "voxolith")}
    return [str(folder) for folder in folders if not folder.name.endswith("-packages")]


def _is_wanted(module: str, imports: list[str]) -> bool:
    module = module.lstrip("_")
    return any(f"{name}.".startswith(f"{module}.") for name in imports)


def _left_out(imports: list[str]) -> list[str]:
    names = [name for name in _UNNEEDED if not _is_wanted(name, imports)]
    packages = {name.partition(".")[0] for name in imports}
    if any(_is_wanted(module, imports) for module in _NETWORKING):
        return names  # with OpenSSL, which qh3 imports
    names += _NETWORKING
    if packages <= _OURS | (sys.stdlib_module_names - _NEED_OPENSSL):
        names += _OPENSSL
    return names


def _panda_data(imports: list[str]) -> list[tuple[str, str]]:
    """A game that uses Panda3D itself may load its stock models and sounds."""
    if any(_is_wanted(package, imports) for package in ("direct", "panda3d")):
        return [(str(folder_of("panda3d") / "models"), "panda3d/models")]
    return []


def _is_system_library(target: str) -> bool:
    return sys.platform == "linux" and bool(_SYSTEM_LIBRARY.fullmatch(target))


def _strip(contents: Path) -> None:
    """Take the symbols out of large libraries. It breaks a few, so each is tried first."""
    if sys.platform != "linux" or not shutil.which("strip"):
        return
    for file in sorted(contents.rglob("*.so*")):
        if file.is_symlink() or not file.is_file() or file.stat().st_size < _WORTH_STRIPPING:
            continue
        lean = file.with_name("stripped.so")
        stripping = subprocess.run(["strip", "--strip-unneeded", "-o", lean, file])
        saved = 0 if stripping.returncode else file.stat().st_size - lean.stat().st_size
        if saved >= _WORTH_STRIPPING and _loads(lean):
            lean.replace(file)
        lean.unlink(missing_ok=True)


def _loads(library: Path) -> bool:
    code = "import ctypes, os, sys; ctypes.CDLL(sys.argv[1]); os._exit(0)"
    return not subprocess.run([sys.executable, "-IS", "-c", code, library]).returncode
