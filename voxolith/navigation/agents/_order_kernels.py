"""Reads what agents are told to do from their components, and writes back what they do."""

from math import inf, sqrt
from typing import Any

from tecs.support.jit import helper, kernel

from ._components import MOST
from ._layout import FAULT, NEW_BUILD, NEW_ORDERS, QUEUED, STUCK, Bodies, Flags, Orders
from ._route_kernels import redirect, send_to

_FACING = 0.99999  # the cosine of half a turn that is too small to make


@helper
def _makes_sense(orders: Orders, i: int) -> bool:
    x, y, z = orders.goal[i, 0], orders.goal[i, 1], orders.goal[i, 2]
    finite = (abs(x) < inf) & (abs(y) < inf) & (abs(z) < inf)
    fine = (finite | ((x == inf) & (y == inf) & (z == inf))) & (orders.target[i] >= 0)
    fine &= (0 <= orders.speed[i] <= MOST) & (0 <= orders.stop_distance[i] <= MOST)
    fine &= (orders.max_drop[i] >= 0) & (0 <= orders.turn_speed[i] <= MOST)
    return bool(fine & (0 <= orders.spacing[i] <= MOST))


@helper
def _read_build(a: Any, orders: Orders, bodies: Bodies, i: int) -> bool:
    """Copy what decides the ways that an agent can take. Returns whether any of it changed."""
    same = (a.width == bodies.width[i]) & (a.height == bodies.height[i])
    same &= (a.step_height == bodies.step_height[i]) & (a.gravity == bodies.gravity[i])
    same &= (a.jump_speed == bodies.jump_speed[i]) & (a.swim_speed == bodies.swim_speed[i])
    same &= (a.climb_speed == bodies.climb_speed[i]) & (a.drift_speed == bodies.drift_speed[i])
    same &= (a.max_drop == orders.max_drop[i]) & (a.opens_doors == orders.opens_doors[i])
    if same:
        return False
    a.width, a.height, a.step_height = bodies.width[i], bodies.height[i], bodies.step_height[i]
    a.gravity, a.jump_speed = bodies.gravity[i], bodies.jump_speed[i]
    a.swim_speed, a.climb_speed = bodies.swim_speed[i], bodies.climb_speed[i]
    a.drift_speed = bodies.drift_speed[i]
    a.max_drop, a.opens_doors = orders.max_drop[i], orders.opens_doors[i]
    return True


@helper
def _read_motion(a: Any, bodies: Bodies, position: Any, i: int) -> None:
    a.x, a.y, a.z = position[i, 0], position[i, 1], position[i, 2]
    a.vx, a.vz = bodies.velocity[i, 0], bodies.velocity[i, 2]
    a.on_ground, a.wet, a.climbing = bodies.on_ground[i], bodies.in_liquid[i], bodies.climbing[i]
    a.crouching, a.waiting = bodies.crouching[i], bodies.waiting[i]
    is_held = a.on_ground | a.wet | a.climbing | bodies.flying[i]
    a.supported = is_held | (a.gravity == 0)
    grip = bodies.acceleration[i] if is_held else bodies.air_acceleration[i]
    a.grip = min(grip, MOST) if grip > 0 else 0.0
    # The controller zeroes the velocity along an axis on which it is stopped.
    least = 0.3 * max(abs(a.wish_x), abs(a.wish_z))
    a.blocked = ((a.vx == 0) & (abs(a.wish_x) > least)) | ((a.vz == 0) & (abs(a.wish_z) > least))


@helper
def _pace(a: Any, crouch_pace: float) -> float:
    """Return the speed that the controller allows an agent where it is now."""
    pace = a.speed
    if a.wet:
        pace = min(pace, abs(a.swim_speed))
    elif a.crouching:
        pace *= min(crouch_pace, 1.0)
    return float(min(pace, a.climb_speed) if a.climbing else pace)


@kernel
def read_columns(agents: Any, orders: Orders, bodies: Bodies, position: Any) -> int:
    """Bring the records up to date. Returns bits for what needs a look from Python."""
    found = 0
    for i in range(len(agents)):
        a = agents[i]
        if not _makes_sense(orders, i):
            found |= FAULT
            continue
        if not a.known:  # one that has been loaded keeps these until it has an answer
            a.arrived, a.unreachable = orders.arrived[i], orders.unreachable[i]
        if _read_build(a, orders, bodies, i):
            a.graph = -1
        if a.graph < 0:
            found |= NEW_BUILD
        _read_motion(a, bodies, position, i)
        a.speed, a.stop_distance = orders.speed[i], orders.stop_distance[i]
        a.spacing, a.avoids = orders.spacing[i], orders.avoids[i]
        a.turn_speed = orders.turn_speed[i]
        a.pace = _pace(a, bodies.crouch_pace[i])
        if a.target != orders.target[i]:
            a.target = orders.target[i]
            redirect(a)
            found |= NEW_ORDERS
        x, y, z = orders.goal[i, 0], orders.goal[i, 1], orders.goal[i, 2]
        if not a.target and ((x != a.to_x) | (y != a.to_y) | (z != a.to_z)):
            send_to(a, x, y, z)
            found |= NEW_ORDERS
    return found


