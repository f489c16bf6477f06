"""What a game can say about far terrain."""

from collections.abc import Callable
from numbers import Real

from tecs import World, world_of
from tecs.ecs import HasWorld

from ..streaming import MAX_RADIUS, Streamer, checked_horizon

LEAST_DETAIL, MOST_DETAIL = 16, 256


def _number(name: str, value: float, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, (float, Real)):
        raise TypeError(f"{name} is a number, not {value!r}")
    if not least <= value <= most:
        raise ValueError(f"{name} is from {least:g} to {most:g}, not {value}")
    return float(value)


class Horizon:
    """The settings of far terrain, as `app.horizon`. Those of a headless app change nothing."""

    __plugin__ = "voxolith.horizon.plugin"
    __slots__ = ("_detail", "_haze", "_stored", "_world", "backlog")

    def __init__(self, world: World) -> None:
        self._world = world
        self._haze, self._stored = 1.0, (0.0, 0.0)
        self._detail: float | None = None
        self.backlog: Callable[[], bool] = lambda: False  # a renderer's, of tiles to make

    @property
    def distance(self) -> float | None:
        """How far terrain is drawn, in cells, or None while there is no far terrain."""
        if (streamer := self._world.resources.get(Streamer)) is not None:
            # A player's view distance may pass the horizon, and haze must not hide what it loads.
            return None if streamer.horizon is None else max(streamer.horizon, streamer.radius)
        return self._stored[0] or None

    @property
    def radius(self) -> float | None:
        """How far it is drawn in full, or None while there is no far terrain."""
        if (streamer := self._world.resources.get(Streamer)) is not None:
            return None if streamer.horizon is None else streamer.radius
        return self._stored[1] or None

    @property
    def haze(self) -> float:
        """How thick the air is, from 0 to 16. At 0 it is clear, and the terrain's edge shows."""
        return self._haze

    @haze.setter
    def haze(self, haze: float) -> None:
        self._haze = _number("haze", haze, 0, 16)

    @property
    def detail(self) -> float | None:
        """How many of its own widths away a cube must be, from 16 to 256.

        The cost grows with its square. With None it follows the picture's height.
        """
        return self._detail

    @detail.setter
    def detail(self, detail: float | None) -> None:
        if detail is not None:
            detail = _number("detail", detail, LEAST_DETAIL, MOST_DETAIL)
        self._detail = detail

    @property
    def busy(self) -> bool:
        """Whether far terrain was still to be made after the last frame."""
        return self.backlog()

    def enable(self, distance: float, *, radius: float = 256) -> None:
        """Draw a world that is not streamed in full within `radius`, and coarser to `distance`.

        Raises ValueError unless the radius is at most 1,024 and the distance above it and at most
        8,192, or if the world is being streamed.
        """
        radius = _number("radius", radius, 1, MAX_RADIUS)
        distance = checked_horizon(distance, radius)
        if Streamer in self._world.resources:
            raise ValueError("This world is streamed: set app.streamer.horizon instead")
        self._stored = distance, radius

    def disable(self) -> None:
        """Undo `enable`: draw all of a world that is not streamed in full.

        Raises ValueError if the far terrain is a streamer's.
        """
        if Streamer in self._world.resources and self.distance is not None:
            raise ValueError("This world is streamed: set app.streamer.horizon to None instead")
        self._stored = 0.0, 0.0


def plugin(app: World | HasWorld) -> None:
    """Give a world its `Horizon`. It adds no system: only a renderer does any work for it."""
    world_of(app).add_plugin(_install, name="voxolith.horizon.plugin")


def _install(world: World) -> None:
    world.resources.add(Horizon(world))
