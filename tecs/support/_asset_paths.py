"""How a snapshot names an asset's file, and how that file is found again."""

import os
from pathlib import Path
from typing import Any


def saved_paths(source: str) -> dict[str, str]:
    """Name a file absolutely and from the working folder, so that a game can be moved."""
    try:
        relative = os.path.relpath(source)
    except (ValueError, OSError):  # on another drive, or the working folder is gone
        relative = source
    return {"source": source, "path": Path(relative).as_posix()}


def found_path(saved: dict[str, Any]) -> str:
    source, path = str(saved["source"]), str(saved["path"])
    return path if not os.path.exists(source) and os.path.exists(path) else source
