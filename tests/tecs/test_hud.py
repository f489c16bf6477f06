"""The HUD, read back from the picture."""

import subprocess
import sys

import numpy as np
import pytest

from tecs import AssetError
from tecs.support import default_font

pytestmark = pytest.mark.voxolith(size=(160, 90), quality="low")
PICTURE = np.random.default_rng(0).integers(0, 256, (6, 10, 3), np.uint8)


def changed(app, bare):
    rows, columns = np.nonzero((app.capture().color != bare).any(axis=2))
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize(
    ("anchor", "offset", "x", "y"),
    [
        ("top_left", None, 12, 12),
        ("bottom_right", (3, 5), 147, 79),
        ("top", None, 75, 12),
        ("center", (4, -2), 79, 40),
    ],
)
def test_a_picture_is_shown_pixel_for_pixel(voxolith_app, anchor, offset, x, y):
    app = voxolith_app
    expected = app.capture().color.copy()
    expected[y : y + 6, x : x + 10] = PICTURE
    app.hud.image("picture", PICTURE, anchor=anchor, offset=offset)
    for quality in ("medium", "low"):
        app.quality = quality
        assert np.array_equal(app.capture().color[y : y + 6, x : x + 10], PICTURE)
    assert np.array_equal(app.capture().color, expected)


def test_text_changes_hides_and_goes(voxolith_app):
    app, hud = voxolith_app, voxolith_app.hud
    bare = app.capture().color
    hud.text("score", "HH", anchor="bottom_right", color="#ff0000", size=30)
    left, top, right, bottom = changed(app, bare)
    assert left > 80 and top > 35 and 140 < right <= 148 and bottom <= 78
    frame = app.capture()
    assert (frame.color == (255, 0, 0)).all(axis=2).sum() > 40 and not frame.entity.any()
    hud.text("score", "HHHH", anchor="bottom_right", size=30)
    assert changed(app, bare)[0] < left - 30
    hud.visible = False
    assert np.array_equal(app.capture().color, bare)
    hud.visible = hud.crosshair = True
    hud.remove("score")
    hud.text("note", "Saved", seconds=1)
    app.world.update(0.6)
    assert "note" in hud
    app.world.update(0.6)
    assert changed(app, bare) == (70, 35, 90, 55)


@pytest.mark.parametrize("text", ["", "\n", "Grüße 世界 😀 مرحبا", "\ud800\0\t", "long " * 5000])
def test_any_text_can_be_shown(voxolith_app, text):
    bare = voxolith_app.capture().color
    voxolith_app.hud.text("any", text)
    assert np.array_equal(voxolith_app.capture().color, bare) == (not text.strip())


def test_bad_arguments_change_nothing(voxolith_app, tmp_path):
    hud = voxolith_app.hud
    for options in ({"anchor": "middle"}, {"size": 0}, {"color": "#12"}, {"offset": (1,)}):
        with pytest.raises(ValueError):
            hud.text("bad", "text", **options)
    with pytest.raises(AssetError, match=r"none\.ttf"):
        hud.text("bad", "text", font=tmp_path / "none.ttf")
    with pytest.raises(ValueError, match="uint8"):
        hud.image("bad", np.zeros((2, 2, 3)))
    assert "bad" not in hud


def test_it_follows_a_resized_window(desktop):
    program = """
import numpy, tecs
app = tecs.App((200, 120), quality="low", title="Corner")
app.hud.image("mark", numpy.full((4, 4, 3), (255, 0, 255), "uint8"), anchor="bottom_right")
app.run()
"""
    desktop.start(["-c", program])
    desktop.xdotool("windowsize", desktop.window("Corner"), 331, 203)

    def marked():
        found = np.argwhere((desktop.screenshot() == (255, 0, 255)).all(axis=2))
        return len(found) == 16 and found[0].tolist() == [203 - 16, 331 - 16]

    assert desktop.wait_for(marked)


def test_text_may_ask_for_the_uis_font(voxolith_app):
    app = voxolith_app
    bare = app.capture().color
    app.hud.text("greeting", "Привет", font="Inter", size=24)
    left, _, right, _ = changed(app, bare)
    assert abs(right - left - default_font(24).getlength("Привет")) <= 4


def test_text_is_the_same_whatever_was_loaded_first():
    game = """
import hashlib, tecs
with tecs.App((96, 48), offscreen=True, quality="low") as app:
    app.hud.text("a", "Two\\nlines", size=9)
    print(hashlib.sha256(app.capture().color).hexdigest())
"""
    firsts = ("", "import tecs.ui", "import tecs; tecs.App(headless=True).hud.text('a', 'a')")
    pictures = {subprocess.check_output([sys.executable, "-c", first + game]) for first in firsts}
    assert len(pictures) == 1
