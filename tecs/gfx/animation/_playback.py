"""What `ModelNode` and a plugin's own animated components share: a playback for each entity."""

import copy
from typing import Generic, NamedTuple, Self, TypeVar

from ._controls import check_blend, checked_seconds
from ._setup import Setup

Clip = TypeVar("Clip")


class Playback(NamedTuple, Generic[Clip]):
    """Where a clip or a blend is, and how it goes on. `setup` has all else that was asked for."""

    clip: Clip | dict[Clip, float] | None
    speed: float
    loop: bool
    playing: bool
    time: float
    setup: Setup | None = None

    def checked(self) -> "Playback[Clip]":
        """Raises ValueError for a bad blend, or a speed or time that is negative or not finite."""
        check_blend(self.clip)
        speed, time = checked_seconds(self.speed, "speed"), checked_seconds(self.time, "time")
        return Playback(self.clip, speed, bool(self.loop), bool(self.playing), time, self.setup)


class Playable(Generic[Clip]):
    """A component with state of its own, of which one value may be given to many entities.

    Pass `for_entity` as the component's `on_insert`.
    """

    # Plain attributes, not fields of the component.
    first_playback = None  # type: Playback[Clip] | None
    copy_of = None  # type: Self | None

    def playback(self) -> Playback[Clip]:
        """Return how it is playing now."""
        raise NotImplementedError

    def restarted(self, playback: Playback[Clip]) -> Self:
        """Return a new value like this one, which starts from `playback`."""
        raise NotImplementedError

    def __copy__(self) -> Self:
        """Return one that starts as this did when it was first given to an entity."""
        return self.restarted(self.first_playback or self.playback())

    def for_entity(self) -> Self:
        """The first entity gets this value itself, and each later one a copy."""
        own = self
        if self.first_playback is not None:
            own = copy.copy(self)
            own.copy_of = self
        own.note_given()
        return own

    def note_given(self) -> None:
        self.first_playback = self.first_playback or self.playback()
