"""Carries the player's choice of view distance to whatever loads the world around the camera."""

from typing import Protocol

from ..ecs import World


class Loader(Protocol):
    @property
    def radius(self) -> float: ...
    @radius.setter
    def radius(self, radius: float) -> None: ...


class ViewDistance:
    """A resource of the worlds that have something to load. The loader may come and go."""

    def __init__(self) -> None:
        self._loader: Loader | None = None
        self._chosen: float | None = None
        self._own = 0.0  # the radius that the game gave the loader

    @property
    def value(self) -> float | None:
        """The loader's radius, or with no loader the player's choice, if there is one."""
        return self._chosen if self._loader is None else self._loader.radius

    def choose(self, distance: float | None) -> None:
        """Set the radius of this loader and of later ones. None goes back to the game's own."""
        if self._loader is not None:
            if self._chosen is None:
                self._own = self._loader.radius
            self._loader.radius = self._own if distance is None else distance
        self._chosen = distance

    def attach(self, loader: Loader | None) -> None:
        self._loader = loader
        if loader is not None:
            self._own = loader.radius
            self.choose(self._chosen)


def view_distance_of(world: World) -> ViewDistance:
    return world.resources.get(ViewDistance) or world.resources.add(ViewDistance())
