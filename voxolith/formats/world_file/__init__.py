"""`.vxw` world files. `save_world` and `load_world` are public; the rest serves the engine."""

from ._file import GeneratorInfo, WorldFile
from ._file import unpack as unpack
from ._overrides import OVERRIDES as OVERRIDES
from ._overrides import Overrides as Overrides
from ._overrides import laid_over as laid_over
from ._palette_json import decode_role as decode_role
from ._palette_json import encode_role as encode_role
from ._whole import Contents as Contents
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
