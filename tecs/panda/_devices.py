"""Feeds a window's keyboard and mouse into `Input`."""

from panda3d import core as p3d

from ..input import Input
from ._display import Display

_WHEEL = {"wheel_up": 1, "wheel_down": -1}


class Devices:
    def __init__(self, display: Display, input: Input) -> None:
        self._display, self._input = display, input
        thrower = display.buttonThrowers[0].node()
        thrower.set_modifier_buttons(p3d.ModifierButtons())  # "w", not "shift-w"
        thrower.button_down_event, thrower.button_up_event = "tecs-down", "tecs-up"
        display.accept("tecs-down", self._down)
        display.accept("tecs-up", input.release)

    def _down(self, button: str) -> None:
        if button in _WHEEL:
            self._input.scroll(_WHEEL[button])
        else:
            self._input.press(button)

    def poll(self) -> None:
        pointer, last = self._display.win.get_pointer(0), self._input.pointer
        self._input.pointer = (pointer.x, pointer.y) if pointer.in_window else None
        if last is not None and pointer.in_window:
            self._input.move_pointer(pointer.x - last[0], pointer.y - last[1])
