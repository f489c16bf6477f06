"""The tool that selects a box of cells, resizes and moves it, and pastes copies."""

from typing import Literal, NamedTuple

import numpy as np
from imgui_bundle import imgui

from tecs.panda.plugins import Floats, Ray

from ..model import MAX_ROLES, Entity, oriented_size
from ..scene.cells import MIRROR_X, MIRROR_Z, box_around, combined
from ..world import Box, Cell
from ._brushes import Brushes, Ints, face_at
from ._context import Context
from ._ghost import Ghost, ghost_model
from ._placer import on_plane
from ._sketch import Sketch, box_edges

_INK, _FAINT = (0.1, 0.85, 1.0, 1.0), (0.1, 0.85, 1.0, 0.35)
_PREVIEW = (1.0, 1.0, 1.0, 1.0)
_HANDLE_INKS = (0xFF5050F0, 0xFF60D860, 0xFFFF9050)  # of x, y and z, as ABGR
_HANDLE, _GRIP = 6, 11  # pixels from a handle's middle: as drawn, and as felt
_LONGEST = 1024  # of a dragged side; a drag towards the horizon has no end
_HEADROOM = 96  # cells that are searched for what stands on the ground
_MOST_SEARCHED, _LARGEST_GHOST = 2**24, 2**21  # cells


class _Drag(NamedTuple):
    """From a handle, along `axis`; or else from `point`, in the level plane."""

    start: Box
    point: Floats
    moves: bool
    axis: int | None = None
    high: bool = False


