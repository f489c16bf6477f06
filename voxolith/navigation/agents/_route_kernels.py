"""Gives agents their routes, moves them on from leg to leg, and notices when they need another."""

from math import inf, sqrt
from typing import Any

from tecs.support.jit import helper, kernel

from ...world import LIMIT
from .._layout import CLIMB, DROP, PENDING, SWIM, UNREACHABLE, WALK
from . import _layout as at
from ._layout import AT_ONCE, IN_TIME, LEAP, QUEUED, SOON, Answers, Groups

_EXACT = 0.01  # cells from the goal at which an agent is there
_NEAR = 0.05  # the same for the end of a leg
_LEVEL = 0.3  # and for its height
_ASTRAY = 2.5  # cells beside a leg, and beyond its own width, at which an agent has lost it
_REST = 0.1  # seconds between two questions about a destination that moves
_RETRY = 0.25  # the same about one that cannot be reached
_RENEWAL = 0.75  # the same for a shared leg that a crowd keeps an agent from
_REVIEW = 2.0  # seconds after which a route is checked for a shortcut that an edit has opened
_PATIENCE = 0.6  # seconds of getting nowhere that count as a failure


@helper
def norm(x: float, z: float) -> float:
    return sqrt(x * x + z * z)


@helper
def _distance(x: float, y: float, z: float) -> float:
    return sqrt(x * x + y * y + z * z)


@helper
def drop_route(a: Any) -> None:
    a.cursor, a.finished, a.cut, a.settled = 0, False, False, False


@helper
def redirect(a: Any) -> None:
    """Forget all that was known about the last destination."""
    drop_route(a)
    a.ticket, a.asking = a.ticket + 1, False
    a.failures, a.detour, a.stalled, a.milling = 0, 0.0, 0.0, 0.0
    if a.known:
        a.arrived, a.unreachable = False, False


@helper
def send_to(a: Any, x: float, y: float, z: float) -> None:
    if not abs(x - a.to_x) + abs(y - a.to_y) + abs(z - a.to_z) <= LEAP:
        redirect(a)
    a.to_x, a.to_y, a.to_z = x, y, z


@helper
def measure(a: Any, points: Any) -> None:
    """Work out where an agent is on its leg."""
    end = points[a.cursor]
    dx, dy, dz = end.x - a.x, end.y - a.y, end.z - a.z
    a.move, a.length, a.dir_x, a.dir_z = end.move, end.length, end.dir_x, end.dir_z
    a.along = end.length - (dx * end.dir_x + dz * end.dir_z)
    a.aside = dx * end.dir_z - dz * end.dir_x
    a.remaining = _distance(dx, dy, dz) + end.left + a.beyond


@helper
def _has_reached(a: Any, points: Any, dt: float) -> bool:
    """Return whether an agent may go on from the end of its leg."""
    ahead, rise = a.length - a.along, points[a.cursor].y - a.y
    if not a.supported or ahead > 1 + a.width + a.spacing + a.speed * dt:
        return False
    gap, near = norm(ahead, a.aside), min(_NEAR, a.width / 8)
    is_last = a.cursor == a.last
    if a.move == CLIMB:
        return bool(gap <= 2 * near and abs(rise) <= 0.05 + a.climb_speed * dt)
    sunk = a.wet and a.move == DROP and rise > 0
    level = abs(rise) <= _LEVEL or sunk
    if is_last and a.complete:
        return bool(level and gap <= (_NEAR if a.wet else _EXACT))
    if a.move not in (WALK, SWIM) or not (is_last or points[a.cursor + 1].move == a.move):
        return bool(level and gap <= 2 * near)
    stride = (a.vx * a.dir_x + a.vz * a.dir_z) * dt
    passed = ahead <= max(near, stride / 2)
    if a.crowded and not is_last:  # a crowd cannot go through one point
        return bool(abs(rise) <= _LEVEL + a.step_height and (passed or gap <= a.width + a.spacing))
    return bool(level and passed and abs(a.aside) <= 3 * near)


