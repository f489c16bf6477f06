"""Every file in scenes/ draws its stored picture. After a deliberate change: --voxolith-update."""

import runpy
import sys

import numpy as np
import pytest
from PIL import Image

import voxolith as vx
from tests.corpus import ROOT

HELP_TEXT = np.s_[24:66, :200]
SCENES = sorted(path for path in (ROOT / "scenes").iterdir() if path.suffix in (".py", ".toml"))


@pytest.mark.parametrize("path", SCENES, ids=lambda path: path.name)
def test_scene(voxolith_app, assert_frame, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if path.suffix == ".py":
        runpy.run_path(str(path))["build"](voxolith_app)
    else:
        vx.load_scene(voxolith_app, path)
    voxolith_app.world.update(0)
    voxolith_app.capture()  # waits for any terrain, so that the steps are the same on every run
    for _ in range(6):
        voxolith_app.world.update(1 / 30)
    frame = voxolith_app.capture()
    assert (frame.entity > 0).mean() > 0.05
    if path.name == "sandbox.py" and sys.platform != "linux":
        # On Linux, Pillow gets Panda3D's older FreeType, which sets small lines a pixel closer.
        stored = np.asarray(Image.open(ROOT / "tests/frames/sandbox.png").convert("RGB"))
        frame.color[HELP_TEXT] = stored[HELP_TEXT]
    assert_frame(frame, path.name.replace(".py", "").replace(".", "-"))
