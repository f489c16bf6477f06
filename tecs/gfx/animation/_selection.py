"""Some instances of one model, which the controls act on all at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import _layout as at
from ._model import Model
from ._pose_batch import PoseBatch
from ._rig import Array

# A control checks everything and returns one of these, so that a refused call changes nothing.
Commit = Callable[[], None]


class Selection(NamedTuple):
    model: Model
    slots: Array
    places: Array  # where each one's value is, in an argument that has one for each entity

    @property
    def batch(self) -> PoseBatch:
        return self.model._batch

    def touch(self) -> None:
        """Have the instances posed again."""
        self.batch.state[self.slots, at.STALE] = 1
        self.batch.touches += 1

    def layer_places(self, layer: str) -> Array:
        """Return which of each instance's layers has this name, or -1."""
        mixer = self.batch.mixer
        if mixer is None or not mixer.names.numbers.get(layer):
            return np.full(len(self.slots), -1)
        named = mixer.layers[self.slots, :, at.NAME] == mixer.names.numbers[layer]
        return np.where(named.any(axis=1), named.argmax(axis=1), -1)

    def players(self, layer: str | None) -> tuple[Array, Array]:
        """Return a table of players, and each instance's row for a layer or for its base."""
        if layer is None:
            return self.batch.state, self.slots
        mixer, places = self.batch.mixer, self.layer_places(layer)
        if mixer is None or (places < 0).any():
            raise ValueError(
                f"An instance of {self.model.path} has no layer {layer!r}: call add_layer first"
            )
        return mixer.layer_rows, self.slots * mixer.layers.shape[1] + places
