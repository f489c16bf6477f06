"""From an entity to a .vox file, in as many models as its size needs."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tecs.support import log

from ... import blocks as _blocks
from ...model import BRICK, Cell, Entity, EntityModel, SparseVoxels, Voxels, voxel_count
from ._document import MAGIC
from ._fields import Attributes, pack_attributes, pack_chunk, pack_ints
from ._limits import MAX_INSTANCES, MAX_VOXELS, MODEL_SIDE
from ._materials import to_attributes
from ._palette import DEFAULT_PALETTE

_VERSION = 150  # every reader takes it, and nothing here needs 200
_EDITOR_REACH = 1000  # MagicaVoxel's world ends about this far from the origin

# A tile's corner in the model, then its voxels: x, y and z within the tile, and their values.
Tile = tuple[Cell, NDArray[np.intp], NDArray[np.intp], NDArray[np.intp], Voxels]


def entity_to_vox(entity: Entity, *, split: bool = False) -> bytes:
    """Return a MagicaVoxel file of an entity's voxels, colours and materials.

    Voxel value i becomes colour index i. The format has no place for role names, `meta` or a rig,
    nor for textures, which are left out with one warning. A block gets its mean colour.
    A model over 256 cells on an axis raises ValueError, unless `split` allows several models.
    """
    if not isinstance(entity, Entity):
        raise TypeError(f"Expected an Entity, not {type(entity).__name__}")
    model = entity.model
    if max(model.size) > MODEL_SIDE and not split:
        raise ValueError(
            f"{entity.id!r} has size {model.size}, and a .vox model holds {MODEL_SIDE} cells on an "
            "axis. Pass split=True to write a scene of several models"
        )
    if voxel_count(model) > MAX_VOXELS:
        raise ValueError(f"{entity.id!r} is over the limit of {MAX_VOXELS} voxels in a .vox file")
    chunks, shifts = [], []
    origin = _scene_origin(model)
    for corner, x, y, z, values in _tiles(model):
        sx, sy, sz = (min(s - c, MODEL_SIDE) for s, c in zip(model.size, corner, strict=True))
        records = np.empty((len(values), 4), np.uint8)
        records[:, 0], records[:, 1], records[:, 2], records[:, 3] = x, sz - 1 - z, y, values
        chunks += _model_chunks((sx, sz, sy), records.tobytes())
        left, bottom, back = (c - o for c, o in zip(corner, origin, strict=True))
        shifts.append((left + sx // 2, -(back + sz) + sz // 2, bottom + sy // 2))
    if not chunks:
        chunks, shifts = _model_chunks((1, 1, 1), b""), [(0, 0, 0)]
    body = b"".join([*chunks, *_graph(entity.id, shifts), *_palette(model)])
    if blocks := sorted({role.block.name for role in model.roles if role.block}):
        log.warning("A .vox file holds no blocks, so %r has plain cubes for %s", entity.id, blocks)
    if textured := [role.id for role in model.roles if role.texture and not role.block]:
        log.warning("A .vox file holds no textures, so %r loses those of %s", entity.id, textured)
    return MAGIC + pack_ints(_VERSION) + b"MAIN" + pack_ints(0, len(body)) + body


def _scene_origin(model: EntityModel) -> list[int]:
    """The anchor's cell, or the middle on an axis where the editor could not reach both ends."""
    return [
        math.floor(at) if max(abs(at), abs(side - at)) <= _EDITOR_REACH else side // 2
        for at, side in zip(model.anchor, model.size, strict=True)
    ]


def _tiles(model: EntityModel) -> Iterator[Tile]:
    if model.sparse is not None:
        yield from _sparse_tiles(model.sparse)
        return
    array = model.to_array().T
    for cz, cy, cx in product(*(range(0, side, MODEL_SIDE) for side in array.shape)):
        tile = array[cz : cz + MODEL_SIDE, cy : cy + MODEL_SIDE, cx : cx + MODEL_SIDE]
        filled = tile != 0
        z, y, x = np.nonzero(filled)
        if len(x):
            yield (cx, cy, cz), x, y, z, tile[filled]


def _sparse_tiles(sparse: SparseVoxels) -> Iterator[Tile]:
    tiles, within = np.divmod(sparse.coords * BRICK, MODEL_SIDE)
    order = np.lexsort(tiles.T)
    groups = np.split(order, 1 + np.flatnonzero(np.diff(tiles[order], axis=0).any(axis=1)))
    if len(groups) > MAX_INSTANCES:
        raise ValueError(f"The model is over the limit of {MAX_INSTANCES} models in a .vox file")
    for members in groups:
        bricks = sparse.bricks[members]
        filled = bricks != 0
        brick, z, y, x = np.nonzero(filled)
        if len(x):
            cx, cy, cz = (tiles[members[0]] * MODEL_SIDE).tolist()
            bx, by, bz = within[members].T
            yield (cx, cy, cz), x + bx[brick], y + by[brick], z + bz[brick], bricks[filled]


def _model_chunks(size: Cell, records: bytes) -> list[bytes]:
    count = pack_ints(len(records) // 4)
    return [pack_chunk(b"SIZE", pack_ints(*size)), pack_chunk(b"XYZI", count, records)]


def _graph(name: str, shifts: list[Cell]) -> Iterator[bytes]:
    """A root transform, a group, and a transform above a shape for each model."""
    none = pack_attributes({})

    def transform(number: int, attributes: Attributes, layer: int, key: Attributes) -> bytes:
        head = pack_ints(number) + pack_attributes(attributes)
        return pack_chunk(b"nTRN", head, pack_ints(number + 1, -1, layer, 1), pack_attributes(key))

    # Some readers keep a name in 64 bytes.
    label = name.encode(errors="replace")[:63].decode(errors="ignore").encode()
    numbers = range(2, 2 + 2 * len(shifts), 2)
    yield transform(0, {}, -1, {})
    yield pack_chunk(b"nGRP", pack_ints(1), none, pack_ints(len(numbers), *numbers))
    for model, (number, shift) in enumerate(zip(numbers, shifts, strict=True)):
        yield transform(number, {b"_name": label}, 0, {b"_t": b"%d %d %d" % shift})
        yield pack_chunk(b"nSHP", pack_ints(number + 1), none, pack_ints(1, model), none)
    yield pack_chunk(b"LAYR", pack_ints(0), none, pack_ints(-1))


def _palette(model: EntityModel) -> Iterator[bytes]:
    colors = [_blocks.mean_color(role) if role.block else role.color for role in model.roles]
    used = b"".join(bytes([*(round(c * 255) for c in color), 255]) for color in colors)
    yield pack_chunk(b"RGBA", used, DEFAULT_PALETTE[len(used) :], bytes(4))
    for value, role in enumerate(model.roles, 1):
        if role.material is not None:
            attributes = pack_attributes(to_attributes(role.material))
            yield pack_chunk(b"MATL", pack_ints(value), attributes)
