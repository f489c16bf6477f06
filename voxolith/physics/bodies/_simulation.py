"""One fixed step: the ECS into Bullet, Bullet's step, and the result back in one batch."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import compress, product, repeat
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from panda3d import bullet
from panda3d import core as p3d

from tecs import Transform3D
from tecs.support import quaternion

from ...world import CHUNK, ChunkKey
from .._cells import Loaded, loaded_test
from .._components import BodyLost, Contact, ContactEnded, Floats, Ints
from . import _kernels as k
from ._bodies import DYNAMIC, KINEMATIC, POSITION, ROTATION, SPIN, VELOCITY, Bodies
from ._character_vs_bodies import CharacterVsBodies
from ._contacts import Contacts
from ._terrain import Terrain

if TYPE_CHECKING:
    from .._physics import Physics

_Node = bullet.BulletRigidBodyNode
_RECENTRE = 1024  # cells from the origin at which it moves to the action
_FURTHEST = 16384  # cells from the origin beyond which float32 is too coarse, and bodies wait
_CHORES = 10  # steps between looks for lost bodies and a better origin
_PROBES, _MOST_LIFT = 32, 256  # points tested in a buried body, and cells searched above it
# Bullet undoes an overlap of under 0.04 by adding speed: this many cells in each substep.
_RECOVERY = 0.2 * 0.04
_SWEEP = 60  # steps between droppings of unused colliders


def _new_space() -> Any:
    # Read when the world is made. Split impulses part overlapping bodies without throwing them.
    page = p3d.load_prc_file_data("", "bullet-split-impulse 1\nbullet-solver-iterations 12")
    try:
        space = bullet.BulletWorld()
    finally:
        p3d.unload_prc_file(page)
    space.force_update_all_aabbs = False
    return space


class Simulation:
    """Bullet's side of `Physics`. All of it can be thrown away and built again from the ECS."""

    def __init__(self, physics: "Physics") -> None:
        self._physics, self._world = physics, physics._world
        self.space, self.origin = _new_space(), np.zeros(3)
        self.bodies = Bodies(self._world, physics._colliders, self.space, self.origin)
        self.terrain = Terrain(self.space, physics._app.voxels, self.origin)
        self._contacts = Contacts()
        self._gravity: tuple[float, ...] | None = None
        self._steps = 0
        self.footing = CharacterVsBodies(physics, self)
        self.carried_from: dict[int, Floats] = {}  # kinematic bodies' poses before the last step

    def step(self, dt: float) -> None:
        bodies, chores = self.bodies, self._steps % _CHORES == 0
        self._steps += 1
        self.follow()
        loaded = loaded_test(self._world)
        if self._follow_world() or chores:
            self._recentre()
            self._hold(np.flatnonzero(bodies.attached), loaded)
        if not bodies.attached.all():
            self._release(loaded)
        self._drive(dt)
        self.carried_from = {int(bodies.ids[row]): pose for row, pose in bodies.carried.items()}
        running = bodies.awake & bodies.attached
        if bodies.carried or running.any():
            self._simulate(dt, running, loaded)
        if chores:
            self._remove_fallen()
        if self._steps % _SWEEP == 0:
            self.terrain.keep_only(bodies.regions)
            p3d.TransformState.garbage_collect()  # otherwise only drawing does

    def follow(self) -> None:
        if lost := self.bodies.follow():
            self._lose(lost)
            self.follow()

    def finish(self) -> None:
        """Report the end of every contact, once the last collider has gone."""
        for event in self._contacts.events(self.origin, {}):
            self._world.emit(event)

    def advance(self, dt: float) -> None:
        """Run Bullet itself."""
        self.space.do_physics(dt, 0)

    def _follow_world(self) -> bool:
        """Take in changes to gravity and the voxels. Returns whether any near a body changed."""
        physics, bodies = self._physics, self.bodies
        if physics.gravity != self._gravity:
            bodies.gravity[:] = self._gravity = physics.gravity
            for row in np.flatnonzero(bodies.kinds == DYNAMIC).tolist():
                bodies.set_gravity(row)
            bodies.wake(bodies.kinds == DYNAMIC)
        if physics._app.voxels is not self.terrain.voxels:
            bodies.regions[:] = 0
            self.terrain.keep_only(bodies.regions)
            self.terrain = Terrain(self.space, physics._app.voxels, self.origin)
            bodies.wake(bodies.kinds == DYNAMIC)
        changes = self.terrain.follow_edits(bodies.regions)
        for box in changes:
            bodies.wake_near(box)
        if changes:
            self._unbury(np.any([bodies.touching(box, 0) for box in changes], axis=0))
        return bool(changes)

    def _unbury(self, near: NDArray[np.bool_]) -> None:
        """Lift out the bodies that an edit has filled over, which Bullet might push downwards."""
        bodies, voxels, lifted = self.bodies, self.terrain.voxels, False

        def inside(points: Floats) -> list[bool]:
            cells = np.floor(points).astype(np.int64).tolist()
            return [bool(voxels.palette.solid[voxels.get(*cell)]) for cell in cells]

        for row in np.flatnonzero(near & bodies.attached & (bodies.kinds == DYNAMIC)).tolist():
            solid, pose = bodies.solids[row], bodies.pose[row]
            axes = quaternion.to_matrix(pose[ROTATION] / np.linalg.norm(pose[ROTATION]))
            centre = pose[POSITION] + axes @ solid.centre
            if not inside(centre[None])[0]:
                continue
            points = centre + solid.samples[:: len(solid.samples) // _PROBES + 1] @ axes.T
            if np.mean(inside(points)) < 0.5:
                continue
            free = (up for up in range(1, _MOST_LIFT) if not any(inside(points + (0, up, 0))))
            if up := next(free, 0):
                at = self._world.get_mut(int(bodies.ids[row]), Transform3D)
                assert at is not None
                at.position, lifted = at.position + (0, up, 0), True
        if lifted:
            self.follow()

    def _simulate(self, dt: float, running: NDArray[np.bool_], loaded: Loaded | None) -> None:
        bodies, rows = self.bodies, np.flatnonzero(running)
        travel, moved = np.zeros(len(running)), np.empty(len(rows), np.int64)
        substeps, count = k.survey(
            rows, bodies.pose, bodies.frame, bodies.bounds, dt,
            *self.terrain.voxels._store.tables[:2], travel, bodies.regions, moved,
        )  # fmt: skip
        if count:
            if loaded is not None:
                self._hold(moved[:count], loaded)
            self.terrain.cover(bodies.regions[moved[:count]])
        if travel.max() >= k.MOST_TRAVEL:
            self._limit_speed(dt)
        observers = self._world._observers
        observed = observers.get(Contact) or observers.get(ContactEnded)
        for substep in range(1, substeps + 1):
            for row, start in bodies.carried.items():
                bodies.put(row, _between(start, bodies.pose[row], substep / substeps))
                bodies.nodes[row].set_active(True, True)
            self.advance(dt / substeps)
            if observed:
                self._contacts.collect(self.space)
        bodies.carried.clear()
        before = bodies.pose[rows, VELOCITY]
        self._read_back(running)
        if substeps > 1:
            self._calm(rows, before, dt / substeps)
        if observed:
            free = bodies.kinds == DYNAMIC
            masses = zip(
                bodies.ids[free].tolist(), bodies.properties[free, 0].tolist(), strict=True
            )
            for event in self._contacts.events(self.origin, dict(masses)):
                self._world.emit(event)
        else:
            self._contacts.forget()

    def _calm(self, rows: Ints, before: Floats, substep: float) -> None:
        """Take from fast bodies the rebound that comes of short substeps, not of restitution."""
        bodies, most = self.bodies, 1.1 * _RECOVERY / substep
        change = bodies.pose[rows, VELOCITY] - before
        size = np.linalg.norm(change, axis=1)
        hit = (size > 4 * most) & (bodies.kinds[rows] == DYNAMIC)
        rows, normal = rows[hit], change[hit] / size[hit, None]
        inwards = -(before[hit] * normal).sum(axis=1)
        extra = size[hit] - inwards * (1 + bodies.properties[rows, 2])
        extra *= (inwards > 0) & (extra > 0) & (extra <= most)
        if extra.any():
            bodies.pose[rows, VELOCITY] -= normal * extra[:, None]
            bodies.set_motion(rows)
            bodies.publish(np.bincount(rows, minlength=len(bodies.ids)) > 0)

    def _read_back(self, before: NDArray[np.bool_]) -> None:
        """Copy out what moved. Each `map` runs in C, and the numbers land in one buffer."""
        bodies = self.bodies
        active = np.frombuffer(bytes(map(_Node.is_active, bodies.node_list)), bool)
        simulated = bodies.attached & (bodies.kinds == DYNAMIC)
        np.copyto(bodies.awake, active, where=simulated)
        changed = (before | active) & simulated
        nodes, rows = list(compress(bodies.node_list, changed.tobytes())), np.flatnonzero(changed)
        data = p3d.Datagram()
        matrices = map(p3d.TransformState.get_mat, map(_Node.get_transform, nodes))
        deque(map(p3d.LMatrix4f.write_datagram_fixed, matrices, repeat(data)), 0)
        for read in (_Node.get_linear_velocity, _Node.get_angular_velocity):
            deque(map(p3d.LVecBase3f.write_datagram_fixed, map(read, nodes), repeat(data)), 0)
        raw = np.frombuffer(data.get_message(), np.float32)
        k.absorb(raw, rows, self.origin, bodies.frame, bodies.pose)
        k.enclose(rows, bodies.pose, bodies.frame, bodies.bounds)
        bodies.publish(changed)
        if not np.isfinite(raw).all():
            self._lose(bodies.ids[~np.isfinite(bodies.pose).all(axis=1)].tolist())

    def _drive(self, dt: float) -> None:
        """Move kinematic bodies by their velocities."""
        bodies = self.bodies
        if not (driven := bodies.kinds == KINEMATIC).any():
            return
        driven &= bodies.attached & bodies.pose[:, k.VELOCITY :].any(axis=1)
        for row in np.flatnonzero(driven).tolist():
            pose, centre = bodies.pose[row], bodies.solids[row].centre
            bodies.carried.setdefault(row, pose.copy())
            pose[POSITION] += pose[VELOCITY] * dt
            if speed := math.hypot(*pose[SPIN]):
                pose[POSITION] += quaternion.to_matrix(pose[ROTATION]) @ centre
                turn = quaternion.from_axis_angle(pose[SPIN], speed * dt)
                turn = quaternion.multiply(turn, pose[ROTATION])
                pose[ROTATION] = (turn / np.linalg.norm(turn)).astype(np.float32)
                pose[POSITION] -= quaternion.to_matrix(pose[ROTATION]) @ centre
        bodies.publish(driven)
        k.enclose(
            np.array(list(bodies.carried), np.int64), bodies.pose, bodies.frame, bodies.bounds
        )
        for row in bodies.carried:
            bodies.wake_near(bodies.bounds[row])

    def _limit_speed(self, dt: float) -> None:
        bodies, limit = self.bodies, k.MOST_TRAVEL / dt
        speeds = np.linalg.norm(bodies.pose[:, VELOCITY], axis=1)
        rows = np.flatnonzero((speeds > limit) & (bodies.kinds == DYNAMIC))
        bodies.pose[rows, VELOCITY] *= (limit / speeds[rows])[:, None]
        bodies.set_motion(rows)

    def _recentre(self) -> None:
        """Move the origin to the awake body or character nearest the camera, if that is far off."""
        bodies = self.bodies
        walkers = [np.tile(a.get(Transform3D).position, 2) for a in self._physics._characters]
        boxes = np.concatenate([bodies.bounds[bodies.awake], *walkers])
        distances = _distances(boxes, self.origin)
        if not (distances >= _RECENTRE).any():
            return
        camera = self._world.get(self._physics._app.camera, Transform3D) or Transform3D()
        nearest = _distances(boxes, camera.position).argmin()
        if not _RECENTRE <= distances[nearest] < math.inf:
            return
        for row in range(len(bodies.ids)):
            bodies.detach(row)
        self.terrain.keep_only(bodies.regions)
        self.origin[:] = np.round((boxes[nearest, :3] + boxes[nearest, 3:]) / 2)
        bodies.carried.clear()
        for row in range(len(bodies.ids)):
            bodies.jump(row)

    def _may_run(self, rows: Ints, loaded: Loaded | None) -> NDArray[np.bool_]:
        bodies = self.bodies
        fine = _distances(bodies.bounds[rows], self.origin) < _FURTHEST
        if loaded is not None:
            asked = fine & (bodies.kinds[rows] == DYNAMIC)
            chunks = (bodies.bounds[rows[asked]] + (-1, -1, -1, 1, 1, 1)) // CHUNK
            boxes = list(map(tuple, chunks.astype(np.int64).tolist()))
            known = {box: all(map(loaded, _chunks(*box))) for box in set(boxes)}
            fine[asked] = [known[box] for box in boxes]
        return fine

    def _hold(self, rows: Ints, loaded: Loaded | None) -> None:
        """Take out of Bullet the bodies that are too far away or in unloaded space."""
        for row in rows[~self._may_run(rows, loaded)].tolist():
            self.bodies.detach(row)

    def _release(self, loaded: Loaded | None) -> None:
        bodies = self.bodies
        if (bodies.awake & ~bodies.attached).any():
            self._recentre()
        rows = np.flatnonzero(~bodies.attached)
        rows = rows[self._may_run(rows, loaded)]
        for row in rows.tolist():
            bodies.attach(row)
        # A sleeper needs ground under it too, for the step in which something wakes it.
        sleepers = rows[(bodies.kinds[rows] == DYNAMIC) & ~bodies.awake[rows]]
        around = (bodies.bounds[sleepers] + (-2, -2, -2, 2, 2, 2)) // k.REGION + (0, 0, 0, 1, 1, 1)
        bodies.regions[sleepers] = around
        self.terrain.cover(bodies.regions[sleepers])

    def _remove_fallen(self) -> None:
        physics, bodies = self._physics, self.bodies
        falling = bodies.awake & bodies.attached & (bodies.pose[:, k.VELOCITY + 1] < 0)
        lost = (np.abs(bodies.pose[:, POSITION]) >= 2.0**31).any(axis=1)
        if physics.gravity[1] < 0 and falling.any():
            floors = bodies.bounds[bodies.kinds != DYNAMIC, 1].tolist()
            if (level := physics._lowest_level()) is not None:
                floors.append(level)
            lost |= falling & (bodies.bounds[:, 4] < min(floors, default=0) - physics.fall_limit)
        self._lose(bodies.ids[lost].tolist())

    def _lose(self, entities: list[int]) -> None:
        for entity in entities:
            if (at := self._world.get(entity, Transform3D)) is not None:
                try:
                    self._world.emit(BodyLost(entity, tuple(at.position.tolist())))
                finally:
                    self._world.despawn(entity)


def _distances(boxes: Floats, point: Floats) -> Floats:
    """Return how far each box is from a point, along the furthest axis."""
    return np.maximum(boxes[:, :3] - point, point - boxes[:, 3:]).max(axis=1)


def _chunks(x0: int, y0: int, z0: int, x1: int, y1: int, z1: int) -> Iterator[ChunkKey]:
    return product(range(x0, x1 + 1), range(y0, y1 + 1), range(z0, z1 + 1))


def _between(start: Floats, end: Floats, fraction: float) -> Floats:
    start = start.copy()
    if start[ROTATION] @ end[ROTATION] < 0:
        start[ROTATION] *= -1
    return start + (end - start) * fraction
