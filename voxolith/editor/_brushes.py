"""The tools that add, erase, paint, fill and pick world voxels."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs.panda.plugins import Ray

from .. import Box, Entity
from ._context import Context
from ._ghost import Ghost, ghost_model
from ._placer import on_plane
from ._sketch import Sketch, box_edges, sphere_rings
from .session import Brush, line_cells, other_half

Ints = NDArray[np.int64]

Shape = Literal["box", "sphere", "rectangle", "line"]

SHAPES: tuple[Shape, ...] = ("box", "sphere", "rectangle", "line")
AIMED = ("facing", "axis", "half", "hinge", "flooded")  # the keys of a state that a view can set
LARGEST = 64  # cells across
_LONGEST_SIDE = 1024  # of a rectangle; a drag towards the horizon has no end
_MOST_DABS = 64  # in one frame
FIRST_COLOR = "#6a9f4b"
_INKS = {"Erase": (1.0, 0.15, 0.1, 1.0)}
_INK = (1.0, 1.0, 1.0, 1.0)


def face_at(
    editor: Context, ray: Ray, *, in_front: bool, floor: bool = False
) -> tuple[Ints, Ints] | None:
    """Return the cell that a ray hits, or the one before it, and the normal of that face.

    With `floor`, a ray that hits nothing gives a cell on y = 0.
    """
    if hit := editor.app.voxels.raycast(ray.origin, ray.direction, ray.far):
        normal = np.array(hit.normal, np.int64) if any(hit.normal) else np.array([0, 1, 0])
        cell = np.array(hit.cell)
        return (cell + normal if in_front else cell), normal
    if floor and (point := on_plane(ray, 1, 0.0)) is not None:
        return np.floor(point).astype(np.int64), np.array([0, 1, 0])
    return None


class _Floor(NamedTuple):
    """A ray's hit on the plane y = 0."""

    position: Any
    normal: tuple[int, int, int] = (0, 1, 0)


