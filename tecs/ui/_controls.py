"""Buttons, toggles, sliders and choices. They call back for a player's changes, not a game's."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, Unpack

from . import _checks as checks
from ._painter import Painter
from ._pictures import Source, picture
from ._rect import Point, Rect, Size, grown, inset, placed
from ._skins import Flat, Skin, skin
from ._theme import Style, Theme
from ._widget import Key, Options, Property, Widget, notify

_PADDING = 16
_ICON = 22
_SWITCH = (42, 24)
_KNOB, _RAIL = 18, 6
_SLIDER_WIDTH = 180
_STEPS = 20  # that keys take along a slider with no step of its own
_ARROW = 32
_WHITE = "#ffffff"
_SIDEWAYS = {"left": -1, "right": 1}


class Control(Widget):
    _interactive = True

    def _height(self, style: Style) -> int:
        return max(style.px(style.theme.control_height), style.face().line_height)


class Button(Control):
    """Calls `on_click()`. A `primary` one has the accent color, for the choice that is expected."""

    text = Property(checks.text, "What it says.", resizes=True)
    icon = Property(checks.optional(picture), "A file or pixels, before the text.", resizes=True)
    primary = Property(checks.flag, "Whether it has the accent color.")
    skin = Property(checks.optional(skin), "In place of the theme's.")
    on_click = Property(checks.callback(), "Called with no arguments.")

    def __init__(
        self,
        text: str = "",
        on_click: Callable[[], object] | None = None,
        *,
        icon: Source | None = None,
        primary: bool = False,
        skin: Skin | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.text, self.icon, self.primary, self.skin = text, icon, primary, skin
        self.on_click = on_click

    def _caption(self) -> str:
        return self.text

    def _icon_room(self, style: Style) -> int:
        if self.icon is None:
            return 0
        return style.px(_ICON + style.theme.gap if self.text else _ICON)

    def _measure(self, style: Style, room: float) -> Size:
        content = self._icon_room(style) + style.face().one_line(self.text).width
        return content + style.px(2 * _PADDING if self.text else _PADDING), self._height(style)

    def _background(self, theme: Theme) -> Skin:
        plain = self.skin or theme.button
        if self.primary and self.skin is None and isinstance(plain, Flat):
            return dataclasses.replace(plain, color=theme.accent)
        return plain

    def _draw(self, painter: Painter) -> None:
        rect, theme, light = self._rect, painter.theme, self._light()
        background = self._background(theme)
        special = theme.button_pressed if light < 0 else theme.button_hover
        if light and special is not None and background is theme.button:
            painter.skin(rect, special)
        else:
            painter.skin(rect, background, light)
        icon_room = self._icon_room(painter.style)
        room = rect.width - icon_room - painter.px(4)
        line = painter.style.face().one_line(self.text, room if self.text else 0)
        content = placed((icon_room + line.width, rect.height), rect)
        if self.icon is not None:
            side = painter.px(_ICON)
            painter.picture(placed((side, side), content, 0), self.icon)
        painter.over_scene = False
        painter.caption(inset(content, icon_room, 0, 0, 0), "".join(line.clusters), theme.text)

    def _on_click(self, point: Point) -> None:
        notify(self.on_click)

    def _on_key(self, key: Key) -> bool:
        if key.meaning in ("accept", "grab"):
            notify(self.on_click)
            return True
        return False


class Toggle(Control):
    """A switch with `text` beside it. It calls `on_change(value)`."""

    text = Property(checks.text, "What it says.", resizes=True)
    value = Property(checks.flag, "Whether it is on.")
    on_change = Property(checks.callback("value"), "Called with the new value.")

    def __init__(
        self,
        text: str = "",
        value: bool = False,
        *,
        on_change: Callable[[bool], object] | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.text, self.value, self.on_change = text, value, on_change

    def _caption(self) -> str:
        return self.text

    def _measure(self, style: Style, room: float) -> Size:
        words = style.face().one_line(self.text).width + style.px(10) if self.text else 0
        return style.px(_SWITCH[0]) + words, self._height(style)

    def _draw(self, painter: Painter) -> None:
        theme, px = painter.theme, painter.px
        switch = placed((px(_SWITCH[0]), px(_SWITCH[1])), self._rect, 0)
        track = theme.track
        if self.value:
            radius = switch.height if isinstance(track, Flat) else 0
            painter.box(switch, theme.accent, radius, self._light())
        else:
            rounded = dataclasses.replace(track, radius=99) if isinstance(track, Flat) else track
            painter.skin(switch, rounded, self._light())
        inside = grown(switch, -px(3))
        knob = placed((inside.height, inside.height), inside, 1 if self.value else 0)
        painter.box(knob, _WHITE, knob.height if isinstance(track, Flat) else 0)
        painter.caption(inset(self._rect, switch.width + px(10), 0, 0, 0), self.text, theme.text, 0)

    def _on_click(self, point: Point) -> None:
        self.value = not self.value
        notify(self.on_change, self.value)

    def _on_key(self, key: Key) -> bool:
        if key.meaning in ("accept", "grab"):
            self._on_click(self._rect.center)
            return True
        return False


class Slider(Control):
    """Picks a number from `minimum` to `maximum`, in steps of `step`, and calls `on_change(value)`.

    `format` turns the value into the text beside it, as `"{:.0%}".format` does.
    """

    step = Property(checks.optional(checks.positive), "Between the values that can be picked.")
    format = Property(checks.callback("value"), "Gives the text for a value.", resizes=True)
    on_change = Property(checks.callback("value"), "Called with the new value.")

    def __init__(
        self,
        value: float | None = None,
        *,
        minimum: float = 0,
        maximum: float = 1,
        step: float | None = None,
        format: Callable[[float], str] | None = None,
        on_change: Callable[[float], object] | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self._value: float = 0
        self._set_range(minimum, maximum)
        self.step = step
        self._rail = self._rect
        self.format, self.on_change = format, on_change
        self.value = minimum if value is None else value

    @property
    def minimum(self) -> float:
        """Its left end. Moving an end takes the value along if it would be left outside."""
        return self._minimum

    @minimum.setter
    def minimum(self, minimum: float) -> None:
        if minimum != self._minimum:
            self._set_range(minimum, self._maximum)

    @property
    def maximum(self) -> float:
        """Its right end."""
        return self._maximum

    @maximum.setter
    def maximum(self, maximum: float) -> None:
        if maximum != self._maximum:
            self._set_range(self._minimum, maximum)

    def _set_range(self, minimum: float, maximum: float) -> None:
        low, high = checks.number("minimum", minimum), checks.number("maximum", maximum)
        if not low < high:
            raise ValueError(f"minimum must be below maximum, not {minimum} and {maximum}")
        self._minimum, self._maximum = low, high
        self._value = min(max(self._value, low), high)
        self._changed(resized=True)

    @property
    def value(self) -> float:
        """Setting one beyond its ends raises ValueError."""
        return self._value

    @value.setter
    def value(self, value: float) -> None:
        if not self._minimum <= checks.number("value", value) <= self._maximum:
            raise ValueError(f"value is from {self._minimum} to {self._maximum}, not {value}")
        if value != self._value:
            self._value = checks.number("value", value)
            self._changed()

    def _text_of(self, value: float) -> str:
        return str(self.format(value)) if self.format else ""

    def _readout_room(self, style: Style) -> int:
        if self.format is None:
            return 0
        ends = (self._text_of(self._minimum), self._text_of(self._maximum), "0000")
        return max(style.face().one_line(text).width for text in ends) + style.px(12)

    def _measure(self, style: Style, room: float) -> Size:
        return style.px(_SLIDER_WIDTH) + self._readout_room(style), self._height(style)

    def _arrange(self, style: Style) -> None:
        end = style.px(_KNOB) // 2
        between = inset(self._rect, end, 0, end + self._readout_room(style), 0)
        self._rail = placed((between.width, style.px(_RAIL)), between)

    def _draw(self, painter: Painter) -> None:
        theme, rail, side = painter.theme, self._rail, painter.px(_KNOB)
        filled = round(rail.width * (self.value - self._minimum) / (self._maximum - self._minimum))
        radius = painter.radius_of(theme.track)
        painter.skin(rail, theme.track)
        painter.box(rail._replace(width=filled), theme.accent, radius, self._light())
        knob = placed((side, side), Rect(rail.x + filled, rail.y, 0, rail.height))
        painter.box(knob, _WHITE, side if radius else 0, min(self._light(), 0))
        beside = inset(self._rect, rail.right + side // 2 - self._rect.x, 0, 0, 0)
        painter.caption(beside, self._text_of(self.value), theme.muted, 1)

    def _pick(self, value: float) -> None:
        if self.step is not None and value < self._maximum:
            value = self._minimum + round((value - self._minimum) / self.step) * self.step
        value = min(max(round(value, 12), self._minimum), self._maximum)
        if value != self.value:
            self.value = value
            notify(self.on_change, value)

    def _on_press(self, point: Point, *, shift: bool, clicks: int) -> None:
        if point[0] <= self._rail.right + self._rail.x - self._rect.x:  # not on the readout
            self._on_drag(point)

    def _on_drag(self, point: Point) -> None:
        share = (point[0] - self._rail.x) / max(self._rail.width, 1)
        self._pick(self._minimum + share * (self._maximum - self._minimum))

    def _on_key(self, key: Key) -> bool:
        if key.meaning in _SIDEWAYS:
            step = self.step or (self._maximum - self._minimum) / _STEPS
            self._pick(self.value + _SIDEWAYS[key.meaning] * step)
        elif key.control in ("home", "end"):
            self._pick(self._minimum if key.control == "home" else self._maximum)
        else:
            return False
        return True


class Choice(Control):
    """Steps through `options` with an arrow at each end, and calls `on_change(value)`.

    The options are any values. `format` gives each one's text.
    """

    format = Property(checks.callback("value"), "Gives the text for an option.", resizes=True)
    on_change = Property(checks.callback("value"), "Called with the new value.")

    def __init__(
        self,
        options: Iterable[Any],
        value: Any = None,
        *,
        format: Callable[[Any], str] = str,
        on_change: Callable[[Any], object] | None = None,
        **common: Unpack[Options],
    ) -> None:
        super().__init__(**common)
        self._options: tuple[Any, ...] = ()
        self._index = 0
        self.format, self.on_change = format, on_change
        self.options = options
        if value is not None:
            self.value = value

    @property
    def options(self) -> tuple[Any, ...]:
        """Setting them keeps the value if it is among the new ones, and else takes the first."""
        return self._options

    @options.setter
    def options(self, options: Iterable[Any]) -> None:
        new = () if isinstance(options, str) else tuple(options)
        if not new:
            raise ValueError(f"A Choice needs a list of at least one option, not {options!r:.80}")
        self._index = new.index(self.value) if self._options and self.value in new else 0
        self._options = new
        self._changed(resized=True)

    @property
    def value(self) -> Any:
        """The chosen option. Setting what is not one raises ValueError."""
        return self._options[self._index]

    @value.setter
    def value(self, value: Any) -> None:
        if value not in self._options:
            raise ValueError(f"value is one of {self._options!r:.200}, not {value!r:.80}")
        if (index := self._options.index(value)) != self._index:
            self._index = index
            self._changed()

    def _text_of(self, option: Any) -> str:
        return str((self.format or str)(option))

    def _caption(self) -> str:
        return self._text_of(self.value)

    def _measure(self, style: Style, room: float) -> Size:
        widest = max(style.face().one_line(self._text_of(o)).width for o in self._options)
        return widest + 2 * style.px(_ARROW), self._height(style)

    def _background(self, theme: Theme) -> Skin:
        return theme.button

    def _draw(self, painter: Painter) -> None:
        rect, theme, arrow = self._rect, painter.theme, painter.px(_ARROW)
        painter.skin(rect, theme.button, self._light())
        painter.over_scene = False
        painter.caption(inset(rect, arrow, 0, arrow, 0), self._caption(), theme.text)
        face = painter.style.face(theme.font_size * 1.4)
        for sign, across in (("\u2039", 0), ("\u203a", 1)):
            end = placed((arrow, rect.height - painter.px(2)), rect, across, 0)
            painter.caption(end, sign, theme.muted, face=face)

    def _step(self, by: int) -> None:
        if len(self._options) > 1:
            self._index = (self._index + by) % len(self._options)
            self._changed()
            notify(self.on_change, self.value)

    def _on_click(self, point: Point) -> None:
        self._step(-1 if point[0] < self._rect.x + self._rect.width / 3 else 1)

    def _on_key(self, key: Key) -> bool:
        by = {**_SIDEWAYS, "accept": 1, "grab": 1}.get(key.meaning or "")
        if by is not None:
            self._step(by)
        return by is not None
