"""The Panda3D back end. Importing it loads Panda3D."""

from ._devices import Devices as Devices
from ._display import Display as Display
from ._display import has_display as has_display
from ._renderer import Renderer as Renderer
from ._scene_nodes import SceneNode

__all__ = ["SceneNode"]
