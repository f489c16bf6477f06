"""Tells each of several consumers which chunks changed since it last looked."""

from functools import cache

from ._box import ChunkKey
from ._layout import ITSELF


@cache
def _offsets(bits: int) -> tuple[ChunkKey, ...]:
    return tuple((i % 3 - 1, i // 3 % 3 - 1, i // 9 - 1) for i in range(27) if bits >> i & 1)


class Watcher:
    """Made by `BrickWorld.watch`. The world holds it weakly, so drop it to stop watching."""

    __slots__ = ("__weakref__", "_changed", "_edits_only", "_margin")

    def __init__(self, margin: int, edits_only: bool) -> None:
        self._margin = margin
        self._edits_only = edits_only
        self._changed: dict[ChunkKey, int] = {}

    def take(self) -> set[ChunkKey]:
        """Return the keys of the chunks that changed since the last call, and forget them."""
        keys = set(self._changed)
        if keys:
            if self._margin:
                for (x, y, z), bits in self._changed.items():
                    if bits != ITSELF:
                        keys.update([(x + i, y + j, z + k) for i, j, k in _offsets(bits)])
            self._changed = {}
        return keys
