"""What every widget has: a place in a tree, a size, and quads that are kept until it changes.

A change marks the widget and those around it, so a frame measures and paints only that path.
"""

import difflib
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypedDict, TypeVar, overload

from . import _checks as checks
from ._painter import PaintContext, Painter
from ._rect import EMPTY, Point, Rect, Size, contains
from ._skins import Skin
from ._theme import Style, Theme

if TYPE_CHECKING:
    from ._screen import Screen

T = TypeVar("T")
HOVERED, PRESSED = 0.09, -0.18  # the painter's `light`
_MOST_SIZES = 8
_UNSET: Any = object()


class Property(Generic[T]):
    """A widget's attribute, which is checked when it is set. Setting it again costs little."""

    def __init__(
        self, check: checks.Check[T], doc: str | None = None, *, resizes: bool = False
    ) -> None:
        self._check, self._resizes = check, resizes
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, widget: None, owner: type) -> Self: ...
    @overload
    def __get__(self, widget: "Widget", owner: type) -> T: ...
    def __get__(self, widget: Any, owner: type) -> Any:
        return self if widget is None else widget.__dict__[self._name]

    def __set__(self, widget: "Widget", given: Any) -> None:
        value = self._check(self._name, given)
        if value != widget.__dict__.get(self._name, _UNSET):
            widget.__dict__[self._name] = value
            widget._changed(resized=self._resizes)


class Options(TypedDict, total=False):
    """The keywords that every widget takes."""

    name: str | None
    width: float | None
    height: float | None
    grow: float
    visible: bool
    enabled: bool
    tooltip: str | None


class Key(NamedTuple):
    """A press of a key or a pad's button, and what it means in a menu, such as "up" or "accept"."""

    control: str
    meaning: str | None
    shift: bool = False
    command: bool = False  # Control, or Command on a Mac
    by_word: bool = False  # Control, or Option on a Mac


