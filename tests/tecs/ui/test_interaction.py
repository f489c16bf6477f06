"""Widgets played through injected input, and what the game sees meanwhile."""

import runpy

import numpy as np
import pytest

import tecs
import voxolith as vx
from tecs import Phase, Time, Transform3D
from tecs.cameras import FirstPersonController
from tecs.ui import (
    Button,
    Choice,
    Column,
    Drop,
    Grid,
    Label,
    Panel,
    Row,
    Scroll,
    Slider,
    Slot,
    TextField,
    Toggle,
)
from tests.corpus import ROOT

RED, BLUE = (np.full((2, 2, 3), color, np.uint8) for color in [(255, 0, 0), (0, 0, 255)])


@pytest.fixture
def menu(app):
    log = []
    column = Column(
        Label("Go"),
        Button("Go", lambda: log.append("go")),
        Button("Never", lambda: log.append("never"), enabled=False),
        Toggle("Rain", on_change=log.append),
        Slider(4, maximum=10, step=2, name="size", on_change=log.append),
        Choice(["a", "b", "c"], name="mode", on_change=log.append),
        TextField(name="world", on_submit=log.append),
    )
    app.ui.show(column, modal=True)
    return log


def watch(app, *names):
    """Return a list of the presses that systems see, in frames and in fixed steps."""
    seen = []
    for phase in (Phase.UPDATE, Phase.FIXED_UPDATE):
        app.world.add_system(lambda dt: seen.extend(filter(app.input.pressed, names)), phase=phase)
    return seen


def test_by_mouse(app, menu):
    for name in ("Go", "Never", "Rain", "mode", "world"):
        app.ui.click(name)
    app.input.type_text("Hill")
    app.input.tap("enter")
    assert menu == []
    app.step()
    assert menu == ["go", True, "b", "Hill"]
    rail = app.ui.find("size").rect
    app.input.place_pointer(rail.x + 2, rail.center[1])
    app.input.press("mouse1")
    app.input.place_pointer(5000, 0)
    app.input.release("mouse1")
    app.input.place_pointer(*rail.center)
    app.step()
    assert menu[4:] == [0, 10] and app.input.pointer == rail.center


def test_a_press_that_ends_elsewhere_is_no_click(app, menu):
    app.ui.drag("Go", "Rain")
    app.step()
    assert menu == []


def test_by_keyboard(app, menu, keys):
    keys("enter", "tab", "space", "arrow_down", "arrow_right", "end", "tab", "arrow_left", "tab")
    assert menu == ["go", True, 6, 10, "c"] and app.ui.find("world").focused
    keys("tab", "shift+tab", "arrow_down")
    assert app.ui.focused is app.ui.find("Go")
    keys("escape")
    assert not app.ui.screens and app.ui.focused is None


def test_by_gamepad_with_the_screens_keyboard(app, menu, keys):
    keys("pad_a", "pad_dpad_down", "pad_a", "pad_lstick_down", "pad_dpad_left", "pad_rshoulder")
    keys("pad_a", "pad_dpad_down", "pad_a")
    assert menu == ["go", True, 2, "b"] and app.ui.focused.text == "q"
    keys("pad_dpad_right", "pad_a", "pad_dpad_right", "pad_a", "pad_a")
    keys(*["pad_dpad_down"] * 3)
    while app.ui.focused.text != "Erase":
        keys("pad_dpad_right")
    keys("pad_a", "pad_dpad_right", "pad_a")
    assert menu[4:] == ["we"] and app.ui.focused is app.ui.find("world")
    keys("pad_b")
    assert not app.ui.modal


def test_a_held_direction_repeats_and_a_trembling_stick_does_not(app):
    slider = Slider(maximum=100, step=1)
    app.ui.show(slider, modal=True, pause=True)
    for value in (0.55, 0.45, 0.55, 0.45, 0.6):
        app.input.press("pad_lstick_right", value)
        app.step(0.01)
    assert slider.value == 1
    for _ in range(10):
        app.step(0.1)
    app.input.release_all()
    app.step()
    reached = slider.value
    app.step(1)
    app.step(1)
    assert 6 <= reached == slider.value <= 8


def test_a_modal_screen_keeps_input_from_the_game(app, keys):
    seen = watch(app, "jump", "mouse1", "escape", "f2", "raw-enter", "wheel_up")
    app.input.press("w")
    app.step()
    screen = app.ui.show(Button("Back", lambda: screen.close()), modal=True, let_through=["f2"])
    app.input.move_pointer(5, 5)
    app.input.scroll(1)
    app.input.press("pad_lstick_up", 0.2)
    keys("jump")
    assert not app.input.value("move_forward")
    assert app.input.pointer_delta == (0, 0) and not app.input.wheel
    keys("f2")
    assert seen == ["f2", "f2"]
    for way_out in (lambda: app.ui.click("Back"), *["escape", "enter", "space", "pad_a"]):
        way_out() if callable(way_out) else app.input.tap(way_out)
        app.step(0.001)  # too short for a fixed step, which must not see it later either
        app.step()
        assert not screen.is_open and seen == ["f2", "f2"]
        screen = app.ui.show(screen.widget, modal=True)


