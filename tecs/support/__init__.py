"""What every folder may use: errors, colour, images, lazy imports and old spellings.

`quaternion` holds rotations. `jit` and `intrinsics` load numba, so only modules of kernels import
them.
"""

from ._aliases import Alias as Alias
from ._aliases import Assignable as Assignable
from ._aliases import alias_modules as alias_modules
from ._aliases import aliased_name as aliased_name
from ._asset_paths import AssetFolder as AssetFolder
from ._asset_paths import assets_confined as assets_confined
from ._asset_paths import assets_in as assets_in
from ._asset_paths import assets_only_in as assets_only_in
from ._asset_paths import found_path as found_path
from ._asset_paths import note_asset as note_asset
from ._asset_paths import saved_paths as saved_paths
from ._background_compile import compile_in_background as compile_in_background
from ._collector import collector_paused as collector_paused
from ._collector import old_objects_spared as old_objects_spared
from ._color import linear_to_srgb as linear_to_srgb
from ._color import srgb_to_linear as srgb_to_linear
from ._engine import add_engine_package as add_engine_package
from ._engine import import_optional as import_optional
from ._engine import is_engine_module as is_engine_module
from ._errors import AssetError as AssetError
from ._errors import GraphicsError as GraphicsError
from ._errors import log as log
from ._filler import filler as filler
from ._fonts import choose_freetype as choose_freetype
from ._fonts import default_font as default_font
from ._heap import trim_heap as trim_heap
from ._images import decode_image as decode_image
from ._images import read_image as read_image
from ._interrupts import guard_interrupts as guard_interrupts
from ._interrupts import interrupts_guarded as interrupts_guarded
from ._interrupts import release_interrupts as release_interrupts
from ._interrupts import uninterrupted as uninterrupted
from ._ktx2 import can_decode_ktx2 as can_decode_ktx2
from ._lazy import lazy_module as lazy_module
from ._repeating import repeating as repeating
from ._signatures import accepts as accepts
from ._stderr import hushed as hushed
from ._switching import QUICK_SWITCHING as QUICK_SWITCHING
from ._user_folder import checked_file_name as checked_file_name
from ._user_folder import user_folder as user_folder
