"""The UI, read back from the picture."""

import random

import numpy as np
import pytest
from panda3d import core as p3d
from PIL import ImageFont

import tecs
from tecs import ui
from tecs.input import window_of
from tecs.panda._capture import count_draws

pytestmark = pytest.mark.voxolith(size=(240, 160), quality="low")
NOISE = np.random.default_rng(0).integers(0, 256, (7, 9, 3), np.uint8)


@pytest.fixture
def app(voxolith_app):
    return voxolith_app


def seen(app, widget):
    x, y, width, height = widget.rect
    return app.capture().color[y : y + height, x : x + width]


def enlarged(pixels, times):
    return pixels.repeat(times, 0).repeat(times, 1)


def test_a_picture_is_exact_and_follows_the_zoom(app):
    bare = app.capture().color
    with app.ui.show(ui.Image(NOISE)) as screen:
        assert np.array_equal(seen(app, screen.widget), NOISE)
        app.ui.scale, app.quality = 3, "medium"
        assert np.array_equal(seen(app, screen.widget), enlarged(NOISE, 3))
    app.quality = "low"
    assert np.array_equal(app.capture().color, bare)


def test_the_desktops_zoom_is_the_default_scale():
    page = p3d.load_prc_file_data("", "display-zoom 2")
    try:
        with tecs.App((64, 64), offscreen=True, quality="low") as app:
            assert app.ui.show(ui.Image(NOISE)).widget.rect[2:] == (18, 14)
    finally:
        p3d.unload_prc_file(page)


def test_a_nine_slice_keeps_its_corners(app):
    skin = ui.NineSlice(NOISE, (1, 2, 3, 4), scale=2)
    panel = app.ui.show(ui.Column(skin=skin, width=2 + 5 * 8 + 6, height=4 + 30 + 8)).widget
    expected = NOISE.repeat([2, 2, 30, 2, 2, 2, 2], 0).repeat([2, 8, 8, 8, 8, 8, 2, 2, 2], 1)
    assert np.array_equal(seen(app, panel), expected)


def test_a_modal_screen_dims_and_a_bar_fills(app):
    bare = app.capture().color
    app.ui.theme = ui.Theme(backdrop="#00000080")
    bar = app.ui.show(ui.Bar(5, maximum=20, color="#ff0000", width=100), modal=True).widget
    assert np.abs(app.capture().color[0] - bare[0] * (127 / 255)).max() <= 1
    for bar.value, end in ((5, 25), (15, 75)):
        assert np.flatnonzero((seen(app, bar)[6] == (255, 0, 0)).all(axis=1)).max() == end - 1


def test_the_ring_shows_the_focus_until_the_mouse_is_used(app):
    app.ui.theme = ui.Theme(focus="#00ff00")
    row = app.ui.show(ui.Row(ui.Button("A"), ui.Slot(), ui.Toggle()), modal=True).widget

    def ring():
        app.step()
        rows, columns = np.nonzero((app.capture().color == (0, 255, 0)).all(axis=2))
        return len(rows) and (columns.min() + 3, rows.min() + 3, columns.max() - 2, rows.max() - 2)

    for widget in row.children:
        assert ring() == (widget.rect.x, widget.rect.y, widget.rect.right, widget.rect.bottom)
        app.input.tap("pad_dpad_right")
    app.ui.click("A")
    assert not ring()


def test_a_scroll_cuts_off_what_it_holds(app):
    red = np.full((200, 40, 3), (255, 0, 0), np.uint8)
    scroll = app.ui.show(ui.Scroll(ui.Image(red, width=40), height=50)).widget
    scroll.position = 70
    rows = np.nonzero((app.capture().color == (255, 0, 0)).all(axis=2))[0]
    assert (rows.min(), rows.max() + 1) == (scroll.rect.y - 4, scroll.rect.bottom + 4)


def test_any_text_is_shown_as_text(app):
    label = ui.Label(size=20)
    panel = app.ui.show(ui.Column(label, skin=ui.Flat("#000"), width=200, height=60)).widget

    def picture(text):
        label.text = text
        return seen(app, panel)

    box = picture("\U0010fffd")
    letters = [picture(letter) for letter in "AЖλệ"]
    assert all(each.any() and not np.array_equal(each, box) for each in letters)
    assert np.array_equal(picture("日"), box) and np.array_equal(picture("\x01"), box)
    assert np.array_equal(picture("e\u0301"), picture("é"))
    assert np.array_equal(picture("\u202eab"), picture("ab"))
    assert not np.array_equal(picture("<b>a</b>"), picture("a"))
    assert picture("\ud800\x00" + "a" + "\u0301" * 500 + "{0}%s" * 10_000).any()


