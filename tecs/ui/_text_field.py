"""A line of text that the player edits."""

from collections.abc import Callable
from typing import Unpack

from . import _checks as checks
from ._controls import Control
from ._painter import Painter
from ._rect import Point, Rect, Size, grown, inset
from ._skins import Skin
from ._text_edit import TextEdit, cleaned
from ._theme import Style, Theme
from ._typeface import Line
from ._widget import Key, Options, Property, notify

_WIDTH, _PADDING = 220, 10
_BULLET = "•"
_ARROWS = {"arrow_left": -1, "arrow_right": 1}
_ERASERS = {"backspace": -1, "delete": 1}


class TextField(Control):
    """Edits one line of Unicode, with selection, the clipboard and undo.

    It calls `on_change(value)` at each edit, and `on_submit(value)` at Enter. The player cannot
    enter more than `max_length` characters. A `password` shows as dots, and cannot be copied.
    """

    placeholder = Property(checks.text, "What it shows, dimly, while it is empty.")
    password = Property(checks.flag, "Whether it shows dots.")
    max_length = Property(checks.count, "The most characters that the player can enter.")
    on_change = Property(checks.callback("value"), "Called with the text after each edit.")
    on_submit = Property(checks.callback("value"), "Called with the text at Enter.")

    def __init__(
        self,
        value: str = "",
        *,
        placeholder: str = "",
        password: bool = False,
        max_length: int = 1000,
        on_change: Callable[[str], object] | None = None,
        on_submit: Callable[[str], object] | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self._edit = TextEdit()
        self._shift = 0.0  # the pixels of text that lie left of the field
        self._caret_lit = True
        self._has_keyboard = False  # true of the one that is part of the on-screen keyboard
        self.placeholder, self.password, self.max_length = placeholder, password, max_length
        self.on_change, self.on_submit = on_change, on_submit
        self.value = value

    @property
    def value(self) -> str:
        """The text. Setting another puts the caret at its end. Line breaks become spaces."""
        return self._edit.text

    @value.setter
    def value(self, text: str) -> None:
        if (line := cleaned(checks.text("value", text))) != self._edit.text:
            self._edit.reset(line)
            self._changed()

    @property
    def selection(self) -> str:
        """The part of the text that is selected."""
        return self._edit.selected

    def select_all(self) -> None:
        """Select the whole text, so that typing replaces it."""
        self._edit.select(0, len(self._edit.clusters))
        self._changed()

    def _caption(self) -> str:
        return self.placeholder

    def _measure(self, style: Style, room: float) -> Size:
        return style.px(_WIDTH), self._height(style)

    def _background(self, theme: Theme) -> Skin:
        return theme.field

    def _view(self, style: Style) -> tuple[Rect, Line]:
        """Return where the text goes and the text, shifted so that the caret is in view."""
        edit, side = self._edit, style.px(_PADDING)
        inside = inset(self._rect, side, 0, side, 0)
        line = style.face().line([_BULLET] * len(edit.clusters) if self.password else edit.clusters)
        caret = line.edges[edit.caret]
        shift = min(max(self._shift, caret - inside.width), caret)
        self._shift = max(min(shift, line.edges[-1] - inside.width), 0)
        return inside, line

    def _draw(self, painter: Painter) -> None:
        theme, face, edit = painter.theme, painter.style.face(), self._edit
        painter.skin(self._rect, theme.field, max(self._light(), 0) / 3)
        inside, line = self._view(painter.style)
        painter.narrow(grown(inside, painter.px(2)))
        painter.over_scene = False
        left = inside.x - round(self._shift)
        top = inside.y + (inside.height - face.line_height) // 2
        start, end = (round(left + line.edges[index]) for index in edit.span)
        if self._focused:
            painter.box(Rect(start, top, end - start, face.line_height), theme.accent, 0, -0.15)
        if not edit.text:
            painter.caption(inside, self.placeholder, theme.muted, 0)
        painter.text(left, top, line, face, theme.text)
        if self._focused and self._caret_lit:
            x = round(left + line.edges[edit.caret])
            painter.box(Rect(x, top, painter.px(1), face.line_height), theme.text)

    def _blink(self, lit: bool) -> None:
        if lit != self._caret_lit:
            self._caret_lit = lit
            self._changed()

    def _index_at(self, point: Point) -> int:
        assert self._arranged_in is not None
        inside, line = self._view(self._arranged_in)
        x = point[0] - inside.x + self._shift
        return min(range(len(line.edges)), key=lambda index: abs(line.edges[index] - x))

    def _on_press(self, point: Point, *, shift: bool, clicks: int) -> None:
        self._edit.move(self._index_at(point), extend=shift)
        if clicks > 2 or (clicks == 2 and self.password):
            self.select_all()
        elif clicks == 2:
            self._edit.select_word()
        self._changed()

    def _on_drag(self, point: Point) -> None:
        self._edit.move(self._index_at(point), extend=True)
        self._changed()

    def _editing(self, change: Callable[[], None]) -> None:
        old = self.value
        change()
        self._changed()
        if self.value != old:
            notify(self.on_change, self.value)

    def _insert(self, text: str) -> None:
        """Put text in place of the selection. No text erases it."""
        self._editing(lambda: self._edit.replace(text, self.max_length))

    def _erase(self, way: int, *, by_word: bool = False) -> None:
        if not self._edit.selected:
            self._edit.move(self._beside(way, by_word), extend=True)
        self._insert("")

    def _beside(self, way: int, by_word: bool) -> int:
        if not by_word:
            return self._edit.caret + way
        return way * len(self._edit.clusters) if self.password else self._edit.word_edge(way)

    def _on_key(self, key: Key) -> bool:
        edit, control = self._edit, key.control
        if control in _ARROWS:
            way = _ARROWS[control]
            if key.command and not key.by_word:
                edit.move(way * len(edit.clusters), extend=key.shift)
            elif edit.selected and not (key.shift or key.by_word):
                edit.move(max(edit.span) if way > 0 else min(edit.span))
            else:
                edit.move(self._beside(way, key.by_word), extend=key.shift)
        elif control in ("home", "end"):
            edit.move(0 if control == "home" else len(edit.clusters), extend=key.shift)
        elif control in _ERASERS:
            self._erase(_ERASERS[control], by_word=key.by_word)
        elif control == "enter":
            notify(self.on_submit, self.value)
        elif key.command and control == "a":
            self.select_all()
        elif key.command and control in ("z", "y"):
            self._editing(lambda: edit.undo(redo=key.shift or control == "y"))
        else:
            return len(control) == 1 or control == "space"  # these come as text too
        self._changed()
        return True
