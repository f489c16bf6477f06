"""Runs the tests on Windows' Python and Windows' wheels, under Wine.

    .venv/bin/python tools/test_on_windows.py [pytest arguments]
    .venv/bin/python tools/test_on_windows.py --python ARGUMENT...    run that Python instead
    .venv/bin/python tools/test_on_windows.py --run GAME.exe ARGUMENT...    or a game that it built

It needs Linux with `wine`, `xvfb` and Mesa, and micromamba, which gets Python from conda-forge.
Wine draws through the same OpenGL as Linux does, so this tries all of Windows but its drivers.
"""

import filecmp
import os
import shutil
import subprocess
import sys
from pathlib import Path

from dev import ROOT, Environment, every_extra, supported_pythons

FOLDER = Path(os.environ.get("VOXOLITH_WINDOWS_FOLDER") or ROOT / ".venv-windows")
PYTHON = FOLDER / "python"
_TOOLS = {
    "wine": "sudo apt-get install wine wine64",
    "xvfb-run": "sudo apt-get install xvfb xauth",
    "micromamba": "see https://mamba.readthedocs.io",
}
_TEST_PACKAGES = ("hypothesis", "midvoxio", "pytest", "pytest-xdist")
# mypy's parser needs bcryptprimitives.dll, which Wine 8 lacks.
_LEFT_OUT = "tests/tecs/ecs/test_components.py::test_mypy_knows_what_get_returns"
_PYTEST = ("-m", "pytest", "-p", "no:cacheprovider", "--deselect", _LEFT_OUT)


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def wine(*arguments: str, stop: str = "--kill") -> int:
    variables = {
        "WINEPREFIX": str(FOLDER / "prefix"),
        "WINEDEBUG": "-all",
        # Wine's C runtime lacks functions that NumPy calls, so take Microsoft's, which came with
        # Python. Wine's C++ streams overrun that one's buffers, so take Microsoft's of those too.
        # The rest would each open a dialog, and wait.
        "WINEDLLOVERRIDES": "ucrtbase,msvcp140=n,b;mscoree,mshtml,winedbg.exe=",
        "WINEPATH": ";".join(map(windows_path, (PYTHON, PYTHON / "Library" / "bin"))),
        "PYTHONPATH": windows_path(ROOT),
        "PYTHONPYCACHEPREFIX": windows_path(FOLDER / "bytecode"),
        "NUMBA_CACHE_DIR": windows_path(FOLDER / "kernels"),
    }
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1400x900x24 -nolisten tcp"]
    then_stop = f'wine "$@"; status=$?; wineserver {stop}; exit $status'
    command = [*screen, "sh", "-c", then_stop, "sh", *arguments]
    # Wine's console takes only pipes for standard streams, not files.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | variables, **pipes) as process:
        process.stdin.close()
        while data := process.stdout.read1():
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    return process.returncode


def set_up() -> None:
    version = supported_pythons()[0]
    if not PYTHON.exists():
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
        create += ["--platform", "win-64", "--prefix", str(PYTHON), f"python={version}"]
        subprocess.run(create, check=True)
    notes = Environment(FOLDER)
    notes.python = PYTHON / "python.exe"
    if not notes.has_noted("installed"):
        extras = ",".join(extra for extra in every_extra() if extra != "dev")
        install = [sys.executable, "-m", "uv", "pip", "install", "--quiet"]
        install += ["--python", sys.executable, "--python-version", version]
        install += ["--python-platform", "windows", "--target", str(PYTHON / "Lib/site-packages")]
        subprocess.run([*install, f".[{extras}]", *_TEST_PACKAGES], cwd=ROOT, check=True)
        wine("winecfg", "-v", "win10", stop="--wait")
        notes.note("installed")
    _install_c_runtime()


def _install_c_runtime() -> None:
    """Python finds Microsoft's beside itself, but a built game takes the system's."""
    native = PYTHON / "ucrtbase.dll"
    installed = FOLDER / "prefix/drive_c/windows/system32" / native.name
    if not (installed.exists() and filecmp.cmp(native, installed, shallow=False)):
        shutil.copyfile(native, installed.with_suffix(".new")).replace(installed)


def main(arguments: list[str]) -> int:
    for tool, advice in _TOOLS.items():
        if not shutil.which(tool):
            sys.exit(f"{tool} is missing: {advice}")
    set_up()
    python = windows_path(PYTHON / "python.exe")
    if arguments[:1] == ["--python"]:
        return wine(python, *arguments[1:])
    if arguments[:1] == ["--run"]:
        return wine(*arguments[1:])
    return wine(python, *_PYTEST, *(arguments or ["-n", "2"]))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
