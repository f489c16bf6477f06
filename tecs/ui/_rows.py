"""Rows, columns and grids."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Unpack

from . import _checks as checks
from ._containers import Container, Padding
from ._rect import Rect, Size, placed
from ._skins import Skin
from ._theme import Style, Theme
from ._widget import Options, Property, Widget

_SHARES = {"start": 0.0, "center": 0.5, "end": 1.0, "stretch": 0.5}


def _whole(lengths: Sequence[float]) -> list[int]:
    """Round lengths so that their sum is rounded too, and no gap opens at the end."""
    edges = [round(edge) for edge in accumulate(lengths, initial=0.0)]
    return [edges[index + 1] - edges[index] for index in range(len(lengths))]


def grown_to(total: float, lengths: Sequence[int], weights: Sequence[float]) -> list[int]:
    """Share out room by weight. A length with no weight, or above its share, is kept."""
    growing = {index for index, weight in enumerate(weights) if weight}
    while growing:
        kept = sum(length for index, length in enumerate(lengths) if index not in growing)
        unit = (total - kept) / sum(weights[index] for index in growing)
        satisfied = {index for index in growing if lengths[index] > weights[index] * unit}
        if not satisfied:
            return _whole([weights[i] * unit if i in growing else n for i, n in enumerate(lengths)])
        growing -= satisfied
    return list(lengths)


def shrunk_to(total: float, lengths: Sequence[int], least: Sequence[int]) -> list[int]:
    """Take what is too much from each length, in proportion to what it can give."""
    excess, slack = sum(lengths) - total, sum(lengths) - sum(least)
    if excess <= 0 or slack <= 0:
        return list(lengths)
    share = min(excess / slack, 1.0)
    return _whole([n - (n - low) * share for n, low in zip(lengths, least, strict=True)])


def _widths_within(style: Style, columns: Sequence[Sequence[Widget]], room: float) -> list[int]:
    """Return the width that each column wants, with text wrapped if they would not fit."""

    def widths(limit: float) -> list[int]:
        return [max(cell._size(style, limit)[0] for cell in column) for column in columns]

    wanted = widths(room)
    return wanted if sum(wanted) <= room else shrunk_to(room, wanted, widths(0))


class _Spaced(Container):
    gap = Property(checks.optional(checks.length), "Units between children.", resizes=True)
    align = Property(checks.one_of(*_SHARES), "Where a smaller child sits.", resizes=True)

    def _gap(self, style: Style) -> int:
        return style.px(style.theme.gap if self.gap is None else self.gap)

    def _gaps(self, style: Style, count: int) -> int:
        return self._gap(style) * max(count - 1, 0)


class _Line(_Spaced):
    justify = Property(
        checks.one_of("start", "center", "end"), "Where children gather.", resizes=True
    )

    def __init__(
        self,
        children: Sequence[Widget],
        gap: float | None,
        align: str,
        justify: str,
        padding: Padding,
        skin: Skin | None,
        options: Options,
    ) -> None:
        super().__init__(padding=padding, skin=skin, **options)
        self.gap, self.align, self.justify = gap, align, justify
        self.children = children

    def _starts(self, style: Style, start: int, room: int, lengths: Sequence[int]) -> list[int]:
        spare = max(room - sum(lengths) - self._gaps(style, len(lengths)), 0)
        first, gap = start + int(spare * _SHARES[self.justify]), self._gap(style)
        return list(accumulate((length + gap for length in lengths), initial=first))[:-1]


class Column(_Line):
    """Lays its children from top to bottom, `gap` apart.

    Across, `align` is "stretch", "start", "center" or "end". Along, spare room goes to the
    children that `grow`, or else `justify` gathers them at the "start", "center" or "end".
    """

    def __init__(
        self,
        *children: Widget,
        gap: float | None = None,
        align: str = "stretch",
        justify: str = "start",
        padding: Padding = 0,
        skin: Skin | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(children, gap, align, justify, padding, skin, options)

    def _measure_inside(self, style: Style, room: float) -> Size:
        sizes = [child._size(style, room) for child in self._shown()]
        height = sum(h for _, h in sizes) + self._gaps(style, len(sizes))
        return max((w for w, _ in sizes), default=0), height

    def _least_inside(self, style: Style, room: float) -> int:
        heights = [child._least_height(style, room) for child in self._shown()]
        return sum(heights) + self._gaps(style, len(heights))

    def _arrange_inside(self, style: Style, inside: Rect) -> None:
        shown = self._shown()
        sizes = [child._size(style, inside.width) for child in shown]
        heights, room = [h for _, h in sizes], inside.height - self._gaps(style, len(shown))
        if sum(heights) > room:
            least = [child._least_height(style, inside.width) for child in shown]
            heights = shrunk_to(room, heights, least)
        else:
            heights = grown_to(room, heights, [child.grow for child in shown])
        tops = self._starts(style, inside.y, inside.height, heights)
        for child, (width, _), top, height in zip(shown, sizes, tops, heights, strict=True):
            if self.align == "stretch" and child.width is None:
                width = inside.width
            band = Rect(inside.x, top, inside.width, height)
            child._place(style, placed((width, height), band, _SHARES[self.align]))


class Panel(Column):
    """A `Column` on the theme's panel, with room around its children."""

    def __init__(
        self,
        *children: Widget,
        gap: float | None = None,
        align: str = "stretch",
        justify: str = "start",
        padding: Padding = 20,
        skin: Skin | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(
            *children, gap=gap, align=align, justify=justify, padding=padding, skin=skin, **options
        )

    def _background(self, theme: Theme) -> Skin | None:
        return self.skin or theme.panel


class Row(_Line):
    """Lays its children from left to right. Its options are those of `Column`, turned."""

    def __init__(
        self,
        *children: Widget,
        gap: float | None = None,
        align: str = "center",
        justify: str = "start",
        padding: Padding = 0,
        skin: Skin | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(children, gap, align, justify, padding, skin, options)

    def _widths(self, style: Style, room: float) -> list[int]:
        shown = self._shown()
        room = max(room - self._gaps(style, len(shown)), 0)
        return _widths_within(style, [[child] for child in shown], room)

    def _measure_inside(self, style: Style, room: float) -> Size:
        widths = self._widths(style, room)
        heights = [c._size(style, w)[1] for c, w in zip(self._shown(), widths, strict=True)]
        return sum(widths) + self._gaps(style, len(widths)), max(heights, default=0)

    def _least_inside(self, style: Style, room: float) -> int:
        pairs = zip(self._shown(), self._widths(style, room), strict=True)
        return max((child._least_height(style, width) for child, width in pairs), default=0)

    def _arrange_inside(self, style: Style, inside: Rect) -> None:
        shown = self._shown()
        room = inside.width - self._gaps(style, len(shown))
        widths = grown_to(room, self._widths(style, inside.width), [child.grow for child in shown])
        lefts = self._starts(style, inside.x, inside.width, widths)
        for child, left, width in zip(shown, lefts, widths, strict=True):
            height = child._size(style, width)[1]
            if (self.align == "stretch" and child.height is None) or height > inside.height:
                height = max(inside.height, child._least_height(style, width))
            band = Rect(left, inside.y, width, inside.height)
            child._place(style, placed((width, height), band, down=_SHARES[self.align]))


class Grid(_Spaced):
    """Lays its children in rows of `columns`. A column is as wide as its widest child.

    Spare width goes to the columns that hold a child that may `grow`. `align` places a child
    across its cell, as in a `Column`.
    """

    columns = Property(checks.count, "How many children make a row.", resizes=True)

    def __init__(
        self,
        *children: Widget,
        columns: int,
        gap: float | None = None,
        align: str = "stretch",
        padding: Padding = 0,
        skin: Skin | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(padding=padding, skin=skin, **options)
        self.columns, self.gap, self.align = columns, gap, align
        self.children = children

    def _by_column(self) -> list[list[Widget]]:
        shown = self._shown()
        return [shown[index :: self.columns] for index in range(min(self.columns, len(shown)))]

    def _by_row(self) -> list[list[Widget]]:
        shown = self._shown()
        return [shown[first : first + self.columns] for first in range(0, len(shown), self.columns)]

    def _widths(self, style: Style, room: float) -> list[int]:
        columns = self._by_column()
        return _widths_within(style, columns, max(room - self._gaps(style, len(columns)), 0))

    def _heights(self, style: Style, widths: list[int]) -> list[int]:
        return [
            max(cell._size(style, width)[1] for cell, width in zip(row, widths, strict=False))
            for row in self._by_row()
        ]

    def _measure_inside(self, style: Style, room: float) -> Size:
        widths = self._widths(style, room)
        heights = self._heights(style, widths)
        width = sum(widths) + self._gaps(style, len(widths))
        return width, sum(heights) + self._gaps(style, len(heights))

    def _least_inside(self, style: Style, room: float) -> int:
        return self._measure_inside(style, room)[1]

    def _arrange_inside(self, style: Style, inside: Rect) -> None:
        weights = [max(cell.grow for cell in column) for column in self._by_column()]
        room = inside.width - self._gaps(style, len(weights))
        widths = grown_to(room, self._widths(style, inside.width), weights)
        gap, top = self._gap(style), inside.y
        for row, row_height in zip(self._by_row(), self._heights(style, widths), strict=True):
            left = inside.x
            for cell, cell_width in zip(row, widths, strict=False):
                width, height = cell._size(style, cell_width)
                if self.align == "stretch" and cell.width is None:
                    width = cell_width
                within = Rect(left, top, cell_width, row_height)
                cell._place(style, placed((width, height), within, _SHARES[self.align]))
                left += cell_width + gap
            top += row_height + gap


class Spacer(Widget):
    """Empty room in a row or column: `size` units of it, or else all that is spare."""

    def __init__(self, size: float | None = None) -> None:
        super().__init__(width=size, height=size, grow=1 if size is None else 0)