class Widget:
    """The base of all widgets. What a constructor takes can be read and set as an attribute later.

    `width` and `height` are in units, which are pixels at 100% zoom; without them it fits its
    content. `grow` is its share of the spare room in a row or column. `name` is for `ui.find`.
    """

    name = Property(checks.optional(checks.text), "What `ui.find` knows it by.")
    width = Property(checks.optional(checks.length), "In units, or None to fit.", resizes=True)
    height = Property(checks.optional(checks.length), "In units, or None to fit.", resizes=True)
    grow = Property(checks.length, "Its share of the spare room.", resizes=True)
    visible = Property(checks.flag, "A hidden widget takes no room.", resizes=True)
    enabled = Property(checks.flag, "If false, it and all in it are dim and take no input.")
    tooltip = Property(checks.optional(checks.text), "Shown when the pointer or focus rests on it.")

    _interactive = False  # whether it takes the pointer and the focus

    def __init__(
        self,
        *,
        name: str | None = None,
        width: float | None = None,
        height: float | None = None,
        grow: float = 0,
        visible: bool = True,
        enabled: bool = True,
        tooltip: str | None = None,
    ) -> None:
        self._parent: Widget | None = None
        self._children: Sequence[Widget] = ()
        self._own_screen: Screen | None = None  # of the root of a screen, even a closed one
        self._rect = EMPTY
        self._sizes: dict[tuple[Style, float], Size] = {}
        self._arranged_in: Style | None = None
        self._painted_in: PaintContext | None = None
        self._quads = b""
        self._hovered = self._pressed = self._focused = False
        self.name, self.tooltip = name, tooltip
        self.width, self.height, self.grow = width, height, grow
        self.visible, self.enabled = visible, enabled

    if not TYPE_CHECKING:  # a type checker would take it to allow any attribute

        def __setattr__(self, name: str, value: Any) -> None:
            if name[0] != "_" and not hasattr(type(self), name):
                self._check_new_attribute(name)
            object.__setattr__(self, name, value)

    def _check_new_attribute(self, name: str) -> None:
        """Refuse what would be stored and never shown. A game's subclass may add what it likes."""
        kind = type(self)
        if kind.__module__.startswith(f"{__package__}."):
            known = [n for n in dir(kind) if n[0] != "_" and not callable(getattr(kind, n))]
            near = difflib.get_close_matches(name, known, 1)
            advice = f"Did you mean {near[0]!r}?" if near else f"It has {', '.join(known)}."
            raise AttributeError(f"A {kind.__name__} has no attribute {name!r}. {advice}")

    def __repr__(self) -> str:
        known_as = self.name or self._caption()
        return f"<{type(self).__name__}{f' {known_as!r:.40}' if known_as else ''}>"

    @property
    def rect(self) -> Rect:
        """Its x, y, width and height in the window's pixels. All are 0 unless it is shown."""
        screen = self._screen()
        if screen is None or not all(widget.visible for widget in self._lineage()):
            return EMPTY
        screen._lay_out()
        return self._rect

    @property
    def focused(self) -> bool:
        """Whether the keyboard and gamepad act on it."""
        screen = self._screen()
        return screen is not None and screen._ui.focused is self

    def focus(self) -> None:
        """Give the focus to it, or to the first widget in it that can have it.

        Raises ValueError if it is not shown, or nothing there can.
        """
        screen = self._screen()
        first = next(self._focusable(), None) if self._is_usable() else None
        if screen is None or first is None:
            raise ValueError(f"{self!r} cannot have the focus: it must be a shown, enabled control")
        screen._ui._focus.move_to(first)

    # The tree

    def _lineage(self) -> Iterator["Widget"]:
        widget: Widget | None = self
        while widget is not None:
            yield widget
            widget = widget._parent

    def _screen(self) -> "Screen | None":
        *_, root = self._lineage()
        screen = root._own_screen
        return screen if screen is not None and screen.is_open else None

    def _is_usable(self) -> bool:
        shown = all(widget.visible and widget.enabled for widget in self._lineage())
        return shown and self._screen() is not None

    def _walk(self, *, hidden: bool = False) -> Iterator["Widget"]:
        if self.visible or hidden:
            yield self
            for child in self._children:
                yield from child._walk(hidden=hidden)

    def _focusable(self) -> Iterator["Widget"]:
        if self.visible and self.enabled:
            if self._interactive:
                yield self
            for child in self._children:
                yield from child._focusable()

    def _changed(self, *, resized: bool = False) -> None:
        for widget in self._lineage():
            widget._painted_in = None
            if resized:
                widget._sizes.clear()
                widget._arranged_in = None
        if widget._own_screen is not None:
            widget._own_screen._ui._stale = True

    def _caption(self) -> str | None:
        """Return the text that `ui.find` knows it by."""
        return None

    # Layout, in pixels

    def _size(self, style: Style, room: float) -> Size:
        """Return the size that it wants when it may be `room` wide."""
        size = self._sizes.get((style, room))
        if size is None:
            fixed = None if self.width is None else style.px(self.width)
            width, height = self._measure(style, room if fixed is None else fixed)
            width = width if fixed is None else fixed
            height = height if self.height is None else style.px(self.height)
            if len(self._sizes) > _MOST_SIZES:
                self._sizes.clear()
            size = self._sizes[style, room] = width, height
        return size

    def _measure(self, style: Style, room: float) -> Size:
        return 0, 0

    def _least_height(self, style: Style, room: float) -> int:
        """Return how low it can be made, which is less than it wants only if it can scroll."""
        return self._size(style, room)[1]

    def _fills(self) -> bool:
        """Return whether it takes all the room that an anchor or a stack has."""
        return self.grow > 0

    def _place(self, style: Style, rect: Rect) -> None:
        if style is not self._arranged_in or rect != self._rect:
            self._rect, self._painted_in = rect, None
            self._arrange(style)
            self._arranged_in = style

    def _arrange(self, style: Style) -> None:
        """Place the children within `_rect`."""

    # Painting

    def _paint(self, context: PaintContext) -> bytes:
        if context != self._painted_in:
            own = context if self.enabled else context._replace(enabled=False)
            self._quads = self._paint_all(own)
            self._painted_in = context
        return self._quads

    def _paint_all(self, context: PaintContext) -> bytes:
        painter = Painter(context)
        self._draw(painter)
        return painter.finish()

    def _draw(self, painter: Painter) -> None:
        pass

    def _background(self, theme: Theme) -> Skin | None:
        """Return its skin. One that has a skin keeps clicks from the game."""
        return None

    def _light(self) -> float:
        if not self._hovered:
            return 0.0
        return PRESSED if self._pressed else HOVERED

    # Input

    def _at(self, point: Point) -> Iterator["Widget"]:
        """Yield the widgets under a point, the topmost first."""
        if self.visible:
            for child in reversed(self._children):
                yield from child._at(point)
            if contains(self._rect, point):
                yield self

    def _set_state(self, state: str, on: bool) -> None:
        setattr(self, state, on)
        self._changed()

    def _on_press(self, point: Point, *, shift: bool, clicks: int) -> None:
        """The left button went down on it. `clicks` is 2 for a double click."""

    def _on_drag(self, point: Point) -> None:
        pass

    def _on_click(self, point: Point) -> None:
        """The left button came up on it, having gone down there."""

    def _on_key(self, key: Key) -> bool:
        """Return whether it used a key that was pressed while it had the focus."""
        return False


def notify(callback: Callable[..., object] | None, *arguments: object) -> None:
    """Call a game's function. Do it last, so that the widget is whole if that raises."""
    if callback is not None:
        callback(*arguments)
