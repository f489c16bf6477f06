"""Widgets that hold others: what they share, and those that lay them over one another."""

from collections.abc import Iterable
from typing import Any, Unpack

from . import _checks as checks
from ._painter import PaintContext, Painter
from ._rect import Rect, Size, inset, placed
from ._skins import Skin, skin
from ._theme import Style, Theme
from ._widget import Options, Property, Widget

Padding = float | tuple[float, ...]
ANCHORS = {
    "top_left": (0, 0),
    "top": (0.5, 0),
    "top_right": (1, 0),
    "left": (0, 0.5),
    "center": (0.5, 0.5),
    "right": (1, 0.5),
    "bottom_left": (0, 1),
    "bottom": (0.5, 1),
    "bottom_right": (1, 1),
}
_MARGIN = 12


class Container(Widget):
    """A widget that holds others, inside its `padding` and over its `skin`."""

    padding = Property(checks.sides, "Left, top, right and bottom, in units.", resizes=True)
    skin = Property(checks.optional(skin), "What is drawn behind the children.")

    def __init__(
        self,
        *children: Widget,
        padding: Padding = 0,
        skin: Skin | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.padding, self.skin = padding, skin
        self.children = children

    @property
    def children(self) -> tuple[Widget, ...]:
        """The widgets in it. Assign a list to replace them."""
        return tuple(self._children)

    @children.setter
    def children(self, children: Iterable[Widget]) -> None:
        new = tuple(children)
        for child in new:
            self._check_child(child)
        if len(set(new)) < len(new):
            twice = next(child for child in new if new.count(child) > 1)
            raise ValueError(f"{twice!r} is given twice, and a widget has only one place")
        for child in self._children:
            child._parent = None
        for child in new:
            if isinstance(child._parent, Container):
                child._parent.remove(child)
            child._parent = self
        self._children = new
        self._changed(resized=True)

    def add(self, *children: Widget) -> None:
        """Put more widgets after those that it has."""
        self.children = (*self._children, *children)

    def remove(self, child: Widget) -> None:
        """Take a widget out. Raises ValueError if it is not one of the children."""
        if child not in self._children:
            raise ValueError(f"{child!r} is not in {self!r}")
        self._children = tuple(other for other in self._children if other is not child)
        child._parent = None
        self._changed(resized=True)

    def _check_child(self, child: Any) -> None:
        if not isinstance(child, Widget):
            hint = ". Put * before a list." if isinstance(child, (list, tuple)) else ""
            raise TypeError(f"{type(self).__name__} holds widgets, not {child!r:.80}{hint}")
        if child._parent is self:
            return
        if child in self._lineage():
            raise ValueError(f"{child!r} cannot hold itself")
        *_, root = child._lineage()
        left_over = root._own_screen is not None and not root._own_screen.is_open
        if child._parent is not None and not left_over:
            where = "shown" if child._parent._own_screen else f"in {child._parent!r}"
            raise ValueError(f"{child!r} is already {where}, and a widget has only one place")

    def _shown(self) -> list[Widget]:
        return [child for child in self._children if child.visible]

    def _insets(self, style: Style) -> tuple[int, int, int, int]:
        left, top, right, bottom = map(style.px, self.padding)
        return left, top, right, bottom

    def _measure(self, style: Style, room: float) -> Size:
        left, top, right, bottom = self._insets(style)
        width, height = self._measure_inside(style, max(room - left - right, 0))
        return width + left + right, height + top + bottom

    def _least_height(self, style: Style, room: float) -> int:
        wanted = self._size(style, room)[1]
        if self.height is not None:
            return wanted
        left, top, right, bottom = self._insets(style)
        room = room if self.width is None else style.px(self.width)
        return min(self._least_inside(style, max(room - left - right, 0)) + top + bottom, wanted)

    def _arrange(self, style: Style) -> None:
        self._arrange_inside(style, inset(self._rect, *self._insets(style)))

    def _measure_inside(self, style: Style, room: float) -> Size:
        sizes = [child._size(style, room) for child in self._shown()]
        return max((w for w, _ in sizes), default=0), max((h for _, h in sizes), default=0)

    def _least_inside(self, style: Style, room: float) -> int:
        return max((child._least_height(style, room) for child in self._shown()), default=0)

    def _arrange_inside(self, style: Style, inside: Rect) -> None:
        for child in self._shown():
            child._place(style, placed(size_within(child, style, inside), inside))

    def _background(self, theme: Theme) -> Skin | None:
        return self.skin

    def _paint_all(self, context: PaintContext) -> bytes:
        painter = Painter(context)
        if (background := self._background(painter.theme)) is not None:
            painter.skin(self._rect, background)
            context = context._replace(over_scene=False)
        return painter.finish() + self._paint_children(context)

    def _paint_children(self, context: PaintContext) -> bytes:
        top, bottom = context.clip.y, context.clip.bottom
        seen = (c for c in self._shown() if c._rect.bottom >= top and c._rect.y <= bottom)
        return b"".join([child._paint(context) for child in seen])


def size_within(child: Widget, style: Style, room: Rect) -> Size:
    """Return the size that a child takes when it has this room to itself."""
    width, height = child._size(style, room.width)
    fills = child._fills()
    if fills and child.width is None:
        width = max(width, room.width)
    if (fills and child.height is None) or height > room.height:
        height = max(room.height, child._least_height(style, room.width))
    return width, height


class Stack(Container):
    """Lays its children over one another, the last on top. Each is centered, or fills it."""

    def _fills(self) -> bool:
        return self.grow > 0 or any(child._fills() for child in self._shown())


def _offset(name: str, value: Any) -> tuple[float, float]:
    if not isinstance(value, (tuple, list)) or len(value) != 2:
        raise ValueError(f"{name} is two numbers, not {value!r}")
    return checks.number(name, value[0]), checks.number(name, value[1])


class Anchor(Container):
    """Fills a `Stack` or the window, and holds `child` at a corner, an edge or the center.

    `offset` is the units inwards from there, or right and down on a centered axis. The default is
    12 from an edge.
    """

    anchor = Property(checks.one_of(*ANCHORS), '"top_left", "top" and so on.', resizes=True)
    offset = Property(checks.optional(_offset), "Units inwards from the anchor.", resizes=True)

    def __init__(
        self,
        child: Widget,
        anchor: str = "center",
        *,
        offset: tuple[float, float] | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.anchor, self.offset = anchor, offset
        self.children = [child]

    def _fills(self) -> bool:
        return True

    def _insets(self, style: Style) -> tuple[int, int, int, int]:
        shares = ANCHORS[self.anchor]
        offset = self.offset or [0 if share == 0.5 else _MARGIN for share in shares]
        before, after = [], []
        for share, units in zip(shares, offset, strict=True):
            pixels = style.px(units)
            if share == 0.5:  # half of an inset moves the middle
                before.append(max(2 * pixels, 0))
                after.append(max(-2 * pixels, 0))
            else:
                before.append(pixels if share == 0 else 0)
                after.append(pixels if share == 1 else 0)
        left, top, right, bottom = super()._insets(style)
        return left + before[0], top + before[1], right + after[0], bottom + after[1]

    def _arrange_inside(self, style: Style, inside: Rect) -> None:
        for child in self._shown():
            size = size_within(child, style, inside)
            child._place(style, placed(size, inside, *ANCHORS[self.anchor]))
