"""`ModelNode`: a model on an entity, with an instance of its own."""

from typing import Self

from ...ecs import Transform3D, component
from . import _layout as at
from ._controls import check_blend
from ._instance import Instance
from ._model import Model
from ._playback import Playable, Playback
from ._players import Blend, resolved
from ._setup import describe, restore


@component(
    requires=[Transform3D], eq=False, on_insert=Playable.for_entity, plugin="tecs.gfx.plugin"
)
class ModelNode(Playable[int]):
    """Shows a model at the entity's `Transform3D` and plays `clip`, or a blend, from `time`.

    The engine spawns its primitives and lights as children, which take the entity's `Tint`,
    `DrawOptions`, `UvTransform`, `PickTag`, `MorphNormals` and `Disabled`. Set another `ModelNode`
    to replace the model. Each entity that is given one value gets its own instance.

    Raises ValueError for an unknown clip, or a negative speed or time.
    """

    def __init__(
        self,
        model: Model,
        clip: str | int | Blend | None = None,
        *,
        speed: float = 1,
        loop: bool = True,
        playing: bool = True,
        time: float = 0,
    ) -> None:
        if not isinstance(model, Model):
            raise TypeError(f"ModelNode takes a Model from models.load, not {model!r:.80}")
        check_blend(clip)
        found = None if clip is None else resolved(model, clip)
        number = dict(found) if isinstance(found, tuple) else found
        start: Playback[int] = Playback(number, speed, loop, playing and clip is not None, time)
        self._begin(model, start.checked())

    def _begin(self, model: Model, start: Playback[int]) -> None:
        self._model, self._start = model, start
        self._instance: Instance | None = None

    @property
    def model(self) -> Model:
        return self._model

    @property
    def clip(self) -> str | None:
        """The name of the selected clip, or of a blend's strongest. `instance.play` changes it."""
        number = self._start.clip
        if self._instance is not None or isinstance(number, dict):
            number = self.instance.animation
        return None if number is None else self._model.animations[number].name

    @property
    def instance(self) -> Instance:
        """This entity's copy of the model. It stands where the entity did at the last update."""
        if self._instance is None:
            start, instance = self._start, Instance(self._model)
            instance._driven = True
            if isinstance(start.clip, dict):
                instance.play(start.clip, loop=start.loop)
                instance.set_time(start.time)
            elif start.clip is not None:
                repeats = start.loop and start.clip not in self._model.played_once
                instance.sample(start.clip, start.time, repeats)
            instance.speed, instance.loop, instance.playing = start.speed, start.loop, start.playing
            if start.setup is not None:
                restore(instance, start.setup)
            self._instance = instance
        return self._instance

    def __repr__(self) -> str:
        return f"ModelNode({self._model.path!r}, clip={self.clip!r})"

    def playback(self) -> Playback[int]:
        if (it := self._instance) is None:
            return self._start
        code = it._get(at.CLIP)
        clip = (
            dict(it._batch.use_mixer().points_of(code)) if code <= at.FIRST_BLEND else it.animation
        )
        return Playback(clip, it.speed, it.loop, it.playing, it.time, describe(it))

    def restarted(self, playback: Playback[int]) -> Self:
        other = type(self).__new__(type(self))
        vars(other).update(vars(self))
        other.first_playback = other.copy_of = None
        other._begin(self._model, playback)
        return other
