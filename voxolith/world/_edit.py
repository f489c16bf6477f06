"""Undo and redo that leave other changes alone."""

from collections.abc import Sequence
from types import TracebackType
from typing import TYPE_CHECKING

from tecs.support import uninterrupted

from ._box import ChunkKey
from ._record import AIR, ChunkRecord, changed_bricks

if TYPE_CHECKING:
    from ._world import BrickWorld


class Edit:
    """The changes made inside one `with voxels.record()` block.

    It keeps the bricks that changed, before and after. Blocks may nest. If a block raises, its
    changes stay, and can be undone.
    """

    def __init__(self, voxels: "BrickWorld") -> None:
        self._voxels = voxels
        self._before: dict[ChunkKey, ChunkRecord] = {}
        self._steps: list[tuple[ChunkKey, ChunkRecord, ChunkRecord]] = []
        self._entered = self._undone = False

    def __enter__(self) -> "Edit":
        if self._entered:
            raise RuntimeError("an edit records once; call record() again for another")
        self._entered = True
        with self._voxels.turns.take():
            self._voxels._recording.append(self)
        return self

    @uninterrupted
    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with self._voxels.turns.take():
            self._voxels._recording.remove(self)
            self._close_chunks(list(self._before))

    @uninterrupted
    def undo(self) -> None:
        """Restore the cells that still hold what the edit wrote. Does nothing if undone."""
        self._check_closed()
        if not self._undone:
            self._voxels._swap([(key, after, before) for key, before, after in self._steps[::-1]])
            self._undone = True

    @uninterrupted
    def redo(self) -> None:
        """Write again the cells that hold what the edit found. Does nothing unless undone."""
        self._check_closed()
        if self._undone:
            self._voxels._swap(self._steps)
            self._undone = False

    def _check_closed(self) -> None:
        if not self._entered or self in self._voxels._recording:
            raise RuntimeError("undo and redo come after the `with voxels.record()` block ends")

    def _remember(self, key: ChunkKey) -> None:
        if key not in self._before:
            self._before[key] = self._voxels.export_chunk(key) or AIR

    def _close_chunks(self, keys: Sequence[ChunkKey]) -> None:
        """Close the account of some chunks, at the end or because streaming is replacing them."""
        for key in filter(self._before.__contains__, keys):
            before = self._before.pop(key)
            if before != (after := self._voxels.export_chunk(key) or AIR):
                self._steps.append((key, *changed_bricks(before, after)))