class RegionTool:
    """`waiting` says what the next click does, if it does not select."""

    def __init__(self, editor: Context, sketch: Sketch, brushes: Brushes) -> None:
        self._editor, self._sketch, self._brushes = editor, sketch, brushes
        self.moves = False  # whether the handles move the cells, and not the box's sides
        self.takes_all_above, self.pastes_air = True, False
        self.waiting: Literal["paste", "replace"] | None = None
        self.was_copied_last = False  # or else items were, and any other tool pastes those
        self._orientation = 0  # of what is pasted
        self._first: tuple[Ints, Ints] | None = None  # the cell and face where a selection began
        self._drag: _Drag | None = None
        self._hovered: int | None = None
        self._ghost = Ghost(editor)
        self._preview: tuple[object, Entity | None] = (None, None)
        self._drawn: object = None

    def hide(self) -> None:
        self._first = self._drag = self._hovered = None
        self._ghost.hide()
        self._sketch.erase("pasting")

    def start_pasting(self) -> None:
        self.waiting, self._orientation = "paste", 0

    def turn(self) -> None:
        if self.waiting == "paste":
            self._orientation = combined(self._orientation, 1)
        else:
            self._editor.session.turn_region()

    def mirror(self, axis: str) -> None:
        if self.waiting == "paste":
            self._orientation = combined(self._orientation, MIRROR_X if axis == "x" else MIRROR_Z)
        else:
            self._editor.session.mirror_region(axis)

    def let_go(self) -> None:
        """Stop waiting for a click, or else drop the selection."""
        if self.waiting is None:
            self._editor.session.select_region(None)
        self.waiting = None
        self.hide()

    def update(self, ray: Ray, *, began: bool, held: bool, ended: bool) -> None:
        if began or not (held or ended):
            self._first = self._drag = None
        if self.waiting == "paste":
            self._paste(ray, clicked=ended)
        elif self.waiting == "replace":
            self._replace(ray, clicked=ended)
        elif self._drag is not None:
            self._pull(ray, self._drag)
        elif self._first is not None:
            self._stretch(ray, *self._first, done=ended)
        else:
            self._hovered = self._handle_under_pointer()
            if began:
                self._take_hold(ray)

    def _take_hold(self, ray: Ray) -> None:
        region, moves = self._editor.session.region, self._is_moving()
        found = face_at(self._editor, ray, in_front=False, floor=True)
        if region is not None and self._hovered is not None:
            axis, high = divmod(self._hovered, 2)
            point = _handles(region)[self._hovered]
            point[axis] += _along(ray, point, axis)
            self._drag = _Drag(region, point, moves, axis, bool(high))
        elif region is not None and moves and found and found[0] in region:
            if (grip := on_plane(ray, 1, found[0][1] + 0.5)) is not None:
                self._drag = _Drag(region, grip, True)
        elif found is not None:
            self._first, self.moves = found, False
            self._stretch(ray, *found, done=False)

    def _is_moving(self) -> bool:
        return self.moves != self._editor.gui.io.key_ctrl

    def _stretch(self, ray: Ray, first: Ints, normal: Ints, *, done: bool) -> None:
        editor = self._editor
        if found := face_at(editor, ray, in_front=False):
            last = found[0]
        elif (point := on_plane(ray, 1, first[1] + 0.5)) is not None:
            last = np.floor(point).astype(np.int64)
        else:
            return
        last = first + np.clip(last - first, -_LONGEST, _LONGEST)
        box = Box(np.minimum(first, last), np.maximum(first, last) + 1)
        if done and self.takes_all_above and normal[1] > 0 and box.volume > 1:
            box = self._with_all_above(box)
        editor.attempt(editor.session.select_region, box)

    def _with_all_above(self, box: Box) -> Box:
        """Return the box from above a box's lowest layer to the top of what stands there."""
        above = Box(np.add(box.lo, (0, 1, 0)), np.add(box.hi, (0, _HEADROOM, 0)))
        if above.volume > _MOST_SEARCHED:
            return box
        filled = self._editor.app.voxels.read(above) != 0
        gaps = np.flatnonzero(~filled.any(axis=(0, 2))[box.size[1] - 1 :])
        if len(gaps):  # what lies beyond an empty layer is a ceiling, or hovers
            filled = filled[:, : box.size[1] - 1 + gaps[0]]
        standing = box_around(filled, above.lo)
        return Box(above.lo, (box.hi[0], standing.hi[1], box.hi[2])) if standing else box

    def _pull(self, ray: Ray, drag: _Drag) -> None:
        editor, session, offset = self._editor, self._editor.session, np.zeros(3)
        if drag.axis is not None:
            offset[drag.axis] = _along(ray, drag.point, drag.axis)
        elif (point := on_plane(ray, 1, drag.point[1])) is not None:
            offset = point - drag.point
        cells = np.clip(offset, -_LONGEST, _LONGEST).round().astype(np.int64)
        lo, hi = np.array(drag.start.lo), np.array(drag.start.hi)
        if not drag.moves:
            if drag.high:
                hi = np.maximum(hi + cells, lo + 1)
            else:
                lo = np.minimum(lo + cells, hi - 1)
            editor.attempt(session.select_region, Box(lo, hi))
        elif session.region and (step := lo + cells - session.region.lo).any():
            editor.change("Move the region", session.move_region, step.tolist())

    def _paste(self, ray: Ray, *, clicked: bool) -> None:
        editor, clip = self._editor, self._editor.session.copied_region
        if clip is None or (found := face_at(editor, ray, in_front=True, floor=True)) is None:
            self.hide()
            return
        (cell, normal), size = found, np.array(oriented_size(clip.size, self._orientation))
        # It stands on the pointer's cell, clear of the face.
        back = np.where(normal > 0, 0, np.where(normal < 0, size - 1, size // 2 * (1, 0, 1)))
        corner: Cell = tuple((cell - back).tolist())
        self._sketch.draw("pasting", box_edges(corner, corner + size), _PREVIEW)
        if self._preview[0] is not clip:
            fits = len(clip.paints) <= MAX_ROLES and clip.cells.size <= _LARGEST_GHOST
            roles = [paint.role for paint in clip.paints]
            self._preview = clip, ghost_model(clip.cells, roles) if fits and roles else None
        if self._preview[1] is not None:
            self._ghost.show_cells(self._preview[1], corner, self._orientation)
        if clicked:
            editor.attempt(
                editor.session.paste_region, corner, self._orientation, air=self.pastes_air
            )
            self.waiting, self.moves = None, True
            self.hide()

    def _replace(self, ray: Ray, *, clicked: bool) -> None:
        editor, session = self._editor, self._editor.session
        if (found := face_at(editor, ray, in_front=False)) is None:
            self.hide()
            return
        self._sketch.draw("pasting", box_edges(found[0], found[0] + 1), _PREVIEW, on_top=True)
        if clicked:
            old = session.pick_voxel(found[0].tolist())
            editor.change("Replace", lambda: session.replace_in_region(old, self._brushes.color()))
            self.waiting = None
            self.hide()

    def _handle_under_pointer(self) -> int | None:
        if (region := self._editor.session.region) is None:
            return None
        pixels = self._editor.navigator.view.project(_handles(region))
        gaps = np.linalg.norm(pixels - tuple(self._editor.gui.io.mouse_pos), axis=1)
        return int(np.nanargmin(gaps)) if (gaps < _GRIP).any() else None

    def draw(self, tool: str) -> None:
        """Outline the region for the tools that heed it, and give it handles for this one."""
        editor = self._editor
        region = editor.session.region if tool in ("Region", "Fill") else None
        if tool != "Region":
            self.waiting = None
        if region != self._drawn:
            self._drawn, edges = region, box_edges(region.lo, region.hi) if region else ()
            self._sketch.draw("region", edges, _INK, width=2.5)
            self._sketch.draw("hidden region", edges, _FAINT, width=1, on_top=True)
        if region is None or tool != "Region" or self.waiting or self._first is not None:
            return
        canvas = imgui.get_background_draw_list()
        for index, (x, y) in enumerate(editor.navigator.view.project(_handles(region)).tolist()):
            if np.isnan(x):
                continue
            size = _HANDLE + 2 if index == self._hovered else _HANDLE
            for reach, ink in ((size + 1.5, 0xFF101010), (size, _HANDLE_INKS[index // 2])):
                if self._is_moving():
                    canvas.add_ngon_filled((x, y), reach * 1.45, ink, 4)
                else:
                    canvas.add_rect_filled((x - reach, y - reach), (x + reach, y + reach), ink)
            name = f"Region/{'-+'[index % 2]}{'xyz'[index // 2]}"
            editor.ui.places[name] = (x - size, y - size, x + size, y + size)


def _handles(box: Box) -> Floats:
    """Return the middles of a box's sides: -x, +x, -y, +y, -z and +z."""
    points = np.tile(np.add(box.lo, box.hi) / 2, (6, 1))
    for axis in range(3):
        points[2 * axis : 2 * axis + 2, axis] = box.lo[axis], box.hi[axis]
    return points


def _along(ray: Ray, point: Floats, axis: int) -> float:
    """Return how far along an axis from a point the ray passes nearest."""
    gap, slope = ray.origin - point, ray.direction[axis]
    across = ray.direction @ ray.direction - slope * slope
    if across <= 1e-4:  # it runs along the axis
        return 0.0
    return float(gap[axis] - slope * (gap @ ray.direction - gap[axis] * slope) / across)
