"""Voxel light and the sky's options, in scene files, the editor's session and the command."""

import numpy as np
import pytest
from PIL import Image

import voxolith as vx
from tecs import AssetError
from tecs.gfx import Clouds, Lighting, Moon, PointLight3D, SpotLight3D, Stars
from tests.drawing import srgb
from voxolith.cli import main
from voxolith.editor.session import Session
from voxolith.scene._settings import lighting_values, lit

pytestmark = pytest.mark.voxolith(size=(48, 48), quality="low")
ROOM = """\
[world]
source = "room.vxw"

[camera]
position = [0, 4, 0.1]
target = [0, 0, 0]
"""
DARK = (0, 0, 0, 0)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """It holds a sealed white room."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    voxels = vx.BrickWorld()
    voxels.fill(vx.Box((-9, -1, -9), (9, 7, 9)), voxels.palette.add("#ffffff"))
    voxels.fill(vx.Box((-8, 0, -8), (8, 6, 8)), 0)
    vx.save_world("room.vxw", voxels)
    return tmp_path


@pytest.fixture
def scene(folder):
    def write(text):
        (folder / "a.toml").write_text(text)
        return folder / "a.toml"

    return write


def floor(app):
    return app.capture().color[24, 24].astype(int)


def test_a_scene_turns_voxel_light_on_with_its_floor(voxolith_app, scene):
    app = voxolith_app
    vx.load_scene(app, scene(ROOM))
    assert app.voxels.light is None and floor(app).min() > 150
    vx.load_scene(app, scene(ROOM + "[lighting]\nvoxel_light = true\nmin_light = 0.05"))
    assert tuple(app.voxels.light_at(0, 2, 0)) == DARK
    assert floor(app) == pytest.approx(srgb([0.05] * 3), abs=1.5)


def test_what_a_scene_leaves_out_stays_and_false_turns_it_off(voxolith_app, scene):
    app = voxolith_app
    app.voxels.enable_light()
    app.lighting.stars, app.lighting.moon = Stars(seed=3), Moon()
    vx.load_scene(app, scene(ROOM + "[lighting]\nmoon = false\nclouds = true"))
    assert (app.lighting.stars, app.lighting.moon) == (Stars(seed=3), None)
    assert app.lighting.clouds == Clouds() and app.voxels.light is not None
    vx.load_scene(app, scene("[lighting]\nvoxel_light = false"))
    assert app.voxels.light is None


def test_lights_may_be_occluded(voxolith_app, scene):
    text = '[[light]]\nname = "a"\n[[light]]\nname = "b"\ntype = "spot"\noccluded = true'
    items, world = vx.load_scene(voxolith_app, scene(text)), voxolith_app.world
    assert not world.get(items["a"], PointLight3D).occluded
    assert world.get(items["b"], SpotLight3D).occluded


@pytest.mark.parametrize(("line", "words"), [
    ('voxel_light = "on"', "line 2.*voxel_light: expected true or false"),
    ("voxel_lights = true", "did you mean 'voxel_light'"),
    ("min_light = -1", "min_light: expected a number from 0"),
    ("clouds = 0.5", r"clouds: expected true, false or a table such as \{cover = 0.6\}"),
    ("clouds = {cover = 50}", "line 2.*Clouds.cover must be from 0 to 1, not 50"),
    ("clouds = {coverage = 1}", "clouds has no such key; did you mean 'cover'"),
    ("clouds = {wind = [1, 0, 2]}", r"wind: expected 2 values such as \[6, 2\]"),
    ('moon = {phase = "full"}', "moon: phase: expected a number"),
    ("stars = {seed = -1}", "Stars.seed must be from 0"),
    ("[stars]", r"did you mean lighting.stars, under \[lighting\]"),
])  # fmt: skip
def test_a_mistake_is_named_and_changes_nothing(voxolith_app, scene, line, words):
    with pytest.raises(AssetError, match=words):
        vx.load_scene(voxolith_app, scene(f"[lighting]\n{line}\n"))
    assert voxolith_app.lighting == Lighting() and voxolith_app.voxels.light is None


def test_a_lighting_gives_the_table_that_gives_it_back():
    lighting = Lighting(stars=Stars(), moon=Moon(phase=0.25), min_light=0.5)
    values = lighting_values(lighting)
    assert values == {"min_light": 0.5, "stars": True, "moon": {"phase": 0.25}}
    assert lit(Lighting(), values) == lighting


def test_the_command_renders_it(scene):
    scene(ROOM + "[lighting]\nvoxel_light = true\nmin_light = 0.02")
    assert main(["render", "a.toml", "--size", "48x48", "--quality", "low", "-o", "a.png"]) == 0
    with Image.open("a.png") as image:
        assert np.asarray(image)[24, 24] == pytest.approx(srgb([0.02] * 3), abs=1.5)


def test_the_editor_switches_it_and_undoes_that(voxolith_app, scene):
    app, session = voxolith_app, Session(voxolith_app)
    session.open(path := scene(ROOM))
    before = app.capture().color
    session.switch_lighting("voxel_light", True)
    assert session.lighting["voxel_light"] and floor(app).max() < 20
    session.erase_voxels((0, 6, 0))
    assert app.voxels.light_at(0, 2, 0)[0] == 15
    session.undo()
    assert tuple(app.voxels.light_at(0, 2, 0)) == DARK
    session.undo()
    assert not session.dirty and np.array_equal(app.capture().color, before)
    session.redo()
    session.save()
    assert floor(app).max() < 20 and "voxel_light = true" in path.read_text()
    session.switch_lighting("voxel_light", False)
    session.save()
    assert path.read_text().strip() == ROOM.strip() and app.voxels.light is None


def test_another_scene_does_not_inherit_it_and_play_mode_puts_it_back(voxolith_app, scene):
    app, session = voxolith_app, Session(voxolith_app)
    session.open(scene(ROOM + "[lighting]\nvoxel_light = true\nstars = true"))
    session.play((0, 0, 0))
    app.voxels.disable_light()
    session.stop()
    assert app.voxels.light is not None
    session.open(scene(ROOM))
    assert app.voxels.light is None and app.lighting.stars is None


def test_switching_off_what_a_game_has_on_is_written_down(voxolith_app, folder):
    app = voxolith_app
    app.voxels.enable_light()
    app.lighting.moon = Moon()
    session = Session(app)
    session.switch_lighting("voxel_light", False)
    session.switch_lighting("moon", False)
    assert app.voxels.light is None and app.lighting.moon is None
    assert "voxel_light = false\nmoon = false" in session.save(folder / "b.toml").read_text()
    session.undo(), session.undo()
    assert app.voxels.light is not None and app.lighting.moon == Moon()
    with pytest.raises(ValueError, match="'fog' is no switch"):
        session.switch_lighting("fog", True)


@pytest.mark.parametrize(
    "clouds",
    [
        "clouds = true",
        "clouds = {cover = 0.9}",
        "clouds.cover = 0.9",
        "[lighting.clouds]\nseed = 2",
    ],
)
@pytest.mark.parametrize("new", [Clouds(), Clouds(cover=0.5, wind=(1, -2.5)), None, False])
def test_an_option_is_saved_however_it_was_written(voxolith_app, scene, clouds, new):
    app, session = voxolith_app, Session(voxolith_app)
    session.open(path := scene(f"[lighting]\nexposure = 2  # bright\n{clouds}\n"))
    session.set_lighting(clouds=new, moon=Moon(phase=0.25))
    session.save()
    session.open(path)
    assert (app.lighting.clouds, app.lighting.moon) == (new or None, Moon(phase=0.25))
    assert app.lighting.exposure == 2 and "# bright" in path.read_text()
