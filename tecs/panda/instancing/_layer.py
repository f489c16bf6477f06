"""The layer that draws every copy: one frame's steps, each skipped when nothing calls for it."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ...ecs import Time
from ...gfx import MAX_CASCADES, POOL, SKIN_HEADER, Extent, Floats, Hit, Ray, View
from ...support import filler, lazy_module, repeating
from .._buffers import Buffer
from .._programs import Program
from .._stage import Layer, Stage
from . import _queries
from ._columns import Culling, Poses
from ._draws import Draws
from ._kinds import Kinds
from ._layout import MORPH, MORPH_COUNT, MOVES_SKIN, PAGE, SKIN, TINT, VIEWS
from ._shape import Source
from ._table import Table
from ._tracker import Tracker

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

_NO_SQUARES = [math.nan] * 4 * MAX_CASCADES
_NO_SLOTS = np.empty(0, np.int32)
_SWEEP_DELAY = 30  # frames for which a shape that is no longer drawn keeps its nodes


def _coarse(box: list[float], origin: list[float]) -> list[float]:
    """Round `bound_casters`'s box outwards, so that most movement refits no shadows."""
    x0, y0, z0, x1, y1, z1 = box
    size = max(-x1 - x0, -y1 - y0, -z1 - z0)
    if not 0 <= size < math.inf:
        return []
    step, (x, y, z) = 2.0 ** (math.frexp(size)[1] - 6), origin
    steps = (x + x0) // step, (y + y0) // step, (z + z0) // step
    ends = (x - x1) // step + 1, (y - y1) // step + 1, (z - z1) // step + 1
    return [count * step for count in steps + ends]


