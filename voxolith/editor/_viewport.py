"""What the mouse does in the scene: it moves the camera, selects, or works the present tool."""

from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from tecs.panda.plugins import Floats, Ray

from ._context import Context
from ._gizmo import Gizmo
from ._overlays import Overlays
from ._placer import Placer, on_plane
from ._selector import Selector
from ._voxel_tools import TAKE_VALUE, VoxelTools

_LEFT, _RIGHT, _MIDDLE = range(3)
_SLOP = 4  # pixels that a click may wander
_UP = np.array([0.0, 1.0, 0.0])
_K = imgui.Key
_FLIGHT = ((_K.d, _K.a), (_K.e, _K.q), (_K.s, _K.w))  # along the camera's axes
_H = imgui.HoveredFlags_
_ANY_WINDOW = _H.any_window | _H.allow_when_blocked_by_active_item | _H.allow_when_blocked_by_popup
_EMPTY_LOT = np.array([(-40.0, 0.0, -40.0), (40.0, 36.0, 40.0)])  # what an empty scene frames
HINTS = {
    "Select": "Click, or drag a box. Ctrl adds. Click a group again to go into it.",
    "Move": "Click to select, drag an arrow to move. Ctrl+drag selects with a box.",
    "Rotate": "Click to select, drag a ring to turn.",
    "Scale": "Click to select, drag a handle to scale. Only instances scale: K makes a stamp one.",
    "Place": "Choose a model under Assets, then click to place it. O turns it, M mirrors it.",
    "Build": "Click or drag to add voxels. [ and ] size the brush.",
    "Erase": "Click or drag to remove voxels. [ and ] size the brush.",
    "Paint": "Click or drag to recolour voxels. [ and ] size the brush.",
    "Pick": "Click a voxel to take its colour or its block.",
    "Fill": "Click to recolour all that is joined to a voxel. Ctrl+click floods the air before it.",
    "Sculpt": "Hold or drag on the ground. Ctrl swaps Raise and Lower. [ and ] size the brush.",
    "Region": "Drag to select cells, then pull the handles. The arrow keys move the cells.",
}


class Spot(NamedTuple):
    """A point of a surface."""

    position: Floats
    normal: Floats


