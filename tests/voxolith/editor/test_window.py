"""`voxolith view` in a real window, worked with xdotool."""

import ctypes
import json
import subprocess

import pytest

from tests.editing import write_level

pytest.importorskip("imgui_bundle")

# The real command, which also writes down what it shows after each frame.
WATCHED = """if True:
    import json, os, sys
    import voxolith as vx
    from voxolith.cli import main
    from voxolith.editor._editor import Editor

    report, update = sys.argv[1], Editor.update
    POINTS = {"loose": (6.5, 1.5, 1), "pivot": (6, 0, 0), "x": (7, 0, 0), "far": (11, 0, 0),
              "a": (-7.5, 1.5, 1), "b": (-8.5, 0.5, 1),
              "top left": (-8.5, 3, -0.5), "top right": (-6.5, 3, 0.5),
              "floor": (-3.5, 0, 4.5), "floor's end": (2.5, 0, 8.5), "middle": (-0.5, 1, 6.5)}

    def watched(editor, dt):
        editor.assets.tiles = False  # they would start another process
        update(editor, dt)
        app, session, io = editor.app, editor.session, editor.gui.io
        cells = app.voxels.read(vx.Box((-10, 0, -1), (-6, 3, 1))).ravel().tolist()
        places = {n: [(r[0] + r[2]) / 2, (r[1] + r[3]) / 2] for n, r in editor.ui.places.items()}
        places |= zip(POINTS, app.world_to_screen(list(POINTS.values())).tolist())
        watched.frame += 1
        state = {
            "frame": watched.frame, "places": places, "pointer": list(io.mouse_pos),
            "held": bool(io.mouse_down[0]), "typing": io.want_text_input, "size": app.size,
            "playing": session.playing, "captured": app.input.pointer_captured,
            "tool": editor.viewport.tool, "dirty": session.dirty,
            "selected": [session.item(id).name for id in session.selection],
            "items": {session.item(i).name: [*session.transform(i).position] for i in session.ids},
            "region": session.region and [session.region.lo, session.region.size],
            "parents": {session.item(i).name: session.item(i).parent for i in session.ids},
            "step": session.undo_label,
            "heights": (app.voxels.read(vx.Box((-4, 0, 4), (3, 9, 9))) != 0).sum(1).tolist(),
            "colors": [v and [round(c * 255) for c in app.voxels.palette[v].color] for v in cells],
        }
        with open(report + ".new", "w") as file:
            json.dump(state, file)
        os.replace(report + ".new", report)

    watched.frame, Editor.update = 0, watched
    sys.exit(main(["view", sys.argv[2], "--quality", "low", "--size", "1000x600"]))
"""


class Window:
    def __init__(self, desktop, scene, report):
        self.desktop, self.report = desktop, report
        self.process = desktop.start(["-c", WATCHED, report, scene], stderr=subprocess.PIPE)
        desktop.wait_for(lambda: report.exists() or self.process.poll() is not None, seconds=300)
        self.until(lambda state: state["frame"] > 3)
        self.id = desktop.window("level.* - Voxolith")

    def until(self, condition):
        def met():
            assert self.process.poll() is None, self.process.stderr.read()
            self.state = json.loads(self.report.read_text())
            return condition(self.state)

        self.desktop.wait_for(met)
        return self.state

    def settle(self):
        frame = self.until(bool)["frame"]
        return self.until(lambda state: state["frame"] > frame + 2)

    def point(self, target):
        if isinstance(target, str):
            self.until(lambda state: target in state["places"])
            target = self.settle()["places"][target]
        pixel = [int(part) for part in target]
        self.desktop.xdotool("mousemove", "--window", self.id, *pixel)
        self.until(lambda state: state["pointer"] == pixel)
        self.settle()

    def button(self, held):
        self.desktop.xdotool("mousedown" if held else "mouseup", 1)
        self.until(lambda state: state["held"] == held)

    def click(self, *targets):
        for target in targets:
            self.point(target)
            self.button(True)
            self.button(False)

    def drag(self, start, end):
        self.point(start)
        self.button(True)
        self.point(end)
        self.button(False)

    def key(self, chord, then):
        self.desktop.xdotool("key", chord)
        return self.until(then)


