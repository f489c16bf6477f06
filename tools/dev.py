"""Set up, run, test and benchmark a checkout. Needs only the standard library.

python tools/dev.py setup            install every extra into .venv
python tools/dev.py view [FILE...]   open the viewer, or write a PNG if there is no display
python tools/dev.py test [ARG...]    run the tests; arguments go to pytest
python tools/dev.py bench [AREA...]  time the engine beside its peers
"""

import configparser
import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
# Peers that pin their own versions of NumPy or Panda3D, or change Panda3D's global settings.
PEER_VENV = ROOT / ".venv-peers"
PEERS = ["ursina", "xecs"]


def python_in(venv: Path) -> Path:
    return venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def setup_config() -> configparser.ConfigParser:
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg", encoding="utf-8")
    return config


def every_extra() -> list[str]:
    return list(setup_config()["options.extras_require"])


def supported_pythons() -> list[str]:
    """Return versions such as "3.11", the oldest first."""
    return re.findall(r"Python :: (\d+\.\d+)", setup_config()["metadata"]["classifiers"])


class Environment:
    """A virtual environment that notes what has been installed in it from this setup.cfg."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.python = folder, python_in(folder)
        self._digest = hashlib.sha256((ROOT / "setup.cfg").read_bytes() + bytes(ROOT)).hexdigest()

    def has_noted(self, note: str) -> bool:
        file = self.folder / note
        return self.python.exists() and file.exists() and file.read_text() == self._digest

    def note(self, note: str) -> None:
        (self.folder / note).write_text(self._digest)

    def install(self, parts: list[str], arguments: list[str]) -> bool:
        """Run pip, unless each of `parts` is there already. Returns whether they are now."""
        if all(self.has_noted(f"installed-{part}") for part in parts):
            return True
        print(f"Installing {', '.join(parts)} into {self.folder.name} ...", file=sys.stderr)
        if not self.python.exists():
            subprocess.run([sys.executable, "-m", "venv", self.folder], check=True)
        if not self.pip(arguments):
            return False
        for part in parts:
            self.note(f"installed-{part}")
        return True

    def pip(self, arguments: list[str]) -> bool:
        pip = [self.python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        return subprocess.call([*pip, "--prefer-binary", *arguments], cwd=ROOT) == 0


def install_project(venv: Environment, extras: list[str], *, retry: bool) -> list[str]:
    """Install the project with as many of the extras as will go. Returns the others.

    Without `retry`, an extra that has failed before is not tried again.
    """

    def install(chosen: list[str]) -> bool:
        target = f".[{','.join(chosen)}]" if chosen else "."
        # What users install is never compiled: that would take long, and then most likely fail.
        wheels = [] if "dev" in chosen else ["--only-binary", ":all:"]
        return venv.install(["project", *chosen], [*wheels, "--editable", target])

    left_out = [extra for extra in extras if not retry and venv.has_noted(f"failed-{extra}")]
    left_out = [extra for extra in left_out if not venv.has_noted(f"installed-{extra}")]
    wanted = [extra for extra in extras if extra not in left_out]
    if not install(wanted):
        if not install([]):
            sys.exit("Voxolith could not be installed. pip says why, above.")
        for extra in wanted:
            if not install([extra]):
                venv.note(f"failed-{extra}")
                left_out.append(extra)
    for extra in left_out:
        print(
            f"Going on without the {extra} extra, which could not be installed. "
            "`python tools/dev.py setup` tries again.",
            file=sys.stderr,
        )
    return left_out


def main(arguments: list[str]) -> int:
    running, supported = "{}.{}".format(*sys.version_info), supported_pythons()
    if running not in supported:
        sys.exit(
            f"Voxolith needs Python {supported[0]} to {supported[-1]}, for which Panda3D and "
            f"numba have wheels. This is {running}."
        )
    command, rest = (arguments[0], arguments[1:]) if arguments else ("", [])
    venv = Environment(VENV)
    if command == "view":
        install_project(venv, ["editor", "codecs"], retry=False)
        return subprocess.call([venv.python, "-m", "voxolith", "view", *rest])
    if command not in ("setup", "test", "bench"):
        print(__doc__)
        return 0 if command in ("-h", "--help") else 2
    left_out = install_project(venv, every_extra(), retry=command == "setup")
    if command == "setup":
        return 1 if left_out else 0
    if "dev" in left_out:
        sys.exit(f"`{command}` needs the dev extra.")
    if command == "test":
        arguments = rest or ["-n", "2", "--dist", "worksteal"]  # or one worker is left the tail
        return subprocess.call([venv.python, "-m", "pytest", *arguments], cwd=ROOT)
    if not Environment(PEER_VENV).install(PEERS, PEERS):
        sys.exit("The peers could not be installed. pip says why, above.")
    return subprocess.call([venv.python, "-m", "tools.bench", *rest], cwd=ROOT)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Set-up failed: {' '.join(map(str, error.cmd))}")
    except KeyboardInterrupt:
        sys.exit(130)
