"""The colliders of characters. Each is in Bullet only while a body is near, so a crowd is free.

A hitbox has no velocity there. It is put where its character will be in each substep, so that a
fast one skips nothing, and one that walks up to a boulder does not knock it away.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tecs import Transform3D, World
from tecs.support import lazy_module

from .._collider import Collider
from .._components import Floats, Ints
from .._mass import Solid, solid_of, usable_scale
from ..characters import Character
from ..spatial import POSITION, SpatialIndex, Table
from ._bodies import CONTACT_MARGIN, DYNAMIC, LARGEST, Bodies
from ._kernels import MOST_TRAVEL
from ._shapes import new_node, placement, shapes_of
from ._sites import Site
from ._space import Group, Part, Space

if TYPE_CHECKING:
    from . import _hitbox_kernels
else:
    _hitbox_kernels = lazy_module(f"{__package__}._hitbox_kernels")

_NO_PAIRS = np.empty((0, 2), np.int64)


@dataclass(eq=False)
class _Hitbox:
    """A character's node in one site."""

    site: Site
    node: Any
    solid: Solid
    group: Group
    row: int = -1  # in the table of characters
    pose: tuple[float, ...] = ()  # position and rotation, as the node has them
    start: tuple[float, ...] = ()  # the same, when the step began
    move: tuple[float, ...] = (0, 0, 0)
    frame: bytes = b""
    bounds: Any = None

    def put(self, share: float) -> None:
        place = [a + b * share for a, b in zip(self.start, self.move, strict=False)]
        if (pose := (*place, *self.start[3:])) != self.pose:
            self.pose = pose
            where = placement(self.solid, np.subtract(place, self.site.origin), np.array(pose[3:]))
            self.node.set_transform(where)
            self.node.set_active(True, True)  # or its bounds stay behind


