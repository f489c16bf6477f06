"""Stamps for things that move."""

from collections.abc import Iterable

from tecs.support import uninterrupted

from ..model import Entity, EntityModel
from ._box import ChunkKey, chunk_box
from ._overlay import Layer
from ._palette import model_of
from ._placement import Placement, clip_pieces
from ._world import BrickWorld, check_world


class Stamper:
    """Shows one model at a time in a world's cells, and puts back what it covered.

    Reads, rays, sweeps and meshes see the model. Edits, undo, streaming and saving act on the
    world beneath it, so a change made under a stamper appears when it leaves. Where stampers
    overlap the one placed last is seen, and they may leave in any order. As a context manager it
    clears itself.

    Each move remeshes the chunks that it touches. Use a `VoxelInstance` for what need not be cells.
    """

    def __init__(self, voxels: BrickWorld) -> None:
        check_world(voxels)
        self._voxels = voxels
        self._keys: list[ChunkKey] = []

    def place(
        self, entity: Entity | EntityModel, origin: Iterable[int], orientation: int = 0
    ) -> None:
        """Leave the last place and cover the cells that `voxels.stamp` would write."""
        placement = Placement(model_of(entity), origin, orientation)
        palette = self._voxels.palette
        values = None
        if placement.model.has_blocks:
            values = palette.values_for(entity, orientation)
            offset, highest = values.ctypes.data, int(values.max())
        else:
            base, count = palette.allocate_for(entity)
            offset, highest = base - 1, base - 1 + count
        palette._note_written(highest)
        owner = entity, values
        pieces, strides = placement.pieces()
        self._move({
            key: Layer(clip_pieces(pieces, strides, chunk_box(key)), strides, offset, owner)
            for key in placement.chunks()
        })  # fmt: skip

    def clear(self) -> None:
        """Take the model out of the world."""
        self._move({})

    @uninterrupted
    def _move(self, layers: dict[ChunkKey, Layer]) -> None:
        with self._voxels.turns.take():
            self._voxels._overlay.move(self, self._keys, layers)
            self._keys = list(layers)

    def __enter__(self) -> "Stamper":
        return self

    def __exit__(self, *error: object) -> None:
        self.clear()
