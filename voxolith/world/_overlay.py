"""Keeps what stampers cover, so that they lie on top of the world without being part of it.

A covered chunk's true content is kept as a record. To edit it, or to move a stamper, the record is
put back, the change is made, and the stampers are laid again in the order of their placing.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _layout as at
from ._box import ChunkKey
from ._record import AIR, ChunkRecord
from ._store import Store


class Layer(NamedTuple):
    """One stamper's part in one chunk."""

    pieces: NDArray[np.int64]
    strides: tuple[int, ...]
    offset: int  # or the address of a table of values
    model: object  # owns the memory that the pieces and the offset point to


class Overlay:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.layers: dict[ChunkKey, dict[object, Layer]] = {}
        self.beneath: dict[ChunkKey, ChunkRecord | None] = {}

    def lift(self, keys: Iterable[ChunkKey]) -> None:
        for key in keys:
            if key in self.beneath:
                self._store.replace(key, self.beneath[key] or AIR)
                del self.beneath[key]

    def lay(self, keys: Iterable[ChunkKey]) -> None:
        for key in keys:
            if key in self.layers and key not in self.beneath:
                self.beneath[key] = self._store.export(key)
                for layer in self.layers[key].values():
                    self._store.apply(
                        layer.pieces, at.MODEL, layer.offset, layer.strides, edit=False
                    )

    def move(self, owner: object, old: Iterable[ChunkKey], new: dict[ChunkKey, Layer]) -> None:
        keys = {*old, *new}
        self.lift(keys)
        for key in keys:
            layers = self.layers.setdefault(key, {})
            layers.pop(owner, None)
            if key in new:
                layers[owner] = new[key]
            elif not layers:
                del self.layers[key]
        self.lay(keys)