class Hitboxes:
    def __init__(self, world: World, index: SpatialIndex, bodies: Bodies) -> None:
        self._index, self._bodies = index, bodies
        self._query = world.new_query(Character, Collider)
        self._held: dict[tuple[int, int], _Hitbox] = {}  # by site and entity
        self._pairs: Ints = _NO_PAIRS
        self._moves: Floats = np.empty((0, 3))
        self._revision = -1

    @property
    def entities(self) -> set[int]:
        return {entity for _, entity in self._held}

    @property
    def sites(self) -> set[int]:
        return {site for site, _ in self._held}

    def follow(self) -> None:
        """Wake what lies against a hitbox that has moved, changed or gone."""
        if not self._held:
            return
        table = self._index.characters()
        if table and table.revision == self._revision:
            return
        self._revision = table.revision if table else -1
        disturbed = []
        for key, hitbox in list(self._held.items()):
            row = _row_of(table, key[1], hitbox.row) if table else None
            if table is None or row is None or _frame(table, row) != hitbox.frame:
                disturbed.append(hitbox.bounds)
                hitbox.frame = b""
            if table is None or row is None or not table.has_collider[row]:
                self._drop(key)
        if (sleepers := self._sleepers()).any():
            for bounds in disturbed:
                self._bodies.wake(sleepers & self._bodies.touching(bounds, CONTACT_MARGIN))

    def survey(self, rows: Ints, dt: float, travel: Floats, substeps: Ints) -> None:
        """Find the hitboxes near these bodies, and raise `substeps` for those that may strike."""
        bodies, self._pairs = self._bodies, _NO_PAIRS
        if not (self._query.count() and len(rows) and (table := self._index.characters())):
            return
        velocity, carried = table.rows.arrays(Character, "velocity", "ground_velocity")
        self._moves = np.fmax(np.fmin((velocity + carried) * dt, MOST_TRAVEL), -MOST_TRAVEL)
        crowd = _hitbox_kernels.Crowd(table.arrays, table.has_collider, self._moves)
        plan = _hitbox_kernels.Plan(travel, substeps, bodies.filters)
        given = rows[~bodies.sensors[rows]], bodies.rows(), dt, plan, crowd
        found = np.empty((64 + 4 * len(rows), 2), np.int64)
        if (count := _hitbox_kernels.find_hitboxes(*given, found)) > len(found):
            found = np.empty((count, 2), np.int64)
            _hitbox_kernels.find_hitboxes(*given, found)
        self._pairs = found[:count]

    def attach(self) -> None:
        """Give each site the hitboxes that its bodies were found to be near, and take the rest."""
        bodies, wanted = self._bodies, set()
        if len(self._pairs) and (table := self._index.characters()):
            movers, rows = self._pairs[bodies.attached[self._pairs[:, 0]]].T
            _, firsts = np.unique(bodies.sites[movers] * len(table.ids) + rows, return_index=True)
            rotations, scales = table.rows.arrays(Transform3D, "rotation", "scale")
            for site, row in zip(bodies.homes[movers[firsts]], rows[firsts].tolist(), strict=True):
                if hitbox := self._hold(site, table, row, rotations[row], scales[row]):
                    wanted.add(hitbox)
            self._revision = table.revision
        for key, hitbox in list(self._held.items()):
            if hitbox not in wanted:
                hitbox.move = (0, 0, 0)
                if not (hitbox.frame and self._bears_a_sleeper(hitbox)):
                    self._drop(key)

    def advance(self, space: Space, share: float) -> None:
        """Put a space's hitboxes where they are after this share of the step."""
        for hitbox in self._held.values():
            if hitbox.site.space is space:
                hitbox.put(share)

    def _sleepers(self) -> Any:
        return (self._bodies.kinds == DYNAMIC) & ~self._bodies.awake

    def _bears_a_sleeper(self, hitbox: _Hitbox) -> bool:
        return bool((self._sleepers() & self._bodies.touching(hitbox.bounds, CONTACT_MARGIN)).any())

    def _hold(
        self, site: Site, table: Table, row: int, rotation: Floats, scale: Floats
    ) -> _Hitbox | None:
        arrays, collider = table.arrays, table.colliders[row]
        bounds, key = arrays.bounds[row].copy(), (site.number, int(table.ids[row]))
        if (bounds[3:] - bounds[:3]).max() > LARGEST:
            return None
        scale = scale.astype(float)
        solid = solid_of(collider, scale)
        group = Group(site.number, Part.HITBOX, int(arrays.layers[row]), int(arrays.masks[row]))
        hitbox = self._held.get(key)
        if hitbox and (hitbox.solid is not solid or hitbox.group != group):
            self._drop(key)
            hitbox = None
        is_new = hitbox is None
        if hitbox is None:
            node = new_node(str(key[1]), shapes_of(collider, solid, usable_scale(scale), False))
            node.friction = node.restitution = 1
            hitbox = self._held[key] = _Hitbox(site, node, solid, group)
        hitbox.row, hitbox.frame, hitbox.bounds = row, _frame(table, row), bounds
        hitbox.start = (*arrays.frames[row, POSITION : POSITION + 3].tolist(), *rotation.tolist())
        hitbox.move = tuple(self._moves[row].tolist())
        if is_new:
            hitbox.put(0)
            site.space.attach(hitbox.node, group)
        return hitbox

    def _drop(self, key: tuple[int, int]) -> None:
        hitbox = self._held.pop(key)
        hitbox.site.space.remove(hitbox.node)


def _row_of(table: Table, entity: int, guess: int) -> int | None:
    if guess < len(table.ids) and table.ids[guess] == entity:
        return guess
    rows = np.flatnonzero(table.ids == entity)
    return int(rows[0]) if len(rows) else None


def _frame(table: Table, row: int) -> bytes:
    """All that would disturb a body that lies against a row."""
    arrays = table.arrays
    rest = arrays.layers[row], arrays.masks[row], id(table.colliders[row])
    return arrays.frames[row].tobytes() + np.array(rest).tobytes()
