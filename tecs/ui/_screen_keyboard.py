"""A keyboard of buttons, so that a gamepad can fill a text field."""

from functools import partial
from typing import TYPE_CHECKING

from ._controls import Button
from ._rows import Grid, Panel, Row
from ._text_field import TextField
from ._widget import notify

if TYPE_CHECKING:
    from ._ui import Ui

_COLUMNS = 10
_PAGES = (
    "1234567890" + "qwertyuiop" + "asdfghjkl:" + "zxcvbnm,.-",
    "!@#$%&*()/" + "QWERTYUIOP" + "ASDFGHJKL'" + "ZXCVBNM?+_",
    "áàâäãåæçéè" + "êëíìîïñóòô" + "öõøßúùûü=;" + '"<>[]{}\\^~',
)
_KEY_WIDTH = 40


def show_keyboard(ui: "Ui", field: TextField) -> None:
    """Edit the field from a modal screen, which shows a copy of it above the keys."""
    copy = TextField(field.value, password=field.password, max_length=field.max_length)
    keys = [Button(width=_KEY_WIDTH) for _ in _PAGES[0]]
    page = 0

    def pass_on(text: str) -> None:
        field.value = text
        notify(field.on_change, text)

    def turn(by: int) -> None:
        nonlocal page
        page = (page + by) % len(_PAGES)
        for key, character in zip(keys, _PAGES[page], strict=True):
            key.text, key.on_click = character, partial(copy._insert, character)

    def finish() -> None:
        screen.close()
        notify(field.on_submit, field.value)

    turn(0)
    copy.on_change, copy.on_submit = pass_on, lambda text: finish()
    copy._has_keyboard = True
    last_row = Row(
        Button("Shift", partial(turn, 1)),
        Button("Space", partial(copy._insert, " "), grow=1),
        Button("Erase", partial(copy._erase, -1)),
        Button("Done", finish, primary=True),
        gap=4,
    )
    panel = Panel(copy, Grid(*keys, columns=_COLUMNS, gap=4), last_row, padding=14)
    screen = ui.show(panel, modal=True)
    keys[_COLUMNS].focus()
