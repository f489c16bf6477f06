"""Characters against bodies: they stand on them, ride them, are stopped by them and push them.

A character is no Bullet body. Its box, less a strip at the feet, is swept sideways and then let
down on whatever is below, so that it walks up anything lower than the strip.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from panda3d import bullet
from panda3d import core as p3d

from tecs.support import quaternion

from .._components import Floats, RigidBody
from ..characters import Character, CharacterStep
from ._bodies import DYNAMIC, POSITION, ROTATION, SPIN, VELOCITY
from ._shapes import BODIES_ONLY, box_shape

if TYPE_CHECKING:
    from .._physics import Physics
    from ._simulation import Simulation

_SKIN = 0.02  # kept between a character's sides and a body
_STRIP = 0.2  # of its height: what it walks up at any time, without trying to push
_SNAP = 0.15  # how far it follows a body that sinks from under it
_FLOOR = 0.3  # the least y of a normal that it can stand on
_UP = np.array([0.0, 1.0, 0.0])


class Hit(NamedTuple):
    fraction: float
    row: int
    normal: Floats


class CharacterVsBodies:
    def __init__(self, physics: "Physics", simulation: "Simulation") -> None:
        self._physics, self._simulation, self._bodies = physics, simulation, simulation.bodies
        self._standing: dict[int, Floats] = {}  # the velocity of what each one stands on

    def limit(self, step: CharacterStep) -> None:
        reach = np.abs(step.motion) + step.width[:, None] * (0.5, 0, 0.5) + _SNAP + _SKIN
        lo, hi = step.position - reach, step.position + reach + step.height[:, None] * _UP
        bounds = self._bodies.bounds[self._bodies.attached]
        near = ((lo[:, None] <= bounds[:, 3:]) & (hi[:, None] >= bounds[:, :3])).all(2).any(1)
        stood = {e: self._standing.pop(e) for e in self._standing.keys() & step.entities.tolist()}
        for i in np.flatnonzero(near).tolist():
            character = self._physics._world.get(entity := int(step.entities[i]), Character)
            if character is not None and not character.waiting:
                self._limit(step, i, entity in stood, np.asarray(character.walk))
                if entity in stood and step.velocity[i, 1] > 0:  # a jump takes the body's speed
                    step.velocity[i] += np.maximum(stood[entity], (-np.inf, 0, -np.inf))

    def _limit(self, step: CharacterStep, i: int, stood: bool, walk: Floats) -> None:
        feet, motion = step.position[i] - self._simulation.origin, step.motion[i]
        width, height, falling = step.width[i], step.height[i], step.velocity[i, 1] <= 0
        lift, across = height * _STRIP, motion * (1, 0, 1)
        shape, middle = _upper_box(feet, width, height, lift)
        free, hit = self._slide(shape, middle, across)
        blocked = hit is not None and not self._push(hit, walk, step.dt)
        if blocked and (stood or step.on_ground[i]) and step.step_height[i] > lift:
            higher = step.step_height[i] + _SKIN
            raised = middle + (higher - lift) * _UP
            further = self._slide(shape, raised, across)[0]
            roomy = self._sweep(shape, middle, raised - middle) is None
            if roomy and further @ across > free @ across + 1e-6:
                free, middle, lift = further, raised, higher
        free = free + self._way_out(shape, middle + free)
        middle, rise = middle + free, motion[1]
        if rise > 0 and (ceiling := self._sweep(shape, middle, rise * _UP)):
            rise *= ceiling.fraction
        drop = lift - rise + (_SNAP if stood and falling else 1e-3)
        floor = self._sweep(shape, middle, -drop * _UP) if drop > 0 else None
        if floor is not None and floor.normal[1] < _FLOOR:
            free += floor.normal * (_SKIN, 0, _SKIN)
        elif floor is not None:
            rise = lift - drop * floor.fraction
            if falling:
                step.on_ground[i], step.velocity[i, 1] = True, 0
                point = step.position[i] + free + rise * _UP
                step.ground_velocity[i] = self._velocity_at(floor.row, point, step.dt)
                self._standing[int(step.entities[i])] = step.ground_velocity[i].copy()
        motion[:] = free[0], rise, free[2]

    def _sweep(self, shape: Any, start: Floats, motion: Floats) -> Hit | None:
        if motion @ motion < 1e-12:
            return None
        found = self._simulation.space.sweep_test_closest(
            shape, _at(start), _at(start + motion), BODIES_ONLY, 0.0
        )
        if not found.has_hit() or (row := self._bodies.row_of(int(found.node.name))) is None:
            return None
        return Hit(found.hit_fraction, row, np.array(found.hit_normal, float))

    def _slide(self, shape: Any, start: Floats, motion: Floats) -> tuple[Floats, Hit | None]:
        """Return how far a box gets sideways, along what it meets, and the first thing met."""
        done, first = np.zeros(3), None
        for _ in range(3):
            length = float(np.linalg.norm(motion))
            hit = self._sweep(shape, start + done, motion * (1 + _SKIN / max(length, 1e-9)))
            if hit is None or length < 1e-6:
                return done + motion * (hit is None), first
            first = first or hit
            share = max(hit.fraction * (length + _SKIN) - _SKIN, 0) / length
            done, motion, wall = done + motion * share, motion * (1 - share), _level(hit.normal)
            motion = motion - wall * (motion @ wall)
        return done, first

    def _way_out(self, shape: Any, middle: Floats) -> Floats:
        """Return the sideways shift that frees a box from a body that has moved into it."""
        probe = bullet.BulletGhostNode("")
        probe.add_shape(shape)
        probe.set_transform(_at(middle))
        shift, deepest = np.zeros(3), -1e-3
        for contact in self._simulation.space.contact_test(probe).contacts:
            point, first, second = contact.manifold_point, contact.node0.name, contact.node1.name
            if (first or second) and point.distance < deepest:
                deepest = point.distance
                way = np.array(point.normal_world_on_b, float) * (-1 if first else 1)
                shift = way * (1, 0, 1) * (_SKIN - deepest)
        return shift

    def _push(self, hit: Hit, walk: Floats, dt: float) -> bool:
        """Push a body towards walking speed. Returns whether it is light enough to move."""
        physics, entity, way = self._physics, int(self._bodies.ids[hit.row]), -_level(hit.normal)
        body = physics._world.get(entity, RigidBody)
        if body is None or body.kinematic or self._bodies.kinds[hit.row] != DYNAMIC:
            return False
        wanted = body.mass * float((walk - body.velocity) @ way)
        if (impulse := min(wanted, physics.character_force * dt)) > 0:
            physics.apply_impulse(entity, way * impulse)
        return body.mass * body.friction * abs(physics.gravity[1]) < physics.character_force

    def _velocity_at(self, row: int, point: Floats, dt: float) -> Floats:
        pose = self._bodies.pose[row]
        axes = quaternion.to_matrix(pose[ROTATION])
        if (start := self._simulation.carried_from.get(int(self._bodies.ids[row]))) is not None:
            local = (point - start[POSITION]) @ quaternion.to_matrix(start[ROTATION])
            return (pose[POSITION] + axes @ local - point) / dt
        if not self._bodies.awake[row]:
            return np.zeros(3)
        arm = point - pose[POSITION] - axes @ self._bodies.solids[row].centre
        return pose[VELOCITY] + np.cross(pose[SPIN], arm)


def _upper_box(feet: Floats, width: float, height: float, lift: float) -> tuple[Any, Floats]:
    shape = box_shape(width / 2, (height - lift) / 2, width / 2)
    return shape, feet + (height + lift) / 2 * _UP


def _at(point: Floats) -> Any:
    return p3d.TransformState.make_pos(p3d.LVecBase3f(*point.tolist()))


def _level(normal: Floats) -> Floats:
    flat = normal * (1, 0, 1)
    return flat / max(float(np.linalg.norm(flat)), 1e-9)
