"""`ModelNode`: a model on an entity, with an instance of its own."""

import dataclasses

from ...ecs import Transform3D, component, info_of
from ._instance import Instance, checked_seconds
from ._model import Model


@dataclasses.dataclass(frozen=True)
class _Start:
    clip: int | None
    time: float
    speed: float
    loop: bool
    playing: bool


@component(requires=[Transform3D], eq=False)
class ModelNode:
    """Shows a model at the entity's `Transform3D` and plays `clip` from `time` seconds.

    The engine spawns its primitives and lights as children, which take the entity's `Tint`,
    `DrawOptions`, `UvTransform`, `PickTag`, `MorphNormals` and `Disabled`. Set another `ModelNode`
    to replace the model. Each entity that is given one value gets its own instance.

    Raises ValueError for an unknown clip, or a negative speed or time.
    """

    def __init__(
        self,
        model: Model,
        clip: str | int | None = None,
        *,
        speed: float = 1,
        loop: bool = True,
        playing: bool = True,
        time: float = 0,
    ) -> None:
        if not isinstance(model, Model):
            raise TypeError(f"ModelNode takes a Model from models.load, not {model!r:.80}")
        number = None if clip is None else model._clip_number(clip)
        time, speed = checked_seconds(time, "time"), checked_seconds(speed, "speed")
        self._begin(model, _Start(number, time, speed, loop, playing and clip is not None))

    def _begin(self, model: Model, start: _Start) -> None:
        self._model, self._start = model, start
        self._instance: Instance | None = None
        self._given = False  # to an entity
        self._copy_of: ModelNode | None = None

    @property
    def model(self) -> Model:
        return self._model

    @property
    def clip(self) -> str | None:
        """The name of the selected clip. `instance.play` changes it."""
        number = self._start.clip if self._instance is None else self._instance.animation
        return None if number is None else self._model.animations[number].name

    @property
    def instance(self) -> Instance:
        """This entity's copy of the model. It stands where the entity did at the last update."""
        if self._instance is None:
            start, instance = self._start, Instance(self._model)
            instance._driven = True
            if start.clip is not None:
                instance.sample(start.clip, start.time, start.loop)
            instance.speed, instance.loop, instance.playing = start.speed, start.loop, start.playing
            self._instance = instance
        return self._instance

    def __copy__(self) -> "ModelNode":
        """Return a node that starts as this one did when it was first given to an entity."""
        if not self._given:
            self._note_start()
        other = ModelNode.__new__(ModelNode)
        other._begin(self._model, self._start)
        return other

    def __repr__(self) -> str:
        return f"ModelNode({self._model.path!r}, clip={self.clip!r})"

    def _note_start(self) -> None:
        if (it := self._instance) is not None:
            self._start = _Start(it.animation, it.time, it.speed, it.loop, it.playing)

    def _for_entity(self) -> "ModelNode":
        """The first entity gets this value itself, and each later one a copy."""
        node = self
        if self._given:
            node = self.__copy__()
            node._copy_of = self
        node._note_start()
        node._given = True
        return node


info_of(ModelNode).pack = ModelNode._for_entity
