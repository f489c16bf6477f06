"""Sees each frame's input before the game, and decides what is the UI's.

A press that the UI uses is taken out, so no system can see it, in a frame or in a fixed step.
Releases always go on, as a release of what is not held does nothing.
"""

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..input import DOWN, MOUSE, RAW, Event, Fed, Placed, Typed, is_key
from ..support import log
from ._keys import MEANINGS, REPEATING, key_for
from ._text_field import TextField

if TYPE_CHECKING:
    from ._ui import Ui

_REPEAT_DELAY, _REPEAT_PERIOD = 0.4, 0.06  # seconds
_LET_GO = 0.3  # well below where a stick counts as pushed, so that a trembling one presses once
_WHEEL = ("wheel_up", "wheel_down")


class Router:
    def __init__(self, ui: "Ui") -> None:
        self._ui = ui
        self._input = ui._input
        self._errors: list[Exception] = []  # of callbacks, for the UI's system to raise
        self._held = set[str]()
        self._used: set[str] = set()  # held controls whose press was taken out
        self._closers: set[str] = set()  # held keys that closed a screen: one by both its names
        self._waiting: deque[Event] = deque()
        self._repeating: str | None = None
        self._repeat_at = 0.0

    def begin(self) -> None:
        self._held = {control for control, value in self._input.held().items() if value >= DOWN}
        self._input.intercept = self.intercept

    @property
    def busy(self) -> bool:
        """Whether it has work for the next frame, even with no input."""
        return self._repeating is not None or self._ui._keys.pasting is not None

    def intercept(self, fed: Fed) -> None:
        ui, keys = self._ui, self._ui._keys
        self._waiting += fed.events
        fed.events = []
        if keys.pasting is not None:
            self._guarded(keys.finish_pasting)
        while self._waiting and keys.pasting is None and not ui._window.closed:
            event = self._waiting.popleft()
            if not self._guarded(self._handle, event):
                fed.events.append(event)
        if not ui._window.closed:
            self._guarded(self._finish, fed)

    def _guarded(self, work: Callable[..., bool | None], *arguments: object) -> bool:
        """One callback's exception must not lose the input that follows it."""
        try:
            return bool(work(*arguments))
        except Exception as error:
            self._errors.append(error)
            self._ui._stale = True
            return True

    def raise_errors(self) -> None:
        """Raise the first that a callback raised in this frame, and log the others."""
        errors, self._errors = self._errors, []
        for other in errors[1:]:
            log.error("Another callback of the UI raised in the same frame", exc_info=other)
        if errors:
            raise errors[0]

    def _finish(self, fed: Fed) -> None:
        ui, pointer = self._ui, self._ui._pointer
        modal = ui._top_modal() is not None
        if fed.wheel and (modal or pointer.is_over_scroll()):
            pointer.turn_wheel(fed.wheel)
            fed.wheel = 0.0
        if modal or pointer.held is not None:
            fed.dx = fed.dy = 0.0
        if modal or isinstance(ui._focus.widget, TextField):
            # What the game saw go down before the UI took over, it now sees come up.
            for control in dict.fromkeys([*self._input.held(), *dict(fed.controls())]):
                if self._is_kept_from_game(control):
                    fed.events.append((control, 0.0))
        if self._repeating is not None and ui._clock >= self._repeat_at:
            control, self._repeat_at = self._repeating, ui._clock + _REPEAT_PERIOD
            ui._keys.press(control, self._held)

    def _is_kept_from_game(self, control: str) -> bool:
        modal = self._ui._top_modal()
        if modal is None:
            return is_key(control) and isinstance(self._ui._focus.widget, TextField)
        return self._is_typing(control) or not self._is_among(control, modal._let_through)

    def _is_typing(self, control: str) -> bool:
        key = control.removeprefix(RAW)
        return isinstance(self._ui._focus.widget, TextField) and (len(key) == 1 or key == "space")

    def _is_among(self, control: str, names: tuple[str, ...]) -> bool:
        return any(control in self._input.controls_of(name) for name in names)

    def _handle(self, event: Event) -> bool:
        """Return whether the game must not see it."""
        ui = self._ui
        if isinstance(event, Placed):
            ui._pointer.move(event.pixel)
            return False
        ui._focus.check()
        ui._hand.check()
        if isinstance(event, Typed):
            field = ui._focus.widget
            # Some layouts send a shortcut's letter as text too.
            ignored = self._input.keyboard_taken or key_for("", self._held).command
            if isinstance(field, TextField) and event.text and not ignored:
                ui._attend()
                ui._pointer.forget_clicks()
                field._insert(event.text)
            return False
        control, value = event
        if value >= DOWN and control not in self._held:
            return self._press(control)
        if value < _LET_GO and control in self._held:
            self._release(control)
        if not value:
            self._used.discard(control)
            return False
        return control in self._used or self._is_kept_from_game(control)

    def _press(self, control: str) -> bool:
        ui = self._ui
        self._held.add(control)
        self._used.add(control)  # now, in case a callback raises
        twin = control.removeprefix(RAW) if control.startswith(RAW) else RAW + control
        kept = self._is_kept_from_game(control) or twin in self._used
        if ui._keys.listener is not None and ui._keys.listener(control):
            self._closers.add(control)
            return True
        if self._act_on(control, closes=twin not in self._closers) or kept:
            return True
        self._used.discard(control)
        return False

    def _act_on(self, control: str, *, closes: bool) -> bool:
        ui = self._ui
        if control in _WHEEL:
            return ui._pointer.is_over_scroll()
        if control in MOUSE:
            used = ui._pointer.is_over_ui() or ui._hand.source is not None
            ui._pointer.press(control, shift="shift" in self._held)
            if used:
                return True
        elif is_key(control) and self._input.keyboard_taken:
            return False
        elif ui._focus.widget is None:  # it may open a screen, which then starts with its ring
            ui._focus.shown = True
        modal = ui._top_modal()
        if modal and closes and self._closes(control, modal._close_on):
            self._closers.add(control)
            modal.close()
            return True
        if control in MOUSE:
            return False
        if control in REPEATING and ui._focus.widget is not None:
            self._repeating, self._repeat_at = control, ui._clock + _REPEAT_DELAY
        if ui._focus.widget is not None:
            ui._attend()
            if control not in ("shift", "lshift", "rshift"):
                ui._pointer.forget_clicks()
        return ui._keys.press(control, self._held)

    def _closes(self, control: str, close_on: tuple[str, ...]) -> bool:
        puts_back = MEANINGS.get(control) == "back" and self._ui._hand.source is not None
        return self._is_among(control, close_on) and not (puts_back or self._is_typing(control))

    def _release(self, control: str) -> None:
        self._held.discard(control)
        self._closers.discard(control)
        if control == self._repeating:
            self._repeating = None
        if control in MOUSE:
            self._ui._pointer.release(control)
