import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tecs
import voxolith as vx
from tecs.gfx import ModelNode
from tests.corpus import ROOT
from tests.editing import User
from voxolith.editor import attach

pytestmark = pytest.mark.voxolith(size=(1280, 720), quality="low")
INSPECTOR = (1000, 130)


@tecs.component
class Guard:
    reach: float = 2.0
    lives: int = 3
    awake: bool = False
    post: tecs.Vec3 = (0, 0, 0)


@tecs.component(frozen=True)
class Orders:
    route: tuple[str, ...] = ()
    call: str = ""


def test_outliner_selects_searches_and_deletes(user):
    user.click(f"Outliner/{user.block}")
    with user.holding("shift"):
        user.click(f"Outliner/{user.hero}")
    assert set(user.session.selection) == set(user.session.ids)
    user.fill("Outliner/Search", "OOS")
    assert [user.sees(f"Outliner/{id}") for id in user.session.ids] == [False, True, False]
    user.keys("escape")
    user.click(f"Outliner/{user.loose}", button="mouse3")
    user.click("Outliner/Delete")
    assert user.session.ids == [user.block, user.hero]


def test_a_frame_visits_only_the_items_in_view(user, monkeypatch):
    with user.session.step("Fill"):
        last = [user.session.add_instance("block.vox", (x, 0, 30)) for x in range(300)][-1]
    user.session.select(last)
    user.wait(3)
    assert user.sees(f"Outliner/{last}") and not user.sees(f"Outliner/{user.block}")
    asked, item = [], user.session.item
    monkeypatch.setattr(user.session, "item", lambda id: asked.append(id) or item(id))
    user.wait()
    assert 0 < len(asked) < 30


def test_odd_names_are_shown_as_text(user):
    def ink(name):
        user.session.rename(user.block, name)
        user.wait(2)
        left, top, right, bottom = map(int, user.editor.ui.places[f"Outliner/{user.block}"])
        columns = user.app.capture().color[top:bottom, left:right].max(axis=(0, 2))
        return np.flatnonzero(columns > 150).max()

    ends = [ink(name) for name in ("a", "a##", "a##b%s%n", "a##b%s%n###ждя")]
    assert (np.diff(ends) > 10).all()
    user.click(f"Outliner/{user.block}")
    user.fill("Item/Name", "100%s ## 家 wxb")
    assert user.session.item(user.block).name == "100%s ## 家 wxb"
    assert user.editor.viewport.tool == "Move" and not user.errors()


def test_inspector_edits_placement(user):
    session = user.session
    user.click(f"Outliner/{user.loose}")
    user.fill("Item/Position.1", "12.5")
    assert session.transform(user.loose).position.tolist() == [6, 12.5, 0]
    start = user.find("Item/Rotation.1")
    user.drag(start, start + np.array([10, 0]), start + np.array([30, 0]))
    assert session.item(user.loose).values["yaw_degrees"] > 15
    user.keys("control+z", "control+z")
    assert session.undo_label is None
    user.click("Item/stamp", "Item/Orientation", "Item/Orientation=90°, mirrored")
    assert session.item(user.loose).values["orientation"] == 5
    user.fill("Item/Name", "hero")
    assert session.item(user.loose).name == "loose" and user.sees("Error")


def test_inspector_edits_a_users_component(user):
    user.click(f"Outliner/{user.loose}")
    name = next(name for name in user.session.component_names() if name.endswith("Guard"))
    user.session.add_component(user.loose, name)
    user.scroll_to(f"Component/{name}", INSPECTOR)
    user.click(f"Component/{name}")
    user.scroll_to(f"{name}/Remove", INSPECTOR)
    user.fill(f"{name}/lives.0", "7")
    user.fill(f"{name}/post.2", "-1.5")
    user.click(f"{name}/awake")
    guard = user.app.world.get(user.session.item(user.loose).entity, Guard)
    assert (guard.lives, guard.awake, guard.post.tolist()) == (7, True, [0, 0, -1.5])
    user.click(f"{name}/Remove")
    assert not user.app.world.has(user.session.item(user.loose).entity, Guard)


