"""Works the editor offscreen as a person would: by the pointer and the keyboard alone."""

import contextlib
import shutil

import numpy as np
import pytest

import voxolith as vx
from tests.corpus import ROOT
from tests.drawing import look
from voxolith.editor import attach


class User:
    """A target is a widget's name, a pixel (x, y) or a point of the world (x, y, z)."""

    def __init__(self, editor):
        self.editor, self.app, self.session = editor, editor.app, editor.session
        self.wait(3)

    def wait(self, frames=1, dt=1 / 60):
        """Run frames without drawing them."""
        for _ in range(frames):
            self.editor.update(dt)
            self.app.world.update(dt)

    def sees(self, name):
        return name in self.editor.ui.places

    def find(self, target, across=0.5):
        if isinstance(target, str):
            assert self.sees(target), f"{target} is not among {sorted(self.editor.ui.places)}"
            left, top, right, bottom = self.editor.ui.places[target]
            units = np.array([left + (right - left) * across, (top + bottom) / 2])
            return units * self.editor.gui.zoom
        return self.app.world_to_screen([target])[0] if len(target) == 3 else np.array(target)

    def point(self, target, across=0.5):
        self.editor.gui.move(*map(float, self.find(target, across)))
        self.wait(dt=0.5)  # too long for a double click
        self.wait()

    @contextlib.contextmanager
    def holding(self, *names):
        for name in names:
            self.editor.gui.press(name)
        self.wait()
        yield
        for name in reversed(names):
            self.editor.gui.release(name)
        self.wait(3)

    def click(self, *targets, button="mouse1", across=0.5):
        for target in targets:
            self.point(target, across)
            self.keys(button)

    def drag(self, start, *through, button="mouse1"):
        pixels = [self.find(target) for target in through]
        self.point(start)
        with self.holding(button):
            for pixel in pixels:
                self.point(pixel)

    def keys(self, *chords):
        for chord in chords:
            with self.holding(*chord.split("+")):
                pass

    def type(self, text):
        self.editor.gui.type(text)
        self.wait(2)

    def fill(self, name, text, across=0.5):
        """Replace what a field holds, and press Enter."""
        self.click(name, across=across)
        self.keys("control+a")
        self.type(text)
        self.keys("enter")

    def scroll_to(self, name, over):
        """Turn the wheel over a pixel until a widget is well in view."""
        self.point(over)
        for _ in range(30):
            seen = self.sees(name)
            self.keys("wheel_down")
            if seen:
                return

    def errors(self):
        return [message.text for message in self.session.messages if message.error]


def on_ring(user, middle, degrees):
    """Return a point of the level ring, which is 95 pixels wide where it passes the pivot."""
    right = user.editor.navigator.view.axes[0]
    radius = 95 / np.linalg.norm(user.find(middle + right) - user.find(middle))
    angle = np.radians(degrees)
    return middle + radius * np.array([np.cos(angle), 0, -np.sin(angle)])


SCENE = """version = 1

# The author's note.
[[stamp]]
name = "block"
source = "block.vox"
origin = [-8, 0, 0]

[[instance]]
name = "loose"
source = "block.vox"
position = [6, 0, 0]

[[instance]]
name = "hero"
source = "hero.glb"
position = [0, 0, -10]
scale = 3
"""


def write_level(folder):
    """Write a scene of a stamp, a voxel instance and a glTF model. The block is 4 x 3 x 2."""
    cells = np.ones((4, 3, 2), np.uint8)
    cells[0, 2, 0] = 0
    model = vx.EntityModel.from_array(cells, [vx.Role("brick", (0.8, 0.2, 0.2))])
    (folder / "block.vox").write_bytes(vx.entity_to_vox(vx.Entity("block", "model", model)))
    shutil.copy(ROOT / "assets" / "hero.glb", folder)
    (folder / "level.toml").write_text(SCENE)
    return folder / "level.toml"


@pytest.fixture
def user(voxolith_app, tmp_path, monkeypatch, caplog):
    """Someone with that scene open, seen from the front and above."""
    pytest.importorskip("imgui_bundle")
    monkeypatch.chdir(tmp_path)
    editor = attach(voxolith_app)
    editor.session.open(write_level(tmp_path))
    editor.files.opened()
    look(voxolith_app, (4, 22, 34))
    editor.navigator.find_pivot()
    made = User(editor)
    made.block, made.loose, made.hero = editor.session.ids
    yield made
    assert not [record for record in caplog.get_records("call") if record.exc_info]
