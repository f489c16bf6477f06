"""Keeps agents apart: who gives way, how it gets past, and where a crowd comes to rest.

Characters pass through each other, so no jam is ever solid. Of two that are going somewhere, only
one gives way. Nobody leaves its route but onto plain ground that is within a step.
"""

from math import cos, inf, pi, sin, sqrt
from typing import Any

from tecs.support.jit import helper, kernel

from .._layout import CLIMB, SWIM, WALK
from ._ground_kernels import _has_footing
from ._layout import QUEUED, Grid, Ground, Groups
from ._neighbor_kernels import FORESIGHT
from ._route_kernels import norm
from ._steering_kernels import HOLD, _follow_line, set_wish

_STIFFNESS = 10.0  # the speed at which two part, for each cell that they overlap
_ON_LINE = 0.1  # cells beside its leg within which the route vouches for the ground
_SQUEEZE_AFTER = 0.7  # seconds held by one who stands or comes the other way, before pushing past
_SQUEEZE = 0.1  # seconds for which that goes on after the last of them
_JAMMED_AFTER = 2.0  # seconds held, after which only those nearer their goals go first
_TURNS = 4  # of 30 degrees each, in looking for a way round
_TURN_COS, _TURN_SIN = cos(pi / 6), sin(pi / 6)


@helper
def _is_free(a: Any) -> bool:
    """Return whether an agent may step aside."""
    return bool((a.on_ground or a.wet) and (not a.going or a.move in (WALK, SWIM)))


@helper
def _gives_way(a: Any, b: Any, dx: float, dz: float) -> bool:
    """Return whether `a`, which is going somewhere, must keep clear of `b` at that offset."""
    if not b.going:
        return True
    if _is_free(a) != _is_free(b):
        return _is_free(a)
    if a.dir_x * b.dir_x + a.dir_z * b.dir_z > 0.3 and max(a.held, b.held) < _JAMMED_AFTER:
        lead = dx * (a.dir_x + b.dir_x) + dz * (a.dir_z + b.dir_z)
    else:
        lead = a.remaining - b.remaining
    return bool(lead > 0 if lead else a.entity > b.entity)


@helper
def _is_next_on_ladder(a: Any, b: Any) -> bool:
    """Return whether `b` is just ahead of `a` on a ladder, and going the same way."""
    if not (a.going and b.going and a.move == CLIMB and b.move == CLIMB):
        return False
    return bool((b.y - a.y) * a.wish_y > 0.01 and b.wish_y * a.wish_y > -1e-3)


@helper
def _apart(a: Any, b: Any) -> tuple[float, float]:
    """Return a direction from one to another in the same place, the opposite of the other's."""
    mixed = (min(a.entity, b.entity) * 7919 + max(a.entity, b.entity)) * 0x2545F4914F6CDD1D
    x, z = (mixed >> 40 & 255) - 127.5, (mixed >> 48 & 255) - 127.5
    length = norm(x, z) if a.entity < b.entity else -norm(x, z)
    return x / length, z / length


@helper
def _free_share(limits: Any, count: int, vx: float, vz: float) -> tuple[float, int]:
    """Return how much of a velocity the limits allow, and the one that allows least, or -1."""
    share, which = 1.0, -1
    for k in range(count):
        closing = vx * limits[k, 0] + vz * limits[k, 1] - 1e-9
        if closing * share > limits[k, 2]:
            share, which = limits[k, 2] / closing, k
    return share, which


@helper
def _pass_by(a: Any, ground: Ground, limits: Any, count: int, which: int) -> bool:
    """Turn an agent's wish aside until it is free, keeping to one side. Returns whether it is."""
    if not a.side:
        a.side = -1 if a.wish_x * limits[which, 1] - a.wish_z * limits[which, 0] > 0 else 1
    for _ in range(2):
        vx, vz, turn = a.wish_x, a.wish_z, _TURN_SIN * a.side
        for _ in range(_TURNS):
            vx, vz = vx * _TURN_COS - vz * turn, vz * _TURN_COS + vx * turn
            share, _ = _free_share(limits, count, vx, vz)
            if share > 0.5 and _has_footing(a, ground, vx * share, vz * share):
                a.wish_x, a.wish_z = vx * share, vz * share
                return True
        a.side = -a.side
    return False


