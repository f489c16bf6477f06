"""Text and bars that stand in the world and face the camera, as data."""

from ._components import HealthBar, Label3D
from ._glyphs import GLYPH_DEFINES as GLYPH_DEFINES
from ._glyphs import Glyphs as Glyphs
from ._text import QUAD_FLOATS as QUAD_FLOATS
from ._text import bar_quads as bar_quads
from ._text import text_quads as text_quads

__all__ = ["HealthBar", "Label3D"]
