"""`VoxelAnimation`: playback that can be set up before it is known which rig it will move."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tecs import component
from tecs.gfx.animation import Playable, Playback, checked_seconds

from ._skeleton import SkeletonModel, VoxelSkeleton


def _checked(clip: Any, speed: float, loop: bool, playing: bool, time: float) -> Playback[str]:
    if not isinstance(clip, str | None):
        raise TypeError(f"A clip is given by its name, not as {clip!r:.80}")
    return Playback(clip, speed, loop, playing, time).checked()


@component(
    eq=False,
    serialize=lambda animation: animation.playback()._asdict(),
    deserialize=lambda saved: VoxelAnimation(**saved),
    on_insert=Playable.for_entity,
    plugin="voxolith.animation.plugin",
)
class VoxelAnimation(Playable[str]):
    """Poses the rigged `VoxelInstance` beside it, playing `clip` from `time` seconds.

    No clip is the rest pose. A `Clip` made with `loop=False` never repeats. Each entity that is
    given one value gets its own playback, which `world.get` returns ready to change.

    Raises ValueError for a negative speed or time. A clip that the entity lacks raises ValueError
    too: in `play` if an update has seen the entity, and otherwise once, in the next update.
    """

    def __init__(
        self,
        clip: str | None = None,
        *,
        speed: float = 1,
        loop: bool = True,
        playing: bool = True,
        time: float = 0,
    ) -> None:
        self._asked = _checked(clip, speed, loop, playing, time)
        self._owner = 0
        self._model: SkeletonModel | None = None
        self._skeleton: VoxelSkeleton | None = None

    @property
    def clip(self) -> str | None:
        """The name of the clip. `play` changes it."""
        return self._asked.clip

    @property
    def time(self) -> float:
        """The seconds into the clip. Setting it ends any fade."""
        return self.playback().time

    @time.setter
    def time(self, value: float) -> None:
        self._change(time=value)
        self._seek()

    @property
    def speed(self) -> float:
        """Multiplies elapsed time."""
        return self._asked.speed

    @speed.setter
    def speed(self, value: float) -> None:
        self._change(speed=value)

    @property
    def loop(self) -> bool:
        """Whether time wraps at the clip's end. Otherwise it stops there and `playing` goes off."""
        return self._asked.loop

    @loop.setter
    def loop(self, value: bool) -> None:
        self._change(loop=value)

    @property
    def playing(self) -> bool:
        """Whether updates advance the clip and any fade."""
        return self.playback().playing

    @playing.setter
    def playing(self, value: bool) -> None:
        self._change(playing=value)

    def play(
        self,
        clip: str,
        *,
        speed: float = 1,
        loop: bool = True,
        playing: bool = True,
        fade: float = 0,
    ) -> None:
        """Start a clip from its beginning, blending from the present pose over `fade` seconds."""
        if clip is None:
            raise TypeError("play takes a clip's name. For the rest pose, set a VoxelAnimation()")
        asked, fade = _checked(clip, speed, loop, playing, 0), checked_seconds(fade, "fade")
        if self._skeleton is not None:
            self._skeleton.instance.play(
                clip, speed=speed, loop=self._repeats(asked), playing=playing, fade=fade
            )
        self._asked = asked

    def bone_matrix(self, name: str) -> NDArray[np.float64]:
        """Return the 4x4 world matrix of a bone, whose origin is its pivot, in the present pose.

        Raises ValueError for an unknown bone, or until an update has seen this beside a rig.
        """
        if self._skeleton is None:
            raise ValueError("This VoxelAnimation has not been updated beside a rigged instance")
        return self._skeleton.instance.joint_matrix(name)

    def restarted(self, playback: Playback[str]) -> Self:
        return type(self)(**playback._asdict())

    def __repr__(self) -> str:
        return f"VoxelAnimation({self.clip!r}, time={self.time:g})"

    def playback(self) -> Playback[str]:
        if self._skeleton is None or self._asked.clip is None:
            return self._asked
        instance = self._skeleton.instance
        return self._asked._replace(time=instance.time, playing=instance.playing)

    def _repeats(self, playback: Playback[str]) -> bool:
        return playback.loop and self._model is not None and playback.clip in self._model.looping

    def _change(self, **changes: Any) -> None:
        asked = self._asked = _checked(*self.playback()._replace(**changes))
        if self._skeleton is not None and asked.clip is not None:
            instance = self._skeleton.instance
            instance.speed, instance.loop = asked.speed, self._repeats(asked)
            instance.playing = asked.playing

    def _seek(self) -> None:
        asked = self._asked
        if self._skeleton is not None and asked.clip is not None:
            self._skeleton.instance.sample(asked.clip, asked.time, self._repeats(asked))

    def _move_to(self, model: SkeletonModel | None) -> str | None:
        """Carry the playback over to another rig. Returns the clip, if that had to be dropped."""
        asked, self._model, lost = self.playback(), model, None
        if asked.clip is not None and (model is None or model.animation_index(asked.clip) is None):
            lost, asked = asked.clip, asked._replace(clip=None, time=0.0)
        options = asked._replace(loop=self._repeats(asked))._asdict()
        self._asked, self._skeleton = (
            asked,
            None if model is None else VoxelSkeleton(model, **options),
        )
        return lost
