"""Selecting, grouping and editing several items, and the items that have no model."""

import cProfile
import enum
import pstats
from pathlib import Path

import numpy as np
import pytest

import tecs
import voxolith as vx
from tests.editing import on_ring
from tests.voxolith.formats.vox_files import model, scene, vox

pytestmark = pytest.mark.voxolith(size=(1280, 720), quality="low")
ON_BLOCK, ON_LOOSE, INSPECTOR = (-7.5, 1.5, 1), (6.5, 1.5, 1), (1000, 130)


class Mood(enum.Enum):
    CALM = 0
    CROSS = 1


@tecs.component(name="Temper", frozen=True)
class Temper:
    mood: Mood = Mood.CALM


def position(user, id):
    return user.session.transform(id).position.tolist()


def test_a_box_selects_and_ctrl_adds(user):
    session = user.session
    user.keys("q")
    user.drag((-11, 0, 4), (-4, 4, -2))
    assert session.selection == (user.block,)
    user.keys("w")
    eye = user.editor.navigator.view.eye
    with user.holding("control"):
        user.drag((10, 0, 4), (3, 4, -2))
    assert session.selection == (user.block, user.loose)
    assert np.array_equal(user.editor.navigator.view.eye, eye)
    user.keys("q")
    user.drag((0, 0, 12), (2, 0, 14))
    assert session.selection == ()


def test_a_group_is_selected_whole_and_then_entered(user):
    session = user.session
    session.select(user.block, user.loose), user.keys("control+g")
    (group,) = session.selection
    assert session.children(group) == [user.block, user.loose]
    user.keys("escape", "q"), user.click(ON_LOOSE)
    assert session.selection == (group,) and not user.sees(f"Outliner/{user.loose}")
    user.keys("w")
    pivot = np.array(position(user, group))
    user.drag(pivot + np.array([3, 0, 0]), pivot + np.array([5.2, 0, 0]))
    assert [position(user, id) for id in (user.block, user.loose)] == [[-6, 0, 0], [8, 0, 0]]
    user.keys("control+z", "q"), user.click(ON_LOOSE)
    assert session.selection == (user.loose,) and user.sees(f"Outliner/{user.loose}")
    user.click(ON_BLOCK)
    assert session.selection == (user.block,)
    user.click(f"Outliner/{group}"), user.keys("control+shift+g")
    assert group not in session and set(session.selection) == {user.block, user.loose}


def test_dragging_in_the_outliner_reparents_in_place(user):
    session, hero, loose = user.session, f"Outliner/{user.hero}", f"Outliner/{user.loose}"
    user.drag(loose, hero)
    assert session.item(user.loose).parent == user.hero
    assert position(user, user.loose) == pytest.approx([6, 0, 0], abs=1e-5)
    user.drag(hero, loose)
    assert len(user.errors()) == 1 and session.item(user.hero).parent is None
    user.click(f"{hero}/Arrow")
    assert not user.sees(loose) and not session.selection
    user.click(f"{hero}/Arrow")
    user.drag(loose, user.find(loose) + np.array([0, 90]))
    assert session.item(user.loose).parent is None


def test_o_and_m_turn_the_selection_as_they_turn_a_preview(user):
    session, box = user.session, vx.Box((-14, 0, -6), (-2, 3, 6))

    def shape():
        cells = np.argwhere(user.app.voxels.read(box))
        return sorted((cells - cells.min(axis=0)).tolist())

    before = np.array(shape())
    user.click(ON_BLOCK), user.keys("o")
    assert session.item(user.block).values["orientation"] == 1
    user.keys("control+z", "m")
    assert shape() == sorted((before * (-1, 1, 1) + (3, 0, 0)).tolist()) != before.tolist()
    assert user.editor.viewport.placer.orientation == 0


def test_copies_are_pasted_under_the_pointer(user):
    session = user.session
    session.select(user.block, user.loose), user.keys("control+c")
    user.point((0, 0, 9)), user.keys("control+v")
    lo, hi = session.bounds(*session.selection)
    assert len(session.ids) == 5 and ((lo + hi) / 2)[::2].tolist() == [0, 9] and lo[1] == 0
    user.keys("control+x")
    assert len(session.ids) == 3
    user.keys("control+shift+v")
    assert np.array_equal(session.bounds(*session.selection), (lo, hi))