class Brushes:
    """Building and erasing keep to the plane of the face where the stroke began.

    Otherwise a held brush would climb its own voxels towards the camera, or dig a shaft.
    """

    def __init__(self, editor: Context, sketch: Sketch) -> None:
        self._editor, self._sketch = editor, sketch
        self.shape: Shape = "box"
        self.size = 1
        self.value = 0  # in the palette; 0 until one is chosen
        self.fixed: dict[str, Any] = {}  # the keys of a block's state that the view does not set
        self.cell: tuple[int, ...] | None = None  # under the pointer
        self._stroke: tuple[Ints, Ints] | None = None  # its first cell, and that face's normal
        self._last: Ints | None = None
        self._aimed: int | None = None  # the block's state for this stroke
        self._ghost = Ghost(editor)
        self._preview: tuple[object, Entity, int] | None = None  # a role, its model and its base

    def grow(self, by: int) -> None:
        self.size = min(max(self.size + by, 1), LARGEST)

    def hide(self) -> None:
        self.cell = self._stroke = self._aimed = None
        self._sketch.erase("brush")
        self._ghost.hide()

    def pick(self, ray: Ray, *, take: bool) -> bool:
        """Outline the voxel along a ray, and return whether its value was taken."""
        if (found := self._face("Pick", ray)) is None:
            self.hide()
            return False
        self._show("Pick", found[0], box_edges(found[0], found[0] + 1))
        if take:
            self.value = self._editor.session.pick_voxel(tuple(found[0].tolist()))
            self.fixed = {}
        return take

    def flood(self, ray: Ray, *, clicked: bool) -> None:
        """Fill what is joined to the voxel along a ray, or with Ctrl to the air before it."""
        editor, session = self._editor, self._editor.session
        if (found := face_at(editor, ray, in_front=editor.gui.io.key_ctrl)) is None:
            self.hide()
            return
        cell = found[0]
        self._show("Fill", cell, box_edges(cell, cell + 1))
        if clicked:
            self._aim(ray)
            editor.later(lambda: self._flood(cell.tolist(), session.region))

    def _flood(self, cell: list[int], limit: Box | None) -> None:
        with self._editor.session.step("Flood fill"):
            self._editor.session.flood_fill(cell, self._value("Fill"), limit)

    def update(self, tool: str, ray: Ray, *, began: bool, held: bool, ended: bool) -> None:
        if began or not (held or ended):
            self._stroke = self._last = None
            self._aim(ray)
        follows_surface = self.shape == "line" or (tool == "Paint" and self.shape != "rectangle")
        found = self._face(tool, ray) if follows_surface or self._stroke is None else None
        if found is not None:
            cell: Ints | None = found[0]
            if held and self._stroke is None:
                self._stroke = found
        elif self._stroke is not None and (tool != "Paint" or not follows_surface):
            cell = self._in_plane(tool, ray, *self._stroke)
        else:
            cell = None
        if cell is None and (cell := self._last) is None:
            self.hide()
            return
        self._show_block(tool, cell)
        if self.shape == "rectangle":
            box = self._rectangle(tool, cell)
            self._show(tool, cell, box_edges(box.lo, box.hi))
            if ended and self._stroke is not None:
                self._editor.change(tool, self._fill, tool, box)
        elif self.shape == "line":
            self._line(tool, cell, done=ended and self._stroke is not None)
        else:
            brush = Brush(self.shape, self.size)
            self._show(tool, cell, _outline(brush, cell))
            if held and not np.array_equal(cell, self._last):  # type: ignore[arg-type]
                self._editor.change(tool, self._dab, tool, cell, brush)
        if held:
            self._last = cell

    def _face(self, tool: str, ray: Ray) -> tuple[Ints, Ints] | None:
        """Return the cell that a tool would change, and the normal of the face that is hit."""
        return face_at(self._editor, ray, in_front=tool == "Build", floor=tool == "Build")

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

    def _line(self, tool: str, cell: Ints, *, done: bool) -> None:
        first = cell if self._stroke is None else self._stroke[0]
        last = first + np.clip(cell - first, -_LONGEST_SIDE, _LONGEST_SIDE)
        brush = Brush("sphere" if self.size > 2 else "box", self.size)
        if self.size == 1:
            cells = line_cells(first.tolist(), last.tolist())
            lines = box_edges(cells, cells + 1)
        else:
            spine = np.array([[first, last]]) + 0.5
            lines = np.concatenate([_outline(brush, first), _outline(brush, last), spine])
        self._show(tool, cell, lines)
        if done:
            self._editor.change("Line", self._draw_line, tool, first.tolist(), last.tolist(), brush)

    def _show(self, tool: str, cell: Ints, lines: NDArray[np.floating]) -> None:
        self.cell, images = tuple(cell.tolist()), []
        for mirror in self._editor.session.symmetry.mirrors()[: 1 if tool == "Pick" else None]:
            image = np.array(lines, float)
            for axis, twice in ((0, mirror.x), (2, mirror.z)):
                if twice is not None:
                    image[..., axis] = twice - image[..., axis]
            images.append(image)
        self._sketch.draw("brush", np.concatenate(images), _INKS.get(tool, _INK), on_top=True)

    def _aim(self, ray: Ray) -> None:
        """Choose the state of the brush's block that suits the view, if it has a block."""
        voxels, self._aimed = self._editor.app.voxels, None
        if not voxels.palette.has_blocks or (block := voxels.blocks.get(self.value)) is None:
            return
        hit = voxels.raycast(ray.origin, ray.direction, ray.far) or _Floor(on_plane(ray, 1, 0.0))
        value: Any = int(self.value)
        aimed = voxels.blocks.state_to_place(value, hit, ray.direction, ray.origin)
        fixed = {key: it for key, it in self.fixed.items() if it in block.states.get(key, ())}
        self._aimed = voxels.blocks.with_state(aimed, **fixed)

    def _show_block(self, tool: str, cell: Ints) -> None:
        if tool != "Build" or self._aimed is None or self._stroke is not None or self.size > 1:
            self._ghost.hide()
            return
        palette = self._editor.app.voxels.palette
        role = palette[self._aimed]
        if self._preview is None or self._preview[0] is not role:
            half = other_half(palette, self._aimed)
            values, rise = half.column(self._aimed) if half else ([self._aimed], 0)
            roles = [palette[value] for value in values]
            model = ghost_model(np.arange(1, len(roles) + 1).reshape(1, -1, 1), roles)
            self._preview = role, model, rise
        _, model, rise = self._preview
        self._ghost.show_cells(model, np.add(cell, (0, rise, 0)).tolist())

    def color(self) -> int:
        """Return the brush's value. If it has none, a first color is added."""
        if not 1 <= self.value <= len(self._editor.app.voxels.palette):
            self.value = self._editor.session.add_color(FIRST_COLOR)
        return self.value

    def _value(self, tool: str) -> int:
        return 0 if tool == "Erase" else self._aimed or self.color()

    def _fill(self, tool: str, box: Box) -> None:
        self._editor.session.fill_box(box, self._value(tool), paint=tool == "Paint")

    def _draw_line(self, tool: str, first: list[int], last: list[int], brush: Brush) -> None:
        self._editor.session.draw_line(first, last, self._value(tool), brush, paint=tool == "Paint")

    def _dab(self, tool: str, cell: Ints, brush: Brush) -> None:
        """Apply the brush from the last cell to this one, so that a quick stroke has no gaps."""
        session, start = self._editor.session, cell if self._last is None else self._last
        count = -(-int(np.abs(cell - start).max()) // max(self.size // 3, 1))
        path = np.linspace(start, cell, min(max(count, 1), _MOST_DABS) + 1)[1:]
        value, palette = self._value(tool), self._editor.app.voxels.palette
        for at in map(tuple, path.round().astype(int).tolist()):
            if tool == "Erase":
                session.erase_voxels(at, brush)
            elif other_half(palette, value) is None:
                command = session.add_voxels if tool == "Build" else session.paint_voxels
                command(at, value, brush)
            elif palette.solid[session.pick_voxel(at)] == (tool == "Paint"):
                session.place_block(at, value)


def _outline(brush: Brush, cell: Ints) -> NDArray[np.floating]:
    box = brush.box(tuple(cell.tolist()))
    if brush.shape == "sphere":
        return sphere_rings(np.add(box.lo, box.hi) / 2, brush.size / 2)
    return box_edges(box.lo, box.hi)
