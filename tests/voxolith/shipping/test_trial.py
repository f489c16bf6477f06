"""What a build learns from running the game, here from source and with no kernels compiled."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tecs.support import default_font
from tests.corpus import ROOT
from voxolith.shipping._sources import ASSET_SUFFIXES
from voxolith.shipping._trials import _describe_stop, run_trials

TRY = """
import sys
from pathlib import Path
from voxolith.launcher import _trial
from voxolith.launcher._layout import Build
_trial._compile_engine = _trial._can_draw = _trial.point_numba_at = lambda *arguments: False
root, report, *suffixes = sys.argv[1:]
_trial.Trial(Build(Path(root), "game", "1", Path(root)), "generic", report, suffixes).run()
"""
READER = """
from pathlib import Path
import tecs
from tecs.gfx import models
from tecs.ui import Theme
from tecs.ui._typeface import font_file

with tecs.App() as app:
    for folder in (Path.cwd(), Path.cwd().parent):
        app.audio.play(folder / "a.wav")
        font_file(Theme(fonts=[folder / "a.ttf"]).fonts[0], 12)
        models.new_shader_material(name="a", surface=folder / "a.glsl")
"""


def try_out(folder, game):
    (folder / "game.py").write_text(game)
    report = folder / "report.json"
    command = [sys.executable, "-c", TRY, folder, report, *ASSET_SUFFIXES]
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=100), report


def test_sounds_fonts_and_shaders_from_outside_the_project_are_missing(tmp_path):
    (game := tmp_path / "game").mkdir()
    for folder in (game, tmp_path):
        shutil.copy(ROOT / "assets" / "dig.wav", folder / "a.wav")
        shutil.copy(default_font(12).path, folder / "a.ttf")
        (folder / "a.glsl").write_text("void surface(inout Surface s) {}")
    found = json.loads(try_out(game, READER)[1].read_text())
    missing = {line.partition(" is outside")[0] for line in found["missing"]}
    assert missing == {str(tmp_path.resolve() / name) for name in ("a.wav", "a.ttf", "a.glsl")}
    assert not found["warnings"]


def test_a_native_crash_is_told_with_its_place(tmp_path):
    done, _ = try_out(tmp_path, "import os\nos.abort()")
    assert 'game.py", line 2' in _describe_stop(done.returncode, done.stderr)
    assert _describe_stop(0xC0000005, "").endswith("0xC0000005: it printed nothing")


def test_what_a_trial_prints_is_told_and_kept_out_of_the_work_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "none")  # Python stands in for a game that cannot start
    with pytest.raises(ValueError, match=r"status 1: .*PYTHONHASHSEED"):
        run_trials(Path(sys.executable), tmp_path)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
