"""What an agent is, and which of its values make sense."""

import math
from typing import Any, ClassVar

import numpy as np

from tecs import DVec3, EntityRef, component

from ...physics.characters import Character

PLUGIN = "voxolith.navigation.agents.plugin"
_NO_GOAL = (math.inf, math.inf, math.inf)
MOST = 1e6  # of each field in `AMOUNTS`, whose least is 0
AMOUNTS = ("speed", "stop_distance", "turn_speed", "spacing")


def bad_rows(name: str, value: Any) -> Any:
    """Return whether a field's value, or each of a column of them, makes no sense."""
    value = np.asarray(value)
    if name == "target":
        return value < 0
    if name == "goal":
        return ~(np.isfinite(value).all(axis=-1) | (value == _NO_GOAL).all(axis=-1))
    if name == "max_drop":
        return ~(value >= 0)
    return ~((value >= 0) & (value <= MOST))


RULES = {
    "target": "an entity's id, or 0 for none",
    "goal": "a finite point, or NavAgent.NO_GOAL for none",
    "max_drop": "0 or more",
    **dict.fromkeys(AMOUNTS, "from 0 to a million"),
}


@component(requires=[Character], plugin=PLUGIN)
class NavAgent:
    """Steers its `Character` to the ground beneath the entity `target`, or else to `goal`.

    With neither, or with a dead target, it stands. Each fixed step writes the character's `walk`
    and `jump`, and turns the entity's +Z the way that it goes. The character's size, step and
    jump decide which ways it can take. Lengths are in cells and times in seconds.
    """

    NO_GOAL: ClassVar[tuple[float, float, float]] = _NO_GOAL

    target: EntityRef = 0
    goal: DVec3 = _NO_GOAL
    speed: float = 3.0
    stop_distance: float = 1.0

    # The engine writes these four.
    arrived: bool = False  # within `stop_distance`, or against a crowd that has arrived there
    unreachable: bool = False  # no way leads there for now, so it stands
    queued: bool = False  # other agents hold it back, on the way or at the end
    stuck: bool = False  # it has a way, and has tried for some seconds to get further along it

    max_drop: float = 3.0  # the deepest fall that it takes on purpose
    opens_doors: bool = False  # it plans through closed doors, and opens them as it comes
    turn_speed: float = 12.0  # radians a second; 0 leaves its rotation alone
    spacing: float = 0.2  # the gap that it keeps to other agents
    avoids: bool = True  # False walks through other agents, and lets them through

    def __post_init__(self) -> None:
        for name, rule in RULES.items():
            if (bad := bad_rows(name, value := getattr(self, name))).any():
                shown = np.asarray(value)[bad][0] if bad.ndim else value
                raise ValueError(f"A NavAgent's {name} is {rule}, not {shown}")
