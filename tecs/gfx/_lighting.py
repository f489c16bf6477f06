"""`Lighting`: the sun, the sky, fog and tone mapping."""

import math
from bisect import bisect
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from ._environment import ENVIRONMENTS
from ._sky import Clouds, Moon, Stars

Triple = tuple[float, float, float]


def _triple(name: str, value: Any, *, signed: bool = False) -> Triple:
    try:
        x, y, z = (float(part) for part in value)
    except (TypeError, ValueError):
        raise ValueError(f"{name} takes three numbers, not {value!r}") from None
    if not math.isfinite(x + y + z) or not (any((x, y, z)) if signed else min(x, y, z) >= 0):
        rule = "not all zero" if signed else "zero or more"
        raise ValueError(f"{name} takes finite numbers, {rule}, not {value!r}")
    return x, y, z


def _amount(name: str, value: Any) -> float:
    try:
        amount = float(value)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} takes a number, not {value!r}") from None
    if not 0 <= amount < math.inf:
        raise ValueError(f"{name} must be finite and zero or more, not {amount}")
    return amount


@dataclass(frozen=True)
class Fog:
    """Fades surfaces from `start` to `end`, in units from the camera, where they are gone.

    `color` is linear RGB. Without one, surfaces fade into the sky behind them.
    """

    start: float
    end: float
    color: Triple | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.end < math.inf:
            raise ValueError(f"Fog needs 0 <= start < end, not {self.start} and {self.end}")
        if self.color is not None:
            object.__setattr__(self, "color", _triple("Fog.color", self.color))


# Colours by the sine of the sun's height: night, twilight, sunset, golden hour, day.
_HEIGHTS = (-0.3, -0.08, 0.05, 0.25, 0.55)
_DAY = {
    "sun_color": [(0.1, 0.14, 0.26), (0.04, 0.05, 0.1), (1, 0.36, 0.12),
                  (1, 0.72, 0.45), (1, 0.94, 0.82)],
    "sky_color": [(0.003, 0.006, 0.02), (0.02, 0.03, 0.11), (0.07, 0.11, 0.32),
                  (0.12, 0.27, 0.62), (0.13, 0.34, 0.8)],
    "horizon_color": [(0.015, 0.025, 0.06), (0.24, 0.11, 0.16), (0.85, 0.4, 0.22),
                      (0.8, 0.68, 0.58), (0.58, 0.73, 0.9)],
    "ambient_color": [(0.03, 0.045, 0.09), (0.08, 0.08, 0.16), (0.2, 0.18, 0.28),
                      (0.27, 0.3, 0.41), (0.31, 0.38, 0.5)],
    "ground_color": [(0.01, 0.012, 0.02), (0.03, 0.025, 0.04), (0.11, 0.07, 0.06),
                     (0.19, 0.15, 0.12), (0.23, 0.21, 0.18)],
}  # fmt: skip
# The light changes sides at twilight, where it is faintest.
NIGHTFALL = _HEIGHTS[1]
_OPTIONS = {"fog": Fog, "stars": Stars, "moon": Moon, "clouds": Clouds}


def sun_at(hour: float) -> Triple:
    angle = (hour - 6) / 12 * math.pi
    return math.cos(angle), 0.85 * math.sin(angle), 0.53 * math.sin(angle)


def light_direction(hour: float) -> Triple:
    x, y, z = sun_at(hour)
    return (x, max(y, 0.03), z) if y > NIGHTFALL else (-x, -y, -z)


@dataclass
class Lighting:
    """Everything about the light that is not an entity. Colours are linear RGB.

    A white matt surface that faces a sun of intensity 1 comes out at the sun's colour.
    """

    sun_direction: Triple = (-0.42, 0.72, 0.55)  # towards the sun
    sun_color: Triple = _DAY["sun_color"][-1]
    sun_intensity: float = 1.0
    ambient_color: Triple = _DAY["ambient_color"][-1]  # light from above
    ground_color: Triple = _DAY["ground_color"][-1]  # light from below
    ambient_intensity: float = 1.0  # scales both, or the environment's light
    sky_color: Triple = _DAY["sky_color"][-1]  # overhead
    horizon_color: Triple = _DAY["horizon_color"][-1]
    environment: str | None = None  # from `load_environment`; replaces the sky and ambient colours
    fog: Fog | None = None
    shadow_distance: float = 200.0  # from the camera; 0 turns shadows off
    exposure: float = 1.0
    tone_mapping: bool = True
    bloom: float = 0.5  # the glow around emissive surfaces; 0 turns it off
    stars: Stars | None = None
    moon: Moon | None = None
    clouds: Clouds | None = None
    min_light: float = 0.004  # under a light volume: what white shows where no light reaches
    block_light_intensity: float = 1.5  # under a light volume: what white shows at level 15

    revision: ClassVar[int] = 0
    _hour: ClassVar[float | None] = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "time_of_day":
            object.__setattr__(self, name, value)
            return
        if name not in _FIELDS:
            raise AttributeError(f"Lighting has no {name!r}; it has {', '.join(_FIELDS)}")
        if name.endswith(("_color", "_direction")):
            value = _triple(name, value, signed=name == "sun_direction")
        elif name == "environment":
            if value is not None and value not in ENVIRONMENTS:
                raise ValueError(f"No environment is called {value!r}: see models.load_environment")
        elif kind := _OPTIONS.get(name):
            if value is not None and not isinstance(value, kind):
                wanted = "a Fog" if kind is Fog else f"tecs.gfx.{kind.__name__}(...)"
                raise TypeError(f"{name} takes {wanted} or None, not {value!r}")
        elif name == "tone_mapping":
            value = bool(value)
        else:
            value = _amount(name, value)
        vars(self).update({name: value, "revision": self.revision + 1})

    @property
    def time_of_day(self) -> float | None:
        """The hour last assigned, or None.

        Assigning one sets the sun's direction and all five colours. The sun rises in +X at 6 and
        sets in -X at 18; at night the moon takes its place.
        """
        return self._hour

    @time_of_day.setter
    def time_of_day(self, hour: float) -> None:
        if not math.isfinite(hour):
            raise ValueError(f"time_of_day takes an hour, not {hour}")
        self.sun_direction = light_direction(hour)
        y = sun_at(hour)[1]
        above = min(max(bisect(_HEIGHTS, y), 1), len(_HEIGHTS) - 1)
        low, high = _HEIGHTS[above - 1], _HEIGHTS[above]
        share = min(max((y - low) / (high - low), 0.0), 1.0)
        for name, colors in _DAY.items():
            ends = zip(colors[above - 1], colors[above], strict=True)
            setattr(self, name, [a * (1 - share) + b * share for a, b in ends])
        vars(self)["_hour"] = hour % 24


_FIELDS = tuple(field.name for field in fields(Lighting))
