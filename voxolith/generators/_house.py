"""A half-timbered cottage, drawn 23 cells wide and scaled to other widths."""

import numpy as np

from ..model import Entity, Role, RoleMaterial
from ._canvas import Canvas, Mask, Span, shades
from ._checks import whole

_PAINTS = ("green", "blue", "red")
_ROLES = (
    *shades("stone", "#6f7077 #8b8b8e #a5a29d"),
    *shades("plaster", "#e6d7b8 #f2e7cf"),
    *shades("tile", "#9c3f2e #b5503a #c66745"),
    *shades("slate", "#3b5068 #4a6480 #5d7a96"),
    *shades("plank", "#8f5d34 #a67040"),
    Role("timber", "#553826"),
    Role("green", "#3f7d66"),
    Role("blue", "#3f6f9e"),
    Role("red", "#a8443c"),
    Role("leaf", "#4f9138"),
    Role("flower", "#ee7d94"),
    Role("iron", "#33343b", material=RoleMaterial(metallic=0.6, roughness=0.5)),
    Role("brass", "#e0b04a", material=RoleMaterial(metallic=1, roughness=0.35)),
    Role("glass", "#a5d5ea", material=RoleMaterial(opacity=0.45, roughness=0.1)),
    Role("lamp", "#ffcd70", material=RoleMaterial(emission=3)),
)


def house(seed: int = 0, *, width: int = 23) -> Entity:
    """A hollow cottage whose walls are `width` cells long in x (9 to 63, made odd by adding one).

    It has a closed door in the +Z and -Z walls, 0.4 of `width` tall, above a floor one cell thick.
    The seed picks the roof, the paint and the pattern of the stone.
    """
    width = whole("width", width, 9, 63)
    cottage = _Cottage(seed, width | 1)
    cottage.walls()
    cottage.roof()
    cottage.windows()
    cottage.doors()
    cottage.chimney()
    return cottage.canvas.entity("house", {"width": width})


