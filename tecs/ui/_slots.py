"""The cells of an inventory, and an item on its way between two of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Unpack

from . import _checks as checks
from ._painter import Painter
from ._pictures import Source, picture
from ._rect import Rect, Size, grown, inset, placed
from ._skins import Skin
from ._theme import Style, Theme
from ._widget import Options, Property, Widget, notify

_ICON_SHARE = 0.7


@dataclass(frozen=True)
class Drop:
    """The player has carried `count` items from one slot to another, or to None: out of the UI."""

    source: "Slot"
    target: "Slot | None"
    count: int


def _amount(name: str, value: Any) -> int:
    return 0 if value == 0 else checks.count(name, value)


class Slot(Widget):
    """A cell that shows an `icon` and a `count`, which the player can carry to another slot.

    `value` is the game's own, such as the slot's index. A drop calls the target's `on_drop(drop)`,
    and the game then sets both slots. With no `on_drop`, they swap their icon, count, value and
    tooltip. A drop outside the UI calls the source's `on_discard(drop)`. A click calls
    `on_click()`, or with none picks the item up.
    """

    icon = Property(checks.optional(picture), "A file or pixels, or None when it is empty.")
    count = Property(_amount, "It is written in the corner from 2 up.")
    selected = Property(checks.flag, "Whether it is framed, as a hotbar's chosen slot is.")
    draggable = Property(checks.flag, "If false, nothing is carried from it or to it.")
    on_click = Property(checks.callback(), "Called with no arguments.")
    on_drop = Property(checks.callback("drop"), "Called with a `Drop` onto this slot.")
    on_discard = Property(checks.callback("drop"), "Called with a `Drop` from it, out of the UI.")

    value: Any = None

    _interactive = True

    def __init__(
        self,
        icon: Source | None = None,
        count: int = 1,
        *,
        value: Any = None,
        selected: bool = False,
        draggable: bool = True,
        on_click: Callable[[], object] | None = None,
        on_drop: Callable[[Drop], object] | None = None,
        on_discard: Callable[[Drop], object] | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.value = value
        self._lifted = 0  # the items that are being carried from it
        self.icon, self.count, self.selected, self.draggable = icon, count, selected, draggable
        self.on_click, self.on_drop, self.on_discard = on_click, on_drop, on_discard

    def _can_lift(self) -> bool:
        return self.draggable and self.icon is not None and self.count > 0

    def _measure(self, style: Style, room: float) -> Size:
        side = style.px(self.width or self.height or style.theme.slot_size)
        return side, side

    def _square(self) -> Rect:
        side = min(self._rect.width, self._rect.height)
        return placed((side, side), self._rect)

    def _background(self, theme: Theme) -> Skin:
        return theme.slot

    def _draw(self, painter: Painter) -> None:
        theme = painter.theme
        painter.skin(self._rect, theme.slot, self._light())
        if self.selected:
            painter.outline(self._rect, theme.text, painter.radius_of(theme.slot), painter.px(3))
        self._draw_items(painter, self._square(), self.count - self._lifted)

    def _draw_items(self, painter: Painter, square: Rect, count: int) -> None:
        if self.icon is None or count <= 0:
            return
        painter.picture(grown(square, -round(square.width * (1 - _ICON_SHARE) / 2)), self.icon)
        if count > 1:
            face = painter.style.face(painter.theme.font_size * 0.85, bold=True)
            corner = inset(square, 0, square.height - face.line_height - painter.px(1), 0, 0)
            painter.over_scene = True
            corner = inset(corner, 0, 0, painter.px(5), painter.px(1))
            painter.caption(corner, str(count), painter.theme.text, 1, face)

    def _swap_with(self, other: "Slot") -> None:
        for name in ("icon", "count", "value", "tooltip"):
            mine, theirs = getattr(self, name), getattr(other, name)
            setattr(self, name, theirs)
            setattr(other, name, mine)


class Hand:
    """What the player is carrying. The slots change only at the drop, so nothing can be lost."""

    def __init__(self) -> None:
        self.source: Slot | None = None
        self._icon: object = None

    def lift(self, slot: Slot, *, half: bool = False) -> None:
        if slot._can_lift():
            splits = half and slot.on_drop is not None  # a plain swap moves whole stacks
            self.source, self._icon = slot, slot.icon
            slot._lifted = (slot.count + 1) // 2 if splits else slot.count
            slot._changed()

    def put_back(self) -> int:
        """Return how many items it held."""
        source, self.source = self.source, None
        if source is None:
            return 0
        count, source._lifted = min(source._lifted, source.count), 0
        source._changed()
        return count

    def check(self) -> None:
        """Let go if the game has meanwhile emptied the slot, changed its item or taken it away."""
        source = self.source
        if source and not (
            source._can_lift() and source.icon == self._icon and source._is_usable()
        ):
            self.put_back()

    def drop_on(self, target: Slot) -> None:
        source, count = self.source, self.put_back()
        if source is None or target is source or not target.draggable:
            return
        if target.on_drop is None:
            source._swap_with(target)
        else:
            target.on_drop(Drop(source, target, count))

    def discard(self) -> None:
        source, count = self.source, self.put_back()
        if source is not None:
            notify(source.on_discard, Drop(source, None, count))

    def click(self, slot: Slot) -> None:
        if self.source is not None:
            self.drop_on(slot)
        elif slot.on_click is not None:
            slot.on_click()
        else:
            self.lift(slot)

    def grab(self, slot: Slot, *, half: bool = False) -> None:
        if self.source is not None:
            self.drop_on(slot)
        else:
            self.lift(slot, half=half)

    def draw(self, painter: Painter, center: tuple[float, float]) -> None:
        if (source := self.source) is not None:
            side = source._square().width
            square = Rect(int(center[0] - side / 2), int(center[1] - side / 2), side, side)
            source._draw_items(painter, square, min(source._lifted, source.count))