def test_a_themes_font_comes_first_and_the_default_fills_in(app, tmp_path):
    path = tmp_path / "plain.ttf"
    path.write_bytes(ImageFont.load_default(16).font_bytes)  # it has little beyond ASCII
    latin, cyrillic = ui.Label("mmmm"), ui.Label("жжжж")
    app.ui.show(ui.Column(latin, cyrillic, align="start", skin=ui.Flat("#000")))
    before = cyrillic.rect.width, int(seen(app, cyrillic).sum())
    app.ui.theme = ui.Theme(fonts=[path])
    assert latin.rect.width == 4 * ImageFont.truetype(
        path, 16, layout_engine=ImageFont.Layout.BASIC
    ).getlength("m")
    assert (cyrillic.rect.width, int(seen(app, cyrillic).sum())) == before


def test_changing_pictures_reuse_the_atlas_and_large_ones_grow_it(app):
    rng = np.random.default_rng(1)
    still, changing = ui.Image(NOISE), ui.Image(NOISE)
    app.ui.show(ui.Row(still, changing))
    for _ in range(10):
        changing.image = pixels = rng.integers(0, 256, (150, 150, 3), np.uint8)
        assert np.array_equal(seen(app, changing), pixels)
    assert np.array_equal(seen(app, still), NOISE) and app.stats.uploaded_bytes < 300_000
    others = [ui.Image(np.full((150, 150, 3), n, np.uint8)) for n in range(6)]
    app.ui.show(ui.Stack(*others))
    assert (seen(app, others[-1]) == 5).all()


def test_a_still_ui_is_one_draw_and_uploads_nothing(app):
    bar = ui.Bar(0.5)
    slots = [ui.Slot(NOISE + np.uint8(n), n) for n in range(40)]
    app.ui.show(ui.Panel(ui.Label("Bag"), bar, ui.Grid(*slots, columns=10)))
    app.step()
    bar.value, slots[1].icon = 0.5, NOISE + np.uint8(1)
    app.step()
    assert app.stats.uploaded_bytes == 0
    assert count_draws(window_of(app.world).canvas.region, 0).draw_calls == 1


def gallery():
    icon = enlarged(NOISE[:4, :4], 2)
    return ui.Panel(
        ui.Label("Widgets Ωж", bold=True),
        ui.Row(
            ui.Button("Go", primary=True), ui.Button("No", enabled=False), ui.Toggle("On", True)
        ),
        ui.Slider(0.6, format="{:.0%}".format),
        ui.Row(ui.Choice(["Easy"]), ui.Slot(icon, 12, selected=True), ui.Image(icon, width=32)),
        ui.Scroll(ui.Column(ui.TextField("Text"), ui.Bar(0.4, text="4"), ui.Button()), height=70),
        padding=10,
    )


@pytest.mark.voxolith(size=(280, 300), quality="low")
def test_every_widget_keeps_its_look(app, assert_frame):
    app.ui.show(gallery(), modal=True)
    assert_frame(app.capture(), "widgets")


CONTROLS = [
    *("mouse1", "mouse3", "tab", "enter", "space", "escape", "shift", "control", *"avxz"),
    *("backspace", "delete", "home", "page_down", "arrow_up", "arrow_down", "arrow_left"),
    *("arrow_right", "pad_a", "pad_b", "pad_x", "pad_dpad_down", "pad_lshoulder"),
]


@pytest.mark.parametrize("seed", range(3))
def test_after_any_play_the_kept_quads_are_those_of_a_fresh_painting(app, seed):
    rng, panel = random.Random(seed), gallery()
    panel.add(ui.Row(*[ui.Slot(NOISE, n, tooltip="Tip") for n in range(3)]))
    widgets = [w for row in panel.children for w in (row, *getattr(row, "children", ()))]
    for turn in range(200):
        if not any(screen.widget is panel for screen in app.ui.screens):
            app.ui.show(panel, modal=rng.random() < 0.7)
        app.input.place_pointer(rng.uniform(60, 180), rng.uniform(0, 160))
        rng.choice([app.input.tap, app.input.press, app.input.release])(rng.choice(CONTROLS))
        app.input.type_text(rng.choice(["", "é", "a b"]))
        app.input.scroll(rng.choice([0, 0, 1, -1]))
        setattr(rng.choice(widgets), rng.choice(["visible", "enabled"]), rng.random() < 0.85)
        app.world.update(rng.choice([0.01, 0.3]))
        if turn % 40 == 39:
            app.input.release_all()
            app.world.update(0)
            kept = app.capture().color
            app.ui.theme = app.ui.theme.replace()
            assert np.array_equal(kept, app.capture().color)
