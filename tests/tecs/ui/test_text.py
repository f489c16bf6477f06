"""Editing text, and the clipboard."""

import os
import sys
import time

import pytest

import tecs
from tecs.input import Window, window_of
from tecs.ui import TextField

FAMILY = "👩\u200d👩\u200d👧"


@pytest.fixture
def field(app):
    return app.ui.show(TextField(), modal=True, close_on=["e", "escape"]).widget


@pytest.fixture
def write(app):
    def write(text):
        app.input.type_text(text)
        app.step()

    return write


def test_a_key_erases_what_a_reader_takes_for_one_character(field, keys, write):
    pieces = ["ж", "日", "e\u0301", FAMILY, "🇫🇷", "🇩🇪", "👍🏽"]
    write("".join(pieces))
    while pieces:
        assert field.value == "".join(pieces)
        pieces.pop()
        keys("backspace")
    assert field.value == ""


@pytest.mark.skipif(sys.platform == "darwin", reason="a Mac moves by words with Option")
def test_moving_selecting_and_undoing(field, keys, write):
    changes = []
    field.on_change = changes.append
    field.value = "one two three"
    keys("control+arrow_left", "arrow_left", "control+shift+arrow_left")
    assert field.selection == "two" and changes == []
    write("2")
    write("b")
    keys("home", "delete", "end", "control+backspace", "shift+home")
    assert field.value == field.selection == "ne 2b "
    keys("control+z", "control+z", "control+z")
    assert field.value == "one two three" and field.selection == "two"
    keys("control+y")
    assert field.value == changes[-1] == "one 2b three"


def test_the_mouse_places_the_caret_and_selects(app, field, keys, write):
    field.value = "alpha beta"
    x, y = field.rect.x, field.rect.center[1]
    app.input.place_pointer(x + 20, y)
    keys("mouse1", "mouse1")
    assert field.selection == "alpha"
    app.input.place_pointer(field.rect.right - 2, y)
    app.input.press("mouse1")
    app.input.place_pointer(x - 50, y)
    app.input.release("mouse1")
    app.step()
    assert field.selection == "alpha beta"
    app.input.place_pointer(x + 1, y)
    keys("mouse1")
    write(">")
    assert field.value == ">alpha beta"


def test_letters_are_text_even_where_they_would_close_the_screen(app, field, keys, write):
    keys("e")
    write("a\tb\r\nc\x00\ud800")
    assert app.ui.modal and field.value == "a b c"


def test_a_shortcut_types_nothing_and_altgr_does(app, field, write):
    app.input.press("control")
    write("ф")
    app.input.press("alt")
    write("€")
    assert field.value == "€"


def test_a_limit_never_splits_a_character(field, write):
    field.max_length = 4
    write(f"ab{FAMILY}c")
    assert field.value == "ab"
    write("xyz" * 100_000)
    assert field.value == "abxy"


def test_each_app_with_no_window_has_its_own_clipboard(app, field, keys, write):
    write("Привет")
    keys("control+a", "control+x")
    assert field.value == ""
    keys("control+v", "shift+insert")
    assert field.value == "Привет" * 2
    field.password = True
    keys("control+a", "control+c", "control+x")
    assert field.value == "Привет" * 2 and window_of(app.world).clipboard.text == "Привет"
    with tecs.App(headless=True) as other:
        assert window_of(other.world).clipboard.paste() == ""


@pytest.fixture
def desktop_clipboard(tmp_path, monkeypatch):
    """Stands in for xclip. It answers only once the file `open` exists."""
    if sys.platform != "linux":
        pytest.skip("it stands in for a Linux command")
    script = tmp_path / "xclip"
    script.write_text(
        f'#!/bin/sh\ncd "{tmp_path}"\n[ "$3" = -o ] || exec cat > held\n'
        "until [ -e open ]; do sleep 0.01; done\ncat held\n"
    )
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    yield tmp_path
    (tmp_path / "open").touch()


def test_frames_go_on_while_a_paste_waits_and_typing_keeps_its_order(desktop_clipboard, app, keys):
    app.world.resources.add(Window(on_desktop=True))
    (desktop_clipboard / "held").write_text("naïve\n", encoding="utf-8")
    field = app.ui.show(TextField(), modal=True).widget
    keys("control+v")
    app.input.type_text("!")
    app.step()
    assert field.value == ""
    (desktop_clipboard / "open").touch()
    end = time.monotonic() + 30
    while not field.value and time.monotonic() < end:
        app.step()
    assert field.value == "naïve!"
    keys("control+a", "control+c")
    window_of(app.world).clipboard.paste()
    assert (desktop_clipboard / "held").read_text(encoding="utf-8") == "naïve!"


def test_a_desktop_that_never_answers_leaves_the_last_copy(desktop_clipboard, monkeypatch):
    monkeypatch.setattr("tecs.input._clipboard._PATIENCE", 0.05)
    clipboard = Window(on_desktop=True).clipboard
    clipboard.copy("mine")
    assert clipboard.paste() == "mine" and not clipboard.busy
