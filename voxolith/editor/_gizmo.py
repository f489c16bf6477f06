"""Moves, turns and scales the selection with ImGuizmo's handles."""

from typing import Any

import numpy as np
from imgui_bundle import imgui, imguizmo

from tecs import Transform3D
from tecs.panda.plugins import Floats, View

from . import _turns
from ._context import Context

_guizmo = imguizmo.im_guizmo
_OPERATION = _guizmo.OPERATION
_LENGTH = 95  # of an arrow, in pixels
_SMALLEST_SCALE = 1e-3


def _packed(linear: Floats, translation: Any = (0, 0, 0)) -> Any:
    columns = np.eye(4)
    columns[:3, :3], columns[3, :3] = linear.T, translation
    return _guizmo.Matrix16(columns.ravel().tolist())


def _projection(view: View, distance: float) -> Any:
    """ImGuizmo unprojects in float32, so it gets a short depth range around the handles."""
    near, far = distance / 20, distance * 20
    columns = np.diag([1 / view.tangents[0], 1 / view.tangents[1], (far + near) / (near - far), 0])
    columns[2, 3], columns[3, 2] = -1, 2 * far * near / (near - far)
    return _guizmo.Matrix16(columns.ravel().tolist())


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
        self._handles: Any = None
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
        view, local = editor.navigator.view, self.local or tool == "Scale"
        operation = {
            "Move": _OPERATION.translate,
            "Rotate": _OPERATION.rotate_y if self._stamps else _OPERATION.rotate,
            "Scale": _OPERATION.scale,
        }[tool]
        # Everything is relative to the pivot, which keeps float32 exact far from the origin.
        offset = self._pivot - view.eye
        _guizmo.begin_frame()
        _guizmo.set_rect(0, 0, *view.size)
        _guizmo.set_gizmo_size_clip_space(2 * _LENGTH / view.size[0])
        if not free:
            _guizmo.enable(False)  # drops a drag in progress
        _guizmo.enable(free or not imgui.is_mouse_down(0))
        changed = _guizmo.manipulate(
            _packed(view.axes, view.axes @ offset),
            _projection(view, float(np.linalg.norm(offset)) or 1.0),
            operation,
            _guizmo.MODE.local if local else _guizmo.MODE.world,
            self._handles,
            None,
            _guizmo.Matrix3([step] * 3) if (step := self._step(tool)) else None,
        )
        if _guizmo.is_using() and not self._dragging:
            self._start = {id: session.transform(id) for id in session.selection}
            self._moved = np.zeros(3)
        if changed and self._start:
            columns = np.array(self._handles.values, float).reshape(4, 4)
            editor.change(tool, self._apply, tool, columns, step)
        self._dragging = _guizmo.is_using()
        return self._dragging

    def _follow(self, tool: str) -> None:
        session = self._editor.session
        if (key := (session.selection, session.revision, tool, self.local)) != self._key:
            self._key, at = key, session.transform(session.selection[-1])
            self._stamps = any(session.item(id).kind == "stamp" for id in session.selection)
            turned = (self.local or tool == "Scale") and not self._stamps
            self._pivot = np.array(at.position, float)
            self._axes = _turns.matrix(at.rotation) if turned else np.eye(3)
        self._handles, self._start = _packed(self._axes), {}

    def _step(self, tool: str) -> float:
        if self._stamps:  # they live on the grid
            return 90.0 if tool == "Rotate" else max(round(self.steps[tool] * self.snap), 1)
        return self.steps[tool] if self.snap != self._editor.gui.io.key_ctrl else 0.0

    def _apply(self, tool: str, columns: Floats, step: float) -> None:
        session, linear = self._editor.session, columns[:3, :3].T
        if tool == "Move":
            moved = columns[3, :3] @ self._axes
            moved = self._axes @ ((moved / step).round() * step if step else moved.round(4))
            if (moved != self._moved).any():
                session.move(list(self._start), (moved - self._moved).tolist())
                self._moved = moved
            return
        factors = np.linalg.norm(linear, axis=0)
        for id, at in self._start.items():
            arm = at.position - self._pivot
            if tool == "Rotate":
                turn = self._snapped(linear / factors @ self._axes.T, step)
                rotation = _turns.quaternion(turn @ _turns.matrix(at.rotation))
                position = self._pivot + (turn @ arm).round(9)
                session.set_transform(id, position=position, rotation=rotation)
            else:
                factors = np.maximum(factors.round(4), _SMALLEST_SCALE)
                position = self._pivot + self._axes @ (arm @ self._axes * factors)
                session.set_transform(id, position=position, scale=at.scale * factors)

    @staticmethod
    def _snapped(turn: Floats, step: float) -> Floats:
        """Take out the error that float32 gathers during a drag."""
        *axis, cosine = _turns.quaternion(turn)
        sine = float(np.linalg.norm(axis))
        if not step or sine < 1e-6:
            return turn
        angle = round(np.degrees(2 * np.arctan2(sine, cosine)) / step) * step
        return _turns.about(np.divide(axis, sine), np.radians(angle))
