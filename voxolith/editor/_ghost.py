"""A see-through preview of a model, or of cells, that are about to be placed."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from tecs import Transform3D

from .. import Entity, EntityModel, Role, VoxelInstance, instance_transform
from ..model import orient_anchor
from ._context import Context


def ghost_model(cells: ArrayLike, roles: Sequence[Role]) -> Entity:
    return Entity("preview", "preview", EntityModel.from_array(cells, roles, (0, 0, 0)))


class Ghost:
    def __init__(self, editor: Context) -> None:
        self._editor = editor
        self._entity: int | None = None
        self._shown: object = None

    def show(self, model: Entity, at: Transform3D) -> None:
        world = self._editor.app.world
        if self._entity is None or not world.is_alive(self._entity):
            self._entity, self._shown = world.spawn(), None
        if (shown := (model, at.matrix().tobytes())) != self._shown:
            self._shown = shown
            world.set(self._entity, VoxelInstance(model, ghost=True), at)

    def show_cells(self, model: Entity, corner: Iterable[int], orientation: int = 0) -> None:
        """Show a model from `ghost_model`, with its box's low corner on a cell."""
        anchor = orient_anchor(model.model.size, model.model.anchor, orientation)
        origin = np.add(tuple(corner), anchor).astype(int).tolist()
        self.show(model, instance_transform(model, origin, orientation))

    def hide(self) -> None:
        if self._entity is not None:
            self._editor.app.world.despawn(self._entity)
            self._entity = None
