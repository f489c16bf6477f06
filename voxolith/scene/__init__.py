"""Scene files. See docs/scene-files.md."""

from ._assets import play_everywhere as play_everywhere
from ._convert import convert as convert
from ._convert import export_group as export_group
from ._convert import export_scene as export_scene
from ._describe import describe as describe
from ._describe import describe_as_data as describe_as_data
from ._load import Scene, load_scene
from ._opening import checked_scene as checked_scene
from ._opening import kind_of as kind_of
from ._problems import Problem, SceneError
from ._showcase import build_showcase as build_showcase
from .games import import_game as import_game
from .games import read_game as read_game

__all__ = ["Problem", "Scene", "SceneError", "load_scene"]
