"""Uses every kernel of this folder, on a model of one joint."""

import numpy as np

from ...ecs import Transform3D, World
from .._pose import POOL
from ._model import Model
from ._pose_batch import FIRST_ROW, kernels, new_skin, write_placements
from ._rig import IDENTITY, Skeleton, Skin, pack_skins


def warm_up() -> None:
    instance = Model(Skeleton(["joint"], np.array([-1]), np.array([IDENTITY]))).new_instance()
    instance._batch.use_mixer()
    instance.update(0)
    world, matrices, placed = World(), instance._batch.flat_world, np.array(IDENTITY, float)
    archetype, rows, _ = world.locate([world.spawn(Transform3D)])[0]
    positions, rotations, scales = archetype.arrays(Transform3D)
    kernels.attach(matrices, FIRST_ROW, rows, positions, rotations, scales, placed)
    write_placements(archetype, placed, FIRST_ROW, rows)
    _, joints, binds = pack_skins([Skin(np.array([0]), np.eye(4)[None, :3])], 1)
    palette = new_skin(1)
    offsets = np.array([palette.pool_offset], np.int64)
    kernels.write_palettes(matrices, FIRST_ROW, offsets, joints, binds, POOL.floats, POOL.doubles)
