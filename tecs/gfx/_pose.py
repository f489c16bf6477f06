"""Joint palettes and morph weights.

They all lie in one array of RGBA texels, so that one kernel call poses a whole crowd and one copy
uploads it. A skin's block is two texels that hold its origin as three float64 values, then three
texels a joint: the rows of a 3x4 matrix whose translation is relative to that origin. That keeps a
pose exact far from (0, 0, 0). A morph's block holds four weights a texel.
"""

from collections import defaultdict
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..ecs import component

SKIN_HEADER = 2


class PosePool:
    """`texels` is replaced when it grows: keep offsets, not views. Writers add to `revision`.

    `floats` and `doubles` are flat views of it, as kernels take the matrices and the origins.
    """

    def __init__(self) -> None:
        self._hold(np.zeros((1024, 4), np.float32))
        self.revision = 0
        self._used = 0
        self._free: defaultdict[int, list[int]] = defaultdict(list)

    def take(self, size: int) -> int:
        if self._free[size]:
            offset = self._free[size].pop()
            self.texels[offset : offset + size] = 0
            return offset
        offset, self._used = self._used, self._used + size
        if self._used > len(self.texels):
            grown = np.zeros((self._used * 2, 4), np.float32)
            grown[: len(self.texels)] = self.texels
            self._hold(grown)
        return offset

    def _hold(self, texels: NDArray[np.float32]) -> None:
        flat = texels.reshape(-1)
        self.texels, self.floats, self.doubles = texels, flat, flat.view(np.float64)

    def give_back(self, offset: int, size: int) -> None:
        self._free[size].append(offset)


POOL = PosePool()


class _Block:
    """Owns `_size` texels of the pool from `pool_offset`, which is -1 while it owns none."""

    pool_offset: int = -1
    _size: int = 0
    _count: int = 0

    def _take(self, count: int, size: int) -> None:
        if count:
            self._count, self._size, self.pool_offset = count, size, POOL.take(size)

    def _texels(self) -> NDArray[np.float32]:
        return POOL.texels[self.pool_offset : self.pool_offset + self._size]

    def __len__(self) -> int:
        return self._count

    def __copy__(self) -> Self:
        return self  # a second owner would give the texels back twice

    def __del__(self, pool: PosePool = POOL) -> None:
        if self._size:
            pool.give_back(self.pool_offset, self._size)


@component(eq=False)
class MeshSkin(_Block):
    """A palette of matrices from bind space to world space, one a joint. Empty means rigid.

    Entities may share one. A skinned mesh is where its joints put it: its own `Transform3D` has
    no effect.
    """

    def __init__(self, matrices: ArrayLike = ()) -> None:
        count = len(np.asarray(matrices))
        self._take(count, SKIN_HEADER + 3 * count)
        if count:
            self.matrices = matrices

    @property
    def matrices(self) -> NDArray[np.float64]:
        """A read-only (joints, 4, 4) copy, for column vectors. Assign to it to pose the skin."""
        matrices = np.tile(np.eye(4), (self._count, 1, 1))
        if self._count:
            block = self._texels()
            matrices[:, :3] = block[SKIN_HEADER:].reshape(-1, 3, 4)
            matrices[:, :3, 3] += block[:SKIN_HEADER].view(np.float64).ravel()[:3]
        matrices.flags.writeable = False
        return matrices

    @matrices.setter
    def matrices(self, value: ArrayLike) -> None:
        given = np.array(value, np.float64)
        if given.shape != (self._count, 4, 4) or not np.isfinite(given).all():
            raise ValueError(
                f"This skin takes {self._count} finite 4x4 matrices, not {given.shape}"
            )
        if not np.allclose(given[:, 3], (0, 0, 0, 1)):
            raise ValueError("A joint matrix has its translation in the last column, not last row")
        if self._count:
            block, origin = self._texels(), given[0, :3, 3].copy()
            given[:, :3, 3] -= origin
            block[:SKIN_HEADER].view(np.float64).ravel()[:3] = origin
            block[SKIN_HEADER:] = given[:, :3].reshape(-1, 4)
            POOL.revision += 1

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.matrices,)

    def __repr__(self) -> str:
        return f"<MeshSkin of {self._count} joints>"


@component(eq=False)
class MeshMorph(_Block):
    """How far a mesh is moved towards each of its targets. Empty means unmorphed.

    Weights are not clamped. Missing ones count as zero and extra ones are ignored.
    """

    def __init__(self, weights: ArrayLike = ()) -> None:
        count = np.size(weights)
        self._take(count, (count + 3) // 4)
        self.weights = weights

    @property
    def weights(self) -> NDArray[np.float32]:
        """A read-only copy. Assign as many weights to it to change the shape."""
        weights = self._texels().ravel()[: self._count].copy()
        weights.flags.writeable = False
        return weights

    @weights.setter
    def weights(self, value: ArrayLike) -> None:
        given = np.asarray(value, np.float32)
        if given.shape != (self._count,) or not np.isfinite(given).all():
            raise ValueError(f"This morph takes {self._count} finite weights, not {given!r:.60}")
        self._texels().ravel()[: self._count] = given
        POOL.revision += 1

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.weights,)

    def __repr__(self) -> str:
        return f"MeshMorph({self.weights.tolist()})"
