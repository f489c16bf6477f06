"""Cameras that go with an entity: from its eyes, or from behind it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..ecs import (
    POSITION,
    ROTATION,
    ChildOf,
    DrawnTransform3D,
    FieldAccess,
    LastStep,
    World,
    component,
)
from ..gfx import Camera3D, Floats, Hit, Ray
from ..support import quaternion

_RISE = 6.0  # eye heights a second: quicker than a jump, slower than a step up
_LONGEST_LAG = 0.7  # eye heights
_DUCK = 2.5  # eye heights a second, into and out of a crouch
_RETURN = 3.0  # boom lengths a second, once an obstacle has gone
_MOST_HITS = 12  # surfaces of the target itself that the boom passes
_DRAWN_POSITION = FieldAccess(DrawnTransform3D, "position")
_STEP_START, _STEP_END = FieldAccess(LastStep, "position0"), FieldAccess(LastStep, "position1")


@component(requires=[Camera3D], plugin="tecs.cameras.plugin")
class FirstPersonController:
    """Looks from the eyes of the entity `target`, turned by the mouse or the right stick.

    It captures the pointer. Escape frees it, and a click takes it again.
    """

    target: int = 0
    eye_height: float = 1.62  # above the target's position
    turn_speed: float = 0.0025  # radians a pixel
    stick_speed: float = 3.0  # radians a second


@component(requires=[Camera3D], plugin="tecs.cameras.plugin")
class ThirdPersonController:
    """Looks at `target` from `distance` away, or from nearer when a wall is between them.

    It turns, and captures the pointer, as `FirstPersonController` does.
    """

    target: int = 0
    eye_height: float = 1.62  # of the point that it looks at
    distance: float = 5.0
    shoulder: float = 0.0  # how far to the right it stands, to see past the target
    clearance: float = 0.16  # kept from walls; it should cover the near plane
    avoid_meshes: bool = True  # whether pickable models count as walls too
    turn_speed: float = 0.0025
    stick_speed: float = 3.0


class Stance(NamedTuple):
    """How a camera's target stands."""

    height: float = 1.0  # the share of its full height that it has
    on_ground: bool = False  # then a sudden drop is a step down, and no fall


@dataclass
class Obstacles:
    """A resource: the walls that plugins know of, and how things stand among them.

    A test gets a cube's centre, half-width and motion, and returns the share of that motion which
    is free. `cast` meets what is drawn, in an app that draws.
    """

    tests: list[Callable[[Floats, float, Floats], float]] = field(default_factory=list)
    cast: Callable[[Ray], Hit | None] = field(default=lambda ray: None)
    stance_of: Callable[[int], Stance | None] = field(default=lambda entity: None)


def obstacles_of(world: World) -> Obstacles:
    return world.resources.get(Obstacles) or world.resources.add(Obstacles())


class Follower:
    """Places the camera where its target is drawn, easing steps, crouches and the boom's return."""

    def __init__(self, world: World) -> None:
        self._world, self._obstacles = world, obstacles_of(world)
        self._camera = 0
        self.reset()

    def reset(self) -> None:
        self._feet = self._height = self._boom = self._upright = math.inf
        self._sunk = 0.0  # how far the eye has yet to follow a step down

    def place(
        self, camera: int, settings: FirstPersonController | ThirdPersonController, dt: float
    ) -> bool:
        """Return whether the camera moved."""
        world, self._camera = self._world, camera
        target, before = settings.target, POSITION.read(world, camera)
        body = _DRAWN_POSITION.read(world, target) or POSITION.read(world, target)
        if body is None or before is None or target == camera:
            return False
        (x, feet, z), eye_height = body, settings.eye_height
        walking = _STEP_START.read(world, target) != _STEP_END.read(world, target)
        stance = self._obstacles.stance_of(target) or Stance()
        if feet != self._feet and not walking:  # it was put there from outside the fixed step
            self._height, self._sunk = math.inf, 0.0
        elif stance.on_ground and 0 < self._feet - feet < 2 * eye_height:
            self._sunk += self._feet - feet
        self._feet = feet
        y = self._eased(feet, eye_height, dt) + eye_height * self._ducked(stance.height, dt)
        if isinstance(settings, ThirdPersonController) and settings.distance > 0:
            x, y, z = self._behind(np.array((x, y, z)), settings, dt).tolist()
        if (x, y, z) == before:
            return False
        POSITION.write(world, camera, (x, y, z))
        return True

    def _behind(self, eye: Floats, settings: ThirdPersonController, dt: float) -> Floats:
        turn = quaternion.to_matrix(ROTATION.read(self._world, self._camera) or (0, 0, 0, 1))
        length = math.hypot(settings.shoulder, settings.distance)
        back = turn @ (settings.shoulder, 0, settings.distance) / length
        free = self._free_length(eye, back, length, settings)
        self._boom = min(free, self._boom + _RETURN * length * dt)
        return eye + back * self._boom

    def _eased(self, height: float, eye_height: float, dt: float) -> float:
        if 0 < height - self._height < 2 * eye_height:  # anything further is a teleport
            risen = max(self._height + _RISE * eye_height * dt, height - _LONGEST_LAG * eye_height)
            height = min(height, risen)
        self._height = height
        self._sunk = max(min(self._sunk - _RISE * eye_height * dt, _LONGEST_LAG * eye_height), 0.0)
        return height + self._sunk

    def _ducked(self, wanted: float, dt: float) -> float:
        """Return the share of its full height that the eye has."""
        gap = wanted - self._upright
        far = _DUCK * dt < abs(gap) < math.inf
        self._upright = self._upright + math.copysign(_DUCK * dt, gap) if far else wanted
        return self._upright

    def _free_length(
        self, eye: Floats, back: Floats, length: float, settings: ThirdPersonController
    ) -> float:
        clearance = max(settings.clearance, 1e-3)
        for test in self._obstacles.tests:
            length *= test(eye, clearance, back * length)
        near = 0.0
        for _ in range(_MOST_HITS if settings.avoid_meshes else 0):
            hit = self._obstacles.cast(Ray(eye, back, near, length + clearance))
            if hit is None:
                break
            if hit.cell is None and not self._is_part_of(hit.entity, settings.target):
                slant = max(abs(float(np.dot(hit.normal, back))), 0.2)
                return min(max(hit.distance - clearance / slant, 0.0), length)
            near = hit.distance + clearance
            if near >= length + clearance:
                break
        return length

    def _is_part_of(self, entity: int, target: int) -> bool:
        world = self._world
        while entity not in (target, self._camera):
            if (link := world.get(entity, ChildOf)) is None:
                return False
            entity = link.parent
        return True
