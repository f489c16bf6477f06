"""Meshing arrays and models of any size, by cutting them into tiles that fit a row mask."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxolith.model import EntityModel

from ..model import PLAIN, frozen, medium_of
from ._media import ALL_OPAQUE, MAX_VALUE, Media
from ._quads import VALUE_BIT, Quads, VoxelMesh
from ._windows import SIDE, TILE
from ._workspace import Triple, Words, workspace

BONE_BIT = 8  # within a quad's value

# A tile's origin, its window's cells and bones, and where the tile starts and ends in the window.
Window = tuple[Triple, NDArray[Any], NDArray[np.uint8] | None, Triple, Triple]


_ORIGIN = (0, 0, 0)
_AT_ORIGIN = frozen(np.array([_ORIGIN], np.int32))
NO_QUADS = Quads(frozen(np.empty((0, 2), np.uint32)), _AT_ORIGIN[:0], frozen(np.empty(0, np.int32)))


@lru_cache(4096)
def _one_end(count: int) -> NDArray[np.int32]:
    return frozen(np.array([count], np.int32))


def one_tile(words: Words) -> Quads:
    """Wrap the quads of a tile whose origin is (0, 0, 0)."""
    return Quads(words, _AT_ORIGIN, _one_end(len(words))) if len(words) else NO_QUADS


def mesh_voxels(
    array: ArrayLike, *, ambient_occlusion: bool = True, media: ArrayLike | None = None
) -> VoxelMesh:
    """Return the surface of an [x, y, z] array as merged quads. 0 is air, as is all outside.

    `media` is a table by value: 0 is opaque, as is any value past its end, and 1 to 255 name a
    see-through medium. uint8 or uint16 with x fastest in memory is quickest.

    Raises TypeError unless the array holds integers or booleans, and ValueError unless it has
    three axes and values from 0 to 65,535.
    """
    cells = np.asarray(array)
    if cells.ndim != 3:
        raise ValueError(f"A voxel array is indexed [x, y, z], not of shape {cells.shape}")
    if cells.dtype.char not in "BH?" and cells.size:
        if cells.dtype.kind not in "iu":
            raise TypeError(f"Voxel values are integers or booleans, not {cells.dtype}")
        least, most = int(cells.min()), int(cells.max())
        if least < 0 or most > MAX_VALUE:
            wrong = least if least < 0 else most
            raise ValueError(f"Voxel values are from 0 to {MAX_VALUE}, not {wrong}")
    table, occlusion = ALL_OPAQUE if media is None else Media(media), bool(ambient_occlusion)
    if cells.size and max(cells.shape) <= SIDE:
        opaque, blended = workspace().mesh_window(cells, _ORIGIN, cells.shape, occlusion, table)
        return VoxelMesh(one_tile(opaque), one_tile(blended))
    return _mesh_windows(_dense_windows(cells, None), occlusion, table)


def mesh_model(model: EntityModel, *, ambient_occlusion: bool = True) -> VoxelMesh:
    """Return a model's surface in its own cells, with the anchor not applied.

    A quad's value is its role's value. With bones it is `role | bone << 8`, and each bone's cells
    are meshed as if alone: closed on every side, and shaded only by each other.
    """
    if not isinstance(model, EntityModel):
        raise TypeError(f"mesh_model takes an EntityModel, not {type(model).__name__}")
    if model.sparse is None:
        windows = _dense_windows(model.to_array(), model.bone_array())
    else:
        windows = _sparse_windows(model.sparse.coords, model.sparse.bricks, model.bones)
    media = Media([0, *(medium_of(role.material or PLAIN) for role in model.roles)])
    return _mesh_windows(windows, bool(ambient_occlusion), media)


def _mesh_windows(windows: Iterator[Window], occlusion: bool, media: Media) -> VoxelMesh:
    space = workspace()
    opaque: dict[Triple, list[Words]] = {}
    blended: dict[Triple, list[Words]] = {}
    for origin, cells, bones, low, high in windows:
        for bone, part in _parts(cells, bones):
            both = space.mesh_window(part, low, high, occlusion, media)
            for tiles, words in zip((opaque, blended), both, strict=True):
                if len(words):
                    if bone:
                        words[:, 1] |= bone << (VALUE_BIT + BONE_BIT)
                    tiles.setdefault(origin, []).append(words)
    return VoxelMesh(_join(opaque), _join(blended))


def _parts(cells: NDArray[Any], bones: NDArray[np.uint8] | None) -> Iterator[tuple[int, Any]]:
    if bones is None:
        yield 0, cells
        return
    for bone in np.flatnonzero(np.bincount(bones.T[cells.T != 0])).tolist():
        yield bone, cells * (bones == bone)


def _join(tiles: dict[Triple, list[Words]]) -> Quads:
    if not tiles:
        return NO_QUADS
    ends = accumulate(sum(map(len, parts)) for parts in tiles.values())
    words = np.concatenate([part for parts in tiles.values() for part in parts])
    return Quads(words, np.array(list(tiles), np.int32), np.array(list(ends), np.int32))


def _cuts(length: int) -> Iterator[tuple[int, slice, int, int]]:
    """Yield each tile's start, its window, and its range in the window, along one axis."""
    start = 0
    while start < length:
        first = max(start - 1, 0)
        end = length if length - first <= SIDE else first + 1 + TILE
        yield start, slice(first, first + SIDE), start - first, end - first
        start = end


def _dense_windows(cells: NDArray[Any], bones: NDArray[np.uint8] | None) -> Iterator[Window]:
    if not cells.size:
        return
    for cuts in product(*map(_cuts, cells.shape)):
        origin, box, low, high = zip(*cuts, strict=True)
        yield origin, cells[box], None if bones is None else bones[box], low, high


def _sparse_windows(
    coords: NDArray[np.int32], bricks: NDArray[np.uint8], bones: NDArray[np.uint8] | None
) -> Iterator[Window]:
    """Yield windows of whole bricks that overlap by one brick.

    Each tile starts one cell into its window, so it has a neighbour on both sides.
    """
    if not len(coords):
        return
    brick = bricks.shape[1]
    across = SIDE // brick
    step = across - 1
    members, keys = np.arange(len(coords)), coords // step
    for axis in range(3):
        along = coords[members, axis]
        shared = (along % step == 0) & (along > 0)
        members = np.concatenate([members, members[shared]])
        keys = np.concatenate([keys, keys[shared] - (np.arange(3) == axis)])
    order = np.lexsort(keys.T)
    members, keys = members[order], keys[order]
    starts = np.flatnonzero(np.diff(keys, axis=0, prepend=-1).any(axis=1))

    def assemble(stored: NDArray[np.uint8], chosen: Any, places: Any) -> NDArray[np.uint8]:
        x, y, z = places.T
        # A brick's row of eight bytes moves as one word.
        rows = np.zeros((z.max() + 1, brick, y.max() + 1, brick, across), np.uint64)
        rows[z, :, y, :, x] = stored[chosen].view(np.uint64)[..., 0]
        return rows.view(np.uint8).reshape(len(rows) * brick, -1, SIDE).T

    for key, chosen in zip(keys[starts].tolist(), np.split(members, starts[1:]), strict=True):
        places = coords[chosen] - np.multiply(key, step)
        cells = assemble(bricks, chosen, places)
        low = tuple(int(k > 0) for k in key)
        high = tuple(min(n, step * brick + 1) for n in cells.shape)
        origin = tuple(k * step * brick + (k > 0) for k in key)
        yield origin, cells, None if bones is None else assemble(bones, chosen, places), low, high
