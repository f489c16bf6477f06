"""Feeds a window's keyboard and mouse, and any gamepads, into `Input`."""

import codecs
import math
import sys
import time
import unicodedata
from collections.abc import Iterator
from typing import Any

from panda3d import core as p3d

from ..input import MOUSE, PAD, RAW, SIDED, Input, WheelFilter
from ._display import Display

_WHEEL = {"wheel_up": 1, "wheel_down": -1}
_PAD_BUTTONS = {
    **{f"face_{letter}": f"pad_{letter}" for letter in "abxy"},
    **{name.removeprefix("pad_"): name for name in PAD},
}
# Elsewhere the pointer is put back in the middle, which also works on remote and virtual desktops.
_RELATIVE = sys.platform == "darwin"


def _stick(name: str, x: float, y: float, dead_zone: float) -> Iterator[tuple[str, float]]:
    """The dead zone is round, and the rest of the travel is stretched to start from 0."""
    length = math.hypot(x, y)
    scale = (min(length, 1) - dead_zone) / (1 - dead_zone) / length if length > dead_zone else 0
    for way, value in (("left", -x), ("right", x), ("down", -y), ("up", y)):
        yield f"{name}_{way}", value * scale


def read_pads(pads: list[Any], dead_zone: float) -> dict[str, float]:
    """Return each control that is pushed on any of these pads, and how far."""
    values: dict[str, float] = {}
    for pad in pads:
        axes = {state.axis.name: state.value for state in pad.axes if state.known}
        read = [(_PAD_BUTTONS.get(b.handle.name, ""), 1.0) for b in pad.buttons if b.pressed]
        for side in ("left", "right"):
            x, y, pull = (axes.get(f"{side}_{part}", 0.0) for part in ("x", "y", "trigger"))
            read += _stick(f"pad_{side[0]}stick", x, y, dead_zone)
            read.append((f"pad_{side[0]}trigger", (pull - dead_zone) / (1 - dead_zone)))
        for control, value in read:
            if control and value > values.get(control, 0):
                values[control] = min(value, 1.0)
    return values


class Devices:
    def __init__(self, display: Display, input: Input) -> None:
        self._display, self._input = display, input
        thrower = display.buttonThrowers[0].node()
        thrower.set_modifier_buttons(p3d.ModifierButtons())  # "w", not "shift-w"
        thrower.button_down_event, thrower.button_up_event = "tecs-down", "tecs-up"
        thrower.raw_button_down_event, thrower.raw_button_up_event = "tecs-raw-down", "tecs-raw-up"
        for suffix, value in (("down", 1.0), ("up", 0.0)):
            display.accept(f"tecs-{suffix}", self._button, ["", value])
            display.accept(f"tecs-raw-{suffix}", self._button, [RAW, value])
        thrower.keystroke_event = "tecs-text"
        display.accept("tecs-text", self._text)
        self._decoder = codecs.getincrementaldecoder("utf-16-le")("ignore")
        self._wheel = WheelFilter()
        self._placed: tuple[float, float] | None = None
        self._last: tuple[float, float] | None = None
        self._captured = self._focused = False
        self._pad_values: dict[str, float] = {}

    def _button(self, prefix: str, value: float, button: str) -> None:
        if button in MOUSE and not self._captured:  # so that a click lands where the pointer is
            pointer = self._display.win.get_pointer(0)
            if pointer.in_window:
                self._place((pointer.x, pointer.y))
        if button not in _WHEEL:
            self._input.feed(prefix + button, value)
            if prefix and button in SIDED:  # Panda3D adds "shift" only to the labelled keys
                self._input.feed(prefix + SIDED[button], value)
        elif value and self._wheel.is_notch(time.monotonic()):
            self._input.scroll(_WHEEL[button])

    def _text(self, text: str) -> None:
        """Windows sends a character beyond 16 bits in two halves."""
        whole = self._decoder.decode(text.encode("utf-16-le", "surrogatepass"))
        if whole and unicodedata.category(whole[0]) != "Cc":  # Enter and the like come as keys
            self._input.type_text(whole)

    def _place(self, pixel: tuple[float, float] | None) -> None:
        """A pointer at rest feeds nothing, so it does not undo `place_pointer`."""
        if pixel != self._placed:
            self._placed = pixel
            self._input.feed_pointer(pixel)

    def poll(self) -> None:
        focused = self._display.win.get_properties().foreground
        if self._focused and not focused:
            self._input.release_all()
            if self._input.pointer_captured:  # under a menu, it is still given back afterwards
                self._input.pointer_captured = False
            self._pad_values = {}
        self._focused = focused
        self._poll_pointer()
        self._poll_pads()

    def _poll_pointer(self) -> None:
        window, input = self._display.win, self._input
        pointer = window.get_pointer(0)
        # A window that opens in the background must not take the pointer from another program.
        wanted = input.pointer_captured and (self._captured or self._focused or pointer.in_window)
        if wanted != self._captured:
            self._captured, self._last = wanted, None if _RELATIVE else self._last
            modes = p3d.WindowProperties
            held = modes.M_relative if _RELATIVE else modes.M_confined
            mode = held if self._captured else modes.M_absolute
            window.request_properties(modes(cursor_hidden=self._captured, mouse_mode=mode))
        now = (pointer.x, pointer.y) if pointer.in_window or self._captured else None
        if now is not None and self._last is not None:
            input.move_pointer(now[0] - self._last[0], now[1] - self._last[1])
        self._last = now
        middle = (window.get_x_size() // 2, window.get_y_size() // 2)
        self._place(middle if self._captured else now)
        if self._captured and not _RELATIVE and now != middle and window.move_pointer(0, *middle):
            self._last = middle
            window.get_pointer(0)  # flushes the move, which would else erase later motion

    def _connected_pads(self) -> list[Any]:
        """Panda3D's data loop has already looked for arrivals and departures in this frame."""
        pads = list(self._display.devices.get_devices(p3d.InputDevice.DeviceClass.gamepad))
        for pad in pads:
            pad.poll()
        return pads

    def _poll_pads(self) -> None:
        input, pads = self._input, self._connected_pads()
        if not (pads or input.gamepads):
            return
        input.gamepads = tuple(pad.name for pad in pads)
        old, self._pad_values = self._pad_values, read_pads(pads, input.dead_zone)
        for control in old.keys() | self._pad_values.keys():
            if (value := self._pad_values.get(control, 0.0)) != old.get(control):
                input.feed(control, value)
