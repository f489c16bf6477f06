"""The menus, bars and side panels."""

from ._layout import Panels

__all__ = ["Panels"]