@helper
def _keep_clear(a: Any, ground: Ground, limits: Any, count: int, passing: bool) -> None:
    """Change an agent's wish so that it keeps within the limits."""
    share, which = _free_share(limits, count, a.wish_x, a.wish_z)
    if which < 0:
        return
    if _is_free(a):
        if passing and share < 0.7 and _pass_by(a, ground, limits, count, which):
            return
        nx, nz = limits[which, 0], limits[which, 1]
        excess = a.wish_x * nx + a.wish_z * nz - limits[which, 2]
        a.wish_x, a.wish_z = a.wish_x - nx * excess, a.wish_z - nz * excess
        share, _ = _free_share(limits, count, a.wish_x, a.wish_z)
    a.wish_x, a.wish_z = a.wish_x * share, a.wish_z * share


@helper
def _is_at_rim(a: Any, b: Any, room: float) -> bool:
    """Return whether `a` touches one who has arrived where it is going, and stands nearer."""
    if not (b.arrived and a.cursor and b.distance < a.distance):
        return False
    same = abs(a.to_x - b.to_x) + abs(a.to_y - b.to_y) + abs(a.to_z - b.to_z) <= a.width + b.width
    touching = room < (0.4 if a.settled else 0.15)
    return bool(same and touching and a.remaining < b.remaining + 3 + a.width + b.width)


@helper
def _stop_at_rim(a: Any, groups: Groups, at_rim: bool, dt: float) -> None:
    """Stop an agent at the rim of a crowd, once it is as near as a round crowd would let it be."""
    hemmed_in = norm(a.vx, a.vz) < 0.3 * a.speed
    a.milling = max(a.milling + dt * (-0.25 if not at_rim else 3.0 if hemmed_in else 1.0), 0.0)
    settled = at_rim and a.supported
    if settled and not a.settled:
        pitch = a.width + a.spacing
        outside = groups.arrivals[a.group] - 5 * a.stop_distance / pitch
        radius = a.stop_distance + 0.6 * pitch * sqrt(max(outside, 0.0))
        settled = a.distance <= radius or a.milling * a.speed > min(pi * a.distance + 2, 8 * pitch)
    if settled or a.settled:
        a.settled = a.arrived = settled
    if settled:
        a.wish_x = a.wish_z = 0.0
        a.jump = False


@helper
def _keep_footing(a: Any, points: Any, ground: Ground, dt: float) -> None:
    """Take back as much of an agent's stepping aside as would lead it over an edge."""
    most = sqrt(2 * a.grip * _ON_LINE)  # a sidestep must be quick to take back
    sideways = a.wish_z * a.dir_x - a.wish_x * a.dir_z if a.going else norm(a.wish_x, a.wish_z)
    if abs(sideways) > most:
        a.wish_x, a.wish_z = a.wish_x * most / abs(sideways), a.wish_z * most / abs(sideways)
    if _has_footing(a, ground, a.wish_x, a.wish_z):
        return
    if not a.going:
        a.wish_x = a.wish_z = 0.0
        return
    pace = max(a.wish_x * a.dir_x + a.wish_z * a.dir_z, 0.0) / a.speed
    _follow_line(a, points, 1.0, dt)
    ahead = (a.wish_x * a.dir_x + a.wish_z * a.dir_z) * min(pace, 1.0)
    ahead = min(ahead, 0.0) if abs(a.aside) > _ON_LINE else ahead
    set_wish(a, ahead, a.wish_z * a.dir_x - a.wish_x * a.dir_z)


@helper
def _wait(a: Any, alone_x: float, alone_z: float, hindered: bool, dt: float) -> None:
    """Count the time for which others keep an agent from getting on, however much it dodges."""
    if hindered:
        a.held += dt
    elif a.held:
        a.held = max(a.held - dt, 0.0) if a.move in (WALK, SWIM) else 0.0
    if a.held:
        pace = (a.vx * alone_x + a.vz * alone_z) / max(norm(alone_x, alone_z), 1e-9)
        a.gained = max(a.gained + pace * dt, -1.0)
        if a.gained > a.speed * QUEUED / 2:
            a.held = 0.0
    if not a.held:
        a.gained = 0.0
    a.jump &= a.held <= QUEUED or a.climbing or a.wet


