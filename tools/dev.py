"""Set up, run, test and benchmark a checkout. Needs only the standard library.

python tools/dev.py setup            install every extra into .venv
python tools/dev.py view [FILE...]   open the viewer, or write a PNG if there is no display
python tools/dev.py test [ARG...]    run the tests; arguments go to pytest
python tools/dev.py bench [AREA...]  time the engine beside its peers
"""

import configparser
import hashlib
import os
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


def install(venv: Path, requirements: list[str], parts: list[str]) -> None:
    """Create `venv` and run pip, unless each of `parts` was installed from this setup.cfg."""
    digest = hashlib.sha256((ROOT / "setup.cfg").read_bytes() + bytes(ROOT)).hexdigest()
    stamps = [venv / f"installed-{part}" for part in parts]
    python = python_in(venv)
    if python.exists() and all(s.exists() and s.read_text() == digest for s in stamps):
        return
    print(f"Installing into {venv.name} ...", file=sys.stderr, flush=True)
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, *requirements], check=True, cwd=ROOT)
    for stamp in stamps:
        stamp.write_text(digest)


def install_project(extras: list[str]) -> None:
    target = f".[{','.join(extras)}]" if extras else "."
    install(VENV, ["--editable", target], ["project", *extras])


def every_extra() -> list[str]:
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg", encoding="utf-8")
    return list(config["options.extras_require"])


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script runs before anything is checked)
        sys.exit("Voxolith needs Python 3.11 or later.")
    command, rest = (arguments[0], arguments[1:]) if arguments else ("", [])
    python = python_in(VENV)
    if command == "view":
        install_project([extra for extra in every_extra() if extra != "dev"])
        return subprocess.call([python, "-m", "voxolith", "view", *rest])
    if command not in ("setup", "test", "bench"):
        print(__doc__)
        return 0 if command in ("-h", "--help") else 2
    install_project(every_extra())
    if command == "test":
        return subprocess.call([python, "-m", "pytest", *(rest or ["-n", "2"])], cwd=ROOT)
    if command == "bench":
        install(PEER_VENV, PEERS, PEERS)
        return subprocess.call([python, "-m", "tools.bench", *rest], cwd=ROOT)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Set-up failed: {' '.join(map(str, error.cmd))}")
    except KeyboardInterrupt:
        sys.exit(130)
