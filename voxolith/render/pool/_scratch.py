"""The memory in which the kernels make a list."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs.panda.plugins import Floats

from . import _layout as at
from ._store import Store


class Scratch(NamedTuple):
    keys: Floats
    order: NDArray[np.int64]
    seen: NDArray[np.int64]
    blocks: NDArray[np.int32]
    texels: NDArray[np.int32]
    draws: NDArray[np.int64]


def scratch_for(store: Store, old: Scratch | None, *, by_quad: bool = False) -> Scratch:
    """Return room for a list of everything, in which every other quad may be a run `by_quad`."""
    slots, blocks = len(store.parts), 2 * (store.quads // at.BLOCK + 2)
    words = 4 * (store.group_count + (store.quads // 2 if by_quad else 0)) + blocks
    if old and len(old.keys) == slots and len(old.blocks) >= blocks and len(old.texels) >= words:
        return old
    return Scratch(
        np.empty(slots),
        np.empty(slots, np.int64),
        np.empty(slots, np.int64),
        np.empty(2 * blocks, np.int32),
        np.empty(2 * words, np.int32),
        np.empty((slots, at.DRAW_WORDS), np.int64),
    )
