"""A column of characters, as the kernels take it."""

from typing import Any, NamedTuple


class Sizes(NamedTuple):
    width: Any
    height: Any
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


class State(NamedTuple):
    walk: Any
    jump: Any
    velocity: Any
    ground_velocity: Any
    on_ground: Any
    in_liquid: Any
    climbing: Any


class BlockWorld(NamedTuple):
    """The bricks, and the parts of their palette's `BlockTables` that characters meet."""

    bricks: Any
    shapes: Any
    liquids: Any
    block: Any
