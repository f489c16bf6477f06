"""Checks lists of cells on their way to `get_many` and `set_many`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._box import ChunkKey
from ._keys import as_keys
from ._layout import CHUNK, LIMIT
from ._record import check_values


def _for_kernel(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    """Return it contiguous and read-only, so that a kernel needs one signature."""
    view = np.require(array, dtype, ["C", "ALIGNED", "ENSUREARRAY"]).view()
    view.flags.writeable = False
    return view


def as_cells(given: ArrayLike) -> NDArray[np.int64]:
    cells = np.asarray(given)
    if cells.shape in ((0,), (0, 3)):
        return _for_kernel(np.empty((0, 3)), np.int64)
    if cells.ndim != 2 or cells.shape[1] != 3:
        raise ValueError(f"cells have shape (n, 3), not {cells.shape}")
    if cells.dtype.kind not in "iu":
        advice = "; for points, use np.floor(points).astype(int)" if cells.dtype.kind == "f" else ""
        raise TypeError(f"cells are integers, not {cells.dtype}{advice}")
    if int(cells.min()) < -LIMIT or int(cells.max()) >= LIMIT:
        bad = next(cell for cell in cells.tolist() if min(cell) < -LIMIT or max(cell) >= LIMIT)
        raise ValueError(f"{tuple(bad)} is beyond the world, which runs from -2**31 to 2**31")
    return _for_kernel(cells, np.int64)


def values_for(given: ArrayLike, count: int) -> NDArray[np.uint16]:
    values = np.asarray(given)
    if values.shape not in ((), (count,)):
        raise ValueError(f"{count} cells take one value or {count}, not shape {values.shape}")
    if values.size:
        if values.dtype.kind not in "iub":
            raise TypeError(f"voxel values are integers, not {values.dtype}")
        check_values(values)
    return _for_kernel(np.broadcast_to(values, count), np.uint16)


def cubes_holding(cells: NDArray[np.int64], side: int = CHUNK) -> NDArray[np.int64]:
    """Return the distinct aligned cubes that hold some cells, as keys. There must be a cell."""
    columns = np.ascontiguousarray(cells.T) // side
    lo = columns.min(axis=1)
    x, y, z = shape = (columns.max(axis=1) - lo + 1).tolist()
    if x * y * z >= 2**62:
        return np.unique(columns.T, axis=0)
    numbers = np.ravel_multi_index(tuple(columns - lo[:, None]), shape)
    if x * y * z <= 8 * len(numbers):
        numbers = np.flatnonzero(np.bincount(numbers))
    else:
        numbers = np.unique(numbers)
    return np.column_stack(np.unravel_index(numbers, shape)) + lo


def chunks_holding(cells: NDArray[np.int64]) -> list[ChunkKey]:
    return as_keys(cubes_holding(cells))
