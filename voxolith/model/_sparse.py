"""The sparse form of a model: only the 8x8x8 bricks that hold something."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._checks import MAX_EXTENT, Cell, Voxels, as_bytes, frozen

BRICK = 8
BRICK_SHAPE = (BRICK, BRICK, BRICK)
_GRID = MAX_EXTENT // BRICK


def brick_key(x: Any, y: Any, z: Any) -> Any:
    """Return one number for brick coordinates, which are ints or int64 arrays."""
    return (z * _GRID + y) * _GRID + x


@dataclass(frozen=True, eq=False, repr=False)
class SparseVoxels:
    """Bricks and where they lie. Both arrays are read-only copies of those given.

    `coords` is (n, 3) int32, and brick i starts at cell `8 * coords[i]`. `bricks` is (n, 8, 8, 8)
    uint8, indexed [brick, z, y, x].
    """

    coords: NDArray[np.int32]
    bricks: Voxels

    def __post_init__(self) -> None:
        coords, bricks = np.asarray(self.coords), as_bytes(self.bricks, "Voxel values")
        if not coords.size and not bricks.size:
            coords, bricks = np.empty((0, 3), np.int32), bricks.reshape(0, *BRICK_SHAPE)
        if coords.dtype.kind not in "iu":
            raise TypeError(f"Brick coordinates are integers, not {coords.dtype}")
        if coords.shape[1:] != (3,) or bricks.shape != (len(coords), *BRICK_SHAPE):
            raise ValueError(
                "Sparse voxels are (n, 3) coordinates and (n, 8, 8, 8) bricks, "
                f"not {coords.shape} and {bricks.shape}"
            )
        if coords.size and (coords.min() < 0 or coords.max() >= _GRID):
            raise ValueError(f"Brick coordinates are from 0 to {_GRID - 1}")
        vars(self).update(
            coords=frozen(np.array(coords, np.int32, order="C")), bricks=frozen(bricks.copy())
        )
        if len(self._index) != len(coords):
            raise ValueError("Two bricks have the same coordinates")

    @cached_property
    def _index(self) -> dict[int, int]:
        keys = brick_key(*self.coords.T.astype(np.int64)).tolist()
        return dict(zip(keys, range(len(keys)), strict=True))

    def __repr__(self) -> str:
        return f"<SparseVoxels of {len(self.coords)} bricks>"

    def __reduce__(self) -> tuple[Any, ...]:
        return (SparseVoxels, (self.coords, self.bricks))


def unchecked_sparse(coords: NDArray[np.int32], bricks: Voxels) -> SparseVoxels:
    """Take over two C-ordered arrays known to be good, with no copy."""
    sparse = object.__new__(SparseVoxels)
    vars(sparse).update(coords=frozen(coords), bricks=frozen(bricks))
    return sparse


def find_brick(sparse: SparseVoxels, x: int, y: int, z: int) -> int | None:
    """Return the index of the brick that holds a cell of the model's box."""
    return sparse._index.get(brick_key(x // BRICK, y // BRICK, z // BRICK))


def check_inside(sparse: SparseVoxels, size: Cell) -> None:
    """Raise ValueError if a brick, or a voxel of one, lies outside the box."""
    for axis, length in enumerate(size):
        room = length - sparse.coords[:, axis] * BRICK
        partial = np.moveaxis(sparse.bricks[room < BRICK], 3 - axis, 0)
        if (room <= 0).any() or partial[length % BRICK :].any():
            raise ValueError(f"A brick has cells outside the model's size {size}")


def as_brick_grid(zyx: Voxels) -> Voxels:
    """Return a [z, y, x] array as [brick z, brick y, brick x, z, y, x], padded with air."""
    padding = [(0, -length % BRICK) for length in zyx.shape]
    whole = np.pad(zyx, padding) if any(after for _, after in padding) else zyx
    nz, ny, nx = (length // BRICK for length in whole.shape)
    return whole.reshape(nz, BRICK, ny, BRICK, nx, BRICK).transpose(0, 2, 4, 1, 3, 5)


def to_dense(coords: NDArray[np.int32], bricks: Voxels, size: Cell) -> Voxels:
    """Return the bricks as a C-ordered [z, y, x] array."""
    whole = np.zeros([length + -length % BRICK for length in size[::-1]], np.uint8)
    as_brick_grid(whole)[coords[:, 2], coords[:, 1], coords[:, 0]] = bricks
    return np.ascontiguousarray(whole[: size[2], : size[1], : size[0]])
