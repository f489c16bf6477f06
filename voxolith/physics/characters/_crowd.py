"""One step of all the characters while it is being worked out, and what they can ask meanwhile."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tecs import FlatQuery, Transform3D
from tecs.support import lazy_module

from ...world import BrickWorld
from ._columns import Outcome, Sizes, State, Tuning
from ._voxels import Floats, kernels_for, reach_of

if TYPE_CHECKING:
    from . import _velocity_kernels
else:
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


class Crowd:
    """A row for each character. `character` is their writable columns."""

    def __init__(
        self,
        voxels: BrickWorld,
        solids: Solids | None,
        characters: FlatQuery,
        character: Any,
        dt: float,
    ) -> None:
        self.characters, self.dt, self.solids = characters, float(dt), solids
        self._voxels, (self._kernels, self._world) = voxels, kernels_for(voxels)
        self.start = characters.arrays(Transform3D, "position")[0].copy()
        self.bind(character)
        self.size = Sizes(character.width, character.height, character.step_height)
        self.wanted, self.ground_velocity = np.zeros(self.start.shape), np.zeros(self.start.shape)

    def bind(self, character: Any) -> None:
        """Take the characters' columns, or take them anew after they were stored."""
        self.character = character
        self.tuning = Tuning(*[getattr(character, name) for name in Tuning._fields])
        self.state = State(*[getattr(character, name) for name in State._fields])

    def is_sound(self) -> bool:
        scale = self.character.crouch_scale
        return _velocity_kernels.is_sound(self.start, self.size, scale, self.tuning, self.state)

    def sweep(self) -> None:
        """Crouch or stand, accelerate, and go as far as the voxels allow."""
        state, start = self.state, self.start
        reach = reach_of(self._voxels, start, self.size, state, self.dt)
        self.moving = reach > 0
        self._change_stance()
        size, tuning, wanted = self.size, self.tuning, self.wanted
        self._kernels.accelerate(self._world, start, size, tuning, state, reach, wanted, self.dt)
        # Those whose weight is on the ground as the step begins.
        self.walking = state.on_ground & (state.velocity[:, 1] < 0) & self.moving
        self.walking &= ~(state.in_liquid | state.climbing | state.flying)
        self.outcome = Outcome(start.copy(), state.on_ground.copy(), state.on_ground.copy())
        self._kernels.move(self._world, start, size, state, self.moving, wanted, self.outcome)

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

    def finish(self) -> None:
        flags = self.moving, self.character.waiting
        arguments = self.start, self.wanted, self.outcome, self.ground_velocity
        _velocity_kernels.finish(self.state, *arguments, *flags)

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
        character, crouching = self.character, self.state.crouching
        crouching |= character.crouch
        if not np.count_nonzero(crouching):
            return
        if len(rows := np.flatnonzero(crouching & ~character.crouch & self.moving)):
            heights = character.height[rows]
            cramped, _ = self.survey(rows, self.start[rows], heights)
            if self.solids is not None:
                cramped |= self.solids.overlap(self, rows, heights)
            crouching[rows] = cramped
        self.size = self.size._replace(height=character.box_height)