def test_attaching_to_a_game(voxolith_app):
    pytest.importorskip("imgui_bundle")
    app = voxolith_app
    app.voxels.set(0, 0, 0, app.voxels.palette.add("#ff0000"))
    sentry, before = (
        app.world.spawn(Guard, Orders(call="halt"), tecs.Name("sentry")),
        app.capture().color,
    )
    user = User(attach(app))
    with pytest.raises(RuntimeError, match="close it first"):
        attach(app)
    user.click("Entities", f"Entities/{sentry}")
    user.click("Component/Guard")
    user.fill("Guard/reach.0", "4.5")
    assert app.world.get(sentry, Guard).reach == 4.5 and app.world.get(sentry, Guard).lives == 3
    user.click("Component/Guard", "Component/Orders")
    user.fill("Orders/route", '["gate", "well"]')
    user.fill("Orders/route", '["gate"')
    assert app.world.get(sentry, Orders) == Orders(("gate", "well"), "halt")
    assert len(user.errors()) == 1
    user.click("Component/Name")
    user.fill("Name/value", "captain")
    assert app.world.get(sentry, tecs.Name) == "captain"
    user.keys("tab")
    assert not app.input.keyboard_taken and not user.sees("Entities")
    user.keys("tab", "z")
    user.editor.close()
    app.step()
    assert np.array_equal(app.capture().color, before) and not app.input.mouse_taken


def test_clips_play_scrub_and_change_speed(user):
    def instance():
        return user.app.world.get(user.session.item(user.hero).entity, ModelNode).instance

    user.click(f"Outliner/{user.hero}", "Clip/Clip", "Clip/Clip=Walk")
    assert instance().playing
    user.click("Clip/Time")
    duration = dict(user.session.clips(user.hero))["Walk"]
    assert not instance().playing and instance().time == pytest.approx(duration / 2, abs=0.03)
    user.click("Clip/Speed", "Clip/Play")
    before = instance().time
    user.wait(dt=0.01)
    assert (instance().time - before) % duration == pytest.approx(0.02, abs=0.002)
    user.click("Clip/Play")
    assert not instance().playing and not user.session.dirty and user.session.undo_label is None
    user.click(f"Outliner/{user.loose}")
    assert instance().animation is None
    user.click(f"Outliner/{user.hero}", "Clip/Clip", "Clip/Clip=Walk", "Clip/Speed")
    user.click("Clip/Keep")
    values = user.session.item(user.hero).values
    assert values["clip"] == "Walk" and values["speed"] == pytest.approx(2, abs=0.05)
    assert user.session.dirty and not user.sees("Clip/Keep")


def test_morph_sliders(user):
    def shape():
        entity = user.session.item(user.hero).entity
        return user.app.world.get(entity, ModelNode).instance.posed_triangles()

    name, before = user.session.morph_names(user.hero)[0], shape()
    user.click(f"Outliner/{user.hero}")
    user.scroll_to(f"Morph/{name}", INSPECTOR)
    user.click(f"Morph/{name}", across=0.99)
    assert user.session.item(user.hero).values["morphs"][name] == 1
    assert not np.allclose(shape(), before)


def test_palette_recolours_live(user):
    value = user.app.voxels.get(-8, 1, 0)
    x, y = user.find((-7.5, 1.5, 1)).astype(int)
    user.click(f"Palette/{value}")
    user.click("Palette/Recolour")
    user.fill("Recolour/Shade digits", "#2020f0")
    user.keys("escape")
    assert user.app.capture().color[y, x].argmax() == 2
    user.keys("control+z")
    assert user.app.capture().color[y, x].argmax() == 0
    user.click("Palette/New", "Palette/#4a90c8", "Palette/Add")
    assert user.app.voxels.palette.roles[-1].color == pytest.approx(
        (74 / 255, 144 / 255, 200 / 255)
    )
    assert user.editor.viewport.brushes.value == len(user.app.voxels.palette) > value


def test_sun_fog_and_quality(user):
    user.click("World", "Sun/Time of day", "Fog/On")
    assert user.app.lighting.time_of_day == pytest.approx(12, abs=0.3)
    user.click("Sun/Height", across=0.99)
    assert user.app.lighting.sun_direction[1] > 0.99
    user.fill("Fog/From, to.1", "500")
    assert user.app.lighting.fog.end == 500
    user.scroll_to("Picture/Quality", INSPECTOR)
    user.click("Picture/Quality", "Picture/Quality=high")
    assert user.app.quality == "high" and not user.errors()


def test_voxel_light_and_the_sky(user):
    app = user.app
    user.click("World", "Voxel light/On")
    user.click("Voxel light/Least light", across=0.5)
    assert app.voxels.light is not None and app.lighting.min_light == pytest.approx(0.1, abs=0.01)
    user.keys("control+z"), user.keys("control+z")
    assert app.voxels.light is None and "Voxel light/Lamps" not in user.editor.ui.places
    for name in ("Sky/Stars", "Sky/Moon", "Moon/Phase", "Sky/Clouds", "Clouds/Cover"):
        user.scroll_to(name, INSPECTOR)
        user.click(name, across=0.25)
    user.scroll_to("Clouds/Wind.1", INSPECTOR)
    user.fill("Clouds/Wind.1", "-7")
    assert app.lighting.stars is not None and app.lighting.clouds.wind == (6, -7)
    assert [app.lighting.moon.phase, app.lighting.clouds.cover] == pytest.approx(
        [0.25] * 2, abs=0.05
    )
    assert not user.errors()
    user.fill("Clouds/Wind.1", "1e9")
    assert app.lighting.clouds.wind == (6, -7) and "Clouds.wind must be" in str(user.errors())


