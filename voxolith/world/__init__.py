"""The unbounded voxel world: bricks, the palette, stamping, edits and rays."""

from ._blit import blit_model, blit_model_to_bricks
from ._box import Box
from ._edit import Edit
from ._layout import CHUNK
from ._palette import Palette, PaletteRun
from ._queries import RayHit
from ._record import ChunkRecord
from ._stamper import Stamper
from ._watch import Watcher
from ._world import BrickWorld

__all__ = [
    "CHUNK",
    "Box",
    "BrickWorld",
    "ChunkRecord",
    "Edit",
    "Palette",
    "PaletteRun",
    "RayHit",
    "Stamper",
    "Watcher",
    "blit_model",
    "blit_model_to_bricks",
]
