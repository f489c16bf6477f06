"""Selects items with a click, or with a box that is dragged over the picture."""

import numpy as np
from imgui_bundle import imgui

from ._context import Context
from ._markers import Markers

Point = tuple[float, float]

_INK, _FILL = 0xFFF7BA8F, 0x30F7BA8F  # as ABGR


class Selector:
    """A group is selected as a whole, until something inside it is."""

    def __init__(self, editor: Context, markers: Markers) -> None:
        self._editor, self._markers = editor, markers

    def click(self, x: float, y: float, *, toggle: bool) -> None:
        """Clicking a selected group again goes one level into it."""
        editor, session = self._editor, self._editor.session
        hit = editor.pick(x, y)
        if (found := self._markers.pick(x, y)) is None:
            found = session.pick_item(hit)
        if found is not None:
            entered = self._entered()
            if not toggle and len(session.selection) == 1:
                entered.add(session.selection[0])
            session.select(self._outermost(found, entered), toggle=toggle)
        elif not toggle:
            session.select()
        editor.cell = hit.cell if hit and not toggle else None
        editor.entity = hit.entity if hit and found is None and hit.cell is None else None

    def draw_box(self, start: Point, end: Point) -> None:
        canvas, (lo, hi) = imgui.get_background_draw_list(), np.sort([start, end], axis=0).tolist()
        canvas.add_rect_filled(lo, hi, _FILL)
        canvas.add_rect(lo, hi, _INK)

    def box(self, start: Point, end: Point, *, add: bool) -> None:
        """Select the items whose middles lie in a rectangle, be they in sight or behind others."""
        editor, session = self._editor, self._editor.session
        ids = [item.id for item in editor.items if item.kind != "group" and not item.hidden]
        lo, hi = np.sort([start, end], axis=0)
        pixels = editor.navigator.view.project(session.centers(ids))
        inside = np.flatnonzero(((pixels >= lo) & (pixels <= hi)).all(axis=1)).tolist()
        entered = self._entered()
        session.select(*(self._outermost(ids[index], entered) for index in inside), add=add)
        editor.cell = editor.entity = None

    def _entered(self) -> set[int]:
        """Return the items that hold what is selected."""
        selection = self._editor.session.selection
        return {above for id in selection for above in self._editor.ancestors(id)}

    def _outermost(self, id: int, entered: set[int]) -> int:
        for above in reversed(self._editor.ancestors(id)):
            if above not in entered and self._editor.session.item(above).kind == "group":
                return above
        return id
