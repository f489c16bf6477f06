"""Brushes and the palette."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass

from ...model import Role
from ...scene.editing import hex_color
from ...world import Box
from ._history import History

_LARGEST = 256


@dataclass(frozen=True)
class Brush:
    """A "box" or a "sphere" around a cell, `size` cells across."""

    shape: str = "box"
    size: int = 1

    def __post_init__(self) -> None:
        if self.shape not in ("box", "sphere") or not 1 <= operator.index(self.size) <= _LARGEST:
            raise ValueError(f"A brush is a box or a sphere of 1 to {_LARGEST} cells, not {self}")

    def box(self, cell: Iterable[int]) -> Box:
        lo = [part - (self.size - 1) // 2 for part in cell]
        return Box(lo, [part + self.size for part in lo])


_ONE_CELL = Brush()


class Voxels:
    def __init__(self, history: History) -> None:
        self._history = history
        self._loose: tuple[object, list[str]] = (None, [])

    @property
    def instance_colors(self) -> dict[str, str]:
        """The colours that only instances have, each with what it is now shown as."""
        colors = self._history.stage.layers.colors
        if self._loose[0] != (key := (self._history.list_revision, len(colors.originals))):
            held = {hex_color(role.color) for role in colors.originals}
            self._loose = key, [c for c in self._history.stage.instance_colors() if c not in held]
        recolor = self._history.stage.settings.get("recolor", {})
        return {color: recolor.get(color, color) for color in self._loose[1]}

    def _brush(self, label: str, box: Box, value: int, only: str = "", shape: str = "box") -> None:
        self._history.refuse_in_play()
        value = operator.index(value)
        edits = self._history.stage.layers.brushed(box, value, only=only, ball=shape == "sphere")
        self._history.change(label, {("chunk", key): record for key, record in edits.items()})

    def add_voxels(self, cell: Iterable[int], value: int, brush: Brush = _ONE_CELL) -> None:
        """Fill the air and liquid under a brush."""
        self._brush("Add voxels", brush.box(cell), value, "open", brush.shape)

    def erase_voxels(self, cell: Iterable[int], brush: Brush = _ONE_CELL) -> None:
        self._brush("Erase voxels", brush.box(cell), 0, "", brush.shape)

    def paint_voxels(self, cell: Iterable[int], value: int, brush: Brush = _ONE_CELL) -> None:
        """Give a value to the cells under a brush that are not air."""
        self._brush("Paint voxels", brush.box(cell), value, "filled", brush.shape)

    def fill_box(self, box: Box, value: int) -> None:
        self._brush("Fill" if value else "Erase voxels", box, value)

    def pick_voxel(self, cell: Iterable[int]) -> int:
        return self._history.stage.layers.voxels.get(*cell)

    def add_color(self, color: str | Iterable[float]) -> int:
        """Return a palette value that shows an sRGB colour."""
        wanted, recolor = hex_color(color), self._history.stage.settings.get("recolor", {})
        name = wanted
        while recolor.get(name, wanted) != wanted:  # that colour is now shown as another
            name = f"#{(int(name[1:], 16) + 1) % 2**24:06x}"
        with self._history.step("Add colour"):
            value = self._history.stage.layers.colors.value_of(Role(name, name))
            self.set_color(value, wanted)
        self._history.changed()
        return value

    def set_color(self, value: int, color: str | Iterable[float]) -> None:
        """Recolour a value, and all else in the scene that began with the same colour."""
        colors = self._history.stage.layers.colors
        colors.catch_up()
        if not 1 <= value <= len(colors.originals):
            raise ValueError(f"The palette has no value {value}")
        self.recolor(colors.originals[value - 1].color, color)

    def recolor(self, original: str | Iterable[float], color: str | Iterable[float]) -> None:
        """Show every voxel that began with one colour, in the world or an instance, as another."""
        old, new, held = (
            hex_color(original),
            hex_color(color),
            self._history.now(("table", "recolor")),
        )
        table = {**(held or {}), old: new}
        if old == new:
            del table[old]
        if table != (held or {}):
            self._history.change("Recolour", {("table", "recolor"): table or None})
