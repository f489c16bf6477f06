"""The player's settings on disk: a JSON object that holds only what they have changed."""

import json
import os
from pathlib import Path
from typing import Any

from ..support import log

_LARGEST = 1 << 20  # bytes


def read_settings(path: Path) -> dict[str, Any]:
    """A game must start whatever the file holds, so a damaged one is set aside with a warning."""
    try:
        with path.open("rb") as file:
            found = json.loads(file.read(_LARGEST))
        if not isinstance(found, dict):
            raise ValueError("it holds no JSON object")
    except FileNotFoundError:
        return {}
    except OSError as error:
        log.warning("%s: the settings cannot be read (%s)", path, error.strerror)
        return {}
    except (ValueError, RecursionError) as error:
        kept = path.with_name(path.name + ".damaged")
        log.warning("%s: the settings are damaged (%s), and are kept as %s", path, error, kept.name)
        try:
            path.replace(kept)
        except OSError as refusal:
            log.warning("%s cannot be written (%s)", kept, refusal.strerror)
        return {}
    return found


def write_settings(path: Path, settings: dict[str, Any]) -> None:
    """Replace the file whole or not at all. A full disk is no reason to end a game."""
    text = json.dumps(settings, indent=2) + "\n"
    partial = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_text(text, encoding="utf-8")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        log.warning("%s: the settings cannot be saved (%s)", path, error.strerror)
