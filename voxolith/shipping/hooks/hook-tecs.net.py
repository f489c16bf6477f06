"""PyInstaller's hook for networking, which only a game that imports it gets."""

from voxolith.shipping import _hooks

hiddenimports = _hooks.net_modules_of("tecs") + _hooks.installed("qh3")
