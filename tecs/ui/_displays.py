"""Widgets that only show something: text, a picture, an amount."""

from typing import Unpack

from . import _checks as checks
from ._painter import Painter
from ._pictures import Source, picture
from ._rect import Rect, Size
from ._theme import Style
from ._typeface import Line, Typeface
from ._widget import Options, Property, Widget

_ALIGNS = {"start": 0.0, "center": 0.5, "end": 1.0}
_NARROWEST_WRAP = 6  # ems
_BAR_WIDTH, _BAR_HEIGHT = 160, 12


class Label(Widget):
    """Text, wrapped to the room that it has. It has no markup, so a player's text is safe in it."""

    text = Property(checks.text, "What it says.", resizes=True)
    size = Property(checks.optional(checks.font_size), "Units to the em.", resizes=True)
    bold = Property(checks.flag, "Whether the default font is heavier.", resizes=True)
    color = Property(checks.optional(checks.color), "sRGB, or None for the theme's.")
    align = Property(checks.one_of(*_ALIGNS), '"start", "center" or "end".')

    def __init__(
        self,
        text: str = "",
        *,
        size: float | None = None,
        bold: bool = False,
        color: str | None = None,
        align: str = "start",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.text, self.size, self.bold, self.color, self.align = text, size, bold, color, align

    def _caption(self) -> str:
        return self.text

    def _lines(self, style: Style, room: float) -> tuple[Typeface, list[Line]]:
        face = style.face(self.size, bold=self.bold)
        if self.width is None:
            room = max(room, _NARROWEST_WRAP * face.size)
        return face, face.wrap(self.text, room)

    def _measure(self, style: Style, room: float) -> Size:
        face, lines = self._lines(style, room)
        return max(line.width for line in lines), len(lines) * face.line_height

    def _draw(self, painter: Painter) -> None:
        rect = self._rect
        face, lines = self._lines(painter.style, rect.width)
        if len(lines) * face.line_height > rect.height:  # a fixed height keeps it off the others
            lines = lines[: max(rect.height // face.line_height, 1)]
        top = rect.y + (rect.height - len(lines) * face.line_height) // 2
        color = self.color or painter.theme.text
        for row, line in enumerate(lines):
            left = rect.x + int((rect.width - line.width) * _ALIGNS[self.align])
            y = top + row * face.line_height
            painter.text(left, y, line, face, color, outline=painter.over_scene)


class Image(Widget):
    """A picture from a file, or from (h, w, 3 or 4) uint8 sRGB pixels, which are copied.

    A texel is a unit wide unless `width` or `height` is given, and it keeps its shape. When it is
    enlarged its texels stay sharp, unless `smooth`.
    """

    image = Property(picture, "Set it to a file or to pixels.", resizes=True)
    smooth = Property(checks.flag, "Whether enlarged texels are blended.")

    def __init__(self, image: Source, *, smooth: bool = False, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.image, self.smooth = image, smooth

    def _measure(self, style: Style, room: float) -> Size:
        image = self.image
        if self.width is not None:
            scale = self.width / image.width
        elif self.height is not None:
            scale = self.height / image.height
        else:
            scale = 1.0
        return style.px(image.width * scale), style.px(image.height * scale)

    def _draw(self, painter: Painter) -> None:
        painter.picture(self._rect, self.image, smooth=self.smooth)


class Bar(Widget):
    """Shows `value` as a share of `maximum`, such as health or progress, with any `text` on it."""

    value = Property(checks.number, "Below 0 it shows empty, and above `maximum` full.")
    maximum = Property(checks.positive, "The value that fills it.")
    color = Property(checks.optional(checks.color), "sRGB, or None for the theme's accent.")
    text = Property(checks.text, "What is written on it.", resizes=True)

    def __init__(
        self,
        value: float = 0,
        *,
        maximum: float = 1,
        color: str | None = None,
        text: str = "",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.value, self.maximum, self.color, self.text = value, maximum, color, text

    def _caption(self) -> str:
        return self.text

    def _face(self, style: Style) -> Typeface:
        return style.face(style.theme.font_size * 0.8, bold=True)

    def _measure(self, style: Style, room: float) -> Size:
        height = self._face(style).line_height + style.px(2) if self.text else style.px(_BAR_HEIGHT)
        return style.px(_BAR_WIDTH), height

    def _draw(self, painter: Painter) -> None:
        rect, theme, clip = self._rect, painter.theme, painter.clip
        painter.skin(rect, theme.track, -0.3)
        filled = round(rect.width * min(max(self.value / self.maximum, 0), 1))
        painter.narrow(Rect(rect.x, rect.y, filled, rect.height))
        painter.box(rect, self.color or theme.accent, painter.radius_of(theme.track))
        painter.clip, painter.over_scene = clip, True
        painter.caption(rect, self.text, theme.text, face=self._face(painter.style))
