"""A menu in a real window, played by a real mouse and keyboard."""

import json
import subprocess

GAME = """
import json, numpy, sys, time, tecs
from tecs.cameras import FirstPersonController
from tecs.ui import *

app = tecs.App((480, 360), quality="low", title="Menus")
app.world.set(app.camera, FirstPersonController(app.world.spawn(tecs.Transform3D())))
settings = Settings(app, sys.argv[1])
icon = numpy.full((2, 2, 3), 200, "uint8")
widgets = {
    "world": TextField(),
    "rain": Toggle("Rain"),
    "a": Slot(icon, value="stone"),
    "b": Slot(),
    "full": Toggle("Full screen", on_change=lambda on: setattr(settings, "fullscreen", on)),
    "resume": Button("Resume", lambda: app.ui.screens[-1].close()),
}
world, rain, a, b, full, resume = widgets.values()
menu, jumps = Panel(world, rain, Row(a, b), full, resume), 0
while app.running:
    app.step()
    time.sleep(0.01)
    jumps += app.input.pressed("jump")
    if app.input.pressed("escape"):
        app.ui.show(menu, modal=True, pause=True)
    now = {name: getattr(widget, "value", None) for name, widget in widgets.items()}
    now |= {"at": {name: widget.rect.center for name, widget in widgets.items()}, "jumps": jumps}
    now |= {"open": app.ui.modal, "captured": app.input.pointer_captured, "size": app.size}
    now |= {"pointer": app.input.pointer, "frame": app.world.resources[tecs.Time].frame}
    print(json.dumps(now), flush=True)
"""


def test_a_menu_by_mouse_and_by_keyboard(desktop, tmp_path):
    log = tmp_path / "log"
    with log.open("w") as output:
        arguments = ["-c", GAME, tmp_path / "settings.json"]
        game = desktop.start(arguments, stdout=output, stderr=subprocess.STDOUT)
    window, do = desktop.window("Menus"), desktop.xdotool

    def until(**wanted):
        def state():
            text = log.read_text()
            assert game.poll() is None, text
            lines = [line for line in text.split("\n")[:-1] if line.startswith("{")]
            now = json.loads(lines[-1]) if lines else {}
            return now if wanted.items() <= now.items() else None

        return desktop.wait_for(state, wanted, 60)

    def point_at(name):
        frame = until()["frame"]  # Panda3D takes a click to be where the pointer ends its frame
        desktop.wait_for(lambda: until()["frame"] > frame + 2)
        pixel = [int(part) for part in until()["at"][name]]
        do("mousemove", "--window", window, *pixel)
        until(pointer=pixel)

    until(captured=True)
    do("key", "Escape")
    until(open=True, captured=False)
    do("type", "My world")
    do("key", "ctrl+shift+Left", "ctrl+x", "Home", "ctrl+v")
    until(world="worldMy ")
    do("key", "Tab", "space", "Down", "Return", "Right", "Return")
    until(rain=True, a=None, b="stone")

    point_at("rain")
    do("click", 1)
    point_at("b")
    do("mousedown", 1)
    point_at("a")
    do("mouseup", 1)
    until(rain=False, a="stone", b=None)

    do("windowsize", window, 640, 480)
    assert until(size=[640, 480])["at"]["resume"][0] == 320
    point_at("full")
    do("click", 1)
    until(size=[1400, 900])
    do("key", "space")
    until(size=[640, 480])
    point_at("resume")
    do("click", 1)
    until(open=False, captured=True, jumps=0)
