"""What a character does as it walks off an edge: step down, fall, or, if it crouches, stop."""

from typing import TYPE_CHECKING

import numpy as np

from tecs.support import lazy_module

from ._crowd import Crowd, Flags, Rows
from ._voxels import Floats

if TYPE_CHECKING:
    from . import _edge_kernels as k
else:
    k = lazy_module(f"{__package__}._edge_kernels")


def cross_edges(crowd: Crowd) -> Rows:
    """Deal with those who began the step on the ground and end it above none.

    Returns the rows that have stepped down.
    """
    rows = crowd.leavers()
    if not (count := len(rows)):
        return rows
    state, end, most = crowd.state, crowd.outcome.end, count * k.MOST_LOOKS
    leavers = k.Leavers(rows, np.empty((count, 3)), np.empty(count), np.empty((count, 2), np.intp))
    looks = k.Looks(np.empty(most, np.intp), np.empty((most, 3)), np.empty((most, 3)))
    builds = crowd.size.step_height, crowd.stance.height, state.crouching
    used = k.plan_looks(leavers, crowd.start, end, state.ground_velocity, crowd.dt, *builds, looks)
    found = crowd.floors(looks.rows[:used], looks.places[:used], looks.down[:used])
    stood, stepped, feet = np.empty(count, bool), np.empty(count, bool), np.empty((count, 3))
    k.follow_ground(leavers, found.heights, end, stood, stepped, feet)
    if True in stepped.tolist():
        stepped &= ~crowd.survey(rows, feet, crowd.size.height[rows])[1]
        _stand(crowd, rows, stepped, feet, found.velocity.take(leavers.looks[:, 1], 0))
    if crowd.crouches and (held := stood & ~stepped & state.crouching[rows]).any():
        _stop_short(crowd, rows[held], leavers.start[held], leavers.deepest[held])
    return rows[stepped]


def _stop_short(crowd: Crowd, rows: Rows, start: Floats, deepest: Floats) -> None:
    """Keep the longer level axis of each way that stays on the ground, or else neither."""
    way, each = crowd.outcome.end[rows] - start, np.arange(len(rows))
    along_x = (np.abs(way[:, 0]) >= np.abs(way[:, 2]))[:, None]
    longer = np.where(along_x, (1.0, 0.0, 0.0), (0.0, 0.0, 1.0))
    kept = np.stack([longer, (1, 0, 1) - longer, np.zeros_like(longer)])
    places = crowd.start[rows]
    motion = start - places + kept * way  # from the true start, as it may be carried into a wall
    places[:, 1] = start[:, 1]
    motion[..., 1] = -deepest
    found = crowd.floors(np.tile(rows, 3), np.tile(places, (3, 1)), motion.reshape(-1, 3))
    safe = np.isfinite(found.heights).reshape(3, -1)
    choice = safe.argmax(axis=0)
    held, taken = safe[choice, each], choice * len(rows) + each  # the rest are being shoved off
    feet = found.places[taken]
    feet[:, 1] = found.heights[taken]
    crowd.state.velocity[rows[held]] *= kept[choice, each][held]
    _stand(crowd, rows, held, feet, found.velocity[taken])


def _stand(crowd: Crowd, rows: Rows, chosen: Flags, feet: Floats, floor_velocity: Floats) -> None:
    velocities = crowd.state.velocity, crowd.ground_velocity
    k.stand(rows, chosen, feet, floor_velocity, crowd.outcome, *velocities)
