"""Which entity an app looks through, and what that entity sees."""

import math
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from ..ecs import ROTATION, Archetype, Transform3D, World, component, drawn_type
from ..gfx import Camera3D, Extent, View
from ..support import quaternion
from ._follow import FirstPersonController, ThirdPersonController
from ._look import angles_of
from ._orbit import OrbitController, framing

_START = ((11, 10, 17), (0, 0, 0))
# If the horizon is this many near planes away, 24 bits of depth resolve 1/400 of the way there.
_DEPTH_RATIO = 40960
_LAYOUT = struct.Struct("=3d4f3f")  # a position, a rotation and a `Camera3D`
_DEFAULTS: list[bytes | memoryview] = [
    Transform3D().position.tobytes(),
    Transform3D().rotation.tobytes(),
    struct.pack("3f", Camera3D().fov, Camera3D().near, Camera3D().far),
]


@component(requires=[Camera3D])
class MainCamera:
    """Marks the camera that is drawn, so that it is found again after a snapshot is loaded."""


class _Watch:
    """The memory of a camera's place and lens, which a game may write through a kept view."""

    def __init__(self, world: World, entity: int) -> None:
        self.entity = entity
        self.memory = list(_DEFAULTS)  # its position and rotation, and each field of its lens
        self._archetype: Archetype | None = None
        for archetype, rows, _ in world.locate([entity]):
            row = slice(rows[0], rows[0] + 1)
            if archetype.has(at := drawn_type(archetype)):
                self.memory[:2] = [array[row].data.cast("B") for array in archetype.arrays(at)[:2]]
            if archetype.has(Camera3D):
                self.memory[2:] = [
                    array[row].data.cast("B") for array in archetype.arrays(Camera3D)
                ]
            if archetype.has(MainCamera):  # or else that is still staged
                self._archetype, self._structure = archetype, archetype.structure_count

    def is_current(self) -> bool:
        archetype = self._archetype
        return archetype is not None and archetype.structure_count == self._structure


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
        self._watch: _Watch | None = None
        self._checked_optics: tuple[float, ...] = ()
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

    def angles(self) -> tuple[float, float]:
        """Return how far the camera is turned left from -Z, and tilted up, in radians."""
        return angles_of(ROTATION.read(self._world, self.find()) or (0, 0, 0, 1))

    def view(self) -> View:
        """Return the same object for as long as nothing about it changes."""
        watch = self._watch
        if watch is None or watch.entity != self._entity or not watch.is_current():
            watch = self._watch = _Watch(self._world, self.find())
        state = b"".join(watch.memory), self.measure(), self.orthographic_height, self.horizon()
        if self._last is None or state != self._last[0]:
            self._last = state, self._work_out(*state)
        return self._last[1]

    def _work_out(
        self, memory: bytes, size: tuple[int, int], height: float | None, horizon: float
    ) -> View:
        numbers = _LAYOUT.unpack(memory)
        position, rotation, optics = numbers[:3], numbers[3:7], numbers[7:]
        if optics != self._checked_optics:
            Camera3D(*optics)  # checks what may have been written through get_mut
            self._checked_optics = optics
        if not math.isfinite(sum(numbers[:7])):
            raise ValueError(
                f"The camera's transform is not finite: position {position}, rotation {rotation}"
            )
        fov, near, far = optics
        place = np.array((*position, *quaternion.matrix_entries(rotation)))
        axes = place[3:].reshape(3, 3).T
        view = View(
            place[:3], axes, fov, max(near, horizon / _DEPTH_RATIO), max(far, horizon), size
        )
        return view if height is None else view.orthographic(height)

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
