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
    from . import _sprite_kernels as _kernels
else:
    _kernels = lazy_module(f"{__package__}._sprite_kernels")

# Position and size before its curve; then the share of life gone, style, angle and a random number.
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
        self.opaque_cubes = self.blended_cubes = self._need_sorting = self.glow = False
        self.casters: Extent | None = None
        self._keys = self._spare_keys = np.empty(0, np.int32)
        self._starts = np.zeros(at.DEPTH_BUCKETS, np.int32)

    def gather(self, pool: Pool, time: Time, view: View, origin: Floats, out: NDArray[Any]) -> None:
        """Fill (n, 4) float32 texels: each row's first from the start, its second from half way."""
        count, half = pool.count, len(out) // SPRITE_TEXELS
        if half < count:
            raise ValueError(f"{len(out)} texels cannot hold {count} particles")
        if len(self._spare_keys) < count:
            self._spare_keys = np.empty(len(pool.rows.age), np.int32)
        self._keys = keys = self._spare_keys[:count]
        places, states = out[:half].reshape(-1), out[half:].reshape(-1)
        pool.update_derived()
        camera = _camera(view, origin, time, pool.step)
        _kernels.gather(pool.rows, pool.derived, count, camera, places, states, keys)
        self.opaque, opaque, self.blended, blended = _kernels.tally(keys, pool.derived.traits)
        self.opaque_cubes, self.blended_cubes = bool(opaque & at.CUBE), bool(blended & at.CUBE)
        self._need_sorting, self.glow = bool(blended & at.SORTED), bool(opaque & at.GLOWS)
        self.casters = None
        if opaque & at.CASTS:
            box = np.array([[np.inf] * 3, [-np.inf] * 3])
            _kernels.bound_casters(pool.derived, places, keys, box)
            self.casters = Extent(*(box + origin))

    def arrange(self, order: NDArray[np.int32]) -> None:
        """List the rows to draw: the opaque, then the blended, from far to near if that matters.

        `order` needs one more place than there are particles.
        """
        if len(order) <= len(self._keys):
            raise ValueError(f"{len(order)} places cannot list {len(self._keys)} particles")
        if self._need_sorting:
            _kernels.sort_far_to_near(self._keys, self._starts, order)
        else:
            _kernels.list_shown(self._keys, self.opaque, self.blended, order)