class _Cottage:
    """Opposite walls mirror each other, so parts are placed by |x| and |z|."""

    def __init__(self, seed: int, width: int) -> None:
        self.scale = width / 23
        self.fine = width >= 19  # room for shutters, braces and window bars
        n = self.cells
        self.end, self.front, self.eaves = width // 2, n(8), n(12)
        self.door, self.lintel = round(2.1 * self.scale - 0.4), n(9) + 1
        self.canvas = c = Canvas("building.house", seed, self.end + n(3) + 1, n(30), _ROLES)
        self.x, self.z = np.abs(c.x), np.abs(c.z)
        self.roofing = "slate" if c.between(0, 1) < 0.4 else "tile"
        self.paint = _PAINTS[int(c.between(0, 2.999))]
        # The top of the main roof and of the gables over the doors.
        self.main = self.eaves + 2 + self.front - self.z
        self.porch = self.eaves + 2 + n(4.4) - self.x
        self.surface = np.maximum(self.main, np.where(self.x <= n(5), self.porch, 0))
        noise = c.patches(1)
        course = c.y // n(1.4)
        self.masonry = noise[(c.x + c.reach + course) // 3, course, (c.z + c.reach + course) // 3]

    def cells(self, length: float) -> int:
        return max(1, round(length * self.scale))

    def box(self, x: Span, y: Span, z: Span) -> Mask:
        """Select a box and its mirror images in x and z."""
        mask = self.canvas.box(x, y, z)
        mask |= mask[::-1]
        return mask | mask[:, :, ::-1]

    def walls(self) -> None:
        c, n, x, z = self.canvas, self.cells, self.x, self.z
        inside = (x <= self.end) & (z <= self.front) & (c.y < self.surface)
        ends, fronts = inside & (x == self.end), inside & (z == self.front)
        walls = ends | fronts
        c.shade(inside & (c.y == 0), "plank", c.z % 2, [1])
        c.shade(walls, "plaster", c.patches(n(5)) + c.y / self.eaves, [0.3])
        frame = (ends & fronts) | (walls & (c.y == self.eaves))
        if self.fine:
            above = c.y - self.eaves
            frame |= fronts & (x == 0) & (above > 0)
            frame |= ends & (above > 0) & ((z == n(3)) | (above == n(6)))
            frame |= walls & (c.y == n(3))
        c.paint(frame, "timber")
        c.shade(walls & (c.y < n(3)), "stone", self.masonry, [-0.4, 0.4])

    def roof(self) -> None:
        c, n = self.canvas, self.cells
        end, front = self.end + n(1.4), self.front + n(2)
        porch = (self.x <= n(5)) & (self.porch > self.main)
        roof = (self.x <= end) & (self.z <= front) & (c.y <= self.surface)
        roof &= c.y >= self.surface - 1
        light = c.patches(n(4)) * 0.7 + (self.surface % 2 - 0.5) * 0.5
        c.shade(roof, self.roofing, light, [-0.35, 0.35])
        verge = (self.x == end) | (porch & (self.z == front))
        c.paint(roof & verge & (c.y < self.surface), "timber")
        c.paint(roof & (self.z == 0), "timber")

    def windows(self) -> None:
        c, n = self.canvas, self.cells
        sill = n(3) + (2 if self.fine else 1)
        head = self.lintel - (2 if self.fine else 1)
        middle = (self.door + self.end + 2) // 2
        half = int(1.3 * self.scale)
        left, right, wide = middle - half, middle + half, n(2)
        front, end = self.front, self.end
        if self.fine:
            rows = (sill - 1, head + 1)
            c.paint(self.box((left - 1, right + 1), rows, front), self.paint)
            c.paint(self.box(end, rows, (0, wide + 1)), "timber")
            c.paint(self.box(end + 1, (sill, head), (wide + 1, wide + n(2))), self.paint)
            for tray in (
                self.box((left, right), sill - 2, front + 1),
                self.box(end + 1, sill - 2, (0, wide)),
            ):
                plants = np.roll(tray, 1, axis=1)
                c.paint(tray, "plank.0")
                c.paint(plants, "leaf")
                c.paint(plants & ((self.x + self.z) % 2 == 1), "flower")
            c.paint(self.box(end, (self.eaves + n(2), self.eaves + n(4)), (0, n(1))), "glass")
        c.paint(self.box((left, right), (sill, head), front), "glass")
        c.paint(self.box(end, (sill, head), (int(self.fine), wide)), "glass")

    def doors(self) -> None:
        c, n, door, front = self.canvas, self.cells, self.door, self.front
        c.paint(self.box((0, door + 1), (1, self.lintel), front), "timber")
        leaf = self.box((0, door), (1, self.lintel - 1), front)
        if self.fine:  # arched, and set back in its frame
            c.paint(self.box((0, door + 1), (1, self.lintel), front - 1), "timber")
            c.paint(leaf & ~self.box(door, self.lintel - 1, front), "air")
            leaf = self.box((0, door), (1, self.lintel - 1), front - 1)
        c.shade(leaf, "plank", c.x % 2, [1])
        if self.fine:
            c.paint(leaf & (c.x == door - 1) & (c.y == n(4.6)), "brass")
        c.shade(self.box((0, door + 1), 0, (front, front + n(1))), "stone", self.masonry, [-1, 0])
        lamp = self.lintel + 1
        c.paint(self.box(0, (lamp, lamp + n(2) - 1), front + 1), "lamp")
        if self.fine:
            c.paint(self.box(0, lamp + n(2), (front + 1, front + 2)), "iron")
        hanging = c.box(0, (self.eaves, self.eaves + self.front), 0)
        c.paint(hanging, "iron")
        c.paint(hanging & (c.y == self.eaves), "lamp")

    def chimney(self) -> None:
        c, n = self.canvas, self.cells
        x = (self.end - n(4)) * (1 if c.between(0, 1) < 0.5 else -1)
        z, half = -n(3), int(1.3 * self.scale)
        top = self.eaves + self.front + 2 + n(3)
        stack = c.box((x - half, x + half), (1, top), (z - half, z + half))
        c.shade(stack, "stone", self.masonry, [-0.4, 0.4])
        if self.fine:
            c.paint(stack & (c.y == top - 1), "stone.0")
            c.paint(stack & (c.y == top), "air")
            c.paint(c.box(x, (top, top + n(1)), z), "tile.1")