class Viewport:
    def __init__(self, editor: Context, overlays: Overlays) -> None:
        self._editor, self._overlays = editor, overlays
        self.tool = self._last_brush = "Move"
        self.gizmo = Gizmo(editor)
        self._selector = Selector(editor, overlays.markers)
        self.placer = Placer(editor, overlays.sketch, self.gizmo, lambda: self.use("Place"))
        self.voxel_tools = VoxelTools(editor, overlays.sketch)
        self.brushes = self.voxel_tools.brushes
        self._has_played, self._frames_to_play = False, 0
        self._play_from: list[float] | None = None
        self._drag: str | None = None  # "click", "box", "orbit", "pan", "look", "tool" or "nothing"
        self._pressed_at = (0.0, 0.0)
        self._is_over = False  # whether the pointer is on the scene
        self._button = _LEFT
        self._had_popup = False

    @property
    def selects(self) -> bool:
        """Whether a click selects, with the tool that is in use."""
        return self.tool == "Select" or self.tool in Gizmo.TOOLS

    def use(self, tool: str) -> None:
        if tool == "Pick" and self.tool != "Pick":
            self._last_brush = self.tool if self.tool in TAKE_VALUE else "Paint"
        self.tool = tool
        self.rest()

    def rest(self) -> None:
        """Take the previews out of the scene."""
        self.placer.hide()
        self.voxel_tools.hide()

    def grow_brush(self, by: int) -> None:
        (self.voxel_tools.sculptor if self.tool == "Sculpt" else self.brushes).grow(by)

    def middle(self) -> Floats:
        """Return the point that the middle of the free area shows."""
        editor = self._editor
        left, top, right, bottom = editor.area
        hit = editor.pick((left + right) / 2, (top + bottom) / 2)
        return hit.position if hit else editor.navigator.pivot

    def spot(self) -> Spot:
        """Return where a new item goes: under the pointer, or else in the middle of the view."""
        editor, (left, top, right, bottom) = self._editor, self._editor.area
        pointer, middle = editor.gui.io.mouse_pos, ((left + right) / 2, (top + bottom) / 2)
        self.rest()
        for x, y in [(pointer.x, pointer.y), middle] if self._is_over else [middle]:
            if hit := editor.pick(x, y):
                return Spot(hit.position, hit.normal)
            floor = on_plane(editor.navigator.ray(x, y), 1, 0.0)
            if floor is not None and not editor.session.has_ground:
                return Spot(floor, _UP)
        return Spot(editor.navigator.pivot, _UP)

    def update(self) -> None:
        editor, io = self._editor, self._editor.gui.io
        if not editor.editing:
            self._drag = None
            self.rest()
            return
        popup = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        over = imgui.is_mouse_pos_valid() and not (
            popup or self._had_popup or imgui.is_window_hovered(_ANY_WINDOW)
        )
        self._is_over = over
        self._had_popup = popup  # the click that closes a menu does nothing else
        if self._drag in ("tool", "box") and imgui.is_key_pressed(_K.escape):
            editor.cancel_gesture()
            self._drag = "nothing"
        if over and self._drag is None:
            self._begin_drag(io)
        self._navigate(io, over)
        if self.tool in Gizmo.TOOLS:
            free = self._drag == "tool" or (over and self._drag in (None, "click"))
            if self.gizmo.update(self.tool, free=free) and self._drag == "click":
                self._drag = "tool"
        elif self.tool == "Select":
            self.rest()
        elif self._drag == "tool" or (over and self._drag is None):
            if imgui.is_mouse_pos_valid():
                self._work(editor.navigator.ray(io.mouse_pos.x + 0.5, io.mouse_pos.y + 0.5))
        else:
            self.rest()
        self.voxel_tools.draw(self.tool)
        self._overlays.markers.draw_labels()
        pointer, adds = (io.mouse_pos.x, io.mouse_pos.y), io.key_ctrl or io.key_shift
        if self._drag == "box" and imgui.is_mouse_pos_valid():
            self._selector.draw_box(self._pressed_at, pointer)
        if self._drag is not None and not io.mouse_down[self._button]:
            if self._drag == "click":
                self._selector.click(*pointer, toggle=adds)
            elif self._drag == "box" and imgui.is_mouse_pos_valid():
                self._selector.box(self._pressed_at, pointer, add=adds)
            self._drag = None

    def _begin_drag(self, io: imgui.IO) -> None:
        for button in (_LEFT, _RIGHT, _MIDDLE):
            if imgui.is_mouse_clicked(button):
                self._button, self._pressed_at = button, (io.mouse_pos.x, io.mouse_pos.y)
                if button == _LEFT and not io.key_alt and self.selects:
                    self._drag = "click"
                elif button == _MIDDLE or io.key_shift:
                    self._drag = "pan"
                else:
                    self._drag = "orbit" if button == _RIGHT or io.key_alt else "tool"

    def _navigate(self, io: imgui.IO, over: bool) -> None:
        navigator, (dx, dy) = self._editor.navigator, io.mouse_delta
        if over and io.mouse_wheel and self._drag != "tool":
            if hit := self._editor.pick(*io.mouse_pos):  # or it would stop short of a cave's end
                navigator.focus_on(hit.position)
            navigator.zoom(io.mouse_wheel, *io.mouse_pos)
        if self._drag is None or imgui.is_mouse_clicked(self._button):
            return
        if self._drag == "click" and any(imgui.get_mouse_drag_delta(_LEFT, _SLOP)):
            boxes = io.key_ctrl or self.tool == "Select"
            self._drag = "pan" if io.key_shift else "box" if boxes else "orbit"
        if self._button == _RIGHT:
            way = [imgui.is_key_down(more) - imgui.is_key_down(less) for more, less in _FLIGHT]
            if any(way):
                self._drag = "look"
                speed = navigator.distance * (2.0 if io.key_shift else 0.6)
                navigator.fly(np.array(way) * speed * io.delta_time)
        if self._drag == "pan" and (dx or dy):
            navigator.pan(dx, dy)
        elif self._drag in ("orbit", "look") and (dx or dy):
            navigator.turn(dx, dy, in_place=self._drag == "look")

    def _work(self, ray: Ray) -> None:
        held = self._drag == "tool" and imgui.is_mouse_down(_LEFT)
        began, ended = held and imgui.is_mouse_clicked(_LEFT), self._drag == "tool" and not held
        if self.tool == "Place":
            self.placer.update(ray, clicked=began)
        elif self.tool != "Pick":
            self.voxel_tools.work(self.tool, ray, began=began, held=held, ended=ended)
        elif self.brushes.pick(ray, take=ended):
            self.use(self._last_brush)

    def frame_all(self) -> None:
        self.rest()
        self._editor.app.frame_all()
        self._editor.navigator.look()
        if (extent := self._editor.app.renderer.extent()) is not None:
            self._editor.navigator.frame(extent.lo, extent.hi, self._editor.area)
        else:
            self._editor.navigator.face(30, 30)
            self._editor.navigator.frame(_EMPTY_LOT[0], _EMPTY_LOT[1], self._editor.area)

    def frame_selection(self) -> None:
        """Fill the free area with the selection, or with everything if there is none."""
        selection = self._editor.session.selection
        if selection and (bounds := self._editor.session.bounds(*selection)) is not None:
            self._editor.navigator.frame(*bounds, self._editor.area)
        else:
            self.frame_all()

    def toggle_play(self, *, from_here: bool = False) -> None:
        self.rest()
        self._play_from = None
        if from_here:
            position, normal = self.spot()
            self._play_from = (position + normal * self._editor.session.player_height / 3).tolist()
        if self._editor.session.playing:
            self._editor.session.stop()
            self._editor.app.input.pointer_captured = False
        elif self._has_played:
            self._editor.session.play(self._play_from)
        else:  # its first step compiles, so a frame that says so is drawn before it
            self._editor.session.report("Preparing...")
            self._has_played, self._frames_to_play = True, 2

    def start_play_if_due(self) -> None:
        if self._frames_to_play:
            self._frames_to_play -= 1
            if not self._frames_to_play:
                self._editor.later(lambda: self._editor.session.play(self._play_from))
