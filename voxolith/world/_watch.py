"""Tells each of several consumers which chunks changed since it last looked, and where."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ._box import Box, ChunkKey
from ._keys import AROUND, as_array, as_keys
from ._layout import CHUNK, ITSELF
from ._turns import Turns

# A chunk, the bits of the chunks that see its change, and a box (lo, hi) around the change.
Change = tuple[ChunkKey, int, Sequence[int]]
_MOST_BOXES = 16  # for one chunk, beyond which they become one
_MOST_CELLS = 4096  # that are kept singly, for a watcher that takes them `by_cell`


@cache
def _offsets(bits: int) -> tuple[ChunkKey, ...]:
    return tuple((i % 3 - 1, i // 3 % 3 - 1, i // 9 - 1) for i in range(27) if bits >> i & 1)


class Watcher:
    """Made by `BrickWorld.watch`. The world holds it weakly, so drop it to stop watching."""

    __slots__ = (
        "__weakref__",
        "_background",
        "_boxes",
        "_cell_count",
        "_cells",
        "_changed",
        "_edits_only",
        "_margin",
        "_paged",
        "_turns",
        "by_cell",
        "follows_paging",
    )

    def __init__(self, margin: int, edits_only: bool, boxes: bool, turns: Turns) -> None:
        self._turns = turns
        self._margin = margin
        self._edits_only = edits_only
        self.follows_paging = not edits_only  # whether it reports what a streamer loads and unloads
        self.by_cell = False  # whether a few scattered cells are a box each
        self._cells: list[NDArray[np.int64]] = []
        self._cell_count = 0
        self._paged: set[ChunkKey] = set()
        self._changed: dict[ChunkKey, int] = {}
        self._background: dict[ChunkKey, int] | None = None  # once they are asked for apart
        self._boxes: dict[ChunkKey, list[Sequence[int]]] | None = {} if boxes else None

    @property
    def has_news(self) -> bool:
        """Whether `take` would return anything."""
        return bool(self._changed or self._paged)

    def take(self) -> set[ChunkKey]:
        """Return the keys of the chunks that changed since the last call, and forget them."""
        if not (self._changed or self._paged):
            return set()
        changed, _, paged = self._forget()
        if self._margin and paged:
            paged = set(as_keys((as_array(paged)[:, None] + AROUND).reshape(-1, 3)))
        return self._keys(changed) | paged if paged else self._keys(changed)

    def take_background(self) -> set[ChunkKey]:
        """Like `take`, for the edits of block rules. From the first call, `take` omits those."""
        if self._background is not None and not self._background:
            return set()
        with self._turns.take():
            changed, self._background = self._background or {}, {}
        return self._keys(changed)

    def _keys(self, changed: dict[ChunkKey, int]) -> set[ChunkKey]:
        keys = set(changed)
        if self._margin:
            for (x, y, z), bits in changed.items():
                if bits != ITSELF:
                    keys.update([(x + i, y + j, z + k) for i, j, k in _offsets(bits)])
        return keys

    def take_boxes(self) -> list[Box]:
        """Like `take`, but return boxes that hold every changed cell, each within one chunk.

        They may overlap, and hold cells that did not change. Raises ValueError unless the watcher
        was made with `boxes=True`.
        """
        if self._boxes is not None and not self.has_news:
            return []
        return [Box(box[:3], box[3:]) for box in self.take_box_array().tolist()]

    def take_box_array(self) -> NDArray[np.int64]:
        """Like `take_boxes`, as (n, 6) rows of `lo` and `hi`. It is far quicker while streaming."""
        if self._boxes is None:
            raise ValueError("take_boxes needs a watcher from voxels.watch(boxes=True)")
        if not self.has_news:
            return np.empty((0, 6), np.int64)
        with self._turns.take():
            cells = self._cells
            _, found, paged = self._forget()
        edited = np.array([box for boxes in found.values() for box in boxes], np.int64)
        corners = as_array(paged) * CHUNK
        singles = [np.concatenate([some, some + 1], axis=1) for some in cells]
        chunks = np.concatenate([corners, corners + CHUNK], axis=1)
        return np.concatenate([edited.reshape(-1, 6), *singles, chunks])

    def _forget(
        self,
    ) -> tuple[dict[ChunkKey, int], dict[ChunkKey, list[Sequence[int]]], set[ChunkKey]]:
        """Start afresh, and return the changes, the boxes and the paged chunks that were known."""
        with self._turns.take():
            known = self._changed, self._boxes or {}, self._paged
            self._changed, self._paged = {}, set()
            self._cells, self._cell_count = [], 0
            if self._boxes:
                self._boxes = {}
            return known

    def _note_boxes(self, changes: list[Change], cells: NDArray[np.int64] | None) -> None:
        """`cells` are those that were written, if they are known."""
        assert self._boxes is not None
        if self.by_cell and cells is not None and self._cell_count + len(cells) <= _MOST_CELLS:
            self._cells.append(cells.copy())
            self._cell_count += len(cells)
            return
        for key, _, box in changes:
            boxes = self._boxes.setdefault(key, [])
            boxes.append(box)
            if len(boxes) > _MOST_BOXES:
                sides = list(zip(*boxes, strict=True))
                boxes[:] = [[*map(min, sides[:3]), *map(max, sides[3:])]]
