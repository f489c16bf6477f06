"""Scene files. See docs/scene-files.md."""

from ._load import Scene, load_scene

__all__ = ["Scene", "load_scene"]
