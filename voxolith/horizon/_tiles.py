"""The octree's rows, and where the quads of each eight children are kept."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..world import CHUNK, Keys
from . import _layout as at
from ._children import OFFSETS, Children, Order
from ._kernels import tree_kernels

_FIRST_FAMILIES = 256


class QuadStore(Protocol):
    """Where quads are drawn from."""

    def add(self, quads: NDArray[np.uint32]) -> int:
        """Keep some quads, and return the address of the first. The others follow it."""

    def remove(self, address: int) -> None: ...


class Tiles:
    """A tile keeps its quads while it is split, so merging needs no work and shows no hole."""

    def __init__(self, horizon: float, store: QuadStore) -> None:
        level = min(max(math.ceil(math.log2(horizon / 2 / CHUNK)), 2), at.COARSEST + 1)
        across = 2 * math.ceil(horizon / (CHUNK << level)) + 3
        self._store, self._roots = store, across**3
        tiles, contents = np.zeros(self._roots, at.TILE), np.zeros(self._roots, at.CONTENT)
        tiles["level"], contents["eighths"] = level, at.UNKNOWN
        self.tree = at.Tree(tiles, contents, across, level, np.empty(0, np.int32))
        self._parents = np.empty(0, np.int32)  # of each family, which is eight children
        self._unused: list[int] = []  # the first rows of families
        self._addresses: dict[int, int] = {}  # of a family's own quads, by its first row
        self._shared: dict[tuple[int, int], int] = {}
        self._serial = self._marks = 0
        self.revision = 0  # grows whenever tiles come or go
        self._counts = np.zeros(4, np.int64)
        self._runs = np.empty((1024, at.RUN_COLUMNS), np.int32)
        self._seams = np.empty((64, 4), np.int64)
        self._order = np.arange(self._roots, dtype=np.int32)
        self._ordered_from: list[float] = []
        self._grow()

    @property
    def is_overlapping(self) -> bool:
        """Whether, at the last plan or marking, a tile was drawn over a near chunk."""
        return bool(self._counts.item(at.URGENT))

    @property
    def has_stale(self) -> bool:
        """Whether a tile that shows is waiting to be rebuilt."""
        return bool(self._counts.item(at.WAITING))

    def plan(self, reach: at.Reach, near: Keys) -> NDArray[np.int32]:
        """Merge tiles, and return those whose children should be ordered, the most needed first."""
        self._marks += 1
        wishes, ranks, freed, counts = self._wishes, self._ranks, self._freed, self._counts
        tree_kernels.plan(self.tree, reach, self._marks, near, wishes, ranks, freed, counts)
        for first in freed[: counts[at.FREED]].tolist():
            self._release(first)
            self._unused.append(first)
            self.revision += 1
        return wishes[np.argsort(ranks[: counts[at.WISHES]], kind="stable")]

    def mark_near(self, near: Keys) -> None:
        """Leave these chunks' places undrawn. A plan does this too."""
        self._marks += 1
        self._counts[at.URGENT] = tree_kernels.mark_near(self.tree, near, self._marks)

    def mark_changed(self, reach: at.Reach, changed: Keys) -> bool:
        """Have the tiles of these chunks made again. Return whether any of them may show."""
        shows = tree_kernels.mark_changed(self.tree, reach, self._marks, changed)
        self._counts[at.WAITING] += shows
        return shows

    def make_stale(self) -> None:
        tiles = self.tree.tiles
        tiles["stale"] = np.where((tiles["children"] != 0) | tiles["ordered"], at.ALL_CHILDREN, 0)

    def order(self, indices: NDArray[np.int32]) -> list[Order]:
        tiles, eighths = self.tree.tiles, self.tree.contents["eighths"][indices]
        tiles["ordered"][indices], tiles["stale"][indices] = True, 0
        rows = tiles[indices]
        columns = indices, rows["serial"], rows["corner"], rows["level"], eighths
        return list(map(Order, *(column.tolist() for column in columns)))

    def withdraw(self, order: Order) -> None:
        """Let a tile be wished for again."""
        tile = self.tree.tiles[order.row]
        if tile["serial"] == order.serial:
            tile["ordered"], tile["stale"] = False, at.ALL_CHILDREN if tile["children"] else 0

    def attach(self, order: Order, children: Children) -> None:
        """Draw all eight children from now on, unless their parent has gone."""
        if self.tree.tiles["serial"][order.row] != order.serial:
            return
        self.revision += 1
        first = int(self.tree.tiles["children"][order.row])
        if first:
            self._release(first)
            self._follow_changes(first, children)
        else:
            first = self._new_family(order)
        contents = self.tree.contents[first : first + 8]
        contents[:] = children.contents
        self.tree.tiles["ordered"][order.row] = False
        if children.shared_as is not None:
            if children.shared_as not in self._shared:
                self._shared[children.shared_as] = self._store.add(children.quads)
            contents["first"] = self._shared[children.shared_as]
        elif len(children.quads):
            self._addresses[first] = self._store.add(children.quads)
            contents["first"] += self._addresses[first]

    def list_runs(self, sight: at.Sight) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Return the runs to draw and the sides to cap. Both are good until the next call."""
        size = CHUNK << self.tree.root_level
        if (place := (sight.center // size).tolist()) != self._ordered_from:
            offsets = self.tree.tiles["corner"][: self._roots] // size - place
            self._order = np.argsort(-np.abs(offsets).sum(axis=1), kind="stable").astype(np.int32)
            self._ordered_from = place
        while True:
            runs, seams = tree_kernels.list_runs(
                self.tree, self._parents, self._order, self._marks, sight, self._runs, self._seams
            )
            if runs <= len(self._runs) and seams <= len(self._seams):
                return self._runs[:runs], self._seams[:seams]
            self._runs = np.empty((max(2 * runs, len(self._runs)), at.RUN_COLUMNS), np.int32)
            self._seams = np.empty((max(2 * seams, len(self._seams)), 4), np.int64)

    def _release(self, first: int) -> None:
        if first in self._addresses:
            self._store.remove(self._addresses.pop(first))

    def _follow_changes(self, first: int, children: Children) -> None:
        """Have grandchildren made again if what they were told of their eighths has changed."""
        tiles = self.tree.tiles[first : first + 8]
        before = self.tree.contents["eighths"][first : first + 8]
        differs = (before != children.contents["eighths"]).any(axis=1)
        tiles["stale"][differs & ((tiles["children"] != 0) | tiles["ordered"])] = at.ALL_CHILDREN

    def _new_family(self, order: Order) -> int:
        if not self._unused:
            self._grow()
        first = self._unused.pop()
        self._serial += 1
        family = np.zeros(8, at.TILE)
        family["corner"] = OFFSETS * (CHUNK << order.level >> 1) + order.corner
        family["level"], family["serial"] = order.level - 1, self._serial
        self.tree.tiles[first : first + 8] = family
        self.tree.tiles["children"][order.row] = first
        self._parents[(first - self._roots) // 8] = order.row
        return first

    def _grow(self) -> None:
        tree, more = self.tree, max(len(self._parents), _FIRST_FAMILIES)
        rows = len(tree.tiles) + 8 * more
        tiles, contents = np.zeros(rows, at.TILE), np.zeros(rows, at.CONTENT)
        tiles[: len(tree.tiles)], contents[: len(tree.tiles)] = tree.tiles, tree.contents
        self._unused += range(rows - 8, len(tree.tiles) - 1, -8)
        self._parents = np.concatenate([self._parents, np.zeros(more, np.int32)])
        self.tree = tree._replace(tiles=tiles, contents=contents, stack=np.empty(rows, np.int32))
        self._wishes, self._freed = np.empty((2, rows), np.int32)
        self._ranks = np.empty(rows)
