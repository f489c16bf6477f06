"""One fixed step: the ECS into Bullet, Bullet's step, and the result back in one batch."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import compress, product, repeat

import numpy as np
from numpy.typing import NDArray
from panda3d import bullet
from panda3d import core as p3d

from tecs import Query, Transform3D, World
from tecs.support import quaternion

from ...world import CHUNK, BrickWorld, ChunkKey
from .._block_boxes import inside_solids
from .._cells import Ground, Loaded, loaded_test
from .._components import BodyLost, Contact, ContactEnded, Floats, Ints
from .._settings import Settings
from ..spatial import SpatialIndex, Tree
from . import _kernels as k
from ._bodies import (
    DYNAMIC,
    FIXED,
    KINEMATIC,
    MASS,
    POSITION,
    RESTITUTION,
    ROTATION,
    SPIN,
    VELOCITY,
    Bodies,
)
from ._contacts import Contacts
from ._currents import Currents
from ._grouping import Grouping, middles
from ._hitboxes import Hitboxes
from ._seams import Seams
from ._sites import JOIN, Site, Sites
from ._space import Space
from ._terrain import Terrain

_Node = bullet.BulletRigidBodyNode
_CHORES = 10  # steps between looks for bodies that are lost, or have strayed from their site
_PROBES, _MOST_LIFT = 32, 256  # points tested in a buried body, and cells searched above it
# Bullet undoes an overlap of under 0.04 by adding speed: this many cells in each substep.
_RECOVERY = 0.2 * 0.04
_RUNAWAY = 1e9  # a speed or spin that only an overflow gives
_SWEEP = 60  # steps between droppings of unused colliders and sites


class Simulation:
    """Bullet's side of `Physics`. All of it can be thrown away and built again from the ECS."""

    def __init__(
        self,
        world: World,
        colliders: Sequence[Query],
        settings: Settings,
        ground: Ground,
        index: SpatialIndex,
    ) -> None:
        self._world, self._settings, self._ground = world, settings, ground
        self.sites = Sites()
        self.bodies = Bodies(world, colliders)
        self.terrain = Terrain(world.resources[BrickWorld])
        self._grouping = Grouping(self.bodies, self.sites)
        self._hitboxes = Hitboxes(world, index, self.bodies)
        self._seams = Seams(self.bodies)
        self._tree = Tree()  # over where each body may go, while any is fast
        self._contacts = Contacts()
        self._currents = Currents(self.bodies, settings)
        self._gravity: tuple[float, ...] | None = None
        self._steps = 0
        self.carried_from: dict[int, Floats] = {}  # kinematic bodies' poses before the last step

    def step(self, dt: float) -> list[Contact | ContactEnded]:
        events: list[Contact | ContactEnded] = []
        bodies, chores = self.bodies, self._steps % _CHORES == 0
        self._steps += 1
        self.follow()
        changed = self._follow_world()
        loaded = loaded_test(self.terrain.voxels)
        if changed or chores:
            self._hold(np.flatnonzero(bodies.attached), loaded)
        if not bodies.attached.all():
            self._release(loaded)
        self._drive(dt)
        self._hitboxes.follow()
        self._currents.push(self.terrain.voxels, dt, sleepers=chores)
        self.carried_from = {int(bodies.ids[row]): pose for row, pose in bodies.carried.items()}
        running = bodies.awake & bodies.attached
        if bodies.carried or running.any():
            travel, needs = self._plan(dt, np.flatnonzero(running))
            self._regroup(dt, running, needs, thorough=chores)
            events = self._simulate(dt, running, travel, needs, loaded)
        if chores:
            self._remove_fallen()
        if self._steps % _SWEEP == 0:
            self.terrain.keep_only(bodies.regions)
            self._drop_unused_sites()
            p3d.TransformState.garbage_collect()  # otherwise only drawing does
        return events

    def follow(self) -> None:
        if lost := self.bodies.follow():
            self._lose(lost)
            self.follow()

    def finish(self) -> list[Contact | ContactEnded]:
        """Return the end of every contact, once the last collider has gone."""
        return self._contacts.events({}, self._origin_of, set(), set())

    def advance(self, space: Space, dt: float) -> None:
        """Run Bullet itself."""
        self._seams.do_physics(space, dt)

    def _follow_world(self) -> bool:
        """Take in changes to gravity and the voxels. Returns whether any near a body changed."""
        settings, bodies, voxels = self._settings, self.bodies, self._world.resources[BrickWorld]
        if settings.gravity != self._gravity:
            bodies.gravity[:] = self._gravity = settings.gravity
            for row in np.flatnonzero(bodies.kinds == DYNAMIC).tolist():
                bodies.set_gravity(row)
            bodies.wake(bodies.kinds == DYNAMIC)
        if voxels is not self.terrain.voxels:
            bodies.regions[:] = 0
            self.terrain.keep_only(bodies.regions)
            self.terrain = Terrain(voxels)
            bodies.wake(bodies.kinds == DYNAMIC)
        changes = self.terrain.follow_edits(bodies.regions, bodies.homes)
        for box in changes:
            bodies.wake_near(box)
        if changes:
            self._unbury(np.any([bodies.touching(box, 0) for box in changes], axis=0))
        return bool(changes)

    def _unbury(self, near: NDArray[np.bool_]) -> None:
        """Lift out the bodies that an edit has filled over, which Bullet might push downwards."""
        bodies, voxels, lifted = self.bodies, self.terrain.voxels, False

        def inside(points: Floats) -> list[bool]:
            return inside_solids(voxels, points).tolist()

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

    def _plan(self, dt: float, rows: Ints) -> tuple[Floats, Ints]:
        """Return how far each body may go in this step, and how many substeps it needs."""
        bodies = self.bodies
        travel, needs = np.zeros(len(bodies.ids)), np.ones(len(bodies.ids), np.int64)
        if k.measure_travel(rows, bodies.rows(), dt, travel, swept := bodies.bounds.copy()):
            self._tree.fit(swept)
            bricks, tree = self.terrain.voxels.bricks(), (self._tree.nodes, self._tree.links)
            k.count_substeps(rows, bodies.rows(), dt, bricks, tree, travel, needs)
        self._hitboxes.survey(rows, dt, travel, needs)
        return travel, needs

    def _regroup(
        self, dt: float, running: NDArray[np.bool_], needs: Ints, *, thorough: bool
    ) -> None:
        moving = running
        if self.bodies.carried:
            moving = running.copy()
            moving[list(self.bodies.carried)] = True
        if moves := self._grouping.moves(moving, dt, needs, thorough=thorough):
            for row in moves:
                self.bodies.detach(row)
            self._attach(moves)
        if len(self.sites) > 1:
            self._grouping.copy_fixed()

    def _by_space(self, rows: Ints) -> dict[Space, Ints]:
        """Sort attached rows by their Bullet worlds. One with a kinematic mover is there too."""
        bodies, spaces = self.bodies, self.sites.spaces
        if len(self.sites) == 1:
            return {spaces[0]: rows}
        numbers = self.sites.space_numbers()
        which = numbers[bodies.sites[rows]]
        carried = numbers[bodies.sites[[row for row in bodies.carried if bodies.attached[row]]]]
        return {spaces[i]: rows[which == i] for i in np.union1d(which, carried).tolist()}

    def _simulate(
        self,
        dt: float,
        running: NDArray[np.bool_],
        travel: Floats,
        needs: Ints,
        loaded: Loaded | None,
    ) -> list[Contact | ContactEnded]:
        bodies, world = self.bodies, self._world
        groups = self._by_space(awake := np.flatnonzero(running))
        substeps = {space: int(needs[rows].max(initial=1)) for space, rows in groups.items()}
        self._survey(awake, travel, loaded)
        self._seams.survey(awake, travel, self.terrain)
        self._hitboxes.attach()
        if travel.max() >= k.MOST_TRAVEL:
            self._limit_speed(dt)
        observed = world.has_observers(Contact) or world.has_observers(ContactEnded)
        for space, count in substeps.items():
            try:
                self._run_space(space, dt, count, observed)
            except AssertionError:  # Panda3D's, for a body that the solver has made NaN
                if not self._stop_overflowed(space):
                    raise
        bodies.carried.clear()
        before = bodies.pose[:, VELOCITY].copy()
        self._read_back(running)
        for space, rows in groups.items():
            if substeps[space] > 1:
                self._calm(rows, before[rows], dt / substeps[space])
        if observed:
            return self._contact_events([s for s in self.sites.spaces if s not in groups])
        self._contacts.forget()
        return []

    def _stop_overflowed(self, space: Space) -> bool:
        """Mark runaway bodies, so that reading back loses them. Returns whether there are any."""
        found = False
        for node in space.bullet.get_rigid_bodies():
            if not sum(map(abs, (*node.linear_velocity, *node.angular_velocity))) < _RUNAWAY:
                node.linear_velocity, found = p3d.LVector3f(math.inf), True
        return found

    def _survey(self, rows: Ints, travel: Floats, loaded: Loaded | None) -> None:
        """Put the world's boxes wherever some bodies may go."""
        moved = np.empty(len(rows), np.int64)
        if count := k.survey(rows, self.bodies.rows(), travel, moved):
            self._hold(moved[:count], loaded)
            self._cover(moved[:count])

    def _cover(self, rows: Ints) -> None:
        bodies = self.bodies
        rows = rows[bodies.attached[rows]]
        for site in dict.fromkeys(bodies.homes[rows]):
            self.terrain.cover(site, bodies.regions[rows[bodies.sites[rows] == site.number]])

    def _run_space(self, space: Space, dt: float, substeps: int, observed: bool) -> None:
        bodies = self.bodies
        carried = [
            r for r in bodies.carried if bodies.attached[r] and bodies.homes[r].space is space
        ]
        for substep in range(1, substeps + 1):
            for row in carried:
                bodies.put(row, _between(bodies.carried[row], bodies.pose[row], substep / substeps))
                bodies.nodes[row].set_active(True, True)
            self._hitboxes.advance(space, (substep - 1) / substeps)
            self.advance(space, dt / substeps)
            if observed:
                self._contacts.collect(space.bullet)

    def _contact_events(self, resting: list[Space]) -> list[Contact | ContactEnded]:
        bodies = self.bodies
        for space in resting:  # what sleeps there still touches
            self._contacts.collect(space.bullet)
        free = bodies.kinds == DYNAMIC
        asleep = set(bodies.ids[free & ~bodies.awake].tolist())
        masses = zip(bodies.ids[free].tolist(), bodies.properties[free, MASS].tolist(), strict=True)
        return self._contacts.events(dict(masses), self._origin_of, self._hitboxes.entities, asleep)

    def _origin_of(self, entity: int) -> Floats:
        if len(self.sites) == 1:
            return self.sites.home.origin
        return self.bodies.origins[self.bodies.row_of(entity) or 0]

    def _calm(self, rows: Ints, before: Floats, substep: float) -> None:
        """Take from fast bodies the rebound that comes of short substeps, not of restitution."""
        bodies, most = self.bodies, 1.1 * _RECOVERY / substep
        change = bodies.pose[rows, VELOCITY] - before
        size = np.linalg.norm(change, axis=1)
        hit = (size > 4 * most) & np.isfinite(size) & (bodies.kinds[rows] == DYNAMIC)
        rows, normal = rows[hit], change[hit] / size[hit, None]
        inwards = -(before[hit] * normal).sum(axis=1)
        extra = size[hit] - inwards * (1 + bodies.properties[rows, RESTITUTION])
        extra = np.where((inwards > 0) & (extra > 0) & (extra <= most), extra, 0)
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
        k.absorb(raw, rows, bodies.origins, bodies.frame, bodies.pose)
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

    def _may_run(self, rows: Ints, loaded: Loaded) -> NDArray[np.bool_]:
        bodies = self.bodies
        fine = bodies.kinds[rows] != DYNAMIC
        chunks = (bodies.bounds[rows[~fine]] + (-1, -1, -1, 1, 1, 1)) // CHUNK
        boxes = list(map(tuple, chunks.astype(np.int64).tolist()))
        known = {box: all(map(loaded, _chunks(*box))) for box in set(boxes)}
        fine[~fine] = [known[box] for box in boxes]
        return fine

    def _hold(self, rows: Ints, loaded: Loaded | None) -> None:
        """Take out of Bullet the bodies that are in unloaded space."""
        for row in rows[~self._may_run(rows, loaded)].tolist() if loaded else ():
            self.bodies.detach(row)

    def _release(self, loaded: Loaded | None) -> None:
        bodies, sites = self.bodies, self.sites
        rows = np.flatnonzero(~bodies.attached)
        if loaded is not None:
            rows = rows[self._may_run(rows, loaded)]
        places = middles(bodies.bounds[rows])
        homes = dict.fromkeys(rows.tolist(), sites.home)
        for i in np.flatnonzero(
            (bodies.kinds[rows] != FIXED) & (np.abs(places) > JOIN).any(axis=1)
        ):
            homes[int(rows[i])] = sites.near(places[i])
        if homes:
            self._attach(homes)

    def _attach(self, homes: dict[int, Site]) -> None:
        bodies = self.bodies
        for row, site in homes.items():
            bodies.attach(row, site)
        # A sleeper needs ground under it too, for the step in which something wakes it.
        rows = np.array(list(homes), np.int64)
        sleepers = rows[(bodies.kinds[rows] == DYNAMIC) & ~bodies.awake[rows]]
        around = (bodies.bounds[sleepers] + (-2, -2, -2, 2, 2, 2)) // k.REGION + (0, 0, 0, 1, 1, 1)
        bodies.regions[sleepers] = around
        self._cover(sleepers)

    def _drop_unused_sites(self) -> None:
        if len(self.sites) == 1:
            return
        used = {0, *self._hitboxes.sites, *self.bodies.sites[self.bodies.attached].tolist()}
        for site in list(self.sites.by_number.values()):
            if site.number not in used and not site.visited:
                self.terrain.leave(site)
                self.sites.drop(site)
            site.visited = False

    def _remove_fallen(self) -> None:
        settings, bodies = self._settings, self.bodies
        falling = bodies.awake & bodies.attached & (bodies.pose[:, k.VELOCITY + 1] < 0)
        lost = (np.abs(bodies.pose[:, POSITION]) >= 2.0**31).any(axis=1)
        if settings.gravity[1] < 0 and falling.any():
            floors = bodies.bounds[bodies.kinds != DYNAMIC, 1].tolist()
            if (level := self._ground.level()) is not None:
                floors.append(level)
            lost |= falling & (bodies.bounds[:, 4] < min(floors, default=0) - settings.fall_limit)
        self._lose(bodies.ids[lost].tolist())

    def _lose(self, entities: list[int]) -> None:
        for entity in entities:
            if (at := self._world.get(entity, Transform3D)) is not None:
                try:
                    self._world.emit(BodyLost(entity, tuple(at.position.tolist())))
                finally:
                    self._world.despawn(entity)


def _chunks(x0: int, y0: int, z0: int, x1: int, y1: int, z1: int) -> Iterator[ChunkKey]:
    return product(range(x0, x1 + 1), range(y0, y1 + 1), range(z0, z1 + 1))


def _between(start: Floats, end: Floats, fraction: float) -> Floats:
    start = start.copy()
    if start[ROTATION] @ end[ROTATION] < 0:
        start[ROTATION] *= -1
    return start + (end - start) * fraction
