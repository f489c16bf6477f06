"""The report. It names no user and no folder, so that it can be sent as it is."""

import importlib
import importlib.util
import os
import platform
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

import numpy as np

from tecs import GraphicsError
from tecs.gfx import Frame

from ..app import App
from ._passes import CHECKS, Check
from ._sheet import SIZE, Sheet

_PACKAGES = {
    "voxolith": "voxolith",
    "panda3d": "panda3d",
    "numpy": "numpy",
    "numba": "numba",
    "llvmlite": "llvmlite",
    "pillow": "PIL",
    "imgui-bundle": "imgui_bundle",
    "DracoPy": "DracoPy",
    "meshopt": "meshopt",
    "opengl-basisu": "opengl_basisu",
    "pyinstaller": "PyInstaller",
}
_COLUMNS = 5

Say = Callable[[str], object]


def report(say: Say, picture: Path | None = None) -> bool:
    """Say the report a line at a time, so that a crash in the driver leaves what came before it.

    Returns whether all is well. `picture` gets what each check drew.
    """
    say(f"System: {platform.platform()}, {platform.machine()}, {os.cpu_count()} cores")
    say(f"Python: {platform.python_version()}")
    say("Packages: " + ", ".join(f"{name} {_version(name)}" for name in _PACKAGES))
    say(f"Kernels: compiled for {_kernel_target()}")
    try:
        passed = _report_driver(say)
    except GraphicsError as error:
        say(f"FAILED  driver: {error}")
        return False
    frames: list[Frame] = []
    for check in CHECKS:
        passed &= _run(check, say, frames)
    if picture is not None:
        _save(frames, picture)
        say(f"Wrote {picture}")
    say("All is well." if passed else "Something is wrong.")
    return passed


def _version(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        if importlib.util.find_spec(_PACKAGES[name]) is None:
            return "absent"
        return getattr(importlib.import_module(_PACKAGES[name]), "__version__", "bundled")


def _kernel_target() -> str:
    from llvmlite import binding

    return os.environ.get("NUMBA_CPU_NAME") or str(binding.get_host_cpu_name())


def _report_driver(say: Say) -> bool:
    from tecs import panda

    with App(SIZE, offscreen=True, quality="low") as app:
        app.step()
        say(f"Driver: {panda.describe(app.base.win)}, from {app.base.win.get_gsg().driver_vendor}")
        limits = panda.read_limits()
    say("Limits: " + ", ".join(f"{limit.name} {value}" for limit, value in limits.items()))
    too_low = [limit for limit, value in limits.items() if value < limit.needed]
    for limit in too_low:
        say(f"FAILED  {limit.name}: {limit.needed} are needed")
    return not too_low


def _run(check: Check, say: Say, frames: list[Frame]) -> bool:
    name = check.__name__.replace("_", " ")
    sheet = Sheet()
    try:
        with sheet:
            check(sheet)
    except Exception as error:
        sheet.faults.append(f"{type(error).__name__}: {error}")
    frames += sheet.frames[-1:]
    say(f"FAILED  {name}: {'; '.join(sheet.faults)}" if sheet.faults else f"ok      {name}")
    return not sheet.faults


def _save(frames: list[Frame], picture: Path) -> None:
    from PIL import Image

    width, height = SIZE
    rows = max(-(-len(frames) // _COLUMNS), 1)
    pixels = np.zeros((rows * height, _COLUMNS * width, 3), np.uint8)
    for index, frame in enumerate(frames):
        row, column = divmod(index, _COLUMNS)
        pixels[row * height : (row + 1) * height, column * width : (column + 1) * width] = (
            frame.color
        )
    picture.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(picture)
