"""Moves, turns and scales the selection by its handles."""

from typing import Any

import numpy as np
from imgui_bundle import imgui, imguizmo

from tecs import Transform3D
from tecs.panda.plugins import Floats, View
from tecs.support import quaternion

from ._context import Context
from ._rings import Rings

_guizmo = imguizmo.im_guizmo
_OPERATION = _guizmo.OPERATION
_LENGTH = 95  # of an arrow, in pixels
_SMALLEST_SCALE = 1e-3
_ORTHOGRAPHIC_DEPTH = 50  # of the handles, in half heights of the picture


def _packed(linear: Floats, translation: Any = (0, 0, 0)) -> Any:
    columns = np.eye(4)
    columns[:3, :3], columns[3, :3] = linear.T, translation
    return _guizmo.Matrix16(columns.ravel().tolist())


def _camera(view: View, pivot: Floats) -> tuple[Any, Any]:
    """Return the view and projection matrices about the pivot, which keeps float32 exact.

    ImGuizmo unprojects in float32, so it gets a short depth range around the handles.
    """
    offset = view.axes @ (pivot - view.eye)
    across, up = view.tangents
    if view.flattened_from is None:
        distance = float(np.linalg.norm(offset)) or 1.0
        near, far = distance / 20, distance * 20
        columns = np.diag([1 / across, 1 / up, (far + near) / (near - far), 0])
        columns[2, 3], columns[3, 2] = -1, 2 * far * near / (near - far)
    else:
        across, up = across * -offset[2], up * -offset[2]
        offset[2] = -_ORTHOGRAPHIC_DEPTH * up
        columns = np.diag([1 / across, 1 / up, 1 / offset[2], 1])
        columns[3, 2] = -1
    return _packed(view.axes, offset), _guizmo.Matrix16(columns.ravel().tolist())


class Gizmo:
    """The handles sit on the item that was selected last, and the others move about it."""

    TOOLS = ("Move", "Rotate", "Scale")

    def __init__(self, editor: Context) -> None:
        self._editor = editor
        self.snap, self.local = True, False
        self.steps = {"Move": 1.0, "Rotate": 15.0, "Scale": 0.25}
        self._key: object = None
        self._dragging = self._stamps = False
        self._start: dict[int, Transform3D] = {}
        self._pivot: Floats = np.zeros(3)
        self._axes: Floats = np.eye(3)
        self._moved: Floats = np.zeros(3)
        self._turned: Floats = np.eye(3)
        self._handles: Any = None
        self.rings = Rings(editor)
        _guizmo.allow_axis_flip(False)
        _guizmo.enable(False)  # its state outlives a context: forget any drag

    def update(self, tool: str, *, free: bool) -> bool:
        """Draw the handles, and return whether they are held. With `free` they take the mouse."""
        editor, session = self._editor, self._editor.session
        if not session.selection:
            return False
        if not self._dragging:
            self._follow(tool)
        if self._stamps and tool == "Scale":
            return False
        step = self._step(tool)
        if tool == "Rotate":
            turn = self.rings.update(
                self._pivot, self._axes, upright=self._stamps, step=step, free=free
            )
            self._hold(turn is not None)
            if turn is not None and not np.array_equal(turn, self._turned):
                self._turned = turn
                editor.change(tool, self._turn, turn)
            return self._dragging
        changed = self._manipulate(tool, step, free=free)
        self._hold(_guizmo.is_using())
        if changed and self._start:
            columns = np.array(self._handles.values, float).reshape(4, 4)
            if tool == "Move":
                editor.change(tool, self._move, columns[3, :3], step)
            else:
                editor.change(tool, self._scale, np.linalg.norm(columns[:3, :3], axis=1))
        return self._dragging

    def _manipulate(self, tool: str, step: float, *, free: bool) -> bool:
        view = self._editor.navigator.view
        _guizmo.begin_frame()
        _guizmo.set_rect(0, 0, *view.size)
        _guizmo.set_orthographic(view.flattened_from is not None)
        _guizmo.set_gizmo_size_clip_space(2 * _LENGTH / view.size[0])
        if not free:
            _guizmo.enable(False)  # drops a drag in progress
        _guizmo.enable(free or not imgui.is_mouse_down(0))
        return _guizmo.manipulate(
            *_camera(view, self._pivot),
            _OPERATION.translate if tool == "Move" else _OPERATION.scale,
            _guizmo.MODE.local if self.local or tool == "Scale" else _guizmo.MODE.world,
            self._handles,
            None,
            _guizmo.Matrix3([step] * 3) if step else None,
        )

    def _hold(self, held: bool) -> None:
        session = self._editor.session
        if held and not self._dragging:
            self._start = {id: session.transform(id) for id in session.topmost(*session.selection)}
            self._moved, self._turned = np.zeros(3), np.eye(3)
        self._dragging = held

    def _follow(self, tool: str) -> None:
        session = self._editor.session
        if (key := (session.selection, session.revision, tool, self.local)) != self._key:
            self._key, at = key, session.transform(session.selection[-1])
            self._stamps = session.on_grid(*session.selection)
            turned = (self.local or tool == "Scale") and not self._stamps
            self._pivot = np.array(at.position, float)
            self._axes = quaternion.to_matrix(at.rotation) if turned else np.eye(3)
        self._handles, self._start = _packed(self._axes), {}

    def _step(self, tool: str) -> float:
        if self._stamps:  # they live on the grid
            if tool == "Rotate":
                return 90.0
            return max(round(self.steps[tool]), 1) if self.snap else 1
        return self.steps[tool] if self.snap != self._editor.gui.io.key_ctrl else 0.0

    def _move(self, offset: Floats, step: float) -> None:
        moved = offset @ self._axes
        moved = self._axes @ ((moved / step).round() * step if step else moved.round(4))
        if (moved != self._moved).any():
            self._editor.session.move(list(self._start), (moved - self._moved).tolist())
            self._moved = moved

    def _turn(self, turn: Floats) -> None:
        for id, at in self._start.items():
            rotation = quaternion.from_matrix(turn @ quaternion.to_matrix(at.rotation))
            position = self._pivot + (turn @ (at.position - self._pivot)).round(9)
            self._editor.session.set_transform(id, position=position, rotation=rotation)

    def _scale(self, factors: Floats) -> None:
        factors = np.maximum(factors.round(4), _SMALLEST_SCALE)
        for id, at in self._start.items():
            arm = self._axes @ ((at.position - self._pivot) @ self._axes * factors)
            self._editor.session.set_transform(
                id, position=self._pivot + arm, scale=at.scale * factors
            )
