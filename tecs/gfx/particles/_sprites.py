"""The particles that a camera sees, as rows for a back end to draw."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...ecs import Time
from ...support import lazy_module
from .._mesh import Extent
from .._view import Floats, View
from . import _layout as at
from ._pool import Pool

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

# Position and size; then the share of life that has passed, style, angle and a random number.
SPRITE_TEXELS = 2


def _camera(view: View, origin: Floats, time: Time, step: float) -> at.Camera:
    axes = view.axes / np.array([*view.tangents, -1.0])[:, None]
    right, up, forward = map(tuple, np.column_stack([axes, axes @ (origin - view.eye)]).tolist())
    margin = math.hypot(1, 1 / min(view.tangents))
    lag = (1 - min(max(float(time.fraction), 0.0), 1.0)) * step
    return at.Camera(tuple(map(float, origin)), right, up, forward, margin, lag, step)


class Sprites:
    """After `gather`, the attributes say what it found."""

    def __init__(self) -> None:
        self.opaque = self.blended = 0
        self.opaque_cubes = self.blended_cubes = self.need_sorting = self.glow = False
        self.casters: Extent | None = None
        self._depths = np.empty(0, np.float32)
        self._starts = np.zeros(at.DEPTH_BUCKETS, np.int32)

    def gather(self, pool: Pool, time: Time, view: View, origin: Floats, out: NDArray[Any]) -> None:
        """Fill (n, 8) float32 rows: opaque ones from the start, and blended ones from the end."""
        if len(out) < pool.count:
            raise ValueError(f"{len(out)} rows cannot hold {pool.count} particles")
        if len(self._depths) < pool.count:
            self._depths = np.empty(len(pool.rows.age), np.float32)
        camera, box = (
            _camera(view, origin, time, pool.step),
            np.array([[np.inf] * 3, [-np.inf] * 3]),
        )
        self.opaque, opaque, self.blended, blended = _kernels.gather(
            pool.styles, pool.rows, pool.count, camera, out, self._depths, box
        )
        self.opaque_cubes, self.blended_cubes = bool(opaque & at.CUBE), bool(blended & at.CUBE)
        self.need_sorting, self.glow = bool(blended & at.SORTED), bool(opaque & at.GLOWS)
        self.casters = Extent(*(box + origin)) if box[0, 0] < np.inf else None

    def sort(self, order: NDArray[np.int32]) -> None:
        """List the blended ones from far to near, each by how many rows come after its own."""
        if len(order) < self.blended:
            raise ValueError(f"{len(order)} places cannot list {self.blended} particles")
        _kernels.sort_far_to_near(self._depths[: self.blended].view(np.int32), self._starts, order)
