"""The screen's zoom, orthographic views and the rotation rings."""

import numpy as np
import pytest

import voxolith as vx
from tecs.cameras import current_view
from tecs.gfx import Fog
from tecs.input import window_of
from tests.editing import on_ring

pytestmark = pytest.mark.voxolith(size=(1280, 720), quality="low")
ON_LOOSE = (6.5, 1.5, 1)
PANEL = [0x1E, 0x21, 0x28]


@pytest.mark.voxolith(size=(1920, 1080), quality="low")
def test_the_panels_and_the_pointer_follow_the_desktops_zoom(user):
    window_of(user.app.world).zoom = 2
    user.wait(2)
    row = user.app.capture().color[500]
    assert row[2 * 224 - 1].tolist() == PANEL and row[2 * 224].tolist() != PANEL
    user.click(ON_LOOSE)
    assert user.session.selection == (user.loose,)
    pivot, along = user.find((6, 0, 0)), user.find((7, 0, 0)) - user.find((6, 0, 0))
    grip = pivot + along / np.linalg.norm(along) * 150  # beyond an arrow of 95 pixels
    user.drag(grip, grip + along)
    assert user.session.transform(user.loose).position.tolist() == [7, 0, 0]
    user.click("Build", (0.5, 0, 5.5))
    assert user.app.voxels.get(0, 0, 5)


def test_the_zoom_leaves_room_until_it_is_chosen(user):
    window_of(user.app.world).zoom = 3
    user.wait()
    assert user.editor.gui.zoom == 1.25
    user.keys("control+=")
    picture = user.app.capture().color
    assert user.editor.gui.zoom == 1.5
    assert picture[:, 2].max() < 0x40 and picture[:, -1].max() < 0x40  # no sky between panels


def test_the_wheel_closes_in_on_what_is_under_the_pointer(user):
    wall = np.array([0.5, 3.5, -49])
    user.session.fill_box(vx.Box((-9, 0, -50), (9, 9, -49)), 1)
    user.session.delete(user.hero)
    before = np.linalg.norm(user.editor.navigator.view.eye - wall)
    user.point(wall), user.keys(*["wheel_up"] * 8)
    after = np.linalg.norm(user.editor.navigator.view.eye - wall)
    assert after == pytest.approx(before / 1.15**8, rel=0.05)


def test_a_swipe_zooms_by_a_few_notches(user, monkeypatch):
    gui, before = user.editor.gui, user.editor.navigator.distance
    user.point((600, 400))
    monkeypatch.setattr(gui, "_follow_pointer", lambda: None)
    for event in range(60):
        with monkeypatch.context() as patch:
            patch.setattr("time.monotonic", lambda event=event: event / 120)
            gui._from_window(True, "wheel_up"), gui._from_window(False, "wheel_up")
    user.wait(2)
    assert 1.15**4 < before / user.editor.navigator.distance < 1.15**9


def test_an_orthographic_view_draws_near_and_far_alike(user):
    session, app = user.session, user.app
    far = session.add_instance("block.vox", (14, 0, -60))
    session.delete(user.hero)
    user.keys("1", "5", "home", "g", "shift+g")
    frame = app.capture()
    masks = [frame.entity == session.item(id).entity for id in (user.loose, far)]
    (near_y, near_x), (far_y, far_x) = map(np.nonzero, masks)
    cell = np.ptp(near_x) / 4
    assert cell > 15 and abs(np.ptp(far_x) - np.ptp(near_x)) <= 1
    assert far_x.min() - near_x.min() == pytest.approx(8 * cell, abs=3)
    assert abs(far_y.min() - near_y.min()) <= 1 and abs(far_y.max() - near_y.max()) <= 1
    assert user.editor.area[0] < near_x.min() < far_x.max() < user.editor.area[2]
    app.lighting.fog = Fog(500, 900)  # it is measured from where the camera stands
    assert np.array_equal(app.capture().color[masks[0]], frame.color[masks[0]])
    user.keys("tab")
    assert current_view(app.world).flattened_from is None


def test_tools_work_from_straight_above(user):
    session = user.session
    user.keys("7", "5")
    assert user.find((6, 0, 0)) == pytest.approx(user.find((6, 30, 0)), abs=0.2)
    user.click((6.5, 3, 0.5))
    assert session.selection == (user.loose,)
    user.drag((9, 0, 0), (10, 0, 0), (12.2, 0, 0))
    user.drag((9, 0, 3), (9, 0, 5.1))
    assert session.transform(user.loose).position.tolist() == [9, 0, 2]
    user.keys("r")
    user.drag((12, 0, 2), (15, 0, 2))
    x, y, z = session.transform(user.loose).scale
    assert x > 1 == y == z
    user.keys("b")
    user.drag((-3.5, 0, 8.5), (4.5, 0, 8.5))
    box = vx.Box((-10, -2, 5), (10, 4, 12))
    cells = np.argwhere(user.app.voxels.read(box)) + box.lo
    assert cells.tolist() == [[x, 0, 8] for x in range(-4, 5)]
    user.keys("v")
    user.drag((-2.5, 1, 8.5), (1.5, 1, 8.5))
    assert session.region == vx.Box((-3, 0, 8), (2, 1, 9))
    spot, before = user.find((4.5, 1, 8.5)), user.find((0, 0, 0))
    user.point(spot), user.keys("wheel_up")
    assert user.find((4.5, 1, 8.5)) == pytest.approx(spot, abs=1)
    assert user.find((0, 0, 0)) - spot == pytest.approx((before - spot) * 1.15, abs=1)


@pytest.mark.parametrize("start", [30, 130, 210, 320])
def test_every_part_of_a_ring_turns(user, start):
    user.session.select(user.loose), user.keys("e")
    way = [on_ring(user, np.array([6, 0, 0]), start + by) for by in (0, 30, 61)]
    user.drag(*way)
    values = user.session.item(user.loose).values
    assert [values[f"{key}_degrees"] for key in ("yaw", "pitch", "roll")] == [60, 0, 0]
    user.session.select(user.block), user.wait()
    user.drag(*(on_ring(user, np.array([-8, 0, 0]), start + by) for by in (0, -80)))
    assert user.session.item(user.block).values["orientation"] == 1


def test_a_ring_turns_when_it_is_seen_edge_on(user):
    user.session.select(user.loose), user.keys("1", "5", "e")
    grip = user.find((6, 0, 0)) + np.array([-40, 0])
    user.drag(grip, grip + np.array([50, 0]))  # its near side goes to the right
    assert user.session.item(user.loose).values["yaw_degrees"] == 30
