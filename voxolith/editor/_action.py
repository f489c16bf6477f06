"""One thing that a menu item, a toolbar button or a shortcut does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from imgui_bundle import imgui

from ._workbench import Workbench
from .gui import KEYS

_KEY_NAMES = {"ctrl": "control", "esc": "escape"} | {
    **{way: f"arrow_{way}" for way in ("left", "right", "up", "down")},
    "pgup": "page_up",
    "pgdn": "page_down",
}


# Each nudge's name, its key, and its step right, up and back as the view has them.
NUDGE_STEPS = (
    ("left", "Left", (-1, 0, 0)),
    ("right", "Right", (1, 0, 0)),
    ("away", "Up", (0, 0, -1)),
    ("nearer", "Down", (0, 0, 1)),
    ("up", "PgUp", (0, 1, 0)),
    ("down", "PgDn", (0, -1, 0)),
)


@dataclass(frozen=True)
class Action:
    """`keys` holds chords such as "Ctrl+S", with spaces between alternatives."""

    name: str
    keys: str
    run: Callable[[Workbench], object]
    enabled: Callable[[Workbench], object] = lambda editor: True
    checked: Callable[[Workbench], bool] = lambda editor: False
    icon: str = ""
    always: bool = False  # also in play mode, and with the panels hidden
    while_typing: bool = False  # also from a field, which it first finishes
    repeats: bool = False
    starts_group: bool = False
    tool: str = ""  # its keys work only with that tool, and there in place of any other action's

    @property
    def shortcut(self) -> str:
        """The first alternative, which menus and tips show."""
        return self.keys.partition(" ")[0]

    @cached_property
    def chords(self) -> list[tuple[int, imgui.Key]]:
        """The modifiers and the key of each alternative."""
        chords = []
        for chord in self.keys.lower().split():
            *held, key = (KEYS[_KEY_NAMES.get(name, name)] for name in chord.split("+"))
            chords.append((sum(map(int, held)), key))
        return chords

    def trigger(self, editor: Workbench) -> None:
        editor.later(lambda: self.enabled(editor) and self.run(editor))
