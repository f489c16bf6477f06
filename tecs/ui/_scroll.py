"""A view onto a widget that is too tall for its place."""

from collections.abc import Iterator
from typing import Unpack

from . import _checks as checks
from ._containers import Container, Padding
from ._painter import PaintContext, Painter
from ._rect import EMPTY, Point, Rect, Size, contains, grown, inset, overlap
from ._skins import Skin
from ._theme import Style
from ._widget import Key, Options, Widget

LINE = 48  # units for a notch of the wheel, or an arrow key
_BAR, _BAR_GAP = 8, 8
_SHORTEST_THUMB = 24
_LEAST_HEIGHT = 96
_RIM = 4  # around the view, where a focus ring still shows


class Scroll(Container):
    """Shows part of `child`, and scrolls up and down by the wheel, its bar and the focus.

    It is `height` units high, or else as high as the window lets it be.
    """

    def __init__(
        self,
        child: Widget,
        *,
        padding: Padding = 0,
        skin: Skin | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._position = 0.0
        self._view = EMPTY
        self._range = 0  # the pixels that do not fit
        self._scale = 1.0
        self._grip: float | None = None  # where the pointer holds the thumb
        super().__init__(child, padding=padding, skin=skin, **options)

    @property
    def position(self) -> float:
        """The units that lie above the view. Set it to `math.inf` to go to the end."""
        if (screen := self._screen()) is not None:
            screen._lay_out()
        return self._position

    @position.setter
    def position(self, units: float) -> None:
        self._position = units if units == float("inf") else checks.number("position", units)
        self._changed(resized=True)

    def _scroll_by(self, pixels: float) -> bool:
        """Return whether it moved."""
        old = min(self._position, self._range / self._scale)
        new = min(max(old + pixels / self._scale, 0), self._range / self._scale)
        if new != old:
            self._position = new
            for widget in self._lineage():  # all keep their sizes
                widget._arranged_in = None
            self._changed()
        return new != old

    def _reveal(self, rect: Rect) -> None:
        margin = min(round(LINE * self._scale / 2), max(self._view.height - rect.height, 0) // 2)
        above, below = self._view.y - rect.y, rect.bottom - self._view.bottom
        if above > 0:
            self._scroll_by(-above - margin)
        elif below > 0:
            self._scroll_by(min(below + margin, -above))

    def _clip(self) -> Rect:
        return grown(self._view, round(_RIM * self._scale))

    def _gutter(self, style: Style) -> int:
        return style.px(_BAR + _BAR_GAP)

    def _measure_inside(self, style: Style, room: float) -> Size:
        width, height = super()._measure_inside(style, max(room - self._gutter(style), 0))
        return width + self._gutter(style), height

    def _least_inside(self, style: Style, room: float) -> int:
        return style.px(_LEAST_HEIGHT)

    def _arrange_inside(self, style: Style, inside: Rect) -> None:
        self._scale, self._view = style.scale, inside
        height = super()._measure_inside(style, inside.width)[1]
        width = inside.width
        if height > inside.height:
            width = max(width - self._gutter(style), 0)
            height = super()._measure_inside(style, width)[1]
        self._range = max(height - inside.height, 0)
        self._position = min(max(self._position, 0), self._range / style.scale)
        top = inside.y - round(self._position * style.scale)
        for child in self._shown():
            child._place(style, Rect(inside.x, top, width, max(height, inside.height)))

    def _track(self) -> Rect:
        return inset(self._view, self._view.width - round(_BAR * self._scale), 0, 0, 0)

    def _thumb(self) -> Rect:
        track = self._track()
        length = track.height * track.height // (track.height + self._range)
        length = min(max(length, round(_SHORTEST_THUMB * self._scale)), track.height)
        top = round((track.height - length) * self._position * self._scale / self._range)
        return Rect(track.x, track.y + top, track.width, length)

    def _paint_children(self, context: PaintContext) -> bytes:
        within = context._replace(clip=overlap(context.clip, self._clip()))
        painter = Painter(context)
        if self._range:
            track = self._track()
            painter.box(track, "#00000048", track.width)
            painter.box(self._thumb(), painter.theme.muted, track.width, self._light() - 0.25)
        return super()._paint_children(within) + painter.finish()

    def _holds_bar_at(self, point: Point) -> bool:
        return self._range > 0 and contains(grown(self._track(), round(_RIM * self._scale)), point)

    def _at(self, point: Point) -> Iterator[Widget]:
        if self.visible and contains(self._rect, point):
            yield from super()._at(point) if contains(self._view, point) else [self]

    def _focusable(self) -> Iterator[Widget]:
        """With nothing in it to take the focus, it takes that itself, so that keys scroll it."""
        if inside := list(super()._focusable()):
            yield from inside
        elif self.visible and self.enabled and self._range > 0:
            yield self

    def _on_press(self, point: Point, *, shift: bool, clicks: int) -> None:
        thumb = self._thumb()
        on_thumb = thumb.y <= point[1] < thumb.bottom
        self._grip = point[1] - thumb.y if on_thumb else thumb.height / 2
        self._on_drag(point)

    def _on_drag(self, point: Point) -> None:
        if self._range and self._grip is not None:
            track = self._track()
            share = (point[1] - self._grip - track.y) / max(track.height - self._thumb().height, 1)
            self._scroll_by(share * self._range - self._position * self._scale)

    def _on_key(self, key: Key) -> bool:
        way = {"up": -1, "down": 1}.get(key.meaning or "")
        return way is not None and self._scroll_by(way * LINE * self._scale)


def scrolls_around(widget: Widget) -> list[Scroll]:
    """Return the scrolls that a widget lies in, the innermost first."""
    return [
        other for other in widget._lineage() if isinstance(other, Scroll) and other is not widget
    ]
