"""The unbounded voxel world: bricks, the palette, stamping, edits and rays."""

from ._blit import blit_model, blit_model_to_bricks
from ._box import Box
from ._box import Cell as Cell
from ._box import ChunkKey as ChunkKey
from ._box import Point as Point
from ._box import as_cell as as_cell
from ._box import as_point as as_point
from ._box import check_box as check_box
from ._box import chunk_box as chunk_box
from ._box import chunks_in as chunks_in
from ._box import count_touched as count_touched
from ._change_log import Logged as Logged
from ._chunks import ChunkCalls as ChunkCalls
from ._chunks import Pager as Pager
from ._chunks import slices as slices
from ._edit import Edit
from ._frozen import FrozenChunks as FrozenChunks
from ._generated import EditWatcher as EditWatcher
from ._generated import Generated as Generated
from ._generated import GeneratorInfo as GeneratorInfo
from ._journal import Journal as Journal
from ._keys import AROUND as AROUND
from ._keys import NO_KEYS as NO_KEYS
from ._keys import Keys as Keys
from ._keys import as_array as as_array
from ._keys import as_keys as as_keys
from ._layout import CHUNK
from ._layout import LIMIT as LIMIT
from ._layout import MIXED as MIXED
from ._layout import VALUES as VALUES
from ._paging import page_in as page_in
from ._paging import page_out as page_out
from ._paging import record_data as record_data
from ._paging import uniform_values as uniform_values
from ._palette import NO_ROLE as NO_ROLE
from ._palette import Palette, PaletteRun
from ._palette import model_of as model_of
from ._placement import Placement as Placement
from ._queries import RayHit
from ._ray_batch import cast_rays as cast_rays
from ._record import AIR as AIR
from ._record import MAX_RECORD_BYTES as MAX_RECORD_BYTES
from ._record import ChunkRecord
from ._record import as_values as as_values
from ._record import laid_over as laid_over
from ._record import pack as pack
from ._record import unpack as unpack
from ._remap import Remap as Remap
from ._remap import remap_palette as remap_palette
from ._scattered import as_cells as as_cells
from ._shared import shared_tables as shared_tables
from ._stamper import Stamper
from ._store import Bricks as Bricks
from ._turns import Turns as Turns
from ._warm_up import warm_up as warm_up
from ._warm_up import warm_up_blocks as warm_up_blocks
from ._watch import Watcher
from ._world import BrickWorld
from ._world import check_world as check_world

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
