"""Meshing arrays and models of any size, by cutting them into tiles that fit a row mask."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxolith.model import EntityModel

from ..model import PLAIN, medium_of
from ..world import Palette
from ._media import ALL_OPAQUE, MAX_VALUE, Media, media_of
from ._mesh import TileWords, Triple, VoxelMesh, join_tiles
from ._quads import VALUE_BIT
from ._windows import SIDE, TILE
from ._workspace import workspace

BONE_BIT = 8  # within a quad's value

# A tile's origin, its window's cells and bones, and where the tile starts and ends in the window.
Window = tuple[Triple, NDArray[Any], NDArray[np.uint8] | None, Triple, Triple]


def mesh_voxels(
    array: ArrayLike,
    *,
    ambient_occlusion: bool = True,
    media: ArrayLike | None = None,
    palette: Palette | None = None,
) -> VoxelMesh:
    """Return the surface of an [x, y, z] array as merged quads. 0 is air, as is all outside.

    `media` is a table by value: 0 is opaque, as is any value past its end, and 1 to 255 name a
    see-through medium. For a world's cells, give its `palette` instead, which also knows the shapes
    of blocks. uint8 or uint16 with x fastest in memory is quickest.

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
    table, occlusion = _chosen_media(media, palette), bool(ambient_occlusion)
    if cells.size and max(cells.shape) <= SIDE:
        return workspace().mesh_whole(cells, occlusion, table)
    return _mesh_windows(_dense_windows(cells, None), occlusion, table)


def _chosen_media(media: ArrayLike | None, palette: Palette | None) -> Media:
    if palette is None:
        return ALL_OPAQUE if media is None else Media(media)
    if not isinstance(palette, Palette):
        raise TypeError(f"palette is a world's Palette, not {type(palette).__name__}")
    if media is not None:
        raise ValueError("Give media or a palette, not both: a palette has its own media")
    return media_of(palette)


def _model_media(model: EntityModel) -> Media:
    media = [0, *(medium_of(role.material or PLAIN) for role in model.roles)]
    if not any(role.block for role in model.roles):
        return Media(media)
    from ..blocks import tables_of

    return Media(media, tables_of(model.roles))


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
    return _mesh_windows(windows, bool(ambient_occlusion), _model_media(model))


def _mesh_windows(windows: Iterator[Window], occlusion: bool, media: Media) -> VoxelMesh:
    space = workspace()
    tiles: list[tuple[Triple, TileWords]] = []
    for origin, cells, bones, low, high in windows:
        for bone, part in _parts(cells, bones):
            tile = space.mesh_window(part, low, high, occlusion, media)
            for words in tile if bone else ():
                if len(words):
                    words[:, 1] |= bone << (VALUE_BIT + BONE_BIT)
            tiles.append((origin, tile))
    return join_tiles(tiles, media.tables)


def _parts(cells: NDArray[Any], bones: NDArray[np.uint8] | None) -> Iterator[tuple[int, Any]]:
    if bones is None:
        yield 0, cells
        return
    for bone in np.flatnonzero(np.bincount(bones.T[cells.T != 0])).tolist():
        yield bone, cells * (bones == bone)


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
