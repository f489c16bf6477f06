"""`voxolith new` writes a game that passes its own test, and the tutorial is that game."""

import runpy
import subprocess
import sys
import zipfile
from fnmatch import fnmatch

import pytest

import voxolith as vx
from tecs import Time, Transform3D
from tests.corpus import ROOT
from tests.test_docs import blocks
from voxolith.commands._new_project import create


def test_the_new_game_passes_its_test(tmp_path):
    create(folder := tmp_path / "games" / "Château 2")
    assert (folder / "README.md").read_text(encoding="utf-8").startswith("# Château 2\n")
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr


def test_git_takes_a_world_that_is_a_level(tmp_path):
    create(tmp_path)
    ignored = (tmp_path / ".gitignore").read_text().split()
    assert not any(fnmatch("level.vxw", pattern) for pattern in ignored)
    assert any(fnmatch("level.vxw-journal", pattern) for pattern in ignored)


def test_the_tutorial_builds_the_same_game(tmp_path):
    create(folder := tmp_path / "mygame")
    *steps, test = blocks(ROOT / "docs/tutorial.md")
    assert (folder / "game.py").read_text() == "\n\n".join(steps)
    assert (folder / "test_game.py").read_text().endswith(test)


def test_the_player_builds_from_the_hotbar_and_pauses(tmp_path):
    create(tmp_path)
    game = runpy.run_path(str(tmp_path / "game.py"))
    with vx.App(headless=True) as app:
        blocks = game["add_blocks"](app)
        app.voxels.fill(vx.Box((-8, -1, -8), (8, 0, 8)), sand := app.voxels.palette.add("#dc9"))
        game["add_building"](app, blocks[0])
        game["add_hotbar"](app, blocks)
        game["add_player"](app, 0)
        game["add_menu"](app, tmp_path)

        def play(*controls, aim=(0.5, 0, -2.5)):
            for control in controls:
                app.step()
                app.world.get_mut(app.camera, Transform3D).look_at(aim)
                app.input.tap(control)
                app.step()

        play("raw-4", "wheel_down", "wheel_down", "build")
        assert app.voxels.get(0, 0, -3) == app.blocks["stairs"](facing="-z")
        play("pick", "build", aim=(3.5, 0, 0.5))
        assert app.voxels.get(3, 0, 0) == sand

        play("escape")
        assert app.world.resources[Time].scale == 0 and not app.input.pointer_captured
        app.ui.click("Resume")
        app.step()
        assert app.world.resources[Time].scale == 1 and app.input.pointer_captured


def test_the_game_keeps_its_world_through_an_update_and_a_move(tmp_path, monkeypatch):
    (saves := tmp_path / "saves").mkdir()
    create(folder := tmp_path / "mygame")
    open_app, asked, seen = vx.App.__init__, [], []
    monkeypatch.setattr(vx, "user_folder", lambda name: asked.append(name) or saves)
    monkeypatch.setattr(vx.App, "__init__", lambda app, **o: open_app(app, headless=True, **o))
    monkeypatch.setattr(vx.App, "warm_up", lambda app: None)

    def play(app):
        palette, world = app.voxels.palette, app.world
        [hand] = [kind for kind in world.components_of(app.camera) if kind.__name__ == "Hand"]
        holding = world.get(app.camera, hand).holding
        if not seen:
            app.voxels.set(0, 90, 0, holding)
        built = app.voxels.read(vx.Box((0, 90, 0), (1, 91, 1)), load=True).item()
        seen.append((holding, app.blocks[built].name, palette[built].color))
        raise KeyboardInterrupt

    def start(folder):
        with pytest.raises(KeyboardInterrupt):
            runpy.run_path(str(folder / "game.py"), run_name="__main__")

    monkeypatch.setattr(vx.App, "run", play)
    start(folder)
    text = (folder / "game.py").read_text().replace("#b5533c", "#ff0000")
    added = "    app.voxels.palette.add(vx.Role('lava', '#f80'))\n    stick = "
    (folder / "game.py").write_text(text.replace("    stick = ", added))
    start(folder.rename(tmp_path / "elsewhere"))
    assert seen[1] == (seen[0][0] + 1, "brick", (1, 0, 0))
    assert asked == ["mygame"] * 2 and [path.name for path in saves.iterdir()] == ["world.vxw"]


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
