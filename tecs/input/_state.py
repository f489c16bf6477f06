"""What the controls hold and how they have changed, as a frame or a fixed step sees it."""

from dataclasses import dataclass, field
from typing import NamedTuple

DOWN = 0.5  # how far a stick or trigger goes before it counts as held


class Placed(NamedTuple):
    """The pointer has come to a pixel, or left the window."""

    pixel: tuple[float, float] | None


class Typed(NamedTuple):
    text: str


Event = tuple[str, float] | Placed | Typed  # the first is a control and its new value


@dataclass
class Fed:
    """What has been fed in and not yet shown, in the order that it happened."""

    events: list[Event] = field(default_factory=list)
    dx: float = 0.0
    dy: float = 0.0
    wheel: float = 0.0
    wakes: bool = False

    def __bool__(self) -> bool:
        return bool(self.events or self.dx or self.dy or self.wheel or self.wakes)

    def controls(self) -> list[tuple[str, float]]:
        if not self.events:
            return []
        return [event for event in self.events if not isinstance(event, (Placed, Typed))]

    def __add__(self, later: "Fed") -> "Fed":
        return Fed(
            self.events + later.events,
            self.dx + later.dx,
            self.dy + later.dy,
            self.wheel + later.wheel,
        )


@dataclass
class Changes:
    """What happened over one frame, or since the last fixed step."""

    pressed: set[str] = field(default_factory=set)
    released: set[str] = field(default_factory=set)
    dx: float = 0.0
    dy: float = 0.0
    wheel: float = 0.0


NOTHING = Changes()


class State:
    def __init__(self) -> None:
        self.values: dict[str, float] = {}
        self.shown = NOTHING
        self.unshown = NOTHING

    def take_in(self, fed: Fed) -> None:
        """Hold the new values, and add to the changes that `show` will show."""
        if not fed:
            return
        old = self.unshown
        if not fed.events:  # the sets are never changed but to forget
            self.unshown = Changes(old.pressed, old.released, old.dx + fed.dx, old.dy + fed.dy)
            self.unshown.wheel = old.wheel + fed.wheel
            return
        new = Changes(
            set(old.pressed),
            set(old.released),
            old.dx + fed.dx,
            old.dy + fed.dy,
            old.wheel + fed.wheel,
        )
        for control, value in fed.controls():
            was_down = self.values.pop(control, 0.0) >= DOWN
            if value:
                self.values[control] = value
            if was_down != (value >= DOWN):
                (new.released if was_down else new.pressed).add(control)
        self.unshown = new

    def show(self) -> None:
        self.shown, self.unshown = self.unshown, NOTHING

    def forget(self, control: str) -> None:
        self.values.pop(control, None)
        for changes in (self.shown, self.unshown):
            changes.pressed.discard(control)
            changes.released.discard(control)
