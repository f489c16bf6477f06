"""Turns the leg that an agent is on into the velocity and the jump that it wants."""

from math import sqrt
from typing import Any

from tecs.support.jit import helper, kernel

from .._layout import CLIMB, DROP, JUMP, SWIM, WALK
from ._ground_kernels import _has_footing
from ._layout import SOMEWHERE, Ground
from ._route_kernels import norm

_BRAKES = 0.7  # the share of its acceleration that an agent counts on
_SWING = 0.06  # cells by which it may swing wide at a corner
_DRIFTING = 0.25  # of its speed, at which it makes for its line while others are near
HOLD = -1e-6  # as `walk`'s y it keeps a swimmer or a climber from sinking, and takes no ladder


@helper
def _approach(a: Any, gap: float, end_speed: float, dt: float) -> float:
    """Return the most speed from which an agent slows to `end_speed` within a gap of any sign."""
    brakes = _BRAKES * a.grip
    lag = brakes * dt / 2
    speed = sqrt(end_speed * end_speed + 2 * brakes * abs(gap) + lag * lag) - lag
    speed = max(min(speed, abs(gap) / dt), end_speed)
    return float(speed if gap >= 0 else -speed)


@helper
def _must_brake(a: Any, gap: float, dt: float) -> bool:
    return bool((gap - a.speed * dt) * 2 * _BRAKES * a.grip <= a.speed * a.speed)


@helper
def _corner_speed(a: Any, points: Any) -> float:
    """Return the speed with which an agent may pass the end of its leg."""
    if a.move not in (WALK, SWIM) or (a.cursor == a.last and a.complete):
        return 0.0
    safe = sqrt(2 * a.grip * min(_SWING, a.width / 8))
    if a.cursor == a.last:
        return safe
    after = points[a.cursor + 1]
    if after.move != a.move:
        return 0.0
    if after.dir_x * a.dir_x + after.dir_z * a.dir_z <= 0:
        return safe
    sine = abs(after.dir_z * a.dir_x - after.dir_x * a.dir_z)
    return min(safe / max(sine, 0.01), sqrt(safe * safe + 2 * _BRAKES * a.grip * after.length))


@helper
def set_wish(a: Any, ahead: float, sideways: float) -> None:
    a.wish_x = a.dir_x * ahead - a.dir_z * sideways
    a.wish_z = a.dir_z * ahead + a.dir_x * sideways


@kernel
def _follow_line(a: Any, points: Any, keenness: float, dt: float) -> None:
    """Want the level velocity that leads along the leg, and back onto it.

    `keenness` is the share of its speed that it spends on the latter, until the end is near.
    """
    gap = a.length - a.along
    ahead = a.speed
    if _must_brake(a, gap, dt):
        ahead = _approach(a, gap, _corner_speed(a, points) if gap > 0 else 0.0, dt)
    short = max(a.distance - a.stop_distance, 0.0) + 0.1  # to stop just within `stop_distance`
    if a.remaining < a.distance + 1 and _must_brake(a, short, dt):
        ahead = min(ahead, _approach(a, short, 0.0, dt))
    if abs(a.aside) < 1e-6:
        set_wish(a, min(max(ahead, -a.speed), a.speed), 0.0)
        return
    most = a.speed * max(keenness, abs(a.aside) / norm(gap, a.aside))
    sideways = min(max(_approach(a, -a.aside, 0.0, dt), -most), most)
    most = sqrt(max(a.speed * a.speed - sideways * sideways, 0.0))
    set_wish(a, min(max(ahead, -most), most), sideways)


@helper
def _lift(a: Any, rise: float, most: float, dt: float) -> float:
    speed = min(max(_approach(a, rise, 0.0, dt), -most), most)
    return speed if abs(speed) > 1e-3 else HOLD


