"""Labels and health bars."""

import cProfile
import math

import numpy as np
import pytest

import tecs
from tecs import Disabled, Interpolated, Name, PerRow, Phase, Transform3D
from tecs.gfx import HealthBar, Label3D
from tecs.gfx.labels._text import shown_lines
from tecs.support import default_font
from tests.drawing import assert_shows, look, spawn_box, unlit

pytestmark = pytest.mark.voxolith(size=(240, 120), quality="low")
RED = {"color": (1, 0, 0), "outline": (0, 0, 0, 0)}
BAR = {"size": (4, 1), "color": (1, 0, 0, 1), "background": (0, 1, 0, 1)}


@pytest.fixture
def app(voxolith_app):
    lighting = voxolith_app.lighting
    lighting.sky_color = lighting.horizon_color = (0, 0, 0.25)
    look(voxolith_app, (0, 0, 6), fov=90)  # at the origin, a unit is 10 pixels
    return voxolith_app


def ink(app):
    return app.capture().color[..., 0] > 187  # half covered, in linear light


def bounds(mask):
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize("text", ["AVATAR Tj", "Жук é", "<b>{0}</b>%s", "\\1a\\2 &lt;"])
def test_the_text_is_what_the_font_draws(app, text):
    # Loaded before Panda3D, Pillow's fonts measure differently, which would move the HUD's text.
    from PIL import Image, ImageDraw

    app.world.spawn(Label3D(text, size=3, **RED))
    font, picture = default_font(240, bold=True), Image.new("L", (240 * 8, 120 * 8))
    ImageDraw.Draw(picture).text((120 * 8, 60 * 8), text, 255, font, anchor="md")
    expected, found = np.asarray(picture.reduce(8)) > 127, ink(app)
    assert (expected != found).sum() < 0.15 * expected.sum()


def test_lines_outline_and_background(app):
    style = {"color": "#f00", "outline": "#0f0", "background": (0, 0, 1, 0.5)}
    app.world.spawn(Label3D("I\nHHH", size=2, offset=(0, -2, 0), **style))
    color, pitch = app.capture().color, sum(default_font(2000).getmetrics()) / 100
    half = default_font(2000, bold=True).getlength("HHH") / 200 + 5
    box = (120 - half, 80 - 2 * pitch, 120 + half, 80)
    np.testing.assert_allclose(bounds(color[..., 2] > 180), box, atol=1)
    assert_shows(color[78, 120], (0, 0, 0.625))
    stem = color[44, 110:131].argmax(axis=1)  # across the I: blue, green, red, green, blue
    assert stem[np.diff(stem, prepend=-1) != 0].tolist() == [2, 1, 0, 1, 2]


def test_it_follows_its_entity_and_faces_the_camera(app):
    entity = app.world.spawn(Label3D("F", size=3, **RED))
    before = ink(app)
    app.world.set(entity, Transform3D((1e7 + 2, 1, 0), (0, 1, 0, 0), (5, 5, 5)))
    look(app, (1e7, 0, -6), (1e7, 0, 0), fov=90)
    assert (ink(app) != np.roll(before, (-10, -20), (0, 1))).sum() <= 2
    app.world.set(entity, Disabled)
    assert not ink(app).any() and app.stats.draw_calls == 0


def test_it_is_where_an_interpolated_entity_is_drawn(app):
    entity = app.world.spawn(HealthBar(**BAR), Interpolated)

    def move(dt):
        app.world.get_mut(entity, Transform3D).position[0] += 4

    app.world.add_system(move, phase=Phase.FIXED_UPDATE)
    app.step(1.5 / 60)
    assert bounds(app.capture().color[..., 2] < 50) == (120, 60, 160, 70)


def test_a_size_in_pixels_and_a_greatest_distance(app):
    entity = app.world.spawn(Label3D("H", size=3, **RED))
    near = ink(app)
    app.world.set(entity, Label3D("H", pixels=30, max_distance=100, **RED))
    look(app, (0, 0, 80), fov=90)
    assert (ink(app) != near).sum() <= 2
    look(app, (0, 0, 95), fov=90)
    assert_shows(app.capture().color[..., 0].max(), 0.5)
    look(app, (0, 0, 101), fov=90)
    assert app.capture().color[..., 0].max() == 0


def test_walls_hide_them_unless_they_show_through(app):
    entity = app.world.spawn(Label3D("HHHH", size=2, **RED), HealthBar(**BAR))
    whole = ink(app)
    wall = spawn_box(app, (5, 0, 1), unlit(0, 0, 1), scale=(10, 10, 0.01))
    assert whole[:, 120:].any() and (ink(app) == whole & (np.arange(240) < 120)).all()
    through = {"through_walls": True}
    app.world.set(entity, Label3D("HHHH", size=2, **RED, **through), HealthBar(**BAR, **through))
    assert (ink(app) == whole).all() and app.capture().entity[65, 125] == wall


