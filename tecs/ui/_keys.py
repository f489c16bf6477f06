"""What keys and a gamepad's buttons do to widgets."""

import sys
from collections.abc import Callable, Set
from typing import TYPE_CHECKING

from ..input import RAW
from ._focus import DIRECTIONS
from ._screen_keyboard import show_keyboard
from ._scroll import LINE, Scroll, scrolls_around
from ._slots import Slot
from ._text_field import TextField
from ._widget import Key, Widget

if TYPE_CHECKING:
    from ._ui import Ui

MEANINGS = {
    **{f"{part}_{way}": way for part in ("arrow", "pad_dpad", "pad_lstick") for way in DIRECTIONS},
    **dict.fromkeys(("enter", "pad_a"), "accept"),
    **dict.fromkeys(("space", "pad_y"), "grab"),
    **dict.fromkeys(("escape", "pad_b"), "back"),
    **dict.fromkeys(("tab", "pad_rshoulder"), "next"),
    "pad_lshoulder": "previous",
    "pad_x": "split",
    "page_up": "page_up",
    "page_down": "page_down",
    "pad_rstick_up": "line_up",
    "pad_rstick_down": "line_down",
}
_SHIFTED = {"tab": "previous", "enter": "split", "space": "split"}
_SCROLLS = {"page_up": -1, "page_down": 1, "line_up": -1, "line_down": 1}
REPEATING = frozenset(
    [control for control, meaning in MEANINGS.items() if meaning in {*DIRECTIONS, *_SCROLLS}]
    + ["tab", "backspace", "delete"]
)
_PAGE = 0.85  # of a scroll's height


def key_for(control: str, held: Set[str]) -> Key:
    shift, mac = "shift" in held, sys.platform == "darwin"
    control_alone = "control" in held and "alt" not in held  # Windows reports AltGr as both
    meaning = _SHIFTED.get(control) if shift else None
    return Key(
        control,
        meaning or MEANINGS.get(control),
        shift,
        command=control_alone or (mac and "meta" in held),
        by_word="alt" in held if mac else control_alone,
    )


class Keys:
    def __init__(self, ui: "Ui") -> None:
        self._ui = ui
        self.pasting: TextField | None = None  # it waits for the clipboard
        self.listener: Callable[[str], bool] | None = None  # sees presses first, and may use them

    def press(self, control: str, held: Set[str]) -> bool:
        """Return whether a widget or the focus used it."""
        ui = self._ui
        ui._focus.check()
        widget = ui._focus.widget
        key = key_for(self._latin(control, held), held)
        if widget is None:
            return False
        if key.meaning is not None:
            ui._use_keys()
        if key.meaning == "back":
            return self._back()
        if isinstance(widget, TextField) and self._in_field(widget, key):
            return True
        if isinstance(widget, Slot) and self._in_slot(widget, key):
            return True
        return widget._on_key(key) or self._navigate(widget, key)

    def _latin(self, control: str, held: Set[str]) -> str:
        """On a keyboard of another alphabet, Control and the key in V's place still paste."""
        letter = control.removeprefix(RAW)
        if letter == control or letter not in "acvxyz" or letter in held:
            return control
        return control if self._ui._window.key_label(control).isascii() else letter

    def _back(self) -> bool:
        ui = self._ui
        if ui._hand.put_back():
            return True
        if ui._top_modal() is None:
            ui._focus.move_to(None)
            return True
        return False

    def _in_field(self, field: TextField, key: Key) -> bool:
        clipboard, control = self._ui._window.clipboard, key.control
        cuts = (key.command and control == "x") or (key.shift and control == "delete")
        if control == "pad_a" and not field._has_keyboard:
            show_keyboard(self._ui, field)
        elif (key.command and control == "v") or (key.shift and control == "insert"):
            clipboard.fetch()
            self.pasting = field
            self.finish_pasting()
        elif cuts or (key.command and control in ("c", "insert")):
            if field.selection and not field.password:
                clipboard.copy(field.selection)
                if cuts:
                    field._insert("")
        else:
            return False
        return True

    def finish_pasting(self) -> None:
        clipboard = self._ui._window.clipboard
        if self.pasting is not None and not clipboard.busy:
            field, self.pasting = self.pasting, None
            if clipboard.text and field._is_usable():
                field._insert(clipboard.text)

    def _in_slot(self, slot: Slot, key: Key) -> bool:
        hand = self._ui._hand
        if key.meaning == "accept":
            hand.click(slot)
        elif key.meaning in ("grab", "split"):
            hand.grab(slot, half=key.meaning == "split")
        elif key.control in ("delete", "pad_rstick") and hand.source is not None:
            hand.discard()
        else:
            return False
        return True

    def _navigate(self, widget: Widget, key: Key) -> bool:
        focus, meaning = self._ui._focus, key.meaning
        if meaning in DIRECTIONS:
            focus.go(meaning)
        elif meaning in ("next", "previous"):
            focus.step(1 if meaning == "next" else -1)
        elif meaning in _SCROLLS and (scroll := _scroll_for(widget)):
            page = meaning.startswith("page")
            pixels = scroll._view.height * _PAGE if page else LINE * scroll._scale
            scroll._scroll_by(_SCROLLS[meaning] * pixels)
        else:
            return False
        return True


def _scroll_for(widget: Widget) -> Scroll | None:
    """Return the scroll that a widget is in, or else the first on its screen."""
    *_, root = widget._lineage()
    for other in (widget, *scrolls_around(widget), *root._walk()):
        if isinstance(other, Scroll) and other._range:
            return other
    return None
