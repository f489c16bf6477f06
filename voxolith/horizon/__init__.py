"""Far terrain: coarser and coarser cubes from the near chunks to the horizon. See docs/horizon.md.

This folder makes them, with no picture. `voxolith.render.horizon` draws them.
"""

from . import _layout as layout  # noqa: F401
from ._far_terrain import FarTerrain as FarTerrain
from ._layout import Sight as Sight
from ._settings import Horizon
from ._settings import plugin as plugin
from ._sources import Source as Source
from ._sources import StoredSource as StoredSource
from ._sources import StreamedSource as StreamedSource
from ._warm_up import warm_up as warm_up

__all__ = ["Horizon"]
