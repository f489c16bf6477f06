"""Leaves single quads out of the camera's list, where they are out of view or behind the ground.

That takes a few milliseconds, which a GPU would not win back. A software renderer spends far
longer on each quad that it is given.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs.panda.plugins import Floats
from tecs.support import lazy_module

from ...meshing import group_layout
from ...world import CHUNK
from . import _layout as at
from ._scratch import Scratch
from ._store import Store

if TYPE_CHECKING:
    from . import _occlusion_kernels
else:
    _occlusion_kernels = lazy_module(f"{__package__}._occlusion_kernels")

LEAST_QUADS = 16_384  # in a list, below which it is not worth doing


class Sight(NamedTuple):
    """What the camera may see of the chunks, and what stands in its way. Each has a row a chunk."""

    rooms_seen: NDArray[np.int32]  # a bit for each
    keys: NDArray[np.int64]  # each ends with whether the row is in use
    rooms: NDArray[np.int64]  # as the mesher gave them


def _memories(store: Store) -> NDArray[np.int64]:
    memories = np.zeros((max(store.banks, default=0) + 1, 3), np.int64)
    for number, bank in store.banks.items():
        own, recent = bank.buffer.array, store.recent[bank.width].array
        memories[number] = own.strides[0], own.ctypes.data, recent.ctypes.data
    return memories


class Occlusion:
    def __init__(self) -> None:
        side = at.ACROSS * group_layout.BLOCKS
        self._grid = np.empty((side, side), np.int64)
        self._closed = np.empty((4, at.LAYERS, at.WEDGES), np.int64)
        self._made_for: tuple[Sight | None, list[float]] = None, []

    def thin(
        self, store: Store, sight: Sight, origin: Floats, view: Floats, parts: int, scratch: Scratch
    ) -> tuple[int, int, int]:
        """List again the parts in the scratch. Return the numbers of runs, texels and draws."""
        place = origin + view[at.EYE, :3]
        corner = (place // CHUNK).astype(np.int64) - (at.BESIDE, at.BELOW, at.BESIDE)
        eye = place - corner * CHUNK
        if sight is not self._made_for[0] or place.tolist() != self._made_for[1]:
            _occlusion_kernels.close_directions(
                sight.keys, sight.rooms, corner, eye, self._grid, self._closed
            )
            self._made_for = sight, place.tolist()
        chosen = store.parts, store.groups, sight.rooms_seen, origin, view, parts, tuple(scratch)
        return _occlusion_kernels.list_unhidden(*chosen, _memories(store), eye, self._closed)
