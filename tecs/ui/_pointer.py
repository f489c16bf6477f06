"""What the mouse does to widgets: hovering, clicks, drags and the wheel."""

import math
from typing import TYPE_CHECKING

from ._rect import Point
from ._scroll import LINE, Scroll
from ._slots import Slot
from ._text_field import TextField
from ._widget import Widget

if TYPE_CHECKING:
    from ._ui import Ui

_DRAG_STARTS = 5  # pixels
_DOUBLE_CLICK = 0.4  # seconds


class Pointer:
    def __init__(self, ui: "Ui") -> None:
        self._ui = ui
        self.point: Point | None = None
        self.hovered: Widget | None = None
        self.tipped: Widget | None = None  # the topmost widget there that has a tooltip
        self.held: Widget | None = None  # what the left button went down on
        self._pressed_at: Point = (0, 0)
        self._dragging = False
        self._clicks = 0
        self._clicked_when = -math.inf

    def _under(self) -> list[Widget]:
        """Return the widgets under the pointer, down to the first that hides what is behind."""
        ui = self._ui
        found: list[Widget] = []
        if self.point is None or ui._input.pointer_captured or ui._input.mouse_taken:
            return []
        for screen in reversed(ui._reachable()):
            screen._lay_out()
            for widget in screen._root._at(self.point):
                if self._is_solid(widget):
                    return [*found, *widget._lineage()]
                found.append(widget)
        return found

    def _is_solid(self, widget: Widget) -> bool:
        return self._takes_clicks(widget) or widget._background(self._ui.theme) is not None

    def _takes_clicks(self, widget: Widget) -> bool:
        if isinstance(widget, Scroll):
            return self.point is not None and widget._holds_bar_at(self.point)
        return widget._interactive

    def is_over_ui(self) -> bool:
        return any(map(self._is_solid, self._under()))

    def check(self) -> None:
        """Find what is hovered, now that the pointer or the widgets have moved."""
        if self.held is not None and not self._can_reach(self.held):
            self._let_go()
        under = self._under()
        hovered = next(filter(self._takes_clicks, under), None)
        if hovered is not None and not hovered._is_usable():
            hovered = None
        if hovered is not self.hovered:
            for widget, on in ((self.hovered, False), (hovered, True)):
                if widget is not None:
                    widget._set_state("_hovered", on)
            self.hovered = hovered
        tipped = next((widget for widget in under if widget.tooltip), None)
        if tipped is not self.tipped:
            self.tipped = tipped
            self._ui._attend()

    def _can_reach(self, widget: Widget) -> bool:
        return widget._is_usable() and widget._screen() in self._ui._reachable()

    def move(self, point: Point | None) -> None:
        ui, moved = self._ui, point != self.point
        self.point = point
        self.check()
        if point is None or not moved or ui._input.pointer_captured:
            return
        if ui._hand.source is not None or self.tipped is not None:
            ui._use_mouse()
            ui._stale = True
        if (held := self.held) is None:
            return
        if not isinstance(held, Slot):
            held._on_drag(point)
        elif not self._dragging and math.dist(point, self._pressed_at) >= _DRAG_STARTS:
            ui._hand.put_back()
            ui._hand.lift(held)
            self._dragging = ui._hand.source is held

    def press(self, button: str, *, shift: bool) -> None:
        ui = self._ui
        self.check()
        if self.point is None or ui._input.pointer_captured or ui._input.mouse_taken:
            return
        ui._use_mouse()
        target, hand = self.hovered, ui._hand
        if hand.source is not None:
            self._drop()
        elif button == "mouse3" and isinstance(target, Slot):
            hand.lift(target, half=True)
        elif button == "mouse1":
            self._focus_on(target)
            if target is not None:
                self._hold(target, self.point, shift)

    def _focus_on(self, target: Widget | None) -> None:
        """Outside a modal screen only a text field takes the keys, or a click would stop play."""
        ui = self._ui
        if ui._top_modal() is None and not isinstance(target, TextField):
            ui._focus.move_to(None)
        elif target is not None and not isinstance(target, Scroll):
            ui._focus.move_to(target, reveal=False)

    def _hold(self, target: Widget, point: Point, shift: bool) -> None:
        now = self._ui._clock
        near = math.dist(point, self._pressed_at) < _DRAG_STARTS
        again = near and now - self._clicked_when < _DOUBLE_CLICK
        self._clicks = self._clicks + 1 if again else 1
        self._clicked_when = now
        self.held = target
        self._pressed_at = point
        self._dragging = False
        target._set_state("_pressed", True)
        target._on_press(point, shift=shift, clicks=self._clicks)

    def forget_clicks(self) -> None:
        """Make the next click a single one, as it is once a key has come between."""
        self._clicked_when = -math.inf

    def release(self, button: str) -> None:
        self.check()
        hand = self._ui._hand
        if button == "mouse3" and hand.source is not None and self.hovered is not hand.source:
            self._drop()
        if button != "mouse1" or (held := self.held) is None:
            return
        self._let_go()
        if self._dragging:
            self._drop()
        elif held is self.hovered and isinstance(held, Slot):
            hand.click(held)
        elif held is self.hovered and self.point is not None:
            held._on_click(self.point)

    def _let_go(self) -> None:
        if self.held is not None:
            self.held._set_state("_pressed", False)
        self.held = None

    def _drop(self) -> None:
        hand = self._ui._hand
        if isinstance(self.hovered, Slot):
            hand.drop_on(self.hovered)
        elif self.point is None or self.is_over_ui() or self._is_between_slots():
            hand.put_back()
        else:
            hand.discard()

    def _is_between_slots(self) -> bool:
        source = self._ui._hand.source
        return source is not None and source._parent in self._under()

    def turn_wheel(self, notches: float) -> None:
        for scroll in self._scrolls():
            if scroll._scroll_by(-notches * LINE * scroll._scale):
                return

    def is_over_scroll(self) -> bool:
        return bool(self._scrolls())

    def _scrolls(self) -> list[Scroll]:
        return [w for w in self._under() if isinstance(w, Scroll) and w._range and w._is_usable()]
