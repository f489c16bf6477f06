"""Where a game keeps its files on the player's system."""

import os
import re
from pathlib import Path

_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[ .]|[ .]$')
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def checked_file_name(name: str) -> str:
    """Return `name`, or raise `ValueError` unless it can name one file or folder on any system."""
    if not isinstance(name, str):
        raise TypeError(f"A name is a string, not {name!r}")
    if not name or _FORBIDDEN.search(name) or _WINDOWS_DEVICES.fullmatch(name):
        raise ValueError(
            f'{name!r} cannot name a folder on every system. Leave out < > : " / \\ | ? *, a dot '
            "or space at either end, and Windows' device names, such as CON."
        )
    return name


def user_folder(name: str) -> Path:
    """Return the folder for the saves and settings of the game `name`, making it if need be.

    It lies in `%LOCALAPPDATA%` on Windows, `~/Library/Application Support` on macOS, and
    `$XDG_DATA_HOME` or `~/.local/share` on Linux. `TECS_USER_FOLDER`, if set, replaces those.
    """
    import platformdirs

    home = os.environ.get("TECS_USER_FOLDER") or platformdirs.user_data_dir()
    folder = Path(home, checked_file_name(name)).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder
