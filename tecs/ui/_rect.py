"""Rectangles of the window."""

from typing import NamedTuple

Point = tuple[float, float]
Size = tuple[int, int]


class Rect(NamedTuple):
    """A place in the window, in pixels from its top left."""

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        """The first column beyond it."""
        return self.x + self.width

    @property
    def bottom(self) -> int:
        """The first row below it."""
        return self.y + self.height

    @property
    def center(self) -> Point:
        """Its middle."""
        return self.x + self.width / 2, self.y + self.height / 2


EMPTY = Rect(0, 0, 0, 0)


def contains(rect: Rect, point: Point) -> bool:
    return rect.x <= point[0] < rect.right and rect.y <= point[1] < rect.bottom


def inset(rect: Rect, left: int, top: int, right: int, bottom: int) -> Rect:
    width, height = rect.width - left - right, rect.height - top - bottom
    return Rect(rect.x + left, rect.y + top, max(width, 0), max(height, 0))


def grown(rect: Rect, by: int) -> Rect:
    return inset(rect, -by, -by, -by, -by)


def overlap(a: Rect, b: Rect) -> Rect:
    x, y = max(a.x, b.x), max(a.y, b.y)
    return Rect(x, y, max(min(a.right, b.right) - x, 0), max(min(a.bottom, b.bottom) - y, 0))


def placed(size: Size, within: Rect, across: float = 0.5, down: float = 0.5) -> Rect:
    """Return a rectangle of this size, with those shares of the spare room before it."""
    width, height = size
    x = within.x + int((within.width - width) * across)
    return Rect(x, within.y + int((within.height - height) * down), width, height)
