"""Checks that all a user installs has wheels, for each supported system and Python.

    .venv/bin/python tools/check_wheels.py

uv resolves the project and each extra as it would on that system, and may build nothing.
"""

import os
import subprocess
import sys
from typing import NamedTuple

from dev import every_extra, setup_config, supported_pythons


class System(NamedTuple):
    name: str
    platform: str  # as uv calls it
    newest_python: str = ""  # if not the project's newest
    lacks: tuple[str, ...] = ()  # packages that a marker in setup.cfg leaves out there


# The table in docs/installing.md says the same.
SYSTEMS = (
    System("Linux on x86-64", "x86_64-manylinux_2_28"),
    System("Linux on ARM64", "aarch64-manylinux_2_28", lacks=("opengl-basisu",)),
    System("Windows on x86-64", "x86_64-pc-windows-msvc"),
    System("macOS on Apple silicon", "aarch64-apple-darwin"),
    System("macOS on Intel", "x86_64-apple-darwin", "3.13", lacks=("imgui-bundle",)),
)
MACOS = "14.0"
FOR_WINDOWS = {"pyperclip"}  # other systems reach the clipboard without it


def requirements() -> list[str]:
    config = setup_config()
    extras = [config["options.extras_require"][name] for name in every_extra() if name != "dev"]
    lines = "\n".join([config["options"]["install_requires"], *extras]).splitlines()
    return [line for line in lines if line]


def fault(wanted: list[str], system: System, python: str) -> str | None:
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--no-header"]
    command += ["--python-platform", system.platform, "--python-version", python]
    command += ["--python", sys.executable, "--only-binary", ":all:"]
    done = subprocess.run(
        command,
        input="\n".join(wanted),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": MACOS},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        return done.stderr.strip()
    chosen = {line.partition("==")[0] for line in done.stdout.splitlines()}
    names = {line.partition(">")[0].lower() for line in wanted if ">" in line}
    if "windows" not in system.platform:
        names -= FOR_WINDOWS
    if absent := sorted(names - chosen - set(system.lacks)):
        return f"a marker leaves out {', '.join(absent)}"
    return None


def main(more: list[str]) -> int:
    failed = False
    for system in SYSTEMS:
        pythons = supported_pythons()
        if system.newest_python:
            pythons = pythons[: pythons.index(system.newest_python) + 1]
        faults = {python: fault(requirements() + more, system, python) for python in pythons}
        for python, text in faults.items():
            if text:
                failed = True
                print(f"FAILED: {system.name}, Python {python}: {text}")
        if not any(faults.values()):
            print(f"ok: {system.name}, Python {pythons[0]} to {pythons[-1]}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))  # arguments are further requirements, to try before adding one
