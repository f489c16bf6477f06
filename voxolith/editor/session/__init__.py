"""The editor's commands, apart from any user interface."""

from ._components import Field
from ._history import Message
from ._items import Item
from ._session import Session
from ._voxels import Brush

__all__ = ["Brush", "Field", "Item", "Message", "Session"]
