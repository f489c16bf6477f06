"""The look that all widgets share, and that look at one scale."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import _checks as checks
from ._skins import Flat, Skin, skin
from ._typeface import Typeface, font_file, typeface

_LARGEST_GLYPH = 1024  # pixels to the em
_PANEL = Flat("#1a1f2af5", radius=14, border="#ffffff1c", shadow=18)
_BUTTON = Flat("#323a4b", radius=8, border="#ffffff14")
_FIELD = Flat("#0f131b", radius=8, border="#ffffff26")
_SLOT = Flat("#0f131bd0", radius=7, border="#ffffff22")
_TRACK = Flat("#3b4456", radius=6)
_TOOLTIP = Flat("#0b0e14f8", radius=6, border="#ffffff38", shadow=6)


@dataclass(frozen=True, kw_only=True)
class Theme:
    """Fonts, colors and skins, for `app.ui.theme`. Sizes are in units, and colors are sRGB.

    Each character comes from the first of the `fonts` files that has it, or else from Inter.
    Without `button_hover` and `button_pressed`, a button's skin is lightened and darkened.
    """

    fonts: Sequence[str | os.PathLike[str]] = ()
    font_size: float = 16
    gap: float = 8
    control_height: float = 36
    slot_size: float = 52
    text: str = "#eef1f6"
    muted: str = "#9aa4b5"
    accent: str = "#3d7ff0"
    focus: str = "#ffd166"
    backdrop: str = "#070a10a0"
    panel: Skin = _PANEL
    button: Skin = _BUTTON
    button_hover: Skin | None = None
    button_pressed: Skin | None = None
    field: Skin = _FIELD
    slot: Skin = _SLOT
    track: Skin = _TRACK
    tooltip: Skin = _TOOLTIP

    def __post_init__(self) -> None:
        fonts = [self.fonts] if isinstance(self.fonts, (str, os.PathLike)) else self.fonts
        paths = tuple(os.path.abspath(f) if os.path.exists(f) else os.fspath(f) for f in fonts)
        object.__setattr__(self, "fonts", paths)
        for path in paths:
            font_file(path, 16)
        checks.font_size("font_size", self.font_size)
        for name in ("gap", "control_height", "slot_size"):
            checks.length(name, getattr(self, name))
        for name in ("text", "muted", "accent", "focus", "backdrop"):
            checks.color(name, getattr(self, name))
        for name in ("panel", "button", "field", "slot", "track", "tooltip"):
            skin(name, getattr(self, name))
        for name in ("button_hover", "button_pressed"):
            checks.optional(skin)(name, getattr(self, name))

    def replace(self, **changes: Any) -> "Theme":
        """Return a copy with these fields changed."""
        return dataclasses.replace(self, **changes)


class Style:
    """A theme at so many pixels to the unit."""

    def __init__(self, theme: Theme, scale: float) -> None:
        self.theme, self.scale = theme, scale
        self._fonts = tuple(os.fspath(font) for font in theme.fonts)

    def px(self, units: float) -> int:
        """Return whole pixels, and at least one for any length, so that thin lines stay."""
        pixels = round(units * self.scale)
        return max(pixels, 1) if units > 0 else pixels

    def face(self, size: float | None = None, *, bold: bool = False) -> Typeface:
        pixels = self.px(size or self.theme.font_size)
        return typeface(self._fonts, min(pixels, _LARGEST_GLYPH), bold)
