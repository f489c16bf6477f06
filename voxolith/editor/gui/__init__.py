"""Dear ImGui on Panda3D. Importing this needs imgui-bundle."""

from ._gui import KEYS, Gui

__all__ = ["KEYS", "Gui"]
