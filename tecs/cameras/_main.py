"""Which entity an app looks through, and what that entity sees."""

import math
from collections.abc import Callable
from typing import Any

from ..ecs import Archetype, DrawnTransform3D, Transform3D, World, component, drawn_type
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


class _Watch:
    """The memory of a camera's place and lens, which a game may write through a kept view."""

    def __init__(self, entity: int, archetype: Archetype, row: int) -> None:
        self.entity, self._archetype, self._structure = entity, archetype, archetype.structure_count
        kinds = filter(archetype.has, (drawn_type(archetype), Camera3D))
        arrays = [array for kind in kinds for array in archetype.arrays(kind)]
        self._memory = [array[row : row + 1].data.cast("B") for array in arrays]
        self._noted = b""

    @classmethod
    def of(cls, world: World, entity: int) -> "_Watch | None":
        """Return None for a camera whose spawn is still staged."""
        for archetype, rows, _ in world.locate([entity]):
            if archetype.has(MainCamera):
                return cls(entity, archetype, int(rows[0]))
        return None

    def has_moved(self) -> bool:
        return self._archetype.structure_count != self._structure

    def is_unchanged(self) -> bool:
        return b"".join(self._memory) == self._noted

    def note(self) -> None:
        self._noted = b"".join(self._memory)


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
        self._settings: tuple[object, ...] | None = None  # that the last view was made with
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

    def view(self) -> View:
        """Return the same object for as long as nothing about it changes."""
        settings = self.measure(), self.orthographic_height, self.horizon()
        watch = self._watch
        if watch is None or watch.entity != self._entity or watch.has_moved():
            watch = self._watch = _Watch.of(self._world, self.find())
        elif self._last is not None and settings == self._settings and watch.is_unchanged():
            return self._last[1]
        self._settings = None  # in case it raises
        view = self._work_out(*settings)
        if watch is not None:
            watch.note()
        self._settings = settings
        return view

    def _work_out(self, size: tuple[int, int], height: float | None, horizon: float) -> View:
        world, camera = self._world, self._entity
        at = world.get(camera, DrawnTransform3D) or world.get(camera, Transform3D) or Transform3D()
        lens = world.get(camera, Camera3D) or Camera3D()
        position, rotation, optics = at.position, at.rotation, (lens.fov, lens.near, lens.far)
        key = (position.tobytes(), rotation.tobytes(), optics, size, height, horizon)
        if self._last is None or key != self._last[0]:
            if optics != self._checked_optics:
                Camera3D(*optics)  # checks what may have been written through get_mut
                self._checked_optics = optics
            if not math.isfinite(sum(position.tolist() + rotation.tolist())):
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
