"""The state of all copies of one model, as arrays with a row each, so that one call poses them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...ecs import Archetype, Transform3D, World
from ...support import lazy_module
from .._pose import POOL, SKIN_HEADER, MeshMorph, MeshSkin
from . import _layout as at
from ._mixer import Looks, Markers, Mixer, grown
from ._rig import Array, Rig, Skin, node_rows, pack_skins
from ._tables import PoseRows, RigTables

if TYPE_CHECKING:
    from . import _kernels, _mixer_kernel
else:
    _kernels = lazy_module(f"{__package__}._kernels")
    _mixer_kernel = lazy_module(f"{__package__}._mixer_kernel")

kernels = _kernels
FIRST_ROW = np.zeros(1, np.int64)


def new_skin(joints: int) -> MeshSkin:
    """Return a palette for a kernel to fill."""
    skin = MeshSkin.__new__(MeshSkin)
    skin._take(joints, SKIN_HEADER + 3 * joints)
    return skin


class PoseBatch:
    """Rows for the instances of one model. The arrays are replaced when they grow.

    `anchors` are the nodes whose placement is wanted as position, rotation and scale. `mixer`,
    `markers` and `looks` are None until an instance needs them.
    """

    def __init__(self, rig: Rig, skins: Sequence[Skin], anchors: Sequence[int]) -> None:
        self.rig, self.skins = rig, tuple(skins)
        self.touches = 0  # counts changes to playback that the batch has to look at
        self.posings = 0  # counts the calls that posed anything
        self.restyles = 0  # counts changes that the parts' entities have to be given
        self.counts = np.zeros(at.STRETCHED + 1, np.int64)
        nodes, size = len(rig.skeleton), len(rig.rest)
        self.pose = np.zeros(4 * size + at.TRS)  # the kernel's scratch space
        tables = RigTables(
            node_rows(rig.skeleton.parents, nodes),
            rig.rest,
            rig.clip_starts,
            rig.durations,
            rig.channels,
            rig.times,
            rig.values,
            rig.morph_starts,
            *pack_skins(skins, nodes),
            node_rows(anchors, nodes),
            np.ones(size),
        )
        # As plain tuples, which numba tells apart quicker and without allocating.
        self._tables = tuple(tables)
        self.state: Array = np.zeros((0, at.STATE_SIZE))
        self.held: Array = np.zeros((0, size))  # the pose that an interrupted fade had reached
        self.shown: Array = np.zeros((0, size - nodes * at.TRS))  # the last weights and visibility
        self.offsets: Array = np.zeros((0, len(skins) + len(rig.morph_numbers)), np.int64)
        self.world: Array = np.zeros((0, nodes + 1, 3, 4))  # the last is the placement's
        self.placed: Array = np.zeros((0, len(anchors), at.TRS))
        self.bound: Array = np.zeros((0, len(anchors)), np.int64)  # the entity at each anchor
        self.revisions: Array = np.zeros(0, np.int64)  # counts each one's controls, but its rates
        self.free: list[int] = []
        self.mixer: Mixer | None = None
        self.markers: Markers | None = None
        self.looks: Looks | None = None
        self._extras: list[Mixer | Markers | Looks] = []
        if rig.visibility:
            self.use_looks()

    def use_mixer(self) -> Mixer:
        if self.mixer is None:
            self.mixer = Mixer(self.rig, len(self.state))
            self._extras.append(self.mixer)
        return self.mixer

    def use_markers(self) -> Markers:
        if self.markers is None:
            self.markers = Markers(len(self.state))
            self._extras.append(self.markers)
        return self.markers

    def use_looks(self) -> Looks:
        if self.looks is None:
            self.looks = Looks(*self.bound.shape)
            self._extras.append(self.looks)
        return self.looks

    def take(self) -> int:
        if not self.free:
            self._grow()
        index = self.free.pop()
        self.state[index], self.bound[index], self.offsets[index] = 0, 0, -1
        self.state[index, : at.TRACK] = at.NO_CLIP, 0, 1, 1, 0
        self.state[index, at.OLD + at.CLIP] = at.NO_CLIP
        self.state[index, at.HEARD] = at.NOT_BEGUN
        self.state[index, at.STALE], self.shown[index] = 1, np.nan
        for extra in self._extras:
            extra.clear(index)
        return index

    def give_back(self, index: int) -> None:
        if self.looks is not None:
            self.looks.clear(index)  # so that it keeps no material alive
        self.free.append(index)

    def _grow(self) -> None:
        count = len(self.state)
        capacity = max(2 * count, 1)
        for name in ("state", "held", "shown", "offsets", "world", "placed", "bound", "revisions"):
            setattr(self, name, grown(getattr(self, name), 0, capacity))
        for extra in self._extras:
            extra.resize(capacity)
        self.flat_world, self.flat_placed = self.world.reshape(-1), self.placed.reshape(-1)
        rows = PoseRows(
            self.state,
            self.held,
            self.shown,
            self.offsets,
            self.flat_world,
            self.flat_placed,
            self.pose,
            self.counts,
        )
        self._rows = tuple(rows)
        self.free += range(capacity - 1, count - 1, -1)

    def run(self, slots: Array, rows: Array, placements: Sequence[Array], dt: float) -> list[int]:
        """Advance and pose `slots`, which stand at `rows` of a transform column. Returns counts."""
        where, pool, origins = tuple(placements), POOL.floats, POOL.doubles
        if self.mixer is None:
            _kernels.pose_all(slots, rows, where, dt, self._tables, self._rows, pool, origins)
        else:
            tables = self._tables, self._rows, self.mixer.tables
            _mixer_kernel.mix_all(slots, rows, where, dt, *tables, pool, origins)
        counts = self.counts.tolist()
        if counts[at.POSED]:
            self.posings += 1
            if counts[at.SWITCHED] > 0:
                self.restyles += 1
            if self.offsets.shape[1]:
                POOL.revision += 1
        return counts

    def pose_again(self, slots: Array) -> None:
        """Pose `slots` where they last stood."""
        self.state[slots, at.STALE] = 1
        position, rotation, scale = np.split(self.state[slots, at.PLACEMENT :], (3, 7), axis=1)
        where = position.copy(), rotation.astype(np.float32, "C"), scale.astype(np.float32, "C")
        self.run(slots, np.arange(len(slots), dtype=np.int64), where, 0.0)


class Slot:
    """One instance's row of a batch, and its blocks of the pool. Freed with its last reference."""

    def __init__(self, batch: PoseBatch, skins: int) -> None:
        self.batch, self.index = batch, batch.take()
        self.skins: list[MeshSkin] = []
        self.add_skins(skins)
        self.morphs = [MeshMorph(np.zeros(n)) for n in np.diff(batch.rig.morph_starts).tolist()]
        batch.offsets[self.index, len(batch.skins) :] = [morph.pool_offset for morph in self.morphs]

    def add_skins(self, count: int) -> None:
        """Have palettes for the batch's first `count` skins."""
        for number in range(len(self.skins), count):
            self.skins.append(new_skin(len(self.batch.skins[number].joints)))
            self.batch.offsets[self.index, number] = self.skins[-1].pool_offset

    def __del__(self) -> None:
        if hasattr(self, "index"):
            self.batch.give_back(self.index)


