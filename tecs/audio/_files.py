"""Reads sound files with Panda3D's decoders, which need no device and no window."""

from contextlib import suppress
from pathlib import Path

from panda3d import core as p3d

from ..support import AssetError, hushed


def duration_of(path: Path) -> float:
    """Return the length of a sound file in seconds."""
    if not path.is_file():
        raise AssetError(f"{path}: there is no such sound file")
    cursor = None
    with hushed(), suppress(AssertionError):  # Panda3D's, for a header that is cut short
        cursor = p3d.MovieAudio.get(p3d.Filename.from_os_specific(str(path))).open()
    if cursor is None or cursor.audio_rate() <= 0 or not cursor.length() > 0:
        raise AssetError(f"{path}: it is damaged, empty or not a sound file")
    return float(cursor.length())
