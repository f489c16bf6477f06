"""The records in which the kernels keep agents and their routes. None of this is saved."""

from typing import Any, NamedTuple

import numpy as np

# How much an agent wants a new route. The most urgent are served first.
CONTENT, IN_TIME, SOON, AT_ONCE = range(4)
# What `read_columns` found, as bits.
FAULT, NEW_BUILD, NEW_ORDERS = 1, 2, 4
# Where an agent is sent.
NOWHERE, SOMEWHERE, OUT_OF_REACH = range(3)
# The ground of a value that is no floor to step aside onto, such as a fence.
UNEVEN = -1.0
# Why an agent does not step aside onto a value: it is a liquid, a ladder or costs more; or "never".
COSTLY, FORBIDDEN = 1, 2

LEAP = 4.0  # cells: a destination that moves further in one step is another one
MOST_NEIGHBORS = 8
QUEUED = 0.15  # seconds of being held back, from which an agent says so
STUCK = 3  # failures to get on, from which an agent says that it is stuck
BUILD = (
    *("width", "height", "step_height", "gravity"),
    *("jump_speed", "swim_speed", "climb_speed", "drift_speed"),
)


def _record(*groups: tuple[Any, str]) -> np.dtype[Any]:
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    fields.sort(key=lambda field: -np.dtype(field[1]).alignment)  # to leave no padding
    return np.dtype(fields, align=True)


AGENT = _record(
    # Copied from its components each step. `grip` is the acceleration that it has now.
    (np.int64, "entity target"),
    (np.float64, "x y z vx vz grip width height step_height"),
    (np.float32, "speed turn_speed stop_distance spacing max_drop " + " ".join(BUILD[3:])),
    (np.bool_, "on_ground wet climbing supported waiting avoids opens_doors"),
    (np.bool_, "blocked"),  # something solid stopped the last step
    (np.bool_, "known"),  # it has been through a step
    # Its orders. `to` is the goal, or where the target is.
    (np.float64, "to_x to_y to_z"),
    (np.uint8, "sent"),
    (np.int32, "graph"),  # which of the planner's, or -1 until it has been given one
    (np.int32, "group"),  # those with one graph and one destination have one group
    (np.int32, "ticket"),  # grows when the answer to an earlier question is no longer wanted
    (np.bool_, "shares"),  # its legs come from its group's flow field
    # Its route is the points from `cursor - 1` to `last`. A `cursor` of 0 means none.
    (np.int32, "cursor last"),
    (np.bool_, "complete"),  # the last point is the goal
    (np.bool_, "finished"),  # it has reached the last point
    (np.bool_, "cut"),  # the land beside the route has changed
    (np.bool_, "doubts"),  # its leg came just after that, when the field may not have known
    (np.bool_, "asking"),  # a search of its own is under way
    (np.bool_, "asked_ahead"),  # it has asked what comes after this leg
    (np.uint8, "wants"),
    (np.int64, "revision"),  # of the graph, at the last answer
    (np.float32, "age"),  # seconds since then
    (np.float64, "aim_x aim_y aim_z"),  # the destination that the answer was for
    (np.float64, "from_x from_y from_z"),  # where it was then
    (np.float64, "goal_x goal_y goal_z"),  # that destination, on the ground
    (np.float32, "beyond"),  # the cost from the last point to the goal
    # The leg that it is on, seen from above: its direction, and the agent's place beside it.
    (np.uint8, "move"),
    (np.float64, "dir_x dir_z length along aside"),
    (np.float64, "remaining"),  # to the goal
    (np.float64, "distance"),  # the same as the crow flies
    # What it wants to do in this step.
    (np.float64, "wish_x wish_y wish_z"),
    (np.int32, "diving"),  # the `cursor` at which it found a roof in its way, under water
    (np.bool_, "going"),
    (np.bool_, "jump"),
    # Among others.
    (np.bool_, "crowded"),
    (np.bool_, "settled"),  # it has stopped against a crowd that has arrived
    (np.int8, "side"),  # on which it is passing someone, or 0
    (np.float32, "held gained"),  # seconds that others have held it back, and cells gained in those
    (np.float32, "milling"),  # seconds spent at the rim of a crowd that has arrived
    (np.float32, "squeezing"),  # seconds left of pushing past those who stand
    # Getting nowhere.
    (np.float64, "mark_x mark_y mark_z stalled"),  # where it was, so many seconds ago
    (np.float32, "airborne"),  # seconds
    (np.uint8, "footed"),  # steps since it landed, up to a few
    (np.float32, "detour"),  # seconds left of going sideways
    (np.float32, "trouble"),  # `remaining` at the first failure
    (np.int32, "failures"),
    (np.bool_, "arrived unreachable"),
)

# A point has the leg that leads to it. `left` is the length from it to the route's last point.
POINT = _record((np.float64, "x y z dir_x dir_z length left"), (np.uint8, "move"))

# An agent in the grid that finds neighbors. `reach` is its share of the distance that counts.
SPOT = _record((np.float64, "x z bottom top reach"), (np.int32, "row"))


class Orders(NamedTuple):
    """The columns of `NavAgent` that agents read."""

    target: Any
    goal: Any
    speed: Any
    stop_distance: Any
    arrived: Any
    unreachable: Any
    max_drop: Any
    opens_doors: Any
    turn_speed: Any
    spacing: Any
    avoids: Any


class Flags(NamedTuple):
    """Those that they write."""

    arrived: Any
    unreachable: Any
    queued: Any
    stuck: Any


class Bodies(NamedTuple):
    """The columns of `Character` that agents read."""

    width: Any
    height: Any
    step_height: Any
    gravity: Any
    jump_speed: Any
    swim_speed: Any
    climb_speed: Any
    drift_speed: Any
    acceleration: Any
    air_acceleration: Any
    velocity: Any
    on_ground: Any
    in_liquid: Any
    climbing: Any
    waiting: Any


class Groups(NamedTuple):
    """By group. `place` is its target's, and `aim` what its flow field leads to, or NaN."""

    sent: Any
    place: Any
    aim: Any
    arrivals: Any  # how many of it have arrived


class Answers(NamedTuple):
    """Routes for some `rows`: the i-th is `places[offsets[i] : offsets[i + 1]]`."""

    rows: Any
    status: Any
    offsets: Any
    places: Any
    moves: Any
    complete: Any
    beyond: Any
    aims: Any
    revisions: Any


class Grid(NamedTuple):
    """Room for the search for neighbors, and its result."""

    starts: Any  # by bucket, into `spots`
    buckets: Any  # by agent
    spots: Any
    counts: Any  # by agent
    neighbors: Any  # (agents, MOST_NEIGHBORS): the rows of the nearest
    nearness: Any  # the same shape: squared distances
    limits: Any  # (MOST_NEIGHBORS, 3): a direction, and the most speed that way


class Ground(NamedTuple):
    """The bricks, and by value what it is to step aside onto a cell."""

    rows: Any
    heads: Any
    top: Any  # of its floor: 0 if it is not solid, or UNEVEN
    shunned: Any  # 0, COSTLY or FORBIDDEN
