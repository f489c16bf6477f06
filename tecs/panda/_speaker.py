"""Panda3D's audio: reads sound files, and opens the device without a word if there is none."""

from pathlib import Path
from typing import Any

from panda3d import core as p3d

from ..support import AssetError
from ._display import Display
from ._stderr import hushed


def _filename(path: Path) -> Any:
    return p3d.Filename.from_os_specific(str(path))


def duration_of(path: Path) -> float:
    """Return the length of a sound file in seconds. It needs no device."""
    if not path.is_file():
        raise AssetError(f"{path}: there is no such sound file")
    with hushed():
        cursor = p3d.MovieAudio.get(_filename(path)).open()
    if cursor is None or cursor.audio_rate() <= 0 or not cursor.length() > 0:
        raise AssetError(f"{path}: it is damaged, empty or not a sound file")
    return float(cursor.length())


class Speaker:
    """The listener stays at the origin, and sounds are placed around it."""

    def __init__(self, display: Display) -> None:
        with hushed():
            display.start_audio()
        self._manager = display.sfxManagerList[0]
        self.works = bool(self._manager.is_valid())

    def voice(self, path: Path, positional: bool) -> Any:
        with hushed():  # it remarks that a stereo file cannot be panned
            return self._manager.get_sound(_filename(path), positional)

    @staticmethod
    def aim(voice: Any, right: float, up: float, back: float) -> None:
        voice.set_3d_attributes(right, -back, up, 0, 0, 0)