@helper
def _meet_neighbors(agents: Any, i: int, grid: Grid) -> Any:
    """Write the limits on an agent's velocity into the grid.

    Returns their number, the push that it gets, and whether it should pass someone, has one in its
    way who stands or comes towards it, and is at the rim of a crowd.
    """
    a, limits = agents[i], grid.limits
    count, push_x, push_z = 0, 0.0, 0.0
    passing = in_the_way = at_rim = False
    for k in range(grid.counts[i]):
        b = agents[grid.neighbors[i, k]]
        if a.target == b.entity or b.target == a.entity or not b.avoids:
            continue
        dx, dz = b.x - a.x, b.z - a.z
        distance = norm(dx, dz)
        if not distance < inf:  # the controller is about to report it
            continue
        nx, nz = (dx / distance, dz / distance) if distance > 1e-6 else _apart(a, b)
        gap = distance - (a.width + b.width) / 2
        room = gap - (a.spacing + b.spacing) / 2
        at_rim |= (a.going or a.settled) and _is_at_rim(a, b, room)
        opposed = a.dir_x * b.dir_x + a.dir_z * b.dir_z < -0.3 and a.group != b.group
        opposed |= not b.going
        if a.going and opposed and a.squeezing > 0:
            in_the_way |= room < 0.1
            continue
        if a.going and not _gives_way(a, b, dx, dz):
            if gap < 0 and not opposed:  # the other may have nowhere to go
                push_x, push_z = push_x + nx * gap / 2, push_z + nz * gap / 2
            continue
        if gap < 0 and _is_next_on_ladder(a, b):
            a.wish_y = HOLD
        overlap = max(-gap - 0.01, 0.0) if not a.going else max(-gap, 0.0) - min(room, 0.0) / 4
        push_x, push_z = push_x - nx * overlap, push_z - nz * overlap
        if a.going:
            leaving = b.vx * nx + b.vz * nz
            limits[count, 0], limits[count, 1] = nx, nz
            limits[count, 2] = max(room / FORESIGHT + leaving, 0.0)
            count += 1
            if nx * a.wish_x + nz * a.wish_z > 0:
                passing |= opposed or b.speed < 0.8 * a.speed
                passing |= b.held > QUEUED and a.remaining < a.distance + 1  # fan out round a crowd
                in_the_way |= opposed
    return count, push_x * _STIFFNESS, push_z * _STIFFNESS, passing, in_the_way, at_rim


@kernel
def keep_apart(
    agents: Any, points: Any, grid: Grid, groups: Groups, ground: Ground, dt: float
) -> None:
    """Change what each agent wants to do, for the sake of those near it."""
    for i in range(len(agents)):
        a = agents[i]
        a.crowded = grid.counts[i] > 0
        if not (a.crowded or a.settled or a.held or (a.going and abs(a.aside) > _ON_LINE)):
            a.side, a.milling, a.squeezing = 0, 0.0, 0.0
            continue
        a.squeezing = max(a.squeezing - dt, 0.0)
        alone_x, alone_z, alone_y = a.wish_x, a.wish_z, a.wish_y
        count, push_x, push_z, passing, in_the_way, at_rim = _meet_neighbors(agents, i, grid)
        _stop_at_rim(a, groups, at_rim, dt)
        going = a.going and not a.settled
        if going and a.supported and a.detour <= 0:
            _keep_clear(a, ground, grid.limits, count, passing)
        if not passing:
            a.side = 0
        elif a.blocked and a.held > QUEUED and norm(a.vx, a.vz) < 0.1 * a.speed:
            a.side = -a.side  # there is a wall on that side
        if _is_free(a) and a.detour <= 0:
            vx, vz = a.wish_x + push_x, a.wish_z + push_z
            share = min(a.speed / max(norm(vx, vz), 1e-9), 1.0)
            a.wish_x, a.wish_z = vx * share, vz * share
            changed = a.wish_x != alone_x or a.wish_z != alone_z
            if (changed and a.crowded) or (going and abs(a.aside) > _ON_LINE):
                a.going = going
                _keep_footing(a, points, ground, dt)
        if not going:
            a.held = a.gained = 0.0
            continue
        hindered = count > 0 and (a.wish_x != alone_x or a.wish_z != alone_z)
        _wait(a, alone_x, alone_z, hindered or a.wish_y != alone_y, dt)
        if in_the_way and (a.squeezing > 0 or a.held > _SQUEEZE_AFTER) and not a.milling:
            a.squeezing = _SQUEEZE