class Instancer(Layer):
    def __init__(self, stage: Stage) -> None:
        self._stage, self._kernels = stage, repeating(_kernels)
        self.table, self._kinds = Table(stage.uploads), Kinds()
        self._order = Buffer(stage.uploads, np.int32, 1, rotating=True)
        self._poses = Buffer(stage.uploads, np.float32, 4, rotating=True)
        root = stage.root.attach_new_node("copies")
        self._clock = p3d.PTA_LVecBase4f.empty_array(1)
        root.set_shader_inputs(
            u_rows=self.table.rows.rows.texture,
            u_patch=self.table.rows.patch.texture,
            u_values=self.table.values.rows.texture,
            u_values_patch=self.table.values.patch.texture,
            u_clock=self._clock,
            u_order=self._order.texture,
            u_poses=self._poses.texture,
        )
        self._draws = Draws(stage, root, self._kinds)
        self._sources: list[Source] = []
        self._trackers: list[Tracker] = []
        self._posed: NDArray[np.intp] = np.empty(0, np.intp)
        self._poses_sent: tuple[int, bytes] | None = None
        self._sweep_in = 0
        self._casters: Extent | None = None
        self._corners: list[float] = []
        self._casters_stale = self._lists_stale = False
        self._culled_for: tuple[View | None, object, bool] = (None, None, False)
        view, squares = np.zeros((9, 4), np.float32), np.zeros((MAX_CASCADES, 4), np.float32)
        self._fill_view, self._fill_squares = filler(view), filler(squares)
        scratch = np.empty(PAGE, np.int32), np.empty(PAGE, np.float32)
        self._culling = Culling(None, None, view, squares, *scratch)
        self._posing: Poses | None = None
        self._box = np.empty(6, np.float32)
        self._lists: NDArray[np.int32] = np.empty(0, np.int32)
        self._opaque_end = 0
        self.opaque = True
        self.reads_backdrop = False

    def add_source(self, source: Source) -> None:
        self._sources.append(source)
        self._trackers.append(Tracker(self._stage.world, source, self.table, self._kinds))

    def sync(self, view: View, *, settle: bool) -> None:
        table, kinds = self.table, self._kinds
        for tracker in self._trackers:
            tracker.sync(self._stage.origin)
        if self._sweep_in:
            self._sweep_in -= 1
            for shape in kinds.forget_unused(table.kinds) if not self._sweep_in else ():
                self._draws.forget(shape)
        kinds.refresh()
        self.glows = kinds.glows
        if kinds.scripted:
            self._clock[0] = (*self._stage.origin, self._stage.world.resources[Time].elapsed)
            for scripted in kinds.scripted:
                scripted.sync_script()
        if table.regrouped:
            self._sweep_in = self._sweep_in or _SWEEP_DELAY
            table.regrouped, self._lists_stale = False, True
            self._list_posed()
        if len(self._posed):
            self._pose()
        if table.changed:
            self._casters_stale = True
            table.upload()
            if table.rows.has_patched:  # until then, vertices are spared the look-up
                self._stage.programs.define("PATCHED", beside="COPIES")

    def take_new_scripts(self) -> list[Program]:
        """Return the programs with a game's own GLSL that are new since the last call."""
        if not self._kinds.new_scripts:
            return []
        shapes, self._kinds.new_scripts = self._kinds.new_scripts, []
        return [shape.parts[0].program for shape in shapes]

    def _list_posed(self) -> None:
        table = self.table
        self._posed, self._poses_sent = table.posed.nonzero()[0], None
        if len(self._posed):
            words = table.words[self._posed]
            joints = self._kinds.joint_counts[table.kinds[self._posed]]
            morph_ends = words[:, MORPH] + ((words[:, MORPH_COUNT] & (MOVES_SKIN - 1)) + 3) // 4
            texels = int(max((words[:, SKIN] + SKIN_HEADER + 3 * joints).max(), morph_ends.max()))
            if texels != len(self._poses.array):
                self._poses.resize(texels)

    def _pose(self) -> None:
        table, origin, sent = self.table, self._stage.origin, self._poses.array
        state = (POOL.revision, origin.tobytes())
        if state != self._poses_sent:
            self._poses_sent, table.changed = state, True
            sent[: len(POOL.texels)] = POOL.texels[: len(sent)]
            self._poses.upload()
        if table.changed:
            self._kernels.bound_poses(self._posed, self._posing_tables(), origin, table.slots)

    def _posing_tables(self) -> Poses:
        kinds, pool, sent, old = self._kinds, POOL.texels, self._poses.array, self._posing
        if old and old.spans is kinds.spans and old.pool is pool and old.sent is sent:
            return old
        self._posing = Poses(kinds.spans, kinds.joints, kinds.reaches, pool, POOL.doubles, sent)
        return self._posing

    def cull(
        self,
        view: View,
        sun_axes: Floats,
        squares: list[tuple[float, float, float]],
        *,
        split: bool,
    ) -> None:
        """Choose what each camera draws. `squares` is the same list for as long as they hold."""
        table, kinds = self.table, self._kinds
        last_view, last_squares, was_split = self._culled_for
        looked = view is not last_view or squares is not last_squares or split != was_split
        if not len(table.needs) or not (looked or table.changed):
            return
        table.changed, self._culled_for = False, (view, squares, split)
        if looked:
            local, (right, up, _) = self._stage.local_view(view), sun_axes.tolist()
            self._fill_view(*local.planes, *local.standpoint, 0, *right, 0, *up, 0)
            sides = [number for square in squares for number in (*square, 0)]
            self._fill_squares(*sides, *_NO_SQUARES[len(sides) :])
        culling = self._culling
        if culling.level_from is not kinds.level_from:
            culling = self._culling = Culling(kinds.level_from, kinds.level_shape, *culling[2:])
        self._lists_stale |= self._kernels.cull(looked, table.slots, culling)
        sorted_again, self._lists_stale = self._lists_stale, False
        if sorted_again:
            self._sort(1 + len(squares))
        tail = self._sort_blended(view, split) if kinds.any_blended else _NO_SLOTS
        self.reads_backdrop = len(kinds.refracting) > 0 and self._draws.is_in_view(kinds.refracting)
        self.opaque = not len(tail) and not self.reads_backdrop
        start, end = self._opaque_end, self._opaque_end + len(tail)
        if sorted_again or (
            len(tail) and not np.array_equal(tail, self._order.array[start:end, 0])
        ):
            self._order.fit(end)
            self._order.array[:start, 0] = self._lists[:start]
            self._order.array[start:end, 0] = tail
            self._order.upload()

    def _sort(self, views: int) -> None:
        table, kinds = self.table, self._kinds
        counts = np.empty((2 * len(kinds.shapes), VIEWS), np.int32)
        if len(self._lists) < counts.size + views * len(table.bins):
            self._lists = np.zeros(counts.size + views * len(table.bins), np.int32)
        chosen = np.empty(len(table.bins) + 1, np.int32)
        self._opaque_end = _kernels.sort(
            table.bins,
            table.shadowed,
            table.kinds,
            kinds.level_shape,
            views,
            chosen,
            counts,
            self._lists,
        )
        self._draws.show_opaque(counts)

    def _sort_blended(self, view: View, split: bool) -> NDArray[Any]:
        """List blended copies from back to front. Neighbours in one bin share a draw."""
        table, origin = self.table, self._stage.origin
        slots = self._kinds.blended[table.bins >> 1].nonzero()[0]
        if self._kinds.has_solid_parts:
            bins = table.bins[slots]
            solid = table.floats[slots, TINT + 3] >= self._kinds.solid_tints[bins >> 1]
            self._draws.show_solid(np.bincount(bins[solid]).nonzero()[0].tolist())
        eye, back = view.perspective.eye - origin, view.axes[2]
        nearness = back @ table.spheres[:3, slots] - back @ eye
        sets = table.sets[slots]
        if sets.any():  # a set of copies is sorted as one thing, at its mean depth
            group = np.unique(sets, return_inverse=True)[1]
            means = np.bincount(group, nearness) / np.bincount(group)
            own, nearness = nearness, np.where(sets, means[group], nearness)
            order = np.lexsort((own, table.bins[slots], sets, nearness))
        else:
            order = np.argsort(nearness, kind="stable")
        slots, nearness = slots[order], nearness[order]
        bins = table.bins[slots]
        starts = np.diff(bins, prepend=-1).nonzero()[0]
        counts = np.diff(starts, append=len(slots))
        headers = self._opaque_end + np.arange(len(starts))
        points = eye + nearness[starts, None] * back
        runs = zip(
            bins[starts].tolist(), headers.tolist(), counts.tolist(), points.tolist(), strict=True
        )
        self._draws.show_blended(list(runs), split=split)
        return np.concatenate([self._opaque_end + len(starts) + starts, slots])

    def caster_extent(self) -> Extent | None:
        if self._casters_stale:
            table, box = self.table, self._box
            self._kernels.bound_casters(table.spheres, table.flags, table.needs, table.boxes, box)
            self._casters_stale, corners = False, _coarse(box.tolist(), self._stage.origin.tolist())
            if corners != self._corners:
                self._corners = corners
                self._casters = Extent(*np.reshape(corners, (2, 3))) if corners else None
        return self._casters

    def programs(self) -> list[Program]:
        shapes = [shape for shape in self._kinds.shapes if shape is not None]
        shapes += [make() for source in self._sources for make in source.usual]
        return [part.program for shape in shapes for part in (*shape.parts, *shape.solid_parts)]

    def extent(self) -> Extent | None:
        return _queries.extent(self.table, self._kinds, self._stage.origin)

    def cast(self, ray: Ray) -> Hit | None:
        return _queries.cast(self.table, self._kinds, self._stage.origin, ray)
