"""Holds far terrain's quads in a few large buffers, and draws a list of runs from each at once.

The near chunks' pool is told of each tile, and culls for itself. Here the octree's walk has chosen
the runs already, among many more tiles than Python could tell of one by one in flight.

Panda3D uploads a buffer whole. So new quads are drawn from a small one, until sending them again
has cost about as much as sending their own.
"""

from bisect import bisect
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs.panda.plugins import Buffer, Stage, geom_node, vertexless_geom
from tecs.support import lazy_module

from ...horizon import layout as at
from ._layout import INDEX_STEP, OFFSET_BITS

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

_QUADS = 2**19  # in a buffer


class _Block:
    """One buffer, its gaps in order, and its draw."""

    def __init__(self, stage: Stage, parent: Any, size: int) -> None:
        self.buffer = Buffer(stage.uploads, np.int32, 2, size)
        self.gaps = [(0, size)]
        self.recent: dict[int, int] = {}  # how many quads start at each place, and are not uploaded
        self.spent = size  # quads, on sending those. A new buffer has to go up anyway.
        self.node = geom_node(parent, vertexless_geom(3))
        self.node.set_shader_input("u_quads", self.buffer.texture)
        self.node.stash()
        self._drawn = (0, 0)

    def take(self, count: int) -> int | None:
        for i, (start, end) in enumerate(self.gaps):
            if end - start >= count:
                self.gaps[i : i + 1] = [(start + count, end)] if end - start > count else []
                return start
        return None

    def give_back(self, start: int, end: int) -> None:
        self.recent.pop(start, None)
        first = last = bisect(self.gaps, (start, end))
        if first and self.gaps[first - 1][1] == start:
            first -= 1
            start = self.gaps[first][0]
        if last < len(self.gaps) and self.gaps[last][0] == end:
            end = self.gaps[last][1]
            last += 1
        self.gaps[first:last] = [(start, end)]

    def upload_if_due(self) -> None:
        """Count one more sending of the recent quads, or send the whole buffer in its place."""
        self.spent += sum(self.recent.values())
        if self.recent and 2 * self.spent >= len(self.buffer.array):
            self.recent.clear()
            self.spent = 0
            self.buffer.upload()

    def draw(self, start: int, count: int) -> None:
        """Draw this range of the list's quads."""
        if bool(count) != bool(self._drawn[1]):
            (self.node.unstash if count else self.node.stash)()
        if count and (start, count) != self._drawn:
            triangles = self.node.node().modify_geom(0).modify_primitive(0)
            triangles.set_nonindexed_vertices(6 * start, 6 * count)
        self._drawn = start, count


class QuadBuffers:
    """A `QuadStore`. Its nodes lie under `parent`, which is given the buffers that they share."""

    def __init__(self, stage: Stage, parent: Any) -> None:
        self._stage, self._parent = stage, parent
        self._blocks: list[_Block] = []
        self._counts: dict[int, int] = {}
        self._last = 0  # the buffer to try first, so that a frame's quads seldom go to several
        self._has_new = False
        self._recent = Buffer(stage.uploads, np.int32, 2, rotating=True)
        self._recent_spans = np.empty((0, 3), np.int64)
        self._runs = Buffer(stage.uploads, np.int32, 4, rotating=True)
        self._index = Buffer(stage.uploads, np.int32, 1, rotating=True)
        parent.set_shader_inputs(
            u_recent_quads=self._recent.texture,
            u_runs=self._runs.texture,
            u_run_index=self._index.texture,
        )

    def add(self, quads: NDArray[np.uint32]) -> int:
        count, blocks = len(quads), self._blocks
        for turn in range(len(blocks)):
            number = (self._last + turn) % len(blocks)
            if (start := blocks[number].take(count)) is not None:
                break
        else:
            number, start = len(blocks), 0
            size = max(count, min(_QUADS, self._stage.uploads.most_texels))
            blocks.append(_Block(self._stage, self._parent, size))
            blocks[number].take(count)
        blocks[number].buffer.array[start : start + count] = quads.view(np.int32)
        blocks[number].recent[start] = count
        self._last, address = number, number << OFFSET_BITS | start
        self._counts[address] = count
        self._has_new = True
        return address

    def remove(self, address: int) -> None:
        number, start = divmod(address, 1 << OFFSET_BITS)
        self._blocks[number].give_back(start, start + self._counts.pop(address))

    def draw(self, runs: NDArray[np.int32]) -> None:
        """Draw these runs from now on. Their quads are numbered end to end, buffer by buffer."""
        if self._has_new:
            self._send_new()
        starts = np.empty((len(self._blocks) + 1, 2), np.int64)
        if not _kernels.count_runs(runs, starts):
            raise IndexError("A run of far terrain lies in no buffer")
        firsts = starts[:, 1].tolist()
        if len(runs):
            self._runs.fit(len(runs))
            self._index.fit(firsts[-1] // INDEX_STEP + 1)
            _kernels.pack_runs(
                runs, self._recent_spans, starts, self._runs.array, self._index.array
            )
            self._runs.upload()
            self._index.upload()
        for block, first, end in zip(self._blocks, firsts, firsts[1:], strict=False):
            block.draw(first, end - first)

    def _send_new(self) -> None:
        for block in self._blocks:
            block.upload_if_due()
        self._recent.fit(sum(sum(block.recent.values()) for block in self._blocks))
        spans, place = [], 0
        for number, block in enumerate(self._blocks):
            for start, count in sorted(block.recent.items()):
                self._recent.array[place : place + count] = block.buffer.array[start:][:count]
                spans.append((number << OFFSET_BITS | start, count, place))
                place += count
        if spans:
            self._recent.upload()
        self._recent_spans = np.array(spans, np.int64).reshape(-1, 3)
        self._has_new = False


def warm_up() -> None:
    runs, starts = np.empty((0, at.RUN_COLUMNS), np.int32), np.empty((1, 2), np.int64)
    _kernels.count_runs(runs, starts)
    _kernels.pack_runs(runs, np.empty((0, 3), np.int64), starts, runs, runs)
