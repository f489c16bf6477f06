"""Sounds and music, heard from the camera. With no device they play in silence."""

import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .ecs import Phase, Transform3D
from .support import lazy_module

if TYPE_CHECKING:
    from .app import App
    from .panda import _speaker
else:
    _speaker = lazy_module(f"{__package__}.panda._speaker")

__all__ = ["Audio", "Sound"]


def _checked_volume(volume: float) -> float:
    if not 0 <= volume <= 1:
        raise ValueError(f"volume is from 0 to 1, not {volume}")
    return float(volume)


def _checked_point(position: ArrayLike) -> Any:
    point = np.array(position, np.float64)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise ValueError(f"A sound's position is three finite numbers, not {position!r}")
    return point


class Sound:
    """One playing of a file, from `Audio.play`. It goes on whether or not you keep this."""

    def __init__(self, path: Path, volume: float, seconds: float, reach: float) -> None:
        self.path = path
        self._volume, self._left, self._reach = volume, seconds, reach
        self._position: Any = None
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
    """`app.audio`. The device opens at the first `play`, and never in an offscreen app."""

    def __init__(self, app: "App") -> None:
        self._app = app
        self._volume = 1.0
        self._sounds: list[Sound] = []
        self._durations: dict[Path, float] = {}
        self._speaker: _speaker.Speaker | None = None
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
        file is panned. A loop ends when its entity despawns.
        """
        app, file = self._app, Path(path).absolute()
        if not (0 < pitch < math.inf and 0 < reach < math.inf):
            raise ValueError(f"pitch and reach must be positive, not {pitch} and {reach}")
        if entity is not None:
            at = app.world.get(entity, Transform3D)
            if at is None or position is not None:
                raise ValueError("Give a sound an entity with a Transform3D, or a position")
            position = at.position
        if file not in self._durations:
            self._durations[file] = _speaker.duration_of(file)
        seconds = math.inf if loop else self._durations[file] / pitch
        sound = Sound(file, _checked_volume(volume), seconds, reach)
        sound._position = None if position is None else _checked_point(position)
        sound._entity = entity
        self._start(app.base)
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

    def _start(self, display: Any) -> None:
        if not self._started:
            self._started, world = True, self._app.world
            self._speaker = None if self._app.offscreen else _speaker.Speaker(display)
            world.add_system(self._update, phase=Phase.LAST, name="tecs.audio", late=True)
            world.add_system(lambda dt: self.stop_all(), phase=Phase.SHUTDOWN, late=True)

    def _update(self, dt: float) -> None:
        for sound in self._sounds:
            sound._left -= dt
            if sound._entity is not None:
                if at := self._app.world.get(sound._entity, Transform3D):
                    sound._position = at.position
                elif sound._left == math.inf:
                    sound.stop()
            if sound._voice is not None:
                self._mix(sound)
        self._sounds = self.sounds

    def _mix(self, sound: Sound) -> None:
        """The device gets only a direction, which is as exact far from the origin as near it."""
        gain = sound.volume * self._volume
        if sound._position is not None:
            view = self._app._look()
            offset = view.axes @ (sound._position - view.eye)
            distance = math.hypot(*offset)
            gain *= sound._reach / max(distance, sound._reach)
            _speaker.Speaker.aim(sound._voice, *(offset / max(distance, 1e-6)))
        sound._voice.set_volume(gain)
