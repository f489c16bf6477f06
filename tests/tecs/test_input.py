"""Actions, injection, fixed steps, and real devices."""

import json
import math
import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

from tecs import Phase, World
from tecs.input import Input, plugin


@pytest.fixture
def rig():
    world, input = World(), Input()
    world.resources.add(input)
    plugin(world)
    return input, lambda dt=1 / 60: world.update(dt), world


def state(input, name):
    return input.pressed(name), input.down(name), input.released(name)


@pytest.mark.parametrize("name", ["move_forward", "w", "raw-w", "arrow_up", "pad_lstick_up"])
def test_an_action_is_injected_by_its_name_or_by_any_control(rig, name):
    input, frame, _ = rig
    input.press(name)
    seen = [state(input, "move_forward")]
    for change in (None, None, input.release, None):
        change and change(name)
        frame()
        seen.append(state(input, "move_forward"))
    assert seen == [(0, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0)]


def test_a_tap_is_not_lost_and_a_second_control_does_not_press_again(rig):
    input, frame, _ = rig
    input.tap("space")
    frame()
    assert state(input, "jump") == (True, False, True)
    input.press("space")
    frame()
    input.tap("pad_a")
    frame()
    assert state(input, "jump") == (False, True, False)
    input.release_all()
    frame()
    assert state(input, "jump") == (False, False, True)


def test_analogue_values_axes_and_diagonals(rig):
    input, frame, _ = rig
    input.press("pad_lstick_left", 0.25)
    frame()
    assert input.axis("move_left", "move_right") == -0.25 and not input.down("move_left")
    input.press("a")
    input.press("w")
    frame()
    way = input.vector("move_left", "move_right", "move_back", "move_forward")
    assert way == pytest.approx((-(0.5**0.5), 0.5**0.5))


def test_every_press_and_movement_reaches_exactly_one_fixed_step_and_one_frame(rig):
    input, frame, world = rig
    totals = {phase: np.zeros(4) for phase in (Phase.PRE_UPDATE, Phase.FIXED_UPDATE, Phase.UPDATE)}
    for phase, total in totals.items():

        def count(dt, total=total):
            total += (
                input.pressed("jump"),
                input.released("jump"),
                input.pointer_delta[0],
                input.wheel,
            )

        world.add_system(count, phase=phase)
    rng = np.random.default_rng(0)
    for _ in range(40):
        input.tap("jump")
        input.move_pointer(3, 0)
        input.scroll(-1)
        for dt in (*rng.choice([0, 0.002, 0.1], 3), 1 / 60):
            frame(dt)
    assert [total.tolist() for total in totals.values()] == [[40, 40, 120, -40]] * 3


def test_a_taken_device_reads_as_idle(rig):
    input, frame, _ = rig
    for name in ("mouse1", "w", "pad_a"):
        input.press(name)
    input.move_pointer(4, 5)
    input.scroll(1)
    frame()
    input.mouse_taken = True
    assert (input.pointer_delta, input.wheel, input.pressed("mouse1")) == ((0, 0), 0, False)
    assert input.down("move_forward")
    input.mouse_taken, input.keyboard_taken = False, True
    assert (input.pointer_delta, input.wheel, input.pressed("wheel_up")) == ((4, 5), 1, True)
    assert not input.down("move_forward") and input.down("jump")


@pytest.mark.parametrize(
    ("name", "meant"), [("spcae", "space"), ("W", "w"), ("ctrl", "control"), ("jmp", "jump")]
)
def test_an_unknown_name_suggests_one(name, meant):
    input = Input()
    for call in (input.down, input.pressed, input.press, input.value):
        with pytest.raises(ValueError, match=f"Did you mean '{meant}'"):
            call(name)
    with pytest.raises(ValueError, match="no control"):
        input.bind("jump", "x", name)
    assert input.bindings["jump"] == ("space", "pad_a")


def test_gamepads_come_and_go_and_have_a_round_dead_zone(rig):
    from panda3d import core as p3d

    from tecs.panda._devices import Devices

    input, frame, _ = rig
    axis = p3d.InputDevice.Axis

    def pad(x, y):
        tilts = {axis.left_x: x, axis.left_y: y, axis.right_trigger: 1.0}
        buttons = (p3d.GamepadButton.face_a(), p3d.GamepadButton.dpad_left())
        return SimpleNamespace(
            name="Pad",
            axes=[SimpleNamespace(axis=a, value=v, known=True) for a, v in tilts.items()],
            buttons=[SimpleNamespace(handle=handle, pressed=True) for handle in buttons],
        )

    devices = object.__new__(Devices)
    devices._input, devices._pad_values = input, {}

    def plug(*pads):
        devices._connected_pads = lambda: list(pads)
        devices._poll_pads()
        frame()
        return input.vector("move_left", "move_right", "move_back", "move_forward")

    assert plug(pad(0.1, -0.1)) == (0, 0) and input.gamepads == ("Pad",)
    assert all(map(input.pressed, ("jump", "pad_dpad_left", "pad_rtrigger")))
    x, y = plug(pad(-0.3, 0.4))
    assert math.hypot(x, y) == pytest.approx(0.35 / 0.85) and x / y == pytest.approx(-0.75)
    assert plug() == (0, 0) and input.released("jump") and input.gamepads == ()


WINDOW = """
import json, tecs
from tecs.cameras import FirstPersonController, yaw_and_pitch
app = tecs.App((200, 120), quality="low", title="Controls")
app.world.set(app.camera, tecs.Transform3D(), FirstPersonController())
def report(dt):
    held = [name for name in ("move_forward", "sprint", "w", "z") if app.input.down(name)]
    yaw, _ = yaw_and_pitch(app.world.get(app.camera, tecs.Transform3D))
    captured = app.input.pointer_captured
    print(json.dumps({"held": held, "yaw": yaw, "captured": captured}), flush=True)
app.world.add_system(report)
app.run()
"""


def test_a_real_keyboard_and_mouse(desktop):
    game = desktop.start(["-c", WINDOW], stdout=subprocess.PIPE)
    window = desktop.window("Controls")

    def until(condition):
        for _, line in zip(range(3000), game.stdout, strict=False):
            if condition(now := json.loads(line)):
                return now
        raise AssertionError("The game never got there")

    desktop.xdotool("key", "Escape", "mousemove", 100, 60)
    until(lambda now: not now["captured"])
    desktop.xdotool("click", 1, "keydown", "shift", "keydown", "w")
    yaw = until(lambda now: now["captured"] and now["held"] == ["move_forward", "sprint", "w"])[
        "yaw"
    ]
    for _ in range(6):  # further than the window is wide
        desktop.xdotool("mousemove_relative", 50, 0)
        yaw -= 50 * 0.0025
        until(lambda now, yaw=yaw: abs(now["yaw"] - yaw) < 1e-4)
    if shutil.which("setxkbmap"):  # the place of W is labelled Z in France
        desktop.xdotool("keyup", "w", "keyup", "shift")
        subprocess.run(["setxkbmap", "fr"], env=desktop.env, check=True)
        desktop.xdotool("keydown", 25)
        until(lambda now: now["held"] == ["move_forward", "z"])
    root = desktop.xdotool("search", "--maxdepth", 0, "--name", "")
    assert root != window
    desktop.xdotool("windowfocus", root)
    until(lambda now: not now["held"] and not now["captured"])
