"""`.vxw` world files. `save_world` and `load_world` are public; the rest serves the engine."""

from ...world import GeneratorInfo
from ._contents import Contents as Contents
from ._drafts import set_aside as set_aside
from ._file import WorldFile
from ._palette_json import decode_role as decode_role
from ._palette_json import encode_role as encode_role
from ._save import OtherSave as OtherSave
from ._save import Save as Save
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