def write_placements(archetype: Archetype, placed: Array, sources: Array, rows: Array) -> bool:
    """Set rows of `Transform3D`, marking the column only if that changes it."""
    changed = _kernels.scatter(placed, sources, rows, *archetype.arrays(Transform3D))
    if changed:
        archetype.mark_dirty(Transform3D)
    return changed


class Followers:
    """Where the entities that are bound to some slots lie. Good until one may have moved."""

    def __init__(self, world: World, batch: PoseBatch, slots: Array) -> None:
        width = batch.bound.shape[1]
        self._batch = batch
        self._stamps: list[tuple[Archetype, int]] = []
        # An archetype, rows of it, their anchors in the batch, and their places in `slots`.
        self.runs: list[tuple[Archetype, Array, Array, Array]] = []
        bound = batch.bound[slots].ravel()
        located = world.locate(bound)
        self._all_placed = sum(len(rows) for _, rows, _ in located) == world.are_alive(bound).sum()
        for archetype, rows, places in located:
            self._stamps.append((archetype, archetype.structure_count))
            if archetype.has(Transform3D):
                owners, anchors = np.divmod(places, width)
                self.runs.append((archetype, rows, slots[owners] * width + anchors, owners))

    def is_current(self) -> bool:
        unmoved = all(archetype.structure_count == count for archetype, count in self._stamps)
        return unmoved and bool(self._all_placed)

    def move(self) -> None:
        for archetype, rows, sources, _ in self.runs:
            write_placements(archetype, self._batch.flat_placed, sources, rows)


def transform_of(row: Any) -> Transform3D:
    return Transform3D(row[:3].copy(), row[3:7].astype(np.float32), row[7:].astype(np.float32))
