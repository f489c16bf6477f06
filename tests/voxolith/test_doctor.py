"""`voxolith doctor` passes on a good driver, and tells of a bad one."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tecs.panda import _shadows
from tests.corpus import ROOT
from voxolith.cli import main
from voxolith.doctor import _passes, _report


def test_every_pass_is_drawn_and_the_driver_is_named(tmp_path, capsys):
    assert main(["doctor", "-o", str(tmp_path / "sheet.png")]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert sum(line.startswith("ok ") for line in lines) == len(_passes.CHECKS)
    assert any(line.startswith("Driver: OpenGL ") for line in lines)
    assert np.asarray(Image.open(tmp_path / "sheet.png"))[64, 64].tolist() == [0, 255, 0]


def test_a_pass_that_draws_wrongly_fails(monkeypatch, capsys):
    monkeypatch.setattr(_report, "CHECKS", (_passes.sun_and_shadows, _passes.overlay))
    monkeypatch.setattr(_shadows.Shadows, "fit", lambda *arguments: None)
    assert main(["doctor"]) == 1
    said = capsys.readouterr().out
    assert "FAILED  sun and shadows: the colour at (0, 0, 0)" in said and "ok      overlay" in said


def test_a_picture_that_cannot_be_written_is_refused_before_the_test(tmp_path, capsys):
    assert main(["doctor", "-o", str(tmp_path / "report.txt")]) == 1
    said = capsys.readouterr()
    assert not said.out and "must end in .png" in said.err


@pytest.mark.skipif(sys.platform != "linux", reason="it asks Mesa to seem old")
def test_an_old_driver_is_named_with_its_version():
    command = [sys.executable, "-m", "voxolith", "doctor"]
    env = os.environ | {"MESA_GL_VERSION_OVERRIDE": "2.1", "LIBGL_ALWAYS_SOFTWARE": "1"}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 1 and "numba " in done.stdout
    assert "OpenGL 3.3 is needed, and the driver has only OpenGL 2.1" in done.stdout
