"""Keys, buttons and the pointer, read by name. Devices and tests feed it through the same calls."""

import math
from collections.abc import Callable, Sequence

from ._controls import (
    ACTION,
    CONTROLS,
    DEFAULT_ACTIONS,
    KEYS,
    MOUSE,
    RAW,
    SIDED,
    check_control,
    is_key,
)
from ._state import DOWN, NOTHING, Fed, Placed, State, Typed


class Input:
    """The state of the controls for this frame. What is fed in shows from the next update.

    Wherever a name is read, it may be an action or one control: "w", "space", "mouse1". An unknown
    name raises ValueError. In `FIXED_UPDATE`, each press, release and movement shows in exactly one
    step, however frames and steps line up.

    While `mouse_taken` or `keyboard_taken` is true, that device reads as idle: a user interface
    sets them each frame. Set `pointer_captured` to hide the pointer and let it move without end.
    """

    __plugin__ = "tecs.input.plugin"

    def __init__(self) -> None:
        self.pointer: tuple[float, float] | None = None  # pixels from the top left
        self.mouse_taken = self.keyboard_taken = False
        self.gamepads: tuple[str, ...] = ()  # the names of those that are plugged in
        # A user interface sees each frame's events first, and takes out those that it uses.
        self.intercept: Callable[[Fed], None] | None = None
        # Plugins whose actions are optional get to bind them before a name is refused as unknown.
        self.late_binders: list[Callable[[], None]] = []
        self._captured = self._captured_until_escape = self._modal = False
        self._dead_zone = 0.15
        self._bound: dict[str, tuple[str, ...]] = {}
        self._rebound: dict[str, tuple[str, ...]] = {}
        self._actions: dict[str, tuple[str, ...]] = {}
        self._intercepted: set[str] = set()  # what is pushed, whether or not the game sees it
        self._fed = Fed()
        self._fed_in_steps = Fed()  # what fixed steps have seen already, and frames have not
        self._frames, self._steps = State(), State()
        self._now = self._frames
        self._begun = False
        for action, controls in DEFAULT_ACTIONS.items():
            self.bind(action, *controls)

    def bind(self, action: str, *controls: str) -> None:
        """Make `action` stand for any of these controls, in place of those it had.

        Controls that the player has chosen in the settings screen win, until they are reset.
        """
        if not isinstance(action, str):
            raise TypeError(f"An action is named by a string, not by {action!r}")
        for control in controls:
            check_control(control)
        self._bound[action] = controls
        self._actions[action] = (*self._rebound.get(action, controls), ACTION + action)

    def rebind(self, chosen: dict[str, tuple[str, ...]]) -> None:
        """Replace the player's own bindings, which may name actions that are not bound yet."""
        self._rebound = dict(chosen)
        for action, controls in self._bound.items():
            self.bind(action, *controls)

    def controls_of(self, name: str) -> Sequence[str]:
        """Return all that an action or control is fed as."""
        controls = self._actions.get(name)
        if controls is not None:
            return controls
        if name not in CONTROLS:
            self._check_name(name)
        return self._actions.get(name, (name,))

    def is_bound(self, action: str) -> bool:
        return action in self._actions

    def _check_name(self, name: str) -> None:
        if name not in CONTROLS:
            for bind in self.late_binders:
                bind()
            if name not in self._actions:
                check_control(name, self._actions)

    @property
    def bindings(self) -> dict[str, tuple[str, ...]]:
        """A copy of each action's controls, to show or to save."""
        return {action: controls[:-1] for action, controls in self._actions.items()}

    @property
    def pointer_captured(self) -> bool:
        """Whether the pointer is hidden and held. What is set under a modal screen waits for it."""
        return self._captured and not self._modal

    @pointer_captured.setter
    def pointer_captured(self, captured: bool) -> None:
        if captured or not (self._modal and "escape" in self._now.shown.pressed):
            self._captured = captured  # under a menu, Escape is the menu's key and not the camera's

    def set_modal(self, modal: bool) -> None:
        """Free the pointer for a modal screen, or give it back."""
        if modal and self._captured_until_escape:  # the key that opens a menu also frees it
            self._captured, self._captured_until_escape = True, False
        self._modal = modal

    def held(self) -> dict[str, float]:
        """Return the controls that the game sees pushed, and how far."""
        return dict(self._frames.values)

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
        controls: Sequence[str] | None = self._actions.get(name)
        values = self._now.values
        if controls is None or self.mouse_taken or self.keyboard_taken:
            controls = self._controls(name)
        if values.keys().isdisjoint(controls):
            return 0.0
        return max([values.get(control, 0.0) for control in controls])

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
        return self.value(name) >= DOWN

    def pressed(self, name: str) -> bool:
        """Return whether it went down in this frame or fixed step."""
        changes = self._now.shown.pressed
        if not changes and (name in self._actions or name in CONTROLS):
            return False
        return self._changed(name, changes)

    def released(self, name: str) -> bool:
        """Return whether it came up in this frame or fixed step."""
        return self._changed(name, self._now.shown.released)

    @property
    def pointer_delta(self) -> tuple[float, float]:
        """The pixels that the pointer moved right and down."""
        return (0.0, 0.0) if self.mouse_taken else (self._now.shown.dx, self._now.shown.dy)

    @property
    def wheel(self) -> float:
        """The notches that the wheel turned, positive away from the user."""
        return 0.0 if self.mouse_taken else self._now.shown.wheel

    def press(self, name: str, value: float = 1.0) -> None:
        """Hold an action or control, by `value` from 0 to 1, until it is released."""
        if not 0 <= value <= 1:
            raise ValueError(f"A control's value is from 0 to 1, not {value}")
        if name not in self._actions:
            self._check_name(name)
        if name in self._actions:
            self.feed(ACTION + name, value)
            return
        key = name.removeprefix(RAW)
        for control in (key, SIDED[key]) if key in SIDED else (key,):
            self.feed(control, value)
            if control in KEYS:  # as on a US keyboard, where labels and places agree
                self.feed(RAW + control, value)

    def release(self, name: str) -> None:
        """Let go of what `press` holds."""
        self.press(name, 0.0)

    def tap(self, name: str) -> None:
        """Press and release within one frame."""
        self.press(name)
        self.release(name)

    def release_all(self) -> None:
        """Let go of everything, as happens when the window loses the keyboard."""
        fed = (control for control, _ in self._fed.controls())
        held = [*self._steps.values, *self._intercepted, *fed]
        self._fed.events += dict.fromkeys(held, 0.0).items()

    def place_pointer(self, x: float, y: float) -> None:
        """Put `pointer` on a pixel. That is no movement: `pointer_delta` stays as it is."""
        if not math.isfinite(x + y):
            raise ValueError(f"The pointer is placed on a finite pixel, not ({x}, {y})")
        self.feed_pointer((float(x), float(y)))

    def type_text(self, text: str) -> None:
        """Type into the text field that has the focus. It presses no key."""
        if not isinstance(text, str):
            raise TypeError(f"type_text takes a string, not {text!r}")
        self._fed.events.append(Typed(text))

    def move_pointer(self, dx: float, dy: float) -> None:
        """Add to the next `pointer_delta`."""
        if not math.isfinite(dx + dy):
            raise ValueError(f"The pointer moves by finite pixels, not ({dx}, {dy})")
        self._fed.dx += dx
        self._fed.dy += dy

    def scroll(self, notches: float) -> None:
        """Add to the next `wheel`, and tap "wheel_up" or "wheel_down"."""
        if not math.isfinite(notches):
            raise ValueError(f"The wheel turns by finite notches, not {notches}")
        self._fed.wheel += notches
        if notches:
            control = "wheel_up" if notches > 0 else "wheel_down"
            self._fed.events += [(control, 1.0), (control, 0.0)]

    def feed(self, control: str, value: float) -> None:
        """Take one control's new value from a device, unchecked."""
        self._fed.events.append((control, float(value)))

    def feed_pointer(self, pixel: tuple[float, float] | None) -> None:
        """Take the pointer's new place from a device, unchecked."""
        self._fed.events.append(Placed(pixel))

    def swallow(self, control: str) -> None:
        """Forget a press that the engine has used, so that the game does not act on it too."""
        self._frames.forget(control)
        self._steps.forget(control)

    def begin_frame(self) -> None:
        """Show what has been fed in. The frame's first system does, if the app has not."""
        self._begun = True
        self._now = self._frames
        if self._fed or self._fed_in_steps:
            self._take_in()
        self._frames.show()

    def wake(self) -> None:
        """Have `intercept` called in the next frame, even if nothing else is fed in."""
        self._fed.wakes = True

    def _take_in(self) -> None:
        fed, in_steps = self._fed, self._fed_in_steps
        self._fed, self._fed_in_steps = Fed(), Fed()
        if in_steps:
            self._frames.take_in(in_steps)
        for event in in_steps.events + fed.events:
            if isinstance(event, Placed):
                self.pointer = event.pixel
        if controls := fed.controls():
            self._captured_until_escape = self.pointer_captured and ("escape", 1.0) in controls
        if self.intercept is not None:
            for control, value in controls:
                (self._intercepted.add if value else self._intercepted.discard)(control)
            self.intercept(fed)
        self._frames.take_in(fed)
        self._steps.take_in(fed)

    def _controls(self, name: str) -> Sequence[str]:
        controls = self._actions.get(name) or self.controls_of(name)
        if self.mouse_taken or self.keyboard_taken:
            return [control for control in controls if not self._is_taken(control)]
        return controls

    def _is_taken(self, control: str) -> bool:
        if control in MOUSE:
            return self.mouse_taken
        return self.keyboard_taken and is_key(control)

    def _changed(self, name: str, changes: set[str]) -> bool:
        controls = self._controls(name)
        if changes.isdisjoint(controls):
            return False
        fresh = self._now.shown.pressed  # an action does not change while another control holds it
        return not any(self._now.values.get(c, 0.0) >= DOWN and c not in fresh for c in controls)

    def _enter_frame(self, *, paused: bool) -> None:
        if not self._begun:  # `world.update` was called without `App.step`
            self.begin_frame()
        self._begun = False
        if paused:
            self._steps.unshown = NOTHING

    def _enter_step(self) -> None:
        """What an earlier step fed in shows now, as it would if a frame had come between."""
        if self._now is self._steps and self._fed and not self._is_for_ui(self._fed):
            self._steps.take_in(self._fed)
            self._fed_in_steps += self._fed
            self._fed = Fed()
        self._now = self._steps
        self._steps.show()

    def _is_for_ui(self, fed: Fed) -> bool:
        """Return whether it must wait for the next frame, when a user interface can see it."""
        if self.intercept is None:
            return False
        return self._modal or fed.wakes or len(fed.controls()) < len(fed.events)

    def _leave_steps(self) -> None:
        self._now = self._frames
