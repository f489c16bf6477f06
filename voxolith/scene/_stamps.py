"""A model in the world's cells, with the edits that were made to it there."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..formats import entity_from_region
from ..model import Entity, EntityModel, unchecked_model
from ..world import (
    Box,
    BrickWorld,
    Cell,
    ChunkKey,
    Placement,
    blit_model,
    chunk_box,
    chunks_in,
)
from ._colors import Colors
from ._orientations import carried, inverse, turned
from ._paints import Cells, Patch, mapped, read_chunks

_ORIGIN = (0, 0, 0)


class Stamp(NamedTuple):
    order: int
    entity: Entity
    origin: Cell
    orientation: int
    patch: Patch | None = None

    @property
    def frame(self) -> Box:
        """The model's box in the world."""
        return Placement(self.entity.model, self.origin, self.orientation).box

    @property
    def box(self) -> Box:
        """That box, with what was built on to the model."""
        built = self.patch and self.patch.box
        return self.frame.union(self.to_world(built)) if built else self.frame

    def to_world(self, box: Box) -> Box:
        return carried(box, Box(_ORIGIN, self.entity.model.size), self.frame.lo, self.orientation)

    def to_model(self, box: Box) -> Box:
        return carried(box, self.frame, _ORIGIN, inverse(self.orientation))

    def chunks(self) -> set[ChunkKey]:
        """Return the chunks that it may write to."""
        keys = set(Placement(self.entity.model, self.origin, self.orientation).chunks())
        if self.patch and (built := self.patch.box):
            for key in self.patch.chunks:
                if part := chunk_box(key).intersection(built):
                    keys.update(chunks_in(self.to_world(part)))
        return keys

    def marks(self, box: Box) -> Cells:
        """Return its edits in a box of the world."""
        if self.patch is None:
            return np.zeros(box.size, np.uint16, "F")
        return turned(read_chunks(self.patch.chunks.get, self.to_model(box)), self.orientation)

    def unedited(self, box: Box, colors: Colors) -> Cells:
        """Return the model's own values in a box of the world."""
        cells = np.zeros(box.size, np.uint16, "F")
        self._blit(cells, box, colors)
        return cells

    def cells(self, box: Box, colors: Colors) -> Cells:
        """Return its values in a box of the world, with 0 where it has none."""
        cells = self.unedited(box, colors)
        if (patch := self.patch) is not None:
            marks = self.marks(box)
            values = mapped(marks, lambda m: colors.painted(patch.paints[m - 1], self.orientation))
            np.copyto(cells, values, where=marks != 0)
        return cells

    def lay_on(self, cells: Cells, box: Box, colors: Colors) -> None:
        """Write it into an array that holds a box of the world."""
        if self.patch is None:
            self._blit(cells, box, colors)
        else:
            own = self.cells(box, colors)
            np.copyto(cells, own, where=own != 0)

    def _blit(self, cells: Cells, box: Box, colors: Colors) -> None:
        at = np.subtract(self.origin, box.lo).tolist()
        blit_model(cells, self.entity.model, at, colors.value_of(self.entity), self.orientation)


def edited_entity(entity: Entity, patch: Patch) -> Entity:
    """Return a model with a stamp's edits in it, whose voxels keep their places by the anchor."""
    voxels = BrickWorld()
    stamp, colors = Stamp(0, entity, _ORIGIN, 0, patch), Colors(voxels.palette)
    for key in stamp.chunks():
        voxels.write(chunk_box(key).lo, stamp.cells(chunk_box(key), colors))
    if (tight := voxels.bounds()) is None:
        model = EntityModel.from_array(np.zeros((1, 1, 1), np.uint8), ())
    else:
        found = entity_from_region(voxels).model
        x, y, z = (np.add(entity.model.anchor, stamp.frame.lo) - tight.lo).tolist()
        assert found.sparse is not None
        model = unchecked_model(found.size, found.sparse, (x, y, z), found.roles, None)
    return replace(entity, model=model, rig=None, clips=())
