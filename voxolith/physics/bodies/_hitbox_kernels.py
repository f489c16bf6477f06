"""Finds the hitboxes that bodies may strike in a step."""

import math
from typing import Any, NamedTuple

from tecs.support.jit import helper, kernel

from ..spatial import Colliders
from ..spatial import kernels as s
from ._kernels import Rows, course_of, stride_of

_NEAR = 0.5  # cells, for a body that another pushes during the step


class Crowd(NamedTuple):
    colliders: Colliders
    has_hitbox: Any
    moves: Any  # how far each is expected to go in the step


class Plan(NamedTuple):
    """By the rows of bodies."""

    travel: Any
    substeps: Any
    filters: Any  # layers and mask


@helper
def _is_on_course(bodies: Rows, i: int, dt: float, crowd: Crowd, row: int) -> bool:
    """Return whether a body that flies straight on comes near a hitbox."""
    middle, motion, reach = course_of(bodies, i, dt)
    relative = s.sub(motion, s.vector_at(crowd.moves, row, 0))
    way = s.path(middle, relative, s.add(reach, (_NEAR, _NEAR, _NEAR)))
    enter, leave = s.passage(crowd.colliders.bounds, row, way, 1.0)
    return enter <= leave


@kernel
def find_hitboxes(rows: Any, bodies: Rows, dt: float, plan: Plan, crowd: Crowd, found: Any) -> int:
    """List (body, hitbox) for all that may touch, and raise the bodies' substeps to suit.

    Returns how many, which `found` may not hold.
    """
    count, most = 0, 0.0
    for row in range(len(crowd.moves)):
        most = max(most, s.length(s.vector_at(crowd.moves, row, 0)))
    for i in rows:
        gap = plan.travel[i] + most + _NEAR
        lo = s.sub(s.vector_at(bodies.bounds, i, 0), (gap, gap, gap))
        hi = s.add(s.vector_at(bodies.bounds, i, 3), (gap, gap, gap))
        for listing in range(2):  # a body that may bounce needs all that are around it
            node = 0
            while True:
                node, row = s.next_near(crowd.colliders, lo, hi, node)
                if row < 0:
                    break
                layers, mask = plan.filters[i, 0], plan.filters[i, 1]
                if not (crowd.has_hitbox[row] and s.interacts(crowd.colliders, row, layers, mask)):
                    continue
                on_course = _is_on_course(bodies, i, dt, crowd, row)
                if listing and (on_course or plan.substeps[i] > 1):
                    if count < len(found):
                        found[count, 0], found[count, 1] = i, row
                    count += 1
                elif on_course:
                    closing = plan.travel[i] + s.length(s.vector_at(crowd.moves, row, 0))
                    needed = math.ceil(closing / stride_of(bodies.frame, i))
                    plan.substeps[i] = max(plan.substeps[i], needed)
    return count
