"""What a character does as it walks off an edge: step down, fall, or, if it crouches, stop."""

import numpy as np

from ._crowd import Crowd, Flags, Rows
from ._rules import CROUCH_DROP
from ._voxels import Floats

_SLACK = 2e-3  # cells; heights on colliders are not exact
_FOOTING = 0.05  # the ground is at most this far under one that stands on it
_TREAD = 0.5  # it looks for the ground at least this often along its way, to miss no stair
_MOST_TREADS = 16  # in one step


def cross_edges(crowd: Crowd) -> Flags | None:
    """Deal with those who began the step on the ground and end it above none.

    Returns which rows have stepped down, or None if nobody is at an edge.
    """
    end, _, supported = crowd.outcome
    rows = np.flatnonzero(crowd.walking & ~supported)
    if not len(rows):
        return None
    carried = crowd.start[rows] + crowd.state.ground_velocity[rows] * crowd.dt
    way = end[rows] - carried
    deepest = crowd.size.step_height[rows]
    crouching = crowd.state.crouching[rows]
    careful = np.minimum(deepest, crowd.character.height[rows] * CROUCH_DROP)
    deepest = np.where(crouching, careful, deepest) + _SLACK
    stood, stepped = _step_down(crowd, rows, carried, way, deepest)
    if (held := stood & ~stepped & crouching).any():
        _stop_short(crowd, rows[held], carried[held], way[held], deepest[held])
    lowered = np.zeros_like(supported)
    lowered[rows[stepped]] = True
    return lowered


def _step_down(
    crowd: Crowd, rows: Rows, start: Floats, way: Floats, deepest: Floats
) -> tuple[Flags, Flags]:
    """Follow the ground along each way. Returns who had any at the start, and who at the end."""
    treads = np.minimum(np.hypot(way[:, 0], way[:, 2]) // _TREAD + 1, _MOST_TREADS)
    looks = int(treads.max()) + 1
    places = start + np.minimum(np.arange(looks)[:, None] / treads, 1)[..., None] * way
    places[-1] = crowd.outcome.end[rows]
    down = np.zeros_like(places)
    down[..., 1] = -deepest * treads - _FOOTING
    found = crowd.floors(np.tile(rows, looks), places.reshape(-1, 3), down.reshape(-1, 3))
    heights = found.heights.reshape(looks, -1)
    stood = heights[0] >= start[:, 1] - _FOOTING  # or else the ground went from under it
    level = heights[0]
    for height in heights[1:]:
        reached = height >= level - deepest
        level = np.where(reached, height, level)
    stepped = stood & reached
    if stepped.any():
        feet = places[-1, stepped]
        feet[:, 1] = level[stepped]
        _, wet = crowd.survey(rows[stepped], feet, crowd.size.height[rows[stepped]])
        stepped[stepped] = ~wet
        _stand(crowd, rows[stepped], feet[~wet], found.velocity[-len(rows) :][stepped])
    return stood, stepped


def _stop_short(crowd: Crowd, rows: Rows, start: Floats, way: Floats, deepest: Floats) -> None:
    """Keep the longer of the two level axes of each way that leaves it on the ground, or neither."""
    along_x = (np.abs(way[:, 0]) >= np.abs(way[:, 2]))[:, None]
    longer = np.where(along_x, (1.0, 0.0, 0.0), (0.0, 0.0, 1.0))
    kept = np.stack([longer, (1, 0, 1) - longer, np.zeros_like(longer)])
    places = crowd.start[rows]
    motion = start - places + kept * way  # from the true start, as it may be carried into a wall
    places[:, 1] = start[:, 1]
    motion[..., 1] = -deepest
    found = crowd.floors(np.tile(rows, 3), np.tile(places, (3, 1)), motion.reshape(-1, 3))
    safe = np.isfinite(found.heights).reshape(3, -1)
    held = np.flatnonzero(safe.any(axis=0))  # the rest are being shoved off
    choice = safe.argmax(axis=0)[held]
    taken = choice * len(rows) + held
    feet = found.places[taken]
    feet[:, 1] = found.heights[taken]
    crowd.state.velocity[rows[held]] *= kept[choice, held]
    _stand(crowd, rows[held], feet, found.velocity[taken])


def _stand(crowd: Crowd, rows: Rows, feet: Floats, ground_velocity: Floats) -> None:
    end, landed, supported = crowd.outcome
    end[rows], landed[rows], supported[rows] = feet, True, True
    crowd.state.velocity[rows, 1] = 0
    crowd.ground_velocity[rows] = ground_velocity
