"""Brushes and the palette."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model import Role
from ...scene.cells import CellEdit, Cells, Mask, check_size, within
from ...scene.editing import hex_color
from ...world import Box, as_cell, chunks_in
from ._cells import CellEditor, array_edit
from ._doors import door_repair, other_half
from ._flood import flooded
from ._history import History

_LARGEST = 256
LONGEST_LINE = 1024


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
    def __init__(self, history: History, cells: CellEditor) -> None:
        self._history, self._cells = history, cells
        self._loose: tuple[object, list[str]] = (None, [])

    @property
    def instance_colors(self) -> dict[str, str]:
        """The colours that only instances have, each with what it is now shown as."""
        colors = self._history.scene.layers.colors
        if self._loose[0] != (key := (self._history.list_revision, len(colors.originals))):
            held = {hex_color(role.color) for role in colors.originals}
            self._loose = key, [c for c in self._history.scene.instance_colors() if c not in held]
        recolor = self._history.scene.settings.get("recolor", {})
        return {color: recolor.get(color, color) for color in self._loose[1]}

    def _brush(self, label: str, box: Box, value: int, only: str = "", shape: str = "box") -> None:
        """Set a box, or the ball in it. `only` may be its "open" or its "filled" cells."""
        value, solid = self._cells.checked(value), self._cells.layers.colors.palette.solid

        def choose(part: Box, shown: Cells) -> tuple[Mask, int]:
            mask = _ball(part, box) if shape == "sphere" else np.ones(part.size, bool)
            if only:
                mask &= shown != 0 if only == "filled" else ~solid[shown]
            return mask, value

        self._apply(label, self._cells.images(CellEdit(box, choose)), value)

    def _apply(self, label: str, edits: Iterable[CellEdit], value: int) -> None:
        layers = self._cells.layers
        is_door = other_half(layers.colors.palette, value) is not None
        with self._history.step(label):
            for edit in edits:
                changed = self._cells.apply(label, edit)
                if changed and (mended := door_repair(layers, edit, building=is_door)):
                    self._cells.apply(label, mended)

    def add_voxels(self, cell: Iterable[int], value: int, brush: Brush = _ONE_CELL) -> None:
        """Fill the air and liquid under a brush."""
        self._brush("Add voxels", brush.box(cell), value, "open", brush.shape)

    def erase_voxels(self, cell: Iterable[int], brush: Brush = _ONE_CELL) -> None:
        self._brush("Erase voxels", brush.box(cell), 0, "", brush.shape)

    def paint_voxels(self, cell: Iterable[int], value: int, brush: Brush = _ONE_CELL) -> None:
        """Give a value to the cells under a brush that are not air."""
        self._brush("Paint voxels", brush.box(cell), value, "filled", brush.shape)

    def fill_box(self, box: Box, value: int, *, paint: bool = False) -> None:
        """Set every cell of a box, or with `paint` those that are not air."""
        check_size(box)
        self._brush("Fill" if value else "Erase voxels", box, value, "filled" if paint else "")

    def draw_line(
        self,
        start: Iterable[int],
        end: Iterable[int],
        value: int,
        brush: Brush = _ONE_CELL,
        *,
        paint: bool = False,
    ) -> None:
        """Take a brush along a straight line. It builds, erases with a value of 0, or paints."""
        value, solid = self._cells.checked(value), self._cells.layers.colors.palette.solid
        corners = line_cells(start, end) + brush.box((0, 0, 0)).lo
        box, tip = Box(corners.min(axis=0), corners.max(axis=0) + brush.size), brush.box((0, 0, 0))
        shape = _ball(tip, tip) if brush.shape == "sphere" else np.ones(tip.size, bool)

        def choose(part: Box, shown: Cells) -> tuple[Mask, int]:
            mask = np.zeros(part.size, bool)
            near = ((corners < part.hi) & (corners + brush.size > part.lo)).all(axis=1)
            for corner in corners[near]:
                dab = Box(corner, corner + brush.size)
                both = dab.intersection(part)
                assert both is not None
                mask[within(both, part)] |= shape[within(both, dab)]
            return mask & (shown != 0 if paint or not value else ~solid[shown]), value

        keys = {key for corner in corners for key in chunks_in(Box(corner, corner + brush.size))}
        self._apply("Line", self._cells.images(CellEdit(box, choose, chunks=keys)), value)

    def flood_fill(self, cell: Iterable[int], value: int, limit: Box | None = None) -> None:
        """Set the cells that have the value of `cell`, and are joined to it by their faces.

        Air is filled no higher than `cell`, as water would fill it. The fill stops at the sides of
        `limit`. Without one, a fill that runs on for 128 cells raises ValueError.
        """
        value, layers, edits = self._cells.checked(value), self._cells.layers, []
        self._history.refuse_in_play()
        old = self.pick_voxel(cell := as_cell(cell, "cell"))
        for mirror in self._cells.symmetry.mirrors()[::-1]:
            if self.pick_voxel(start := mirror.cell(cell)) == old:
                box, mask = flooded(layers, start, limit and mirror.box(limit))
                edits.append(
                    array_edit(box, mask, layers.colors.oriented(value, mirror.orientation))
                )
        self._apply("Flood fill", edits, value)

    def has_edits(self, id: int) -> bool:
        """Return whether an item's model has been changed by hand."""
        entry = self._history.scene.entries[id]
        return entry.patch is not None or entry.get("edits") is not None

    def discard_edits(self, *ids: int) -> None:
        """Give items their models as the files have them."""
        entries = {id: self._history.scene.entries[id] for id in ids if self.has_edits(id)}
        plain = {
            ("item", id): replace(e.changed(edits=None), patch=None) for id, e in entries.items()
        }
        self._history.change("Discard hand edits", plain, check=False)

    def pick_voxel(self, cell: Iterable[int]) -> int:
        """Return the value that a cell shows, which is 0 for air."""
        layers = self._cells.layers
        if layers.voxels.pager and not self._history.playing:  # it may not be streamed in
            return layers.value_at(as_cell(cell, "cell"))
        return layers.voxels.get(*cell)

    def add_color(self, color: str | Iterable[float]) -> int:
        """Return a palette value that shows an sRGB colour."""
        wanted, recolor = hex_color(color), self._history.scene.settings.get("recolor", {})
        name = wanted
        while recolor.get(name, wanted) != wanted:  # that colour is now shown as another
            name = f"#{(int(name[1:], 16) + 1) % 2**24:06x}"
        with self._history.step("Add colour"):
            value = self._history.scene.layers.colors.value_of(Role(name, name))
            self.set_color(value, wanted)
        self._history.changed()
        return value

    def set_color(self, value: int, color: str | Iterable[float]) -> None:
        """Recolour a value, and all else in the scene that began with the same colour."""
        role = self._history.scene.layers.colors.role_of(value)
        if role.block is not None:
            raise ValueError(f"{role.block.name} is a block, whose colour is for its game to set")
        self.recolor(role.color, color)

    def recolor(self, original: str | Iterable[float], color: str | Iterable[float]) -> None:
        """Show every voxel that began with one colour, in the world or an instance, as another."""
        old, new = hex_color(original), hex_color(color)
        held = self._history.now(("table", "recolor"))
        table = {**(held or {}), old: new}
        if old == new:
            del table[old]
        if table != (held or {}):
            self._history.change("Recolour", {("table", "recolor"): table or None})

    def set_material(self, value: int, /, **fields: Any) -> None:
        """Set fields of `RoleMaterial` for all that began with a value's color. None resets one."""
        role = self._history.scene.layers.colors.role_of(value)
        if role.block is not None:
            raise ValueError(f"{role.block.name} is a block, whose material is for its game to set")
        held, color = self._history.now(("table", "materials")) or {}, hex_color(role.color)
        material = self._history.scene.checked("material", {**held.get(color, {}), **fields})
        table = {name: part for name, part in {**held, color: material}.items() if part}
        self._history.change("Set material", {("table", "materials"): table or None})


def line_cells(start: Iterable[int], end: Iterable[int]) -> NDArray[np.int64]:
    """Return the (n, 3) cells of a straight line, one for each step along its longest axis."""
    first = np.array(as_cell(start, "start"))
    way = np.subtract(as_cell(end, "end"), first)
    if (length := int(abs(way).max())) > LONGEST_LINE:
        raise ValueError(f"A line is {LONGEST_LINE:,} cells long at most, not {length:,}")
    cells: NDArray[np.int64] = first + np.rint(np.linspace(0, way, length + 1)).astype(np.int64)
    return cells


def _ball(part: Box, box: Box) -> Mask:
    """Return which cells of a part of a cube lie in the ball that fills it."""
    # Each cell's middle, from -1 to 1 across the box.
    x, y, z = np.ix_(*[
        (np.arange(start - lo, end - lo) + 0.5) * 2 / size - 1
        for start, end, lo, size in zip(part.lo, part.hi, box.lo, box.size, strict=True)
    ])  # fmt: skip
    inside: Mask = x * x + y * y + z * z <= 1 - 1 / (2 * box.size[0])
    return inside
