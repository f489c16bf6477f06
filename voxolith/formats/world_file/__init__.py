"""`.vxw` world files. `save_world` and `load_world` are public; the rest serves the engine."""

from ._file import GeneratorInfo, WorldFile
from ._whole import SavedWorld, load_all, load_world, save_all, save_world

__all__ = [
    "GeneratorInfo",
    "SavedWorld",
    "WorldFile",
    "load_all",
    "load_world",
    "save_all",
    "save_world",
]
