"""Builds the starter game as its author would, and plays it as a friend would. It needs Linux.

    .venv/bin/python tools/check_build.py

The game is unpacked into a read-only folder with spaces and accents in its name, after the project
and its Python are gone. All that its environment holds is the display and an empty home.
"""

import io
import lzma
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from check_install import PIP, WITHOUT_PRIVILEGE, set_writable
from dev import ROOT, VENV, python_in

NAME = "Höhle 2"
MOST_BYTES = 330_000_000
# What the starter lacks: kernels, assets and bodies of its own, and a way to crash.
ADDITIONS = """
import sys
import numba, numpy
import voxolith as vx
from tecs import Transform3D
from tecs.gfx import ModelNode, models

@numba.njit(cache=True)
def total(values):
    return values.sum()

@numba.njit(cache=True)
def never_called():
    return 0

assert total(numpy.ones(3)) == 3
with vx.App(headless=True) as app:
    app.voxels.stamp(vx.entity_from_vox("assets/house.vox"), (0, 0, 0))
    app.world.spawn(ModelNode(models.load("assets/hero.glb"), "Walk"))
    app.world.spawn(vx.Collider.box(), vx.RigidBody(), Transform3D((0, 40, 0)))
    app.audio.play("assets/dig.wav")
    app.world.update(0.1)
if "--crash" in sys.argv:
    raise RuntimeError("on purpose")
if "--quit" in sys.argv:
    quit(3)
"""


def expect(condition: object, what: str, detail: object = "") -> None:
    if not condition:
        sys.exit(f"FAILED: {what}\n{detail}")
    print("ok:", what, flush=True)


def build(folder: Path) -> Path:
    """Return the archive, made with nothing but what the project's own requirements install."""
    project, python = folder / NAME, python_in(folder / "venv")
    subprocess.run([python_in(VENV), "-m", "voxolith", "new", project], check=True)
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([python, *PIP, "install", "-r", "requirements.txt"], cwd=project, check=True)
    (project / "assets").mkdir()
    for name in ("house.vox", "hero.glb", "dig.wav"):
        shutil.copy(ROOT / "assets" / name, project / "assets")
    (project / "additions.py").write_text(ADDITIONS)
    game = project / "game.py"
    game.write_text(game.read_text().replace("\nimport numpy", "\nimport additions\nimport numpy"))
    command = [python, "-m", "voxolith", "build", ".", "-o", "dist"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    expect(done.returncode == 0, "it builds", done.stderr)
    warnings = done.stderr.splitlines()
    is_only_warning = len(warnings) == 1 and "never_called in additions.py" in warnings[0]
    expect(is_only_warning, "it warns of the one kernel that it could not compile", done.stderr)
    return next((project / "dist").glob("*.tar.gz"))


@contextmanager
def desktop() -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(
        [*command, "-noreset"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def wait_for(condition: Callable[[], object], game: subprocess.Popen, what: str) -> None:
    end = time.monotonic() + 120
    while not (met := condition()) and game.poll() is None and time.monotonic() < end:
        time.sleep(0.2)
    if not met:
        game.kill()
    expect(met, what, "" if met else game.communicate()[1])


def play(program: Path, env: dict[str, str]) -> None:
    from PIL import ImageGrab, ImageStat

    def xdotool(*words: str) -> str:
        command = [shutil.which("xdotool"), *words]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False).stdout

    def ground() -> list[float]:
        """Return the mean colour around the middle of the window."""
        picture = ImageGrab.grab((540, 260, 740, 460), xdisplay=env["DISPLAY"])
        return ImageStat.Stat(picture.convert("RGB")).mean

    def shows_the_game() -> bool:
        return sum(ground()) > 200  # the bar of the warm-up is on a dark ground

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*WITHOUT_PRIVILEGE, program], env=env, cwd="/", **pipes) as game:
        wait_for(lambda: xdotool("search", "--onlyvisible", "--name", "."), game, "a window opens")
        window = xdotool("search", "--onlyvisible", "--name", ".").split()[-1]
        xdotool("windowmove", window, "0", "0", "windowfocus", window)
        wait_for(shows_the_game, game, "it draws")
        time.sleep(3)
        before = ground()
        xdotool("mousemove", "640", "360", "click", "1", "keydown", "w", "keydown", "space")
        wait_for(lambda: abs(sum(ground()) - sum(before)) > 10, game, "the player walks")
        game.send_signal(signal.SIGINT)
        said = "".join(game.communicate(timeout=120))
    expect(game.returncode == 130 and not said, "it stops without a word", said)


def check(archive: Path, folder: Path, source: Path) -> None:
    place, home = folder / "Mes jeux préférés", folder / "home"
    place.mkdir()
    home.mkdir()
    subprocess.run(["tar", "-xf", archive, "-C", place], check=True)
    shutil.rmtree(source)
    built = place / NAME
    size = sum(path.lstat().st_size for path in built.rglob("*") if not path.is_dir())
    expect(size < MOST_BYTES, f"{size / 1e6:.0f} MB is under {MOST_BYTES / 1e6:.0f}")
    licensed = {path.parent.name for path in built.glob("licenses/*/*")}
    expect({"python", "numpy", "numba", "llvmlite", "panda3d", "pillow"} <= licensed, "licences")
    set_writable(place, False)
    try:
        with desktop() as display:
            play(built / NAME, {"DISPLAY": display, "HOME": str(home)})
        expect(list(home.rglob("*.vxw")), "it saved the world in the player's home")
        (cache,) = home.glob(".cache/*/kernels/*")
        target = cache.name.partition("-")[2]
        shipped = built / "_internal" / "kernels" / f"{target}.zip.xz"
        with zipfile.ZipFile(io.BytesIO(lzma.decompress(shipped.read_bytes()))) as packed:
            names = {Path(name).name for name in packed.namelist()}
        added = {p.name for p in cache.rglob("*")} - names
        expect(not added, f"nothing was compiled, with the kernels for {target}", added)

        def run(argument: str) -> subprocess.CompletedProcess[str]:
            command = [*WITHOUT_PRIVILEGE, built / NAME, argument]
            env = {"HOME": str(home)}
            return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

        done = run("--doctor")
        expect(not done.returncode and not done.stderr, "--doctor", done.stdout + done.stderr)
        done = run("--quit")
        expect(done.returncode == 3 and not done.stderr, "quit() works", done.stderr)
        done = run("--crash")
        logs = [log.read_text() for log in home.rglob("crash-*.log")]
        expect(done.returncode == 1 and ["on purpose" in log for log in logs] == [True], "the log")
    finally:
        set_writable(place, True)


def main() -> None:
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as name:
        (source := Path(name, "source")).mkdir()
        check(build(source), Path(name), source)


if __name__ == "__main__":
    main()
