"""Animation by swapping whole models, as the frames of a .vox file do."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from ._model import EntityModel
from ._rig import Clip


@dataclass(frozen=True, eq=False, init=False)
class Flipbook(Clip):
    """A clip that shows each of `frames` in turn, `fps` to a second, with its anchor in place.

    It is for an entity with no rig. A model may come more than once, and may be empty.
    """

    frames: tuple[EntityModel, ...]
    fps: float

    def __init__(
        self, name: str, frames: Iterable[EntityModel], fps: float = 10, *, loop: bool = True
    ) -> None:
        models = tuple(frames)
        for model in models:
            if not isinstance(model, EntityModel):
                raise TypeError(f"A flipbook's frames are EntityModel objects, not {model!r:.60}")
        if not models:
            raise ValueError(f"The flipbook {name!r} needs at least one frame")
        super().__init__(name, len(models) / checked_fps(fps), loop=loop)
        vars(self).update(frames=models, fps=float(fps))


def checked_fps(fps: float) -> float:
    if not 0 < fps < math.inf:
        raise ValueError(f"fps must be a finite number above zero, not {fps!r}")
    return float(fps)
