"""Characters against bodies: they stand on them, ride them, are stopped by them and push them.

A character is no Bullet body. Its box, less a strip at the feet, is swept sideways and then let
down on whatever is below, so that it walks up anything lower than the strip.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from panda3d import bullet
from panda3d import core as p3d

from tecs import World
from tecs.support import quaternion

from .._components import Floats, RigidBody
from .._pushing import kick
from .._settings import Settings
from ..characters import Character, CharacterStep
from ._bodies import DYNAMIC, FIXED, POSITION, ROTATION, SPIN, VELOCITY, Bodies
from ._grouping import Grouping
from ._shapes import box_shape
from ._sites import Site, Sites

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
    def __init__(
        self, world: World, settings: Settings, bodies: Bodies, sites: Sites, grouping: Grouping
    ) -> None:
        self._world, self._settings, self._bodies = world, settings, bodies
        self._sites, self._grouping = sites, grouping
        self.carried_from: dict[int, Floats] = {}  # kinematic bodies' poses before the last step
        self._around: list[Site] = []  # those of what is near the character that is being limited
        self._standing: dict[int, Floats] = {}  # the velocity of what each one stands on

    def limit(self, step: CharacterStep) -> None:
        reach = np.abs(step.motion) + step.width[:, None] * (0.5, 0, 0.5) + _SNAP + _SKIN
        lo, hi = step.position - reach, step.position + reach + step.height[:, None] * _UP
        rows = np.flatnonzero(self._bodies.attached)
        bounds = self._bodies.bounds[rows]
        near = ((lo[:, None] <= bounds[:, 3:]) & (hi[:, None] >= bounds[:, :3])).all(2)
        stood = {e: self._standing.pop(e) for e in self._standing.keys() & step.entities.tolist()}
        for i in np.flatnonzero(near.any(1)).tolist():
            character = self._world.get(entity := int(step.entities[i]), Character)
            if character is not None and not character.waiting:
                self._find_sites(step.position[i], rows[near[i]])
                self._limit(step, i, entity in stood, np.asarray(character.walk))

    def _find_sites(self, feet: Floats, rows: NDArray[np.intp]) -> None:
        bodies = self._bodies
        movers = rows[bodies.kinds[rows] != FIXED]
        self._around = list(dict.fromkeys([self._sites.near(feet), *bodies.homes[movers]]))
        for site in self._around:
            site.visited = True
            self._grouping.copy_fixed_to(site)

    def _limit(self, step: CharacterStep, i: int, stood: bool, walk: Floats) -> None:
        feet, motion = step.position[i], step.motion[i]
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
        nearest = None
        for site in self._around:
            local = start - site.origin
            found = site.space.bullet.sweep_test_closest(
                shape, _at(local), _at(local + motion), site.sweep_mask, 0.0
            )
            if found.has_hit() and (nearest is None or found.hit_fraction < nearest.fraction):
                row = self._bodies.row_of(int(found.node.name))
                if row is not None:
                    nearest = Hit(found.hit_fraction, row, np.array(found.hit_normal, float))
        return nearest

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
        shift, deepest = np.zeros(3), -1e-3
        for site in self._around:
            probe.set_transform(_at(middle - site.origin))
            for contact in site.space.bullet.contact_test(probe).contacts:
                point, is_first = contact.manifold_point, bool(contact.node0.name)
                body = contact.node0 if is_first else contact.node1
                is_here = body.name and body.into_collide_mask == site.body_mask
                if is_here and point.distance < deepest:
                    deepest = point.distance
                    way = np.array(point.normal_world_on_b, float) * (-1 if is_first else 1)
                    shift = way * (1, 0, 1) * (_SKIN - deepest)
        return shift

    def _push(self, hit: Hit, walk: Floats, dt: float) -> bool:
        """Push a body towards walking speed. Returns whether it is light enough to move."""
        settings, entity, way = self._settings, int(self._bodies.ids[hit.row]), -_level(hit.normal)
        body = self._world.get(entity, RigidBody)
        if body is None or body.kinematic or self._bodies.kinds[hit.row] != DYNAMIC:
            return False
        wanted = body.mass * float((walk - body.velocity) @ way)
        if (impulse := min(wanted, settings.character_force * dt)) > 0:
            kick(self._world, entity, way * impulse, np.zeros(3))
        return body.mass * body.friction * abs(settings.gravity[1]) < settings.character_force

    def _velocity_at(self, row: int, point: Floats, dt: float) -> Floats:
        pose = self._bodies.pose[row]
        axes = quaternion.to_matrix(pose[ROTATION])
        if (start := self.carried_from.get(int(self._bodies.ids[row]))) is not None:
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