def test_click_drag_paint_undo_save_and_reopen(desktop, tmp_path):
    scene = write_level(tmp_path)
    desktop.env["XDG_STATE_HOME"] = str(tmp_path)
    window = Window(desktop, scene, tmp_path / "first.json")
    start = window.state

    window.click("loose")
    places = window.until(lambda state: state["selected"] == ["loose"])["places"]
    along = complex(*places["x"]) - complex(*places["pivot"])
    grip = complex(*places["pivot"]) + along / abs(along) * 55
    window.point((grip.real, grip.imag))
    window.button(True)
    window.point(((grip + along * 2).real, (grip + along * 2).imag))
    window.button(False)
    window.until(lambda state: state["items"]["loose"] == [8, 0, 0])

    window.click("Item/Name")
    window.until(lambda state: state["typing"])
    desktop.xdotool("type", "Box #2")
    window.key("Return", lambda state: state["selected"] == ["Box #2"] and not state["typing"])

    window.key("p", lambda state: state["tool"] == "Paint")
    window.click("a")
    once = window.until(lambda state: state["colors"] != start["colors"])["colors"]
    assert sum(new != old for new, old in zip(once, start["colors"], strict=True)) == 1
    window.click("b")
    window.until(lambda state: state["colors"] != once)
    window.key("ctrl+z", lambda state: state["colors"] == once)
    assert desktop.screenshot()[300, 3].tolist() == [0x1E, 0x21, 0x28]  # a panel

    window.key("F5", lambda state: state["playing"] and state["captured"])
    window.key("Escape", lambda state: not state["playing"] and not state["captured"])

    desktop.xdotool("windowsize", window.id, 1100, 650)
    window.until(
        lambda state: state["size"] == [1100, 650] and state["places"]["Inspector"][0] > 800
    )
    ask_to_close(desktop.display, int(window.id))
    window.click("Dialog/Cancel")
    window.until(lambda state: "Dialog/Cancel" not in state["places"])
    saved = window.key("ctrl+s", lambda state: not state["dirty"])
    ask_to_close(desktop.display, int(window.id))
    assert window.process.wait(120) == 0 and "Traceback" not in window.process.stderr.read()

    again = Window(desktop, scene, tmp_path / "second.json").state
    assert again["items"] == saved["items"] and again["colors"] == saved["colors"] == once
    assert "# The author's note." in scene.read_text() and "Dialog/Recover" not in again["places"]


def test_sculpt_carry_a_region_and_group(desktop, tmp_path):
    scene = write_level(tmp_path)
    desktop.env["XDG_STATE_HOME"] = str(tmp_path)
    window = Window(desktop, scene, tmp_path / "state.json")

    window.key("b", lambda state: state["tool"] == "Build")
    window.click("Rectangle")
    window.drag("floor", "floor's end")
    window.until(lambda state: state["heights"] == [[1] * 5] * 7)

    window.key("v", lambda state: state["tool"] == "Region")
    window.drag("top left", "top right")
    window.until(lambda state: state["region"] == [[-9, 2, -1], [3, 1, 2]])
    before = window.state["colors"]
    window.key("Prior", lambda state: state["region"][0] == [-9, 3, -1])
    assert window.state["colors"].count(0) == before.count(0) + 6
    window.key("ctrl+c", lambda state: state["places"])
    window.key("ctrl+z", lambda state: state["colors"] == before)
    window.key("ctrl+v", lambda state: "Paste air" in state["places"])
    window.click("middle")
    flat = window.until(lambda state: state["step"] == "Paste")["heights"]
    assert sum(map(sum, flat)) == 35 + 6

    window.key("u", lambda state: state["tool"] == "Sculpt")
    window.click("middle")
    hill = window.until(lambda state: state["step"] == "Raise the ground")["heights"]
    assert sum(map(sum, hill)) > sum(map(sum, flat))
    window.key("ctrl+z", lambda state: state["heights"] == flat)

    start = window.state["items"]
    window.key("q", lambda state: state["tool"] == "Select")
    window.drag((230, 70), (690, 565))
    window.until(lambda state: state["selected"] == ["block", "loose", "hero"])
    parents = window.key("ctrl+g", lambda state: state["parents"]["hero"])["parents"]
    assert parents["block"] == parents["loose"] == parents["hero"]
    group = parents["hero"]

    window.click(f"Outliner/{group}/Arrow")
    window.point("Outliner/3")
    window.button(True)
    window.point(f"Outliner/{group}")
    window.point("Outliner/Top level")
    window.button(False)
    window.until(lambda state: state["parents"]["hero"] is None)
    moved = window.key("Prior", lambda state: state["items"]["loose"] == [6, 1, 0])["items"]
    assert moved["block"] == [-8, 1, 0] and moved["hero"] == start["hero"]

    window.click("Item/Name")
    window.until(lambda state: state["typing"])
    desktop.xdotool("type", "yard")
    window.key("ctrl+s", lambda state: not state["dirty"])
    assert 'name = "yard"' in scene.read_text()


def ask_to_close(display, window):
    """Send what a window manager sends for its close button."""
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(x11.XOpenDisplay(display.encode()))
    kind, wish = (x11.XInternAtom(connection, n, 0) for n in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
    client_message = 33
    event = (ctypes.c_long * 24)(client_message, 0, 1, 0, window, kind, 32, wish)
    x11.XSendEvent(connection, ctypes.c_ulong(window), 0, ctypes.c_long(0), event)
    x11.XCloseDisplay(connection)
