"""Text, pictures and a crosshair over the scene. See docs/input.md."""

from ._hud import Hud, plugin

__all__ = ["Hud", "plugin"]