@helper
def _climb(a: Any, points: Any, dt: float) -> None:
    start, end = points[a.cursor - 1], points[a.cursor]
    rise = end.y - a.y
    if a.length < 0.3 or (a.along < 0.1 and a.climbing and a.y > start.y + 0.2):
        a.wish_y = _lift(a, rise if a.length < 0.3 else start.y - a.y, a.climb_speed, dt)
        level = norm(a.wish_x, a.wish_z)
        if level > abs(a.wish_y) > 0.1:  # or else the controller takes it to mean "ahead"
            a.wish_x *= abs(a.wish_y) / level
            a.wish_z *= abs(a.wish_y) / level
    else:
        a.jump = rise > 1e-3 and (a.climbing or a.blocked or a.wet or a.length - a.along < 0.1)


@helper
def _swim(a: Any, points: Any, dt: float) -> None:
    start, end = points[a.cursor - 1], points[a.cursor]
    share = min(max((a.along + 0.5) / max(a.length, 1e-6), 0.0), 1.0)
    if end.y < start.y:  # there may be a bank to cross first, or else a roof to get under
        if a.blocked and a.y > start.y - 0.1 and a.stalled > 0.5:
            a.diving = a.cursor
        is_over = a.length - a.along < 0.15 or a.diving == a.cursor or a.move == DROP
        height = end.y if is_over else start.y
    else:
        height = end.y if a.blocked else start.y + (end.y - start.y) * share
    a.wish_y = _lift(a, height - a.y, abs(a.swim_speed), dt)
    over_bank = a.move == SWIM and a.stalled > 0.1 and a.diving != a.cursor
    over_bank &= a.failures % 2 == 0
    a.jump = a.blocked and (end.y > a.y or over_bank)


@helper
def _go_round(a: Any, ground: Ground, dt: float) -> None:
    """Step sideways along what has stopped an agent, to the left and right by turns."""
    a.detour -= dt
    side = 1 - 2 * (a.failures % 2)
    set_wish(a, 0.0, side * a.speed)
    if a.length < 0.05:  # it edges off a lip, each of the four ways in turn
        edging = side * min(a.speed, 0.5)
        a.wish_x, a.wish_z = (edging, 0.0) if a.failures & 2 else (0.0, edging)
    elif not _has_footing(a, ground, a.wish_x, a.wish_z):
        a.detour = a.wish_x = a.wish_z = 0.0
    if a.detour <= 0:  # to go on from here, and not from where it was stopped
        a.cursor = 0


@helper
def _steer(a: Any, points: Any, ground: Ground, dt: float) -> None:
    if a.detour > 0:
        _go_round(a, ground, dt)
        return
    loosely = a.crowded and a.move in (WALK, SWIM) and not a.blocked
    _follow_line(a, points, _DRIFTING if loosely else 1.0, dt)
    rise = points[a.cursor].y - a.y
    if a.move == CLIMB:
        _climb(a, points, dt)
    elif a.move == SWIM or (a.wet and a.move != JUMP):
        _swim(a, points, dt)
    elif a.move == JUMP:
        early = rise > 0.01 and a.along > -0.1 and not a.failures
        a.jump = (a.blocked or early) and a.footed > 2  # a step on the ground may be all it needs
    elif a.climbing:  # it is passing a ladder, and must not go up
        a.wish_y = -a.climb_speed - a.speed if rise < 0 else 0.0
    elif a.move == WALK:
        a.jump = a.blocked and a.on_ground and a.failures % 2 == 1 and a.stalled > 0.2
    if a.cut and a.move == WALK and a.on_ground and not _has_footing(a, ground, a.wish_x, a.wish_z):
        a.wish_x = a.wish_z = 0.0


@kernel
def steer(agents: Any, points: Any, ground: Ground, dt: float) -> None:
    """Write what each agent would do if it were alone."""
    for i in range(len(agents)):
        a = agents[i]
        a.wish_x = a.wish_y = a.wish_z = 0.0
        a.jump = False
        a.going = a.cursor != 0 and not a.arrived and a.speed > 0
        if a.going:
            _steer(a, points, ground, dt)
        elif a.sent == SOMEWHERE and (a.climbing or a.wet):
            a.wish_y = HOLD
