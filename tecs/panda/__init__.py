"""The Panda3D back end. Importing it loads Panda3D."""

from ._display import has_display as has_display
from ._renderer import Renderer as Renderer
from ._scene_nodes import SceneNode
from ._screen import Screen as Screen

__all__ = ["SceneNode"]