def test_statistics_leave_out_the_overlays(user):
    user.keys("tab"), user.app.capture()
    plain = user.app.stats
    user.keys("tab", "shift+b"), user.app.capture()
    user.click("Statistics")
    groups = user.editor.panels.statistics.groups
    assert groups["Drawing"]["Triangles"] == f"{plain.triangles:,}"
    assert groups["Drawing"]["Draw calls"] == str(plain.draw_calls)
    assert "tecs.sync" in groups["Systems"]


def test_assets_are_browsed_and_a_broken_one_is_reported(user):
    Path("more").mkdir()
    Path("more/bad.VOX").write_bytes(b"not voxels")
    user.wait(2, dt=3)
    user.click("Assets/more", "Assets/bad.VOX")
    assert "bad.VOX" in user.errors()[0] and user.sees("Error")
    user.click("Messages", "Assets/..", "Assets/block.vox")
    assert user.editor.viewport.tool == "Place"


def test_a_missing_asset_is_reported_and_can_still_be_inspected(user):
    Path("hero.glb").unlink()
    user.keys("control+o")
    user.fill("Dialog/Name", "level.toml")
    assert user.sees("Error") and "hero.glb" in user.errors()[-1]
    user.click(f"Outliner/{user.session.ids[2]}")
    user.keys("f", "j")
    assert user.sees("Item/Position.0") and not user.sees("Clip/Clip")


def test_save_as_new_and_open(user):
    user.click(f"Outliner/{user.hero}")
    user.keys("delete", "control+shift+s")
    user.fill("Dialog/Name", "nowhere/other")
    assert user.sees("Dialog/OK")
    user.fill("Dialog/Name", "other")
    assert "hero" not in Path("other.toml").read_text() and not user.session.dirty
    user.click("File", "File/New")
    assert user.session.ids == []
    user.keys("control+shift+s")
    user.click("Dialog/level.toml", "Dialog/OK", "Dialog/Cancel")  # it asks before replacing
    user.keys("control+o")
    user.click("Dialog/level.toml", "Dialog/OK")
    assert len(user.session.ids) == 3 and not user.errors()


def test_quitting_asks_first(user, monkeypatch):
    quits = []
    monkeypatch.setattr(user.app, "quit", lambda: quits.append(True))
    user.click(f"Outliner/{user.hero}")
    user.keys("delete", "control+q")
    user.click("Dialog/Cancel")
    assert not quits
    user.keys("control+q")
    with monkeypatch.context() as patch:
        patch.setattr(user.session, "save", lambda *_, **__: open("no/such"))  # noqa: SIM115
        user.click("Dialog/Save")
    assert not quits and user.sees("Error")
    user.keys("control+q")
    user.click("Dialog/Save")
    assert quits and "hero" not in Path("level.toml").read_text()


def test_an_autosave_is_offered(user):
    user.session.delete(user.hero)
    user.wait(2, dt=600)
    user.editor.close()
    again = User(attach(user.app))
    again.session.open(Path("level.toml"))
    again.editor.files.opened()
    again.wait(3)
    again.click("Dialog/Recover")
    assert len(again.session.ids) == 2 and again.session.dirty


def test_export_and_screenshot(user):
    user.keys("control+e")
    user.click("Dialog/What", "Dialog/What=A region of it")
    user.fill("Dialog/Up to.1", "1")
    user.fill("Dialog/Name", "floor.vox")
    assert vx.voxel_count(vx.entity_from_vox("floor.vox").model) == 8
    user.keys("f12", "f12")
    picture = np.asarray(Image.open("level-002.png"))
    assert picture.shape == (720, 1280, 3) and picture[:, :200].min() > 60  # no panel


def test_the_help_lists_every_shortcut_and_none_clash(user):
    from voxolith.editor._actions import ACTIONS

    user.keys("f1")
    assert all(user.sees(f"Shortcuts/{a.name}") for a in ACTIONS.values() if a.keys)
    chords = [(action.tool, chord) for action in ACTIONS.values() for chord in action.chords]
    assert len(chords) == len(set(chords))
    user.keys("b", "escape")
    assert user.editor.files.dialog is None and user.editor.viewport.tool == "Move"


