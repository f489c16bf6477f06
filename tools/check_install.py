"""Installs Voxolith as a user would, outside the checkout, and runs its commands.

    python tools/check_install.py          from a wheel built here
    python tools/check_install.py --git    from the last commit, by a git+file:// URL

The environment is made read-only first. Root ignores that, so root runs the commands without the
capability that lets it.
"""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

from dev import ROOT, python_in

PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]
WITHOUT_PRIVILEGE = []
if hasattr(os, "geteuid") and os.geteuid() == 0:
    _DROPS = ("--bounding-set=-dac_override", "--inh-caps=-dac_override")
    WITHOUT_PRIVILEGE = [shutil.which("setpriv"), *_DROPS]


def build_wheel(folder: Path) -> Path:
    """Build from a copy of the tracked files, so that nothing left in the checkout can help."""
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, check=True)
    for name in filter(None, listed.stdout.decode().split("\0")):
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "source" / name)
    command = [sys.executable, *PIP, "wheel", "--no-deps", "-w", folder, folder / "source"]
    subprocess.run(command, check=True)
    return next(folder.glob("*.whl"))


def set_writable(folder: Path, writable: bool) -> None:
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            mode = path.stat().st_mode
            path.chmod(mode | stat.S_IWUSR if writable else mode & ~0o222)


def try_commands(venv: Path, home: Path) -> None:
    env = {
        key: value for key, value in os.environ.items() if key not in ("DISPLAY", "NUMBA_CACHE_DIR")
    }
    env |= {"XDG_CACHE_HOME": str(home / "cache")}

    def run(
        program: str, *arguments: object, cwd: Path = home, may_say: tuple[str, ...] = ()
    ) -> str:
        command = [*WITHOUT_PRIVILEGE, python_in(venv).with_name(program), *map(str, arguments)]
        done = subprocess.run(
            command, cwd=cwd, env=env, capture_output=True, text=True, check=False
        )
        noise = [line for line in done.stderr.splitlines() if not line.startswith(may_say)]
        if done.returncode or noise:
            sys.exit(f"{program} {arguments} gave {done.returncode}:\n{done.stdout}{done.stderr}")
        print("ok:", program, *arguments)
        return done.stdout

    if run("python", "-c", "import os, sys; print(os.access(sys.prefix, os.W_OK))") != "False\n":
        sys.exit("The environment could not be made read-only.")
    shutil.copy(ROOT / "assets" / "house.vox", home)
    run("voxolith", "render", "house.vox", "-o", "house.png", may_say=("Compiling",))
    run("voxolith", "render", "house.vox", "-o", "house.png")  # so the kernels were cached
    said = run("voxolith", "view", may_say=("Compiling",))
    for picture in (home / "house.png", Path(said.split(" in ", 1)[1].strip())):
        if picture.stat().st_size < 50_000:
            sys.exit(f"{picture} is too plain to show a scene.")
    run("voxolith", "new", "game")
    run("pytest", "-q", cwd=home / "game")


def main(from_git: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        venv, home = folder / "venv", folder / "home"
        source = f"git+{ROOT.as_uri()}" if from_git else build_wheel(folder)
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([python_in(venv), *PIP, "install", source, "pytest"], check=True)
        home.mkdir()
        set_writable(venv, False)
        try:
            try_commands(venv, home)
        finally:
            set_writable(venv, True)


if __name__ == "__main__":
    main("--git" in sys.argv[1:])
