"""What is drawn over all the screens: the focus ring, a carried item and a tooltip."""

from typing import TYPE_CHECKING

from ._painter import Atlases, Painter
from ._rect import Rect, grown
from ._scroll import scrolls_around
from ._widget import Widget

if TYPE_CHECKING:
    from ._ui import Ui

_RING, _RING_GAP = 2, 1
_TOOLTIP_WIDTH = 300
_TOOLTIP_PADDING = (10, 6)
_TOOLTIP_GAP = 6
_BELOW_POINTER = 20


def paint_overlays(ui: "Ui", atlases: Atlases) -> bytes:
    quads = b""
    focused, point = ui._focus.widget, ui._pointer.point
    by_keys = ui._focus.shown and focused is not None
    if focused is not None and by_keys and ui._keys.listener is None:
        quads += _ring(_painter_for(focused, atlases), focused)
    if (source := ui._hand.source) is not None:
        painter = _painter_for(source, atlases)
        if focused is not None and by_keys:
            rect = focused._rect
            ui._hand.draw(painter, (rect.x + rect.width * 0.8, rect.y + rect.height * 0.2))
        elif point is not None:
            ui._hand.draw(painter, point)
        quads += painter.finish()
    if (tipped := ui._tipped()) is not None:
        painter, beside = _painter_for(tipped, atlases), tipped._rect
        if not by_keys and point is not None:
            beside = Rect(int(point[0]), int(point[1]), 0, painter.px(_BELOW_POINTER))
        quads += _tooltip(painter, tipped.tooltip or "", beside)
    return quads


def _painter_for(widget: Widget, atlases: Atlases) -> Painter:
    screen = widget._screen()
    assert screen is not None
    return Painter(screen._paint_context(atlases))


def _ring(painter: Painter, widget: Widget) -> bytes:
    for scroll in scrolls_around(widget):
        painter.narrow(scroll._clip())
    theme, width = painter.theme, painter.px(_RING)
    out = width + painter.px(_RING_GAP)
    radius = painter.radius_of(widget._background(theme) or theme.button)
    painter.outline(grown(widget._rect, out), theme.focus, radius and radius + out, width)
    return painter.finish()


def _tooltip(painter: Painter, text: str, beside: Rect) -> bytes:
    """Put it under `beside`, or else over it, and inside the window."""
    theme, px, window = painter.theme, painter.px, painter.clip
    face = painter.style.face(theme.font_size * 0.875)
    across, down = map(px, _TOOLTIP_PADDING)
    lines = face.wrap(text, min(px(_TOOLTIP_WIDTH), window.width - 2 * across))
    width = max(line.width for line in lines) + 2 * across
    height = len(lines) * face.line_height + 2 * down
    x = max(min(beside.x, window.width - width), 0)
    y = beside.bottom + px(_TOOLTIP_GAP)
    if y + height > window.height:
        y = max(beside.y - px(_TOOLTIP_GAP) - height, 0)
    painter.skin(Rect(x, y, width, height), theme.tooltip)
    for row, line in enumerate(lines):
        painter.text(x + across, y + down + row * face.line_height, line, face, theme.text)
    return painter.finish()
