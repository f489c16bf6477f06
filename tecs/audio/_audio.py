"""The sounds that are playing, and how loud each is at the camera."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import cameras
from ..ecs import HasWorld, Phase, Transform3D, World, world_of
from ..support import AssetFolder, lazy_module

if TYPE_CHECKING:
    from . import _files
else:
    _files = lazy_module(f"{__package__}._files")


class Device(Protocol):
    """What a back end plays sounds through. A voice is one of Panda3D's `AudioSound`s."""

    works: bool

    def voice(self, path: Path, positional: bool) -> Any: ...
    def aim(self, voice: Any, right: float, up: float, back: float) -> None: ...


def _checked_volume(volume: float) -> float:
    if not 0 <= volume <= 1:
        raise ValueError(f"volume is from 0 to 1, not {volume}")
    return float(volume)


def _checked_point(position: ArrayLike) -> NDArray[np.float64]:
    point = np.array(position, np.float64)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise ValueError(f"A sound's position is three finite numbers, not {position!r}")
    return point


class Sound:
    """One playing of a file, from `Audio.play`. It goes on whether or not you keep this."""

    def __init__(self, path: Path, volume: float, seconds: float, reach: float) -> None:
        self.path = path
        self._volume, self._left, self._reach = volume, seconds, reach
        self._position: NDArray[np.float64] | None = None
        self._entity: int | None = None
        self._voice: Any = None

    @property
    def playing(self) -> bool:
        """Whether it has yet to end. With no device, its time passes with the world's."""
        if self._voice is None:
            return self._left > 0
        return bool(self._voice.status() == self._voice.PLAYING)

    @property
    def volume(self) -> float:
        """From 0 to 1. A change is heard from the next frame."""
        return self._volume

    @volume.setter
    def volume(self, volume: float) -> None:
        self._volume = _checked_volume(volume)

    @property
    def position(self) -> tuple[float, float, float] | None:
        """Where it comes from, or None if it is everywhere. Only a placed sound can be moved."""
        return None if self._position is None else tuple(self._position.tolist())

    @position.setter
    def position(self, position: ArrayLike) -> None:
        if self._position is None:
            raise ValueError("This sound has no place: give `play` a position or an entity")
        self._position, self._entity = _checked_point(position), None

    def stop(self) -> None:
        """End it for good."""
        if self._voice is not None:
            self._voice.stop()
        self._voice, self._left = None, 0.0


class Audio:
    """`app.audio`. The device opens at the first `play`, and only in an app with a window."""

    __plugin__ = "tecs.audio.plugin"

    def __init__(self, world: World) -> None:
        self.open_device: Callable[[], Device | None] = lambda: None  # set by a back end
        self._world = world
        self._volume = 1.0
        self._sounds: list[Sound] = []
        self._durations: dict[Path, float] = {}
        self._speaker: Device | None = None
        self._started = False

    @property
    def volume(self) -> float:
        """From 0 to 1, for all sounds."""
        return self._volume

    @volume.setter
    def volume(self, volume: float) -> None:
        self._volume = _checked_volume(volume)

    @property
    def sounds(self) -> list[Sound]:
        """Those that are playing, oldest first."""
        return [sound for sound in self._sounds if sound.playing]

    def play(
        self,
        path: str | os.PathLike[str],
        *,
        volume: float = 1.0,
        loop: bool = False,
        pitch: float = 1.0,
        position: ArrayLike | None = None,
        entity: int | None = None,
        reach: float = 8.0,
    ) -> Sound:
        """Start a WAV, Ogg or other sound file. Raises AssetError if it cannot be read.

        `pitch` multiplies its speed. It comes from `position`, or follows `entity`, if given:
        at full volume within `reach` of the camera, and at half that from twice as far. Only a mono
        file is panned. A loop ends when its entity despawns. A relative path starts from
        `app.assets`.
        """
        file = (self._world.resources.get(AssetFolder) or AssetFolder()).locate(path)
        if not (0 < pitch < math.inf and 0 < reach < math.inf):
            raise ValueError(f"pitch and reach must be positive, not {pitch} and {reach}")
        if entity is not None:
            at = self._world.get(entity, Transform3D)
            if at is None or position is not None:
                raise ValueError("Give a sound an entity with a Transform3D, or a position")
            position = at.position
        if file not in self._durations:
            self._durations[file] = _files.duration_of(file)
        seconds = math.inf if loop else self._durations[file] / pitch
        sound = Sound(file, _checked_volume(volume), seconds, reach)
        sound._position = None if position is None else _checked_point(position)
        sound._entity = entity
        self._start()
        if self._speaker is not None and self._speaker.works:
            sound._voice = voice = self._speaker.voice(file, position is not None)
            voice.set_loop(bool(loop))
            voice.set_play_rate(pitch)
            self._mix(sound)
            voice.play()
        self._sounds.append(sound)
        return sound

    def stop_all(self) -> None:
        """End every sound."""
        for sound in self._sounds:
            sound.stop()
        self._sounds = []

    def _start(self) -> None:
        self._speaker = self.open_device()
        if not self._started:
            self._started, world = True, self._world
            world.add_system(
                self._update, phase=Phase.LAST, name="tecs.audio", late=True, real_time=True
            )
            world.add_system(lambda dt: self.stop_all(), phase=Phase.SHUTDOWN, late=True)

    def _update(self, dt: float) -> None:
        for sound in self._sounds:
            sound._left -= dt
            if sound._entity is not None:
                if at := self._world.get(sound._entity, Transform3D):
                    sound._position = np.asarray(at.position)
                elif sound._left == math.inf:
                    sound.stop()
            if sound._voice is not None:
                self._mix(sound)
        self._sounds = self.sounds

    def _mix(self, sound: Sound) -> None:
        """The device gets only a direction, which is as exact far from the origin as near it."""
        gain = sound.volume * self._volume
        if sound._position is not None and self._speaker is not None:
            view = self._world.resources[cameras.Eye].view()
            offset = view.axes @ (sound._position - view.eye)
            distance = math.hypot(*offset)
            gain *= sound._reach / max(distance, sound._reach)
            self._speaker.aim(sound._voice, *(offset / max(distance, 1e-6)))
        sound._voice.set_volume(gain)


def plugin(app: World | HasWorld) -> None:
    """Give a world an `Audio` resource. An `App` does this."""
    world = world_of(app)
    cameras.plugin(world)
    if Audio not in world.resources:
        world.resources.add(Audio(world))
