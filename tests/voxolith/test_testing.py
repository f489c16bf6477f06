"""The pytest plugin, run as a game's own test suite would run it."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import voxolith as vx
from tests.corpus import ROOT
from tests.drawing import look
from voxolith._pictures import FrameChecker

GAME = """
import os, pytest, voxolith as vx

@pytest.mark.voxolith(size=(64, 48), quality="low")
@pytest.mark.parametrize("height", [1, 3])
def test_wall(voxolith_app, assert_frame, height):
    assert voxolith_app.voxels.bounds() is None
    paint = voxolith_app.voxels.palette.add(os.environ.get("PAINT", "#aa4422"))
    voxolith_app.voxels.fill(vx.Box((0, 0, 0), (4, height, 1)), paint)
    voxolith_app.frame_all()
    assert_frame(voxolith_app.capture(), f"wall-{height}")
"""


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_a_game_stores_references_passes_and_fails(tmp_path, monkeypatch):
    (tmp_path / "test_game.py").write_text(GAME)
    missing = run_pytest(tmp_path)
    assert "2 failed" in missing.stdout
    assert "--voxolith-update" in missing.stdout
    assert run_pytest(tmp_path, "--voxolith-update", "-n", "2").returncode == 0
    assert Image.open(tmp_path / "frames" / "wall-3.png").size == (64, 48)
    assert "2 passed" in run_pytest(tmp_path).stdout
    assert not list((tmp_path / "frames" / "failed").iterdir())
    monkeypatch.setenv("PAINT", "#aa6622")
    assert "2 failed" in run_pytest(tmp_path).stdout
    written = {path.name for path in (tmp_path / "frames" / "failed").glob("wall-1*")}
    assert written == {f"wall-1-{kind}.png" for kind in ("expected", "actual", "difference")}


def test_it_costs_nothing_until_used(tmp_path):
    heavy = "{'numpy', 'numba', 'panda3d', 'tecs', 'PIL'}"
    check = f"assert 'voxolith.testing' in sys.modules and not {heavy} & set(sys.modules)"
    (tmp_path / "test_plain.py").write_text(f"import sys\ndef test(): {check}\n")
    assert "1 passed" in run_pytest(tmp_path).stdout


@pytest.fixture
def stored(voxolith_app, tmp_path):
    """A checker that holds a picture of a house, and that picture."""
    voxolith_app.voxels.stamp(vx.entity_from_vox(ROOT / "assets" / "house.vox"), (0, 0, 0))
    look(voxolith_app, (22, 24, 40), (0, 12, 0))
    frame = voxolith_app.capture()
    FrameChecker(tmp_path, update=True)(frame, "house")
    return FrameChecker(tmp_path, update=False), frame.color


def test_what_a_driver_changes_passes(stored, voxolith_app):
    check, color = stored
    noise = np.random.default_rng(0).integers(-3, 4, color.shape)
    check((color + noise).clip(0, 255).astype(np.uint8), "house")
    look(voxolith_app, (22.08, 24.05, 40), (0.08, 12.05, 0))  # a third of a pixel
    assert (voxolith_app.capture().color != color).any(axis=2).mean() > 0.05
    check(voxolith_app.capture(), "house")


@pytest.mark.parametrize("fault", ["one voxel", "darker", "size"])
def test_a_mistake_fails(stored, voxolith_app, fault):
    check, color = stored
    voxolith_app.voxels.set(18, 20, 5, 1)
    wrong = {
        "one voxel": voxolith_app.capture(),
        "darker": (color * 0.96).astype(np.uint8),
        "size": color[1:],
    }
    with pytest.raises(AssertionError, match="does not match"):
        check(wrong[fault], "house")


def test_bad_arguments(tmp_path):
    check, black = FrameChecker(tmp_path, update=True), np.zeros((4, 4, 3), np.uint8)
    with pytest.raises(ValueError, match="file name"):
        check(black, "../outside")
    with pytest.raises(TypeError, match="capture"):
        check(black.astype(float), "floats")
    assert not list(tmp_path.iterdir())


OTHER_DRIVER = """
import pathlib, runpy, sys, voxolith as vx
from voxolith._pictures import FrameChecker
with vx.App((200, 120), offscreen=True) as app:
    runpy.run_path("scenes/attachments.py")["build"](app)
    FrameChecker(pathlib.Path(sys.argv[1]), update=sys.argv[2] == "store")(app.capture(), "hero")
    print(app.base.win.get_gsg().driver_renderer)
"""


def test_a_reference_holds_on_another_rasteriser(tmp_path):
    """Mesa's softpipe shares no pixel code with llvmpipe or a GPU, and has no multisampling."""
    softpipe = {
        "GALLIUM_DRIVER": "softpipe",
        "LIBGL_ALWAYS_SOFTWARE": "1",
        "SOFTPIPE_DEBUG": "use_llvm",
    }
    for job, env in (("store", {}), ("compare", softpipe)):
        command = [sys.executable, "-c", OTHER_DRIVER, tmp_path, job]
        done = subprocess.run(
            command, cwd=ROOT, env=os.environ | env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
    if done.stdout != "softpipe\n":
        pytest.skip("Mesa's softpipe is not available")
