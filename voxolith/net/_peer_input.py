"""`peer.input`: a player's actions and look, as the server sees them."""

import math
from abc import ABC, abstractmethod

from tecs import Time, World
from tecs.input import DOWN, Input
from tecs.support import log

from ..physics.characters import Intent, Keys, camera_angles, intent_of, keys_of
from ..world import Point
from ._frames import FULL, PRESSED, RELEASED, Frame


class PeerInput(ABC):
    """Reads as an `Input` does, by the names of actions, and also says where the player looks.

    A press shows in exactly one fixed step, and then for the rest of that frame.
    """

    @property
    @abstractmethod
    def yaw(self) -> float:
        """How far the player's camera is turned left from -Z, in radians."""

    @property
    @abstractmethod
    def pitch(self) -> float:
        """How far it is tilted up, in radians."""

    @property
    def look(self) -> Point:
        """The direction in which it looks, of length 1."""
        yaw, pitch = self.yaw, self.pitch
        level = math.cos(pitch)
        return -math.sin(yaw) * level, math.sin(pitch), -math.cos(yaw) * level

    @abstractmethod
    def value(self, name: str) -> float:
        """Return how far an action is pushed, from 0 to 1."""

    @abstractmethod
    def pressed(self, name: str) -> bool:
        """Return whether it went down in this fixed step or frame."""

    @abstractmethod
    def released(self, name: str) -> bool:
        """Return whether it came up in this fixed step or frame."""

    def down(self, name: str) -> bool:
        """Return whether it is held now."""
        return self.value(name) >= DOWN

    def axis(self, negative: str, positive: str) -> float:
        """Return the second value less the first, from -1 to 1."""
        return self.value(positive) - self.value(negative)

    def vector(self, left: str, right: str, down: str, up: str) -> tuple[float, float]:
        """Return two axes, shortened to a length of 1 so that diagonals are no faster."""
        x, y = self.axis(left, right), self.axis(down, up)
        length = max(math.hypot(x, y), 1.0)
        return x / length, y / length


class OwnInput(PeerInput):
    """That of the person who plays at the server."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._input = world.resources[Input]

    @property
    def yaw(self) -> float:
        return camera_angles(self._world)[0]

    @property
    def pitch(self) -> float:
        return camera_angles(self._world)[1]

    def value(self, name: str) -> float:
        return self._input.value(name)

    def pressed(self, name: str) -> bool:
        return self._input.pressed(name)

    def released(self, name: str) -> bool:
        return self._input.released(name)


class FramedInput(PeerInput):
    """Shows one `Frame` at a time. The server and the client's prediction both steer by one."""

    def __init__(self, world: World, names: list[str]) -> None:
        self.names = names  # of the actions, by their numbers
        self.frame = Frame()
        self._time = world.resources[Time]
        self._own = world.resources[Input]
        self._levels: dict[str, float] = {}
        self._step_changes: dict[str, int] = {}
        self._frame_changes: dict[str, int] = {}
        self._shown_in = -1  # the frame of the world that those changes belong to
        self._checked: set[str] = set()
        self._keys: Keys | None = None  # as long as the actions stay the same

    def show(self, frame: Frame) -> None:
        if self._shown_in != self._time.frame:
            self._shown_in, self._frame_changes = self._time.frame, {}
        if frame.actions != self.frame.actions:
            names, self._keys = self.names, None
            entries = [entry for entry in frame.entries() if entry[0] < len(names)]
            self._levels = {names[action]: level / FULL for action, level, _ in entries}
            self._step_changes = {names[action]: how for action, _, how in entries if how}
        self.frame = frame
        for name, how in self._step_changes.items():
            self._frame_changes[name] = self._frame_changes.get(name, 0) | how

    def intent(self) -> Intent:
        """Return what this step's frame asks of a `Player`."""
        if self._keys is None:
            self._keys = keys_of(self)
        return intent_of(self._keys, self.frame.yaw, self.frame.pitch)

    @property
    def yaw(self) -> float:
        return self.frame.yaw

    @property
    def pitch(self) -> float:
        return self.frame.pitch

    def value(self, name: str) -> float:
        if name not in self._checked:
            self._check(name)
        return self._levels.get(name, 0.0)

    def pressed(self, name: str) -> bool:
        return bool(self._changes_of(name) & PRESSED)

    def released(self, name: str) -> bool:
        return bool(self._changes_of(name) & RELEASED)

    def _changes_of(self, name: str) -> int:
        if name not in self._checked:
            self._check(name)
        time = self._time
        if self._shown_in != time.frame:
            return 0
        # Outside a step the clock reads so only in a frame of one step, where the two agree.
        in_step = time.fraction == 0 and time.dt == time.fixed_step
        return (self._step_changes if in_step else self._frame_changes).get(name, 0)

    def _check(self, name: str) -> None:
        """Warn and do not raise, or a client could stop the server by leaving an action out."""
        self._checked.add(name)
        if name not in self.names and name not in self._own.bindings:
            log.warning(
                "peer.input reads %r as idle, as it is no action. Keys do not travel: "
                "name one with app.input.bind",
                name,
            )
