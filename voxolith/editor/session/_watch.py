"""Notices that another program has changed the files that a scene was read from."""

import hashlib
import os

from ...scene.editing import signature


def _digest(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


class Watch:
    """`digests` stands for what each file held when it was last read or written here."""

    def __init__(self) -> None:
        self.digests: dict[str, str | None] = {}
        self._seen: object = None

    def note(self, path: os.PathLike[str] | None) -> None:
        if path is not None:
            self.digests[os.fspath(path)] = _digest(os.fspath(path))

    def changed(self) -> list[str]:
        """Return the names of the files that now hold something else, and not of deleted ones."""
        known = self.digests.items()
        return [os.path.basename(path) for path, was in known if _digest(path) not in (was, None)]

    def news(self) -> list[str]:
        """Like `changed`, but once for each change, and reading nothing in between."""
        seen, self._seen = self._seen, list(map(signature, self.digests))
        return self.changed() if seen != self._seen else []
