"""Shows the frame of a flipbook that an instance's clock has reached."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tecs import Transform3D, World, component, register_codec
from tecs.ecs import identities
from tecs.gfx import Extent, shapes_extent
from tecs.gfx.animation import IDENTITY, Animation, Model, NodeSystem, Skeleton

from ..model import Entity, EntityModel, Flipbook

_EARLY = 1e-6  # of a frame: steps that add up to a frame's start may fall short by a rounding


@component(frozen=True, eq=False, transient=True)
class ShownFrame:
    """What is drawn in place of the model of the `VoxelInstance` beside it."""

    model: EntityModel


class FlipbookModel(Model):
    """Clips that move nothing: only their clocks matter."""

    def __init__(self, entity: Entity) -> None:
        books = [clip for clip in entity.clips if isinstance(clip, Flipbook)]
        nothing = Skeleton([], [], np.empty((0, len(IDENTITY))))
        clips = [Animation(book.name, book.duration, []) for book in books]
        super().__init__(nothing, clips, path=repr(entity.id))
        self.played_once = frozenset(i for i, book in enumerate(books) if not book.loop)
        # The last place of each array is for no clip, which shows the entity's own model.
        models = [*(model for book in books for model in book.frames), entity.model]
        shown = {model: ShownFrame(model) for model in models}
        self._frames = np.array([shown[model] for model in models], object)
        self._counts = np.array([*(len(book.frames) for book in books), 1])
        self._firsts = self._counts.cumsum() - self._counts
        self._rates = np.array([*(book.fps for book in books), 0])
        self.at_rest = shown[entity.model]

    def frames_at(
        self, clips: NDArray[np.int64], seconds: NDArray[np.float64]
    ) -> NDArray[np.object_]:
        numbers = np.fmin(seconds * self._rates[clips] + _EARLY, self._counts[clips] - 1)
        return self._frames[self._firsts[clips] + numbers.astype(np.int64)]


class Flipbooks:
    def __init__(self, world: World) -> None:
        self._nodes = world.resources[NodeSystem]
        self._query = world.new_query(ShownFrame)

    def run(self, dt: float) -> None:
        for archetype in self._query.archetypes:
            (column,) = archetype.arrays(ShownFrame)
            for model, rows, clips, seconds in self._nodes.clocks(archetype):
                if isinstance(model, FlipbookModel):
                    frames = model.frames_at(clips, seconds)
                    if (identities(frames) != identities(column[rows])).any():
                        column[rows] = frames
                        archetype.mark_dirty(ShownFrame)


def frame_extents(world: World) -> Iterator[Extent | None]:
    for archetype in world.new_query(ShownFrame, Transform3D):
        yield shapes_extent(archetype, ShownFrame, _box)


def _box(frame: ShownFrame) -> Extent:
    anchor = np.array(frame.model.anchor if all(frame.model.size) else [np.nan] * 3, float)
    return Extent(-anchor, frame.model.size - anchor)


register_codec(
    Flipbook,
    serialize=lambda it: {name: getattr(it, name) for name in ("name", "frames", "fps", "loop")},
    deserialize=lambda saved: Flipbook(**saved),
    name="voxolith.Flipbook",
)
