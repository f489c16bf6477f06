"""Keys, buttons and the pointer, read by name. Devices and tests feed it through the same calls."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..ecs import Phase, World
from ._controls import DEFAULT_ACTIONS, KEYS, MOUSE, PAD, RAW, SIDED, check_control

_DOWN = 0.5  # how far a stick or trigger goes before it counts as held
_ACTION = "action:"  # an injected action is one more control of that action


@dataclass
class _Changes:
    """What happened over one frame, or since the last fixed step."""

    pressed: set[str] = field(default_factory=set)
    released: set[str] = field(default_factory=set)
    dx: float = 0.0
    dy: float = 0.0
    wheel: float = 0.0


_NOTHING = _Changes()


class Input:
    """The state of the controls for this frame. What is fed in shows from the next update.

    Wherever a name is read, it may be an action or one control: "w", "space", "mouse1". An unknown
    name raises ValueError. In `FIXED_UPDATE`, each press, release and movement shows in exactly one
    step, however frames and steps line up.

    While `mouse_taken` or `keyboard_taken` is true, that device reads as idle: a user interface
    sets them each frame. Set `pointer_captured` to hide the pointer and let it move without end.
    """

    def __init__(self) -> None:
        self.pointer: tuple[float, float] | None = None  # pixels from the top left
        self.pointer_captured = False
        self.mouse_taken = self.keyboard_taken = False
        self.gamepads: tuple[str, ...] = ()  # the names of those that are plugged in
        self._dead_zone = 0.15
        self._actions: dict[str, tuple[str, ...]] = {}
        self._values: dict[str, float] = {}
        self._events: list[tuple[str, float]] = []
        self._motion = [0.0, 0.0, 0.0]
        self._now = self._frame = self._unstepped = _NOTHING
        self._begun = False
        for action, controls in DEFAULT_ACTIONS.items():
            self.bind(action, *controls)

    def bind(self, action: str, *controls: str) -> None:
        """Make `action` stand for any of these controls, in place of those it had."""
        if not isinstance(action, str):
            raise TypeError(f"An action is named by a string, not by {action!r}")
        for control in controls:
            check_control(control)
        self._actions[action] = (*controls, _ACTION + action)

    @property
    def bindings(self) -> dict[str, tuple[str, ...]]:
        """A copy of each action's controls, to show or to save."""
        return {action: controls[:-1] for action, controls in self._actions.items()}

    @property
    def dead_zone(self) -> float:
        """The part of a real stick's or trigger's travel that reads as 0. It starts at 0.15."""
        return self._dead_zone

    @dead_zone.setter
    def dead_zone(self, part: float) -> None:
        if not 0 <= part < 1:
            raise ValueError(f"dead_zone must be at least 0 and under 1, not {part}")
        self._dead_zone = part

    def value(self, name: str) -> float:
        """Return how far it is pushed, from 0 to 1. A key gives one or the other."""
        controls, values = self._controls(name), self._values
        return (
            max([values.get(control, 0.0) for control in controls], default=0.0) if values else 0.0
        )

    def axis(self, negative: str, positive: str) -> float:
        """Return the second value less the first, from -1 to 1."""
        return self.value(positive) - self.value(negative)

    def vector(self, left: str, right: str, down: str, up: str) -> tuple[float, float]:
        """Return two axes, shortened to a length of 1 so that diagonals are no faster."""
        x, y = self.axis(left, right), self.axis(down, up)
        length = max(math.hypot(x, y), 1.0)
        return x / length, y / length

    def down(self, name: str) -> bool:
        """Return whether it is held now. A stick or trigger is held from half way."""
        return self.value(name) >= _DOWN

    def pressed(self, name: str) -> bool:
        """Return whether it went down in this frame or fixed step."""
        return self._changed(name, self._now.pressed)

    def released(self, name: str) -> bool:
        """Return whether it came up in this frame or fixed step."""
        return self._changed(name, self._now.released)

    @property
    def pointer_delta(self) -> tuple[float, float]:
        """The pixels that the pointer moved right and down."""
        return (0.0, 0.0) if self.mouse_taken else (self._now.dx, self._now.dy)

    @property
    def wheel(self) -> float:
        """The notches that the wheel turned, positive away from the user."""
        return 0.0 if self.mouse_taken else self._now.wheel

    def press(self, name: str, value: float = 1.0) -> None:
        """Hold an action or control, by `value` from 0 to 1, until it is released."""
        if not 0 <= value <= 1:
            raise ValueError(f"A control's value is from 0 to 1, not {value}")
        if name in self._actions:
            self._feed(_ACTION + name, value)
            return
        check_control(name, self._actions)
        key = name.removeprefix(RAW)
        for control in (key, SIDED[key]) if key in SIDED else (key,):
            self._feed(control, value)
            if control in KEYS:  # as on a US keyboard, where labels and places agree
                self._feed(RAW + control, value)

    def release(self, name: str) -> None:
        """Let go of what `press` holds."""
        self.press(name, 0.0)

    def tap(self, name: str) -> None:
        """Press and release within one frame."""
        self.press(name)
        self.release(name)

    def release_all(self) -> None:
        """Let go of everything, as happens when the window loses the keyboard."""
        held = dict.fromkeys([*self._values, *(control for control, _ in self._events)], 0.0)
        self._events += held.items()

    def move_pointer(self, dx: float, dy: float) -> None:
        """Add to the next `pointer_delta`."""
        if not math.isfinite(dx + dy):
            raise ValueError(f"The pointer moves by finite pixels, not ({dx}, {dy})")
        self._motion[0] += dx
        self._motion[1] += dy

    def scroll(self, notches: float) -> None:
        """Add to the next `wheel`, and tap "wheel_up" or "wheel_down"."""
        if not math.isfinite(notches):
            raise ValueError(f"The wheel turns by finite notches, not {notches}")
        self._motion[2] += notches
        if notches:
            control = "wheel_up" if notches > 0 else "wheel_down"
            self._events += [(control, 1.0), (control, 0.0)]

    def _feed(self, control: str, value: float) -> None:
        self._events.append((control, float(value)))

    def _swallow(self, control: str) -> None:
        """Forget a press that the engine has used, so that the game does not act on it too."""
        self._values.pop(control, None)
        for changes in (self._frame, self._unstepped):
            changes.pressed.discard(control)
            changes.released.discard(control)

    def _controls(self, name: str) -> Sequence[str]:
        controls = self._actions.get(name)
        if controls is None:
            check_control(name, self._actions)
            controls = (name,)
        if self.mouse_taken or self.keyboard_taken:
            return [control for control in controls if not self._is_taken(control)]
        return controls

    def _is_taken(self, control: str) -> bool:
        if control in MOUSE:
            return self.mouse_taken
        return self.keyboard_taken and control not in PAD and not control.startswith(_ACTION)

    def _changed(self, name: str, changes: set[str]) -> bool:
        controls = self._controls(name)
        if changes.isdisjoint(controls):
            return False
        fresh = self._now.pressed  # an action does not change while another control holds it
        return not any(self._values.get(c, 0.0) >= _DOWN and c not in fresh for c in controls)

    def _begin_frame(self) -> None:
        self._begun = True
        if not (self._events or any(self._motion)):
            self._now = self._frame = _NOTHING
            return
        self._now = self._frame = frame = _Changes(set(), set(), *self._motion)
        for control, value in self._events:
            was_down = self._values.pop(control, 0.0) >= _DOWN
            if value:
                self._values[control] = value
            if was_down != (value >= _DOWN):
                (frame.released if was_down else frame.pressed).add(control)
        self._events, self._motion = [], [0.0, 0.0, 0.0]
        old = self._unstepped
        self._unstepped = _Changes(
            old.pressed | frame.pressed,
            old.released | frame.released,
            old.dx + frame.dx,
            old.dy + frame.dy,
            old.wheel + frame.wheel,
        )

    def _attach(self, world: World) -> None:
        """Follow the world's phases. Call it before a game adds systems, so that these go first."""

        def frame(dt: float) -> None:
            if not self._begun:  # `world.update` was called without `App.step`
                self._begin_frame()
            self._begun = False

        def enter_step(dt: float) -> None:
            self._now, self._unstepped = self._unstepped, _NOTHING

        def leave_steps(dt: float) -> None:
            self._now = self._frame

        world.add_system(frame, phase=Phase.FIRST, name="tecs.input")
        world.add_system(enter_step, phase=Phase.FIXED_UPDATE, name="tecs.input.fixed")
        world.add_system(leave_steps, phase=Phase.UPDATE, name="tecs.input.frame")
