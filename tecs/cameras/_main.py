"""Which entity an app looks through, and what that entity sees."""

import math
from collections.abc import Callable
from typing import Any

from ..ecs import DrawnTransform3D, Transform3D, World, component
from ..gfx import Camera3D, Extent, View
from ..support import quaternion
from ._follow import FirstPersonController, ThirdPersonController
from ._orbit import OrbitController, framing

_START = ((11, 10, 17), (0, 0, 0))
# If the horizon is this many near planes away, 24 bits of depth resolve 1/400 of the way there.
_DEPTH_RATIO = 40960


@component(requires=[Camera3D])
class MainCamera:
    """Marks the camera that is drawn, so that it is found again after a snapshot is loaded."""


class Eye:
    """A resource. `measure` gives the picture's size, and a window replaces it with its own."""

    __plugin__ = "tecs.cameras.plugin"

    def __init__(
        self, world: World, size: tuple[int, int] = (1280, 720), *, orbits: bool = False
    ) -> None:
        self.measure: Callable[[], tuple[int, int]] = lambda: size
        self.orthographic_height: float | None = None  # what the picture spans, for an editor
        self.horizon: Callable[[], float] = lambda: 0.0  # the view reaches at least this far
        self._world, self._controllers = world, [OrbitController] if orbits else []
        self._marked = world.new_query(MainCamera, include_disabled=True)
        self._entity = 0
        self._last: tuple[Any, View] | None = None
        self.find()

    def find(self) -> int:
        """Return the camera's id, making one if there is none."""
        world = self._world
        if world.has(self._entity, MainCamera):
            return self._entity
        if self._marked.count():
            self._entity = int(self._marked.entities()[0])
        elif not (world.is_alive(self._entity) and world.is_deferring):
            start = Transform3D.looking_at(*_START)
            self._entity = world.spawn(MainCamera, start, *self._controllers)
        return self._entity

    def choose(self, entity: int) -> None:
        old = self.find()
        self._world.set(entity, MainCamera)
        if entity != old:
            self._world.remove(old, MainCamera)
        self._entity = entity

    def subject(self) -> int:
        """Return the entity that the camera follows, or else the camera."""
        world, camera = self._world, self.find()
        for kind in (FirstPersonController, ThirdPersonController):
            follower: Any = world.get(camera, kind)
            if follower is not None and world.has(follower.target, Transform3D):
                return follower.target
        return camera

    def view(self) -> View:
        """Return the same object for as long as nothing about it changes."""
        world, camera, size = self._world, self.find(), self.measure()
        at = world.get(camera, DrawnTransform3D) or world.get(camera, Transform3D) or Transform3D()
        lens = world.get(camera, Camera3D) or Camera3D()
        position, rotation, optics = at.position, at.rotation, (lens.fov, lens.near, lens.far)
        horizon, height = self.horizon(), self.orthographic_height
        key = (position.tobytes(), rotation.tobytes(), optics, size, height, horizon)
        if self._last is None or key != self._last[0]:
            Camera3D(*optics)  # checks what may have been written through get_mut
            if not math.isfinite(position.sum() + rotation.sum()):
                raise ValueError(f"The camera's transform is not finite: {at}")
            axes = quaternion.to_matrix(rotation).T
            near = max(lens.near, horizon / _DEPTH_RATIO)
            far = max(lens.far, horizon)
            view = View(position.copy(), axes, lens.fov, near, far, size)
            if height is not None:
                view = view.orthographic(height)
            self._last = key, view
        return self._last[1]

    def frame(self, extent: Extent) -> float:
        """Fit a box into the view, and return the distance to its far side."""
        view, camera = self.view().perspective, self.find()
        target, distance = framing(view, extent)
        furthest, turn = distance + extent.radius, quaternion.from_matrix(view.axes.T)
        lens = Camera3D(view.fov, distance / 500, max(furthest * 10, min(view.far, distance * 1e3)))
        self._world.set(camera, Transform3D(target + view.axes[2] * distance, turn), lens)
        if orbit := self._world.get_mut(camera, OrbitController):
            orbit.target = target
        return furthest
