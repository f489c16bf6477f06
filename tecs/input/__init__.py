"""Keys, buttons, sticks and the pointer, read by name. See docs/input.md."""

from ._controls import PAD as PAD
from ._controls import RAW as RAW
from ._controls import SIDED as SIDED
from ._input import Input
from ._plugin import plugin

__all__ = ["Input", "plugin"]
