"""A column of characters, as the kernels take it."""

from typing import Any, NamedTuple


class Sizes(NamedTuple):
    width: Any
    height: Any  # of the box as it is, standing or crouching
    step_height: Any


class Tuning(NamedTuple):
    gravity: Any
    jump_speed: Any
    swim_speed: Any
    max_fall_speed: Any
    acceleration: Any
    air_acceleration: Any
    climb_speed: Any
    drift_speed: Any
    crouch_pace: Any


class State(NamedTuple):
    walk: Any
    jump: Any
    velocity: Any
    ground_velocity: Any
    on_ground: Any
    in_liquid: Any
    climbing: Any
    crouching: Any
    flying: Any
    takeoff_velocity: Any


class Stance(NamedTuple):
    height: Any  # standing
    crouch_scale: Any
    crouch: Any
    waiting: Any


class Outcome(NamedTuple):
    """Where a step has got to."""

    end: Any  # the feet
    landed: Any  # it met the ground on the way
    supported: Any  # and the ground is still under it at the end


class Work(NamedTuple):
    """What a step keeps for each character."""

    start: Any  # the feet, once they are out of any solid
    wanted: Any  # the motion
    ground_velocity: Any
    reach: Any  # how far it may go on an axis, or 0 if it must wait
    boxes: Any  # of the chunks that it could touch. There is one more, round all of the others.
    moving: Any
    walking: Any  # its weight is on the ground as the step begins
    rows: Any  # room for a list of some


class BlockWorld(NamedTuple):
    """The bricks, and the parts of their palette's `BlockTables` that characters meet."""

    bricks: Any
    shapes: Any
    liquids: Any
    block: Any
