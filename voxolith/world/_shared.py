"""Lets the kernels of other folders read the bricks on any thread."""

from ._store import Tables
from ._world import BrickWorld


def shared_tables(voxels: BrickWorld) -> Tables:
    """Return what `kernels.gather_chunk` reads. Holding it keeps every address in it valid.

    If this returns other tables afterwards, an edit has moved the world, and the reading is stale.
    """
    return voxels._store.tables