def test_other_screens_keep_only_the_clicks_that_land_on_them(app, keys):
    seen, clicks = watch(app, "mouse1", "jump", "w"), []
    field = TextField()
    app.ui.show(Row(Label("Bare"), Panel(Label("Solid")), Button("B", lambda: clicks.append(1))))
    app.ui.show(field, anchor="top")
    for name in ("Solid", "B"):
        app.ui.click(name)
    keys("space")
    assert seen == ["jump", "jump"] and clicks == [1]
    app.ui.click(field)
    keys("w")
    app.ui.click("Bare")
    keys("w")
    assert seen[2:] == ["mouse1", "w"] * 2 and not field.focused


def test_only_the_top_modal_screen_is_reached_and_the_focus_returns(app, menu, keys):
    keys("tab")
    closed = []
    app.ui.show(Button("Sure?"), anchor="top", modal=True, on_close=lambda: closed.append(1))
    app.ui.click("Go")
    keys("tab", "space", "escape")
    assert menu == [] and closed == [1] and app.ui.focused is app.ui.find("Rain")


def test_pausing_nests_and_gives_the_old_speed_back(app):
    time = app.world.resources[Time]
    time.scale = 0.5
    first, second = (app.ui.show(Label(), modal=True, pause=True) for _ in range(2))
    first.close()
    app.step(1)
    assert time.elapsed == 0
    second.close()
    second.close()
    assert time.scale == 0.5


@pytest.mark.parametrize("phase", [Phase.FIRST, Phase.FIXED_UPDATE, Phase.UPDATE])
def test_the_menu_that_escape_opens_gives_the_pointer_back(app, keys, phase):
    def pause(dt):
        if app.input.pressed("escape"):
            app.ui.show(Button("Resume"), modal=True, pause=True)

    app.world.add_system(pause, phase=phase)
    app.world.set(app.camera, FirstPersonController(app.world.spawn(Transform3D())))
    app.step()
    keys("escape")
    app.ui.click("Resume")
    app.step()
    assert app.ui.modal and not app.input.pointer_captured
    keys("escape")
    app.step()
    assert not app.ui.modal and app.input.pointer_captured


def test_an_exception_in_a_callback_leaves_the_ui_usable(app, keys, caplog):
    clicks = []
    bad, good = Button("Bad", lambda: 1 / 0), Button("Good", lambda: clicks.append(1))
    app.ui.show(Column(bad, good), modal=True)
    for name in ("Bad", "Bad", "Good"):
        app.ui.click(name)
    with pytest.raises(ZeroDivisionError):
        app.step()
    assert clicks == [1] and "Another callback" in caplog.text
    keys("enter")
    with pytest.raises(ZeroDivisionError):
        keys("shift+tab", "enter")
    app.ui.click("Good")
    app.step()
    assert clicks == [1, 1, 1]


def test_find_and_click_say_what_is_wrong(app):
    app.ui.show(Column(Button("Resume"), Label("Secret", name="hint", visible=False)))
    assert app.ui.find("Secret") is None and app.ui.find("hint").text == "Secret"
    with pytest.raises(ValueError, match="Did you mean 'Resume'"):
        app.ui.click("resume")
    with pytest.raises(ValueError, match="not shown"):
        app.ui.click("hint")
    with pytest.raises(ValueError, match="Did you mean 'escape'"):
        app.ui.show(Label(), close_on=["esc"])
    app.input.pointer_captured = True
    with pytest.raises(ValueError, match="captured"):
        app.ui.click("Resume")


def test_scrolling_by_wheel_bar_focus_and_click(app, keys):
    clicks = []
    rows = [Button(f"Row {n}", lambda n=n: clicks.append(n)) for n in range(20)]
    scroll, below = Scroll(Column(*rows), height=100), Label("Below")
    app.ui.show(Column(scroll, below, Button("Done")), modal=True)
    app.ui.click(below)  # a row lies there, out of view
    app.input.place_pointer(*scroll.rect.center)
    app.input.scroll(-2)
    app.step()
    assert scroll.position == 96 and clicks == []
    app.input.place_pointer(scroll.rect.right - 3, scroll.rect.bottom - 1)
    keys("mouse1")
    assert rows[-1].rect.bottom == scroll.rect.bottom
    for row in rows[1:]:
        keys("pad_dpad_down")
        assert row.focused and scroll.rect.y <= row.rect.y <= scroll.rect.bottom - row.rect.height
    keys("pad_dpad_down")
    assert app.ui.focused.text == "Done"
    app.ui.click("Row 3")
    app.step()
    assert clicks == [3]


