"""The editor's camera: orbit, pan, zoom, fly, and framing in the part that panels leave free."""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike

from tecs import App, Transform3D
from tecs.cameras import OrbitController
from tecs.gfx import Camera3D
from tecs.panda.plugins import Floats, View

from . import _turns

Rect = tuple[float, float, float, float]  # left, top, right and bottom, in pixels

_TURN = 0.006  # radians a pixel
_ZOOM = 1.15  # for each notch
_STEEPEST = math.radians(89.5)
_FILL = 0.86  # of the free area


class Navigator:
    """Moves the app's camera from wherever it is. `pivot` is the point that it circles."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._placed: object = None
        self.pivot: Floats = np.zeros(3)
        self.view: View
        self.look()

    def look(self) -> None:
        """Read the camera, which something else may have moved."""
        app = self._app
        at = app.world.get(app.camera, Transform3D) or Transform3D()
        lens = app.world.get(app.camera, Camera3D) or Camera3D()
        placed = (at.position.tobytes(), at.rotation.tobytes(), lens.fov, lens.near, lens.far)
        if (placed, app.size) != self._placed:
            self._placed = (placed, app.size)
            axes = _turns.matrix(at.rotation).T
            self.view = View(at.position.copy(), axes, lens.fov, lens.near, lens.far, app.size)

    def find_pivot(self) -> None:
        """Circle what is in the middle of the picture."""
        self.look()
        eye, ahead = self.view.eye, -self.view.axes[2]
        if hit := self._app.raycast(eye, ahead, self.view.far):
            distance = hit.distance
        elif (extent := self._app.renderer.extent()) is not None:
            distance = float((extent.center - eye) @ ahead)
        else:
            distance = float(np.linalg.norm(eye))
        self.pivot = eye + ahead * max(distance, self.view.near * 20)

    @property
    def distance(self) -> float:
        return max(float(np.linalg.norm(self.pivot - self.view.eye)), 1e-6)

    def grid_step(self, right: int, up: int, back: int) -> tuple[int, int, int]:
        """Return a step along the world's axes that are nearest to the view's."""
        x, _, z = self.view.axes[0]
        x, z = (int(np.sign(x)), 0) if abs(x) >= abs(z) else (0, int(np.sign(z)))
        return x * right - z * back, up, z * right + x * back

    def turn(self, dx: float, dy: float, *, in_place: bool = False) -> None:
        """Circle the pivot by a drag of so many pixels, or look around from where the eye is."""
        view = self.view
        pitch = math.atan2(view.axes[2, 1], view.axes[1, 1])
        rise = min(max(pitch + dy * _TURN, -_STEEPEST), _STEEPEST) - pitch
        turn = _turns.about((0, 1, 0), -dx * _TURN) @ _turns.about(view.axes[0], -rise)
        centre = view.eye if in_place else self.pivot
        eye, pivot = (centre + turn @ (point - centre) for point in (view.eye, self.pivot))
        self._place(eye, pivot, turn @ view.axes.T)

    def pan(self, dx: float, dy: float) -> None:
        pixel = 2 * self.view.tangents[1] * self.distance / self.view.size[1]
        self.fly(np.array([-dx, dy, 0]) * pixel)

    def fly(self, offset: ArrayLike) -> None:
        """Move right, up and back."""
        shift = np.asarray(offset) @ self.view.axes
        self._place(self.view.eye + shift, self.pivot + shift)

    def zoom(self, notches: float, x: float, y: float) -> None:
        """Close in on what is under a pixel."""
        wanted = min(max(self.distance / _ZOOM**notches, 1e-3), 1e6)
        fixed = self.view.eye + self.view.ray(x, y).direction * self.distance
        factor = wanted / self.distance
        self._place(fixed + (self.view.eye - fixed) * factor, fixed + (self.pivot - fixed) * factor)
        self._fit_lens()

    def face(self, yaw_degrees: float, pitch_degrees: float) -> None:
        """Look at the pivot from one side."""
        pitch = min(math.radians(pitch_degrees), _STEEPEST)
        turn = _turns.about((0, 1, 0), math.radians(yaw_degrees)) @ _turns.about((1, 0, 0), -pitch)
        self._place(self.pivot + turn[:, 2] * self.distance, self.pivot, turn)

    def frame(self, lo: Floats, hi: Floats, area: Rect) -> None:
        """Fit a box into a part of the picture, still looking the same way."""
        if not np.any(hi > lo):
            lo, hi = lo - 2, hi + 2
        far = self.view.far
        self._app.frame(lo, hi)
        self.look()
        view, centre = self.view, (lo + hi) / 2
        corners = np.array(list(itertools.product(*zip(lo, hi, strict=True)))) - centre
        corners = corners @ view.axes.T
        left, top, right, bottom = area
        edges = (np.array([(left, bottom), (right, top)]) / view.size * 2 - 1) * (1, -1)
        middle = edges.mean(axis=0) * view.tangents
        half = np.maximum(edges[1] - edges[0], 0.1) / 2 * view.tangents * _FILL
        # Sliding each side of the area's pyramid in until it touches a corner finds its apex.
        high = (corners[:, :2] + corners[:, 2:] * (middle + half)).max(axis=0)
        low = (corners[:, :2] + corners[:, 2:] * (middle - half)).min(axis=0)
        back = max(((high - low) / (2 * half)).max(), corners[:, 2].max() * 1.05)
        self._place(centre + np.append((high + low) / 2 - middle * back, back) @ view.axes, centre)
        self._fit_lens(far)

    def step_back(self, area: Rect) -> None:
        """Show in a part of the picture about as much as the whole of it shows now."""
        (width, height), (left, top, right, bottom) = self.view.size, area
        eye = self.pivot + (self.view.eye - self.pivot) * (width / (right - left)) ** 0.7
        self._place(eye, self.pivot)
        self.pan((left + right - width) / 2, (top + bottom - height) / 2)
        self._fit_lens()

    def _fit_lens(self, far: float = 0.0) -> None:
        view, distance = self.view, self.distance
        far = max(far, view.far, distance * 10)
        near = min(max(view.near, distance / 2000), distance / 100)
        self._app.world.set(self._app.camera, Camera3D(view.fov, near, far))
        self.look()

    def _place(self, eye: Floats, pivot: Floats, turn: Floats | None = None) -> None:
        world, camera, self.pivot = self._app.world, self._app.camera, pivot
        rotation = _turns.quaternion(self.view.axes.T if turn is None else turn)
        world.set(camera, Transform3D(eye, rotation))
        if orbit := world.get_mut(camera, OrbitController):
            orbit.target = pivot
        self.look()
