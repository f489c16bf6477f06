"""`VoxelAnimation`: playback that can be set up before it is known which rig it will move."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs import component
from tecs.gfx.animation import Blend, Model, PendingControls, Playable, Playback

from ._skeleton import VoxelSkeleton

# What putting saved values on a rig raises, when they are for another or are damaged.
_UNFIT = (ValueError, TypeError, LookupError, AttributeError, OverflowError)


def _checked(clip: Any, speed: Any, loop: bool, playing: bool, time: Any) -> Playback[str]:
    names = list(clip) if isinstance(clip, Mapping) else [] if clip is None else [clip]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"A clip is given by its name, not as {clip!r:.80}")
    own: Any = dict(clip) if isinstance(clip, Mapping) else clip
    return Playback(own, speed, loop, playing, time).checked()


def _save(animation: "VoxelAnimation") -> dict[str, Any]:
    saved = animation.playback()._asdict()
    if saved["setup"] is None:
        del saved["setup"]
    return saved


def _load(saved: dict[str, Any]) -> "VoxelAnimation":
    asked = _checked(*(saved[name] for name in ("clip", "speed", "loop", "playing", "time")))
    return VoxelAnimation().restarted(asked._replace(setup=saved.get("setup")))


@component(
    eq=False,
    serialize=_save,
    deserialize=_load,
    on_insert=Playable.for_entity,
    plugin="voxolith.animation.plugin",
)
class VoxelAnimation(Playable[str], PendingControls):
    """Plays a clip or a blend of the `VoxelInstance` beside it, from `time`: a rig's or a flipbook.

    No clip is the rest pose. A `Clip` made with `loop=False` never repeats. Each entity that is
    given one value gets its own playback, which `world.get` returns ready to change. It has the
    layers, markers and turned joints of a model's `Instance`.

    Raises ValueError for a negative speed or time. A clip or bone that the entity lacks raises
    ValueError too: in the call if an update has seen the entity, and otherwise once, in the next.
    """

    def __init__(
        self,
        clip: str | Mapping[str, float] | None = None,
        *,
        speed: float = 1,
        loop: bool = True,
        playing: bool = True,
        time: float = 0,
    ) -> None:
        PendingControls.__init__(self)
        self._asked = _checked(clip, speed, loop, playing, time)
        self._owner = 0
        self._model: Model | None = None
        self._skeleton: VoxelSkeleton | None = None

    @property
    def clip(self) -> str | None:
        """The name of the clip, or of a blend's strongest. `play` changes it."""
        if self._skeleton is not None:
            return self._skeleton.clip
        clip = self._asked.clip
        return min(clip, key=lambda name: abs(clip[name])) if isinstance(clip, dict) else clip

    @property
    def time(self) -> float:
        """The seconds into the clip, or a fraction of a blend's cycle. Setting it ends a fade."""
        return self._now("time")

    @time.setter
    def time(self, value: float) -> None:
        self.set_time(value)

    @property
    def speed(self) -> float:
        """Multiplies elapsed time."""
        return self._now("speed")

    @speed.setter
    def speed(self, value: float) -> None:
        self._change("speed", value)

    @property
    def loop(self) -> bool:
        """Whether time wraps at the clip's end. Otherwise it stops there and `playing` goes off."""
        return self._now("loop")

    @loop.setter
    def loop(self, value: bool) -> None:
        self._change("loop", value)

    @property
    def playing(self) -> bool:
        """Whether updates advance the clip and any fade."""
        return self._now("playing")

    @playing.setter
    def playing(self, value: bool) -> None:
        self._change("playing", value)

    def play(
        self,
        clip: str | int | Blend,
        *,
        speed: ArrayLike = 1,
        loop: bool = True,
        playing: bool = True,
        fade: float = 0,
        layer: str | None = None,
    ) -> None:
        """Start a clip from its beginning, blending from the present pose over `fade` seconds.

        On a layer, a clip that does not repeat fades out again after its end, unless it holds.
        """
        if clip is None:
            raise TypeError("play takes a clip's name. For the rest pose, set a VoxelAnimation()")
        asked = _checked(clip, speed, loop, playing, 0)
        play = super().play if self.driven is None else self.driven.play
        play(clip, speed=speed, loop=loop, playing=playing, fade=fade, layer=layer)
        if layer is None:
            self._start_from(asked)

    def set_speed(self, speed: ArrayLike, *, layer: str | None = None) -> None:
        """Set the factor on elapsed time, until the next `play`. At 0 the clip stands still."""
        if layer is None:
            self._change("speed", speed)
        else:
            super().set_speed(speed, layer=layer)

    def set_time(self, time: ArrayLike, *, layer: str | None = None) -> None:
        """Jump to some seconds into the clip, or to a fraction of a blend's cycle.

        Time wraps if the clip loops. This ends any fade, and passes no marker.
        """
        super().set_time(time, layer=layer)
        if layer is None:
            self._start_from(_checked(*self._asked[:4], time))

    def is_playing(self, clip: str | Blend | None = None, *, layer: str | None = None) -> bool:
        """Return whether this clip, or with None any, is running on a layer."""
        if self.driven is not None:
            return self.driven.is_playing(clip, layer=layer)
        if layer is None:
            now = self._asked.clip if self._asked.playing else None
        else:
            now = self.pending_clip(layer)
        return now is not None and clip in (None, now)

    def bone_matrix(self, name: str) -> NDArray[np.float64]:
        """Return the 4x4 world matrix of a bone, whose origin is its pivot, in the present pose.

        Raises ValueError for an unknown bone, or until an update has seen this beside a rig.
        """
        if self.driven is None:
            raise ValueError("This VoxelAnimation has not been updated beside a rigged instance")
        return self.driven.joint_matrix(name)

    def joint_matrix(self, name: str) -> NDArray[np.float64]:
        """Return `bone_matrix(name)`, for code that serves a glTF model's `Instance` too."""
        return self.bone_matrix(name)

    def restarted(self, playback: Playback[str]) -> Self:
        other, setup = type(self)(), dict(playback.setup or {})
        other.pending = [(name, args, kwargs) for name, args, kwargs in setup.pop("calls", ())]
        other._asked = playback._replace(setup=setup or None)
        return other

    def __repr__(self) -> str:
        return f"VoxelAnimation({self.clip!r}, time={self.time:g})"

    def playback(self) -> Playback[str]:
        if self._skeleton is None:
            calls = {"calls": list(self.pending)} if self.pending else {}
            return self._asked._replace(setup=(self._asked.setup or {}) | calls or None)
        now, clips = self._skeleton.playback(), self._skeleton.model.animations
        if now.clip is None:
            return self._asked._replace(setup=now.setup)
        if isinstance(now.clip, dict):
            return Playback({clips[i].name: value for i, value in now.clip.items()}, *now[1:])
        return Playback(clips[now.clip].name, *now[1:])

    def _now(self, name: str) -> Any:
        at_rest = self.driven is None or self.driven.animation is None
        return getattr(self._asked if at_rest else self.driven, name)

    def _change(self, name: str, value: Any) -> None:
        self._asked = self._asked._replace(**{name: value}).checked()
        if self.driven is not None and self.driven.animation is not None:
            setattr(self.driven, name, getattr(self._asked, name))

    def _start_from(self, asked: Playback[str]) -> None:
        """Let `asked` stand for the call just made on the base, which also ends a saved fade."""
        if self.driven is None:
            self.pending.pop()
        setup = {key: value for key, value in (self._asked.setup or {}).items() if key != "base"}
        self._asked = asked._replace(setup=setup or None)

    def _move_to(self, model: Model | None) -> list[str]:
        """Carry the playback over to another rig. Returns what had to be dropped."""
        asked, lost = self.playback() if self._skeleton else self._asked, []
        names = [asked.clip] if isinstance(asked.clip, str) else asked.clip or ()
        known = [] if model is None else [clip.name for clip in model.animations]
        if missing := [name for name in names if name not in known]:
            lost.append(f"has no clip {missing[0]!r} (it has {', '.join(known) or 'none'})")
            asked = asked._replace(clip=None, time=0.0)
        self._asked, self._model, self._skeleton = asked._replace(setup=None), model, None
        if model is not None:
            clip, speed, loop, playing, time, setup = asked
            self._skeleton = VoxelSkeleton(
                model, clip, speed=speed, loop=loop, playing=playing, time=time
            )
            try:
                self._skeleton = self._skeleton.set_up(setup)
            except _UNFIT as error:
                lost.append(f"does not fit what was set up ({error})")
        try:
            self.drive(None if self._skeleton is None else self._skeleton.instance)
        except _UNFIT as error:
            lost.append(f"does not fit a call ({error})")
        return lost
