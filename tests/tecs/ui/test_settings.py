"""The settings screen, and what it remembers."""

import json

import numpy as np
import pytest

import tecs
import voxolith as vx
from tecs.ui import Settings, Slider


def flat(box):
    return np.zeros(np.subtract(box.hi, box.lo), np.uint16)


def test_choices_apply_and_come_back_in_the_next_run(tmp_path):
    path = tmp_path / "game" / "settings.json"
    with vx.App((320, 180), headless=True) as app:
        streamer = app.stream(flat, radius=48)
        settings = Settings(app, path, view_distances=(16, 80))
        settings.data["invert"] = True
        settings.show({"Sensitivity": Slider()})
        assert app.ui.find("view_distance").value == 48
        for control in ("a", "dpad_down", "dpad_left", "dpad_down", "dpad_left", "dpad_down", "a"):
            app.input.tap(f"pad_{control}")
        app.step()
        app.ui.click("jump.key")
        app.input.tap("j")
        app.step()
        assert (app.quality, streamer.radius, app.audio.volume) == ("high", 32, 0.95)
        assert app.input.bindings["jump"] == ("raw-j", "pad_a")
        assert app.ui.find("jump.key").text == "J"
    with vx.App(headless=True) as app:  # the first was closed with the screen still open
        settings = Settings(app, path, view_distances=(16, 80))
        app.input.bind("jump", "k")
        streamer = app.stream(flat, radius=64)
        assert (app.quality, streamer.radius, app.audio.volume) == ("high", 32, 0.95)
        assert settings.fullscreen and app.input.bindings["jump"] == ("raw-j", "pad_a")
        settings.show()
        app.ui.click("Reset")
        app.ui.click("Done")
        app.step()
        assert (app.quality, streamer.radius, app.audio.volume) == ("medium", 64, 1)
        assert app.input.bindings["jump"] == ("k",) and not settings.fullscreen
        assert json.loads(path.read_text()) == {"data": {"invert": True}}


@pytest.mark.parametrize(
    ("button", "pressed", "bound"),
    [
        ("jump.key", ["pad_x", "enter"], ("enter", "pad_a")),
        ("jump.key", ["lshift"], ("shift", "pad_a")),
        ("jump.key", ["mouse3"], ("mouse3", "pad_a")),
        ("jump.key", ["escape"], ("space", "pad_a")),
        ("jump.key", ["pad_b", "delete"], ("pad_a",)),
        ("jump.pad", ["k", "pad_b"], ("pad_b", "space")),
    ],
)
def test_binding(app, keys, tmp_path, button, pressed, bound):
    screen = Settings(app, tmp_path / "settings.json").show()
    app.ui.find(button).focus()
    keys("enter", *pressed)
    assert app.input.bindings["jump"] == bound and app.ui.screens == (screen,)
    assert app.ui.find("bindings_note").visible == ("shift" in bound)  # which sprints too
    assert app.ui.find("view_distance") is None  # nothing in tecs loads a world


@pytest.mark.parametrize("content", [b"{", b"[1]", b"\xff\xfe\x00", b"[" * 100_000], ids=range(4))
def test_a_damaged_file_is_kept_aside(app, tmp_path, caplog, content):
    path = tmp_path / "settings.json"
    path.write_bytes(content)
    Settings(app, path).volume = 0.5
    assert "damaged" in caplog.text and json.loads(path.read_text()) == {"volume": 0.5}
    assert (tmp_path / "settings.json.damaged").read_bytes() == content


def test_data_that_is_replaced_by_none_at_all_does_not_come_back(app, tmp_path):
    path = tmp_path / "settings.json"
    path.write_text(json.dumps({"data": {"invert": True}}))
    settings = Settings(app, path)
    settings.data = {}
    settings.save()
    assert json.loads(path.read_text()) == {}


def test_bad_values_are_left_out_and_unknown_ones_kept(app, tmp_path, caplog):
    path = tmp_path / "settings.json"
    given = {"quality": "ultra", "volume": 0.25, "bindings": {"jump": ["spcae"]}, "later": 1}
    path.write_text(json.dumps(given))
    settings = Settings(app, path)
    [warning] = caplog.messages
    assert "ultra" in warning and "spcae" in warning and app.audio.volume == 0.25
    with pytest.raises(ValueError, match="volume"):
        settings.volume = 2
    settings.quality = "low"
    assert json.loads(path.read_text()) == {"volume": 0.25, "later": 1, "quality": "low"}


def test_a_file_that_cannot_be_written_only_warns(tmp_path, caplog):
    (tmp_path / "file").touch()
    with tecs.App(headless=True) as app:
        Settings(app, tmp_path / "file" / "settings.json").volume = 0.5
        assert app.audio.volume == 0.5 and "cannot be saved" in caplog.text
