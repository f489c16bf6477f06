"""The editor's commands, apart from any user interface."""

from ._cells import Symmetry
from ._components import Field
from ._doors import other_half as other_half
from ._history import Message
from ._items import MIXED as MIXED
from ._items import Item
from ._session import Session
from ._terrain import SCULPT_MODES as SCULPT_MODES
from ._voxels import Brush
from ._voxels import line_cells as line_cells

__all__ = ["Brush", "Field", "Item", "Message", "Session", "Symmetry"]
