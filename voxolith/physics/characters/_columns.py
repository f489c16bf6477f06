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


class Outcome(NamedTuple):
    """Where a step has got to."""

    end: Any  # the feet
    landed: Any  # it met the ground on the way
    supported: Any  # and the ground is still under it at the end


class BlockWorld(NamedTuple):
    """The bricks, and the parts of their palette's `BlockTables` that characters meet."""

    bricks: Any
    shapes: Any
    liquids: Any
    block: Any
