import numpy as np
import pytest

pytest.importorskip("imgui_bundle")
from imgui_bundle import imgui

import voxolith as vx
from tecs import Transform3D
from tests.drawing import look, spawn_box
from voxolith.editor._sketch import Sketch, box_edges
from voxolith.editor.gui import Gui

pytestmark = pytest.mark.voxolith(size=(200, 120), quality="low")
RED, BLUE = 0xFF0000FF, 0xFFFF0000


@pytest.fixture
def gui(voxolith_app):
    made = Gui(voxolith_app)
    yield made
    made.close()


def where(picture, rgb):
    return (picture == rgb).all(axis=-1)


def test_commands_keep_their_own_indices_and_clip_rectangles(voxolith_app, gui):
    with gui.frame(0.1):
        back, front = imgui.get_background_draw_list(), imgui.get_foreground_draw_list()
        for _ in range(17_000):  # more vertices than 16 bits can count
            back.add_rect_filled((0, 0), (1, 1), 0xFF00FF00)
        for layer, clip, ink in ((back, (10, 5, 50, 25), RED), (front, (40, 20, 190, 31), BLUE)):
            layer.push_clip_rect(clip[:2], clip[2:])
            layer.add_rect_filled((0, 0), (200, 120), ink)
            layer.pop_clip_rect()
    frame, red, blue = voxolith_app.capture(), *np.zeros((2, 120, 200), bool)
    red[5:25, 10:50] = blue[20:31, 40:190] = True
    assert np.array_equal(where(frame.color, (0, 0, 255)), blue)
    assert np.array_equal(where(frame.color, (255, 0, 0)), red & ~blue)
    assert np.isinf(frame.depth).all()


def test_glyphs_that_outgrow_the_atlas_are_drawn(voxolith_app, gui):
    inked = []
    for size in (20, 110, 20):
        for _ in range(2):
            with gui.frame(0.1):
                text = "HABCDEFGIJKLMNOPQRSTUVWXYZ"
                imgui.get_foreground_draw_list().add_text(imgui.get_font(), size, (0, 0), RED, text)
        picture = voxolith_app.capture().color
        inked.append((picture[..., 2] < 90) & (picture[..., 0] > 200))
    assert inked[0][:20].any() and not inked[0][22:].any() and inked[1][60:].any()
    assert np.array_equal(inked[0], inked[2])


def test_typing_copying_and_pasting_leave_no_file(voxolith_app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gui, text = Gui(voxolith_app), ""

    def frames():
        nonlocal text
        for _ in range(8):
            with gui.frame(1.0):
                if imgui.get_frame_count() == 1:
                    imgui.set_keyboard_focus_here()
                text = imgui.input_text("field", text)[1]

    frames()
    gui.type("ждя\b\t1")
    for key in "axvv":
        frames()
        gui.press("control"), gui.press(key), gui.release(key), gui.release("control")
    frames()
    gui.close()
    assert text == "ждя1ждя1"
    assert not list(tmp_path.iterdir()) and imgui.get_current_context() is None


def test_lines_show_where_they_are_and_are_not_part_of_the_scene(voxolith_app):
    app, far = voxolith_app, np.array([3e6, 0, -2e6])
    spawn_box(app, far, scale=(2, 2, 2))
    camera = look(app, far + np.array([0, 1, 9]), far)
    before, sketch = app.capture(), Sketch(app)
    behind = far + np.array([(-4, 0, -3), (4, 0, -3)])
    sketch.draw("under", behind, (1, 0, 0, 1), width=4)
    sketch.draw("over", behind + np.array([0, -1, 0]), (0, 0, 1, 1), width=4, on_top=True)
    sketch.draw("large", box_edges(far - 50, far + 50), (0, 1, 0, 1))
    sketch.grid = True
    after, draws = app.capture(), app.stats.draw_calls
    assert tuple(after.color[camera.at(far + np.array([-3, 0, -3]))]) == (255, 0, 0)
    assert tuple(after.color[camera.at(far + np.array([0, 0, -3]))]) != (255, 0, 0)
    assert tuple(after.color[camera.at(far + np.array([0, -1, -3]))]) == (0, 0, 255)
    assert np.array_equal(after.entity, before.entity) and np.array_equal(after.depth, before.depth)
    assert np.allclose(app.renderer.extent().hi, far + 1)
    sketch.remove()
    assert np.array_equal(app.capture().color, before.color)
    assert app.stats.draw_calls == draws - sketch.cost()[0]


def test_lines_follow_their_latest_on_top(voxolith_app):
    app = voxolith_app
    app.voxels.fill(vx.Box((-9, -9, 0), (9, 9, 1)), app.voxels.palette.add("#808080"))
    app.world.set(app.camera, Transform3D((0, 0, 10)))
    sketch, wall = Sketch(app), app.capture().color
    for on_top in (False, True, False):
        sketch.draw("behind", [[(-2, 0, -3), (2, 0, -3)]], (1, 0, 0, 1), width=3, on_top=on_top)
        assert np.array_equal(app.capture().color, wall) != on_top
