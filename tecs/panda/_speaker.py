"""Panda3D's audio device, opened without a word if there is none."""

from pathlib import Path
from typing import Any

from panda3d import core as p3d

from ..support import hushed
from ._display import Display


class Speaker:
    """The listener stays at the origin, and sounds are placed around it."""

    def __init__(self, display: Display) -> None:
        with hushed():
            display.start_audio()
        self._manager = display.sfxManagerList[0]
        self.works = bool(self._manager.is_valid())

    def voice(self, path: Path, positional: bool) -> Any:
        with hushed():  # it remarks that a stereo file cannot be panned
            return self._manager.get_sound(p3d.Filename.from_os_specific(str(path)), positional)

    @staticmethod
    def aim(voice: Any, right: float, up: float, back: float) -> None:
        voice.set_3d_attributes(right, -back, up, 0, 0, 0)
