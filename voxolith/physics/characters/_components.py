"""What a character is, and the settings of one that a person drives."""

import math
from typing import Annotated, Any

import numpy as np

from tecs import DVec3, Interpolated, Numeric, Transform3D, component

from ...world import LIMIT

PLUGIN = "voxolith.physics.characters.plugin"
_Exact = Annotated[float, Numeric(np.float64)]
LARGEST = 256  # cells, for width, height and step_height
FURTHEST = LIMIT - 3 * LARGEST  # cells from the origin
LOWEST_CROUCH = 0.125  # of the height
_ANY, _RATE, _SIZE = (-1e30, 1e30), (0, math.inf), (1e-3, LARGEST)
RANGES = {
    "width": _SIZE,
    "height": _SIZE,
    "step_height": (0, LARGEST),
    **dict.fromkeys(("max_fall_speed", "acceleration", "air_acceleration"), _RATE),
    **dict.fromkeys(("climb_speed", "drift_speed", "crouch_pace"), (0, 1e30)),
    "crouch_scale": (LOWEST_CROUCH, 1),
    **dict.fromkeys(("gravity", "jump_speed", "swim_speed"), _ANY),
    **dict.fromkeys(("walk", "velocity", "ground_velocity", "takeoff_velocity"), _ANY),
}
PLAYER_SPEEDS = ("speed", "sprint_speed", "turn_speed", "fly_speed", "fly_sprint_speed")


def out_of_range(name: str, value: Any) -> Any:
    least, most = RANGES[name]
    return ~((np.asarray(value) >= least) & (np.asarray(value) <= most))


@component(requires=[Transform3D, Interpolated], plugin=PLUGIN)
class Character:
    """An upright box that `FIXED_UPDATE` moves among `app.voxels`. Its position is its feet.

    Lengths are in cells and times in seconds. The transform's rotation and scale do not change the
    box. Write `walk`, `jump`, `crouch` and `flying` to steer it, and `velocity` to throw it.
    """

    width: _Exact = 0.6
    height: _Exact = 1.8
    step_height: _Exact = 1.0  # the highest ledge that it walks up
    gravity: float = 28.0
    jump_speed: float = 8.6
    swim_speed: float = 3.5  # upwards; it also limits `walk` in a liquid
    max_fall_speed: float = 80.0
    acceleration: float = 60.0  # towards `walk`, on the ground and in liquids
    air_acceleration: float = 25.0

    walk: DVec3 = (0, 0, 0)  # the wanted velocity; y counts in a liquid, on a ladder or in flight
    jump: bool = False  # jump from the ground, or swim or climb up; each step clears it

    velocity: DVec3 = (0, 0, 0)  # relative to the ground
    ground_velocity: DVec3 = (0, 0, 0)  # of what it stands on
    on_ground: bool = False
    in_liquid: bool = False  # up to the waist or more
    waiting: bool = False  # held still until the world around it is streamed in

    climb_speed: float = 3.0  # up and down ladders; 0 never takes hold of one
    drift_speed: float = 2.0  # what a current adds to `walk`
    climbing: bool = False  # it holds on to a climbable block

    crouch_scale: _Exact = 0.75  # the share of `height` that is left while it crouches
    crouch_pace: float = 0.35  # a factor on `walk` meanwhile
    crouch: bool = False  # crouch for as long as this is set
    crouching: bool = False  # it stays down until there is room to stand
    flying: bool = False  # follow `walk` on all three axes, free of gravity, ladders and liquids
    takeoff_velocity: DVec3 = (0, 0, 0)  # of the moving ground that it left, until it lands

    @property
    def box_height(self) -> Any:
        """The height of the box now: less than `height` while it crouches. One for each row."""
        return np.where(self.crouching, self.height * self.crouch_scale, self.height)[()]

    def __post_init__(self) -> None:
        for name, (least, most) in RANGES.items():
            if out_of_range(name, value := getattr(self, name)).any():
                raise ValueError(f"A Character's {name} is from {least:g} to {most:g}, not {value}")


@component(requires=[Character])
class Player:
    """Steers its `Character` by the actions "move_forward", "jump", "sprint" and so on.

    Forward is where `app.camera` looks. The entity turns its front, +Z, the way that it walks.
    `can_crouch` and `can_fly` add the actions "crouch" and "fly", unless the game has bound them.
    """

    speed: float = 4.5
    sprint_speed: float = 7.5
    turn_speed: float = 12.0  # radians a second; 0 leaves its rotation alone
    can_crouch: bool = False  # while "crouch" is held
    can_fly: bool = False  # "fly" starts and ends a flight; "jump" rises and "crouch" sinks
    fly_speed: float = 10.0
    fly_sprint_speed: float = 20.0

    def __post_init__(self) -> None:
        for name in PLAYER_SPEEDS:
            if not np.isfinite(value := getattr(self, name)).all():
                raise ValueError(f"A Player's {name} must be finite, not {value}")


@component(transient=True)
class Driven:
    """Marks a `Player` that follows some other input than the world's own."""


@component(transient=True)
class Replica:
    """Marks a `Character` that the world's own step neither steers nor moves."""
