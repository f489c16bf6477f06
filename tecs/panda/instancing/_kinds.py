"""Numbers the shapes in use, and the kinds: each a full shape with its levels of detail."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._shape import Level, Shape


def _store(items: list[Any], free: list[int], item: Any) -> int:
    if free:
        items[free[-1]] = item
        return free.pop()
    items.append(item)
    return len(items) - 1


class Kinds:
    """Kind 0 and shape 0 draw nothing. `refresh` lays the rest out as arrays for the kernels."""

    def __init__(self) -> None:
        self.shapes: list[Shape | None] = [None]
        self.levels: list[tuple[tuple[int, float], ...]] = [()]
        self._shape_index: dict[Hashable, int] = {}
        self._kind_index: dict[tuple[tuple[int, float], ...], int] = {(): 0}
        self._free_shapes: list[int] = []
        self._free_kinds: list[int] = []
        self._stale = True
        self.new_scripts: list[Shape] = []  # for the layer to take
        self.refresh()

    def index_of(self, levels: Sequence[Level]) -> int:
        numbered = []
        for key, make, distance in levels:
            if key not in self._shape_index:
                shape = make()
                self._shape_index[key] = _store(self.shapes, self._free_shapes, shape)
                if shape.is_scripted:
                    self.new_scripts.append(shape)
            numbered.append((self._shape_index[key], distance))
        kind = tuple(numbered)
        if kind not in self._kind_index:
            self._kind_index[kind] = _store(self.levels, self._free_kinds, kind)
            self._stale = True
        return self._kind_index[kind]

    def full_shape(self, kind: int) -> Shape | None:
        return self.shapes[self.levels[kind][0][0]] if self.levels[kind] else None

    def forget_unused(self, in_use: NDArray[Any]) -> list[int]:
        """Let go of the kinds that no slot has. Returns the shapes that went with them."""
        counts = np.bincount(in_use, minlength=len(self.levels))
        for kind, index in list(self._kind_index.items()):
            if index and not counts[index]:
                del self._kind_index[kind]
                self.levels[index] = ()
                self._free_kinds.append(index)
                self._stale = True
        kept = {shape for kind in self.levels for shape, _ in kind}
        gone = [
            self._shape_index.pop(k) for k, s in list(self._shape_index.items()) if s not in kept
        ]
        for shape in gone:
            self.shapes[shape] = None
        self._free_shapes += gone
        return gone

    def refresh(self) -> None:
        if not self._stale:
            return
        self._stale = False
        count, deepest = len(self.levels), max(1, *map(len, self.levels))
        self.level_shape = np.zeros((count, deepest), np.int32)
        self.level_from = np.full((count, deepest - 1), np.nan, np.float32)  # squared distances
        for kind, levels in enumerate(self.levels):
            for level, (shape, distance) in enumerate(levels):
                self.level_shape[kind, level] = shape
                if level:
                    self.level_from[kind, level - 1] = min(distance * distance, 3e38)
        fulls = [self.full_shape(kind) or Shape() for kind in range(count)]
        self.joints = np.concatenate([shape.joint_spheres for shape in fulls])
        self.reaches = np.concatenate([shape.morph_reaches for shape in fulls])
        sizes = np.array([(len(shape.joint_spheres), len(shape.morph_reaches)) for shape in fulls])
        starts = sizes.cumsum(axis=0) - sizes
        spans = (starts[:, 0], starts[:, 0] + sizes[:, 0], starts[:, 1], sizes[:, 1])
        self.spans = np.column_stack(spans).astype(np.int32)
        self.joint_counts = np.array([shape.joint_count for shape in fulls])
        self.blended = np.array(
            [s is not None and any(p.blended for p in s.parts) for s in self.shapes]
        )
        self.any_blended = bool(self.blended.any())
        shapes = [shape or Shape() for shape in self.shapes]
        self.scripted = [shape for shape in shapes if shape.is_scripted]
        self.refracting = np.flatnonzero([shape.reads_backdrop for shape in shapes])
        self.has_solid_parts = any(shape.solid_parts for shape in shapes)
        self.solid_tints = np.array([s.solid_tint if s.solid_parts else np.inf for s in shapes])
        self.glows = any(shape is not None and shape.glows for shape in self.shapes)
