"""What a `PoseBatch` gains when its first instance uses a feature: more rows for each instance."""

from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np

from . import _layout as at
from ._rig import Array, Rig
from ._tables import MixerTables

K = TypeVar("K", bound=Hashable)
Points = tuple[tuple[int, float], ...]  # a blend: clips and their values, rising
Mask = tuple[tuple[str, float], ...] | None  # joints and their weights; None is the whole body


def grown(array: Array, axis: int, length: int) -> Array:
    """Return a copy that is longer on one axis, with zeros or None in the new part."""
    shape = [*array.shape[:axis], length, *array.shape[axis + 1 :]]
    longer = np.full(shape, None) if array.dtype == object else np.zeros(shape, array.dtype)
    longer[tuple(map(slice, array.shape))] = array
    return longer


class Numbering(Generic[K]):
    """Gives each distinct value a number, so that an array can refer to it."""

    def __init__(self, *values: K) -> None:
        self.values = list(values)
        self.numbers = {value: number for number, value in enumerate(values)}

    def of(self, value: K) -> int:
        if value not in self.numbers:
            self.numbers[value] = len(self.values)
            self.values.append(value)
        return self.numbers[value]


class Mixer:
    """Layers, blends and turned joints. An instance's layers fill its rows from the first."""

    def __init__(self, rig: Rig, capacity: int) -> None:
        self.names = Numbering("")
        self.masks = Numbering[Mask]()
        self.blends = Numbering[Points]()
        self.layers: Array = np.zeros((capacity, 0, at.LAYER_SIZE))
        self.held: Array = np.zeros((capacity, 0, len(rig.rest)))
        self.turns: Array = np.zeros((capacity, 0, at.TURN_SIZE))
        self.turn_columns: Array = np.full(len(rig.skeleton), -1, np.int64)  # for each node
        self._mask_rows: Array = np.zeros((0, len(rig.rest)))
        self._pack()

    def resize(self, capacity: int) -> None:
        self.layers = grown(self.layers, 0, capacity)
        self.held = grown(self.held, 0, capacity)
        self.turns = grown(self.turns, 0, capacity)
        self._pack()

    def clear(self, slot: int) -> None:
        self.layers[slot] = self.turns[slot] = 0

    def have_layers(self, count: int) -> None:
        if count > self.layers.shape[1]:
            self.layers, self.held = grown(self.layers, 1, count), grown(self.held, 1, count)
            self._pack()

    def mask_number(self, mask: Mask, row: Array) -> int:
        if (number := self.masks.of(mask)) == len(self._mask_rows):
            self._mask_rows = np.vstack([self._mask_rows, row])
            self._pack()
        return number

    def blend_code(self, points: Points) -> int:
        """Return what stands for a blend in the CLIP column."""
        if points not in self.blends.numbers:
            self.blends.of(points)
            self._pack()
        return at.FIRST_BLEND - self.blends.of(points)

    def points_of(self, code: float) -> Points:
        return self.blends.values[at.FIRST_BLEND - int(code)]

    def turn_column(self, node: int) -> int:
        if self.turn_columns[node] < 0:
            self.turn_columns[node] = self.turns.shape[1]
            self.turns = grown(self.turns, 1, self.turns.shape[1] + 1)
            self._pack()
        return int(self.turn_columns[node])

    def turned_nodes(self, slot: int) -> tuple[int, ...]:
        nodes = np.flatnonzero(self.turn_columns >= 0)
        return tuple(nodes[self.turns[slot, self.turn_columns[nodes], at.KIND] != 0].tolist())

    def _pack(self) -> None:
        capacity, depth, size = self.held.shape
        blends = self.blends.values
        self.layer_rows = self.layers.reshape(capacity * depth, at.LAYER_SIZE)
        self.held_rows = self.held.reshape(capacity * depth, size)
        tables = MixerTables(
            self.layer_rows,
            self.held_rows,
            self._mask_rows,
            np.cumsum([0, *map(len, blends)], dtype=np.int64),
            np.array([point for points in blends for point in points], np.float64).reshape(-1, 2),
            self.turn_columns,
            self.turns,
        )
        self.tables = tuple(tables)


class Markers:
    """Each instance's marked times, in the order of marking. A `name` of 0 is an unused place."""

    def __init__(self, capacity: int) -> None:
        self.names = Numbering("")
        self.marks: Array = np.zeros(
            (capacity, 0), [("name", "i8"), ("clip", "i8"), ("time", "f8")]
        )

    def resize(self, capacity: int) -> None:
        self.marks = grown(self.marks, 0, capacity)

    def clear(self, slot: int) -> None:
        self.marks[slot] = 0


class Looks:
    """What each instance wants of its parts, and what their entities have been given so far."""

    AS_IN_FILE, HIDDEN, SHOWN = range(3)  # values of `chosen`

    def __init__(self, capacity: int, anchors: int) -> None:
        self.chosen: Array = np.zeros((capacity, anchors), np.int8)
        self.disabled: Array = np.zeros((capacity, anchors), bool)
        self.materials: Array = np.full((capacity, anchors), None)  # None if never set
        self.worn: Array = np.full((capacity, anchors), None)
        self.outgrown: Array = np.zeros(capacity, bool)  # its bounds, as other joints now turn

    def resize(self, capacity: int) -> None:
        for name, array in list(vars(self).items()):
            setattr(self, name, grown(array, 0, capacity))

    def clear(self, slot: int) -> None:
        self.chosen[slot] = self.disabled[slot] = self.outgrown[slot] = 0
        self.materials[slot] = self.worn[slot] = None
