"""The engine's typeface: Inter, which covers the Latin, Greek and Cyrillic alphabets."""

import ctypes
import importlib.util
import sys
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

_FILE = "files/Inter[opsz,wght].ttf"
_TEXT_CUT = 14  # the optical size that is drawn for running text, not for posters
_REGULAR, _BOLD = 400, 650


def choose_freetype() -> None:
    """Call it before importing Pillow's `ImageFont` or `ImageDraw`.

    On Linux, Pillow takes Panda3D's copy of FreeType if a display has been opened, and the two
    copies round differently. This gives it that one always, so that text measures the same
    whether or not a headless app came first.
    """
    panda = importlib.util.find_spec("panda3d")
    if sys.platform == "linux" and "PIL._imagingft" not in sys.modules and panda and panda.origin:
        for library in Path(panda.origin).parent.glob("libpanda.so*"):
            ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)


@lru_cache(maxsize=64)
def default_font(size: int, *, bold: bool = False) -> "FreeTypeFont":
    """Return the font at `size` pixels to the em. A letter that it lacks is drawn as a box.

    It is shared, so do not change it. It uses Pillow's basic layout, because the other needs a
    library that only some systems have, and text must measure the same on all of them.
    """
    from importlib.resources import as_file, files

    choose_freetype()
    from PIL import ImageFont

    with as_file(files("fontpkg_inter") / _FILE) as path:
        font = ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
    font.set_variation_by_axes([_TEXT_CUT, _BOLD if bold else _REGULAR])
    return font
