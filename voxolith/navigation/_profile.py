"""What navigation needs to know of a character."""

import math
from dataclasses import dataclass, fields
from functools import cache
from numbers import Real
from typing import Any

from ..physics.characters import WAIST, Character
from . import _layout as at

_LARGEST = 256.0  # cells; no size, jump or drop counts as more
_JUMP_MARGIN = 0.03  # cells by which the top of a jump must clear a ledge
_GRIP = 0.05
_ELBOW_ROOM = 0.02  # from the side of its cells; by a ladder, going nearer a wall starts a climb


_usual_character = cache(Character)


@dataclass(frozen=True)
class Profile:
    """The fields of a `Character` that decide where it can go, and what else it is allowed."""

    width: float
    height: float
    step_height: float
    gravity: float
    jump_speed: float
    swim_speed: float
    climb_speed: float
    drift_speed: float
    max_drop: float = 3.0
    opens_doors: bool = False

    @classmethod
    def of(
        cls, character: Character | None = None, *, max_drop: float = 3, opens_doors: bool = False
    ) -> "Profile":
        if character is None:
            character = _usual_character()
        elif not isinstance(character, Character):
            raise TypeError(f"character takes a Character, not {character!r:.80}")
        own = {name: getattr(character, name) for name in _NUMBERS if name != "max_drop"}
        return cls(**own, max_drop=max_drop, opens_doors=bool(opens_doors))

    def __post_init__(self) -> None:
        for name, (least, most) in _NUMBERS.items():
            value = getattr(self, name)
            if not isinstance(value, float | Real):
                raise TypeError(f"{name} must be a number, not {value!r:.80}")
            if not least <= float(value) <= most:
                raise ValueError(f"{name} must be from {least:g} to {most:g}, not {value}")
            object.__setattr__(self, name, float(value))

    @property
    def jump_height(self) -> float:
        """The highest ledge that it is sure to jump onto."""
        if self.gravity <= 0 or self.jump_speed <= 0:
            return 0.0
        return min(max(self.jump_speed**2 / (2 * self.gravity) - _JUMP_MARGIN, 0.0), _LARGEST)

    def describe(self, land: Any, fixed_step: float) -> None:
        """Fill in the character's part of the kernels' record."""
        span = math.ceil(self.width + 2 * at.CLEARANCE)
        slack = max((span - self.width) / 2 - _ELBOW_ROOM, 0)
        max_drop = min(self.max_drop, _LARGEST)
        splash = max(WAIST * self.height + 0.2, 1.0)
        reach_up = max(self.step_height, self.jump_height, 1) + max(self.height / 2, 1)
        numbers = {
            "span": span,
            "center": span % 2 / 2,
            "half": self.width / 2,
            "grip": min(_GRIP, self.width / 4),
            "nudge": math.floor(min(slack, at.NUDGE) * 1024) / 1024,  # exact as a float32
            "is_snug": self.width < span - 1 + at.CLEARANCE and span > 1,
            "height": self.height,
            "waist": WAIST * self.height,
            "step": self.step_height,
            "jump": self.jump_height,
            "jump_stride": 1.05 * math.sqrt(2 * max(self.gravity, 0)) * fixed_step,
            "climb_stride": 1.05 * self.climb_speed * fixed_step,
            "swims": self.swim_speed > 0,
            "max_drop": max_drop,
            "splash": splash,
            "reach_up": reach_up,
            "reach_down": max_drop + splash + 0.5,
            "headroom": math.ceil(max(reach_up, max_drop + splash) + self.height) + 2,
            "work": 1 + span * span // 64,
        }
        for name, number in numbers.items():
            land[name] = number


_RANGES = {
    "width": (1e-3, _LARGEST),
    "height": (1e-3, _LARGEST),
    "step_height": (0.0, _LARGEST),
    "climb_speed": (0.0, 1e30),
    "drift_speed": (0.0, 1e30),
    "max_drop": (0.0, math.inf),
}
_NUMBERS = {
    it.name: _RANGES.get(it.name, (-1e30, 1e30)) for it in fields(Profile) if it.type is float
}
