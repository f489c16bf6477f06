"""`voxolith new` writes a game that passes its own test, and the tutorial is that game."""

import subprocess
import sys
import zipfile

import pytest

from tests.corpus import ROOT
from tests.test_docs import blocks
from voxolith.commands._new_project import create


def test_the_new_game_passes_its_test(tmp_path):
    create(folder := tmp_path / "games" / "Château 2")
    assert (folder / "README.md").read_text(encoding="utf-8").startswith("# Château 2\n")
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr


def test_the_tutorial_builds_the_same_game(tmp_path):
    create(tmp_path)
    *steps, test = blocks(ROOT / "docs/tutorial.md")
    assert (tmp_path / "game.py").read_text() == "\n\n".join(steps)
    assert (tmp_path / "test_game.py").read_text().endswith(test)


def test_the_project_carries_the_engine_and_a_workflow_for_each_system(tmp_path):
    create(tmp_path)
    (wheel,) = (tmp_path / "vendor").iterdir()
    assert f"./vendor/{wheel.name}[build," in (tmp_path / "requirements.txt").read_text()
    with zipfile.ZipFile(wheel) as packed:
        shader = "tecs/panda/shaders/mesh.glsl"
        assert packed.read(shader) == (ROOT / shader).read_bytes()
        assert not [name for name in packed.namelist() if "__pycache__" in name]
    workflow = (tmp_path / ".github/workflows/build.yml").read_text()
    assert all(word in workflow for word in ("ubuntu", "windows", "macos", "voxolith build"))
    assert "{{python}}" not in workflow


def test_nothing_is_overwritten(tmp_path):
    (mine := tmp_path / "game.py").write_text("mine")
    for path in (tmp_path, mine):
        with pytest.raises(FileExistsError, match="already exists"):
            create(path)
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"
