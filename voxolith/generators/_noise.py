"""Seeded noise over arrays, for a game's own generator."""

from dataclasses import KW_ONLY, dataclass
from itertools import accumulate
from math import fsum, prod
from operator import mul
from typing import TYPE_CHECKING, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import lazy_module

from ..world import LIMIT, Box, check_box
from ._checks import flag, hashed, number, whole
from ._in_use import IN_USE

if TYPE_CHECKING:
    from . import _noise_kernels as _kernels
else:
    _kernels = lazy_module(f"{__package__}._noise_kernels")

_REACH = 4 * LIMIT
_FINEST = 1 / 256  # at the end of the reach, float64 still splits such a feature 2,048 ways


@dataclass(frozen=True)
class Noise:
    """Smooth noise from -1 to 1: `noise(x, z)` or `noise(x, y, z)`, for numbers or arrays.

    It gives the same bits on every processor, is thread-safe, and works outside the GIL.

    Its largest features are about `scale` cells across. Each further of the `octaves` is
    `lacunarity` times finer and `gain` times as strong. `ridged` folds each into sharp crests.
    `warp` pushes every point by up to that many cells along each axis, which makes shapes swirl.
    """

    seed: int = 0
    _: KW_ONLY
    scale: float = 64.0
    octaves: int = 1
    lacunarity: float = 2.0
    gain: float = 0.5
    ridged: bool = False
    warp: float = 0.0

    def __post_init__(self) -> None:
        vars(self).update(
            seed=whole("seed", self.seed),
            scale=number("scale", self.scale, _FINEST, LIMIT),
            octaves=whole("octaves", self.octaves, 1, 16),
            lacunarity=number("lacunarity", self.lacunarity, 1, 16),
            gain=number("gain", self.gain, 0, 16),
            ridged=flag("ridged", self.ridged),
            warp=number("warp", self.warp, 0, LIMIT),
        )
        finest = self.scale / prod([self.lacunarity] * (self.octaves - 1))
        if finest < _FINEST:
            raise ValueError(
                f"the last of {self.octaves} octaves would have a scale of {finest:.2g}, and the "
                "least is 1/256: use fewer octaves or a larger scale"
            )
        IN_USE.add(Noise)

    @overload
    def __call__(self, *coordinates: float) -> float: ...
    @overload
    def __call__(self, *coordinates: ArrayLike) -> NDArray[np.float64]: ...
    def __call__(self, *coordinates: ArrayLike) -> float | NDArray[np.float64]:
        """Return the noise at (x, z) or (x, y, z), which are numbers or arrays that broadcast."""
        if len(coordinates) not in (2, 3):
            raise TypeError(f"noise takes x and z, or x, y and z, not {len(coordinates)} arguments")
        points = np.array(np.broadcast_arrays(*coordinates), np.float64, order="C")
        if not (np.abs(points) <= _REACH).all():
            raise ValueError(f"coordinates must be finite and within {_REACH:,} of the origin")
        values = np.empty(points.shape[1:])
        strengths = list(accumulate([1.0] + [self.gain] * (self.octaves - 1), mul))
        _kernels.fractal(
            hashed(self.seed),
            self.scale,
            np.array(strengths) / fsum(strengths),
            self.lacunarity,
            self.ridged,
            self.warp / self.scale,
            points.reshape(len(points), values.size),
            values.reshape(-1),
        )
        return values if values.ndim else float(values)

    def grid(self, box: Box, stride: int = 1) -> NDArray[np.float64]:
        """Return 3D noise at every `stride`th cell of a box, from its low corner, as [x, y, z]."""
        return self(*np.ix_(*_axes(box, stride)))

    def plane(self, box: Box, stride: int = 1) -> NDArray[np.float64]:
        """Return 2D noise for a box's columns, as [x, 1, z], which broadcasts against its cells."""
        x, _, z = _axes(box, stride)
        return self(x[:, None, None], z)


def _axes(box: Box, stride: int) -> list[NDArray[np.int64]]:
    check_box(box)
    stride = whole("stride", stride, 1, LIMIT)
    return [
        np.arange(lo, hi, stride, dtype=np.int64) for lo, hi in zip(box.lo, box.hi, strict=True)
    ]
