"""Plays scenes/sandbox.py: by injected input, and in a real window."""

import json
import runpy
import subprocess
import sys

import numpy as np
import pytest

import voxolith as vx
from tecs import Disabled, Transform3D
from tecs.gfx import ModelNode
from tests.corpus import ROOT

SANDBOX = ROOT / "scenes/sandbox.py"
AROUND = vx.Box((-40, -20, -40), (40, 44, 40))
pytestmark = pytest.mark.voxolith(size=(96, 54), quality="low")


class Game:
    def __init__(self, app):
        self.app, self.world, self.input = app, app.world, app.input
        runpy.run_path(str(SANDBOX))["build"](app)
        app.streamer.radius = 48
        app.streamer.settle()
        self.wait(2)

    def wait(self, steps):
        for _ in range(steps):
            self.world.update(1 / 60)

    def tap(self, name):
        self.input.tap(name)
        self.wait(1)

    def cells(self):
        self.app.streamer.load(AROUND)
        return self.app.voxels.read(AROUND)

    def feet(self):
        return self.world.get(self.world.by_key("player"), Transform3D).position


@pytest.fixture
def game(voxolith_app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Game(voxolith_app)


SECOND_PROCESS = """
import json, sys, numpy, tecs, voxolith as vx
from tests.test_sandbox import Game
with vx.App((96, 54), offscreen=True, quality="low") as app:
    game = Game(app)
    game.input.tap("f9")
    game.world.update(0)
    numpy.save("cells.npy", game.cells())
    walkers = game.world.gather(game.world.new_query(vx.Character), tecs.Transform3D).position
    print(json.dumps([sorted(walkers.tolist()), [role.id for role in app.voxels.palette.roles]]))
"""


def test_what_was_built_is_there_in_a_new_process(game, tmp_path, monkeypatch):
    start, untouched = game.feet(), game.cells()
    game.input.press("move_forward")
    game.wait(30)
    game.input.release("move_forward")
    game.input.move_pointer(0, 200)
    game.wait(20)
    assert game.feet()[2] < start[2] - 2
    game.tap("dig")
    assert game.cells()[game.cells() != untouched].tolist() == [0]
    game.input.move_pointer(300, 0)
    game.tap("2")
    game.tap("mouse3")
    dug_and_built = sorted(game.cells()[game.cells() != untouched].tolist())
    assert len(dug_and_built) == 2 and game.app.voxels.palette[dug_and_built[1]].id == "plank"
    assert [sound.path.name for sound in game.app.audio.sounds] == ["dig.wav", "build.wav"]
    game.input.move_pointer(900, -170)
    for name in ("6", "turn", "build", "view", "save"):
        game.tap(name)
    built = game.cells()
    assert (built != untouched).sum() > 200 and game.world.has(
        game.world.by_key("player"), ModelNode
    )
    walkers = game.world.gather(game.world.new_query(vx.Character), Transform3D).position

    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    done = subprocess.run([sys.executable, "-c", SECOND_PROCESS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    roles = [role.id for role in game.app.voxels.palette.roles]
    assert json.loads(done.stdout) == [sorted(walkers.tolist()), roles]
    assert np.array_equal(np.load(tmp_path / "cells.npy"), built)


def test_the_preview_covers_the_stamp_in_eight_orientations(game):
    untouched, ghost, seen = game.cells(), game.world.by_key("ghost"), set()
    game.input.move_pointer(1200, 40)
    game.tap("5")
    for _ in range(8):
        game.tap("turn")
        model = game.world.get(ghost, vx.VoxelInstance).entity.model
        matrix = game.world.get(ghost, Transform3D).matrix()
        middles = (np.argwhere(model.to_array()) + 0.5 - model.anchor) @ matrix[:3, :3].T
        previewed = np.zeros(AROUND.size, bool)
        previewed[*(np.floor(middles + matrix[:3, 3]).astype(int) - AROUND.lo).T] = True
        game.tap("build")
        assert np.array_equal(
            (game.cells() != untouched)[untouched == 0], previewed[untouched == 0]
        )
        game.tap("undo")
        assert np.array_equal(game.cells(), untouched)
        seen.add(previewed.tobytes())
    assert len(seen) == 8


def test_the_player_cannot_be_built_into_and_a_missing_save_is_only_a_note(game):
    untouched = game.cells()
    game.input.move_pointer(0, 1000)
    game.tap("build")
    assert game.world.has(game.world.by_key("ghost"), Disabled)
    game.tap("load")
    assert np.array_equal(game.cells(), untouched) and "note" in game.app.hud


IN_A_WINDOW = f"""
import runpy, voxolith as vx
with vx.App((240, 135), quality="low", title="Sandbox") as app:
    runpy.run_path({str(SANDBOX)!r})["build"](app)
    app.streamer.radius = 48
    app.capture()
    app.step()
    print(flush=True)
    app.run()
"""


def test_it_is_played_in_a_real_window(desktop, tmp_path):
    process = desktop.start(["-c", IN_A_WINDOW], cwd=tmp_path, stdout=subprocess.PIPE)
    assert process.stdout.readline()
    desktop.window("Sandbox")

    def bricks():
        red, green, _ = desktop.screenshot()[:135, :240].astype(int).transpose(2, 0, 1)
        return (red > green * 1.6).sum()

    def aim_and_build():
        desktop.xdotool("mousemove_relative", 0, 10, "click", 3)
        return bricks() > before + 1500

    before = bricks()
    desktop.wait_for(aim_and_build, "a brick")
    desktop.xdotool("key", "F5")
    assert desktop.wait_for((tmp_path / "sandbox.vxw").exists, "the save")
