"""Turns loose cells into a voxel `Entity`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model import MAX_ROLES, PLAIN, Entity, EntityModel, Role, SparseVoxels
from ...world import NO_ROLE, Palette
from .._block_boxes import matter_of
from .._components import Floats, Ints
from .._mass import densities, weigh

_ANCHOR_STEPS = 4096  # to a cell: exact in float32, so that a piece is drawn just where it was
_DENSE_CELLS = 1 << 18  # a larger box that is mostly air is stored as bricks


def role_of(palette: Palette, value: int) -> Role:
    return palette.roles[value - 1] if value <= len(palette) else NO_ROLE


def world_piece(palette: Palette, cells: Ints, values: NDArray[Any]) -> tuple[Entity, Floats]:
    """Return an entity for cells of the world, and the point on which its anchor belongs.

    `meta["values"]` has the world's value for each role, for when it is stamped back.
    """
    used = np.flatnonzero(counts := np.bincount(values))
    roles = [role_of(palette, value) for value in used.tolist()]
    kept, stand_ins = _fewer_roles(roles, counts[used])
    numbers = np.zeros(len(counts), np.uint8)
    numbers[used] = stand_ins + 1
    model, place = model_from_cells(cells, numbers[values], [roles[i] for i in kept])
    return Entity("piece", "debris", model, {"values": used[kept].tolist()}), place


def model_from_cells(
    cells: Ints, values: NDArray[Any], roles: Sequence[Role], anchor: Floats | None = None
) -> tuple[EntityModel, Floats]:
    """Return a cropped model, and its anchor among the cells: by default the centre of mass."""
    columns = np.ascontiguousarray(cells.T)
    lo = columns.min(axis=1)
    x, y, z = columns = columns - lo[:, None]
    size = columns.max(axis=1) + 1
    if anchor is None:
        if (matter := matter_of(columns.T, values, roles)) is None:
            masses = densities(roles)[values]
            center = columns @ masses / masses.sum() + 0.5
        else:
            middles, _, masses = weigh(matter, columns.T, values, roles)
            center = masses @ middles / masses.sum()
        own = np.round(center * _ANCHOR_STEPS) / _ANCHOR_STEPS
    else:
        own = anchor - lo
    if size.prod() <= max(_DENSE_CELLS, 16 * len(values)):
        data = np.zeros(size.prod(), np.uint8)
        data[x + size[0] * (y + size[1] * z)] = values
        return EntityModel(size.tolist(), data, tuple(own.tolist()), roles), lo + own
    grid = tuple((size + 7) // 8)
    keys, which = np.unique(np.ravel_multi_index(tuple(columns >> 3), grid), return_inverse=True)
    bricks = np.zeros((len(keys), 8, 8, 8), np.uint8)
    bricks[which, z & 7, y & 7, x & 7] = values
    sparse = SparseVoxels(np.column_stack(np.unravel_index(keys, grid)), bricks)
    return EntityModel(size.tolist(), (), tuple(own.tolist()), roles, sparse), lo + own


def _fewer_roles(roles: list[Role], counts: Ints) -> tuple[Ints, Ints]:
    """Return which roles a model keeps, and for every role the nearest among those.

    It keeps every state of a block. Of the rest it starts from the commonest, and adds whichever
    is worst served until the model is full.
    """
    if len(roles) <= MAX_ROLES:
        return np.arange(len(roles)), np.arange(len(roles))
    kinds: dict[object, int] = {}
    looks = ((role.material or PLAIN, role.texture) for role in roles)
    materials = np.array([kinds.setdefault(look, len(kinds)) for look in looks])
    colors = np.array([role.color for role in roles])
    error, stand_ins = np.full(len(roles), np.inf), np.zeros(len(roles), np.int64)
    kept = [i for i, role in enumerate(roles) if role.block is not None]
    error[kept], stand_ins[kept] = 0, np.arange(len(kept))
    worst = int(np.where(error > 0, counts, 0).argmax())
    while len(kept) < MAX_ROLES and error[worst] > 0:
        distance = ((colors - colors[worst]) ** 2).sum(axis=1) + (materials != materials[worst])
        stand_ins[distance < error] = len(kept)
        np.minimum(error, distance, out=error)
        kept.append(worst)
        worst = int(error.argmax())
    return np.array(kept), stand_ins
