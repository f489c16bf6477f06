"""The part of the settings screen where the player chooses controls."""

from collections.abc import Callable, Mapping

from ..input import MOUSE, PAD, RAW, SIDED, check_control, is_key
from ._controls import Button
from ._displays import Label
from ._rows import Grid, Panel, Row
from ._ui import Ui
from ._widget import Key

_NAMES = {
    "mouse1": "Left click",
    "mouse2": "Middle click",
    "mouse3": "Right click",
    "mouse4": "Mouse 4",
    "mouse5": "Mouse 5",
    "pad_lstick": "Left stick click",
    "pad_rstick": "Right stick click",
}
_PAD_PARTS = {
    "dpad": "D-pad",
    **{
        f"{side[0]}{part}": f"{side} {part}"
        for side in ("left", "right")
        for part in ("stick", "trigger", "shoulder")
    },
}
_MOST_SHOWN = 2
_BUTTON_WIDTH = 150


def title_of(name: str) -> str:
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


class _BindingButton(Button):
    """The prompt takes any key as its answer, so keys clear a binding from here instead."""

    def __init__(self, name: str, ask: Callable[[], None], clear: Callable[[], None]) -> None:
        super().__init__("", ask, width=_BUTTON_WIDTH, name=name)
        self._clear = clear

    def _on_key(self, key: Key) -> bool:
        if key.control in ("delete", "backspace", "pad_x"):
            self._clear()
            return True
        return super()._on_key(key)


class KeyBindings:
    """A row for each action, with a button for the keyboard and mouse and one for the gamepad."""

    def __init__(
        self,
        ui: Ui,
        actions: Mapping[str, str],
        choose: Callable[[str, tuple[str, ...]], None],
    ) -> None:
        self._ui, self._actions, self._choose = ui, actions, choose
        self._buttons: dict[tuple[str, bool], Button] = {}
        self._shown: object = None
        muted = ui.theme.muted
        self.note = Label(size=14, color=ui.theme.focus, visible=False, name="bindings_note")
        self.grid = Grid(
            Label("Controls", bold=True, grow=1),
            Label("Keyboard and mouse", size=13, color=muted, align="center"),
            Label("Gamepad", size=13, color=muted, align="center"),
            columns=3,
            gap=6,
        )
        for action, title in actions.items():
            self.grid.add(Label(title), self._button(action, False), self._button(action, True))
        self.update()

    def _button(self, action: str, pad: bool) -> Button:
        name = f"{action}.{'pad' if pad else 'key'}"
        button = _BindingButton(
            name, lambda: self._ask(action, pad), lambda: self._bind(action, pad, ())
        )
        self._buttons[action, pad] = button
        return button

    def update(self) -> None:
        bindings = self._ui._input.bindings
        if bindings == self._shown:
            return
        self._shown = bindings
        for (action, pad), button in self._buttons.items():
            names = [self._name_of(c) for c in bindings[action] if (c in PAD) == pad]
            button.text = ", ".join(names[:_MOST_SHOWN]) or "\u2013"
            button.tooltip = ", ".join(names) if len(names) > _MOST_SHOWN else None
        self.note.visible = False

    def _name_of(self, control: str) -> str:
        if control in _NAMES:
            return _NAMES[control]
        if control in PAD:
            part, _, way = control.removeprefix("pad_").partition("_")
            return title_of(f"{_PAD_PARTS.get(part, part)} {way}".strip())
        label = self._ui._window.key_label(control)
        return label.upper() if len(label) == 1 else title_of(label.removeprefix("arrow_"))

    def _ask(self, action: str, pad: bool) -> None:
        ui = self._ui

        def listen(control: str) -> bool:
            if ui._top_modal() is not prompt:
                return False
            if control == "escape" or (control == "pad_b" and not pad):
                prompt.close()
            elif control in MOUSE and ui._pointer.hovered is not None:
                return False  # the player is clicking one of the prompt's buttons
            elif (chosen := _as_binding(control)) is not None and (chosen in PAD) == pad:
                finish((chosen,))
            return True

        def finish(controls: tuple[str, ...]) -> None:
            prompt.close()
            self._bind(action, pad, controls)

        def stop_listening() -> None:
            ui._keys.listener = None

        what = "a button on the gamepad" if pad else "a key or a mouse button"
        panel = Panel(
            Label(self._actions[action], size=20, bold=True, align="center"),
            Label(f"Press {what}.", color=ui.theme.muted, align="center"),
            Row(
                Button("Clear", lambda: finish(()), grow=1),
                Button("Cancel", lambda: prompt.close(), grow=1),
            ),
            gap=12,
        )
        prompt = ui.show(panel, modal=True, on_close=stop_listening)
        ui._keys.listener = listen

    def _bind(self, action: str, pad: bool, controls: tuple[str, ...]) -> None:
        bindings = self._ui._input.bindings
        self._choose(action, (*controls, *(c for c in bindings[action] if (c in PAD) != pad)))
        self.update()
        for control in controls:
            key = control.removeprefix(RAW)
            others = [
                title
                for other, title in self._actions.items()
                if other != action and {control, key} & set(bindings[other])
            ]
            if others:
                self.note.text = f"{self._name_of(control)} is also used for: {', '.join(others)}"
                self.note.visible = True


def _as_binding(control: str) -> str | None:
    """A key comes under two names. Take a letter by its place, and any other by its label."""
    key = control.removeprefix(RAW)
    if is_key(control) and (len(key) == 1) != control.startswith(RAW):
        return None
    try:
        check_control(control)
    except ValueError:  # an injected action, or a key that has no name here
        return None
    return SIDED.get(control, control)
