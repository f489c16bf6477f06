"""Keys, buttons and the pointer, read by name. Devices and tests feed it through the same calls."""


class Input:
    """The state of the controls for this frame. What is fed in shows from the next `step`.

    Wherever a name is read, it may be an action or one control: "w", "space", "mouse1".
    """

    def __init__(self) -> None:
        self.pointer: tuple[float, float] | None = None  # pixels from the top left
        self.pointer_delta = (0.0, 0.0)
        self.wheel = 0.0  # notches, positive away from the user
        self.mouse_taken = self.keyboard_taken = False
        self._actions: dict[str, tuple[str, ...]] = {}
        self._held: dict[str, float] = {}
        self._pressed: set[str] = set()
        self._released: set[str] = set()
        self._events: list[tuple[str, float]] = []
        self._motion = [0.0, 0.0, 0.0]

    def bind(self, action: str, *controls: str) -> None:
        """Make `action` stand for any of these controls, in place of those it had."""
        self._actions[action] = controls

    def down(self, name: str) -> bool:
        """Return whether it is held now."""
        return any(control in self._held for control in self._controls(name))

    def pressed(self, name: str) -> bool:
        """Return whether it went down in this frame."""
        return not self._pressed.isdisjoint(self._controls(name))

    def released(self, name: str) -> bool:
        """Return whether it came up in this frame."""
        return not self._released.isdisjoint(self._controls(name))

    def press(self, control: str) -> None:
        self._events.append((control, 1.0))

    def release(self, control: str) -> None:
        self._events.append((control, 0.0))

    def move_pointer(self, dx: float, dy: float) -> None:
        self._motion[0] += dx
        self._motion[1] += dy

    def scroll(self, notches: float) -> None:
        self._motion[2] += notches

    def _controls(self, name: str) -> tuple[str, ...]:
        return self._actions.get(name, (name,))

    def _begin_frame(self) -> None:
        self._pressed.clear()
        self._released.clear()
        for control, value in self._events:
            if value and control not in self._held:
                self._pressed.add(control)
                self._held[control] = value
            elif not value and self._held.pop(control, 0):
                self._released.add(control)
        self._events.clear()
        dx, dy, self.wheel = self._motion
        self.pointer_delta, self._motion = (dx, dy), [0.0, 0.0, 0.0]