def test_the_inspector_edits_several_items_and_keeps_what_differs(user):
    session = user.session
    session.select(user.loose, user.hero), user.wait(2)
    user.fill("Item/Position.1", "4")
    assert [position(user, id) for id in session.selection] == [[6, 4, 0], [0, 4, -10]]
    user.fill("Item/Position.0", "0")  # which the last has already
    assert position(user, user.loose) == [0, 4, 0]
    user.keys("control+z", "control+z")
    assert session.undo_label is None
    user.click("Item/Add"), user.type("temper"), user.keys("enter")
    user.scroll_to("Temper/mood", INSPECTOR)
    user.click("Temper/mood", "Temper/mood=CROSS")
    entities = [session.item(id).entity for id in session.selection]
    assert [user.app.world.get(entity, Temper).mood for entity in entities] == [Mood.CROSS] * 2
    session.select(*session.ids), user.wait(2)
    user.click("Item/Hidden")
    assert all(session.item(id).hidden for id in session.ids) and not user.errors()


def test_the_rings_turn_several_items_about_the_last(user):
    user.session.select(user.hero, user.loose), user.keys("e")
    user.drag(*(on_ring(user, np.array([6, 0, 0]), degrees) for degrees in (130, 170, 220)))
    assert position(user, user.hero) == pytest.approx([-4, 0, 6], abs=1e-4)


def test_markers_sensors_and_the_start_are_added_drawn_and_picked(user):
    session, spots = user.session, {"k": (-3.5, 0, 6.5), "t": (5, 0, 9), "p": (-9.5, 0, 9.5)}
    for key, spot in spots.items():
        user.point(spot), user.keys(f"shift+{key}", "escape")
    marker, sensor, start = session.ids[3:]
    assert [position(user, id) for id in (marker, sensor)] == [[-3.5, 0, 6.5], [5, 2, 9]]
    picture, (x, y) = user.app.capture().color, user.find((5, 4, 11)).astype(int)
    red, green, blue = picture[y - 2 : y + 3, x].astype(int).T
    assert (green - red > 100).any()  # the sensor's edge
    x, y = user.find(spots["k"]).astype(int)
    red, green, blue = picture[y - 8 : y + 8, x - 8 : x + 8].astype(int).T
    assert ((red - green > 100) & (blue - green > 100)).any()
    user.keys("q")
    for id, spot in ((marker, spots["k"]), (sensor, (5, 4, 11)), (start, spots["p"])):
        user.click(spot)
        assert session.selection == (id,)
    user.click((5, 4, 11))
    user.fill("Item/Size.1", "8"), user.fill("Item/Tag", "gate")
    assert session.item(sensor).values["tag"] == "gate"
    user.keys("escape"), user.click((5, 6, 11))
    assert session.selection == (sensor,)
    user.keys("escape", "shift+h"), user.click(spots["k"])
    assert session.selection == () and not user.errors()


def test_play_begins_at_the_start_and_respawns_there(user):
    session, world = user.session, user.app.world
    session.fill_box(vx.Box((-12, -1, 2), (12, 0, 12)), session.add_color("#808080"))
    for spot in ((3.5, 0, 4.5), (-3.5, 0, 8.5)):
        user.point(spot), user.keys("shift+p")
    assert len(session.ids) == 4
    user.keys("f5")
    assert world.get(session.player, tecs.Transform3D).position[::2].tolist() == [-3.5, 8.5]
    world.set(session.player, tecs.Transform3D((9, 0, 9)))
    user.keys("f6")
    assert world.get(session.player, tecs.Transform3D).position[::2].tolist() == [-3.5, 8.5]
    user.keys("escape")
    user.point((7, 0, 7)), user.keys("shift+f5")
    feet = world.get(session.player, tecs.Transform3D).position
    assert feet[::2] == pytest.approx((7, 7), abs=0.1) and not user.errors()


def test_fit_to_height_and_hiding_a_mesh(user):
    def covered():
        return np.isfinite(user.app.capture().depth).sum()

    session = user.session
    user.click(f"Outliner/{user.hero}")
    user.fill("Item/Fit to height.0", "12")
    lo, hi = session.bounds(user.hero)
    assert hi[1] - lo[1] == pytest.approx(12)
    name, before = session.mesh_names(user.hero)[0], covered()
    for widget in ("Item/Meshes", f"Mesh/{name}"):
        user.scroll_to(widget, INSPECTOR), user.click(widget)
    assert session.item(user.hero).values["hidden_meshes"] == (name,) and covered() < before