@pytest.mark.parametrize(
    ("value", "share"), [(15, 0.75), (5, 0.25), (0, 0), (-3, 0), (99, 1), (math.nan, 0)]
)
def test_a_bar_is_filled_from_the_left(app, value, share):
    app.world.spawn(HealthBar(1, 20, **BAR))
    app.step()
    for archetype in app.world.new_query(HealthBar):
        archetype.get_mut(HealthBar).value[:] = value
    color, columns = app.capture().color, np.arange(240) + 0.5
    assert bounds(color[..., 2] < 50) == (100, 60, 140, 70)
    filled = (columns > 101.4) & (columns < 101.4 + 37.2 * share)  # within its border
    assert ((color[65, :, 0] > 187) == filled).all()


def test_the_nearer_covers_the_further_and_a_full_bar_may_hide(app):
    near = app.world.spawn(HealthBar(**BAR | {"color": (1, 1, 0, 0.5), "background": (0,) * 4}))
    app.world.spawn(HealthBar(**BAR), Transform3D((0, 0, -1)))
    assert_shows(app.capture().color[64, 120], (1, 0.5, 0))
    app.world.get_mut(near, HealthBar).hides_when_full = True
    assert_shows(app.capture().color[64, 120], (1, 0, 0))


def test_bars_that_are_all_hidden_for_being_full_come_back(app):
    full = HealthBar(**BAR, hides_when_full=True)
    first = app.world.spawn(full)
    empty = app.capture().color[64, 110].tolist()
    for hurt in (lambda: first, lambda: app.world.spawn(full, Name("of another archetype"))):
        assert app.capture().color[64, 110].tolist() == empty != [255, 0, 0]
        app.world.get_mut(entity := hurt(), HealthBar).value = 0.9
        assert_shows(app.capture().color[64, 110], (1, 0, 0))
        app.world.despawn(entity)
        app.step()


def test_a_thousand_are_one_draw_and_cost_no_python_each(app):
    calls = []
    for count in (2, 998):
        labels = PerRow(Label3D, [Label3D(f"Sheep {i}", size=0.01) for i in range(count)])
        app.world.batch_spawn(count, labels, HealthBar(size=(0.01, 0.01)))
        app.step()
        for archetype in app.world.new_query(HealthBar):
            archetype.get_mut(HealthBar).value *= 0.5
            archetype.get_mut(Transform3D).position += 0.1
        app.world.set(int(archetype.entities[0]), Label3D("Sheep 1", size=count / 1e4))
        with cProfile.Profile() as profile:
            app.world.update(0)
        calls.append(sum(entry.callcount for entry in profile.getstats()))
    assert calls[1] <= calls[0] + 10 and app.stats.draw_calls == 1


def test_a_counter_leaves_no_old_texts_behind(app):
    app.world.spawn(Label3D("stays", size=2, **RED))
    before = ink(app)
    counter = app.world.spawn(Label3D(), Transform3D((0, 900, 0)))
    for i in range(150):
        app.world.set(counter, Label3D(f"{i:0100}"))
        app.world.update(0)
    assert len(app.renderer.layers[3]._drawn._layouts.quads.array) < 12_000
    assert (ink(app) == before).all()


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a\r\nb\tc", ["a", "b c"]),
        ("\x01red\x01\0\ud800", ["\ufffdred\ufffd\ufffd\ufffd"]),
        ("ab\u202ec\u200b", ["abc"]),
        ("e\u0301", ["é"]),
        ("q" + "\u0301\u200b" * 99, ["q\u0301\u0301"]),
        ("x" * 100_000, ["x" * 256 + "…"]),
        ("\n" * 99, [""] * 7 + ["…"]),
    ],
    ids=range(7),
)
def test_any_text_is_only_text(app, text, lines):
    assert shown_lines(text) == lines
    entity = app.world.spawn(Label3D(text, size=2, **RED))
    app.world.load_snapshot(app.world.save_snapshot())
    assert app.world.get(entity, Label3D).text == text
    shown = ink(app)
    app.world.set(entity, Label3D("\n".join(lines), size=2, **RED))
    assert (ink(app) == shown).all()


def test_letters_beyond_the_first_rows_of_the_atlas(app):
    app.world.spawn(Label3D("Ω", size=3, **RED))
    before = ink(app)
    many = "".join(map(chr, range(0x410, 0x460))) + "漢字😀"
    app.world.spawn(Label3D(many), Transform3D((0, 900, 0)))
    assert (ink(app) == before).all()
    app.world.spawn(Label3D("l", size=3, offset=(5, 0, 0), **RED))
    left, top, right, bottom = bounds(ink(app)[:, 150:])
    assert ink(app)[top:bottom, 150 + left : 150 + right].mean() > 0.9 and bottom - top == 22


def test_they_are_saved_by_a_headless_app_and_checked():
    with tecs.App(headless=True) as app:
        label, bar = Label3D("Zoë", pixels=12, color="#f008"), HealthBar(3, 7, offset=(0, 2, 0))
        entity = app.world.spawn(label, bar)
        app.world.load_snapshot(app.world.save_snapshot())
        app.step()
        assert (app.world.get(entity, Label3D), app.world.get(entity, HealthBar)) == (label, bar)
    with pytest.raises(TypeError, match="string"):
        Label3D(7)
    with pytest.raises(ValueError, match=r"Label3D\.color"):
        Label3D(color="reddish")
    with pytest.raises(ValueError, match="maximum"):
        HealthBar(maximum=-1)
