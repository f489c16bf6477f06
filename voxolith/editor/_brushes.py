"""The tools that add, erase, paint and pick world voxels."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tecs.panda.plugins import Ray

from .. import Box
from ._context import Context
from ._placer import on_plane
from ._sketch import Sketch, box_edges, sphere_rings
from .session import Brush

Ints = NDArray[np.int64]

LARGEST = 64  # cells across
_LONGEST_SIDE = 1024  # of a rectangle; a drag towards the horizon has no end
_MOST_DABS = 64  # in one frame
_FIRST_COLOR = "#6a9f4b"
_INKS = {"Erase": (1.0, 0.15, 0.1, 1.0)}
_INK = (1.0, 1.0, 1.0, 1.0)


class Brushes:
    """Building and erasing keep to the plane of the face where the stroke began.

    Otherwise a held brush would climb its own voxels towards the camera, or dig a shaft.
    """

    def __init__(self, editor: Context, sketch: Sketch) -> None:
        self._editor, self._sketch = editor, sketch
        self.shape: Literal["box", "sphere", "rectangle"] = "box"
        self.size = 1
        self.value = 0  # in the palette; 0 until one is chosen
        self.cell: tuple[int, ...] | None = None  # under the pointer
        self._stroke: tuple[Ints, Ints] | None = None  # its first cell, and that face's normal
        self._last: Ints | None = None

    def grow(self, by: int) -> None:
        self.size = min(max(self.size + by, 1), LARGEST)

    def hide(self) -> None:
        self.cell = self._stroke = None
        self._sketch.erase("brush")

    def pick(self, ray: Ray, *, take: bool) -> bool:
        """Outline the voxel along a ray, and return whether its value was taken."""
        if (found := self._face("Pick", ray)) is None:
            self.hide()
            return False
        self._show("Pick", found[0], box_edges(found[0], found[0] + 1))
        if take:
            self.value = self._editor.session.pick_voxel(tuple(found[0].tolist()))
        return take

    def update(self, tool: str, ray: Ray, *, began: bool, held: bool, ended: bool) -> None:
        if began or not (held or ended):
            self._stroke = self._last = None
        if self._stroke is not None and tool != "Paint":
            cell = self._in_plane(tool, ray, *self._stroke)
        elif (found := self._face(tool, ray)) is not None:
            cell = found[0]
            if held:
                self._stroke = found
        else:
            cell = None
        if cell is None and (cell := self._last) is None:
            self.hide()
            return
        if self.shape == "rectangle" and tool != "Paint":
            box = self._rectangle(tool, cell)
            self._show(tool, cell, box_edges(box.lo, box.hi))
            if ended and self._stroke is not None:
                self._editor.change(tool, self._fill, tool, box)
        else:
            brush = Brush("sphere" if self.shape == "sphere" else "box", self.size)
            box = brush.box(tuple(cell.tolist()))
            rings = sphere_rings(np.add(box.lo, box.hi) / 2, self.size / 2)
            self._show(tool, cell, rings if brush.shape == "sphere" else box_edges(box.lo, box.hi))
            if held and not np.array_equal(cell, self._last):  # type: ignore[arg-type]
                self._editor.change(tool, self._dab, tool, cell, brush)
        if held:
            self._last = cell

    def _face(self, tool: str, ray: Ray) -> tuple[Ints, Ints] | None:
        """Return the cell that a tool would change, and the normal of the face that is hit."""
        if hit := self._editor.app.voxels.raycast(ray.origin, ray.direction, ray.far):
            normal = np.array(hit.normal, np.int64) if any(hit.normal) else np.array([0, 1, 0])
            return np.array(hit.cell) + normal * (tool == "Build"), normal
        if tool == "Build" and (point := on_plane(ray, 1, 0.0)) is not None:
            return np.floor(point).astype(np.int64), np.array([0, 1, 0])
        return None

    @staticmethod
    def _in_plane(tool: str, ray: Ray, first: Ints, normal: Ints) -> Ints | None:
        axis = int(np.abs(normal).argmax())
        point = on_plane(ray, axis, first[axis] + ((normal[axis] > 0) != (tool == "Build")))
        if point is None:
            return None
        cell: Ints = np.floor(point).astype(np.int64)
        cell[axis] = first[axis]
        return cell

    def _rectangle(self, tool: str, cell: Ints) -> Box:
        first, normal = self._stroke or (cell, np.zeros(3, np.int64))
        corner = first + np.clip(cell - first, -_LONGEST_SIDE, _LONGEST_SIDE)
        corner += normal * (self.size - 1) * (1 if tool == "Build" else -1)
        return Box(np.minimum(first, corner).tolist(), (np.maximum(first, corner) + 1).tolist())

    def _show(self, tool: str, cell: Ints, lines: NDArray[np.floating]) -> None:
        self.cell = tuple(cell.tolist())
        self._sketch.draw("brush", lines, _INKS.get(tool, _INK), on_top=True)

    def _color(self) -> int:
        if not 1 <= self.value <= len(self._editor.app.voxels.palette):
            self.value = self._editor.session.add_color(_FIRST_COLOR)
        return self.value

    def _fill(self, tool: str, box: Box) -> None:
        self._editor.session.fill_box(box, self._color() if tool == "Build" else 0)

    def _dab(self, tool: str, cell: Ints, brush: Brush) -> None:
        """Apply the brush from the last cell to this one, so that a quick stroke has no gaps."""
        session, start = self._editor.session, cell if self._last is None else self._last
        count = -(-int(np.abs(cell - start).max()) // max(self.size // 3, 1))
        path = np.linspace(start, cell, min(max(count, 1), _MOST_DABS) + 1)[1:]
        for at in map(tuple, path.round().astype(int).tolist()):
            if tool == "Erase":
                session.erase_voxels(at, brush)
            else:
                command = session.add_voxels if tool == "Build" else session.paint_voxels
                command(at, self._color(), brush)
