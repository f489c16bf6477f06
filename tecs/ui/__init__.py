"""Menus, hotbars and inventories, for the mouse, the keyboard and a gamepad. See docs/ui.md."""

from ._containers import Anchor, Stack
from ._containers import Container as Container
from ._controls import Button, Choice, Slider, Toggle
from ._displays import Bar, Image, Label
from ._rect import Rect
from ._rows import Column, Grid, Panel, Row, Spacer
from ._screen import Screen
from ._scroll import Scroll
from ._settings import Settings
from ._skins import Flat, NineSlice
from ._slots import Drop, Slot
from ._text_field import TextField
from ._theme import Theme
from ._ui import Ui, plugin
from ._ui import ui_of as ui_of
from ._widget import Widget

__all__ = [
    "Anchor",
    "Bar",
    "Button",
    "Choice",
    "Column",
    "Drop",
    "Flat",
    "Grid",
    "Image",
    "Label",
    "NineSlice",
    "Panel",
    "Rect",
    "Row",
    "Screen",
    "Scroll",
    "Settings",
    "Slider",
    "Slot",
    "Spacer",
    "Stack",
    "TextField",
    "Theme",
    "Toggle",
    "Ui",
    "Widget",
    "plugin",
]
