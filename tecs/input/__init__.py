"""Keys, buttons, sticks and the pointer, read by name. See docs/input.md."""

from ._controls import MOUSE as MOUSE
from ._controls import PAD as PAD
from ._controls import RAW as RAW
from ._controls import SIDED as SIDED
from ._controls import check_control as check_control
from ._controls import is_key as is_key
from ._input import Input
from ._plugin import plugin
from ._state import DOWN as DOWN
from ._state import Event as Event
from ._state import Fed as Fed
from ._state import Placed as Placed
from ._state import Typed as Typed
from ._wheel import WheelFilter as WheelFilter
from ._window import QuadCanvas as QuadCanvas
from ._window import Window as Window
from ._window import window_of as window_of

__all__ = ["Input", "plugin"]
