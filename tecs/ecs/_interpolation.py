"""Records the last fixed step of `Interpolated` entities, and blends it, all archetypes at once.

Write counts say which archetypes need it, so a frame in which nothing moved costs no NumPy call.
"""

import operator
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..support import lazy_module
from ._archetype import Archetype
from ._builtin import DrawnTransform3D, LastStep, RelativeTransform3D, Transform3D
from ._component import info_of
from ._layout import Layout, structure_of
from ._query import Query

if TYPE_CHECKING:
    from . import _address_kernels, _kernels
else:
    _address_kernels = lazy_module(f"{__package__}._address_kernels")
    _kernels = lazy_module(f"{__package__}._kernels")

Pose = list[NDArray[Any]]  # position, rotation and scale

_FIELDS = info_of(Transform3D).fields
_STRIDES = np.array([field.stride for field in _FIELDS], np.int64)
_NEVER = -1  # in place of a write count


class Interpolation:
    def __init__(self, smooth: Query, children: Query) -> None:
        self._smooth, self._children = smooth, children
        self.child_poses: dict[Archetype, Pose] = {}  # blended in the space of their parents
        self._layout = Layout(())
        self._stale = True
        # A write count for each archetype: one at which no row is under way, and the last blended.
        self._resting: list[int] = []
        self._blended: list[int] = []
        self._fraction = 0.0

    def forget_layout(self) -> None:
        """Say that which archetypes count as children has changed."""
        self._stale = True

    def record(self, after: bool) -> None:
        """Note where entities are before, or after, the last fixed step of a frame."""
        if not self._smooth._matching:
            return
        counts = self._counts()
        if counts != self._resting:
            self._due[:] = map(operator.ne, counts, self._resting)
            record, lengths = self._after if after else self._before, self._layout.lengths
            _address_kernels.copy_columns(record, self._now, _STRIDES, lengths, self._due_array)
            self._blended = [_NEVER] * len(counts)

    def blend(self, fraction: float) -> bool:
        """Write `DrawnTransform3D`, or for children `child_poses`. Returns whether any was due."""
        counts = self._counts()
        if counts == self._resting or (counts == self._blended and fraction == self._fraction):
            return False
        due, moving = self._due, self._moving
        due[:] = map(operator.ne, counts, self._resting)
        if fraction == self._fraction:
            due[:] = map(operator.and_, due, map(operator.ne, counts, self._blended))
        moving[:] = bytes(len(moving))
        tables, lengths = (self._before, self._after, self._now, self._out), self._layout.lengths
        _kernels.blend(*tables, lengths, self._due_array, float(fraction), self._moving_array)
        for drawn in compress(self._drawn, due):
            if drawn:
                drawn.writes += 1
        if due != moving:
            for index in compress(range(len(due)), map(operator.gt, due, moving)):
                self._resting[index] = counts[index]
        self._blended, self._fraction = counts, fraction
        return True

    def _counts(self) -> list[int]:
        """Return each archetype's write count of the transform that moves it."""
        if self._stale or self._layout.structure != structure_of(self._smooth._matching):
            self._lay_out()
        return [column.writes + moves for column, moves in self._sources]

    def _lay_out(self) -> None:
        known = [] if self._stale else self._layout.archetypes
        resting = dict(zip(known, self._resting, strict=False))
        layout = self._layout = Layout(self._smooth._matching)
        self._stale = False
        self._resting = [resting.get(archetype, _NEVER) for archetype in layout.archetypes]
        self._blended = [_NEVER] * len(layout.archetypes)
        # A flag for each archetype, as bytes for Python and as an array for the kernels.
        self._due, self._moving = bytearray(len(self._resting)), bytearray(len(self._resting))
        self._due_array = np.frombuffer(self._due, bool)
        self._moving_array = np.frombuffer(self._moving, bool)
        steps = layout.addresses(info_of(LastStep))
        self._before, self._after = steps[:, :3].copy(), steps[:, 3:].copy()
        self._now = layout.addresses(info_of(Transform3D)).copy()
        self._out = layout.addresses(info_of(DrawnTransform3D)).copy()
        self._drawn = list(layout.columns(info_of(DrawnTransform3D)))
        sources: list[Any] = list(layout.columns(info_of(Transform3D)))
        children, poses = set(self._children._matching), {}
        for index, archetype in enumerate(layout.archetypes):
            if archetype in children:
                pose = poses[archetype] = self._child_pose(archetype)
                self._out[index] = [array.ctypes.data for array in pose]
                self._now[index] = layout.addresses(info_of(RelativeTransform3D))[index]
                sources[index], self._drawn[index] = archetype._columns[RelativeTransform3D], None
        self.child_poses = poses
        self._sources = [(c, a._moves) for c, a in zip(sources, layout.archetypes, strict=True)]

    def _child_pose(self, archetype: Archetype) -> Pose:
        """Keep the pose that it has if that is long enough: one at rest is not blended again."""
        pose = self.child_poses.get(archetype)
        if pose is None or len(pose[0]) != len(archetype):
            pose = [np.empty((len(archetype), *field.shape), field.dtype) for field in _FIELDS]
        return pose
