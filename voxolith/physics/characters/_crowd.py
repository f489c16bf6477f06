"""One step of all the characters while it is being worked out, and what they can ask meanwhile."""

from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tecs import FlatQuery, Transform3D
from tecs.ecs import Arrays
from tecs.support import lazy_module, repeating

from ...world import BrickWorld
from ._columns import Outcome, Sizes, Stance, State, Tuning, Work
from ._components import Character
from ._voxels import Floats, Surroundings

if TYPE_CHECKING:
    from . import _edge_kernels, _velocity_kernels
else:
    _edge_kernels = lazy_module(f"{__package__}._edge_kernels")
    _velocity_kernels = lazy_module(f"{__package__}._velocity_kernels")

Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]


class Floors(NamedTuple):
    """What lies under some boxes."""

    places: Floats  # (n, 3), the feet of each box
    heights: Floats  # of the floor, or -inf
    velocity: Floats  # (n, 3), of the floor


class Solids(Protocol):
    """Things besides the voxels that characters collide with."""

    def limit(self, crowd: "Crowd") -> None:
        """Correct a step that has been swept through the voxels, with `Crowd.sweep_again`."""

    def raise_floors(self, crowd: "Crowd", rows: Rows, depths: Floats, floors: Floors) -> None:
        """Put in any higher floor within these depths, and -inf for a box that is inside one."""

    def overlap(self, crowd: "Crowd", rows: Rows, heights: Floats) -> Flags:
        """Return which of these characters would be inside one, if they were so high."""


class Columns:
    """The characters as the kernels take them, and room for a step. It lasts while they do."""

    READ: ClassVar = {
        Character: ("width", "step_height", *Stance._fields, *Tuning._fields, *State._fields),
        Transform3D: ("position",),
    }
    WRITTEN: ClassVar = {Character: ("waiting", *State._fields), Transform3D: ("position",)}

    def __init__(self, character: Arrays, transform: Arrays) -> None:
        self.position = transform["position"]
        self.stance = Stance(*[character[name] for name in Stance._fields])
        self.tuning = Tuning(*[character[name] for name in Tuning._fields])
        self.state = State(*[character[name] for name in State._fields])
        self._width, self._step_height = character["width"], character["step_height"]
        self.steps, self.edges = repeating(_velocity_kernels), repeating(_edge_kernels)
        self.renew_room()

    def renew_room(self) -> None:
        count = len(self.position)
        self.size = Sizes(self._width, np.empty(count), self._step_height)
        start, wanted, ground_velocity, end = np.empty((4, count, 3))
        moving, walking, landed, supported = np.empty((4, count), np.bool_)
        reach, boxes = np.empty(count), np.empty((count + 1, 6), np.int64)
        rows = np.empty(count, np.intp)
        self.work = Work(start, wanted, ground_velocity, reach, boxes, moving, walking, rows)
        self.outcome = Outcome(end, landed, supported)


class Crowd:
    """A row for each character."""

    def __init__(
        self,
        voxels: BrickWorld,
        surroundings: Surroundings,
        solids: Solids | None,
        characters: FlatQuery,
        columns: Columns,
        dt: float,
    ) -> None:
        self.characters, self.dt, self.solids = characters, float(dt), solids
        self._voxels, self._surroundings, self._columns = voxels, surroundings, columns
        self._kernels, self._each_step, self._world = surroundings.kernels_for(voxels)
        self.size, self.stance, self.state = columns.size, columns.stance, columns.state
        self._steps = columns.steps
        self.crouches = False  # whether any does
        self.work, self.outcome = columns.work, columns.outcome
        self.start, _, self.ground_velocity, _, _, self.moving, self.walking, _ = self.work

    def sweep(self) -> bool:
        """Crouch or stand, accelerate, and go as far as the voxels allow.

        Returns False, having changed nothing, if any character makes no sense.
        """
        size, state, work, start, dt = self.size, self.state, self.work, self.start, self.dt
        position, tuning = self._columns.position, self._columns.tuning
        is_sound, self.crouches = self._steps.begin(
            position, size, self.stance, tuning, state, work
        )
        if not is_sound:
            return False
        if (pager := self._voxels.pager) is not None:
            self._surroundings.limit_reach(pager, size, state, work, dt)
        if self.crouches:
            self._change_stance()
        reach, wanted = work.reach, work.wanted
        self._each_step.accelerate(self._world, start, size, tuning, state, reach, wanted, dt)
        self._steps.set_off(state, work, self.outcome)
        self._each_step.move(self._world, start, size, state, self.moving, wanted, self.outcome)
        return True

    def sweep_again(self, motion: Floats, changed: Flags, lowered: Rows | None = None) -> None:
        """Take another motion for the changed rows, as far as the voxels allow.

        Rows that are `lowered` have stepped down, and so go across before they go down.
        """
        end, landed, supported = self.outcome
        again = Outcome(end, np.zeros_like(landed), np.zeros_like(landed))
        if lowered is not None and len(lowered):
            late = np.zeros_like(changed)
            late[lowered] = changed[lowered]
            self._move(self.start, late, motion * (1, 0, 1), again)
            self._move(end.copy(), late, motion * (0, 1, 0), again)
            changed = changed & ~late
        self._move(self.start, changed, motion, again)
        landed |= again.landed
        supported |= again.supported

    def leavers(self) -> Rows:
        """Return the rows of those who began the step walking, and end it above no ground."""
        return self.work.rows[: self._columns.edges.find_leavers(self.work, self.outcome)]

    def finish(self) -> bool:
        """Write the step into the columns, and return whether any character has moved."""
        position = self._columns.position
        return self._steps.finish(position, self.stance, self.state, self.work, self.outcome)

    def floors(self, rows: Rows, places: Floats, motion: Floats) -> Floors:
        """Move these characters' boxes from `places` by a level motion, and look down by its y."""
        found = Floors(places.copy(), np.empty(len(rows)), np.zeros((len(rows), 3)))
        width, height = self.size.width[rows], self.size.height[rows]
        self._kernels.find_floors(self._world, found.places, width, height, motion, found.heights)
        if self.solids is not None:
            self.solids.raise_floors(self, rows, -motion[:, 1], found)
        return found

    def survey(self, rows: Rows, places: Floats, heights: Floats) -> tuple[Flags, Flags]:
        """Return which characters would be in a solid voxel there, and which would be swimming."""
        stuck, wet = np.empty(len(rows), bool), np.empty(len(rows), bool)
        self._kernels.survey(self._world, places, self.size.width[rows], heights, stuck, wet)
        return stuck, wet

    def _move(self, start: Floats, chosen: Flags, motion: Floats, out: Outcome) -> None:
        self._kernels.move(self._world, start, self.size, self.state, chosen, motion, out)

    def _change_stance(self) -> None:
        stance, crouching = self.stance, self.state.crouching
        if len(rows := np.flatnonzero(crouching & ~stance.crouch & (self.work.reach > 0))):
            heights = stance.height[rows]
            cramped, _ = self.survey(rows, self.start[rows], heights)
            if self.solids is not None:
                cramped |= self.solids.overlap(self, rows, heights)
            crouching[rows] = cramped
        self.size.height[crouching] *= stance.crouch_scale[crouching]
