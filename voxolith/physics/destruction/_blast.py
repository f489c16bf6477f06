"""One blast, from the hole to the bodies and crumbs that it leaves."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from tecs import Transform3D, World
from tecs.support import quaternion

from ...components import VoxelInstance
from ...world import BrickWorld
from .._cells import loaded_test
from .._collider import Collider
from .._components import Blasted, Debris, Floats, Ints, Point, RigidBody
from .._mass import filled_cells, solid_of
from .._settings import Settings
from ..bodies import RigidBodies
from ._breaking import BodyBreakage, Breakage, WorldBreakage
from ._debris_particles import Crumbs, Particles
from ._hole import cut_hole
from ._ledger import Ledger

_CRUMBS_EACH = 400  # shown for the small pieces of one thing, or for one piece over the cap
_NEAREST = 1e-6


class Scene(NamedTuple):
    """What a blast acts on."""

    world: World
    settings: Settings
    bodies: RigidBodies
    ledger: Ledger
    particles: Particles


class Blast:
    def __init__(
        self, scene: Scene, centre: Point, radius: float, strength: float, push: float
    ) -> None:
        self._world, self._settings, self._bodies, self._ledger, self._particles = scene
        self._centre, self._radius, self._strength, self._push = centre, radius, strength, push
        self._crumbs = Crumbs()
        self._crumbled = 0

    def run(self) -> list[int]:
        world = self._world
        self._bodies.index.give_colliders()
        broken: list[Breakage] = [*self._break_world()]
        near, pieces = self._near(), []
        for entity, collider in near:
            if collider.kind == "voxels" and (at := world.get(entity, Transform3D)) is not None:
                body = BodyBreakage(world, entity, collider, at)
                if body.cut(self._centre, self._radius, self._strength):
                    broken.append(body)
                    self._shrink(body)
        for breakage, chosen in zip(broken, self._choose(broken), strict=True):
            hole, search = breakage.hole, breakage.search
            self._crumbs.add(*breakage.crumbs(hole.sample, hole.sample_values), grow=True)
            if (lost := breakage.loose & ~chosen).any():
                self._crumbled += int(search.sizes[lost].sum())
                self._crumbs.add(*breakage.crumbs(*search.sample(lost, _CRUMBS_EACH)))
            made = [self._spawn(breakage, index) for index in np.flatnonzero(chosen).tolist()]
            if made and isinstance(breakage, BodyBreakage) and self._is_free(breakage.entity):
                pieces.append(breakage.entity)
            pieces += made
        for entity, _ in near:
            self._push_body(entity)
        self._particles.spawn(self._crumbs, self._centre, self._push)
        removed = sum(breakage.hole.removed for breakage in broken)
        world.emit(Blasted(self._centre, self._radius, tuple(pieces), removed, self._crumbled))
        return pieces

    def _break_world(self) -> list[WorldBreakage]:
        settings, voxels = self._settings, self._world.resources[BrickWorld]
        automatic = settings.ground_level is None
        level = self._bodies.ground.level() if automatic else settings.ground_level
        tables = voxels.palette.hardness, voxels.palette.solid
        hole = cut_hole(voxels, *tables, self._centre, self._radius, self._strength)
        if hole is None:
            return []
        loaded = loaded_test(voxels)
        limit = settings.search_limit
        return [WorldBreakage(voxels, hole, level, limit, loaded, self._radius, automatic)]

    def _near(self) -> list[tuple[int, Collider]]:
        """Return the colliders that the blast may carve or push."""
        near: list[tuple[int, Collider]] = []
        for archetype in chain(*self._bodies.colliders):
            at, colliders = archetype.get(Transform3D), archetype.objects(Collider)
            reach = np.array([c._reach for c in colliders]) * np.abs(at.scale).max(axis=1)
            distance = np.linalg.norm(at.position - self._centre, axis=1)
            rows = distance <= reach + 2 * self._radius
            near += zip(archetype.entities[rows].tolist(), colliders[rows], strict=True)
        return [pair for pair in near if pair[0] not in self._ledger.doomed]

    def _is_free(self, entity: int) -> bool:
        body = self._world.get(entity, RigidBody)
        return body is not None and not body.kinematic and entity not in self._ledger.doomed

    def _shrink(self, body: BodyBreakage) -> None:
        cells, values = body.remainder()
        debris = self._world.has(body.entity, Debris)
        if len(values) >= (self._settings.smallest_piece if debris else 1):
            body.keep(cells, values)
        else:
            self._crumbled += len(values)
            self._crumbs.add(*body.crumbs(cells, values))
            self._ledger.despawn(body.entity)

    def _choose(self, broken: list[Breakage]) -> list[np.ndarray]:
        """Say which pieces become bodies. Over the cap the smallest crumble, old before new."""
        settings = self._settings
        chosen = [b.loose & (b.whole_sizes() >= settings.smallest_piece) for b in broken]
        new = [b.search.sizes[mask] for b, mask in zip(broken, chosen, strict=True)]
        if not any(map(len, new)):
            return chosen
        old = self._ledger.debris.entities()
        old = old[~np.isin(old, list(self._ledger.doomed))] if self._ledger.doomed else old
        waiting = [e for e in self._ledger.staged if not self._world.has(e, Debris)]
        room = settings.max_pieces - sum(map(self._world.is_alive, waiting))
        excess = len(old) + sum(map(len, new)) - max(room, 0)
        if excess > 0:
            old_sizes: Ints = np.asarray(self._world.gather(old, Debris).voxels)
            sizes = np.concatenate([old_sizes, *new])
            stays = np.ones(len(sizes), bool)
            stays[np.argsort(sizes, kind="stable")[:excess]] = False
            parts = np.split(stays, np.cumsum([len(old), *map(len, new)])[:-1])
            for entity in old[~parts[0]].tolist():
                self._crumble(entity)
            for mask, part in zip(chosen, parts[1:], strict=True):
                mask[np.flatnonzero(mask)] = part
        return chosen

    def _crumble(self, entity: int) -> None:
        collider, at = self._world.get(entity, Collider), self._world.get(entity, Transform3D)
        if collider is not None and collider.entity is not None and at is not None:
            cells, values = filled_cells(collider.entity.model)
            self._crumbled += len(values)
            some = slice(None, None, len(values) // _CRUMBS_EACH + 1)
            body = BodyBreakage(self._world, entity, collider, at)
            self._crumbs.add(*body.crumbs(cells[some], values[some].astype(int)), thrown=False)
        self._ledger.despawn(entity)

    def _spawn(self, breakage: Breakage, index: int) -> int:
        collider, at, body, others = breakage.piece(index)
        assert collider.entity is not None
        body.mass = body.mass or solid_of(collider, at.scale).mass
        self._kick(collider, at, body)
        debris = Debris(int(breakage.search.sizes[index]))
        entity = self._world.spawn(
            VoxelInstance(collider.entity), collider, at, body, debris, *others
        )
        if self._world.is_deferring:
            self._ledger.staged.append(entity)
        return entity

    def _push_body(self, entity: int) -> None:
        world = self._world
        if self._is_free(entity):
            collider, at = world.get(entity, Collider), world.get(entity, Transform3D)
            body = world.get_mut(entity, RigidBody)
            assert collider is not None and at is not None and body is not None
            self._kick(collider, at, body)

    def _kick(self, collider: Collider, at: Transform3D, body: RigidBody) -> None:
        """Throw each bit of matter outwards: at `push` within the radius, fading by twice that."""
        if not (self._push and self._radius):
            return
        solid, axes = solid_of(collider, at.scale), quaternion.to_matrix(at.rotation)
        away = solid.samples + ((at.position - self._centre) @ axes + solid.centre)
        distance = np.maximum(np.sqrt(np.einsum("ij,ij->i", away, away)), _NEAREST)
        speed = self._push * np.clip(2 - distance / self._radius, 0, 1)
        kicks: Floats = away * (speed * solid.weights / distance)[:, None]
        m = solid.samples.T @ kicks
        moment = axes @ (m[1, 2] - m[2, 1], m[2, 0] - m[0, 2], m[0, 1] - m[1, 0])
        body.velocity = body.velocity + axes @ kicks.sum(axis=0)
        body.angular_velocity = body.angular_velocity + solid.spin(at.rotation, moment)
