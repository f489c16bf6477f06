"""Holds far terrain's quads in a few large buffers, and draws a list of runs from each at once.

The near chunks' pool is told of each tile, and culls for itself. Here the octree's walk has chosen
the runs already, among many more tiles than Python could tell of one by one in flight.
"""

from bisect import bisect
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs.panda.plugins import Buffer, Stage, geom_node, vertexless_geom

from ...horizon import layout as at

_OFFSET_BITS = 20  # of an address; the rest number the buffer
_QUADS = 2**17  # in a buffer, which Panda3D uploads whole
INDEX_STEP = 16  # quads of the list for each entry of its index


class _Block:
    """One buffer, its gaps in order, and its draw."""

    def __init__(self, stage: Stage, parent: Any, size: int) -> None:
        self.buffer = Buffer(stage.uploads, np.int32, 2, size)
        self.gaps = [(0, size)]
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
        first = last = bisect(self.gaps, (start, end))
        if first and self.gaps[first - 1][1] == start:
            first -= 1
            start = self.gaps[first][0]
        if last < len(self.gaps) and self.gaps[last][0] == end:
            end = self.gaps[last][1]
            last += 1
        self.gaps[first:last] = [(start, end)]

    def draw(self, start: int, count: int) -> None:
        """Draw this range of the list's quads."""
        if bool(count) != bool(self._drawn[1]):
            (self.node.unstash if count else self.node.stash)()
        if count and (start, count) != self._drawn:
            triangles = self.node.node().modify_geom(0).modify_primitive(0)
            triangles.set_nonindexed_vertices(6 * start, 6 * count)
        self._drawn = start, count


class QuadBuffers:
    """A `QuadStore`. Its nodes lie under `parent`, which is given `u_runs` and `u_run_index`."""

    def __init__(self, stage: Stage, parent: Any) -> None:
        self._stage, self._parent = stage, parent
        self._blocks: list[_Block] = []
        self._counts: dict[int, int] = {}
        self._last = 0  # the buffer to try first, so that a frame's quads seldom go to several
        self._written: set[int] = set()
        self._runs = Buffer(stage.uploads, np.int32, 4, rotating=True)
        self._index = Buffer(stage.uploads, np.int32, 1, rotating=True)
        parent.set_shader_inputs(u_runs=self._runs.texture, u_run_index=self._index.texture)

    def add(self, quads: NDArray[np.uint32]) -> int:
        count, blocks = len(quads), self._blocks
        for turn in range(len(blocks)):
            number = (self._last + turn) % len(blocks)
            if (start := blocks[number].take(count)) is not None:
                break
        else:
            number, start = len(blocks), 0
            blocks.append(_Block(self._stage, self._parent, max(count, _QUADS)))
            blocks[number].take(count)
        blocks[number].buffer.array[start : start + count] = quads.view(np.int32)
        self._written.add(number)
        self._last, address = number, number << _OFFSET_BITS | start
        self._counts[address] = count
        return address

    def remove(self, address: int) -> None:
        number, start = divmod(address, 1 << _OFFSET_BITS)
        self._blocks[number].give_back(start, start + self._counts.pop(address))

    def draw(self, runs: NDArray[np.int32]) -> None:
        """Draw these runs from now on. Their quads are numbered end to end, buffer by buffer."""
        numbers = runs[:, at.RUN_FIRST] >> _OFFSET_BITS
        order = np.argsort(numbers.astype(np.int16), kind="stable")
        runs = runs[order]
        ends = np.zeros(len(runs) + 1, np.int32)
        np.cumsum(runs[:, at.RUN_COUNT], out=ends[1:])
        if len(runs):
            self._upload_list(runs, ends)
        starts = ends[np.searchsorted(numbers[order], np.arange(len(self._blocks) + 1))].tolist()
        for number, block in enumerate(self._blocks):
            count = starts[number + 1] - starts[number]
            block.draw(starts[number], count)
            if count and number in self._written:
                self._written.remove(number)
                block.buffer.upload()

    def _upload_list(self, runs: NDArray[np.int32], ends: NDArray[np.int32]) -> None:
        """A run's texel has its end, its offset less its start, x and z, and y and stride."""
        self._runs.fit(len(runs))
        texels = self._runs.array[: len(runs)]
        x, y, z = runs[:, at.RUN_CORNER : at.RUN_CORNER + 3].T
        texels[:, 0] = ends[1:]
        texels[:, 1] = runs[:, at.RUN_FIRST] % (1 << _OFFSET_BITS) - ends[:-1]
        texels[:, 2] = x << 16 | z & 0xFFFF
        texels[:, 3] = y << 16 | runs[:, at.RUN_STRIDE]
        self._runs.upload()
        entries = np.diff(-(-ends // INDEX_STEP))
        index = np.repeat(np.arange(len(runs), dtype=np.int32), entries)
        self._index.fit(len(index))
        self._index.array[: len(index), 0] = index
        self._index.upload()
