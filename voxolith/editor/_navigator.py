"""The editor's camera: orbit, pan, zoom, fly, and framing in the part that panels leave free."""

import itertools
import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from tecs import App, Transform3D
from tecs.cameras import Eye, OrbitController
from tecs.gfx import Camera3D
from tecs.panda.plugins import Floats, Ray, View
from tecs.support import quaternion

from .gui import Gui

Rect = tuple[float, float, float, float]  # left, top, right and bottom, in the UI's units

_TURN = 0.006  # radians a pixel
_ZOOM = 1.15  # for each notch
_STEEPEST = math.radians(89.5)
_FILL = 0.86  # of the free area


def matrix_about(axis: ArrayLike, angle: float) -> Floats:
    """Return the matrix that turns by `angle` radians about an axis."""
    return quaternion.to_matrix(quaternion.from_axis_angle(axis, angle))


class Navigator:
    """Moves the app's camera from wherever it is. `pivot` is the point that it circles.

    `view` is what is drawn, measured in the UI's units. An `orthographic` one shows everything at
    the size that it would have at the pivot, so the camera moves in the same way for both.
    """

    def __init__(self, app: App, gui: Gui) -> None:
        self._app, self._gui = app, gui
        self._eye = app.world.resources[Eye]
        self.orthographic = False
        self.suspended = False  # whether a game or play mode has the picture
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
        height = None
        if self.orthographic and not self.suspended:
            height = 2 * math.tan(lens.fov / 2) * max(math.dist(self.pivot, at.position), 1e-6)
        self._eye.orthographic_height = height
        if (key := (placed, size := self._gui.size, height)) != self._placed:
            self._placed, axes = key, quaternion.to_matrix(at.rotation).T
            units = round(size[0]), round(size[1])
            view = View(at.position.copy(), axes, lens.fov, lens.near, lens.far, units)
            self.view = view if height is None else view.orthographic(height)

    def close(self) -> None:
        self._eye.orthographic_height = None

    def ray(self, x: float, y: float) -> Ray:
        """Return the ray through a point of the picture. It starts where the picture does."""
        ray = self.view.ray(x, y)
        if self.view.flattened_from is None:
            return ray
        start = ray.origin + ray.direction * ray.near
        return replace(ray, origin=start, near=0.0, far=ray.far - ray.near)

    def find_pivot(self) -> None:
        """Circle what is in the middle of the picture."""
        self.look()
        view = self.view.perspective
        eye, ahead = view.eye, -view.axes[2]
        if hit := self._app.raycast(eye, ahead, view.far):
            distance = hit.distance
        elif (extent := self._app.renderer.extent()) is not None:
            distance = float((extent.center - eye) @ ahead)
        else:
            distance = float(np.linalg.norm(eye))
        self.pivot = eye + ahead * max(distance, view.near * 20)
        self.look()

    @property
    def distance(self) -> float:
        return max(float(np.linalg.norm(self.pivot - self.view.perspective.eye)), 1e-6)

    def grid_step(self, right: int, up: int, back: int) -> tuple[int, int, int]:
        """Return a step along the world's axes that are nearest to the view's."""
        x, _, z = self.view.axes[0]
        x, z = (int(np.sign(x)), 0) if abs(x) >= abs(z) else (0, int(np.sign(z)))
        return x * right - z * back, up, z * right + x * back

    def turn(self, dx: float, dy: float, *, in_place: bool = False) -> None:
        """Circle the pivot by a drag of so many pixels, or look around from where the eye is."""
        view = self.view.perspective
        pitch = math.atan2(view.axes[2, 1], view.axes[1, 1])
        rise = min(max(pitch + dy * _TURN, -_STEEPEST), _STEEPEST) - pitch
        turn = matrix_about((0, 1, 0), -dx * _TURN) @ matrix_about(view.axes[0], -rise)
        centre = view.eye if in_place else self.pivot
        eye, pivot = (centre + turn @ (point - centre) for point in (view.eye, self.pivot))
        self._place(eye, pivot, turn @ view.axes.T)

    def pan(self, dx: float, dy: float) -> None:
        view = self.view.perspective
        pixel = 2 * view.tangents[1] * self.distance / view.size[1]
        self.fly(np.array([-dx, dy, 0]) * pixel)

    def fly(self, offset: ArrayLike) -> None:
        """Move right, up and back."""
        shift = np.asarray(offset) @ self.view.axes
        self._place(self.view.perspective.eye + shift, self.pivot + shift)

    def focus_on(self, point: Floats) -> None:
        """Bring the pivot to a point's depth, so that zooming and panning go by that."""
        view = self.view
        if not self.orthographic and (depth := (view.eye - point) @ view.axes[2]) > view.near:
            self._place(view.eye, view.eye - view.axes[2] * depth)

    def zoom(self, notches: float, x: float, y: float) -> None:
        """Close in on what is under a pixel."""
        wanted = min(max(self.distance / _ZOOM**notches, 1e-3), 1e6)
        eye, way = self.view.perspective.eye, self.view.perspective.ray(x, y).direction
        # On the pivot's plane, where both kinds of view agree.
        fixed = eye + way / -(way @ self.view.axes[2]) * self.distance
        factor = wanted / self.distance
        self._place(fixed + (eye - fixed) * factor, fixed + (self.pivot - fixed) * factor)
        self._fit_lens()

    def face(self, yaw_degrees: float, pitch_degrees: float) -> None:
        """Look at the pivot from one side."""
        pitch = math.radians(pitch_degrees)
        turn = matrix_about((0, 1, 0), math.radians(yaw_degrees)) @ matrix_about((1, 0, 0), -pitch)
        self._place(self.pivot + turn[:, 2] * self.distance, self.pivot, turn)

    def frame(self, lo: Floats, hi: Floats, area: Rect) -> None:
        """Fit a box into a part of the picture, still looking the same way."""
        if not np.any(hi > lo):
            lo, hi = lo - 2, hi + 2
        far = self.view.perspective.far
        self._app.frame(lo, hi)
        self.look()
        view, centre = self.view.perspective, (lo + hi) / 2
        corners = np.array(list(itertools.product(*zip(lo, hi, strict=True)))) - centre
        corners = corners @ view.axes.T
        left, top, right, bottom = area
        edges = (np.array([(left, bottom), (right, top)]) / view.size * 2 - 1) * (1, -1)
        middle = edges.mean(axis=0) * view.tangents
        half = np.maximum(edges[1] - edges[0], 0.1) / 2 * view.tangents * _FILL
        if self.orthographic:
            back = (np.abs(corners[:, :2]).max(axis=0) / half).max()
            pivot = centre - middle * back @ view.axes[:2]
            self._place(pivot + view.axes[2] * back, pivot)
            self._fit_lens(far)
            return
        # Sliding each side of the area's pyramid in until it touches a corner finds its apex.
        high = (corners[:, :2] + corners[:, 2:] * (middle + half)).max(axis=0)
        low = (corners[:, :2] + corners[:, 2:] * (middle - half)).min(axis=0)
        back = max(((high - low) / (2 * half)).max(), corners[:, 2].max() * 1.05)
        self._place(centre + np.append((high + low) / 2 - middle * back, back) @ view.axes, centre)
        self._fit_lens(far)

    def step_back(self, area: Rect) -> None:
        """Show in a part of the picture about as much as the whole of it shows now."""
        (width, height), (left, top, right, bottom) = self.view.size, area
        eye = (
            self.pivot + (self.view.perspective.eye - self.pivot) * (width / (right - left)) ** 0.7
        )
        self._place(eye, self.pivot)
        self.pan((left + right - width) / 2, (top + bottom - height) / 2)
        self._fit_lens()

    def _fit_lens(self, far: float = 0.0) -> None:
        view, distance = self.view.perspective, self.distance
        far = max(far, view.far, distance * 10)
        near = min(max(view.near, distance / 2000), distance / 100)
        self._app.world.set(self._app.camera, Camera3D(view.fov, near, far))
        self.look()

    def _place(self, eye: Floats, pivot: Floats, turn: Floats | None = None) -> None:
        world, camera, self.pivot = self._app.world, self._app.camera, pivot
        rotation = quaternion.from_matrix(self.view.axes.T if turn is None else turn)
        world.set(camera, Transform3D(eye, rotation))
        if orbit := world.get_mut(camera, OrbitController):
            orbit.target = pivot
        self.look()
