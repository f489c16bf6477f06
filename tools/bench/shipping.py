"""A built game, moved and read-only, from its start to its first frame."""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tools.dev import ROOT
from voxolith import shipping
from voxolith.shipping._output import remove_tree

from ._harness import Row, at_most, race, show
from .startup import GAME


def rows() -> Iterator[Row]:
    for package in ("tecs", "voxolith"):
        compileall.compile_dir(ROOT / package, quiet=1)
    folder = Path(tempfile.mkdtemp())
    try:
        yield from _rows(folder)
    finally:
        remove_tree(folder)


def _rows(folder: Path) -> Iterator[Row]:
    project = folder / "game"
    (project / "assets").mkdir(parents=True)
    (project / "game.py").write_text(GAME)
    for name in ("house.vox", "hero.glb"):
        shutil.copy(ROOT / "assets" / name, project / "assets")
    start = time.perf_counter()
    built = shipping.build(project, folder / "out", say=lambda line: None)
    yield Row("voxolith build", show(time.perf_counter() - start))
    sizes = f"{built.size / 1e6:.0f} MB, {built.archive.stat().st_size / 1e6:.0f} MB packed"
    yield Row("the built folder", f"{sizes}; at most 330", built.size < 330e6)
    moved = built.folder.rename(folder / "moved")
    for path in (*moved.rglob("*"), moved):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & ~0o222)
    homes = {"TECS_USER_FOLDER": str(folder / "user"), "XDG_CACHE_HOME": str(folder / "cache")}

    def run(*command: object) -> str:
        options = {"cwd": project, "env": os.environ | homes, "capture_output": True, "text": True}
        return subprocess.run(list(map(str, command)), check=True, **options).stderr

    assert "Compiling" not in run(moved / "game")
    frozen, source = race(
        lambda: run(moved / "game"), lambda: run(sys.executable, "game.py"), rounds=5
    )
    yield at_most(
        "a built game to its first frame", frozen, "a warm start from source", source, 1.5
    )
