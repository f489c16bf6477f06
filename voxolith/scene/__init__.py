"""Scene files. See docs/scene-files.md."""

from ._convert import convert as convert
from ._describe import describe as describe
from ._load import Scene, load_scene

__all__ = ["Scene", "load_scene"]
