"""Follows the ground along the last step of each character that has walked off an edge."""

from math import hypot
from typing import Any, NamedTuple

from tecs.support.jit import kernel

from ._columns import Outcome, Work
from ._components import LARGEST
from ._rules import CROUCH_DROP

MOST_LOOKS = 17  # for the ground, in one character's step
_TREAD = 0.5  # it looks at least this often along its way, to miss no stair
_SLACK = 2e-3  # cells; heights on colliders are not exact
_FOOTING = 0.05  # the ground is at most this far under one that stands on it


class Leavers(NamedTuple):
    """A row for each character at an edge."""

    rows: Any  # among all the characters
    start: Any  # where it would be if it had only been carried
    deepest: Any  # the highest step that it takes down
    looks: Any  # its first and its last


class Looks(NamedTuple):
    """A row for each place at which one of them looks for the ground."""

    rows: Any
    places: Any
    down: Any


@kernel
def find_leavers(work: Work, outcome: Outcome) -> int:
    """List in `work.rows` those who walked and are now above no ground. Returns their number."""
    count = 0
    for i in range(len(work.rows)):
        if work.walking[i] and not outcome.supported[i]:
            work.rows[count] = i
            count += 1
    return count


@kernel
def plan_looks(
    leavers: Leavers,
    start: Any,
    end: Any,
    ground_velocity: Any,
    dt: float,
    step_height: Any,
    height: Any,
    crouching: Any,
    looks: Looks,
) -> int:
    """Fill in the leavers from their `rows`, and the looks. Returns how many looks there are."""
    count, first = 0, leavers.start
    for n, i in enumerate(leavers.rows):
        for a in range(3):
            first[n, a] = start[i, a] + min(max(ground_velocity[i, a] * dt, -LARGEST), LARGEST)
        deepest = min(step_height[i], height[i] * CROUCH_DROP) if crouching[i] else step_height[i]
        leavers.deepest[n] = deepest + _SLACK
        length = hypot(end[i, 0] - first[n, 0], end[i, 2] - first[n, 2])
        treads = min(int(length / _TREAD) + 1, MOST_LOOKS - 1)
        depth = min(deepest * treads, LARGEST) + _FOOTING
        leavers.looks[n, 0], leavers.looks[n, 1] = count, count + treads
        for left in range(treads, -1, -1):
            looks.rows[count] = i
            for a in range(3):
                looks.places[count, a] = end[i, a] + (first[n, a] - end[i, a]) * left / treads
                looks.down[count, a] = -depth if a == 1 else 0.0
            count += 1
    return count


@kernel
def follow_ground(
    leavers: Leavers, heights: Any, end: Any, stood: Any, stepped: Any, feet: Any
) -> None:
    """Say who had ground at the start, and who can step down from it to these `feet`."""
    for n, i in enumerate(leavers.rows):
        level, reached = heights[leavers.looks[n, 0]], False
        stood[n] = level >= leavers.start[n, 1] - _FOOTING  # or else it went from under them
        for look in range(leavers.looks[n, 0] + 1, leavers.looks[n, 1] + 1):
            reached = heights[look] >= level - leavers.deepest[n]
            if reached:
                level = heights[look]
        stepped[n] = stood[n] and reached
        feet[n, 0], feet[n, 1], feet[n, 2] = (
            end[i, 0],
            level if stepped[n] else end[i, 1],
            end[i, 2],
        )


@kernel
def stand(
    rows: Any,
    chosen: Any,
    feet: Any,
    floor_velocity: Any,
    outcome: Outcome,
    velocity: Any,
    ground_velocity: Any,
) -> None:
    """End the step of the chosen rows on a floor."""
    for n, i in enumerate(rows):
        if chosen[n]:
            outcome.landed[i] = outcome.supported[i] = True
            velocity[i, 1] = 0.0
            for a in range(3):
                outcome.end[i, a], ground_velocity[i, a] = feet[n, a], floor_velocity[n, a]
