"""The editor pastes from the app's one clipboard, without waiting for the desktop."""

import threading

import pytest

from tecs.input import window_of

imgui = pytest.importorskip("imgui_bundle").imgui


class SlowDesktop:
    def __init__(self):
        self.answers = threading.Event()

    def read(self):
        assert self.answers.wait(60)
        return "pâte"


@pytest.mark.voxolith(size=(200, 100), quality="low")
def test_a_paste_arrives_in_its_turn(voxolith_app, monkeypatch):
    from voxolith.editor.gui import Gui

    gui, desktop, text = Gui(voxolith_app), SlowDesktop(), ""
    assert gui.clipboard is window_of(voxolith_app.world).clipboard
    monkeypatch.setattr(gui.clipboard, "_system", desktop)
    monkeypatch.setattr("tecs.input._clipboard._PATIENCE", 60)
    gui.io.config_mac_osx_behaviors = False

    def frames():
        nonlocal text
        for _ in range(8):
            with gui.frame(1 / 60):
                if not gui.io.want_text_input:
                    imgui.set_keyboard_focus_here()
                _, text = imgui.input_text("Name", text)

    try:
        frames()
        gui.press("control")
        gui.press("v")
        gui.release("v")
        gui.release("control")
        gui.type("!")
        frames()
        assert text == ""
        desktop.answers.set()
        gui.clipboard.paste()
        frames()
        assert text == "pâte!"
    finally:
        desktop.answers.set()
        gui.close()
