"""`editor.run` with a game."""

from pathlib import Path

import pytest

from tests.editing import User, write_level
from voxolith import editor
from voxolith.editor.session import Session

pytest.importorskip("imgui_bundle")
pytestmark = pytest.mark.voxolith(size=(1280, 720), quality="low")

GAME = """\
from typing import Literal
import tecs
import voxolith as vx

@tecs.component(name="panels.Gate", frozen=True)
class Gate:
    opens: Literal["in", "out"] = "in"

def build(app):
    app.blocks.add("ore", color="#c08020")
    vx.load_scene(app, "{scene}")
    app.world.add_system(lambda dt: app.voxels.set(0, 9, 0, app.blocks["ore"]))
"""


@pytest.fixture
def start(voxolith_app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Session, "run", lambda session: None)
    write_level(tmp_path)
    made = []

    def run(scene):
        Path("game.py").write_text(GAME.format(scene=scene))
        editor.run(voxolith_app, game="game.py")
        (task,) = voxolith_app.base.task_mgr.getTasksNamed("editor")
        made.append(User(task.get_function().__self__))
        return made[0]

    yield run
    made[0].session.close()


def test_its_scene_components_blocks_and_systems_are_in_the_editor(start):
    user = start("level.toml")
    loose = user.session.ids[1]
    user.click(f"Outliner/{loose}", "Item/Add"), user.type("gate"), user.keys("enter")
    user.scroll_to("panels.Gate/opens", (1000, 130))
    user.click("panels.Gate/opens", "panels.Gate/opens=out")
    assert user.session.item(loose).values["components"] == {"panels.Gate": {"opens": "out"}}
    user.click("Blocks", "Blocks/ore", (0.5, 0, 3.5))
    assert user.app.voxels.get(0, 0, 3) in user.app.blocks["ore"]
    user.keys("f5")
    assert user.app.voxels.get(0, 9, 0)
    user.keys("escape")
    assert not user.app.voxels.get(0, 9, 0) and user.sees("panels.Gate/opens") and not user.errors()


def test_a_scene_that_it_lacks_is_offered_as_the_file_to_save(start):
    user = start("town.toml")
    assert user.session.ids == []
    user.keys("shift+k", "control+s"), user.click("Dialog/OK")
    assert "[[marker]]" in Path("town.toml").read_text()