@kernel
def find_groups(agents: Any, table: Any, leaders: Any, sizes: Any) -> int:
    """Number the groups, in the order of their first members. Returns how many there are.

    `table` is room for a hash table: a power of two, and longer than `agents`.
    """
    for n in range(len(table)):
        table[n] = -1
    count, mask = 0, len(table) - 1
    for i in range(len(agents)):
        a = agents[i]
        key = a.target
        if not key and abs(a.to_x) + abs(a.to_y) + abs(a.to_z) < 1e12:
            key = int(a.to_x * 7919.0 + a.to_y * 104729.0 + a.to_z * 1299709.0)
        slot = ((key + a.graph) * 0x2545F4914F6CDD1D >> 32) & mask
        while table[slot] >= 0:
            b = agents[leaders[table[slot]]]
            same_goal = (a.to_x == b.to_x) & (a.to_y == b.to_y) & (a.to_z == b.to_z)
            if a.graph == b.graph and a.target == b.target and (a.target or same_goal):
                break
            slot = (slot + 1) & mask
        if table[slot] < 0:
            table[slot], leaders[count], sizes[count] = count, i, 0
            count += 1
        a.group, a.shares = table[slot], False
        sizes[a.group] += 1
    return count


@kernel
def sort_askers(agents: Any, asking: Any, queue_of: Any, ends: Any, out: Any) -> None:
    """List the rows that are `asking` by their groups' queues, and say where each queue ends."""
    for queue in range(len(ends)):
        ends[queue] = 0
    for row in asking:
        ends[queue_of[agents[row].group]] += 1
    start = 0
    for queue in range(len(ends)):
        start, ends[queue] = start + ends[queue], start
    for row in asking:
        queue = queue_of[agents[row].group]
        out[ends[queue]] = row
        ends[queue] += 1


@helper
def _facing(a: Any) -> tuple[float, float]:
    """Return the way that an agent should face, or zeros. A jostled one looks where it is going."""
    if a.arrived:
        return (a.to_x - a.x, a.to_z - a.z) if a.target else (0.0, 0.0)
    if not a.going or a.length < 0.1:
        return 0.0, 0.0
    return a.wish_x + 0.3 * a.speed * a.dir_x, a.wish_z + 0.3 * a.speed * a.dir_z


@helper
def _turn(rotation: Any, i: int, x: float, z: float, most: float) -> bool:
    """Turn +Z about Y towards (x, z), by at most so many radians. Returns whether it turned."""
    length = sqrt(x * x + z * z)
    if not (length > 0.01 and most > 0):
        return False
    # A yaw's quaternion holds the direction halfway to it, so no angle has to be worked out.
    want_sin, want_cos = (x, z + length) if z > -0.999999 * length else (1.0, 0.0)
    scale = 1 / sqrt(want_sin * want_sin + want_cos * want_cos)
    want_sin, want_cos = want_sin * scale, want_cos * scale
    sin, cos = float(rotation[i, 1]), float(rotation[i, 3])
    agreement = sin * want_sin + cos * want_cos
    if abs(agreement) > _FACING:
        return False
    half = most / 2
    tangent = half + half**3 / 3
    sideways = want_sin * cos - want_cos * sin
    if abs(sideways) > tangent * abs(agreement):
        tangent = tangent if sideways * agreement >= 0 else -tangent
        sin, cos = sin + tangent * cos, cos - tangent * sin
        scale = 1 / sqrt(sin * sin + cos * cos)
        want_sin, want_cos = sin * scale, cos * scale
    elif agreement < 0:
        want_sin, want_cos = -want_sin, -want_cos
    rotation[i, 0], rotation[i, 1], rotation[i, 2], rotation[i, 3] = 0.0, want_sin, 0.0, want_cos
    return True


@kernel
def write_columns(
    agents: Any, flags: Flags, walk: Any, jump: Any, rotation: Any, dt: float
) -> bool:
    """Hand each agent's wishes to its character. Returns whether any has turned."""
    turned = False
    for i in range(len(agents)):
        a = agents[i]
        a.known = True
        walk[i, 0], walk[i, 1], walk[i, 2] = a.wish_x, a.wish_y, a.wish_z
        jump[i] |= a.jump
        flags.arrived[i], flags.unreachable[i] = a.arrived, a.unreachable
        flags.queued[i], flags.stuck[i] = a.settled or a.held > QUEUED, a.failures >= STUCK
        x, z = _facing(a)
        turned |= _turn(rotation, i, x, z, a.turn_speed * dt)
    return turned
