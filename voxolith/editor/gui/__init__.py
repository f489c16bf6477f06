"""Dear ImGui on Panda3D. Importing this needs imgui-bundle."""

from ._gui import Gui

__all__ = ["Gui"]