@kernel
def _advance(a: Any, points: Any, dt: float) -> None:
    """Move an agent's cursor past the legs that it has done."""
    measure(a, points)
    while _has_reached(a, points, dt):
        a.finished = a.cursor == a.last
        if a.finished:
            return
        a.cursor += 1
        measure(a, points)
    if a.finished and (a.remaining > 4 * _NEAR + _LEVEL * a.wet or not a.complete):
        a.finished = False


@helper
def _fail(a: Any) -> None:
    if not a.failures:
        a.trouble = a.remaining
    a.failures += 1
    a.stalled = 0.0
    drop_route(a)


@helper
def _watch_progress(a: Any, dt: float) -> None:
    """Give up a route that an agent has left, or on which it gets nowhere."""
    fell = a.supported and a.airborne > 0.2 and a.move == WALK
    astray = _ASTRAY + a.width
    lost = abs(a.aside) > astray or not -astray <= a.along <= a.length + astray
    if a.failures and a.remaining < a.trouble - 1:
        a.failures = 0
    stride = min(0.4, 0.2 * a.speed)
    climbed = abs(a.y - a.mark_y) if a.supported else 0.0
    moved = abs(a.x - a.mark_x) + abs(a.z - a.mark_z) + climbed
    if moved > stride or not a.going or a.held > QUEUED:
        a.mark_x, a.mark_z, a.stalled = a.x, a.z, 0.0
        a.mark_y = a.y if a.supported else a.mark_y
    elif not a.waiting and a.detour <= 0:
        a.stalled += dt
    slow = 2 * a.speed / max(a.grip, 1.0) if a.speed < a.grip else 2.0  # to get going
    if a.stalled > _PATIENCE * (1 if a.move == WALK else 3) + slow:
        _fail(a)
        if a.move == WALK and a.length < _NEAR:  # it hangs on a lip above its route
            a.detour = _NEAR / min(a.speed, 0.5) * (1 + a.failures // 4 % 4)
        elif a.move == WALK and a.failures > 1:  # go round what the graph does not know
            a.detour = (a.failures // 2 - 1) % 4 * 2 + 1.0
            a.detour *= max(a.width, 1.0) / max(a.speed, 0.1)
    elif fell and a.going:
        _fail(a)
    elif lost and a.detour <= 0 and (a.supported or a.move == WALK):
        drop_route(a)


@helper
def _judge_arrival(a: Any, shift: float) -> None:
    """`shift` is how far the destination has moved since the route was found."""
    a.distance = _distance(a.to_x - a.x, a.goal_y - a.y, a.to_z - a.z)
    if not a.supported:
        return
    if a.distance > a.stop_distance and not a.finished:
        a.arrived = a.settled
        return
    moved = norm(a.to_x - a.goal_x, a.to_z - a.goal_z)
    # A destination behind a wall is near only as the crow flies.
    direct = a.remaining <= 1.5 * a.stop_distance + moved + _LEVEL
    within = a.distance <= a.stop_distance and direct and moved <= LEAP
    at_end = a.finished and a.complete and shift <= _EXACT and moved <= 1 + a.width
    if within or at_end:
        a.arrived, a.settled, a.failures, a.detour = True, False, 0, 0.0
    else:
        a.arrived = a.settled


@helper
def _wants_with_route(a: Any, shift: float, revised: bool) -> int:
    if a.finished and not a.complete:
        return AT_ONCE
    if a.move not in (WALK, SWIM) and not a.finished and not a.arrived:
        return at.CONTENT  # a jump or a climb is seen through
    if a.cut or (a.finished and shift > _EXACT and not a.arrived):
        return SOON
    if a.shares and a.going and not a.complete and not a.asked_ahead:
        braking = (a.vx * a.vx + a.vz * a.vz) / max(a.grip, 1e-9)
        if braking > 0.3 and a.length - a.along < braking and a.length > 2 * braking + 2:
            return AT_ONCE  # in the open, it then never has to slow down
    if a.age > _REST and shift > 0.2 + 0.15 * a.remaining:
        return SOON
    if a.doubts and a.age > _RETRY:
        return IN_TIME
    jostled = a.crowded and (abs(a.aside) > a.width or a.length - a.along < 2 * a.width)
    if a.shares and a.going and jostled and a.age > _RENEWAL:
        return IN_TIME
    outdated = revised or (a.shares and not a.arrived)  # a field learns of an edit by degrees
    return IN_TIME if outdated and a.age > _REVIEW else at.CONTENT


@helper
def _wants_with_none(a: Any, shift: float, revised: bool) -> int:
    if not (a.unreachable and a.known and a.revision >= 0):
        return AT_ONCE
    strayed = abs(a.x - a.from_x) + abs(a.y - a.from_y) + abs(a.z - a.from_z)
    changed = a.shares or revised or shift > _EXACT or strayed > _NEAR
    return IN_TIME if changed and a.age > _RETRY else at.CONTENT


@helper
def _is_sent(a: Any, groups: Groups) -> bool:
    """Follow an agent's target. Returns whether it has a place to look for a way to."""
    a.sent = at.NOWHERE if a.to_x == inf else at.SOMEWHERE
    if a.target:
        a.sent = groups.sent[a.group]
        if a.sent == at.SOMEWHERE:
            place = groups.place
            send_to(a, place[a.group, 0], place[a.group, 1], place[a.group, 2])
    inside = (abs(a.to_x) < LIMIT) & (abs(a.to_y) < LIMIT) & (abs(a.to_z) < LIMIT)
    inside &= (abs(a.x) < LIMIT) & (abs(a.y) < LIMIT) & (abs(a.z) < LIMIT)
    if a.sent == at.SOMEWHERE and not (inside and a.graph >= 0):
        a.sent = at.OUT_OF_REACH
    if a.sent != at.SOMEWHERE:
        redirect(a)
        a.arrived, a.unreachable, a.revision = False, a.sent == at.OUT_OF_REACH, -1
    return bool(a.sent == at.SOMEWHERE)


@kernel
def track(agents: Any, points: Any, groups: Groups, revisions: Any, asking: Any, dt: float) -> int:
    """Follow each agent's progress. Lists those that want a route, and returns their number."""
    count = 0
    for group in range(len(groups.arrivals)):
        groups.arrivals[group] = 0
    for i in range(len(agents)):
        a = agents[i]
        a.wants = at.CONTENT
        if not _is_sent(a, groups):
            continue
        a.age += dt
        x, y, z = groups.aim[a.group, 0], groups.aim[a.group, 1], groups.aim[a.group, 2]
        if x != x:
            x, y, z = a.to_x, a.to_y, a.to_z
        shift = _distance(x - a.aim_x, y - a.aim_y, z - a.aim_z)
        revised = revisions[a.graph] != a.revision
        if a.cursor:
            _advance(a, points, dt)
            _judge_arrival(a, shift)
            _watch_progress(a, dt)
        a.airborne = 0.0 if a.supported else a.airborne + dt
        a.footed = min(a.footed + 1, 9) if a.supported else 0
        if a.cursor:
            a.wants = _wants_with_route(a, shift, revised)
        else:
            a.wants = _wants_with_none(a, shift, revised)
        groups.arrivals[a.group] += a.arrived
        if a.wants and not a.asking:
            asking[count] = i
            count += 1
    return count


@helper
def _store(a: Any, points: Any, used: int, answers: Answers, n: int) -> int:
    """Copy a route to the end of `points`, after the agent's own place. Returns the new end."""
    first, count = answers.offsets[n], answers.offsets[n + 1] - answers.offsets[n]
    here = points[used]
    here.x, here.y, here.z, here.move = a.x, a.y, a.z, WALK
    for k in range(count):
        point, place = points[used + 1 + k], first + k
        point.x, point.y = answers.places[place, 0], answers.places[place, 1]
        point.z, point.move = answers.places[place, 2], answers.moves[place]
    points[used + 1].move = SWIM if a.wet else CLIMB if a.climbing else WALK
    a.cursor, a.last = used + 1, used + count
    points[a.last].left = 0.0
    for k in range(a.last - 1, used - 1, -1):
        one, other = points[k], points[k + 1]
        dx, dz = other.x - one.x, other.z - one.z
        other.length = length = norm(dx, dz)
        other.dir_x, other.dir_z = (dx / length, dz / length) if length > 1e-6 else (1.0, 0.0)
        one.left = other.left + norm(length, other.y - one.y)
    return int(a.last) + 1


@helper
def _join(a: Any, points: Any) -> None:
    """Skip the start of a new route, if an agent is at its end or beside its first leg already."""
    end = points[a.last]
    if a.arrived and a.complete and _distance(end.x - a.x, end.y - a.y, end.z - a.z) <= 4 * _NEAR:
        a.cursor, a.finished = a.last, True
    elif a.cursor < a.last and points[a.cursor + 1].move == points[a.cursor].move != CLIMB:
        a.cursor += 1
        measure(a, points)
        off_level = a.wet and abs(points[a.cursor - 1].y - a.y) > _LEVEL and a.along < a.width
        if off_level or a.along < -a.width or abs(a.aside) > 1 + a.width:
            a.cursor -= 1


@kernel
def take_answers(agents: Any, points: Any, used: int, answers: Answers, dt: float) -> int:
    """Give agents their new routes, at `points[used:]`. Returns how many points are now used."""
    for n in range(len(answers.rows)):
        if answers.rows[n] < 0:  # it has gone, or has other orders
            continue
        a = agents[answers.rows[n]]
        a.asking = False
        if answers.status[n] == PENDING:
            if a.cut or (a.finished and not a.complete):
                drop_route(a)
            a.asked_ahead = True
            continue
        if a.cursor and a.move not in (WALK, SWIM) and not (a.finished or a.arrived):
            continue  # it has begun a jump since it asked
        ahead = a.wants == AT_ONCE and a.cursor != 0 and not a.finished
        a.doubts = a.cut and a.shares
        a.age, a.revision, a.cut, a.finished = 0.0, answers.revisions[n], False, False
        a.aim_x, a.aim_y, a.aim_z = answers.aims[n, 0], answers.aims[n, 1], answers.aims[n, 2]
        a.from_x, a.from_y, a.from_z = a.x, a.y, a.z
        a.unreachable = answers.status[n] == UNREACHABLE
        if a.unreachable:
            drop_route(a)
            a.arrived, a.failures, a.detour = False, 0, 0.0
            continue
        used = _store(a, points, used, answers, n)
        a.complete, end = answers.complete[n], points[a.last]
        a.beyond = 0.0 if a.complete else max(answers.beyond[n], 0.0)
        a.goal_x, a.goal_y, a.goal_z = a.aim_x, a.aim_y, a.aim_z
        if a.complete:
            a.goal_x, a.goal_y, a.goal_z = end.x, end.y, end.z
        _join(a, points)
        _advance(a, points, dt)
        braking = (a.vx * a.vx + a.vz * a.vz) / max(a.grip, 1e-9)
        a.asked_ahead = ahead and a.length - a.along < braking
        shift = abs(a.to_x - a.aim_x) + abs(a.to_y - a.aim_y) + abs(a.to_z - a.aim_z)
        _judge_arrival(a, 0.0 if a.shares else shift)
    return used


@kernel
def compact(agents: Any, points: Any, into: Any) -> int:
    """Copy what is left of each route to the start of `into`. Returns how many points that is."""
    used = 0
    for i in range(len(agents)):
        a = agents[i]
        if a.cursor:
            count = a.last - a.cursor + 2
            for k in range(count):
                into[used + k] = points[a.cursor - 1 + k]
            a.cursor, a.last = used + 1, used + count - 1
            used += count
    return used
