"""Mirrors the ECS's colliders as Bullet nodes, and finds what the game has changed in them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs import Transform3D, World
from tecs.ecs import Archetype, Query

from .._collider import Collider
from .._components import (
    ALL_LAYERS,
    DEFAULT_LAYERS,
    LEAP,
    CollisionLayers,
    Floats,
    Ints,
    RigidBody,
    Sensor,
    out_of_range,
)
from .._mass import solid_of, usable_scale
from ..spatial import DYNAMIC as DYNAMIC
from ..spatial import FIXED as FIXED
from ..spatial import KINEMATIC as KINEMATIC
from . import _kernels as k
from ._shapes import new_node, placement, shapes_of
from ._sites import Site
from ._space import Group, Part

POSITION, ROTATION = slice(k.POSITION, k.ROTATION), slice(k.ROTATION, k.SCALE)
SCALE, VELOCITY, SPIN = slice(k.SCALE, k.VELOCITY), slice(k.VELOCITY, k.SPIN), slice(k.SPIN, k.POSE)
_PLACE, _MOTION = slice(k.POSITION, k.SCALE), slice(k.VELOCITY, k.POSE)
_PROPERTIES = (
    "mass", "friction", "restitution", "linear_damping", "angular_damping", "gravity_scale",
)  # fmt: skip
MASS, RESTITUTION = _PROPERTIES.index("mass"), _PROPERTIES.index("restitution")
CONTACT_MARGIN = 0.25  # cells within which a change may disturb a sleeper
_FIXED_PROPERTIES = (0, 1, 1, 0, 0, 0)
_RESTING = 0.3  # cells a second; a body of which no part is faster falls asleep after two seconds
_STILL = 1e-4  # the same, where there is no weight or friction that would stop it
_TREMBLE = 0.01  # the same, for a body with weight that lies on something slippery
# Beyond these, Bullet's float32 overflows. No body is let go as fast as the first anyway.
_FASTEST, _STRONGEST, _MASSES = 1e5, 1e9, (1e-12, 1e15)
LARGEST, _LARGEST_FREE = 1e10, 1e6  # cells across
_COLUMNS: dict[str, tuple[Any, tuple[int, ...]]] = {
    "ids": (np.int64, ()),
    "colliders": (object, ()),
    "solids": (object, ()),
    "nodes": (object, ()),
    "kinds": (np.int8, ()),
    "awake": (bool, ()),
    "attached": (bool, ()),
    "homes": (object, ()),
    "sites": (np.int64, ()),
    "origins": (float, (3,)),
    "versions": (np.int64, ()),
    "pose": (float, (k.POSE,)),
    "properties": (float, (len(_PROPERTIES),)),
    "volumes": (float, ()),
    "frame": (float, (k.FRAME,)),
    "bounds": (float, (6,)),
    "regions": (np.int64, (6,)),
    "filters": (np.int64, (2,)),
    "sensors": (bool, ()),
    "is_box": (bool, ()),
    "addresses": (np.int64, ()),
    "near_seam": (bool, ()),
}


class Bodies:
    """A row for each collider, in the order of the queries' archetypes."""

    ids: Ints
    colliders: NDArray[Any]
    solids: NDArray[Any]
    nodes: NDArray[Any]
    kinds: NDArray[np.int8]
    awake: NDArray[np.bool_]
    attached: NDArray[np.bool_]  # false while a body is held in unloaded space
    homes: NDArray[Any]  # the `Site` of each that is attached, and its number and origin
    sites: Ints
    origins: Floats
    versions: Ints  # of a fixed collider: the `fixed_revision` of its last change
    pose: Floats  # as the ECS and Bullet last agreed
    properties: Floats
    volumes: Floats
    frame: Floats
    bounds: Floats
    regions: Ints
    filters: Ints  # layers and mask
    sensors: NDArray[np.bool_]
    is_box: NDArray[np.bool_]
    addresses: Ints  # of the nodes
    near_seam: NDArray[np.bool_]  # so that its node reports new contacts

    def __init__(self, world: World, queries: Sequence[Query]) -> None:
        self._world, self._queries = world, queries
        self.fixed_revision = 0
        for name, (dtype, shape) in _COLUMNS.items():
            setattr(self, name, np.zeros((0, *shape), dtype))
        self.gravity = np.zeros(3)
        self.spans: list[tuple[Archetype, slice]] = []
        self.node_list: list[Any] = []
        self.carried: dict[int, Floats] = {}  # kinematic rows that move, and their poses before
        self._structure = -1
        self._seen: dict[Archetype, int] = {}

    def follow(self) -> list[int]:
        """Make Bullet agree with the ECS. Returns the entities whose numbers are not finite."""
        structure = sum(a.structure_count for query in self._queries for a in query.archetypes)
        if structure != self._structure:
            self._reorder()
            self._structure = structure
        lost, faults = [], []
        for archetype, span in self.spans:
            if self._seen.get(archetype) != _writes(archetype) and archetype.has(RigidBody):
                faults += self._repair(archetype, span)
        if faults:
            raise ValueError(f"{'; '.join(faults)}. That is out of range, and has been put back")
        for archetype, span in self.spans:
            if self._seen.get(archetype) != _writes(archetype):
                lost += self._follow(archetype, span)
                self._seen[archetype] = _writes(archetype)
        return lost

    def publish(self, rows: NDArray[np.bool_]) -> None:
        """Write the poses to each archetype that has any of these rows."""
        for archetype, span in self.spans:
            if rows[span].any():
                pose = self.pose[span]
                at, body = archetype.get_mut(Transform3D), archetype.get_mut(RigidBody)
                at.position[:], at.rotation[:] = pose[:, POSITION], pose[:, ROTATION]
                body.velocity[:], body.angular_velocity[:] = pose[:, VELOCITY], pose[:, SPIN]
                self._seen[archetype] = _writes(archetype)

    def row_of(self, entity: int) -> int | None:
        rows = np.flatnonzero(self.ids == entity)
        return int(rows[0]) if len(rows) else None

    def touching(self, box: NDArray[Any], margin: float) -> NDArray[np.bool_]:
        near = (self.bounds[:, :3] <= box[3:] + margin) & (self.bounds[:, 3:] >= box[:3] - margin)
        return near.all(axis=1)

    def wake(self, rows: NDArray[np.bool_]) -> None:
        rows = rows & (self.kinds == DYNAMIC)
        self.awake |= rows
        for node in self.nodes[rows]:
            node.set_active(True, True)

    def wake_near(self, box: NDArray[Any]) -> None:
        self.wake(self.touching(box, CONTACT_MARGIN))

    def rows(self) -> k.Rows:
        return k.Rows(self.pose, self.frame, self.bounds, self.regions)

    def attach(self, row: int, site: Site) -> None:
        node = self.nodes[row]
        if (self.origins[row] != site.origin).any():
            self.origins[row] = site.origin
            self.jump(row)
        site.space.attach(node, self._group(row, site))
        self.attached[row], self.homes[row], self.sites[row] = True, site, site.number
        site.visited = True
        self._note_change(row)
        if self.kinds[row] == DYNAMIC:
            self.set_gravity(row)
            node.set_active(bool(self.awake[row]), True)

    def attach_copy(self, row: int, site: Site) -> Any:
        """Give another site a node for a fixed collider, and return it."""
        pose, original = self.pose[row], self.nodes[row]
        shapes = shapes_of(self.colliders[row], self.solids[row], usable_scale(pose[SCALE]), False)
        node = new_node(original.name, shapes)
        node.friction, node.restitution = original.friction, original.restitution
        node.set_transform(self._placement(row, pose, site.origin))
        site.space.attach(node, self._group(row, site))
        return node

    def detach(self, row: int) -> None:
        if self.attached[row]:
            self.homes[row].space.remove(self.nodes[row])
            self.attached[row], self.homes[row], self.regions[row] = False, None, 0
            self._note_change(row)

    def _note_change(self, row: int) -> None:
        if self.kinds[row] == FIXED:
            self.fixed_revision += 1
            self.versions[row] = self.fixed_revision

    def set_gravity(self, row: int) -> None:
        """Also say how slow the body must be to sleep, which is no excuse to stop one dead."""
        node, (_, friction, _, _, _, scale) = self.nodes[row], self.properties[row].tolist()
        node.gravity = gravity = tuple(
            min(max(pull * scale, -_STRONGEST), _STRONGEST) for pull in self.gravity.tolist()
        )
        weight, half = math.hypot(*gravity), self.frame[row, k.HALF :].tolist()
        resting = min(_RESTING, max(weight * min(friction, 0.5), min(weight / 2, _TREMBLE), _STILL))
        if self.colliders[row].kind == "capsule" and resting == _RESTING:
            resting *= 3  # it trembles on two points
        node.linear_sleep_threshold = resting * min(1, 2 * max(half))
        node.angular_sleep_threshold = resting / max(math.hypot(*half), 0.5)

    def put(self, row: int, pose: Floats) -> None:
        """Move a row's node to where an entity with this pose has its centre of mass."""
        self.nodes[row].set_transform(self._placement(row, pose, self.origins[row]))

    def _placement(self, row: int, pose: Floats, origin: Floats) -> Any:
        return placement(self.solids[row], pose[POSITION] - origin, pose[ROTATION])

    def _group(self, row: int, site: Site) -> Group:
        part = Part.FIXED if self.kinds[row] == FIXED else Part.BODY
        return Group(
            site.number, Part.SENSOR if self.sensors[row] else part, *self.filters[row].tolist()
        )

    def jump(self, row: int) -> None:
        """Put a node at its pose with no motion in between, which Bullet would take for speed."""
        self.nodes[row].kinematic = False
        self.put(row, self.pose[row])
        self.nodes[row].kinematic = bool(self.kinds[row] == KINEMATIC)

    def _reorder(self) -> None:
        filled = [a for query in self._queries for a in query.archetypes if len(a)]
        ends = np.cumsum([len(archetype) for archetype in filled]).tolist()
        self.spans = [(a, slice(end - len(a), end)) for a, end in zip(filled, ends, strict=True)]
        ids = np.concatenate([np.empty(0, np.int64), *(a.entities for a in filled)])
        _, new, old = np.intersect1d(ids, self.ids, assume_unique=True, return_indices=True)
        gone = np.ones(len(self.ids), bool)
        gone[old] = False
        for row in np.flatnonzero(gone).tolist():
            self._discard(row)
        renumbered = dict(zip(old.tolist(), new.tolist(), strict=True)) if self.carried else {}
        self.carried = {renumbered[r]: pose for r, pose in self.carried.items() if r in renumbered}
        for name, (dtype, shape) in _COLUMNS.items():
            column = np.zeros((len(ids), *shape), dtype)
            column[new] = getattr(self, name)[old]
            setattr(self, name, column)
        self.ids, self.node_list = ids, self.nodes.tolist()

    def _discard(self, row: int) -> None:
        if self.solids[row]:
            self.detach(row)
            self.wake(self.touching(self.bounds[row], CONTACT_MARGIN) & ~self.awake)

    def _repair(self, archetype: Archetype, span: slice) -> list[str]:
        """Give each bad field its last good value, or its default. Returns what was wrong."""
        body, faults = archetype.get(RigidBody), []
        for column, name in enumerate(_PROPERTIES):
            if (bad := out_of_range(name, values := getattr(body, name))).any():
                entity = archetype.entities[bad][0]
                faults.append(f"RigidBody {entity} had {name} {values[bad][0]:g}")
                known = self.kinds[span] != FIXED
                good = np.where(known, self.properties[span, column], getattr(RigidBody(), name))
                getattr(archetype.get_mut(RigidBody), name)[bad] = good[bad]
        return faults

    def _follow(self, archetype: Archetype, span: slice) -> list[int]:
        colliders = archetype.objects(Collider)
        pose, kinds, properties = _read(archetype)
        differs = pose != self.pose[span]
        retuned = (properties != self.properties[span]).any(axis=1)
        rebuilt = (colliders != self.colliders[span]) | (kinds != self.kinds[span])
        rebuilt |= differs[:, SCALE].any(axis=1)
        moved, pushed = differs[:, _PLACE].any(axis=1), differs[:, _MOTION].any(axis=1)
        sound: Any = np.isfinite(pose).all(axis=1) & pose[:, ROTATION].any(axis=1)
        sound &= (np.abs(pose[:, POSITION]) < 2.0**31).all(axis=1)
        for i in np.flatnonzero(rebuilt & sound).tolist():
            size = colliders[i]._reach * np.abs(usable_scale(pose[i, SCALE])).max()
            sound[i] = size <= (_LARGEST_FREE if kinds[i] == DYNAMIC else LARGEST)
        self._follow_filters(archetype, span)
        for i in np.flatnonzero((rebuilt | moved | retuned) & sound).tolist():
            row = span.start + i
            if rebuilt[i]:
                self._rebuild(row, colliders[i], kinds[i], pose[i])
            elif moved[i]:
                self._move(row, pose[i])
            if rebuilt[i] or retuned[i]:
                if kinds[i] != FIXED and not properties[i, MASS]:
                    masses: Any = archetype.get_mut(RigidBody).mass
                    masses[i] = self.solids[row].mass
                    properties[i, MASS] = masses[i]
                self._tune(row, properties[i])
        rows = np.flatnonzero((rebuilt | pushed) & sound)
        self.pose[span][rows, _MOTION] = pose[rows, _MOTION]
        self.set_motion(rows[kinds[rows] == DYNAMIC] + span.start)
        return archetype.entities[~sound].tolist()

    def _follow_filters(self, archetype: Archetype, span: slice) -> None:
        filters = np.empty((len(archetype), 2), np.int64)
        filters[:] = DEFAULT_LAYERS, ALL_LAYERS
        if archetype.has(CollisionLayers):
            given = archetype.get(CollisionLayers)
            filters[:, 0], filters[:, 1] = given.layers, given.mask
        is_sensor = archetype.has(Sensor)
        changed = (filters != self.filters[span]).any(axis=1) | (self.sensors[span] != is_sensor)
        for row in (np.flatnonzero(changed & self.attached[span]) + span.start).tolist():
            self.detach(row)  # it comes back in its new group
            self.wake_near(self.bounds[row])
        self.filters[span], self.sensors[span] = filters, is_sensor

    def set_motion(self, rows: Ints) -> None:
        self.awake[rows] = True
        if len(rows) and np.abs(self.pose[rows, _MOTION]).max() > _FASTEST:
            self._limit_motion(rows)
        for node, (x, y, z, a, b, c) in zip(
            self.nodes[rows], self.pose[rows, _MOTION].tolist(), strict=True
        ):
            node.set_linear_velocity((x, y, z))
            node.set_angular_velocity((a, b, c))
            node.set_active(True, True)

    def _limit_motion(self, rows: Ints) -> None:
        for part in (VELOCITY, SPIN):
            speeds = np.linalg.norm(self.pose[rows, part], axis=1, keepdims=True)
            self.pose[rows, part] *= _FASTEST / np.maximum(speeds, _FASTEST)

    def _rebuild(self, row: int, collider: Collider, kind: int, pose: Floats) -> None:
        self._discard(row)
        solid = solid_of(collider, pose[SCALE])
        shapes = shapes_of(collider, solid, usable_scale(pose[SCALE]), kind == DYNAMIC)
        node = self.nodes[row] = self.node_list[row] = new_node(str(self.ids[row]), shapes)
        self.colliders[row], self.solids[row], self.kinds[row] = collider, solid, kind
        self.volumes[row] = solid.volume
        half = (solid.hi - solid.lo) / 2
        self.frame[row] = np.concatenate([solid.centre, solid.turn, solid.lo + half, half])
        self.is_box[row], self.addresses[row] = collider.kind == "box", node.this
        self.near_seam[row] = False
        self.awake[row] = kind == DYNAMIC
        self._place(row, pose)

    def _move(self, row: int, pose: Floats) -> None:
        self.wake_near(self.bounds[row].copy())
        glides = np.abs(pose[POSITION] - self.pose[row, POSITION]).max() < LEAP
        if self.kinds[row] == KINEMATIC and self.attached[row] and glides:
            self.carried.setdefault(row, self.pose[row].copy())
            self.pose[row] = pose
        else:
            self.detach(row)  # it comes back with no contacts, and with its new bounds
            self._place(row, pose)

    def _place(self, row: int, pose: Floats) -> None:
        self.pose[row] = pose
        self.jump(row)
        k.enclose(np.array([row]), self.pose, self.frame, self.bounds)
        if self.kinds[row] != DYNAMIC:
            self.wake_near(self.bounds[row])

    def _tune(self, row: int, properties: Floats) -> None:
        node, self.properties[row] = self.nodes[row], properties
        mass, node.friction, node.restitution, linear, angular, _ = properties.tolist()
        if self.kinds[row] == DYNAMIC:
            mass = min(max(mass, _MASSES[0]), _MASSES[1])
            node.mass, node.linear_damping, node.angular_damping = mass, linear, angular
            node.inertia = tuple((self.solids[row].inertia * mass).tolist())
            self.set_gravity(row)
            self.awake[row] = True
            node.set_active(True, True)


def _read(archetype: Archetype) -> tuple[Floats, NDArray[np.int8], Floats]:
    """Return the poses, kinds and properties that the ECS has."""
    at, count = archetype.get(Transform3D), len(archetype)
    pose = np.zeros((count, k.POSE))
    kinds = np.full(count, FIXED, np.int8)
    properties = np.empty((count, len(_PROPERTIES)))
    pose[:, POSITION], pose[:, ROTATION], pose[:, SCALE] = at.position, at.rotation, at.scale
    if archetype.has(RigidBody):
        body = archetype.get(RigidBody)
        pose[:, VELOCITY], pose[:, SPIN] = body.velocity, body.angular_velocity
        kinds[:] = np.where(body.kinematic, KINEMATIC, DYNAMIC)
        for column, name in enumerate(_PROPERTIES):
            properties[:, column] = getattr(body, name)
    else:
        properties[:] = _FIXED_PROPERTIES
    return pose, kinds, properties


def _writes(archetype: Archetype) -> int:
    writes = archetype.write_count(Transform3D) + archetype.write_count(Collider)
    optional = filter(archetype.has, (RigidBody, CollisionLayers))
    return writes + sum(map(archetype.write_count, optional))
