"""From a new process to its first captured frame, against the least that could be."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tools.dev import ROOT

from ._harness import Row, at_most, race, show

BARE = """
import numba, numpy
from panda3d.core import load_prc_file_data
load_prc_file_data("", "load-display p3headlessgl\\nwin-size 1280 720\\naudio-library-name null")
from direct.showbase.ShowBase import ShowBase

@numba.njit(cache=True)
def total(values):
    result = 0.0
    for value in values:
        result += value
    return result

assert total(numpy.ones(4)) == 4
base = ShowBase(windowType="offscreen")
base.graphics_engine.render_frame()
base.win.get_screenshot()
"""
GAME = """
import voxolith as vx
from tecs import Transform3D
from tecs.gfx import ModelNode, models

app = vx.App(offscreen=True)
app.voxels.fill(vx.Box((-32, -1, -32), (32, 0, 32)), app.voxels.palette.add("#6a9f4b"))
app.voxels.stamp(vx.entity_from_vox("assets/house.vox"), (0, 0, 0), orientation=1)
app.world.spawn(ModelNode(models.load("assets/hero.glb"), "Walk"), Transform3D((16, 0, 16)))
app.frame_all()
assert len(set(app.capture().entity.ravel()[::97])) == 3
"""
WARMED = GAME.replace("app.frame_all()", "app.warm_up()\napp.frame_all()")


def _run(*arguments: object, **env: str) -> str:
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | env, capture_output=True, text=True, check=True
    )
    return done.stderr


def rows() -> Iterator[Row]:
    for package in ("tecs", "voxolith"):  # as pip does, and has done for the peers
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "bare.py")).write_text(BARE)
        warm, warmed, bare, helped = race(
            lambda: _run("-c", GAME),
            lambda: _run("-c", WARMED),
            lambda: _run(script),
            lambda: _run("-m", "voxolith", "--help"),
            rounds=5,
        )
        start = time.perf_counter()
        said = _run("-c", GAME, NUMBA_CACHE_DIR=folder, MESA_SHADER_CACHE_DIR=folder)
        first = time.perf_counter() - start
        start = time.perf_counter()
        empty = str(Path(folder, "empty"))
        _run("-c", WARMED, NUMBA_CACHE_DIR=empty, MESA_SHADER_CACHE_DIR=empty)
        first_warmed = time.perf_counter() - start
    assert said.startswith("Compiling"), said
    yield at_most(
        "warm start to a frame of voxels and an animated model",
        warm,
        "a kernel and a ShowBase",
        bare,
        2.5,
    )
    yield at_most("the same with warm_up", warmed, "without it", warm, 2)
    yield at_most("first start ever", first, "the same", bare, 20)
    yield Row("first start ever, with warm_up", show(first_warmed))
    yield Row("voxolith --help", show(helped))
