"""The survival template is whole as `voxolith new` writes it, and its own tests pass."""

import subprocess
import sys

import pytest

from voxolith.cli import main


def test_a_new_survival_game_passes_its_tests(tmp_path):
    pytest.importorskip("qh3")
    assert main(["new", str(tmp_path / "Wilds"), "--template", "survival"]) == 0
    assert 'NAME = "Wilds"' in (tmp_path / "Wilds/game.py").read_text()
    assert ",net]" in (tmp_path / "Wilds/requirements.txt").read_text()
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path / "Wilds", capture_output=True, text=True)
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout + done.stderr