def test_keys_scroll_plain_text(app, keys):
    scroll = Scroll(Label("line\n" * 50), height=100)
    app.ui.show(scroll, modal=True)
    keys("arrow_down", "pad_rstick_down", "page_down")
    assert scroll.position == 48 + 48 + 85


def test_the_focus_stays_near_when_its_widget_goes(app, keys):
    column = Column(*map(Button, "abcd"))
    app.ui.show(column, modal=True)
    keys("tab", "tab")
    column.children = map(Button, "efgh")
    assert app.ui.focused.text == "g"


def test_tooltips_follow_the_pointer_and_the_focus(app, keys):
    app.ui.show(Row(Button("a", tooltip="First"), Button("b", tooltip="Second")), modal=True)
    app.input.place_pointer(*app.ui.find("b").rect.center)
    app.step()
    assert app.ui.tooltip is None
    app.step(0.6)
    assert app.ui.tooltip == "Second"
    keys("tab", "tab")
    app.step(0.6)
    assert app.ui.tooltip == "First"


@pytest.mark.parametrize(
    "way",
    [
        "drag",
        "clicks",
        ["enter", "arrow_right", "arrow_down", "enter"],
        ["pad_a", "pad_dpad_down", "pad_dpad_right", "pad_a"],
    ],
)
def test_slots_swap_by_any_device(app, keys, way):
    slots = [Slot(RED, 5, value="red"), Slot(), Slot(), Slot(BLUE, 2, value="blue")]
    app.ui.show(Grid(*slots, columns=2), modal=True)
    if way == "drag":
        app.ui.drag(slots[0], slots[3])
    elif way == "clicks":
        app.ui.click(slots[0])
        app.ui.click(slots[3])
    else:
        keys(*way)
    app.step()
    assert [(slot.value, slot.count) for slot in slots[::3]] == [("blue", 2), ("red", 5)]
    assert np.array_equal(np.asarray(slots[3].icon)[..., :3], RED)


def test_the_game_decides_drops_and_a_broken_carry_loses_nothing(app, keys):
    drops = []
    full, empty = (Slot(i, 5, on_drop=drops.append, on_discard=drops.append) for i in (RED, None))
    screen = app.ui.show(Panel(Label("Bag"), Row(full, empty)), modal=True)
    app.ui.drag(full, empty, "mouse3")
    app.ui.drag(empty, full)
    app.ui.drag(full, "Bag")
    app.ui.click(full)
    app.input.place_pointer(1, 1)
    keys("mouse1", "pad_x", "pad_dpad_right", "pad_a", "pad_dpad_left", "space", "delete")
    assert drops == [Drop(full, empty, 3), Drop(full, None, 5)] * 2 and full.count == 5
    keys("enter", "escape")
    assert screen.is_open
    keys("enter")
    full.icon = BLUE
    keys("arrow_right", "enter", "arrow_left", "enter")
    screen.close()
    app.ui.show(screen.widget, modal=True)
    app.ui.click(empty)
    app.step()
    assert len(drops) == 4


def test_a_callback_may_close_the_app():
    with tecs.App((64, 64), offscreen=True, quality="low") as app:
        app.ui.show(Button("Quit", app.close), modal=True)
        app.ui.click("Quit")
        app.input.tap("tab")
        app.step()
        assert not app.running


def test_the_example_can_be_played(tmp_path):
    with vx.App(headless=True) as app:
        runpy.run_path(str(ROOT / "scenes" / "menus.py"))["build"](app, tmp_path)
        app.input.tap("i")
        app.step()
        app.ui.drag("bag 9", "bag 1", "mouse3")
        app.step()
        assert (app.ui.find("bag 9").count, app.ui.find("bag 1").count) == (4, 45)
        for control in ("i", "pad_start", "pad_dpad_up", "pad_a"):
            app.input.tap(control)
            app.step()
        assert not app.running


def test_a_slider_takes_a_new_range(app, keys):
    slider = Slider(8, maximum=10)
    app.ui.show(slider, modal=True)
    slider.maximum, slider.minimum, slider.step = 6, 2, 3
    assert slider.value == 6
    keys("home", "arrow_right")
    assert slider.value == 5
    with pytest.raises(ValueError, match="below maximum"):
        slider.minimum = 6
    assert (slider.minimum, slider.maximum) == (2, 6)


@pytest.mark.parametrize(("control", "ring"), [("pad_start", True), ("p", True), ("mouse3", False)])
def test_a_screen_opened_without_the_mouse_shows_its_focus(app, keys, control, ring):
    with app.ui.show(Button("Play"), modal=True):
        app.ui.click("Play")
        app.step()
    keys(control)
    app.ui.show(Button("Resume"), modal=True)
    app.step()
    assert app.ui._focus.shown == ring
