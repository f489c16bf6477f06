"""The Panda3D back end. Importing it loads Panda3D."""

from ._display import has_display as has_display
from ._driver import describe as describe
from ._driver import read_limits as read_limits
from ._medium import Medium as Medium
from ._medium import Substance as Substance
from ._renderer import Renderer as Renderer
from ._scene_nodes import SceneNode
from ._screen import Screen as Screen
from ._warm_up import warm_up as warm_up

__all__ = ["SceneNode"]
