"""Paths over the editable world, for characters of any size. See docs/navigation.md."""

from ._batch import PathBatch as PathBatch
from ._field import FlowField as FlowField
from ._field import Legs as Legs
from ._graph import NavGraph as NavGraph
from ._layout import FOUND as FOUND
from ._layout import PENDING as PENDING
from ._layout import UNREACHABLE as UNREACHABLE
from ._layout import Move as Move
from ._navigation import Navigation, plugin
from ._profile import Profile as Profile

__all__ = ["Navigation", "plugin"]
