"""Uses every kernel of this folder."""

import numpy as np

from ..model import Role, RoleMaterial
from ..world import Box, BrickWorld
from . import _layout as at
from ._cache import Cache
from ._kernels import cache_kernels, cell_kernels
from ._workspace import workspace


def warm_up() -> None:
    voxels = BrickWorld()
    voxels.enable_light()
    voxels.light_at(0, 0, 0)
    voxels.set(0, 0, 0, voxels.palette.add(Role("lamp", "#fff", material=RoleMaterial(emission=1))))
    voxels.read_light(Box((0, 0, 0), (1, 1, 1)))
    state = np.zeros(at.STATE, np.int64)
    cache = Cache(state)
    cache.make_room(1000)
    cache_kernels.move_blocks(state.ctypes.data)
    cell_kernels.note_sources(0, np.zeros((0, 3), np.int64), at.LOADED, np.zeros(0, np.bool_))
    cache_kernels.touch(state.ctypes.data, workspace().target_address, at.PROBE)
