"""Keeps bodies from catching on the seams of a level floor or a flat wall.

Bullet meets each box alone, so it finds edges and sides where two boxes join into one surface. The
bodies that are near such a seam report their new contacts, and the false ones are taken away before
the solver sees them. That is done for the voxels, and for fixed box colliders that are not tilted.
"""

import threading
from typing import Any

import numpy as np
from panda3d import bullet
from panda3d import core as p3d

from tecs.support import uninterrupted

from .._components import Floats, Ints
from ..spatial import Tree
from . import _seam_kernels
from ._bodies import DYNAMIC, FIXED, ROTATION, Bodies
from ._space import Space
from ._terrain import Terrain

_MOST_BOXES = 128  # that are looked at around one body
# How far a normal must lean over a hidden face. A sphere's center alone tells.
_LEAST_LEAN = {"sphere": -1.0, "capsule": 2e-3}
_OTHER_LEAN = 0.05
_NEWEST = 8  # manifolds that are tried before any is looked up


class _Hook:
    """Panda3D has one contact callback for the whole process.

    Setting it also changes the solver of the world that is asked, so a spare world does that.
    """

    lock = threading.Lock()
    world: Any = None


class Seams:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self._tree = Tree()
        self._level: _seam_kernels.Level | None = None
        self._built: tuple[Terrain, int, int] | None = None
        self._watched: dict[int, int] = {}  # the rows near a seam, by their nodes' addresses
        self._regions: dict[tuple[float, ...], range] = {}  # their boxes, by their corners
        self._tiles: dict[int, int] = {}  # the boxes of colliders, by their entities
        self._spaces: set[Space] = set()
        self._pairs: Ints = np.empty((0, 2), np.int64)  # the nodes of each manifold, when last seen

    def survey(self, rows: Ints, travel: Floats, terrain: Terrain) -> None:
        """Watch those of the awake rows that may come to a seam in this step."""
        bodies = self._bodies
        state = terrain, terrain.revision, bodies.fixed_revision
        if state != self._built or self._level is None:
            self._level, self._built = self._build(terrain), state
        near = np.zeros(len(bodies.ids), bool)
        rows = rows[bodies.attached[rows] & (bodies.kinds[rows] == DYNAMIC)]
        _seam_kernels.find_near_seams(
            rows, bodies.rows(), travel, bodies.filters, self._level, near
        )
        for row in np.flatnonzero(near != bodies.near_seam).tolist():
            bodies.nodes[row].notify_collisions(bool(near[row]))
        bodies.near_seam[:] = near
        self._watched = dict(
            zip(bodies.addresses[near].tolist(), np.flatnonzero(near).tolist(), strict=True)
        )
        self._spaces = {site.space for site in set(bodies.homes[near])}

    def do_physics(self, space: Space, dt: float) -> None:
        if space in self._spaces:
            self._do_watched_physics(space.bullet, dt)
        else:
            space.bullet.do_physics(dt, 0)

    @uninterrupted
    def _do_watched_physics(self, world: Any, dt: float) -> None:
        def on_contact(contact: Any) -> None:
            first, second = contact.node0, contact.node1
            if first.static:
                self._judge(world, contact, first, second, second)
            elif second.static:
                self._judge(world, contact, first, second, first)

        with _Hook.lock:
            _Hook.world = _Hook.world or bullet.BulletWorld()
            _Hook.world.set_contact_added_callback(p3d.PythonCallbackObject(on_contact))
            try:
                world.do_physics(dt, 0)
            finally:
                _Hook.world.clear_contact_added_callback()

    def _judge(self, world: Any, event: Any, first: Any, second: Any, body: Any) -> None:
        bodies, row, contact = self._bodies, self._watched.get(body.this), event.manifold
        if row is None or self._level is None:
            return
        if body is first:
            fixed, child = second, event.index1
            point, normal = contact.position_world_on_b, contact.normal_world_on_b
        else:
            fixed, child = first, event.index0
            point, normal = contact.position_world_on_a, -contact.normal_world_on_b
        x, y, z = bodies.origins[row].tolist()
        if fixed.name:
            box = self._tiles.get(int(fixed.name))
        else:
            corner = fixed.get_transform().get_pos()
            region = self._regions.get((x + corner[0], y + corner[1], z + corner[2]), ())
            box = region[child] if 0 <= child < len(region) else None
        if box is None:
            return
        kind = bodies.colliders[row].kind
        if kind == "capsule":  # of the end that touches
            center = point + normal * bodies.solids[row].hi[0]
        else:
            center = body.get_transform().get_pos()
        touch = _seam_kernels.Touch(
            box,
            (x + point[0], y + point[1], z + point[2]),
            tuple(normal),
            (x + center[0], y + center[1], z + center[2]),
            kind in _LEAST_LEAN,
            _LEAST_LEAN.get(kind, _OTHER_LEAN),
            *bodies.filters[row].tolist(),
        )
        if _seam_kernels.is_false_contact(self._level, touch):
            self._clear(world, contact, (first.this, second.this))

    def _clear(self, world: Any, contact: Any, nodes: tuple[int, int]) -> None:
        """Empty a contact's manifold, which Panda3D does not name: it has to be searched for."""
        manifolds, count = world.manifolds, world.get_num_manifolds()
        wanted = contact.position_world_on_b, contact.normal_world_on_b

        def clear_among(numbers: Any) -> bool:
            for manifold in map(manifolds.__getitem__, numbers):
                if (manifold.node0.this, manifold.node1.this) == nodes and any(
                    (point.position_world_on_b, point.normal_world_on_b) == wanted
                    for point in manifold.manifold_points
                ):
                    manifold.clear_manifold()
                    return True
            return False

        def known() -> list[int]:
            pairs = self._pairs[:count]
            return np.flatnonzero((pairs[:, 0] == nodes[0]) & (pairs[:, 1] == nodes[1])).tolist()

        if not (clear_among(known()) or clear_among(range(max(count - _NEWEST, 0), count))):
            self._pairs = np.array([(each.node0.this, each.node1.this) for each in manifolds])
            clear_among(known())

    def _build(self, terrain: Terrain) -> _seam_kernels.Level:
        bodies = self._bodies
        regions = [region for region in terrain.regions.values() if len(region.boxes)]
        tiles = np.flatnonzero(bodies.attached & (bodies.kinds == FIXED) & bodies.is_box)
        tiles = tiles[_is_square(bodies.pose[tiles, ROTATION])]
        boxes = np.vstack([*(region.boxes for region in regions), bodies.bounds[tiles]])
        counts = [0, *(len(region.boxes) for region in regions), *[1] * len(tiles)]
        filters = np.vstack([np.full((len(regions), 2), -1), bodies.filters[tiles]])
        self._tree.fit(np.vstack([*(region.bounds for region in regions), bodies.bounds[tiles]]))
        starts = np.cumsum(counts, dtype=np.int64)
        spans = map(range, starts[: len(regions)].tolist(), starts[1:].tolist())
        self._regions = dict(zip((region.corner for region in regions), spans, strict=True))
        self._tiles = dict(
            zip(bodies.ids[tiles].tolist(), starts[len(regions) :].tolist(), strict=False)
        )
        found = np.empty(_MOST_BOXES, np.int64)
        return _seam_kernels.Level(
            self._tree.nodes,
            self._tree.links,
            starts,
            filters,
            boxes,
            found,
        )


def _is_square(rotations: Floats) -> Any:
    """Return which quaternions take the world's axes to the world's axes."""
    x, y, z, w = (rotations / np.linalg.norm(rotations, axis=1, keepdims=True)).T
    diagonal = np.abs([1 - 2 * (y * y + z * z), 1 - 2 * (x * x + z * z), 1 - 2 * (x * x + y * y)])
    others = np.abs([2 * (x * y - z * w), 2 * (x * z + y * w), 2 * (y * z - x * w)])
    entries = np.vstack([diagonal, others])
    return (np.abs(entries - np.round(entries)) < 1e-6).all(axis=0)
