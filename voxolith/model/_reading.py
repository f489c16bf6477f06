"""Questions about a model's voxels, answered alike for dense and sparse models."""

import math
from operator import index

import numpy as np
from numpy.typing import NDArray

from ._checks import Voxels
from ._model import EntityModel
from ._sparse import BRICK, find_brick

_PIECE = 1 << 16  # bincount widens its input to int64, so it is fed in pieces


def as_model(model: EntityModel) -> EntityModel:
    if not isinstance(model, EntityModel):
        hint = ": pass its .model" if hasattr(model, "model") else ""
        raise TypeError(f"Expected an EntityModel, not {type(model).__name__}{hint}")
    return model


def stored_values(model: EntityModel) -> Voxels:
    """Return every stored value, flat, whichever form the model has."""
    return model.data if model.sparse is None else model.sparse.bricks.reshape(-1)


def model_at(model: EntityModel, x: int, y: int, z: int) -> int:
    """Return the value of one cell: 0 for air and outside the box. For many, use `to_array`."""
    sx, sy, sz = as_model(model).size
    x, y, z = index(x), index(y), index(z)
    if not (0 <= x < sx and 0 <= y < sy and 0 <= z < sz):
        return 0
    if model.sparse is None:
        return model.data.item(x + sx * (y + sy * z))
    brick = find_brick(model.sparse, x, y, z)
    return 0 if brick is None else model.sparse.bricks.item(brick, z % BRICK, y % BRICK, x % BRICK)


def voxel_count(model: EntityModel) -> int:
    """Return the number of cells that are not air."""
    return int(np.count_nonzero(stored_values(as_model(model))))


def role_value(model: EntityModel, role_id: str) -> int:
    """Return the voxel value of the first role with this id, or 0 if there is none."""
    roles = as_model(model).roles
    return next((value for value, role in enumerate(roles, 1) if role.id == role_id), 0)


def role_histogram(model: EntityModel) -> NDArray[np.int64]:
    """Return the number of cells of each value. Element 0 counts the air in the box."""
    values = stored_values(as_model(model))
    counts = np.zeros(len(model.roles) + 1, np.int64)
    for start in range(0, len(values), _PIECE):
        counts += np.bincount(values[start : start + _PIECE], minlength=len(counts))
    counts[0] += math.prod(model.size) - len(values)
    return counts
