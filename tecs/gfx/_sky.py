"""What may be added to the sky: `Stars`, a `Moon` and `Clouds`. See docs/sky.md."""

from dataclasses import dataclass

from ._checks import number, several, whole

MOST_SEED = 2**24 - 1  # a float holds it exactly
MOST_BRIGHTNESS = 100.0
MOON_DEGREES = (0.5, 40.0)
MOST_WIND = 1e4


@dataclass(frozen=True, kw_only=True)
class Stars:
    """Stars that turn with `time_of_day`, and show wherever the sky is dark enough.

    `density` is from 0 for none to 1 for the most. Each `seed` gives other constellations.
    """

    brightness: float = 1.0
    density: float = 0.6
    seed: int = 0

    def __post_init__(self) -> None:
        vars(self).update(
            brightness=number("Stars.brightness", self.brightness, 0, MOST_BRIGHTNESS),
            density=number("Stars.density", self.density, 0, 1),
            seed=whole("Stars.seed", self.seed, MOST_SEED),
        )


@dataclass(frozen=True, kw_only=True)
class Moon:
    """A moon that stands opposite the sun, and lights the night by how full it is.

    `phase` is 0 when it is new, 0.25 at the first quarter and 0.5 when it is full, and wraps at 1.
    `light` is a factor on the moonlight. `size_degrees` is the width of its disc.
    """

    phase: float = 0.5
    light: float = 1.0
    size_degrees: float = 6.0

    def __post_init__(self) -> None:
        vars(self).update(
            phase=number("Moon.phase", self.phase, -1e9) % 1,
            light=number("Moon.light", self.light, 0, MOST_BRIGHTNESS),
            size_degrees=number("Moon.size_degrees", self.size_degrees, *MOON_DEGREES),
        )


@dataclass(frozen=True, kw_only=True)
class Clouds:
    """Clouds that drift with the game's time, lit by the sun and the moon.

    `cover` is from 0 for a clear sky to 1 for an overcast one; above 0.6 it dims the sunlight.
    `wind` is their speed along x and z in units a second, seen as if they were 500 units overhead.
    """

    cover: float = 0.35
    wind: tuple[float, float] = (6.0, 2.0)
    seed: int = 0

    def __post_init__(self) -> None:
        speeds = several("Clouds.wind", self.wind, range(2, 3), "two numbers, for x and z")
        vars(self).update(
            cover=number("Clouds.cover", self.cover, 0, 1),
            wind=tuple(number("Clouds.wind", speed, -MOST_WIND, MOST_WIND) for speed in speeds),
            seed=whole("Clouds.seed", self.seed, MOST_SEED),
        )
