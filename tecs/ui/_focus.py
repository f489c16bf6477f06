"""Which widget the keyboard and gamepad act on, and where a direction leads from it."""

from typing import TYPE_CHECKING

from ._rect import Rect, overlap
from ._scroll import scrolls_around
from ._widget import Widget

if TYPE_CHECKING:
    from ._screen import Screen
    from ._ui import Ui

DIRECTIONS = {"left": (0, -1), "right": (0, 1), "up": (1, -1), "down": (1, 1)}  # axis and sign


class Focus:
    def __init__(self, ui: "Ui") -> None:
        self._ui = ui
        self.widget: Widget | None = None
        self.shown = True  # the ring goes while the player uses the mouse

    def move_to(self, widget: Widget | None, *, reveal: bool = True) -> None:
        screen = widget._screen() if widget else None
        if screen is not None:
            screen._focused = widget
            if screen not in self._ui._reachable():  # it has it once the screens above have gone
                return
        if widget is not self.widget:
            for each, on in ((self.widget, False), (widget, True)):
                if each is not None:
                    each._set_state("_focused", on)
            self.widget = widget
            self._ui._attend()
        if widget is not None and reveal:
            reveal_in_scrolls(widget)

    def check(self) -> None:
        """Move it on if its widget has gone. A modal screen always has it, if it can."""
        reachable, old = self._ui._reachable(), self.widget
        if old is not None and old._is_usable() and old._screen() in reachable:
            return
        modal = self._ui._top_modal()
        if modal is None:
            self.move_to(None)
        elif (last := modal._focused) and last._is_usable() and last._screen() is modal:
            self.move_to(last, reveal=False)
        else:
            self.move_to(self._successor(modal), reveal=False)

    def _successor(self, screen: "Screen") -> Widget | None:
        """Return the widget nearest to where the focus was, as a rebuilt list keeps its place."""
        screen._lay_out()
        choices = list(screen._root._focusable())
        if screen._focused is None:
            return next(iter(choices), None)
        x, y = screen._focused._rect.center
        return min(choices, key=lambda w: _distance(w._rect, x, y), default=None)

    def _choices(self) -> list[Widget]:
        screens = self._ui._reachable()
        for screen in screens:
            screen._lay_out()
        return [widget for screen in screens for widget in screen._root._focusable()]

    def step(self, by: int) -> None:
        """Go to the next widget in the order that they were given, or the one before."""
        if choices := self._choices():
            here = choices.index(self.widget) if self.widget in choices else -max(by, 0)
            self.move_to(choices[(here + by) % len(choices)])

    def go(self, direction: str) -> None:
        """Go to the nearest widget that way, first within its scroll, or wrap around."""
        here, choices = self.widget, self._choices()
        if here is None:
            self.step(1)
            return
        choices = [other for other in choices if other is not here]
        for scroll in scrolls_around(here):
            inside = [other for other in choices if scroll in other._lineage()]
            if found := _nearest(here._rect, {w: w._rect for w in inside}, direction):
                self.move_to(found)
                return
        seen = {other: rect for other in choices if (rect := seen_part(other)).height}
        start = seen_part(here) if seen_part(here).height else here._rect
        axis, sign = DIRECTIONS[direction]
        far = -sign * 10**6
        beyond = start._replace(y=far) if axis else start._replace(x=far)
        in_line = {w: rect for w, rect in seen.items() if axis or _gap(start, rect, 1) < 0}
        if found := _nearest(start, seen, direction) or _nearest(beyond, in_line, direction):
            self.move_to(found)


def reveal_in_scrolls(widget: Widget) -> None:
    for scroll in scrolls_around(widget):
        scroll._reveal(widget.rect)


def seen_part(widget: Widget) -> Rect:
    rect = widget._rect
    for scroll in scrolls_around(widget):
        rect = overlap(rect, scroll._view)
    return rect


def _distance(rect: Rect, x: float, y: float) -> float:
    return abs(rect.center[0] - x) + abs(rect.center[1] - y)


def _gap(a: Rect, b: Rect, axis: int) -> int:
    """Return the pixels between two rectangles along an axis, negative where they overlap."""
    return max(b[axis] - a[axis] - a[axis + 2], a[axis] - b[axis] - b[axis + 2])


def _nearest(start: Rect, rects: dict[Widget, Rect], direction: str) -> Widget | None:
    axis, sign = DIRECTIONS[direction]
    costs = {}
    for widget, rect in rects.items():
        along, aside = _gap(start, rect, axis), _gap(start, rect, 1 - axis)
        if along < 0 or (rect.center[axis] - start.center[axis]) * sign <= 0:
            continue
        # Up and down take the next row, so that none is skipped. Sideways keeps to its own row.
        offset = abs(rect[1 - axis] - start[1 - axis])
        if axis:
            costs[widget] = (0, along + max(aside, 0) / 16 + offset / 10_000)
        elif aside < along:
            costs[widget] = (aside >= 0, along + max(aside, 0) + offset / 10_000)
    return min(costs, key=costs.__getitem__, default=None)
