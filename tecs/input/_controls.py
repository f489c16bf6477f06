"""The names of keys, buttons and sticks, and the actions that every app starts with."""

import difflib
import string
from collections.abc import Iterable

RAW = "raw-"  # a key by its place on a US keyboard, whatever is printed on it
ACTION = "action:"  # an injected action is one more control of that action
MODIFIERS = ("shift", "control", "alt", "meta")
SIDED = {side + name: name for name in MODIFIERS for side in "lr"}
DIRECTIONS = ("left", "right", "down", "up")

KEYS = frozenset(
    [
        *string.ascii_lowercase,
        *string.digits,
        *string.punctuation,
        *MODIFIERS,
        *SIDED,
        *(f"f{number}" for number in range(1, 17)),
        *(f"arrow_{way}" for way in DIRECTIONS),
        *("space", "enter", "escape", "tab", "backspace", "delete", "insert", "home", "end"),
        *("page_up", "page_down", "caps_lock", "num_lock", "scroll_lock", "print_screen"),
        *("pause", "menu", "help"),
    ]
)
MOUSE = frozenset([*(f"mouse{number}" for number in range(1, 6)), "wheel_up", "wheel_down"])
PAD = frozenset(
    [
        *("pad_a", "pad_b", "pad_x", "pad_y", "pad_start", "pad_back", "pad_guide"),
        *(f"pad_{side}{part}" for side in "lr" for part in ("shoulder", "trigger", "stick")),
        *(f"pad_{part}_{way}" for part in ("dpad", "lstick", "rstick") for way in DIRECTIONS),
    ]
)
CONTROLS = KEYS | {RAW + key for key in KEYS} | MOUSE | PAD

DEFAULT_ACTIONS = {
    "move_forward": ("raw-w", "arrow_up", "pad_lstick_up"),
    "move_back": ("raw-s", "arrow_down", "pad_lstick_down"),
    "move_left": ("raw-a", "arrow_left", "pad_lstick_left"),
    "move_right": ("raw-d", "arrow_right", "pad_lstick_right"),
    "move_up": ("raw-e", "space", "pad_rshoulder"),
    "move_down": ("raw-q", "pad_lshoulder"),
    "jump": ("space", "pad_a"),
    "sprint": ("shift", "pad_lstick"),
    **{f"look_{way}": (f"pad_rstick_{way}",) for way in DIRECTIONS},
}

# What other engines call them.
_ELSEWHERE = {
    **{way: f"arrow_{way}" for way in DIRECTIONS},
    "ctrl": "control",
    "esc": "escape",
    "return": "enter",
    " ": "space",
    "mouse_left": "mouse1",
    "mouse_middle": "mouse2",
    "mouse_right": "mouse3",
}


def is_key(control: str) -> bool:
    """Return whether a control is on the keyboard."""
    return control not in MOUSE and control not in PAD and not control.startswith(ACTION)


def check_control(name: str, actions: Iterable[str] = ()) -> None:
    """Raise, with the nearest control or action, unless `name` is a control."""
    if not isinstance(name, str):
        raise TypeError(f"A control or action is named by a string, not by {name!r}")
    if name in CONTROLS or (len(name) == 1 and name.islower()):  # letters of other alphabets
        return
    lower = name.lower()
    near = difflib.get_close_matches(_ELSEWHERE.get(lower, lower), [*CONTROLS, *actions], 1)
    advice = f"Did you mean {near[0]!r}?" if near else "An action is made by Input.bind."
    kind = "control or action" if actions else "control"
    raise ValueError(f"There is no {kind} {name!r}. {advice}")
