"""Scene files. See docs/scene-files.md."""

from ._assets import play_everywhere as play_everywhere
from ._convert import convert as convert
from ._describe import describe as describe
from ._load import Scene, load_scene
from ._opening import checked_stage as checked_stage
from ._opening import kind_of as kind_of
from ._showcase import build_showcase as build_showcase

__all__ = ["Scene", "load_scene"]