def calls_in_a_frame(user, move):
    with cProfile.Profile() as profile:
        move(), user.editor.update(1 / 60)
    return pstats.Stats(profile).total_calls


def test_a_frame_costs_no_more_with_many_items(user):
    def costs(count):
        kinds = ("[[instance]]\nsource = 'block.vox'", "[[light]]", "[[marker]]", "[[sensor]]")
        tables = (f"{kinds[n % 4]}\nposition = [{n}, 0, 0]\n" for n in range(count))
        Path("many.toml").write_text("version = 1\n" + "".join(tables))
        session, editor, found = user.session, user.editor, []
        session.open("many.toml")
        for selection in (session.ids, session.ids[-1:]):
            session.select(*selection), user.wait(3)
            found.append(calls_in_a_frame(user, lambda: editor.navigator.turn(1, 0)))

        def drag():
            editor.change("Move", session.move, session.selection, (1, 0, 0))

        with user.holding("mouse1"):
            drag(), user.wait()
            return np.array([*found, calls_in_a_frame(user, drag)])

    assert (costs(600) < 1.1 * costs(200)).all() and not user.errors()


def test_a_vox_files_parts_and_frames(user):
    def shown():
        return np.count_nonzero(user.app.voxels.read(vx.Box((-9, 0, 10), (9, 9, 30))))

    dot, bar = model((1, 1, 1), [(0, 0, 0, 1)]), model((2, 1, 1), [(0, 0, 0, 1), (1, 0, 0, 1)])
    named = [(0, {"_t": "0 0 0"}, {"_name": "knob"}), (1, {"_t": "0 0 3"}, {"_name": "lid"})]
    Path("parts.vox").write_bytes(vox(dot, bar, scene(*named)))
    Path("frames.vox").write_bytes(vox(dot, bar))
    user.session.select(user.session.add_stamp("parts.vox", (0, 0, 20))), user.wait(2)
    for part, cells in (("lid", 2), ("knob", 1), ("(all)", 3)):
        user.click("Item/Part", f"Item/Part={part}")
        assert shown() == cells and not user.sees("Item/Frame")
    user.keys("delete")
    user.session.select(user.session.add_stamp("frames.vox", (0, 0, 20))), user.wait(2)
    user.click("Item/Frame", across=0.9)
    assert shown() == 2 and not user.errors()


def test_a_start_aimed_at_a_wall_stands_on_the_floor_before_it(user):
    session = user.session
    session.fill_box(vx.Box((-12, -1, -2), (12, 0, 12)), session.add_color("#808080"))
    session.player_height = 1.8
    user.point(ON_BLOCK), user.keys("shift+p")
    assert session.transform(session.player_start).position.tolist() == [-7.5, 0, 1.5]
    user.fill("Item/Name", " hall "), user.fill("Item/Tag", "red ")
    values = session.item(session.player_start).values
    assert (values["name"], values["tag"]) == ("hall", "red")
    user.keys("f5"), user.wait(3)
    assert user.find("Way back")[0] == pytest.approx(640, abs=2)  # clear of a game's first text


def test_paste_takes_what_was_copied_last(user):
    session = user.session
    session.select(user.loose), session.select_region(vx.Box((-9, 0, -1), (-7, 2, 1)))
    user.point((0, 0, 6)), user.keys("control+c", "v", "control+c", "w", "control+v")
    user.click((0.5, 0, 6.5))
    assert len(session.ids) == 3 and user.app.voxels.get(0, 0, 6)
    user.keys("w"), session.select(user.loose), user.keys("control+c", "control+v")
    assert len(session.ids) == 4 and not user.errors()


def test_a_group_switches_kind_and_is_exported_as_a_whole(user):
    session = user.session
    session.select(user.hero), user.keys("k")
    assert user.errors() == ["Only a .vox model can switch between stamp and instance"]
    session.select(session.group(user.block, user.hero, name="camp")), user.keys("k")
    assert session.item(user.block).kind == "instance"
    user.keys("control+e"), user.click("Dialog/OK")
    assert {"block", "hero"} <= set(tecs.gfx.models.load("camp.glb").node_names)
