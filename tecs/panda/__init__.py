"""The Panda3D back end. Importing it loads Panda3D."""

from ._scene_nodes import SceneNode

__all__ = ["SceneNode"]