def test_a_fault_in_a_panel_or_a_command_is_survived(user, monkeypatch, caplog):
    monkeypatch.setattr(user.session, "clips", lambda id: 1 / 0)
    monkeypatch.setattr(user.session, "delete", lambda id: [][0])
    user.click(f"Outliner/{user.hero}")
    user.keys("delete")
    assert [text.split()[1] for text in user.errors()] == ["ZeroDivisionError:", "IndexError:"]
    assert user.sees("Palette/New") and len(caplog.records) == 2
    caplog.clear()


@pytest.mark.voxolith(size=(200, 80))
def test_a_tiny_window(user):
    user.session.select(user.hero)
    user.keys("f", "f1", "escape", "control+o", "escape")
    assert np.isfinite(user.editor.navigator.view.eye).all() and not user.errors()


def test_without_the_extra_the_plain_viewer_opens():
    program = """if True:
        import sys
        sys.modules["imgui_bundle"] = None
        import tecs, voxolith, voxolith.editor
        with voxolith.App((32, 32), offscreen=True, quality="low") as app:
            app.world.add_system(lambda dt: dt and app.quit(), phase=tecs.Phase.LAST)
            voxolith.editor.run(app, ["assets/lamp.vox"])
            assert app.capture().entity.any()
    """
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and "pip install imgui-bundle" in done.stderr, done.stderr


def test_saving_over_a_changed_file_asks(user):
    user.session.delete(user.hero)
    Path("level.toml").write_text(theirs := "# theirs\n" + Path("level.toml").read_text())
    user.keys("control+s")
    user.click("Dialog/Cancel")
    assert Path("level.toml").read_text() == theirs
    user.keys("control+s")
    user.click("Dialog/Overwrite")
    assert "hero" not in Path("level.toml").read_text() and not user.session.dirty


def test_play_says_that_it_is_preparing_and_takes_the_players_height(user):
    user.click("World", "Play/Player height")
    user.editor.viewport.toggle_play()
    user.wait()
    assert user.sees("Message") and not user.session.playing
    user.wait()
    assert user.app.world.get(user.session.player, vx.Character).height == pytest.approx(16.5, 0.05)


def test_the_palette_recolours_instances(user):
    session = user.session
    session.new()
    id = session.add_instance("block.vox")
    user.wait(2)
    original = next(iter(session.instance_colors))
    user.click(f"Palette/{original[1:]} loose")
    user.click("Palette/Recolour")
    user.fill("Recolour/Shade digits", "#0000ff")
    shown = user.app.world.get(session.item(id).entity, vx.VoxelInstance)
    assert shown.entity.model.roles[0].color == (0, 0, 1) and session.undo_label == "Recolour"


def test_a_missing_asset_is_relinked(user):
    def broken():
        return sum(bool(user.session.item(id).problem) for id in user.session.ids)

    Path("block.vox").rename("moved.vox")
    user.wait(2, dt=3)
    user.click(f"Outliner/{user.block}")
    assert broken() == 2 and not user.sees("Item/Add")
    user.click("Item/Source", "Dialog/moved.vox", "Dialog/OK")
    assert broken() == 0
    user.keys("control+z")
    assert broken() == 2


def test_the_showcase_opens_on_a_short_list_of_named_and_moving_things(user):
    session = user.session
    session.open()
    user.editor.files.opened()
    names = [session.item(id).name for id in session.ids]
    assert names[:2] == ["hero", "sheep"] and all(names) and len(names) < 25
    assert "Grid" not in user.editor.overlays.shown and not user.errors()
    sheep = user.app.world.get(session.item(session.ids[1]).entity, ModelNode).instance
    before = sheep.posed_triangles().copy()
    user.wait(2, dt=0.3)
    assert 0.01 < np.abs(sheep.posed_triangles() - before).max() < 12


def test_a_lone_gltf_shows_its_clips(user):
    user.session.open("hero.glb")
    user.wait(3)
    assert user.sees("Clip/Clip")


def test_escape_closes_a_menu_and_nothing_else(user):
    user.click(f"Outliner/{user.hero}", "File")
    assert user.sees("File/New")
    user.keys("escape")
    assert not user.sees("File/New") and user.session.selection == (user.hero,)


def test_typing_keeps_up_with_a_slow_frame(user):
    user.click("Outliner/Search")
    for letter in "loose":
        user.editor.gui.press(letter), user.editor.gui.type(letter), user.editor.gui.release(letter)
    user.wait()
    assert user.editor.panels.outliner._filter == "loose"


def test_export_suggests_a_name_and_messages_have_short_paths(user):
    user.keys("control+e")
    user.click("Dialog/OK")
    assert Path("level.glb").is_file()
    assert user.editor.brief(user.session.messages[-1].text) == "Exported level.glb"
